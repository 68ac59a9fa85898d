"""The AUC and the Brier score at a horizon, weighted for censoring, and a cut-off on risks.

A case had the event by the horizon, and a control was followed beyond it or had a competing event. The
weights take censoring to be unrelated to risk. ``patients`` numbers each sample's patient.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, logit, stdtrit

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.outcomes.intervals import TAIL, UNDEFINED, clopper_pearson, patient_equivalents, proportion
from cohortsplit.outcomes.pairs import Pairs
from cohortsplit.outcomes.stratified import weighted_share
from cohortsplit.outcomes.survival.censoring import Censoring
from cohortsplit.outcomes.survival.times import Times
from cohortsplit.results import Estimate

# The AUC is followed over the times that have at least this many cases and controls.
_FEWEST = 5


@dataclass(frozen=True, eq=False)
class AucOverTime:
    """The AUC with its 95% interval at each time. Empty if no time has enough cases and controls."""

    time: Floats
    auc: Floats
    low: Floats
    high: Floats


def cases(times: Times, horizon: float) -> Flags:
    """Who had the event by the horizon."""
    return times.event & (times.time <= horizon)


def horizon_pairs(times: Times, horizon: float) -> Pairs:
    """Each case with each control."""
    case, weights = cases(times, horizon), np.nan_to_num(Censoring(times).weights(horizon))
    return Pairs((~case).astype(np.intp), weights * case, weights * ~case)


def auc_at(times: Times, risk: Floats, horizon: float) -> float:
    """The chance that a case outranks a control. NaN without both."""
    return horizon_pairs(times, horizon).ranked_by(risk).share


def auc_interval(times: Times, risk: Floats, horizon: float, patients: Ints) -> Estimate:
    """The AUC on a test set, with its 95% interval."""
    return horizon_pairs(times, horizon).ranked_by(risk).auc_interval(patients)


def auc_over_time(times: Times, risk: Floats, horizon: float, patients: Ints) -> AucOverTime:
    """The AUC at up to 25 evenly spaced times, and at the horizon if it lies among them."""
    events, seen = np.sort(times.time[times.event]), np.sort(times.time)
    grid = np.empty(0)
    if len(events) >= _FEWEST and len(ends := seen[seen < seen[-_FEWEST]]):
        first, last = events[_FEWEST - 1], ends[-1]
        if first <= last:
            grid = np.unique([*np.linspace(first, last, 25), horizon if first <= horizon <= last else first])
    found = [auc_interval(times, risk, at, patients) for at in grid]
    return AucOverTime(grid, *np.array([(one.estimate, one.low, one.high) for one in found]).reshape(-1, 3).T)


def brier_at(times: Times, probability: Floats, horizon: float) -> float:
    """The mean squared error of the probabilities of an event by the horizon. NaN past follow-up."""
    return float(np.mean(Censoring(times).weights(horizon) * (cases(times, horizon) - probability) ** 2))


def null_brier(times: Times, horizon: float) -> float:
    """The Brier score of giving everyone these samples' own observed risk."""
    risk = float(np.mean(Censoring(times).weights(horizon) * cases(times, horizon)))
    return risk * (1 - risk)


def brier_influence(times: Times, probability: Floats, horizon: float) -> Floats:
    """Each sample's part of the Brier score's error."""
    censoring = Censoring(times)
    losses = censoring.weights(horizon) * (cases(times, horizon) - probability) ** 2
    return censoring.influence(losses, horizon)


def brier_error(times: Times, probability: Floats, horizon: float, patients: Ints) -> float:
    """The Brier score's standard error, allowing for the weights having been estimated."""
    if (count := len(np.unique(patients))) < 2:
        return math.nan
    sums = np.bincount(patients, brier_influence(times, probability, horizon))
    return math.sqrt(count / (count - 1) * float(sums @ sums))


def brier_interval(times: Times, probability: Floats, horizon: float, patients: Ints) -> Estimate:
    """The Brier score on a test set, with its 95% interval."""
    brier = brier_at(times, probability, horizon)
    return around_brier(brier, brier_error(times, probability, horizon, patients), times, horizon, patients)


def around_brier(brier: float, error: float, times: Times, horizon: float, patients: Ints) -> Estimate:
    """An interval on the logit scale, with Student's t on the fewer of the cases and the controls."""
    if math.isnan(brier):
        return UNDEFINED
    case, known = cases(times, horizon), Censoring(times).weights(horizon) > 0
    fewest = min(len(np.unique(patients[rows])) for rows in (case, known & ~case))
    if fewest < 2 or not (0 < brier < 1 and error > 1e-12):
        # The data show no variance, so take the most that a loss between 0 and 1 can have.
        return clopper_pearson(min(brier, 1.0), max(patient_equivalents(patients[known]), 1.0))
    reach = stdtrit(fewest - 1, 1 - TAIL) * error / (brier * (1 - brier))
    return Estimate(brier, float(expit(logit(brier) - reach)), float(expit(logit(brier) + reach)))


def called_rightly(times: Times, high: Flags, horizon: float, patients: Ints) -> tuple[Estimate, Estimate]:
    """Sensitivity and specificity at the horizon: the cases called high, and the controls called low."""
    case, weights = cases(times, horizon), Censoring(times).weights(horizon)
    sensitivity = weighted_share(high, weights * case, patients).interval
    if times.n_competing:
        return sensitivity, weighted_share(~high, weights * ~case, patients).interval
    rows = ~case & (weights > 0)
    return sensitivity, proportion(~high[rows], patients[rows])  # Controls all weigh the same.


def risk_cutoff(
    times: Times,
    risk: Floats,
    horizon: float,
    aim: Literal["sensitivity", "specificity", "youden"],
    level: float = math.nan,
    copies: float = 1.0,
) -> float:
    """The value above which to call a risk high, from out-of-fold risks. NaN without cases and controls.

    Sensitivity and specificity are aimed at ``level`` on average in new samples: of m cases, the k-th lowest
    is expected to have k / (m + 1) of all cases below it. Each patient has ``copies`` of the rows.
    """
    pairs = horizon_pairs(times, horizon)
    if not (pairs.early.any() and pairs.late.any()):
        return math.nan
    values, rank = np.unique(risk, return_inverse=True)
    if aim == "youden":
        missed, cleared = (
            np.cumsum(np.bincount(rank, side)) / side.sum() for side in (pairs.early, pairs.late)
        )
        best = int(np.argmax(np.round(cleared - missed, 12)))
        return float(values[best : best + 2].mean())
    weights, below = (pairs.early, 1 - level) if aim == "sensitivity" else (pairs.late, level)
    order = np.flatnonzero(weights)[np.argsort(risk[weights > 0], kind="stable")]
    weights = weights[order] / weights[order].mean() / copies
    places = (np.cumsum(weights) + (1 - weights) / 2) / (weights.sum() + 1)
    cut = float(np.interp(below, places, risk[order]))
    # Only risks above the cut are called high, so cases that lie on it would all be missed.
    return float(np.nextafter(cut, -np.inf)) if aim == "sensitivity" else cut
