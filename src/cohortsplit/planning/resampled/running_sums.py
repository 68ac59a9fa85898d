"""The compound covariate predictor at a fixed alpha, for many training sets in one pass over the matrix.

Genes are taken a tile at a time, so that a tile stays in the processor's cache while every training set
visits it. Nested training sets share their class sums.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from cohortsplit.arrays import Floats, Ints
from cohortsplit.jit import aligned_zeros, compiled, inlined, lowest_bit

TILE = 64  # A word has a bit for each gene of a tile.
# As in features.moments: what is lost to rounding in a sum of squares, and a perfect separator's sd.
ROUNDING = 1e-11
LEAST_SD = 1e-6


def compound_scores(X: Floats, y: Ints, copies: NDArray[np.integer], alpha: float, *, nested: bool) -> Floats:
    """Every sample's ``decision_function`` under each training set.

    ``copies`` and the result have shape (n_splits, n_sizes, n_samples). ``copies`` says how often a sample is
    in a training set. If ``nested``, each size's set holds that of the size before.
    """
    by_class = np.argsort(y, kind="stable")
    added = (np.diff(copies, axis=1, prepend=0) if nested else copies)[..., by_class]
    rows = np.repeat(np.broadcast_to(by_class, added.shape).ravel(), added.ravel())
    steps = np.add.reduceat(added, [0, int((y == 0).sum())], axis=2, dtype=np.intp)
    counts = (steps.cumsum(axis=1) if nested else steps).reshape(-1, 2).astype(float)
    bounds = np.concatenate(([0], steps.cumsum()))
    df, which = np.unique(np.maximum(counts.sum(axis=1) - 2, 1), return_inverse=True)
    critical = stdtrit(df, alpha / 2)[which] ** 2
    matrix = X.view()
    matrix.flags.writeable = False  # One compiled version then serves mapped and ordinary arrays.
    scores = aligned_zeros(len(counts), len(y), np.float64)
    _add_scores(
        matrix, rows.astype(np.uint32), bounds, counts, critical, copies.shape[1] if nested else 1, scores
    )
    return scores.reshape(copies.shape)


@compiled
def _add_scores(
    X: Floats, rows: Ints, bounds: Ints, counts: Floats, critical: Floats, chain: int, scores: Floats
) -> None:
    """Model i adds ``rows[bounds[2i]:bounds[2i + 2]]``, class 0 first. Sums restart each ``chain``."""
    n_models, (n_samples, n_genes) = len(counts), X.shape
    by_sample = aligned_zeros(n_samples, TILE, np.float64)
    by_gene = aligned_zeros(TILE, n_samples, np.float64)
    sums, genes, weights = aligned_zeros(3, TILE, np.float64), np.empty(TILE, np.uint32), np.empty(TILE)
    # Until a gene passes, a model's bar is its best t squared so far, and `best` is that gene.
    bar, cuts, best = np.zeros(n_models), np.zeros(n_models), np.zeros((n_models, 3))
    for first in range(0, n_genes, TILE):
        load_tile(X, first, by_sample, by_gene)
        for model in range(n_models):
            if model % chain == 0:
                sums.fill(0.0)
            for label in range(2):
                _add_rows(
                    by_sample, rows, bounds[2 * model + label], bounds[2 * model + label + 1], sums, label
                )
            per_0, per_1 = 1 / counts[model, 0], 1 / counts[model, 1]
            df = max(counts[model, 0] + counts[model, 1] - 2, 1.0)
            above, n_passed = _screen(sums, per_0, per_1, bar[model] * (per_0 + per_1) / df), 0
            while above:
                gene = np.uint32(lowest_bit(above))
                above &= above - np.uint64(1)
                t, middle = _t_and_middle(sums[0, gene], sums[1, gene], sums[2, gene], per_0, per_1, df)
                if t * t > critical[model]:
                    genes[n_passed], weights[n_passed] = gene, t
                    n_passed += 1
                    cuts[model] += t * middle
                    bar[model], best[model, 1] = critical[model], 0.0
                elif t * t > bar[model]:
                    bar[model] = t * t
                    best[model, 0], best[model, 1], best[model, 2] = first + gene, t, middle
            add_genes(by_gene, genes, weights, n_passed, scores, model)
    for model in range(n_models):
        column, t, middle = int(best[model, 0]), best[model, 1], best[model, 2]
        for i in range(n_samples):
            scores[model, i] -= cuts[model]
        if t != 0:
            for i in range(n_samples):
                scores[model, i] = t * (X[i, column] - X[0, column] - middle)


@compiled
def load_tile(X: Floats, first: int, by_sample: Floats, by_gene: Floats) -> None:
    """Copy genes as departures from the first sample, which keeps precision. The last tile ends in zeros."""
    width = min(TILE, X.shape[1] - first)
    if width < TILE:
        by_sample.fill(0.0)
    origin = X[0, first : first + width]
    for i in range(len(X)):
        row = X[i, first : first + width]
        for j in range(width):
            by_sample[i, j] = row[j] - origin[j]
    # Copying a short stretch of samples at a time keeps both sides of the transposition in the cache.
    for start in range(0, len(X), 16):
        stretch = by_sample[start : start + 16]
        for j in range(width):
            target = by_gene[j, start : start + 16]
            for i in range(len(stretch)):
                target[i] = stretch[i, j]


@inlined
def _add_rows(tile: Floats, rows: Ints, start: int, stop: int, sums: Floats, label: int) -> None:
    """Add to the class's sums, and to the sums of squares in ``sums[2]``. Four at once saves stores."""
    while start + 4 <= stop:
        a, b, c, d = rows[start], rows[start + 1], rows[start + 2], rows[start + 3]
        for j in range(TILE):
            p, q, r, s = tile[a, j], tile[b, j], tile[c, j], tile[d, j]
            sums[label, j] += (p + q) + (r + s)
            sums[2, j] += (p * p + q * q) + (r * r + s * s)
        start += 4
    for position in range(start, stop):
        a = rows[position]
        for j in range(TILE):
            p = tile[a, j]
            sums[label, j] += p
            sums[2, j] += p * p


