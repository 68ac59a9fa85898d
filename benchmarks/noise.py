"""Nested cross-validation must find nothing in pure noise."""

import numpy as np
import pandas as pd

from benchmarks.harness import table
from cohortsplit.evaluation.final_models import train_models
from cohortsplit.evaluation.outer_folds import DEFAULT_FOLDS, DEFAULT_REPEATS
from cohortsplit.evaluation.recipe import Recipe
from cohortsplit.models.catalogue import CLASSIFIERS
from cohortsplit.parallel import run_tasks

N_SAMPLES, N_GENES, N_SETS, SET_SIZE = 80, 1000, 25, 20
TWIN_NOISE, TOLERANCE = 0.05, 0.08
CONTROL = "gp"


def cross_validate(n_repeats: int, task: tuple[int, int, bool, list[str]]) -> list[float]:
    """Each named classifier's AUC on one cohort, with this many samples to a patient."""
    seed, n_each, grouped, names = task
    rng, patients = np.random.default_rng([seed, n_each]), np.arange(N_SAMPLES) // n_each
    values = rng.normal(size=(N_SAMPLES // n_each, N_GENES))[patients]
    X = pd.DataFrame(values + TWIN_NOISE * rng.normal(size=values.shape)).add_prefix("g")
    sets = {f"set{i}": list(rng.choice(X.columns, SET_SIZE, replace=False)) for i in range(N_SETS)}
    work = Recipe(gene_sets=sets).work(X, patients % 2, names, groups=patients if grouped else None)
    trained = train_models(work, n_repeats=n_repeats, rng=seed)
    return [result.cv.auc.estimate for result in trained.values()]


def cell(aucs: np.ndarray) -> str:
    return f"{aucs.mean():.3f} ({aucs.std(ddof=1) / np.sqrt(len(aucs)):.3f})"


def measure(n_cohorts: int = 8, n_repeats: int = DEFAULT_REPEATS, n_jobs: int = -1) -> str:
    names = list(CLASSIFIERS)
    designs = [(1, False, names), (2, True, names), (2, False, [CONTROL])]
    tasks = [(seed, *design) for design in designs for seed in range(n_cohorts)]
    results = run_tasks(cross_validate, n_repeats, tasks, label="Noise", n_jobs=n_jobs)
    single, twins, leaked = (np.array(results[i : i + n_cohorts]).T for i in range(0, len(tasks), n_cohorts))
    met = (np.abs(np.mean([single, twins], axis=2) - 0.5) <= TOLERANCE).all(axis=0)
    rows = zip(names, map(cell, single), map(cell, twins), np.where(met, "met", "**missed**"), strict=True)
    header = [
        "Classifier",
        "One sample a patient",
        "Two samples a patient, grouped",
        f"Target: 0.5 ± {TOLERANCE}",
    ]
    return f"""## Nested cross-validation on pure noise

Each figure is the mean nested-CV AUC, with its standard error, over {n_cohorts} cohorts of {N_SAMPLES}
samples and {N_GENES:,} independent normal genes. The classes are equal and unrelated to the genes. The
classifiers have their default settings, under {n_repeats} repeats of {DEFAULT_FOLDS} folds. The pathway
classifiers get {N_SETS} random sets of {SET_SIZE} genes. A patient's two samples differ by noise of sd
{TWIN_NOISE} each. All classifiers share the cohorts, so their errors go together.

{table(header, rows)}

Without the groups, `{CONTROL}` reaches {cell(leaked[0])} on the same cohorts of two samples a patient.
"""
