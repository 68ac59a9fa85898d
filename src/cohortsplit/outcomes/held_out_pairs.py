"""The share of pairs in the right order on many test sets at once, in compiled loops."""

import numpy as np

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.jit import compiled
from cohortsplit.outcomes.held_out_sets import Figures, HeldOutSets
from cohortsplit.outcomes.pairs import Pairs


def concordances(sets: HeldOutSets, pairs: Pairs) -> Figures:
    """For pairs of equal weight. A test set with no pair is at chance."""
    test, n_samples = sets.test, sets.test.shape[2]
    held_out = np.where(test, sets.predicted.score, np.inf).reshape(-1, n_samples)
    if (batches := sets.batches) is None:
        order, batches = np.argsort(held_out, axis=1), np.zeros(n_samples, dtype=np.intp)
    else:
        order = np.lexsort((held_out, np.where(test, batches, n_samples).reshape(held_out.shape)))
    n_held = sets.held.sum(axis=0).ravel()
    shares, influences = _rank_pairs(held_out, order, n_held, pairs.stage, pairs.early > 0, batches)
    return shares.reshape(test.shape[:2]), influences.reshape(test.shape)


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
