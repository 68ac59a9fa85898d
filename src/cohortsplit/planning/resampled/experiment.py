"""Train and test a model on many splits at every size, and keep what the estimators need."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.jit import compiled
from cohortsplit.outcomes.held_out_sets import HeldOutSets
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.truth import Truth
from cohortsplit.parallel import run_tasks
from cohortsplit.planning.resampled.learner import Learner
from cohortsplit.planning.resampled.nested_splits import NestedSplit, Patients

_MOST_TASKS = 256
# Variances and instability settle long before a mean does, so only the first splits measure them.
N_DETAILED = 100


@dataclass(frozen=True, eq=False)
class Resamples:
    """What the test sets showed. Every array has a row for each split, and most a column for each size.

    ``values`` holds each metric, and for the bootstrap ``error``, ``bootstrap_error`` and
    ``clustering``: the mistakes' squared residuals, summed by patient and by sample. For the first splits,
    ``details`` holds each metric's variance for one test sample, by patient and by sample on its last axis,
    and ``residuals``: each held-out score within its stratum, in sds, and NaN for training samples.
    """

    values: dict[str, Floats]
    details: dict[str, Floats]

    def __len__(self) -> int:
        return len(next(iter(self.values.values())))

    @classmethod
    def joined(cls, parts: list["Resamples"]) -> "Resamples":
        def stacked(tables: list[dict[str, Floats]]) -> dict[str, Floats]:
            return {key: np.concatenate([one[key] for one in tables if one]) for key in tables[0]}

        return cls(stacked([part.values for part in parts]), stacked([part.details for part in parts]))


@dataclass(frozen=True, eq=False)
class Experiment:
    """The splits to make and what to measure on them. A split depends on ``entropy`` and its number alone."""

    learner: Learner
    truth: Truth
    patients: Patients
    sizes: Ints
    metrics: dict[str, Metric]
    entropy: Any
    bootstrap: bool = False

    def run(self, numbers: range, n_jobs: int | None) -> Resamples:
        batch = self.learner.batch
        per_task = batch * math.ceil(len(numbers) / (batch * _MOST_TASKS))
        tasks = [numbers[start : start + per_task] for start in range(0, len(numbers), per_task)]
        threads = self.learner.is_compiled
        return Resamples.joined(
            run_tasks(_run_splits, self, tasks, label="Planning", n_jobs=n_jobs, threads=threads)
        )


def _run_splits(job: Experiment, numbers: range) -> Resamples:
    batch = job.learner.batch
    return Resamples.joined([_run_batch(job, numbers[i : i + batch]) for i in range(0, len(numbers), batch)])


def _run_batch(job: Experiment, numbers: range) -> Resamples:
    rngs = [np.random.default_rng([*job.entropy, number]) for number in numbers]
    splits = [NestedSplit(job.patients, job.sizes, rngs[0])]
    start = splits[0] if job.learner.needs_common_start else None
    splits += [NestedSplit(job.patients, job.sizes, rng, start) for rng in rngs[1:]]
    seeds = [int(rng.integers(2**31)) for rng in rngs]
    train = np.array([split.train for split in splits])
    (predicted, margins), truth = job.learner.predict(train, None, seeds), job.truth
    sets = HeldOutSets(
        truth.target, truth.patients, truth.batches, ~train, predicted, numbers[0] < N_DETAILED
    )
    figures = {key: metric.on_sets(sets) for key, metric in job.metrics.items()}
    values = {key: value for key, (value, _) in figures.items()}
    if job.bootstrap:
        # Split first, then resample: otherwise copies of one patient land on both sides.
        copies = np.array([split.resample(rng) for split, rng in zip(splits, rngs, strict=True)])
        again = replace(sets, predicted=job.learner.predict(train, copies, seeds)[0])
        values |= {
            "error": sets.error_rates(),
            "bootstrap_error": again.error_rates(copies),
            "clustering": _clustering(job, sets),
        }
    if not sets.wants_influence:
        return Resamples(values, {})
    strata, held = sets.strata.codes, np.ascontiguousarray(np.moveaxis(sets.held, 0, 2))
    details = {
        key: _variances(np.ascontiguousarray(influences), held, strata, job.patients.of_sample)
        for key, (_, influences) in figures.items()
    }
    columns = np.ascontiguousarray(margins.reshape(*train.shape, -1), dtype=float)
    return Resamples(values, details | {"residuals": _residuals(columns, sets.test, held, strata)})


def _clustering(job: Experiment, sets: HeldOutSets) -> Floats:
    patients, n_splits = job.patients.of_sample, len(sets.test)
    if trials := job.truth.trials(job.metrics["accuracy"]):  # Unequal weights cost variance too.
        return np.tile([len(patients), trials], (n_splits, 1))
    if len(job.patients.n_samples) == len(patients):
        return np.ones((n_splits, 2))
    membership = csr_array((np.ones(len(patients)), (patients, np.arange(len(patients)))))
    return np.array(
        [(np.square(membership @ one.T).sum(), np.square(one).sum()) for one in sets.class_residuals]
    )


@compiled
def _variances(influences: Floats, held: Ints, strata: Ints, patients: Ints) -> Floats:
    """The test set's size times its variance. Each stratum's own mean has cost a degree of freedom."""
    variances, sums = np.zeros((*influences.shape[:2], 2)), np.zeros(patients.max() + 1)
    for split, size in np.ndindex(influences.shape[:2]):
        counts = held[split, size]
        factors = np.sqrt(counts.sum() * counts / np.maximum(counts - 1, 1))
        sums.fill(0.0)
        for i in range(len(strata)):
            part = influences[split, size, i] * factors[strata[i]]
            sums[patients[i]] += part
            variances[split, size, 1] += part * part
        variances[split, size, 0] = np.sum(sums * sums)
    return variances


@compiled
def _residuals(margins: Floats, test: Flags, held: Ints, strata: Ints) -> np.ndarray:
    """Held-out margins less their stratum's mean, scaled so that a sample's squares average 1 in sum."""
    residuals = np.full(margins.shape, np.nan, np.float32)
    for split, size in np.ndindex(margins.shape[:2]):
        rows, own, counts = np.flatnonzero(test[split, size]), margins[split, size], held[split, size]
        means, squares, total = np.zeros((len(counts), own.shape[1])), 0.0, 0.0
        for column in range(own.shape[1]):
            for i in rows:
                means[strata[i], column] += own[i, column] / counts[strata[i]]
            for i in rows:
                squares += (own[i, column] - means[strata[i], column]) ** 2
                total += own[i, column] ** 2
        # Scores that vary by rounding alone are constant.
        scale = np.sqrt((len(rows) - np.count_nonzero(counts)) / squares) if squares > 1e-20 * total else 0.0
        for column in range(own.shape[1]):
            for i in rows:
                residuals[split, size, i, column] = (own[i, column] - means[strata[i], column]) * scale
    return residuals
