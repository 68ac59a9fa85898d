"""The compiled inner loop: a tabu walk of swaps between two sets, which remembers its best state."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from cohortsplit.jit import aligned_zeros, compiled
from cohortsplit.splitting.columns import Floats, Ints

Singles: TypeAlias = NDArray[np.float32]

# Rows of swap costs are padded to whole runs of vector instructions.
LANES = 32
# A unit that has moved rests for one step up to this many. Varying the rest keeps the walk out of cycles.
LONGEST_REST = 5


@compiled
def walk(
    distance: Singles,
    pull: Singles,
    blocks: Ints,
    levels: Floats,
    counts: Floats,
    terms: Floats,
    sums: Floats,
    offset: Floats,
    count_price: float,
    enough: float,
    n_steps: int,
    best: Ints,
) -> float:
    """Make the cheapest swap that is allowed, uphill if need be, ``n_steps`` times.

    Units sit in seats, those of the first set first, and start in the seat of their own number. A row of
    ``blocks`` bounds two ranges of seats, one in each set, that may swap. Moving i out of the first set and j
    into it changes the squared error by ``distance[i, j] - pull[i] + pull[j]``.

    That error only steers. States are ranked by ``count_price`` times the squared ``counts``, plus the size
    of ``sums``. Both hold half the gap between the sets, and are updated from ``levels`` and ``terms``.
    The walk stops early when the squared counts are down to ``enough``.

    The best seating is left in ``best``. Returns the share of steps with counts as good as the best so far.
    """
    n_units = len(best)
    seated = best.copy()
    free_at = np.zeros(n_units, np.int64)
    width = (np.max(blocks[:, 3] - blocks[:, 2]) + LANES - 1) // LANES * LANES
    cost, least = aligned_zeros(n_units, width, np.float32), aligned_zeros(1, width, np.float32)[0]
    for top, bottom, left, right in blocks:
        for i in range(top, bottom):
            for j in range(left, right):
                cost[i, j - left] = _unless_twins(distance[i, j])
    best_size = best_miss = np.inf
    n_good = 0
    for step in range(n_steps):
        miss = 0.0
        for count in counts:
            miss += count * count
        n_good += miss <= best_miss
        surcharge = count_price * (miss - best_miss)
        if surcharge < best_size:
            size = _size(sums, offset)
            if surcharge + size < best_size:
                best_size, best_miss = size, miss
                for k in range(n_units):
                    best[k] = seated[k]
        if best_miss <= enough:
            break

        block, row, column = _cheapest_swap(cost, pull, seated, free_at, blocks, step, least)
        if block < 0:
            continue
        top, bottom, left, right = blocks[block]
        leaving, coming = seated[row], seated[column]
        seated[row], seated[column] = coming, leaving
        free_at[row] = step + 2 + (7 * step + row) % LONGEST_REST
        free_at[column] = step + 2 + (3 * step + column) % LONGEST_REST
        for j in range(left, right):
            cost[row, j - left] = _unless_twins(distance[coming, seated[j]])
        for i in range(top, bottom):
            cost[i, column - left] = _unless_twins(distance[leaving, seated[i]])
        for k in range(n_units):
            pull[k] += distance[leaving, k] - distance[coming, k]
        for k in range(len(counts)):
            counts[k] += levels[coming, k] - levels[leaving, k]
        for k in range(len(sums)):
            sums[k] += terms[coming, k] - terms[leaving, k]
    return n_good / n_steps


@compiled
def _unless_twins(distance: float) -> float:
    """Swapping identical units is free and changes nothing, so a walk that could would do nothing else."""
    return distance if distance > 0 else np.inf


@compiled
def _size(sums: Floats, offset: Floats) -> float:
    """The 8-norm of both sets' errors: close to the worst error, but the next worst counts too."""
    total = 0.0
    for k in range(len(sums)):
        here, there = offset[k] + sums[k], offset[k] - sums[k]
        here, there = here * here, there * there
        here, there = here * here, there * there
        total += here * here + there * there
    return np.sqrt(np.sqrt(np.sqrt(total)))  # Unlike a power, a square root is the same on every machine.


@compiled
def _cheapest_swap(
    cost: Singles, pull: Singles, seated: Ints, free_at: Ints, blocks: Ints, step: int, least: Singles
) -> tuple[int, int, int]:
    """The block and the two seats of the cheapest swap of rested units. The block is -1 if there is none."""
    lowest, block, row, column = np.inf, -1, -1, -1
    for b in range(len(blocks)):
        top, bottom, left, right = blocks[b]
        padded = (right - left + LANES - 1) // LANES * LANES
        for j in range(padded):
            least[j] = np.inf
        for i in range(top, bottom):
            if free_at[i] <= step:
                own = pull[seated[i]]
                for j in range(padded):
                    value = cost[i, j] - own
                    least[j] = value if value < least[j] else least[j]
        for j in range(left, right):
            value = least[j - left] + pull[seated[j]]
            if value < lowest and free_at[j] <= step:
                lowest, block, column = value, b, j
    if block >= 0:
        lowest = np.inf
        for i in range(blocks[block, 0], blocks[block, 1]):
            value = cost[i, column - blocks[block, 2]] - pull[seated[i]]
            if value < lowest and free_at[i] <= step:
                lowest, row = value, i
    return block, row, column
