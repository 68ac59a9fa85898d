"""The survival outcome as a `Target`, and its metrics."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtrit

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError
from cohortsplit.outcomes.held_out_pairs import concordances
from cohortsplit.outcomes.held_out_sets import Figures, HeldOutSets
from cohortsplit.outcomes.intervals import TAIL, UNDEFINED, clopper_pearson
from cohortsplit.outcomes.metric import Chance, Difference, Metric, Repeats
from cohortsplit.outcomes.pairs import Pairs
from cohortsplit.outcomes.stratified import Stratified, ranked_pairs
from cohortsplit.outcomes.survival import concordance, cross_validated, horizon
from cohortsplit.outcomes.survival.censoring import completed
from cohortsplit.outcomes.survival.times import Times, event_strata
from cohortsplit.outcomes.target import HeldOut, Predicted, Stratification, Target
from cohortsplit.results import Estimate

_USUAL_FOLDS = 10


@dataclass(frozen=True, eq=False)
class FollowUp(Target):
    """``structured`` says that the caller gave scikit-survival's array, which ``fit`` then gets too."""

    times: Times
    structured: bool = False

    @cached_property
    def strata(self) -> Ints:
        return event_strata(self.times, None, _USUAL_FOLDS)

    @property
    def stratification(self) -> Stratification:
        """Censoring may be absent from a side, or from the cohort."""
        codes = self.times.event + 2 * self.times.competed.astype(np.intp)
        names = ("censored", "event", "competing")[: 3 if self.times.n_competing else 2]
        return Stratification(codes, names, informative=1, unit="events")

    def require_variation(self) -> None:
        if not concordance.harrell_pairs(self.times).totals()[0].any():
            raise InputError(
                "No sample was followed beyond another's event, so there is no C-index to plan for.\n"
                "Check which value is the event (--positive), and the times."
            )

    def __len__(self) -> int:
        return len(self.times)

    def take(self, rows: Ints) -> Self:
        return type(self)(self.times.take(rows), self.structured)

    def for_fit(self) -> np.ndarray | Times:
        """Never a data frame, whose ids would undo a permutation."""
        return self.times.structured() if self.structured else self.times

    def for_fit_within(self, batches: Ints | None) -> np.ndarray | Times:
        return self.for_fit() if batches is None else replace(self.times, batches=batches)

    def for_foreign_fit(self, estimator: Any, ids: pd.Index | None) -> np.ndarray | pd.DataFrame:
        """The form that the caller gave, except that scikit-survival always gets its array.

        Only a model with risks of its own is told of competing events. Any other gets `completed` times.
        """
        parts = [estimator, *(estimator.get_params().values() if hasattr(estimator, "get_params") else ())]
        if self.times.n_competing and any(hasattr(part, "risk_of") for part in parts):
            return self.times.frame(ids)
        modules = (one.__module__ for part in parts for one in type(part).__mro__)
        if self.structured or any(module.startswith("sksurv.") for module in modules):
            return completed(self.times).structured()
        return completed(self.times).frame(ids)

    @property
    def identities(self) -> Ints:
        return 3 * np.unique(self.times.time, return_inverse=True)[1] + self.stratification.codes

    @property
    def n_positive(self) -> int:
        return self.times.n_events


@dataclass(frozen=True)
class _WithinFolds(Metric):
    """Each fold's model has a scale of its own, so figures are taken within folds and then averaged."""

    horizon: float = math.nan

    def cross_validated(self, target: FollowUp, repeats: Repeats, patients: Ints) -> Estimate:
        mean = self.over_folds(target, [fold for repeat in repeats for fold in repeat])
        first = HeldOut.pooled(repeats[0])
        times = target.times.take(first.rows)
        return self._around_mean(mean, times, first.predicted, patients[first.rows], len(repeats[0]))

    def _around_mean(
        self, mean: float, times: Times, held: Predicted, patients: Ints, n_folds: int
    ) -> Estimate:
        raise NotImplementedError


