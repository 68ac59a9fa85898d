"""Cox regression on a few columns, by Newton's method. With competing events it is Fine and Gray's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.stratified import each_batch
from cohortsplit.outcomes.survival.censoring import Censoring
from cohortsplit.outcomes.survival.times import Times

Ties: TypeAlias = Literal["efron", "breslow"]

# Relative hazards are kept above e to this power of the largest, so that no risk set sums to 0.
_FLOOR = -300.0


class _Lingering:
    """Samples stay at risk after a competing event, weighted by their chance of still being followed."""

    def __init__(self, times: Times, at: Floats) -> None:
        """``at`` holds the rising times of the risk sets."""
        censoring, rows = Censoring(times), np.flatnonzero(times.competed)
        self.rows = rows[np.argsort(times.time[rows], kind="stable")]
        time = times.time[self.rows]
        self._followed, self._own = censoring.before(at)[:, None], censoring.before(time)[:, None]
        self._n_before, self._next = np.searchsorted(time, at, "left"), np.searchsorted(at, time, "right")

    def over_risk_set(self, values: Floats) -> Floats:
        return self._followed * _running_sums(values[self.rows] / self._own)[self._n_before]

    def while_at_risk(self, values: Floats) -> Floats:
        """For ``rows`` alone."""
        return _running_sums((self._followed * values)[::-1])[::-1][self._next] / self._own

    def log_totals(self, scores: Floats) -> Floats:
        """The log of `over_risk_set` for ``exp(scores)``, which cannot overflow."""
        sums = np.logaddexp.accumulate(np.r_[-np.inf, scores[self.rows] - np.log(self._own[:, 0])])
        return np.log(self._followed[:, 0]) + sums[self._n_before]


def _running_sums(values: Floats) -> Floats:
    """The sums of the first 0, 1, 2 ... rows."""
    return np.vstack([np.zeros(values.shape[1]), np.cumsum(values, axis=0)])


class RiskSets:
    """Who is at risk at each event. The events are taken in order of time."""

    def __init__(self, times: Times, ties: Ties = "breslow") -> None:
        self.times = times
        self.order = np.lexsort((~times.event, times.time))
        time = times.time[self.order]
        self.events = self.order[times.event[self.order]]
        event_time = times.time[self.events]
        self.first = np.searchsorted(time, event_time, "left")
        self.passed = np.searchsorted(event_time, times.time, "right")
        self._tie_starts, self._tie, self._tie_sizes = np.unique(
            event_time, return_index=True, return_inverse=True, return_counts=True
        )[1:]
        # Efron takes each of several tied events to have left the risk set by this share.
        place = np.arange(len(event_time)) - self._tie_starts[self._tie]
        self._left = place / self._tie_sizes[self._tie] if ties == "efron" and place.any() else None
        self._lingering = _Lingering(times, event_time) if times.n_competing else None

    def over_risk_set(self, values: Floats) -> Floats:
        """From a row for each sample, the sum over each event's risk set."""
        sums = np.cumsum(values[self.order[::-1]], axis=0)[::-1][self.first]
        if self._left is not None:
            sums -= self._left[:, None] * self._over_tie(values[self.events])
        if self._lingering:
            sums += self._lingering.over_risk_set(values)
        return sums

    def while_at_risk(self, values: Floats) -> Floats:
        """From a row for each event, the sum over the events at which each sample was at risk."""
        sums = _running_sums(values)[self.passed]
        if self._left is not None:
            sums[self.events] -= self._over_tie(self._left[:, None] * values)
        if self._lingering:
            sums[self._lingering.rows] += self._lingering.while_at_risk(values)
        return sums

    def tie_means(self, values: Floats) -> Floats:
        """From a row for each event, the mean over the events at the same time."""
        return self._over_tie(values) / self._tie_sizes[self._tie, None]

    def log_likelihood(self, scores: Floats) -> Floats:
        """The partial log-likelihood of each column of log relative hazards."""
        scores = np.maximum(scores - scores.max(axis=0), _FLOOR)
        return np.sum(scores[self.events] - np.log(self.over_risk_set(np.exp(scores))), axis=0)

    def _over_tie(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._tie_starts, axis=0)[self._tie]


