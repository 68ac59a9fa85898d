"""Harrell's and Uno's C. A higher risk means an earlier event. ``patients`` numbers each sample's patient."""

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.pairs import Pairs
from cohortsplit.outcomes.survival.censoring import Censoring
from cohortsplit.outcomes.survival.times import Times
from cohortsplit.results import Estimate


def harrell_pairs(times: Times) -> Pairs:
    """Each event with everyone who outlived it. Two events at one time make no pair."""
    stage = 2 * np.unique(times.time, return_inverse=True)[1] + ~times.event
    return Pairs(stage, times.event.astype(float), np.ones(len(times)))


def uno_pairs(times: Times, horizon: float) -> Pairs:
    """Harrell's pairs up to the horizon, weighted for censoring. None if follow-up ends before it."""
    pairs = harrell_pairs(times)
    counts = times.event & (times.time <= horizon) & np.any(times.time >= horizon)
    return Pairs(pairs.stage, counts / Censoring(times).before(times.time) ** 2, pairs.late)


def harrell_c(times: Times, risk: Floats) -> float:
    """The share of comparable pairs in which the earlier event has the higher risk. NaN without any."""
    return harrell_pairs(times).ranked_by(risk).share


def uno_c(times: Times, risk: Floats, horizon: float) -> float:
    """The C that would be seen up to the horizon if nobody were censored."""
    return uno_pairs(times, horizon).ranked_by(risk).share


def harrell_interval(times: Times, risk: Floats, patients: Ints) -> Estimate:
    """Harrell's C on a test set, with its 95% interval."""
    return harrell_pairs(times).ranked_by(risk).interval(patients)


def uno_interval(times: Times, risk: Floats, horizon: float, patients: Ints) -> Estimate:
    """Uno's C on a test set, with its 95% interval."""
    return uno_pairs(times, horizon).ranked_by(risk).interval(patients)


def c_difference(times: Times, first: Floats, second: Floats, patients: Ints) -> tuple[Estimate, float]:
    """The first score's C less the second's on the same samples, and the two-sided p-value."""
    pairs = harrell_pairs(times)
    return pairs.ranked_by(first).minus(pairs.ranked_by(second), patients)
