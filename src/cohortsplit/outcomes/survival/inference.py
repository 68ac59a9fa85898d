"""Hazard ratios and tests. ``patients`` numbers each sample's patient, and undefined results are NaN.

Given ``batches``, they are stratified: each batch has its own baseline hazard. With competing events,
hazards are those of the subdistribution, so a ratio above 1 means a higher cumulative incidence.
"""

import math

import numpy as np
import scipy
from scipy.special import chdtri, ndtr, stdtr

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.outcomes.intervals import TAIL, UNDEFINED, patient_equivalents
from cohortsplit.outcomes.survival.cox import Likelihood, fit_cox, risk_sets
from cohortsplit.outcomes.survival.gray import gray_z
from cohortsplit.outcomes.survival.kaplan_meier import kaplan_meier
from cohortsplit.outcomes.survival.times import Times
from cohortsplit.outcomes.wald import Wald
from cohortsplit.results import Estimate

_NO_INFORMATION = 1e-9


def cox_slope(times: Times, values: Floats, patients: Ints, batches: Ints | None = None) -> Estimate:
    """The log hazard ratio for one unit, with Wald's interval."""
    return cox_coefficient(times, values, patients, batches).interval


def cox_coefficient(times: Times, columns: Floats, patients: Ints, batches: Ints | None) -> Wald:
    """The last column's log hazard ratio.

    With repeated patients it takes Student's t, and multiplies the variance by the ratio of the robust one
    over patients to that over samples. The robust variance itself is too small with few events.
    """
    fit = fit_cox(times, columns, batches=batches)
    variance, freedom = fit.covariance[-1, -1], math.inf
    if not (fit.finite and variance > 0):
        return Wald()
    if _repeats(patients):
        together, apart = (
            fit.robust_covariance(units)[-1, -1] for units in (patients, np.arange(len(times)))
        )
        variance *= together / apart if together > apart else 1.0
        freedom = _freedom(times, patients)
    return Wald(float(fit.coef[-1]), math.sqrt(variance), freedom)


def hazard_ratio(times: Times, high: Flags, patients: Ints, batches: Ints | None = None) -> Estimate:
    """High against low risk. If the best fit is 0 or infinite, there is only a profile likelihood limit."""
    slope = cox_slope(times, high.astype(float), patients, batches)
    if not math.isnan(slope.estimate):
        return Estimate(*np.exp(np.minimum([slope.estimate, slope.low, slope.high], 700)).tolist())
    fit = fit_cox(times, high.astype(float), batches=batches)
    if fit.finite:
        return UNDEFINED
    drop = chdtri(1, 2 * TAIL) / 2 * len(times) / patient_equivalents(patients)

    def above_limit(slope: float) -> float:
        return float(
            fit.likelihood.sets.log_likelihood(np.where(high[:, None], slope, 0.0))[0]
            - fit.likelihood.value
            + drop
        )

    side = math.copysign(1, fit.coef[0])
    if above_limit(-200 * side) > 0:
        return UNDEFINED
    limit = math.exp(scipy.optimize.brentq(above_limit, -200 * side, fit.coef[0]))
    return Estimate(math.nan, limit, math.nan) if side > 0 else Estimate(math.nan, math.nan, limit)


def log_rank_p(times: Times, high: Flags, patients: Ints, batches: Ints | None = None) -> float:
    """The two-sided log-rank test of two groups, or with competing events Gray's test."""
    null = Likelihood(risk_sets(times, "efron", batches), high[:, None].astype(float), np.zeros(len(times)))
    if not null.information()[0, 0] > _NO_INFORMATION:
        return math.nan
    if times.n_competing:
        return _two_sided(gray_z(times, high, batches), null.residuals()[:, 0], times, patients)
    if batches is not None:  # Cox's score test, which differs from the log-rank test only where events tie.
        z = null.schoenfeld.sum() / math.sqrt(null.information()[0, 0])
        return _two_sided(z, null.residuals()[:, 0], times, patients)
    groups = [
        scipy.stats.CensoredData.right_censored(times.time[rows], ~times.event[rows])
        for rows in (high, ~high)
    ]
    with np.errstate(invalid="ignore", divide="ignore"):  # If all have the event at once, nothing varies.
        z = scipy.stats.logrank(*groups).statistic
    return _two_sided(z, null.residuals()[:, 0], times, patients)


def proportional_hazards_p(times: Times, risk: Floats, patients: Ints) -> float:
    """Grambsch and Therneau's score test that the score's effect drifts, on the Kaplan-Meier time scale."""
    fit = fit_cox(times, risk)
    at, curve = fit.likelihood, kaplan_meier(times)
    if not (fit.finite and fit.covariance[0, 0] > 0):
        return math.nan
    clock = np.r_[1.0, curve.survival][np.searchsorted(curve.time, times.time[at.sets.events])]
    clock -= at.information(clock)[0, 0] / at.information()[0, 0]
    if not (variance := at.information(clock**2)[0, 0]) > _NO_INFORMATION:
        return math.nan
    z = clock @ at.schoenfeld[:, 0] / math.sqrt(variance)
    return _two_sided(z, at.residuals(clock)[:, 0], times, patients)


def added_value_p(
    times: Times, base: Floats, added: Floats, patients: Ints, batches: Ints | None = None
) -> float:
    """The likelihood-ratio test of adding a score to ``base``: another score, or several columns.

    Columns are the stricter question: a score cannot then gain by mending the weights that they were given.
    """
    if not times.n_events:
        return math.nan
    design = np.column_stack([base, added]).astype(float)
    without, both = (fit_cox(times, part, batches=batches) for part in (design[:, :-1], design))
    gain = max(2 * (both.likelihood.value - without.likelihood.value), 0.0)
    shares = both.likelihood.residuals() @ (both.covariance[:, -1] * design.std(axis=0))
    return _two_sided(math.sqrt(gain), shares, times, patients)


def _two_sided(z: float, shares: Floats, times: Times, patients: Ints) -> float:
    """The p-value, after widening by how far a patient's samples have like ``shares`` in the statistic."""
    if not _repeats(patients):
        return float(2 * ndtr(-abs(z)))
    apart = float(shares @ shares)
    inflation = max(np.sum(np.bincount(patients, shares) ** 2) / apart, 1.0) if apart > 0 else 1.0
    return float(2 * stdtr(_freedom(times, patients), -abs(z) / math.sqrt(inflation)))


def _repeats(patients: Ints) -> bool:
    return bool(np.bincount(patients).max() > 1)


def _freedom(times: Times, patients: Ints) -> int:
    return max(len(np.unique(patients[times.event])) - 1, 1)