class StratifiedRiskSets(RiskSets):
    """Only samples of an event's own batch are at risk. The events are taken batch by batch."""

    def __init__(self, times: Times, ties: Ties, batches: Ints) -> None:
        self.times = times
        self._parts = [(rows, RiskSets(times.take(rows), ties)) for rows in each_batch(batches)]
        self.events = np.concatenate([rows[sets.events] for rows, sets in self._parts])
        self._ends = np.cumsum([len(sets.events) for _, sets in self._parts])[:-1]

    def over_risk_set(self, values: Floats) -> Floats:
        return np.concatenate([sets.over_risk_set(values[rows]) for rows, sets in self._parts])

    def while_at_risk(self, values: Floats) -> Floats:
        sums = np.zeros((len(self.times), values.shape[1]))
        for (rows, sets), own in zip(self._parts, np.split(values, self._ends), strict=True):
            sums[rows] = sets.while_at_risk(own)
        return sums

    def tie_means(self, values: Floats) -> Floats:
        parts = zip(self._parts, np.split(values, self._ends), strict=True)
        return np.concatenate([sets.tie_means(own) for (_, sets), own in parts])


def risk_sets(times: Times, ties: Ties, batches: Ints | None) -> RiskSets:
    return RiskSets(times, ties) if batches is None else StratifiedRiskSets(times, ties, batches)


class Likelihood:
    """The partial likelihood and its derivatives, at one set of log relative hazards."""

    def __init__(self, sets: RiskSets, design: Floats, scores: Floats) -> None:
        self.sets, self.design = sets, design
        self.top = float(scores.max())
        scores = np.maximum(scores - self.top, _FLOOR)
        self.hazard = np.exp(scores)[:, None]
        self.total = sets.over_risk_set(self.hazard)
        self.means = sets.over_risk_set(self.hazard * design) / self.total
        self.value = float(scores[sets.events].sum() - np.log(self.total).sum())

    @property
    def schoenfeld(self) -> Floats:
        """Each event's values less those expected of its risk set. They sum to the gradient."""
        return self.design[self.sets.events] - self.means

    def information(self, weights: Floats | None = None) -> Floats:
        """The risk sets' covariance matrices, summed over the events with these weights."""
        weight = np.ones_like(self.total) if weights is None else weights[:, None]
        expected = self.hazard * self.sets.while_at_risk(weight / self.total)
        return self.design.T @ (expected * self.design) - self.means.T @ (weight * self.means)

    def residuals(self, weights: Floats | None = None) -> Floats:
        """Each sample's share in the gradient, with these weights on the events."""
        sets = self.sets
        weight = np.ones_like(self.total) if weights is None else weights[:, None]
        jumps = weight / self.total
        shares = self.hazard * (
            sets.while_at_risk(jumps * self.means) - self.design * sets.while_at_risk(jumps)
        )
        shares[sets.events] += weight * (self.design[sets.events] - sets.tie_means(self.means))
        return shares


