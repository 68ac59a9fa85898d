"""What many test sets show at once. Arrays have shape (n_splits, n_sizes), and then maybe n_samples.

A measure's *influences* are each test sample's part of the estimate's error, so their squares add up to its
variance.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.jit import compiled
from cohortsplit.outcomes.stratified import call_credits
from cohortsplit.planning.outcome import Outcome


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each sample's called class, its score for ranking, and its ``margins``: linear scores, in columns."""

    called: np.ndarray
    scores: Floats
    margins: Floats

    @classmethod
    def of(cls, margins: Floats) -> "Predictions":
        """From one score for each sample, which calls the positive class above 0."""
        return cls(margins > 0, margins, margins[..., None])


@dataclass(frozen=True, eq=False)
class Tested:
    """Predictions, and which samples were held out from the model that made them."""

    outcome: Outcome
    test: Flags
    predictions: Predictions

    @cached_property
    def wrong(self) -> Flags:
        return np.asarray((self.predictions.called != self.outcome.strata) & self.test)

    @cached_property
    def held(self) -> Ints:
        """The test samples of each stratum, which is the first axis."""
        return self._by_stratum(self.test)

    @cached_property
    def missed(self) -> Ints:
        return self._by_stratum(self.wrong)

    @property
    def error(self) -> Floats:
        return np.asarray(self.missed.sum(axis=0) / self.held.sum(axis=0))

    def accuracy(self) -> Floats:
        return 1 - self.error

    def accuracy_influences(self) -> Floats:
        return np.asarray(self.class_residuals / self.held.sum(axis=0)[..., None])

    def balanced_accuracy(self) -> Floats:
        return np.asarray(1 - self._class_errors.sum(axis=0) / np.count_nonzero(self.held, axis=0))

    def balanced_influences(self) -> Floats:
        weights = 1 / (np.maximum(self.held, 1) * np.count_nonzero(self.held, axis=0))
        return self.class_residuals * self.by_sample(weights)

    def auc(self) -> Floats:
        return held_out_auc(self.predictions.scores, self.test, self.outcome.strata, self.held)

    def concordance(self) -> Floats:
        return self._ranking[0]

    def concordance_influences(self) -> Floats:
        return self._ranking[1]

    def by_sample(self, by_stratum: Floats) -> Floats:
        return np.moveaxis(by_stratum, 0, 2)[..., self.outcome.strata]

    @cached_property
    def class_residuals(self) -> Floats:
        return np.asarray((self.wrong - self.by_sample(self._class_errors)) * self.test)

    @cached_property
    def _class_errors(self) -> Floats:
        return self.missed / np.maximum(self.held, 1)

    @cached_property
    def _ranking(self) -> tuple[Floats, Floats]:
        outcome, n_samples = self.outcome, self.test.shape[2]
        held_out = np.where(self.test, self.predictions.scores, np.inf).reshape(-1, n_samples)
        if (batches := outcome.batches) is None:
            order, batches = np.argsort(held_out, axis=1), np.zeros(n_samples, dtype=np.intp)
        else:
            order = np.lexsort((held_out, np.where(self.test, batches, n_samples).reshape(held_out.shape)))
        n_held = self.held.sum(axis=0).ravel()
        shares, influences = _rank_pairs(held_out, order, n_held, outcome.stage, outcome.case, batches)
        return shares.reshape(self.test.shape[:2]), influences.reshape(self.test.shape)

    def resampled_error(self, copies: Ints) -> Floats:
        """The error rate if each test sample counts so many times."""
        tests = copies * self.test
        return np.asarray((tests * self.wrong).sum(axis=2) / tests.sum(axis=2))

    def _by_stratum(self, marked: Flags) -> Ints:
        codes = range(len(self.outcome.names))
        return np.array([np.count_nonzero(marked & (self.outcome.strata == code), axis=2) for code in codes])


class TestedWithinBatches(Tested):
    """The same measures as scoring takes them within batches. A test set with no pair is at chance."""

    @property
    def error(self) -> Floats:
        return 1 - self._accuracy[0]

    def resampled_error(self, copies: Ints) -> Floats:
        return 1 - self._calls(copies * self.test, balanced=False)[0]

    def accuracy_influences(self) -> Floats:
        return self._accuracy[1]

    def balanced_accuracy(self) -> Floats:
        return self._balanced[0]

    def balanced_influences(self) -> Floats:
        return self._balanced[1]

    def auc(self) -> Floats:
        return self.concordance()

    @cached_property
    def _accuracy(self) -> tuple[Floats, Floats]:
        return self._calls(self.test, balanced=False)

    @cached_property
    def _balanced(self) -> tuple[Floats, Floats]:
        return self._calls(self.test, balanced=True)

    def _calls(self, held: Flags | Ints, *, balanced: bool) -> tuple[Floats, Floats]:
        strata, batches, n_classes = (
            self.outcome.strata,
            np.asarray(self.outcome.batches),
            len(self.outcome.names),
        )
        in_class, cells = (
            np.eye(n_classes)[strata],
            np.eye((batches.max() + 1) * n_classes)[batches * n_classes + strata],
        )
        credits = call_credits((held @ cells).reshape(*held.shape[:2], -1, n_classes), balanced=balanced)
        split, size = np.indices(held.shape[:2])[..., None]
        earned, weights = (
            held * credits[split, size, batches, strata, call]
            for call in (self.predictions.called.astype(np.intp), strata)
        )
        rates = (earned @ in_class) / np.maximum(weights @ in_class, 1e-300)
        values = np.where(weights.any(axis=2), earned.sum(axis=2).clip(0, 1), 1 / n_classes)
        return values, earned - weights * rates[..., strata]


