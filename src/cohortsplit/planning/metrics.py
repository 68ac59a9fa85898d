"""The metrics that a plan can be for."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import methodcaller

import numpy as np
from scipy.special import expit, logit, ndtr, stdtrit
from scipy.stats import mannwhitneyu

from cohortsplit.arrays import Floats
from cohortsplit.outcomes.binary.auc import auc_limits
from cohortsplit.outcomes.intervals import TAIL, clopper_pearson
from cohortsplit.outcomes.survival.concordance import harrell_pairs
from cohortsplit.planning.measures import Tested
from cohortsplit.planning.outcome import Outcome
from cohortsplit.results import Estimate

_MOST_EXACT_PAIRS = 2500


@dataclass(frozen=True)
class PlanMetric:
    """``interval`` takes a value, the variance that one independent sample gives it, their number, and the
    share of them that is of the rarest class or has the event."""

    key: str
    noun: str
    value: Callable[[Tested], Floats]
    influences: Callable[[Tested], Floats]
    interval: Callable[[float, float, float, float], Estimate]


@dataclass(frozen=True)
class Chance:
    """What useless predictions give in a cohort, and the p-value of a value seen in a share of it."""

    value: float
    error: float
    p_value: Callable[[float, float], float]


def exact_interval(value: float, variance: float, n_test: float, rare_share: float) -> Estimate:
    """The binomial interval of a share of the test set."""
    return clopper_pearson(value, n_test)


def binomial_interval(value: float, variance: float, n_test: float, rare_share: float) -> Estimate:
    """The exact interval, at the size that has this variance."""
    return clopper_pearson(
        value, n_test * min(value * (1 - value) / variance, 1) if variance > 0 and 0 < value < 1 else n_test
    )


def auc_interval(value: float, variance: float, n_test: float, rare_share: float) -> Estimate:
    """The interval that scoring will give."""
    fewest = max(n_test * rare_share, 2)
    return auc_limits(value, variance / n_test, fewest, max(n_test - fewest, fewest))


def concordance_interval(value: float, variance: float, n_test: float, rare_share: float) -> Estimate:
    """Student's interval on the logit scale. Where no wrong pair is expected, that of a perfect result."""
    n_events = max(n_test * rare_share, 2)
    if (1 - value) * (n_test / 2) ** 2 < 1 or value <= 0:
        return Estimate(value, min(clopper_pearson(1, n_events).low, value), 1.0)
    reach = stdtrit(n_events - 1, 1 - TAIL) * math.sqrt(variance / n_test) / (value * (1 - value))
    return Estimate(value, float(expit(logit(value) - reach)), float(expit(logit(value) + reach)))


METRICS = {
    metric.key: metric
    for metric in (
        PlanMetric(
            "accuracy",
            "accuracy",
            methodcaller("accuracy"),
            methodcaller("accuracy_influences"),
            exact_interval,
        ),
        PlanMetric(
            "balanced_accuracy",
            "balanced accuracy",
            methodcaller("balanced_accuracy"),
            methodcaller("balanced_influences"),
            binomial_interval,
        ),
        PlanMetric("auc", "AUC", methodcaller("auc"), methodcaller("concordance_influences"), auc_interval),
        PlanMetric(
            "c_index",
            "C-index",
            methodcaller("concordance"),
            methodcaller("concordance_influences"),
            concordance_interval,
        ),
    )
}


def _auc_by_chance(outcome: Outcome) -> Chance:
    negatives, positives = outcome.patient_counts

    def p_value(auc: float, share: float) -> float:
        return mann_whitney_p(auc, max(round(share * negatives), 1), max(round(share * positives), 1))

    return Chance(0.5, math.sqrt((negatives + positives + 1) / (12 * negatives * positives)), p_value)


def mann_whitney_p(auc: float, n_negative: int, n_positive: int) -> float:
    """The two-sided p-value of untied scores with the nearest AUC that these class sizes allow."""
    n_pairs = n_negative * n_positive
    each, spare = divmod(round(max(auc, 0.5) * n_pairs), n_positive)
    positives = each + (np.arange(n_positive) < spare) - np.linspace(0.25, 0.75, n_positive)
    method = "exact" if n_pairs <= _MOST_EXACT_PAIRS else "asymptotic"
    return float(mannwhitneyu(positives, np.arange(n_negative), method=method).pvalue)


def _normal_chance(value: float, error: float) -> Chance:
    return Chance(
        value, error, lambda seen, share: 2 * float(ndtr((value - seen) * math.sqrt(share) / error))
    )


def _balanced_by_chance(outcome: Outcome) -> Chance:
    share = 1 / len(outcome.names)
    return _normal_chance(
        share, share * math.sqrt(share * (1 - share) * sum(1 / n for n in outcome.patient_counts))
    )


def _concordance_by_chance(outcome: Outcome) -> Chance:
    return _normal_chance(0.5, 0.5 / math.sqrt(harrell_pairs(outcome.times).size(outcome.patients)))


def chance_of(key: str, outcome: Outcome) -> Chance:
    """What useless predictions give for one of `CHANCES`."""
    chance = CHANCES[key](outcome)
    if outcome.batches is None:
        return chance
    return _normal_chance(chance.value, math.sqrt(chance.value * (1 - chance.value) / outcome.worth(key)))


CHANCES: dict[str, Callable[[Outcome], Chance]] = {
    "auc": _auc_by_chance,
    "balanced_accuracy": _balanced_by_chance,
    "c_index": _concordance_by_chance,
}