@dataclass(frozen=True, eq=False)
class CoxFit:
    """A fitted model. A column that says nothing about the order of events has a coefficient of 0.

    ``finite`` is False if the likelihood rises for ever, as when one group has no events. The coefficients
    are then large and arbitrary, but ``likelihood.value`` is still good for a test.
    """

    coef: Floats
    finite: bool
    likelihood: Likelihood
    _scale: Floats
    _information: Floats

    @cached_property
    def covariance(self) -> Floats:
        """The inverse of the information. A column that says nothing has a variance of 0."""
        return _inverse(self._information) / np.outer(self._scale, self._scale)

    def robust_covariance(self, patients: Ints) -> Floats:
        """Lin and Wei's sandwich, over patients."""
        sums = np.zeros((patients.max() + 1, len(self.coef)))
        np.add.at(sums, patients, self.likelihood.residuals() * self._scale @ self.covariance)
        return sums.T @ sums

    def log_cumulative_hazard(self, design: Floats, rows: Floats) -> tuple[Floats, Floats]:
        """For new ``rows`` of a fit to ``design``: its log at the last event, and the variance of that."""
        at = self.likelihood
        jumps, centred = 1 / at.total[:, 0], rows - design.mean(axis=0)
        apart = centred - self._scale * (jumps @ at.means) / jumps.sum()
        variance = np.sum((jumps / jumps.sum()) ** 2) + np.sum(apart @ self.covariance * apart, axis=1)
        return centred @ self.coef - at.top + np.log(jumps.sum()), variance


def fit_cox(
    times: Times,
    design: Floats,
    *,
    ties: Ties = "efron",
    ridge: float = 0.0,
    offset: Floats | None = None,
    batches: Ints | None = None,
) -> CoxFit:
    """Maximise the partial log-likelihood less ``ridge * sum(coef ** 2) / 2``. One column may be a vector."""
    design = np.asarray(design, dtype=float).reshape(len(times), -1)
    varies = np.ptp(design, axis=0) > 0
    scale = np.where(varies, design.std(axis=0), 1.0)
    unit = varies * (design - design.mean(axis=0)) / scale
    sets, penalty = risk_sets(times, ties, batches), ridge / scale**2
    shift = np.zeros(len(times)) if offset is None else offset

    def evaluate(coef: Floats) -> tuple[Likelihood, float]:
        at = Likelihood(sets, unit, unit @ coef + shift)
        return at, at.value - float(penalty @ coef**2) / 2

    coef = np.zeros(design.shape[1])
    at, value = evaluate(coef)
    for _ in range(60):
        information = at.information() + np.diag(penalty)
        gradient = at.schoenfeld.sum(axis=0) - penalty * coef
        step = _inverse(information) @ gradient
        # At a true maximum the step shrinks with the gain. On an endless slope only the gain does.
        finite = bool(np.abs(step).max(initial=0) < 1e-3)
        if step @ gradient < (1e-16 if finite else 1e-8):
            break
        for _ in range(30):
            trial, reached = evaluate(coef + step)
            if reached >= value - 1e-12 * abs(value) and np.ptp(unit @ (coef + step)) < -_FLOOR:
                break
            step = step / 2
        else:
            break
        coef, at, value = coef + step, trial, reached
    return CoxFit(coef / scale, finite, at, scale, information)


def _inverse(information: Floats) -> Floats:
    """The inverse in the directions that the data inform, for columns of unit variance."""
    values, vectors = np.linalg.eigh(information)
    informed = values > max(1e-13 * values.max(initial=0), 1e-11)
    return vectors[:, informed] / values[informed] @ vectors[:, informed].T


def baseline_hazard(times: Times, scores: Floats) -> tuple[Floats, Floats]:
    """The distinct event times, and the log of Breslow's cumulative hazard at each for a score of 0."""
    order = np.argsort(times.time, kind="stable")
    steps, events = np.unique(times.time[times.event], return_counts=True)
    log_totals = np.logaddexp.accumulate(scores[order][::-1])[::-1][np.searchsorted(times.time[order], steps)]
    if times.n_competing:
        log_totals = np.logaddexp(log_totals, _Lingering(times, steps).log_totals(scores))
    return steps, np.logaddexp.accumulate(np.log(events) - log_totals)


def martingale_residuals(times: Times) -> Floats:
    """Each sample's event less the Nelson-Aalen hazard that it was at risk of, in its own batch."""
    sets = risk_sets(times, "breslow", times.batches)
    return times.event - sets.while_at_risk(1 / sets.over_risk_set(np.ones((len(times), 1))))[:, 0]
