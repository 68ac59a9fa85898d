"""The speed of a plan, and how closely the blend's stand-in follows the blend."""

import time
import tracemalloc
import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.feature_selection import SelectFpr
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from benchmarks.harness import cpu_seconds, real_data, table
from cohortsplit import plan_split, read_cohort
from cohortsplit.options.settings import Settings
from cohortsplit.outcomes.held_out_sets import HeldOutSets
from cohortsplit.parallel import child_seeds
from cohortsplit.planning.resampled.inputs import Inputs
from cohortsplit.planning.resampled.learners import Refits, behind
from cohortsplit.planning.resampled.nested_splits import NestedSplit
from cohortsplit.study.fitting.request import new_transformer

N_SPLITS, N_TIMED, N_PAIRED = 1000, 10, 20
TARGETS = {"stability": 300, "bootstrap": 50}
_AD, _SURVIVAL = {"outcome": "ad", "positive": "AD"}, {"positive": "1", "time": "os_months"}
# Each is a cohort, how to read it, and its transforms.
STUDIES: dict[str, tuple[str, dict[str, Any], dict[str, Any]]] = {
    "two classes": ("scanb", {"outcome": "er_status", "positive": "negative"}, {}),
    "five classes": ("scanb", {"outcome": "pam50_subtype", "classes": "all"}, {}),
    "survival": ("metabric", {"outcome": "dss_event", **_SURVIVAL}, {}),
    "competing risks, `--impute`": (
        "bladder_dyrskjot",
        {"outcome": "event", "positive": "1", "competing": "2", "time": "months"},
        {"impute": True},
    ),
    "continuous": ("gdsc", {"outcome": "ic50_pd0325901", "numeric": True}, {}),
    "`logcpm`": ("montpick_counts", {"outcome": "gender", "positive": "male"}, {"transform": "logcpm"}),
    "`--impute`": ("alzheimer_csf", _AD, {"transform": "log2", "impute": True}),
    "`--impute`, `--batch`": (
        "alzheimer_csf",
        _AD | {"batch": "site"},
        {"transform": "log2", "impute": True},
    ),
}


def read(name: str, batch: str | None = None, **options: Any) -> Any:
    folder = real_data() / "cohorts" / name
    return replace(read_cohort(folder / "samples.csv", folder / "expression.csv.gz", **options), batch=batch)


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


def beside_the_blend(inputs: Inputs) -> tuple[np.ndarray, np.ndarray, float]:
    """Each one's figure from 40% and 80% of the cohort, on the other 20%, and the time of one of its fits."""
    job, truth = inputs.experiment([], child_seeds(0, 2), 1)[0], inputs.truth
    real = behind(Refits(inputs.X, truth, inputs.classifier, allows_stand_in=False), inputs.preprocess)
    two = [np.abs(job.sizes / len(inputs.X) - share).argmin() for share in (0.4, 0.8)]
    figures, seconds = [], 0.0
    for seed in range(N_PAIRED):
        train = NestedSplit(job.patients, job.sizes, np.random.default_rng(seed)).train[None]
        start = time.process_time()
        own = real.predict(train[:, two], None, [seed])[0]
        seconds += time.process_time() - start
        quick = job.learner.predict(train, None, [seed])[0].take((slice(None), two))
        held_out = partial(HeldOutSets, truth.target, truth.patients, truth.batches, ~train[:, two[1:] * 2])
        figures.append([truth.kind.headline.on_sets(held_out(one, False))[0][0] for one in (own, quick)])
    return *np.mean(figures, axis=0), seconds / (2 * N_PAIRED)


def default_plan(title: str) -> list[str]:
    name, options, transforms = STUDIES[title]
    cohort = read(name, **options)
    steps = new_transformer(Settings(**transforms), cohort)
    given = {"batches": cohort.batches, "kind": cohort.kind, "preprocess": steps if steps.learns else None}
    inputs = Inputs.of(cohort.X, cohort.y, None, "blend", **given)
    real, quick, one_fit = beside_the_blend(inputs)
    start = time.process_time()
    plan = plan_split(cohort.X, cohort.y, classifier="blend", metric=inputs.truth.kind.headline.key, **given)
    seconds = time.process_time() - start
    return [
        f"{name} ({len(cohort.X):,} × {cohort.X.shape[1]:,}), {title}",
        f"{seconds:.1f}",
        f"{one_fit * plan.n_splits * len(plan.curve.n_train):.0f}",
        plan.noun,
        *("{:.3f}, {:.3f}".format(*one) for one in (real, quick)),
    ]


def measure() -> str:
    cohort = read("rosenwald", outcome="class", positive="GCB")
    X, y = cohort.X.to_numpy(), cohort.y.to_numpy()
    sizes = plan_split(X, y, n_splits=2).curve.n_train
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        defaults = list(map(default_plan, STUDIES))
        plain = cpu_seconds(lambda: plain_loop(X, y, sizes)) * N_SPLITS / N_TIMED
    rows = [["`SelectFpr` and `NearestCentroid` in a loop", f"{plain:.0f}", "1", ""]]
    for variance, target in TARGETS.items():
        seconds = cpu_seconds(partial(plan_split, X, y, n_splits=N_SPLITS, variance=variance))
        rows.append([f"`plan_split`, `{variance}`", f"{seconds:.2f}", f"{plain / seconds:.0f}", target])
    return f"""## Planning speed

The default plan fits a quicker form of `blend`. The times are for one thread, and that of refitting is scaled
from {2 * N_PAIRED} fits. The figures are from training on 40% and on 80% of the cohort, over the same
{N_PAIRED} splits.

{table(["Cohort", "CPU s", "Refitting `blend`", "Metric", "`blend`", "Its quicker form"], defaults)}

The compound covariate is fitted exactly. Here it has {N_SPLITS:,} splits at each of {len(sizes)} sizes of
Rosenwald ({len(X)} × {X.shape[1]:,}), which allocate {peak_megabytes(X, y, N_SPLITS):.0f} MB at most. Each
time is the best of 3. The loop is timed on {N_TIMED} splits and scaled.

{table(["Method", "CPU s", "Times faster", "Target"], rows)}
"""
