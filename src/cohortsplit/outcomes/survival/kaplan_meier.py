"""Kaplan-Meier curves, which with competing events are Aalen and Johansen's.

``patients`` numbers each sample's patient.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.intervals import TAIL, UNDEFINED, patient_equivalents
from cohortsplit.outcomes.survival.censoring import Censoring
from cohortsplit.outcomes.survival.times import Times
from cohortsplit.results import Estimate


@dataclass(frozen=True, eq=False)
class Curve:
    """At each distinct time: the share free of the event, its 95% band, and the counts behind it.

    A competing event leaves a sample free of the event for good, so ``1 - survival`` is the cumulative
    incidence. ``competing`` counts those events, if any were declared.
    """

    time: Floats
    survival: Floats
    low: Floats
    high: Floats
    at_risk: Ints
    events: Ints
    censored: Ints
    competing: Ints | None = None

    @property
    def competing_risk(self) -> Floats:
        """The cumulative incidence of the competing events."""
        return incidences(
            self.at_risk, self.events, self.at_risk * 0 if self.competing is None else self.competing
        )[1]

    def risk_by(self, horizon: float) -> Estimate:
        """The chance of the event by this time. Undefined past follow-up, unless nobody was left."""
        if not len(self.time) or not (horizon <= self.time[-1] or (horizon > 0 and not self.censored[-1])):
            return UNDEFINED
        last = int(np.searchsorted(self.time, horizon, "right")) - 1
        if last < 0:
            return Estimate(0.0, 0.0, float(1 - TAIL ** (1 / self.at_risk[0])))
        return Estimate(*(float(1 - line[last]) for line in (self.survival, self.high, self.low)))


def incidences(at_risk: Ints, events: Ints, competing: Ints) -> tuple[Floats, Floats]:
    """After each time: the share that has had neither event, and the share that has had a competing one."""
    neither = np.cumprod(1 - (events + competing) / np.maximum(at_risk, 1), dtype=float)
    return neither, np.cumsum(np.r_[1.0, neither][:-1] * competing / np.maximum(at_risk, 1))


def kaplan_meier(times: Times, patients: Ints | None = None) -> Curve:
    """The curve, with Greenwood's band on the log-log scale. A patient's samples count as copies in it."""
    time, step, seen = np.unique(times.time, return_inverse=True, return_counts=True)
    events = np.bincount(step[times.event], minlength=len(time))
    competing = np.bincount(step[times.competed], minlength=len(time))
    at_risk = np.cumsum(seen[::-1])[::-1]
    neither, other = incidences(at_risk, events, competing)
    survival = np.minimum.accumulate(np.where(np.cumsum(events) > 0, neither + other, 1.0))
    copies = 1.0 if patients is None or not len(times) else len(times) / patient_equivalents(patients)
    # Greenwood's variance is 0 before the first event, and undefined once nobody is left.
    never_censored = at_risk + np.cumsum(competing) - competing
    low, high = np.where(survival == 1, TAIL ** (copies / never_censored), 0.0), np.ones(len(time))
    falling = (survival > 0) & (survival < 1)
    variance = copies * _variance(at_risk, events, competing)[falling] / survival[falling] ** 2
    power = np.exp(-ndtri(1 - TAIL) * np.sqrt(variance) / np.log(survival[falling]))
    low[falling], high[falling] = survival[falling] ** power, survival[falling] ** (1 / power)
    if len(time) > 1 and survival[-1] == 0:
        high[-1] = high[-2]
    counts = at_risk, events, seen - events - competing, None if times.competing is None else competing
    return Curve(time, survival, low, high, *counts)


def _variance(at_risk: Ints, events: Ints, competing: Ints) -> Floats:
    """Of the cumulative incidence, by the delta method. Without competing events it is Greenwood's."""
    neither, other = incidences(at_risk, events, competing)
    free, ended, before = neither + other, events + competing, np.r_[1.0, neither][:-1]
    # The sum over earlier times of greenwood * d ** 2 - 2 * shared * d + own, with d = free - other[then].
    greenwood = ended / at_risk / np.maximum(at_risk - ended, 1) * (at_risk > ended)
    shared = before * competing / at_risk**2 * (at_risk > ended)
    own = before**2 * competing * (1 - competing / at_risk) / at_risk**2
    square, linear, constant = np.cumsum(
        [greenwood, greenwood * other + shared, greenwood * other**2 + 2 * shared * other + own], axis=1
    )
    return np.asarray(np.maximum(free**2 * square - 2 * free * linear + constant, 0))


def median_follow_up(times: Times) -> float:
    """When the reverse Kaplan-Meier curve falls to one half. NaN if it never does."""
    censoring = Censoring(times)
    reached = censoring.steps[censoring.followed[1:] <= 0.5 + 1e-12]
    return float(reached[0]) if len(reached) else math.nan
