"""From a caller's data to the splits that a plan, or advice on recruiting, will draw."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, Ints
from cohortsplit.data.expression import as_expression
from cohortsplit.errors import InputError, Notice, counted
from cohortsplit.models.estimator import GeneEstimator
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import recognised_kind
from cohortsplit.parallel import observer, one_blas_thread, remote_runner
from cohortsplit.planning.advice import TOO_SMALL
from cohortsplit.planning.designs import DESIGNS, Design, describe, planned_estimator
from cohortsplit.planning.draws import NestedSplit, Patients
from cohortsplit.planning.learners import Refits, quickest
from cohortsplit.planning.outcome import Outcome
from cohortsplit.planning.resampling import Experiment
from cohortsplit.planning.sizes import training_sizes
from cohortsplit.resampling.alignment import first_index, per_sample
from cohortsplit.resampling.estimators import accepts_groups


@dataclass(frozen=True, eq=False)
class Inputs:
    """A checked cohort, and the model to plan for."""

    X: Floats
    axes: tuple[pd.Index, pd.Index] | None
    outcome: Outcome
    kind: OutcomeKind
    design: Design
    estimator: Any

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any, classifier: Any, batches: Any = None) -> "Inputs":
        kind = recognised_kind(y)
        design, estimator, expression = (
            DESIGNS[kind.name],
            planned_estimator(classifier, kind),
            as_expression(X),
        )
        # Another library's pipeline may fill in missing values itself.
        expression.require_finite(allow_missing=not isinstance(estimator, GeneEstimator))
        named = isinstance(X, pd.DataFrame)
        outcome = design.outcome(X if named else expression.values, y, groups, estimator)
        if outcome.n_rare < 2:
            unit = "sample" if groups is None else "patient"
            name = outcome.names[min(outcome.needed, key=outcome.patient_counts.__getitem__)]
            raise InputError(
                f"The class '{name}' has 1 {unit}, so it cannot be on both sides of "
                f"a split.\nAdd {unit}s of that class, or choose another outcome."
            )
        if batches is not None:
            numbers = pd.factorize(per_sample(batches, "batches", len(outcome.strata), first_index(X, y)))[0]
            if numbers.any() and not (outcome := replace(outcome, batches=numbers)).worth(design.headline):
                raise InputError(
                    "No batch has two samples whose outcomes can be compared, so there is nothing to plan "
                    "for.\nThe outcome cannot be told from the batch. Check the batch column (--batch)."
                )
        return cls(
            expression.values, (X.index, X.columns) if named else None, outcome, kind, design, estimator
        )

    def metric(self, given: str | None, default: str) -> str:
        if given is not None and given not in (metrics := self.design.metrics):
            raise InputError(
                f"There is no metric {given!r} for {self.kind.title}. Choose from {', '.join(metrics)}."
            )
        return given or default

    @property
    def sizes(self) -> Ints:
        """The usual sizes, less those at which a rare class could not keep its share of both sides."""
        n_samples, n_rare = len(self.X), self.outcome.n_rare
        sizes = training_sizes(n_samples)
        rare_train = n_rare * sizes / n_samples
        fair = sizes[(rare_train >= 1.5) & (n_rare - rare_train >= 0.5)]
        return fair if len(fair) >= 4 else sizes

    def experiment(
        self, variance: str, n_splits: int | None, seeds: list[np.random.SeedSequence], n_workers: int
    ) -> tuple[Experiment, list[Notice]]:
        """What to run. A model that is refitted for each split is first tried, and timed."""
        patients, sizes = Patients.of(self.outcome.strata, self.outcome.groups), self.sizes
        notices = _patient_warnings(patients, self.estimator)
        learner = quickest(Refits(self.X, self.outcome, self.estimator, self.design.read, self.axes))
        if isinstance(learner, Refits):
            n_passes = n_splits and n_splits * (1 + (variance == "bootstrap"))
            sizes, skipped = _try_out(learner, patients, sizes, seeds[1], n_passes, n_workers)
            notices += skipped
        entropy = seeds[0].generate_state(4).tolist()
        return Experiment(
            learner, self.outcome, patients, sizes, self.design.metrics, variance, entropy
        ), notices


def _patient_warnings(patients: Patients, estimator: Any) -> list[Notice]:
    n_patients, notices = len(patients.n_samples), []
    if n_patients <= TOO_SMALL < len(patients.of_sample):
        message = (
            f"The {len(patients.of_sample):,} samples come from only {n_patients} patients. If a "
            "patient's samples are alike, nested cross-validation on all of them will say more than a split."
        )
        notices.append(Notice("few_patients", message))
    if n_patients < len(patients.of_sample) and not accepts_groups(estimator):
        message = (
            f"{describe(estimator)} takes no groups in fit. The plan's splits keep patients whole, but any "
            "cross-validation inside the classifier does not."
        )
        notices.append(Notice("groups_not_passed", message))
    return notices


def _try_out(
    learner: Refits,
    patients: Patients,
    sizes: Ints,
    seed: np.random.SeedSequence,
    n_passes: int | None,
    n_workers: int,
) -> tuple[Ints, list[Notice]]:
    """Drop the smallest sizes if the classifier refuses them, and announce how long the rest will take."""
    train = NestedSplit(patients, sizes, np.random.default_rng(seed)).train

    def seconds_at(position: int) -> float:
        start = time.perf_counter()
        with one_blas_thread:
            learner.predict(train[None, [position]], None, [0])
        return time.perf_counter() - start

    notices = []
    for first in range(len(sizes)):
        try:
            seconds_at(first)
            break
        except InputError as refusal:
            if 2 * sizes[first] >= len(learner.X) or first == len(sizes) - 1:
                raise
            notices = [Notice("sizes_skipped", f"Sizes up to {sizes[first]} were left out. {refusal}")]
    kept = sizes[first:]
    timed = [first, (first + len(sizes)) // 2, len(sizes) - 1]
    n_fits = (n_passes or learner.least_splits) * len(kept)
    seconds = (
        n_fits / len(kept) * np.interp(kept, sizes[timed], [seconds_at(position) for position in timed]).sum()
    )
    if remote_runner.get() is not None:
        wait = f"{_duration(seconds)}, shared among the cluster's workers"
    else:
        wait = f"{_duration(seconds / n_workers)} on {counted(n_workers, 'core')}"
    least, hint = (
        ("", " Fewer splits (--n-splits) are quicker and noisier.") if n_passes else ("at least ", "")
    )
    observer.get().announce(
        f"Planning fits the classifier {least}{n_fits:,} times, which will take about {wait}.{hint}"
    )
    return kept, notices


def _duration(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(max(round(seconds), 1), "second")
