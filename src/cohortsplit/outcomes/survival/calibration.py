"""Whether the probabilities of an event by the horizon are right, and whether acting on them does good.

Where a score bears on a competing event too, even true risks are not proportional hazards, and Cox's model
would call them too timid. So with competing events the slope and the curve are fitted at the horizon alone.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtri

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.binary.logistic import fit_logistic, patient_covariance
from cohortsplit.outcomes.intervals import TAIL, UNDEFINED, patient_equivalents
from cohortsplit.outcomes.survival.censoring import Censoring
from cohortsplit.outcomes.survival.cox import fit_cox
from cohortsplit.outcomes.survival.horizon import cases
from cohortsplit.outcomes.survival.inference import cox_slope
from cohortsplit.outcomes.survival.kaplan_meier import kaplan_meier
from cohortsplit.outcomes.survival.times import Times
from cohortsplit.results import Estimate

_EDGE = 1e-12
# The events by the horizon that a curve needs, and that it needs before it may bend.
_FOR_A_CURVE, _FOR_A_BEND = 5, 20


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    """The observed risk and its 95% band, at the 2nd, 4th, ... 98th percentiles of the predicted risk."""

    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class NetBenefit:
    """At each threshold, the net benefit of treating those above it, and of treating all."""

    threshold: Floats
    model: Floats
    treat_all: Floats


def calibration_slope(times: Times, probability: Floats, horizon: float, patients: Ints) -> Estimate:
    """Cox's coefficient of log(-log(1 - p)) up to the horizon. Under 1, the risks are too extreme."""
    if not horizon <= times.time.max():
        return UNDEFINED
    if times.n_competing:
        log_odds = _log_odds(probability)[:, None]
        found = _at_horizon(times, log_odds, horizon, patients, np.array([[0.0, 1.0]]))
        return UNDEFINED if found is None else Estimate(*found[:, 0].tolist())
    return cox_slope(_until(times, horizon), _log_hazard(probability), patients)


def observed_expected(times: Times, probability: Floats, horizon: float, patients: Ints) -> Estimate:
    """The observed risk over the mean predicted risk. Under 1, the risks are too high."""
    observed, expected = kaplan_meier(times, patients).risk_by(horizon), float(probability.mean())
    if not expected > 0:
        return UNDEFINED
    return Estimate(observed.estimate / expected, observed.low / expected, observed.high / expected)


def calibration_curve(times: Times, probability: Floats, horizon: float, patients: Ints) -> CalibrationCurve:
    """A Cox model on a restricted cubic spline of log(-log(1 - p)). Empty if it cannot be fitted."""
    early, link = _until(times, horizon), _log_odds if times.n_competing else _log_hazard
    values, n_events = link(probability), len(np.unique(patients[early.event]))
    if n_events >= _FOR_A_CURVE and horizon <= times.time.max():
        knots = np.unique(np.quantile(values, [0.1, 0.5, 0.9])) if n_events >= _FOR_A_BEND else np.empty(0)
        predicted = np.unique(np.quantile(probability, np.arange(1, 50) / 50))
        design, points = _spline(values, knots), _spline(link(predicted), knots)
        if times.n_competing:
            found = _at_horizon(times, design, horizon, patients, np.insert(points, 0, 1, axis=1))
            if found is not None:
                return CalibrationCurve(predicted, *expit(found))
        elif (fit := fit_cox(early, design, ties="breslow")).finite:
            middle, variance = fit.log_cumulative_hazard(design, points)
            reach = ndtri(1 - TAIL) * np.sqrt(variance * len(times) / patient_equivalents(patients))
            lines = np.minimum([middle, middle - reach, middle + reach], 10)
            return CalibrationCurve(predicted, *-np.expm1(-np.exp(lines)))
    return CalibrationCurve(*np.empty((4, 0)))


def net_benefit(times: Times, probability: Floats, horizon: float) -> NetBenefit:
    """Vickers's decision curve, from the observed risk of those treated. NaN where that is undefined."""
    thresholds = np.arange(1, 100) / 100

    risks = {0: 0.0}  # By the number treated, which tells who they are.

    def of_treating(rows: np.ndarray, threshold: Floats) -> Floats:
        if (n_treated := int(rows.sum())) not in risks:
            risks[n_treated] = kaplan_meier(times.take(rows)).risk_by(horizon).estimate
        risk = risks[n_treated]
        return rows.mean() * (risk - (1 - risk) * threshold / (1 - threshold))

    model = np.array([of_treating(probability > threshold, threshold) for threshold in thresholds])
    return NetBenefit(thresholds, model, of_treating(np.ones(len(times), dtype=bool), thresholds))


def _at_horizon(times: Times, columns: Floats, horizon: float, patients: Ints, sums: Floats) -> Floats | None:
    """Logistic regression of the event by the horizon, weighted for censoring, with Firth's penalty.

    Each row of ``sums`` weighs the intercept and the coefficients. Returns those sums, and their 95% limits.
    """
    weights = Censoring(times).weights(horizon)
    known = weights > 0
    y, weights, columns = cases(times, horizon)[known].astype(np.intp), weights[known], columns[known]
    if not 0 < y.sum() < len(y) or not np.ptp(columns[:, 0]) > 1e-9:
        return None
    design, weights = np.insert(columns, 0, 1, axis=1), weights / weights.mean()
    fit = fit_logistic(y, design, firth=True, copies=weights)
    robust = patient_covariance(fit, y, weights[:, None] * design, patients[known])
    variance = np.fmax(*(np.sum(sums @ one * sums, axis=1) for one in (fit.covariance, robust)))
    return sums @ fit.coefficients + np.outer([0, -1, 1], ndtri(1 - TAIL) * np.sqrt(variance))


def _log_odds(probability: Floats) -> Floats:
    return logit(np.clip(probability, _EDGE, 1 - _EDGE))


def _until(times: Times, horizon: float) -> Times:
    return Times(cases(times, horizon), np.minimum(times.time, horizon))


def _log_hazard(probability: Floats) -> Floats:
    return np.log(-np.log1p(-np.clip(probability, _EDGE, 1 - _EDGE)))


def _spline(values: Floats, knots: Floats) -> Floats:
    """The values, and given three knots also a cubic that is straight beyond the outer two."""
    if len(knots) < 3:
        return values[:, None]
    first, middle, last = knots
    weights = np.array([last - middle, first - last, middle - first]) / (last - middle)
    return np.column_stack([values, np.maximum(values[:, None] - knots, 0) ** 3 @ weights])
