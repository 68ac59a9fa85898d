"""Approximate 95% intervals for a mean of within-fold figures.

``times`` and ``patients`` are those of all the samples that were cross-validated, each once.
"""

import math

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.intervals import UNDEFINED, clopper_pearson
from cohortsplit.outcomes.pairs import Pairs
from cohortsplit.outcomes.survival.concordance import harrell_pairs, uno_pairs
from cohortsplit.outcomes.survival.horizon import around_brier, brier_error, horizon_pairs
from cohortsplit.outcomes.survival.times import Times
from cohortsplit.results import Estimate

# Folds share training samples, which without signal doubles the variance of a test set of the same size.
_VARIANCE_FACTOR = 2.0


def cv_harrell(mean: float, times: Times, patients: Ints, n_folds: int) -> Estimate:
    """For the mean of the folds' Harrell's C."""
    return _around(mean, harrell_pairs(times), patients, n_folds)


def cv_uno(mean: float, times: Times, horizon: float, patients: Ints, n_folds: int) -> Estimate:
    """For the mean of the folds' Uno's C."""
    return _around(mean, uno_pairs(times, horizon), patients, n_folds)


def cv_auc(mean: float, times: Times, horizon: float, patients: Ints, n_folds: int) -> Estimate:
    """For the mean of the folds' AUCs at the horizon."""
    return _around(mean, horizon_pairs(times, horizon), patients, n_folds)


def cv_brier(mean: float, times: Times, probability: Floats, horizon: float, patients: Ints) -> Estimate:
    """For the mean of the folds' Brier scores. ``probability`` holds one repeat's out-of-fold values."""
    error = math.sqrt(_VARIANCE_FACTOR) * brier_error(times, probability, horizon, patients)
    return around_brier(mean, error, times, horizon, patients)


def _around(mean: float, pairs: Pairs, patients: Ints, n_folds: int) -> Estimate:
    size = pairs.size(patients, n_folds) / _VARIANCE_FACTOR
    return UNDEFINED if math.isnan(mean + size) else clopper_pearson(mean, size)