def tested_on(outcome: Outcome, test: Flags, predictions: Predictions) -> Tested:
    return (Tested if outcome.batches is None else TestedWithinBatches)(outcome, test, predictions)


def held_out_auc(scores: Floats, test: Flags, y: Ints, held: Ints) -> Floats:
    """The AUC alone, which is quicker than a concordance with its influences."""
    held_out = np.where(test, scores, np.inf).reshape(-1, len(y))
    negatives, positives = (np.sort(held_out.compress(y == label, axis=1), axis=1) for label in (0, 1))
    wins = np.zeros(len(held_out))
    _count_wins(negatives, positives, held.reshape(2, -1), wins)
    return wins.reshape(held.shape[1:]) / held.prod(axis=0)


@compiled
def _count_wins(negatives: Floats, positives: Floats, held: Ints, wins: Floats) -> None:
    """For each row of sorted scores, the pairs in which the positive is higher. A tie counts a half."""
    for row in range(len(wins)):
        below, not_above = 0, 0
        for i in range(held[1, row]):
            while below < held[0, row] and negatives[row, below] < positives[row, i]:
                below += 1
            while not_above < held[0, row] and negatives[row, not_above] <= positives[row, i]:
                not_above += 1
            wins[row] += (below + not_above) / 2


@compiled
def _rank_pairs(
    scores: Floats, order: Ints, n_held: Ints, stage: Ints, case: Flags, batches: Ints
) -> tuple[Floats, Floats]:
    """Each row's share of pairs in the right order, or a half if it has none, and the influences.

    ``order`` has the held-out samples first, by batch and then by score.
    """
    shares, influences = np.full(len(scores), 0.5), np.zeros(scores.shape)
    trees, compared = np.zeros((stage.max() + 2, 2), np.intp), np.zeros(scores.shape[1])
    for row in range(len(scores)):
        held, right, start = order[row, : n_held[row]], influences[row], 0
        for stop in range(1, len(held) + 1):
            if stop == len(held) or batches[held[stop]] != batches[held[start]]:
                _count_pairs(scores[row], held[start:stop], stage, case, trees, right, compared)
                start = stop
        n_right, n_compared = 0.0, 0.0
        for i in held:
            n_right, n_compared = n_right + right[i], n_compared + compared[i]
        if n_compared:
            shares[row] = n_right / n_compared
            for i in held:
                right[i] = (right[i] - shares[row] * compared[i]) / (n_compared / 2)
    return shares, influences


@compiled
def _count_pairs(
    scores: Floats, held: Ints, stage: Ints, case: Flags, trees: Ints, right: Floats, compared: Floats
) -> None:
    """Fill in each of these samples' pairs that are in the right order, and all its pairs.

    Samples enter Fenwick trees over the stages from the lowest score up. Asking before and after a run of
    equal scores counts a tie as a half.
    """
    trees.fill(0)
    start = 0
    while start < len(held):
        stop = start + 1
        while stop < len(held) and scores[held[stop]] == scores[held[start]]:
            stop += 1
        for entered in (start, stop):
            for place in range(start, entered):
                node = stage[held[place]] + 1
                while node < len(trees):
                    trees[node, 0] += 1
                    trees[node, 1] += case[held[place]]
                    node += node & -node
            for place in range(start, stop):
                i = held[place]
                later = entered - _up_to(trees, stage[i] + 1, 0)
                right[i] += (case[i] * later - _up_to(trees, stage[i], 1)) / 2
        start = stop
    for i in held:
        earlier = _up_to(trees, stage[i], 1)
        compared[i] = earlier + case[i] * (len(held) - _up_to(trees, stage[i] + 1, 0))
        right[i] += earlier


@compiled
def _up_to(trees: Ints, node: int, column: int) -> int:
    total = 0
    while node > 0:
        total += trees[node, column]
        node -= node & -node
    return total
