"""A lossy sketch of expression profiles: ranks, coarsened, with no units and no names."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from cohortsplit.arrays import Floats, Ints
from cohortsplit.jit import compiled

N_LEVELS = 16
_STEP = 0.335  # The even spacing that loses least of a normal variable, for 16 levels.
_POOL = 200_000

Levels = NDArray[np.uint8]


def normal_scores(values: Floats, axis: int) -> Floats:
    """Ranks along an axis, as normal quantiles. Ties share a score, and a gap gets the middle one."""
    rows = np.array(values if axis else values.T, dtype=float, order="C")
    scores = ndtri(_mid_shares(rows, np.argsort(rows, axis=1)))
    return np.asarray(scores if axis else scores.T)


@compiled
def _mid_shares(rows: Floats, orders: Ints) -> Floats:
    """The share of its row that lies below each value, with ties as half. ``orders`` puts gaps last."""
    shares = np.full(rows.shape, 0.5)
    for i in range(len(rows)):
        row, order, count, first = rows[i], orders[i], rows.shape[1], 0
        while count and np.isnan(row[order[count - 1]]):
            count -= 1
        for end in range(1, count + 1):
            if end == count or row[order[end]] > row[order[first]]:
                for at in range(first, end):
                    shares[i, order[at]] = (first + end) / 2 / count
                first = end
    return shares


def to_levels(values: Floats) -> Levels:
    """Each sample's level, 0 to 15, among all the samples' values of that gene."""
    steps = np.floor(normal_scores(values, axis=0) / _STEP)
    return np.clip(steps + N_LEVELS // 2, 0, N_LEVELS - 1).astype(np.uint8)


def from_levels(levels: Levels) -> Floats:
    """The normal score in the middle of each level."""
    return (levels - (N_LEVELS - 1) / 2) * _STEP


def pooled(values: Floats) -> Floats:
    """Sorted values that stand for the whole matrix's."""
    pool = values[~np.isnan(values)]
    return np.sort(pool[:: len(pool) // _POOL + 1])


def level_heights(values: Floats, levels: Levels, pool: Floats) -> NDArray[np.float16]:
    """Genes by levels: where each level stands among the `pooled` values, as a normal score.

    Levels compare samples within a gene. These compare genes within a sample, which finds a lone copy.
    """
    seen = ~np.isnan(values)
    present = values[seen]
    cells, size = (levels + N_LEVELS * np.arange(values.shape[1]))[seen], N_LEVELS * values.shape[1]
    counts = np.bincount(cells, minlength=size)
    # A mean of equal values may miss them by rounding, and would then fall outside their tie.
    lowest, highest = np.full(size, np.inf), np.full(size, -np.inf)
    np.minimum.at(lowest, cells, present)
    np.maximum.at(highest, cells, present)
    means = np.clip(np.bincount(cells, present, size) / np.maximum(counts, 1), lowest, highest)
    below = (np.searchsorted(pool, means, "left") + np.searchsorted(pool, means, "right")) / 2
    heights = ndtri((below + 0.5) / (len(pool) + 1)).reshape(-1, N_LEVELS)
    filled = counts.reshape(-1, N_LEVELS) > 0
    typical = (heights * filled).sum(axis=1) / np.maximum(filled.sum(axis=1), 1)
    return np.where(filled, heights, typical[:, None]).astype(np.float16)


def pack(levels: Levels) -> Levels:
    """Two genes to a byte."""
    even = np.pad(levels, [(0, 0), (0, levels.shape[1] % 2)])
    return (even[:, ::2] << 4 | even[:, 1::2]).astype(np.uint8)


def unpack(packed: Levels, n_genes: int) -> Levels:
    """The inverse of `pack`."""
    return np.stack([packed >> 4, packed & 15], axis=2).reshape(len(packed), 2 * packed.shape[1])[:, :n_genes]
