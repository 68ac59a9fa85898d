"""Figures that compare samples only within batches, so that a model which knows only the batch is at chance.

``batches`` and ``patients`` number each sample's batch and patient.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import betainc, stdtr, stdtrit

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.intervals import TAIL, clopper_pearson, patient_equivalents, without_limits
from cohortsplit.outcomes.pairs import Pairs
from cohortsplit.results import Estimate

_MOST_LEVERAGE = 0.75


@dataclass(frozen=True, eq=False)
class Stratified:
    """A figure within batches, which is NaN if no batch has anything to compare.

    Where the batch goes with the outcome, the figure rests on a few samples, which cannot show their own
    variance. So its interval is the binomial one for ``size`` trials, which vary as much as a useless model's
    figure does on these outcomes. ``influence`` is each sample's part of the error, and ``leverage`` the
    share of the comparisons that it is in. If one patient is in them all, there is no interval.
    """

    value: float
    size: float
    influence: Floats
    leverage: Floats
    rests_on_one: bool = field(default=False, kw_only=True)

    @classmethod
    def undefined(cls, n_samples: int) -> "Stratified":
        return cls(math.nan, 0.0, np.zeros(n_samples), np.zeros(n_samples))

    @property
    def interval(self) -> Estimate:
        if self.rests_on_one or not self.size:
            return without_limits(self.value)
        return clopper_pearson(self.value, self.size)

    def p_value(self, chance: float) -> float:
        """Two-sided. It is under 0.05 just when the interval leaves chance out."""
        if not self.size:
            return math.nan
        share, by_chance = (self.value, chance) if self.value > chance else (1 - self.value, 1 - chance)
        return min(2 * float(betainc(share * self.size, (1 - share) * self.size + 1, by_chance)), 1.0)

    def jackknife(self, patients: Ints) -> Floats:
        """How far the figure falls without each patient."""
        leverage = np.minimum(np.bincount(patients, self.leverage), _MOST_LEVERAGE)
        return np.asarray(np.bincount(patients, self.influence) / (1 - leverage))

    def minus(self, other: "Stratified", patients: Ints) -> tuple[Estimate, float]:
        """This figure less another model's, and the two-sided p-value. Student's t has Satterthwaite's df."""
        difference = self.value - other.value
        error = float(np.linalg.norm(self.jackknife(patients) - other.jackknife(patients)))
        if not error > 1e-12:  # No variance shows that the sample is too small, not that it is exact.
            return Estimate(difference, math.nan, math.nan), 1.0 if difference == 0 else math.nan
        squares = np.bincount(patients, self.leverage) ** 2
        freedom = max(squares.sum() ** 2 / np.sum(squares**2) - 1, 1.0)
        reach = float(stdtrit(freedom, 1 - TAIL)) * error
        interval = Estimate(difference, max(difference - reach, -1.0), min(difference + reach, 1.0))
        return interval, float(2 * stdtr(freedom, -abs(difference) / error))


def each_batch(batches: Ints) -> Iterator[Ints]:
    """The rows of each batch."""
    order = np.argsort(batches, kind="stable")
    return iter(np.split(order, np.flatnonzero(np.diff(batches[order])) + 1))


def ranked_pairs(
    pairs_of: Callable[[Ints], Pairs], score: Floats, patients: Ints, batches: Ints
) -> Stratified:
    """The share of the batches' own pairs that are in the right order. ``pairs_of`` takes a batch's rows."""
    (right, early, late), squares = np.zeros((3, len(score))), 0.0
    for rows in each_batch(batches):
        pairs = pairs_of(rows)
        right[rows], (early[rows], late[rows]) = pairs.ranked_by(score[rows]).right, pairs.totals()
        squares += pairs.totals(power=2)[0].sum()
    if not (total := early.sum()) > 0:
        return Stratified.undefined(len(score))
    share, compared = round(float(right.sum() / (2 * total)), 13), early + late
    # The variance of a rank sum, if each patient's samples are copies of one another or, if more, unrelated.
    shared = max(np.sum(np.bincount(patients, early - late) ** 2), np.sum((early - late) ** 2))
    size = 3 * total**2 / (shared + squares * (len(patients) / patient_equivalents(patients)) ** 2)
    is_one = _is_one(patients[early > 0]) or _is_one(patients[late > 0])
    return Stratified(
        share, float(size), (right - share * compared) / total, compared / total, rests_on_one=is_one
    )


