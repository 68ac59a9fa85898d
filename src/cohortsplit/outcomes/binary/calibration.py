"""Whether predicted risks are the risks observed. ``patients`` numbers each sample's patient."""

import math
from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import expit, logit, ndtri, stdtrit

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.binary.auc import patients_by_class
from cohortsplit.outcomes.binary.logistic import LogisticFit, fit_logistic, patient_covariance
from cohortsplit.outcomes.intervals import TAIL, UNDEFINED, proportion
from cohortsplit.results import Estimate

_EDGE = 1e-8  # Probabilities of 0 and 1 have no log odds, and are moved this far in.
_CURVE_EDGE = 1e-3  # No figure shows risks apart beyond this, so the curve spends no bend on them.
_N_POINTS, _N_BINS = 60, 40
# By the least number of patients in the smaller class: the quantiles at which the curve has knots.
_KNOTS = {50: (0.05, 0.35, 0.65, 0.95), 10: (0.1, 0.5, 0.9), 3: (0.0, 1.0)}


@dataclass(frozen=True)
class CalibrationSummary:
    """How risks compare with outcomes.

    Attributes
    ----------
    slope
        Of the outcome on the predicted log odds. Under 1, risks are too extreme. NaN if the predictions are
        constant or separate the classes, since no finite slope is then the best.
    intercept
        Calibration in the large, with the slope fixed at 1. Under 0, risks are too high.
    joint_intercept
        The intercept that is fitted together with the slope.
    observed_expected
        ``observed``, the share of positives, over ``expected``, the mean risk.
    n_clipped
        Probabilities within 1e-8 of 0 or 1, which were moved to that distance for the two fits.
    """

    slope: Estimate
    intercept: Estimate
    joint_intercept: Estimate
    observed_expected: Estimate
    observed: float
    expected: float
    n_clipped: int


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    """Observed against predicted risk, with a pointwise 95% band. Empty if there is too little to draw.

    The counts are each class's samples in equal bins of predicted risk from 0 to 1.
    """

    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats
    negative_counts: Ints
    positive_counts: Ints


def calibration_summary(y: Ints, probability: Floats, patients: Ints) -> CalibrationSummary:
    """Slope, intercepts and observed over expected, each with a 95% interval."""
    if not len(y):
        return CalibrationSummary(UNDEFINED, UNDEFINED, UNDEFINED, UNDEFINED, math.nan, math.nan, 0)
    clipped = np.clip(probability, _EDGE, 1 - _EDGE)
    log_odds, ones = logit(clipped), np.ones((len(y), 1))
    slope = intercept = joint_intercept = ratio = UNDEFINED
    if 0 < y.sum() < len(y):
        (intercept,) = _estimates(fit_logistic(y, ones, offset=log_odds), y, ones, patients, np.eye(1))
        if _classes_overlap(y, log_odds) and log_odds.std() > 1e-9:
            centre, spread = log_odds.mean(), log_odds.std()
            design = np.column_stack([ones, (log_odds - centre) / spread])
            unscale = np.array([[1, -centre / spread], [0, 1 / spread]])
            joint_intercept, slope = _estimates(fit_logistic(y, design), y, design, patients, unscale)
    share, expected = proportion(y == 1, patients), float(probability.mean())
    if expected > 0:
        ratio = Estimate(share.estimate / expected, share.low / expected, share.high / expected)
    n_clipped = int(np.sum(clipped != probability))
    return CalibrationSummary(slope, intercept, joint_intercept, ratio, share.estimate, expected, n_clipped)


def calibration_curve(y: Ints, probability: Floats, patients: Ints) -> CalibrationCurve:
    """A logistic fit on a natural cubic spline of the log odds. Firth's penalty keeps it finite."""
    counts = [np.histogram(probability[y == label], _N_BINS, (0, 1))[0] for label in (0, 1)]
    log_odds, fewest = (
        logit(np.clip(probability, _CURVE_EDGE, 1 - _CURVE_EDGE)),
        min(patients_by_class(y, patients)),
    )
    distinct = np.unique(log_odds.round(6))
    if fewest < min(_KNOTS) or len(distinct) < 2:
        none = np.empty(0)
        return CalibrationCurve(none, none, none, none, counts[0], counts[1])
    knots = np.unique(np.quantile(log_odds, _KNOTS[max(n for n in _KNOTS if n <= fewest)]).round(6))
    if not (2 < len(knots) <= len(distinct) and _classes_overlap(y, log_odds)):
        knots = distinct[[0, -1]]
    design = _natural_basis(log_odds, knots)
    grid = np.linspace(expit(log_odds.min()), expit(log_odds.max()), _N_POINTS)
    points = _estimates(
        fit_logistic(y, design, firth=True), y, design, patients, _natural_basis(logit(grid), knots)
    )
    observed, low, high = expit([[point.estimate, point.low, point.high] for point in points]).T
    return CalibrationCurve(grid, observed, low, high, counts[0], counts[1])


def _classes_overlap(y: Ints, log_odds: Floats) -> bool:
    negative, positive = log_odds[y == 0], log_odds[y == 1]
    return bool(negative.max() > positive.min() and positive.max() > negative.min())


def _natural_basis(x: Floats, knots: Floats) -> Floats:
    """Splines that are 1 at one knot and 0 at the others, and straight beyond the outer ones."""
    spline, inside = (
        scipy.interpolate.CubicSpline(knots, np.eye(len(knots)), bc_type="natural"),
        np.clip(x, knots[0], knots[-1]),
    )
    return spline(inside) + spline(inside, 1) * (x - inside)[:, None]


def _estimates(
    fit: LogisticFit, y: Ints, design: Floats, patients: Ints, contrasts: Floats
) -> list[Estimate]:
    """Wald intervals of combinations of the coefficients. Repeated patients can only widen them."""
    variance, quantile = np.sum(contrasts @ fit.covariance * contrasts, axis=1), ndtri(1 - TAIL)
    if (count := len(np.unique(patients))) < len(y):
        clustered = np.sum(contrasts @ patient_covariance(fit, y, design, patients) * contrasts, axis=1)
        variance, quantile = np.maximum(variance, clustered), stdtrit(count - 1, 1 - TAIL)
    pairs = zip((contrasts @ fit.coefficients).tolist(), (quantile * np.sqrt(variance)).tolist(), strict=True)
    return [Estimate(value, value - reach, value + reach) for value, reach in pairs]


@dataclass(frozen=True, eq=False)
class Calibration:
    """For each quantile bin: the mean probability, the share of positives with its interval, and the size."""

    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats
    count: Ints
