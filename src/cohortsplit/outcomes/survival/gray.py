"""Gray's test that two groups have the same cumulative incidence (Gray 1988, Ann Stat 16:1141, section 2)."""

import math

import numpy as np

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.outcomes.stratified import each_batch
from cohortsplit.outcomes.survival.kaplan_meier import incidences
from cohortsplit.outcomes.survival.times import Times


def gray_z(times: Times, high: Flags, batches: Ints | None = None) -> float:
    """Positive if the ``high`` group has the more events. Groups are compared within ``batches``."""
    strata = [np.arange(len(times))] if batches is None else each_batch(batches)
    score, variance = np.sum([_score(times.take(rows), high[rows]) for rows in strata], axis=0)
    return float(score / math.sqrt(variance)) if variance > 0 else math.nan


def _score(times: Times, high: Flags) -> tuple[float, float]:
    """The high group's events less those expected, and the variance of that. Arrays are groups by times."""
    steps, step = np.unique(times.time, return_inverse=True)
    seen, events, competing = (
        np.array([np.bincount(step[rows & group], minlength=len(steps)) for group in (high, ~high)])
        for rows in (True, times.event, times.competed)
    )
    at_risk = np.cumsum(seen[:, ::-1], axis=1)[:, ::-1]
    both = at_risk.all(axis=0)  # Once a group has nobody left, there is nothing to compare.
    at_risk, events, competing = at_risk[:, both], events[:, both], competing[:, both]
    neither, other = np.stack(list(map(incidences, at_risk, events, competing)), axis=1)
    before, all_events = _before(neither, 1), events.sum(axis=0)
    followed = at_risk / before  # h: how many would still be followed, had no event of either kind occurred
    total = followed.sum(axis=0)
    risk_sets = followed * (before + _before(other, 0))  # R
    score = np.sum(events[0] - all_events * risk_sets[0] / risk_sets.sum(axis=0))

    jumps = all_events / total  # of the cumulative incidence that the groups share under the null
    free = 1 - np.cumsum(jumps)
    weight = followed.prod(axis=0) / total
    terms = weight * _ratio(jumps, free + jumps)
    later = terms.sum() - np.cumsum(terms)
    relative = _ratio(free, neither)
    of_events = (weight + (1 - relative) * later) ** 2 * jumps * _for_ties(all_events, total * before)
    of_others = (relative * later) ** 2 * competing / followed * _for_ties(competing, at_risk)
    return float(score), float(np.sum((of_events + of_others) / followed))


def _before(curves: Floats, start: float) -> Floats:
    return np.insert(curves, 0, start, axis=1)[:, :-1]


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.zeros(bottom.shape), where=bottom > 0)


def _for_ties(events: Ints, at_risk: Floats | Ints) -> Floats:
    """The hypergeometric factor, as in the log-rank test."""
    return 1 - _ratio(np.maximum(events - 1.0, 0), np.subtract(at_risk, 1, dtype=float))