def weighted_share(hits: Any, weights: Floats, patients: Ints) -> Stratified:
    """The share of the weight that lies on hits, at Kish's effective number of patients."""
    if not weights.sum() > 0:
        return Stratified.undefined(len(weights))
    weights = weights / weights.sum()
    share = round(float(weights @ hits), 13)
    size, is_one = patient_equivalents(patients, weights), _is_one(patients[weights > 0])
    return Stratified(share, size, weights * (hits - share), weights, rests_on_one=is_one)


def call_credits(counts: Floats, *, balanced: bool) -> Floats:
    """What a call adds to the accuracy within batches, by batch, true class and called class.

    ``counts`` is by batch and class, after any further axes. Accuracy is what calls unrelated to the classes
    would get, plus a term for each two classes: how much more often each is called itself than the other is
    called it. That term is taken within batches, weighted by their pairs of the two classes. Classes that
    share no batch have none. With one batch this is the usual accuracy, or the ``balanced`` one.
    """
    totals, own = counts.sum(axis=-2), np.eye(counts.shape[-1])
    prior = _shares(np.sign(totals) if balanced else totals, -1)
    pairs = np.einsum("...bk,...bj->...kj", counts, counts) * (1 - own)
    importance = _shares((pairs > 0) * prior[..., None] * prior[..., None, :], (-2, -1))
    against = (importance / np.maximum(pairs, 1))[..., None, :, :] * counts[..., None, :]
    weights = against.sum(axis=-1)
    in_class = (weights * counts).sum(axis=-2)
    mix = _shares(prior * (in_class > 0), -1)
    standardised = (
        weights * np.divide(mix, in_class, out=np.zeros_like(mix), where=in_class > 0)[..., None, :]
    )
    unrelated = standardised[..., None] * prior[..., None, None, :]
    room = 1 - (mix * prior).sum(axis=-1)
    return np.asarray(unrelated + room[..., None, None, None] * (weights[..., None] * own - against))


def called_classes(
    classes: Ints, called: Ints, n_classes: int, patients: Ints, batches: Ints, *, balanced: bool
) -> Stratified:
    """The accuracy or balanced accuracy of `call_credits`."""
    batches = np.unique(batches, return_inverse=True)[1]
    counts, calls = np.zeros((2, batches.max() + 1, n_classes))
    np.add.at(counts, (batches, classes), 1)
    np.add.at(calls, (batches, called), 1)
    credits, rows = call_credits(counts, balanced=balanced)[batches, classes], np.arange(len(classes))
    earned, weights = credits[rows, called], credits[rows, classes]
    if not weights.sum() > 0:
        return Stratified.undefined(len(classes))
    in_class = np.bincount(classes, weights)[classes]
    leverage = np.divide(weights, in_class, out=np.zeros(len(rows)), where=in_class > 0)
    # Where a batch has only some of the classes, a guess among those varies more than a guess among all.
    guesses, chance = _shares(calls, -1)[batches], 1 / len(np.unique(classes))
    departures = credits - np.sum(guesses * credits, axis=1, keepdims=True)
    sizes = counts.sum(axis=1)[batches]
    spread = np.sqrt(np.sum(guesses * departures**2, axis=1) * sizes / np.maximum(sizes - 1, 1))
    by_guessing = max(float(np.sum(np.bincount(patients, spread) ** 2)), 1e-12)
    return Stratified(
        min(max(round(float(earned.sum()), 13), 0.0), 1.0),
        min(patient_equivalents(patients, weights), chance * (1 - chance) / by_guessing),
        earned - leverage * np.bincount(classes, earned)[classes],
        leverage,
    )


def _is_one(patients: Ints) -> bool:
    return not np.ptp(patients)


def _shares(values: Floats, axis: int | tuple[int, ...]) -> Floats:
    total = values.sum(axis=axis, keepdims=True)
    return np.divide(values, total, out=np.zeros(values.shape), where=total > 0)
