"""The speed of a plan beside a scikit-learn loop, and its memory."""

import tracemalloc
import warnings

import numpy as np
from sklearn.feature_selection import SelectFpr
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

from benchmarks.harness import cpu_seconds, real_data, table
from cohortsplit import plan_split, read_cohort

N_SPLITS, N_TIMED = 1000, 10
TARGETS = {"corrected": 300, "bootstrap": 50}


def plain_loop(X: np.ndarray, y: np.ndarray, sizes: np.ndarray) -> None:
    for size in sizes:
        splits = StratifiedShuffleSplit(
            N_TIMED, train_size=int(size), test_size=len(y) - size, random_state=0
        )
        for train, test in splits.split(X, y):
            model = make_pipeline(SelectFpr(alpha=0.001), NearestCentroid())
            try:
                model.fit(X[train], y[train]).score(X[test], y[test])
            except ValueError:  # No gene passed.
                continue


def peak_megabytes(X: np.ndarray, y: np.ndarray, n_splits: int) -> float:
    tracemalloc.start()
    plan_split(X, y, n_splits=n_splits)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure() -> str:
    folder = real_data() / "cohorts" / "rosenwald"
    cohort = read_cohort(
        folder / "samples.csv", folder / "expression.csv.gz", outcome="class", positive="GCB"
    )
    X, y = cohort.X.to_numpy(), cohort.y.to_numpy()
    sizes = plan_split(X, y, n_splits=2).curve.n_train
    with warnings.catch_warnings(action="ignore"):
        plain = cpu_seconds(lambda: plain_loop(X, y, sizes)) * N_SPLITS / N_TIMED
    rows = [["`SelectFpr` and `NearestCentroid` in a loop", f"{plain:.0f}", "1", ""]]
    for variance, target in TARGETS.items():
        seconds = cpu_seconds(
            lambda variance=variance: plan_split(X, y, n_splits=N_SPLITS, variance=variance)
        )
        rows.append([f"`plan_split`, `{variance}`", f"{seconds:.2f}", f"{plain / seconds:.0f}", target])
    memory = [[f"{count:,}", f"{peak_megabytes(X, y, count):.0f}"] for count in (100, 1000, 10_000)]
    return f"""## Planning speed

Rosenwald ({len(X)} × {X.shape[1]:,}), {N_SPLITS:,} splits at each of {len(sizes)} sizes, on one thread,
best of 3. The scikit-learn loop is timed on {N_TIMED} splits and scaled. It makes no bootstrap.

{table(["Method", "CPU s", "Times faster", "Target"], rows)}

Beyond the matrix, memory grows only by the rates stored for each split and size.

{table(["Splits", "Peak MB allocated"], memory)}
"""
