"""95% intervals for proportions and for AUCs. One patient shows no variation, and so gives no interval.

``patients`` numbers each sample's patient. With one sample a patient, each formula is the textbook one.
"""

import math

import numpy as np
import scipy
from scipy.special import betaincinv, ndtri, stdtrit

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.results import Estimate

TAIL = 0.025
UNDEFINED = Estimate(math.nan, math.nan, math.nan)


def without_limits(value: float) -> Estimate:
    return Estimate(float(value), math.nan, math.nan)


def count_metrics(y: Ints, called: Flags) -> dict[str, Flags]:
    """The samples that each count-based metric is about. The metric is the share of them called correctly."""
    return {
        "accuracy": np.ones(len(y), dtype=bool),
        "sensitivity": y == 1,
        "specificity": y == 0,
        "ppv": called,
        "npv": ~called,
    }


def clopper_pearson(share: float, size: float) -> Estimate:
    """The exact binomial interval, for a size that need not be whole."""
    hits, misses = share * size, (1 - share) * size
    low = betaincinv(hits, misses + 1, TAIL) if hits > 0 else 0.0
    high = betaincinv(hits + 1, misses, 1 - TAIL) if misses > 0 else 1.0
    return Estimate(float(share), float(low), float(high))


def patient_equivalents(patients: Ints, weights: Floats | None = None) -> float:
    """Kish's count of the independent samples that these are worth, if a patient's samples are copies."""
    totals = np.bincount(patients, weights)
    return float(totals.sum() ** 2 / np.sum(totals**2)) if len(patients) else 0.0


def proportion(hits: Flags, patients: Ints) -> Estimate:
    """Clopper and Pearson's interval at the sample size that the variance between patients implies."""
    n = len(hits)
    if not n:
        return UNDEFINED
    share, sizes = np.count_nonzero(hits) / n, np.bincount(patients)
    if sizes.max() == n:
        return without_limits(share)
    if sizes.max() == 1:
        return clopper_pearson(share, n)
    least = patient_equivalents(patients)
    variance = np.sum((np.bincount(patients, hits) - share * sizes) ** 2) / n**2
    if variance < 1e-20:  # Patients all score alike, so nothing shows how far their samples are independent.
        return clopper_pearson(share, least)
    # The variance is estimated from few patients, for which Korn and Graubard shrink the size further.
    doubt = (stdtrit(n - 1, TAIL) / stdtrit(np.count_nonzero(sizes) - 1, TAIL)) ** 2
    return clopper_pearson(share, np.clip(doubt * share * (1 - share) / variance, least, n))


def auc_limits(auc: float, variance: float, m: float, n: float) -> Estimate:
    """Newcombe's (2006) score interval for classes of m and n patients, widened by the sample's ``variance``.

    It holds each true value t that is within z standard errors of the AUC, taking the variance at t itself.
    So it needs no errors to be seen, and is as good near 1 as elsewhere. That variance is a model's, which
    is scaled up if the sample's own, with Student's allowance, is larger. It is never scaled down.
    """
    if math.isnan(auc + variance):
        return without_limits(auc)

    def modelled(t: float) -> float:
        return t * (1 - t) * (1 + ((m + n) / 2 - 1) * ((1 - t) / (2 - t) + t / (1 + t))) / (m * n)

    seen = variance / modelled(auc) if 0 < auc < 1 else 0.0
    scale = max(ndtri(TAIL) ** 2, stdtrit(max(min(m, n) - 1, 1), TAIL) ** 2 * seen)

    def below(value: float) -> float:
        if value < 1e-12:
            return 0.0
        return float(
            scipy.optimize.brentq(lambda t: (value - t) ** 2 - scale * modelled(t), 0, value * (1 - 1e-12))
        )

    return Estimate(float(auc), below(auc), 1 - below(1 - auc))


def expected_auc_interval(auc: float, variance: float, n_test: float, rare_share: float) -> Estimate:
    """`auc_limits` for a test set yet to be drawn, from the variance that one sample gives."""
    fewest = max(n_test * rare_share, 2)
    return auc_limits(auc, variance / n_test, fewest, max(n_test - fewest, fewest))


def predictive_value(right: Estimate, other_right: Estimate, prior: float) -> Estimate:
    """PPV from sensitivity, specificity and prevalence; or NPV, with the classes swapped.

    The likelihood ratio's limits come from the two proportions' own, by Donner and Zou's (2012) method.
    """
    wrong = Estimate(1 - other_right.estimate, 1 - other_right.high, 1 - other_right.low)
    calls = prior * right.estimate + (1 - prior) * wrong.estimate
    if not calls > 0:
        return UNDEFINED
    if math.isnan(right.low + wrong.low):
        return without_limits(prior * right.estimate / calls)
    odds = prior / (1 - prior)
    least, inverse_of_most = _least_ratio(right, wrong), _least_ratio(wrong, right)
    return Estimate(
        prior * right.estimate / calls, odds * least / (1 + odds * least), odds / (odds + inverse_of_most)
    )


def _least_ratio(top: Estimate, bottom: Estimate) -> float:
    product = top.estimate * bottom.estimate
    below, above = top.low * (2 * top.estimate - top.low), bottom.high * (2 * bottom.estimate - bottom.high)
    return below / (product + math.sqrt(max(product**2 - below * above, 0.0))) if below > 0 else 0.0
