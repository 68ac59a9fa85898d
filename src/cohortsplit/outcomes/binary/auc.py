"""The area under the ROC curve, its interval and its test. ``patients`` numbers each sample's patient."""

import math

import numpy as np
import scipy
from scipy.special import expit, logit, ndtri, stdtrit

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.binary.rank_sum import rank_sum_p_value
from cohortsplit.outcomes.intervals import TAIL, UNDEFINED, clopper_pearson
from cohortsplit.results import Estimate

# Beyond this ratio of class sizes the AUC's variance rests on the smaller class alone, and an interval
# with the normal quantile covers as little as 86% of the time.
_MOST_EXACT_PAIRS = 2500
_LOPSIDED = 3
_FEW_ERRORS, _HIGH_AUC = 2, 0.9


def placements(y: Ints, scores: Floats) -> Floats:
    """For each sample, the share of the other class that it is ranked correctly against. Ties count half."""
    others_below = scipy.stats.rankdata(scores)
    for label in (0, 1):
        others_below[y == label] -= scipy.stats.rankdata(scores[y == label])
    n_negative, n_positive = np.bincount(y, minlength=2)
    return np.where(y == 1, others_below / n_negative, 1 - others_below / n_positive)


def area_under_curve(y: Ints, scores: Floats) -> float:
    """The chance that a positive sample outranks a negative one. NaN without both classes."""
    n_negative, n_positive = np.bincount(y, minlength=2)
    if not (n_negative and n_positive):
        return math.nan
    wins = scipy.stats.rankdata(scores)[y == 1].sum() - n_positive * (n_positive + 1) / 2
    return float(wins / (n_negative * n_positive))


def placement_variance(y: Ints, placed: Floats, patients: Ints) -> float:
    """DeLong's variance of an AUC from its placements, in Obuchowski's (1997) form for clusters.

    Differences of placements give the variance of a difference of AUCs. NaN if a class has one patient.
    """
    variance, sums = 0.0, []
    for members, count in zip((y == 0, y == 1), patients_by_class(y, patients), strict=True):
        if count < 2:
            return math.nan
        deviations = (placed[members] - placed[members].mean()) / members.sum()
        sums.append(np.bincount(patients[members], deviations, minlength=patients.max() + 1))
        variance += count / (count - 1) * np.sum(sums[-1] ** 2)
    count = len(np.unique(patients))
    return max(float(variance + 2 * count / (count - 1) * np.sum(sums[0] * sums[1])), 0.0)


def patients_by_class(y: Ints, patients: Ints) -> list[int]:
    """How many patients have a negative sample, and how many a positive one."""
    return [len(np.unique(patients[y == label])) for label in (0, 1)]


def auc_interval(y: Ints, scores: Floats, patients: Ints) -> Estimate:
    """The AUC, with DeLong's interval formed on the logit scale, except near 0 and 1.

    With m patients in the smaller class, an AUC from ``max(1 - 2 / m, 0.9)`` up rests on too few errors
    to show its own variance. Its lower limit is Clopper and Pearson's for m pairs, which rises with the
    AUC and depends on nothing else, and no lower AUC gets a higher one. The upper limit mirrors this.
    """
    auc = area_under_curve(y, scores)
    if math.isnan(auc):
        return UNDEFINED
    fewest, most = sorted(patients_by_class(y, patients))
    variance = placement_variance(y, placements(y, scores), patients)
    return auc_limits(auc, variance, fewest, most, repeated=bool(np.bincount(patients).max() > 1))


def auc_limits(
    auc: float, variance: float, fewest: float, most: float, *, repeated: bool = False
) -> Estimate:
    """`auc_interval` from the AUC's variance and the two classes' numbers of patients."""
    # The smaller class makes this many independent pairs, however the scores are distributed.
    by_pairs = clopper_pearson(auc, fewest)
    if auc in (0, 1):
        return by_pairs
    plain = most <= _LOPSIDED * fewest and not repeated
    quantile = ndtri(1 - TAIL) if plain else stdtrit(fewest - 1, 1 - TAIL)
    reach = quantile * math.sqrt(variance) / (auc * (1 - auc))
    if math.isnan(reach):
        return Estimate(auc, math.nan, math.nan)
    edge = max(1 - _FEW_ERRORS / fewest, _HIGH_AUC)
    ceiling = clopper_pearson(edge, fewest).low
    low = by_pairs.low if auc > edge - 1e-12 else min(float(expit(logit(auc) - reach)), ceiling)
    high = by_pairs.high if 1 - auc > edge - 1e-12 else max(float(expit(logit(auc) + reach)), 1 - ceiling)
    return Estimate(auc, low, high)


def expected_auc_interval(auc: float, variance: float, n_test: float, rare_share: float) -> Estimate:
    """`auc_limits` for a test set yet to be drawn, from the variance that one sample gives."""
    fewest = max(n_test * rare_share, 2)
    return auc_limits(auc, variance / n_test, fewest, max(n_test - fewest, fewest))


def mann_whitney_p(auc: float, n_negative: int, n_positive: int) -> float:
    """The two-sided p-value of untied scores with the nearest AUC that these class sizes allow."""
    n_pairs = n_negative * n_positive
    each, spare = divmod(round(max(auc, 0.5) * n_pairs), n_positive)
    positives = each + (np.arange(n_positive) < spare) - np.linspace(0.25, 0.75, n_positive)
    method = "exact" if n_pairs <= _MOST_EXACT_PAIRS else "asymptotic"
    return float(scipy.stats.mannwhitneyu(positives, np.arange(n_negative), method=method).pvalue)


def auc_p_value(y: Ints, scores: Floats, patients: Ints) -> float:
    """The two-sided rank test against chance: twice the smaller tail. NaN without both classes.

    Each patient counts once, at the mean rank of their samples. A patient with samples of both classes
    counts by which class ranks higher among them.
    """
    if min(np.bincount(y, minlength=2)) == 0:
        return math.nan
    patients = np.unique(patients, return_inverse=True)[1]
    sizes, positives = np.bincount(patients), np.bincount(patients, y)
    mixed = (positives > 0) & (positives < sizes)
    signs = [
        np.sign(area_under_curve(y[patients == patient], scores[patients == patient]) - 0.5)
        for patient in np.flatnonzero(mixed)
    ]
    mean_ranks = np.bincount(patients, scipy.stats.rankdata(scores)) / sizes
    return rank_sum_p_value(mean_ranks[~mixed], positives[~mixed] > 0, signs.count(1), signs.count(-1))
