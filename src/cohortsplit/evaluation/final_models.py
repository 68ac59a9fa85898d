"""Fit each model on all of the training samples, and cross-validate the way in which that is done."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from cohortsplit.arrays import return_freed_memory
from cohortsplit.evaluation.cross_validation import CVResult, summarise_folds
from cohortsplit.evaluation.cutoffs import cutoff_from, hold_out_with_cutoff
from cohortsplit.evaluation.fitting import Fit, Work, hold_out, train
from cohortsplit.evaluation.outer_folds import DEFAULT_FOLDS, DEFAULT_REPEATS, draw_outer_folds
from cohortsplit.evaluation.recipe import outer_counts
from cohortsplit.outcomes.target import HeldOut
from cohortsplit.parallel import Seed, child_seeds, run_tasks


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model's pipeline and cut-off, from all the training samples."""

    model: Pipeline
    cutoff: float | None


@dataclass(frozen=True, eq=False)
class Trained(Fitted):
    """The same with its nested cross-validation."""

    cv: CVResult
    folds: Sequence[HeldOut]


@dataclass(frozen=True)
class _FinalFit:
    name: str
    seed: int


def train_models(
    work: Work,
    *,
    protocol: str = "default",
    n_folds: int | None = None,
    n_repeats: int | None = None,
    rng: Seed = 0,
    n_jobs: int | None = 1,
) -> dict[str, Trained]:
    """Cross-validate each model, refitting its steps in every fold, and fit it on all samples.

    The figures are those of `nested_cv` with the same ``rng`` and counts, so models with equal counts share
    their folds. A whole-number ``rng`` is also the final models' ``random_state``.
    """
    truth, seed = work.truth, child_seeds(rng, 1)[0]
    counts = {
        name: outer_counts(name, protocol, n_folds, n_repeats, kind=truth.kind) for name in work.estimators
    }
    folds = {name: draw_outer_folds(truth, *own, seed) for name, own in counts.items()}
    finals = [_FinalFit(name, _model_seed(rng, seed)) for name in folds]
    tasks: list[Fit | _FinalFit] = [*finals, *(fit for name in folds for fit in folds[name].fits(name))]
    results = iter(run_tasks(_run, work, tasks, label="Training", n_jobs=n_jobs))
    models, trained = {name: next(results) for name in folds}, {}
    for name, outer in folds.items():
        held = list(islice(results, len(outer.folds)))
        trained[name] = Trained(
            models[name], cutoff_from(work, held), summarise_folds(truth, outer, held), held
        )
    return trained


def fit_model(work: Work, name: str, *, rng: Seed = 0, n_jobs: int | None = 1) -> Fitted:
    """The model and cut-off of `train_models` with its default folds, without the cost of judging them."""
    seed, held = child_seeds(rng, 1)[0], []
    (model,) = run_tasks(
        _run, work, [_FinalFit(name, _model_seed(rng, seed))], label="Fitting", n_jobs=n_jobs
    )
    if work.cutoff and work.cutoff.kind != "fixed":
        fits = list(draw_outer_folds(work.truth, DEFAULT_FOLDS, DEFAULT_REPEATS, seed).fits(name))
        held = run_tasks(hold_out, work, fits, label="Locking the cut-off", n_jobs=n_jobs)
    return Fitted(model, cutoff_from(work, held))


def _model_seed(rng: Seed, drawn: np.random.SeedSequence) -> int:
    return int(rng) if isinstance(rng, Integral) else int(drawn.generate_state(1)[0])


def _run(work: Work, task: Fit | _FinalFit) -> Any:
    if isinstance(task, Fit):
        return hold_out_with_cutoff(work, task)
    return_freed_memory()  # These fits are the largest.
    model = clone(work.estimators[task.name]).set_params(classify__random_state=task.seed)
    return train(model, work, np.arange(len(work.truth.target)))
