"""Many test sets of one cohort, as a plan draws them, and the accuracy of calls on all of them at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.outcomes.stratified import call_credits
from cohortsplit.outcomes.target import Predicted, Stratification, Target

# A metric on each test set, and each sample's influence value in it, if those were asked for.
Figures: TypeAlias = tuple[Floats, Floats | None]


@dataclass(frozen=True, eq=False)
class HeldOutSets:
    """``test``, and each array of ``predicted``, starts with the axes (n_splits, n_sizes, n_samples)."""

    target: Target
    patients: Ints
    batches: Ints | None
    test: Flags
    predicted: Predicted
    wants_influence: bool = True

    @cached_property
    def strata(self) -> Stratification:
        return self.target.stratification

    @cached_property
    def held(self) -> Ints:
        """The test samples of each stratum, which is the first axis."""
        return self._by_stratum(self.test)

    @cached_property
    def wrong(self) -> Flags:
        return np.asarray((self.predicted.called != self.strata.codes) & self.test)

    @cached_property
    def class_residuals(self) -> Floats:
        """Each test sample's mistake, less its class's error rate."""
        return np.asarray((self.wrong - self._by_sample(self._missed / np.maximum(self.held, 1))) * self.test)

    def accuracies(self, *, balanced: bool) -> Figures:
        if self.batches is not None:
            return self._within_batches(self.batches, self.test, balanced=balanced)
        held, n_classes = self.held, np.count_nonzero(self.held, axis=0)
        if balanced:
            error = (self._missed / np.maximum(held, 1)).sum(axis=0) / n_classes
        else:
            error = self._missed.sum(axis=0) / held.sum(axis=0)
        if not self.wants_influence:
            return 1 - error, None
        if balanced:
            return 1 - error, -self.class_residuals * self._by_sample(1 / (np.maximum(held, 1) * n_classes))
        return 1 - error, -self.class_residuals / held.sum(axis=0)[..., None]

    def error_rates(self, copies: Ints | int = 1) -> Floats:
        """The share of wrong calls, if each test sample counts so many times."""
        tests = copies * self.test
        if self.batches is not None:
            return 1 - self._within_batches(self.batches, tests, balanced=False)[0]
        return np.asarray((tests * self.wrong).sum(axis=2) / tests.sum(axis=2))

    @cached_property
    def _missed(self) -> Ints:
        return self._by_stratum(self.wrong)

    def _by_stratum(self, marked: Flags) -> Ints:
        codes = range(len(self.strata.names))
        return np.array([np.count_nonzero(marked & (self.strata.codes == code), axis=2) for code in codes])

    def _by_sample(self, by_stratum: Floats) -> Floats:
        return np.moveaxis(by_stratum, 0, 2)[..., self.strata.codes]

    def _within_batches(self, batches: Ints, held: Flags | Ints, *, balanced: bool) -> tuple[Floats, Floats]:
        """A test set with no two classes in one batch is at chance."""
        strata, n_classes = self.strata.codes, len(self.strata.names)
        in_class = np.eye(n_classes)[strata]
        cells = np.eye((batches.max() + 1) * n_classes)[batches * n_classes + strata]
        credits = call_credits((held @ cells).reshape(*held.shape[:2], -1, n_classes), balanced=balanced)
        split, size = np.indices(held.shape[:2])[..., None]
        earned, weights = (
            held * credits[split, size, batches, strata, call]
            for call in (np.asarray(self.predicted.called, dtype=np.intp), strata)
        )
        rates = (earned @ in_class) / np.maximum(weights @ in_class, 1e-300)
        values = np.where(weights.any(axis=2), earned.sum(axis=2).clip(0, 1), 1 / n_classes)
        return values, earned - weights * rates[..., strata]
