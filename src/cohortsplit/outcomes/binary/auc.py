"""The area under the ROC curve, its interval and its test. ``patients`` numbers each sample's patient."""

import math

import numpy as np
import scipy

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.binary.rank_sum import rank_sum_p_value
from cohortsplit.outcomes.intervals import UNDEFINED, auc_limits, patient_equivalents
from cohortsplit.results import Estimate

_MOST_EXACT_PAIRS = 2500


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
    """The AUC, with a score interval that DeLong's variance may widen. None if a class has one patient."""
    m, n = (patient_equivalents(patients[y == label]) for label in (0, 1))
    if not (m and n):
        return UNDEFINED
    return auc_limits(
        area_under_curve(y, scores), placement_variance(y, placements(y, scores), patients), m, n
    )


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