@inlined
def _screen(sums: Floats, per_0: float, per_1: float, bar: float) -> np.uint64:
    """A bit for each gene that is above the bar, found without a division or a root."""
    above = np.uint64(0)
    for j in range(TILE):
        mean_0, mean_1 = sums[0, j] * per_0, sums[1, j] * per_1
        within = sums[2, j] - sums[0, j] * mean_0 - sums[1, j] * mean_1
        above |= np.uint64((mean_1 - mean_0) ** 2 > bar * within) << np.uint64(j)
    return above


@inlined
def _t_and_middle(
    sum_0: float, sum_1: float, squares: float, per_0: float, per_1: float, df: float
) -> tuple[float, float]:
    mean_0, mean_1 = sum_0 * per_0, sum_1 * per_1
    difference, within = mean_1 - mean_0, squares - sum_0 * mean_0 - sum_1 * mean_1
    if within <= ROUNDING * squares:
        if difference**2 <= ROUNDING**2 * squares:
            return 0.0, 0.0
        within = 0.0
    variance = max(within / df, (LEAST_SD * difference) ** 2)
    return difference / np.sqrt(variance * (per_0 + per_1)), (mean_0 + mean_1) / 2


@inlined
def add_genes(
    tile: Floats, genes: np.ndarray, weights: Floats, count: int, scores: Floats, model: int
) -> None:
    start = 0
    while start + 4 <= count:
        a, b, c, d = genes[start], genes[start + 1], genes[start + 2], genes[start + 3]
        p, q, r, s = weights[start], weights[start + 1], weights[start + 2], weights[start + 3]
        for i in range(tile.shape[1]):
            scores[model, i] += (p * tile[a, i] + q * tile[b, i]) + (r * tile[c, i] + s * tile[d, i])
        start += 4
    for position in range(start, count):
        a, p = genes[position], weights[position]
        for i in range(tile.shape[1]):
            scores[model, i] += p * tile[a, i]