@dataclass(frozen=True)
class _Ranks(_WithinFolds):
    """A share of pairs. Each batch has its own follow-up, and so its own weights for censoring."""

    ranks = True

    def within(self, target: FollowUp, predicted: Predicted, patients: Ints, batches: Ints) -> Stratified:
        return ranked_pairs(
            lambda rows: self._pairs(target.times.take(rows)), predicted.score, patients, batches
        )

    def expected_interval(
        self, value: float, variance: float, n_test: float, strata: Stratification
    ) -> Estimate:
        """Student's interval on the logit scale. With no wrong pair expected, a perfect result's."""
        n_events = max(n_test * strata.rare_share, 2)
        if (1 - value) * (n_test / 2) ** 2 < 1 or value <= 0:
            return Estimate(value, min(clopper_pearson(1, n_events).low, value), 1.0)
        reach = stdtrit(n_events - 1, 1 - TAIL) * math.sqrt(variance / n_test) / (value * (1 - value))
        return Estimate(value, float(expit(logit(value) - reach)), float(expit(logit(value) + reach)))

    def trials_within(self, target: FollowUp, patients: Ints, batches: Ints) -> float:
        return self.within(target, Predicted(np.zeros(len(target))), patients, batches).size

    def _pairs(self, times: Times) -> Pairs:
        raise NotImplementedError


@dataclass(frozen=True)
class HarrellC(_Ranks):
    def _pairs(self, times: Times) -> Pairs:
        return concordance.harrell_pairs(times)

    def value(self, target: FollowUp, predicted: Predicted) -> float:
        return concordance.harrell_c(target.times, predicted.score)

    def on_sets(self, sets: HeldOutSets) -> Figures:
        assert isinstance(sets.target, FollowUp)
        return concordances(sets, self._pairs(sets.target.times))

    def by_chance(self, target: FollowUp, patients: Ints) -> Chance:
        return Chance.normal(0.5, 0.5 / math.sqrt(self._pairs(target.times).size(patients)))

    def tested(self, target: FollowUp, predicted: Predicted, patients: Ints) -> Estimate:
        return concordance.harrell_interval(target.times, predicted.score, patients)

    def compared(self, target: FollowUp, first: Predicted, second: Predicted, patients: Ints) -> Difference:
        return Difference.of(*concordance.c_difference(target.times, first.score, second.score, patients))

    def _around_mean(
        self, mean: float, times: Times, held: Predicted, patients: Ints, n_folds: int
    ) -> Estimate:
        return cross_validated.cv_harrell(mean, times, patients, n_folds)


@dataclass(frozen=True)
class UnoC(_Ranks):
    def _pairs(self, times: Times) -> Pairs:
        return concordance.uno_pairs(times, self.horizon)

    def value(self, target: FollowUp, predicted: Predicted) -> float:
        return concordance.uno_c(target.times, predicted.score, self.horizon)

    def tested(self, target: FollowUp, predicted: Predicted, patients: Ints) -> Estimate:
        return concordance.uno_interval(target.times, predicted.score, self.horizon, patients)

    def _around_mean(
        self, mean: float, times: Times, held: Predicted, patients: Ints, n_folds: int
    ) -> Estimate:
        return cross_validated.cv_uno(mean, times, self.horizon, patients, n_folds)


@dataclass(frozen=True)
class HorizonAuc(_Ranks):
    def _pairs(self, times: Times) -> Pairs:
        return horizon.horizon_pairs(times, self.horizon)

    def value(self, target: FollowUp, predicted: Predicted) -> float:
        return horizon.auc_at(target.times, predicted.score, self.horizon)

    def tested(self, target: FollowUp, predicted: Predicted, patients: Ints) -> Estimate:
        return horizon.auc_interval(target.times, predicted.score, self.horizon, patients)

    def _around_mean(
        self, mean: float, times: Times, held: Predicted, patients: Ints, n_folds: int
    ) -> Estimate:
        return cross_validated.cv_auc(mean, times, self.horizon, patients, n_folds)


@dataclass(frozen=True)
class Brier(_WithinFolds):
    is_loss = needs_probability = True

    def influence(self, target: FollowUp, predicted: Predicted) -> Floats:
        return horizon.brier_influence(target.times, np.asarray(predicted.probability), self.horizon)

    def value(self, target: FollowUp, predicted: Predicted) -> float:
        risks = predicted.probability
        return math.nan if risks is None else horizon.brier_at(target.times, risks, self.horizon)

    def tested(self, target: FollowUp, predicted: Predicted, patients: Ints) -> Estimate:
        risks = predicted.probability
        return (
            UNDEFINED
            if risks is None
            else horizon.brier_interval(target.times, risks, self.horizon, patients)
        )

    def _around_mean(
        self, mean: float, times: Times, held: Predicted, patients: Ints, n_folds: int
    ) -> Estimate:
        risks = held.probability
        return (
            UNDEFINED
            if risks is None
            else cross_validated.cv_brier(mean, times, risks, self.horizon, patients)
        )
