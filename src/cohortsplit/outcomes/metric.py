"""A measure of how good predictions are, with its intervals and its wording."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
from scipy.special import ndtr, ndtri

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.held_out_sets import Figures, HeldOutSets
from cohortsplit.outcomes.intervals import TAIL, UNDEFINED, clopper_pearson
from cohortsplit.outcomes.stratified import Stratified
from cohortsplit.outcomes.target import HeldOut, Predicted, Stratification, Target
from cohortsplit.results import Estimate, plain_fields

Repeats: TypeAlias = Sequence[Sequence[HeldOut]]

# Sample i helps to predict sample j and j helps to predict i, so a chance likeness between them counts twice.
# Without signal that doubles the variance which a test set of the same size would have.
CV_VARIANCE_FACTOR = 2.0
_N_RESAMPLES = 400


@dataclass(frozen=True)
class Difference:
    """One model's figure minus another's on the same samples, with a two-sided test."""

    difference: Estimate
    z: float
    p_value: float

    def to_dict(self) -> dict[str, Any]:
        """The fields as strict JSON holds them."""
        return plain_fields(self)

    @classmethod
    def of(cls, difference: Estimate, p_value: float) -> "Difference":
        return cls(difference, math.copysign(ndtri(p_value / 2), difference.estimate), p_value)


@dataclass(frozen=True)
class Precision:
    """What pooling needs of a figure: its variance, and an effective sample size that it does not affect."""

    variance: float
    size: float

    @classmethod
    def read(cls, estimate: Estimate, size: float) -> "Precision":
        """From the interval alone."""
        return cls(float((estimate.high - estimate.low) / (2 * ndtri(1 - TAIL))) ** 2, size)


@dataclass(frozen=True)
class Chance:
    """What useless predictions give in a cohort, and the p-value of a figure seen in a share of it."""

    value: float
    error: float
    p_value: Callable[[float, float], float]

    @classmethod
    def normal(cls, value: float, error: float, direction: int = 1) -> "Chance":
        def p_value(seen: float, share: float) -> float:
            return 2 * float(ndtr(direction * (value - seen) * math.sqrt(share) / error))

        return cls(value, error, p_value)


@dataclass(frozen=True)
class Metric(ABC):
    """A subclass writes ``value``. Its intervals resample patients until it gives exact ones of its own.

    ``key`` names it in results, ``title`` in a table, and ``noun`` inside a sentence. ``meaning`` stands
    under its figure in the report, and ``spec`` formats that figure. ``patients`` numbers each sample's
    patient. An undefined number is NaN. ``bounds`` are its least and its greatest possible value.
    """

    is_loss: ClassVar[bool] = (
        False  # Lower is better. A loss compares no samples, so batches do not change it.
    )
    needs_probability: ClassVar[bool] = False  # which a plan otherwise spares its models
    ranks: ClassVar[bool] = False  # whether it compares scores, which two folds' models give on two scales

    key: str
    title: str
    meaning: str = ""
    chance: float | None = None
    spec: str = ".2f"
    bounds: tuple[float, float] = (0.0, 1.0)

    @property
    def noun(self) -> str:
        return self.title.lower() if self.title[1:].islower() and self.title[1].isalpha() else self.title

    @property
    def direction(self) -> int:
        """1 if higher is better, and -1 if lower is."""
        return -1 if self.is_loss else 1

    @property
    def best(self) -> float:
        """What perfect predictions give."""
        return self.bounds[0 if self.is_loss else 1]

    @property
    def is_share(self) -> bool:
        """Whether it counts successes, as of calls or of pairs."""
        return self.bounds == (0, 1) and not self.is_loss

    def shortfall(self, value: Any) -> Any:
        """How far a value is from the best."""
        return self.direction * (self.best - value)

    def from_shortfall(self, shortfall: Any) -> Any:
        return self.best - self.direction * shortfall

    @abstractmethod
    def value(self, target: Any, predicted: Predicted) -> float:
        """The figure for these samples."""

    def tested(self, target: Any, predicted: Predicted, patients: Ints) -> Estimate:
        """The figure for a test set, with its 95% interval."""
        return self._around(self.value(target, predicted), self._error(target, predicted, patients))

    def by_fold(self, target: Target, folds: Sequence[HeldOut]) -> Floats:
        """Each fold's own figure. Pooled scores would also compare the folds' models with one another."""
        return np.array([self.value(target.take(fold.rows), fold.predicted) for fold in folds])

    def over_folds(self, target: Target, folds: Sequence[HeldOut]) -> float:
        """The mean over the folds in which the figure is defined."""
        figures = self.by_fold(target, folds)
        defined = figures[~np.isnan(figures)]
        return float(defined.mean()) if len(defined) else math.nan

    def cross_validated(self, target: Any, repeats: Repeats, patients: Ints) -> Estimate:
        """The figure over all folds and repeats. Its interval is as wide as for one repeat."""
        first = HeldOut.pooled(repeats[0])
        error = self._error(target.take(first.rows), first.predicted, patients[first.rows])
        mean = self.over_folds(target, [fold for repeat in repeats for fold in repeat])
        return self._around(mean, error * math.sqrt(CV_VARIANCE_FACTOR))

    def compared(self, target: Any, first: Predicted, second: Predicted, patients: Ints) -> Difference:
        """The first model's figure minus the second's."""

        def gain(rows: Ints) -> float:
            part = target.take(rows)
            return self.value(part, first.take(rows)) - self.value(part, second.take(rows))

        difference, error = gain(np.arange(len(target))), _resampled_error(gain, patients)
        if not error > 0:
            return untestable(difference)
        reach, z = float(ndtri(1 - TAIL)) * error, difference / error
        return Difference(Estimate(difference, difference - reach, difference + reach), z, 2 * ndtr(-abs(z)))

    def within(self, target: Any, predicted: Predicted, patients: Ints, batches: Ints) -> Stratified:
        """The figure when samples are compared only within batches. It is undefined unless written."""
        return Stratified.undefined(len(target))

    def cross_validated_within(
        self, target: Any, repeats: Repeats, patients: Ints, batches: Ints
    ) -> Estimate:
        """`cross_validated`, within batches. A fold counts by the comparisons that it holds."""
        found = []
        for folds in repeats:
            held = HeldOut.pooled(folds)
            fold_of = np.repeat(np.arange(len(folds)), [len(fold.rows) for fold in folds])
            cells = batches[held.rows] * len(folds) + fold_of * self.ranks
            found.append(self.within(target.take(held.rows), held.predicted, patients[held.rows], cells))
        if not (total := sum(one.size for one in found)):
            return UNDEFINED
        mean = sum(one.size * one.value for one in found if one.size) / total
        return clopper_pearson(mean, total / len(found) / CV_VARIANCE_FACTOR)

    # For plans

    def influence(self, target: Any, predicted: Predicted) -> Floats:
        """Each sample's part of the figure's error, so that their squares add up to its variance.

        They are those of `within` if that is written, and else the jackknife's, which is slow.
        """
        rows = np.arange(len(target))
        if (figure := self.within(target, predicted, rows, np.zeros_like(rows))).size:
            return figure.influence
        others = (np.delete(rows, row) for row in rows)
        without = np.array([self.value(target.take(kept), predicted.take(kept)) for kept in others])
        return np.asarray((without.mean() - without) * (len(rows) - 1) / len(rows))

    def on_sets(self, sets: HeldOutSets) -> Figures:
        """`value` and `influence` on each of many test sets. A subclass may give the same sooner."""
        values, influences = np.empty(sets.test.shape[:2]), np.zeros(sets.test.shape)
        for cell in np.ndindex(values.shape):
            rows = np.flatnonzero(sets.test[cell])
            target, predicted = sets.target.take(rows), sets.predicted.take((*cell, rows))
            if sets.batches is None or self.is_loss:
                values[cell] = self.value(target, predicted)
                if sets.wants_influence and len(rows) > 2 and not math.isnan(values[cell]):
                    influences[cell][rows] = self.influence(target, predicted)
            else:
                figure = self.within(target, predicted, sets.patients[rows], sets.batches[rows])
                values[cell], influences[cell][rows] = figure.value, figure.influence
        return values, np.nan_to_num(influences)

    def variance_at(self, value: float, factor: float = 1.0) -> float:
        """How the figure's variance changes with the figure, up to a constant ``factor``."""
        return factor * value * (1 - value) if self.is_share else factor * self.shortfall(value) ** 2

    def expected_interval(
        self, value: float, variance: float, n_test: float, strata: Stratification
    ) -> Estimate:
        """The 95% interval that a test set will give, from the variance that one independent sample gives.

        The test set has the cohort's ``strata`` in proportion.
        """
        if not self.is_share:
            return (
                self._around(value, math.sqrt(variance / n_test))
                if variance
                else Estimate(value, value, value)
            )
        efficiency = min(value * (1 - value) / variance, 1) if variance > 0 and 0 < value < 1 else 1
        return clopper_pearson(value, n_test * efficiency)

    def by_chance(self, target: Any, patients: Ints) -> Chance | None:
        """What useless predictions give, if theory tells. Otherwise a plan measures their error."""
        return None

    def trials_within(self, target: Any, patients: Ints, batches: Ints) -> float | None:
        """The size of `within`, if the outcomes alone decide it."""
        return None

    def _error(self, target: Target, predicted: Predicted, patients: Ints) -> float:
        return _resampled_error(lambda rows: self.value(target.take(rows), predicted.take(rows)), patients)

    def _around(self, value: float, error: float) -> Estimate:
        reach = float(ndtri(1 - TAIL)) * error if error > 0 else math.nan
        return Estimate(value, *np.clip([value - reach, value + reach], *self.bounds).tolist())


def untestable(difference: float) -> Difference:
    """No variance shows that the sample is too small, not that the difference is exact."""
    z, p_value = (0.0, 1.0) if difference == 0 else (math.nan, math.nan)
    return Difference(Estimate(difference, math.nan, math.nan), z, p_value)


def _resampled_error(statistic: Callable[[Ints], float], patients: Ints) -> float:
    """The bootstrap's standard error, drawing whole patients, always with the same seed."""
    sizes = np.unique(patients, return_counts=True)[1]
    members = np.split(np.argsort(patients, kind="stable"), np.cumsum(sizes)[:-1])
    draws = np.random.default_rng(0).integers(len(members), size=(_N_RESAMPLES, len(members)))
    figures = np.array([statistic(np.concatenate([members[i] for i in drawn])) for drawn in draws])
    defined = figures[np.isfinite(figures)]
    return float(defined.std(ddof=1)) if len(defined) > 1 else math.nan
