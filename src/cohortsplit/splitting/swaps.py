"""Make several sets of units alike by annealed swaps. A unit stays in as many sets as it started in."""

import numpy as np

from cohortsplit.jit import compiled
from cohortsplit.splitting.columns import Floats, Ints, Mask
from cohortsplit.splitting.margins import Margins

# Each stage's weight on level counts, and its temperature relative to a unit's squared length.
STAGES = ((1, 0.2), (2, 0.15), (2, 0.12), (4, 0.1), (4, 0.08), (8, 0.06), (16, 0.04), (64, 0.02), (1024, 0.0))
# While counts are uneven the search goes round these, hot enough at first to leave a count's local minimum.
RETRY_WEIGHT, RETRY_TEMPERATURES, N_RETRIES = 64, (24.0, 16.0, 10.0, 0.0), 3
# Larger cohorts are searched a fresh pool at a time, because the Gram matrix is quadratic in the pool.
WHOLE_POOL, PART_POOL = 1000, 600
MOST_SWEEPS, SWEEP_BUDGET = 100, 30_000_000


class Search:
    """Lowers the sum, over the sets, of squared errors in level counts and continuous terms.

    ``member`` has a row for each set and is changed in place. The sets' total is fixed, so the error is least
    when they are alike, and no target is needed.
    """

    def __init__(self, margins: Margins, member: Mask, rng: np.random.Generator, effort: float = 1.0) -> None:
        self.margins, self.member, self.rng, self.effort = margins, member, rng, effort
        self.counts, self.sums = margins.counts(member), margins.sums(member)
        self._movable = np.flatnonzero(member.any(axis=0) & ~member.all(axis=0))
        self._pool = np.empty(0, dtype=np.int64)

    def uneven(self) -> Mask:
        """The levels whose counts differ by more than one between two sets."""
        return np.ptp(self.counts, axis=0) > 1

    def anneal(self) -> None:
        """Balance the continuous terms while the weight on counts rises, then even out the counts."""
        if self.margins.terms.size and len(self._movable):
            scale = float(np.mean(self.margins.sizes**2.0))
            for weight, temperature in STAGES:
                self.stage(weight, temperature * scale * 10)
        self.settle()

    def settle(self) -> None:
        """Work on the level counts until they are even, or the retries are spent."""
        large = len(self._movable) > WHOLE_POOL
        n_retries = N_RETRIES + large * len(self._movable) // (4 * PART_POOL)
        for _ in range(1 if self.margins.grouped else n_retries):
            for temperature in RETRY_TEMPERATURES:
                if not self.uneven().any():
                    return
                self.stage(RETRY_WEIGHT, temperature)

    def stage(self, weight: float, temperature: float) -> None:
        """Swap for a fixed amount of work at one temperature."""
        if not len(self._movable):
            return
        if not len(self._pool) or len(self._movable) > WHOLE_POOL:
            self._load_pool()
        before = self.member[:, self._pool]
        after = before.copy(order="C")
        pull = weight * (self._weighted @ self.counts.T).T + self.sums @ self._terms.T
        sweeps = self.effort * min(MOST_SWEEPS, SWEEP_BUDGET / len(self._pool) ** 2)
        n_sets = len(after)
        first = np.arange(int(max(sweeps, 2) * n_sets)) % n_sets
        second = (first + self.rng.integers(1, n_sets, len(first))) % n_sets
        gram = weight * self._level_gram + self._term_gram
        _swap(
            gram, gram.diagonal().copy(), np.ascontiguousarray(pull), after, self._edges,
            first, second, float(temperature), self.margins.grouped, self.rng,
        )  # fmt: skip
        change = after.astype(np.float64) - before
        self.counts += (self._levels.T @ change.T).T
        self.sums += change @ self._terms
        self.member[:, self._pool] = after

    def _load_pool(self) -> None:
        margins, pool = self.margins, self._movable
        if len(pool) > WHOLE_POOL:
            pool = pick_pool(margins, pool, self.uneven(), PART_POOL, self.rng)
        pool = self.rng.permutation(pool)
        # Samples swap within their class, which keeps class counts exact. Patients differ in size anyway.
        block = np.zeros_like(pool) if margins.grouped else margins.cells[0, pool]
        self._pool = pool[np.argsort(block, kind="stable")]
        self._edges = np.concatenate([[0], np.cumsum(np.bincount(block))])
        self._levels = margins.levels[self._pool]
        self._weighted = self._levels.multiply(margins.level_weights).tocsr()
        self._terms = margins.terms[self._pool].astype(np.float64)
        self._level_gram = (self._weighted @ self._levels.T).toarray()
        self._term_gram = self._terms @ self._terms.T


def pick_pool(margins: Margins, units: Ints, wanted: Mask, size: int, rng: np.random.Generator) -> Ints:
    """Draw ``size`` of the units. Half come from the ``wanted`` levels, so that rare ones are reached."""
    totals = margins.levels.sum(axis=0)
    need = (margins.levels @ (wanted / totals))[units]
    chance = 1 / len(units) + (need / need.sum() if need.any() else 0)
    return units[np.argsort(rng.exponential(size=len(units)) / chance, kind="stable")[:size]]


@compiled
def _swap(
    gram: Floats,
    length: Floats,
    pull: Floats,
    member: Mask,
    edges: Ints,
    first: Ints,
    second: Ints,
    temperature: float,
    lone_moves: bool,
    rng: np.random.Generator,
) -> None:
    """For each pair of sets, offer every unit that only the first holds its best partner in the second.

    ``pull[s, i]`` is the inner product of set s's sums with unit i, so a swap's cost takes five look-ups.
    """
    n_units = len(gram)
    partners = np.empty(n_units, np.uint32)
    gap = np.empty(n_units)
    for turn in range(len(first)):
        here, there = member[first[turn]], member[second[turn]]
        pull_here, pull_there = pull[first[turn]], pull[second[turn]]
        for k in range(n_units):
            gap[k] = pull_here[k] - pull_there[k] + length[k]
        for block in range(len(edges) - 1):
            n_partners = 0
            for j in range(edges[block], edges[block + 1]):
                partners[n_partners] = j
                n_partners += there[j] > here[j]
            for i in range(edges[block], edges[block + 1]):
                if here[i] <= there[i]:
                    continue
                row = gram[i]
                best, slot = 0.0 if lone_moves else np.inf, -1
                for k in range(n_partners):
                    cost = gap[partners[k]] - 2 * row[partners[k]]
                    if cost < best:
                        best, slot = cost, k
                best += 2 * length[i] - gap[i]
                if best > 12 * temperature or (best >= 0 and best >= -temperature * np.log(rng.random())):
                    continue
                here[i], there[i] = False, True
                if slot < 0:
                    for k in range(n_units):
                        gap[k] -= 2 * row[k]
                    continue
                other = gram[partners[slot]]
                here[partners[slot]], there[partners[slot]] = True, False
                partners[slot] = i
                for k in range(n_units):
                    gap[k] += 2 * (other[k] - row[k])
        for k in range(n_units):
            moved = (gap[k] - length[k] - pull_here[k] + pull_there[k]) / 2
            pull_here[k] += moved
            pull_there[k] -= moved
