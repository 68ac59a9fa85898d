"""ReliefF gene weights, with neighbours weighted by their rank."""

import numpy as np

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.jit import compiled


def relieff(X: Floats, y: Ints, *, n_neighbors: int = 20, sigma: float = 5.0, first_rank: int = 1) -> Floats:
    """How much more each gene differs to a sample's neighbours in other classes than to those in its own.

    Genes are scaled to their range, and distance is Manhattan. The neighbour of rank r has a weight in
    proportion to ``exp(-(r / sigma)^2)``; MATLAB counts r from 1 and CORElearn from 0. A constant gene gets
    NaN. The other classes count in proportion to their sizes.
    """
    scaled, varies, pulls = _scaled_and_pulls(X, y, n_neighbors, sigma, first_rank)
    weights = np.zeros(X.shape[1])
    _add_differences(scaled, pulls + pulls.T, weights)
    return np.where(varies, weights / len(y), np.nan)


def relieff_by_class(X: Floats, y: Ints, *, n_neighbors: int = 20, sigma: float = 5.0) -> Floats:
    """A row of weights for each class, from its own samples. ``relieff`` is their mean by class size."""
    scaled, varies, pulls = _scaled_and_pulls(X, y, n_neighbors, sigma, 1)
    counts = np.bincount(y)
    weights = np.zeros((len(counts), X.shape[1]))
    for label, row in enumerate(weights):
        own = pulls * (y == label)[:, None]
        _add_differences(scaled, own + own.T, row)
    return np.where(varies, weights / counts[:, None], np.nan)


def _scaled_and_pulls(
    X: Floats, y: Ints, n_neighbors: int, sigma: float, first_rank: int
) -> tuple[Floats, Flags, Floats]:
    """The genes scaled to their range, which of them vary, and each sample's weights on its neighbours."""
    scaled = np.subtract(X, X.min(axis=0), dtype=float, order="C")
    span = scaled.max(axis=0)
    scaled /= np.where(span > 0, span, 1.0)
    distances = np.zeros((len(y), len(y)))
    _add_distances(np.ascontiguousarray(scaled.T), distances)
    distances = distances + distances.T
    np.fill_diagonal(distances, np.inf)
    by_rank = np.exp(-(((np.arange(n_neighbors) + first_rank) / sigma) ** 2))
    return scaled, span > 0, _neighbor_pulls(distances, y, by_rank)


def _neighbor_pulls(distances: Floats, y: Ints, by_rank: Floats) -> Floats:
    """Row i weighs sample i's neighbours: they sum to 1 over the other classes, and to -1 in its own."""
    pulls = np.zeros_like(distances)
    counts = np.bincount(y)
    for label, count in enumerate(counts):
        members, others = np.flatnonzero(y == label), np.flatnonzero(y != label)
        nearest = members[np.argsort(distances[:, members], axis=1, kind="stable")[:, : len(by_rank)]]
        of_the_rest = count / (len(y) - counts[y[others], None])
        for rows, available, pull in ((members, count - 1, -1), (others, count, of_the_rest)):
            shares = by_rank[:available]
            pulls[rows[:, None], nearest[rows, : len(shares)]] = pull * shares / shares.sum()
    return pulls


@compiled
def _add_distances(by_gene: Floats, distances: Floats) -> None:
    """Fill the lower triangle. Genes go in blocks that stay in cache, and the inner loop vectorises."""
    n_genes, n_samples = by_gene.shape
    for start in range(0, n_genes, 32):
        for i in range(n_samples):
            row = distances[i]
            for gene in range(start, min(start + 32, n_genes)):
                values = by_gene[gene]
                own = values[i]
                for j in range(i):
                    row[j] += abs(values[j] - own)


@compiled
def _add_differences(scaled: Floats, pulls: Floats, weights: Floats) -> None:
    for start in range(0, len(weights), 512):
        end = start + 512  # A block of genes stays in cache.
        sums = weights[start:end]
        for i in range(len(scaled)):
            for j in range(i):
                pull = pulls[i, j]
                if pull != 0:
                    one, other = scaled[i, start:end], scaled[j, start:end]
                    for gene in range(len(sums)):
                        sums[gene] += pull * abs(one[gene] - other[gene])
