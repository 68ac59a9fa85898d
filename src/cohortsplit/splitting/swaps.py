"""Make several sets of units alike by swaps. A unit stays in as many sets as it started in."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cohortsplit.splitting.columns import Floats, Ints, Mask
from cohortsplit.splitting.margins import Margins
from cohortsplit.splitting.tabu import walk

# A round walks a fresh pool of the units that two sets do not share. Work is counted in swaps priced.
POOL, ROUNDS_PER_SET, FEWEST_ROUNDS, MOST_EXTRA_ROUNDS = 256, 11, 2, 100
WORK_PER_ROUND, STEPS_PER_UNIT = 15_000_000, 10
# What a squared error in the counts costs against the size of the continuous errors.
SOFT_PRICE, STRICT_PRICE = 0.5, 1e6
# The weight on counts steers the walk. It is adjusted so that about this share of steps have good counts.
GOOD_STEPS, LEAST_WEIGHT, MOST_WEIGHT = 0.05, 0.02, 8.0
# Whole patients can seldom make every count even, so their counts keep the soft price and a fixed weight.
PATIENTS_WEIGHT = 3.0
# Patients differ in size, so one may have to move alone. It does so by swapping with an empty unit.
N_EMPTY = 4


@dataclass(eq=False)
class Sets:
    """Sets of units, a row each, with their level counts and the sums of their continuous terms."""

    member: Mask
    counts: Floats
    sums: Floats

    @classmethod
    def of(cls, margins: Margins, member: Mask) -> "Sets":
        return cls(member.copy(), margins.counts(member), margins.sums(member))

    def uneven(self) -> Ints:
        """The levels whose counts differ by more than one between two sets."""
        return np.flatnonzero(np.ptp(self.counts, axis=0) > 1)


class Search:
    """Balances sets against each other. Their total is fixed, so sets that are alike are all on target.

    The weight on counts that suits a table is carried from one call to the next.
    """

    def __init__(self, margins: Margins, rng: np.random.Generator) -> None:
        self.margins, self.rng = margins, rng
        self._weight = PATIENTS_WEIGHT if margins.grouped else 1.0

    def balance(self, sets: Sets, effort: float = 1.0) -> Mask:
        """Even out the counts and, as far as that allows, the continuous terms. Changes ``sets``."""
        n_sets = len(sets.member)
        n_pools = int((sets.member.any(axis=0) & ~sets.member.all(axis=0)).sum()) // POOL
        n_rounds = max(
            round(effort * (ROUNDS_PER_SET * n_sets + min(n_pools, MOST_EXTRA_ROUNDS))), FEWEST_ROUNDS
        )
        if self.margins.grouped:
            self._improve(sets, n_rounds, SOFT_PRICE)
            return sets.member
        if self.margins.terms.size:
            # One pool cannot mend a large cohort's errors, and a strict round would discard its progress.
            self._improve(sets, n_rounds // 4 if n_pools else 0, SOFT_PRICE)
            self._improve(sets, n_rounds // 2, STRICT_PRICE)
        self._even_counts(sets, ROUNDS_PER_SET * n_sets + n_pools)
        if self.margins.terms.size:
            self._improve(sets, n_rounds // 2, STRICT_PRICE)
        return sets.member

    def _improve(self, sets: Sets, n_rounds: int, count_price: float) -> None:
        n_sets = len(sets.member)
        for turn in range(n_rounds):
            first = turn % n_sets
            second = (first + int(self.rng.integers(1, n_sets))) % n_sets
            good = self._round(sets, first, second, count_price)
            if count_price == STRICT_PRICE:
                self._weight *= 1.5 if good < GOOD_STEPS else 0.8
                self._weight = min(max(self._weight, LEAST_WEIGHT), MOST_WEIGHT)

    def _even_counts(self, sets: Sets, n_rounds: int) -> None:
        """Walk on the counts alone. With the terms, a walk can idle among units of the same levels."""
        for _ in range(n_rounds):
            if not len(uneven := sets.uneven()):
                return
            counts = sets.counts[:, self.rng.choice(uneven)]
            self._round(sets, int(counts.argmax()), int(counts.argmin()), STRICT_PRICE, with_terms=False)

    def _round(self, sets: Sets, a: int, b: int, count_price: float, *, with_terms: bool = True) -> float:
        """Walk between sets ``a`` and ``b``, keep the best state, and give the share of good steps."""
        margins, gap = self.margins, sets.counts[a] - sets.counts[b]
        pool, blocks = self._seat(sets.member[a], sets.member[b], np.abs(gap) > 1)
        if not len(blocks):
            return 1.0
        rows, empty = margins.levels[pool], N_EMPTY * margins.grouped
        present = np.unique(rows.indices)
        levels, terms = _padded(rows[:, present].toarray(), empty), _padded(margins.terms[pool], empty)
        count_gap, roots = gap[present], np.sqrt(margins.level_weights[present])

        used = slice(None if with_terms else 0)
        scales, sum_gap = margins.term_scales[used], (sets.sums[a] - sets.sums[b])[used]
        offset = ((sets.sums[a] + sets.sums[b]) / 2 - sets.sums.mean(axis=0))[used]
        gram = self._weight * (levels @ levels.T) + terms[:, used] @ terms[:, used].T
        distance = gram.diagonal()[:, None] + gram.diagonal() - 2 * gram
        pull = self._weight * (levels @ count_gap) + terms[:, used] @ sum_gap
        enough = -1.0 if len(scales) else float(np.sum((count_gap % 2 * roots / 2) ** 2))
        seated = np.arange(len(levels))
        good = walk(
            distance.astype(np.float32), pull.astype(np.float32), blocks,
            levels * roots, count_gap / 2 * roots,
            terms[:, used] * scales, sum_gap / 2 * scales, offset * scales,
            count_price, enough, _count_steps(blocks, len(present) + len(scales)), seated,
        )  # fmt: skip

        was_first = np.concatenate([np.ones(empty), sets.member[a, pool], np.zeros(empty)])
        joined = was_first[np.argsort(seated)] - was_first
        pair = np.array([a, b])
        sets.member[np.ix_(pair, pool)] ^= joined[empty : empty + len(pool)] != 0
        sets.counts[np.ix_(pair, present)] += np.outer([1, -1], joined @ levels)
        sets.sums[pair] += np.outer([1, -1], joined @ terms)
        return good

    def _seat(self, first: Mask, second: Mask, wanted: Mask) -> tuple[Ints, Ints]:
        """Draw a pool, in order of set and class, and give the ranges of seats that may swap."""
        margins = self.margins
        pool = pick_pool(margins, np.flatnonzero(first != second), wanted, POOL, self.rng)
        if margins.grouped:
            middle = first[pool].sum() + N_EMPTY
            blocks = np.array([[0, middle, middle, len(pool) + 2 * N_EMPTY]])
            return pool[np.argsort(second[pool], kind="stable")], blocks
        # Samples swap within their class, which keeps the class counts as they were dealt.
        n_classes = len(margins.factors[1].labels)
        keys = second[pool] * n_classes + margins.cells[0, pool]
        sizes = np.bincount(keys, minlength=2 * n_classes).reshape(2, n_classes)
        ends = sizes.cumsum().reshape(2, n_classes)
        blocks = np.column_stack([ends[0] - sizes[0], ends[0], ends[1] - sizes[1], ends[1]])
        return pool[np.argsort(keys, kind="stable")], blocks[sizes.all(axis=0)]


def pick_pool(margins: Margins, units: Ints, wanted: Mask, size: int, rng: np.random.Generator) -> Ints:
    """Up to ``size`` of the units, shuffled. Half come from ``wanted`` levels, to reach the rare ones."""
    if len(units) <= size or not wanted.any():
        return rng.choice(units, min(size, len(units)), replace=False)
    need = (margins.levels @ (wanted / margins.level_totals))[units]
    chance = 1 / len(units) + (need / need.sum() if need.any() else np.zeros(len(units)))
    return rng.permutation(rng.choice(units, size, replace=False, p=chance / chance.sum()))


def _padded(rows: NDArray[np.floating], n_empty: int) -> Floats:
    padded = np.zeros((len(rows) + 2 * n_empty, rows.shape[1]))
    padded[n_empty : n_empty + len(rows)] = rows
    return padded


def _count_steps(blocks: Ints, n_sums: int) -> int:
    n_rows, n_columns = blocks[:, 1] - blocks[:, 0], blocks[:, 3] - blocks[:, 2]
    work = n_rows @ (n_columns + 16) + 4 * n_sums + 2000
    return int(min(WORK_PER_ROUND // work, STEPS_PER_UNIT * (n_rows + n_columns).sum()))
