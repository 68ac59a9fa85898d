"""Simulated cohorts to try the program on, one for each kind of outcome."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats
from cohortsplit.errors import InputError
from cohortsplit.study.store.ownership import Place, begins_as_ours
from cohortsplit.study.workspace import Workspace

N_SAMPLES, N_GENES, SET_SIZE, N_SETS, N_MARKED = 200, 2000, 20, 12, 3

_NOTICE = "These data are simulated by `cohortsplit demo`. They describe no real patient or gene.\n"
_README = """
samples.csv        200 patients: {outcome}, ER status, age, grade and tumour size
expression.csv.gz  2,000 genes on a log2 scale; 30 of them go moderately with the outcome
gene_sets.gmt      12 sets of 20 correlated genes; the first three hold those genes
"""


@dataclass(frozen=True)
class _Demo:
    """``draw`` gives the outcome's columns, and how far each patient's marked gene sets are raised."""

    outcome: str
    options: dict[str, Any]
    draw: Callable[[np.random.Generator], tuple[dict[str, Any], Floats]]


def _relapse(rng: np.random.Generator) -> tuple[dict[str, Any], Floats]:
    relapse = rng.permutation(N_SAMPLES) < 0.4 * N_SAMPLES
    return {"relapse": np.where(relapse, "yes", "no")}, np.outer(relapse, np.ones(N_MARKED))


def _subtypes(rng: np.random.Generator) -> tuple[dict[str, Any], Floats]:
    codes = np.digitize(rng.permutation(N_SAMPLES) / N_SAMPLES, [0.35, 0.6, 0.82])
    return {"subtype": np.array(list("ABCD"))[codes]}, 2.5 * (codes[:, None] == np.arange(1, 1 + N_MARKED))


def _deaths(rng: np.random.Generator) -> tuple[dict[str, Any], Floats]:
    risk = rng.normal(size=N_SAMPLES)
    death, left = 9 * rng.exponential(np.exp(-1.3 * risk)), rng.uniform(3, 15, N_SAMPLES)
    columns = {"dead": np.where(death <= left, "yes", "no"), "years": np.minimum(death, left).round(2)}
    return columns, np.outer(risk, np.ones(N_MARKED))


def _relapses(rng: np.random.Generator) -> tuple[dict[str, Any], Floats]:
    risk = rng.normal(size=N_SAMPLES)
    relapse, death = 9 * rng.exponential(np.exp(-1.3 * risk)), rng.exponential(12, N_SAMPLES)
    times = np.array([rng.uniform(3, 15, N_SAMPLES), relapse, death])
    status = np.array(["alive", "relapsed", "died"])[times.argmin(axis=0)]
    return {"status": status, "years": times.min(axis=0).round(2)}, np.outer(risk, np.ones(N_MARKED))


def _responses(rng: np.random.Generator) -> tuple[dict[str, Any], Floats]:
    resistance = rng.normal(size=N_SAMPLES)
    log_ic50 = 1 + 1.5 * resistance + rng.normal(size=N_SAMPLES)
    return {"log_ic50": log_ic50.round(3)}, np.outer(resistance, np.ones(N_MARKED))


DEMOS = {
    "two-classes": _Demo("relapse", {"outcome": "relapse", "positive": "yes"}, _relapse),
    "several-classes": _Demo("four subtypes", {"outcome": "subtype", "classes": "all"}, _subtypes),
    "survival": _Demo("death and its time", {"outcome": "dead", "positive": "yes", "time": "years"}, _deaths),
    "competing-risks": _Demo(
        "relapse or death, and its time",
        {"outcome": "status", "positive": "relapsed", "competing": "died", "time": "years"},
        _relapses,
    ),
    "continuous": _Demo("a drug response", {"outcome": "log_ic50", "numeric": True}, _responses),
}


def demo_inputs(work: Workspace, kind: str | None, *, force: bool) -> Workspace:
    """Write the cohort to ``inputs/`` and return the settings that study it."""
    settings, inputs = work.settings, work.folder / "inputs"
    own = next((name for name, demo in DEMOS.items() if demo.options["outcome"] == settings.outcome), None)
    kind = kind or (settings.simulated and own) or "two-classes"
    if (demo := DEMOS.get(kind.strip().lower().replace("_", "-"))) is None:
        raise InputError(f"--kind is '{kind}'.\nGive one of {', '.join(DEMOS)}.")
    files = demo_files(demo)
    held = [name for name in files if (inputs / name).exists()]
    is_demo = settings.simulated or begins_as_ours(inputs / "README.txt")
    same = is_demo and settings.outcome in (None, demo.options["outcome"])
    if (settings.samples or settings.expression or settings.cohort or held) and not (same or force):
        raise InputError(f"{work.folder} holds another study.\nChoose another --out for the demo.")
    # A finished demo keeps its cohort, also if another release drew it.
    if force or not settings.simulated or held != list(files):
        ours = frozenset(f"inputs/{name}" for name in held if is_demo and begins_as_ours(inputs / name))
        Place(work.folder, ours).write({f"inputs/{name}": content for name, content in files.items()})
    return work.changed(
        samples=inputs / "samples.csv",
        expression=inputs / "expression.csv.gz",
        gene_sets=inputs / "gene_sets.gmt",
        **{name: "" for other in DEMOS.values() for name in other.options} | demo.options,
        balance="er,age,grade,size_mm",
        simulated=True,
    )


def demo_files(demo: _Demo = DEMOS["two-classes"]) -> dict[str, bytes]:
    """Always the same cohort: the study's seed decides how it is split, not what it holds."""
    rng = np.random.default_rng(0)
    ids = pd.Index([f"SIM{i:03d}" for i in range(1, N_SAMPLES + 1)], name="sample_id")
    genes = [f"GENE{j:04d}" for j in range(1, N_GENES + 1)]
    outcome, raised = demo.draw(rng)
    worse = raised.mean(axis=1)

    grade = np.digitize(rng.normal(0.3 * worse), [-0.6, 0.7]) + 1
    sheet = {
        **outcome,
        "er": np.where(rng.random(N_SAMPLES) < 0.75 - 0.15 * worse, "positive", "negative"),
        "age": rng.normal(58 - 3 * worse, 11).round().astype(int),
        "grade": np.where(rng.random(N_SAMPLES) < 0.04, "", grade.astype(str)),
        "size_mm": rng.lognormal(3 + 0.15 * worse, 0.4).round().astype(int),
    }

    z = rng.normal(size=(N_SAMPLES, N_GENES))
    in_sets = N_SETS * SET_SIZE
    activity = np.repeat(rng.normal(size=(N_SAMPLES, N_SETS)), SET_SIZE, axis=1)
    z[:, :in_sets] = np.sqrt(0.8) * z[:, :in_sets] + np.sqrt(0.2) * activity
    informative = (SET_SIZE * np.arange(N_MARKED)[:, None] + np.arange(10)).ravel()
    z[:, informative] += np.repeat(raised, 10, axis=1) * rng.uniform(0.4, 0.8, len(informative))
    expression = rng.uniform(5, 11, N_GENES) + rng.uniform(0.4, 1.0, N_GENES) * z

    line = "%s" + ",%.3f" * N_GENES + "\n"  # Several times as fast as pandas.
    rows = (line % (name, *values) for name, values in zip(ids, expression.tolist(), strict=True))
    matrix = ",".join([ids.name, *genes]) + "\n" + "".join(rows)
    sets = [[f"SIMULATED_SET_{k + 1}", "simulated", *genes[k * SET_SIZE :][:SET_SIZE]] for k in range(N_SETS)]
    return {
        "README.txt": (_NOTICE + _README.format(outcome=demo.outcome)).encode(),
        "samples.csv": pd.DataFrame(sheet, ids).to_csv(lineterminator="\n").encode(),
        "expression.csv.gz": gzip.compress(matrix.encode(), compresslevel=3, mtime=0),
        "gene_sets.gmt": "".join("\t".join(row) + "\n" for row in sets).encode(),
    }
