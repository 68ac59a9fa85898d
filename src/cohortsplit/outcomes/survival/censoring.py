"""Weights that let the samples still followed stand in for those who were censored."""

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.outcomes.stratified import each_batch
from cohortsplit.outcomes.survival.times import Times

# Multiples of this, less their whole parts, cover 0 to 1 evenly in every stretch.
_GOLDEN = (5**0.5 - 1) / 2


class Censoring:
    """The reverse Kaplan-Meier curve: the chance of still being followed. Events precede tied censorings."""

    def __init__(self, times: Times) -> None:
        self.times = times
        self.steps, self.lost = np.unique(times.time[times.censored], return_counts=True)
        self.at_risk = len(times) - np.searchsorted(np.sort(times.time), self.steps, "right") + self.lost
        self.followed = np.r_[1.0, np.cumprod(1 - self.lost / self.at_risk)]

    def before(self, at: Floats | float) -> Floats:
        """The chance of not having been censored before each time."""
        return self.followed[np.searchsorted(self.steps, at, "left")]

    def weights(self, horizon: float) -> Floats:
        """Each sample's weight at the horizon: 0 if its state is unknown. NaN if follow-up ends earlier."""
        known, passed = self._passed(horizon)
        if not np.any(self.times.time >= horizon):
            return np.full(len(known), np.nan)
        return np.divide(1, self.followed[passed], out=np.zeros(len(known)), where=known)

    def influence(self, weighted: Floats, horizon: float) -> Floats:
        """Each sample's share in the error of ``weighted.mean()``, with its effect on the weights."""
        passed = self._passed(horizon)[1]
        beyond = np.cumsum(np.bincount(passed, weighted, len(self.steps) + 1)[::-1])[::-1][1:]
        handed_on = beyond / self.at_risk
        time, censored = self.times.time, self.times.censored
        exposed = np.searchsorted(self.steps, time, "left") + censored
        own = np.where(censored, np.r_[0.0, handed_on][exposed], 0.0)
        expected = np.r_[0.0, np.cumsum(handed_on * self.lost / self.at_risk)][exposed]
        return (weighted - weighted.mean() + own - expected) / len(weighted)

    def _passed(self, horizon: float) -> tuple[np.ndarray, np.ndarray]:
        """Whose state at the horizon is known, and how many censoring times each had to get past."""
        time = self.times.time
        ended = ~self.times.censored & (time <= horizon)
        # Where a study closes at the horizon itself, those who were followed to its close are the survivors.
        closes = not np.any(time > horizon)
        survivor = time >= horizon if closes else time > horizon
        last = np.searchsorted(self.steps, horizon, "left" if closes else "right")
        return ended | survivor, np.where(ended, np.searchsorted(self.steps, time, "left"), last)


def completed(times: Times) -> Times:
    """Plain survival data whose hazard is the subdistribution hazard, for code that knows no other kind.

    Each sample with a competing event is followed on without the event, until a time of censoring that is
    imputed from its batch's later ones (Ruan and Gray 2008). Evenly spread quantiles stand in for draws.
    """
    time = times.time.copy()
    batches = np.zeros(len(times), dtype=np.intp) if times.batches is None else times.batches
    for rows in each_batch(batches) if times.n_competing else ():
        censoring, gone = Censoring(times.take(rows)), rows[times.competed[rows]]
        gone = gone[np.argsort(time[gone], kind="stable")]
        chance = censoring.before(time[gone]) * ((0.5 + _GOLDEN * np.arange(len(gone))) % 1)
        ends = np.r_[censoring.steps, time[rows].max()]
        time[gone] = ends[np.searchsorted(-censoring.followed[1:], -chance)]
    return Times(times.event, time, times.batches)
