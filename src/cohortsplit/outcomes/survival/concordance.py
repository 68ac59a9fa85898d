"""Harrell's and Uno's C. A higher risk means an earlier event. ``patients`` numbers each sample's patient."""

from dataclasses import dataclass

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.pairs import Pairs, Ranking
from cohortsplit.outcomes.survival.censoring import Censoring
from cohortsplit.outcomes.survival.times import Times
from cohortsplit.results import Estimate


@dataclass(frozen=True, eq=False)
class _WithMore(Pairs):
    """These pairs and ``more``, which has none of them."""

    more: Pairs

    def totals(self, power: int = 1) -> tuple[Floats, Floats]:
        early, late = np.add(self._own.totals(power), self.more.totals(power))
        return early, late

    def ranked_by(self, risk: Floats) -> Ranking:
        as_early, as_late = self.totals()
        right = self._own.ranked_by(risk).right + self.more.ranked_by(risk).right
        return Ranking(right, as_early + as_late, as_early > 0, as_late > 0)

    @property
    def _own(self) -> Pairs:
        return Pairs(self.stage, self.early, self.late)


def _stages(times: Times) -> Ints:
    return 2 * np.unique(times.time, return_inverse=True)[1] + ~times.event


def harrell_pairs(times: Times) -> Pairs:
    """Each event with everyone who outlived it or had a competing event. Events at one time make no pair."""
    stage = _stages(times)
    stage[times.competed] = stage.max(initial=0) | 1
    return Pairs(stage, times.event.astype(float), np.ones(len(times)))


def uno_pairs(times: Times, horizon: float) -> Pairs:
    """Harrell's pairs up to the horizon, weighted for censoring. None if follow-up ends before it."""
    stage, followed = _stages(times), Censoring(times).before(times.time)
    counts = times.event & (times.time <= horizon) & np.any(times.time >= horizon)
    outlived = stage, counts / followed**2, np.ones(len(times))
    if not times.n_competing:
        return Pairs(*outlived)
    # An earlier competing event had to escape censoring only until its own time (Wolbers et al. 2014).
    return _WithMore(*outlived, Pairs(stage.max() - stage, counts / followed, times.competed / followed))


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
