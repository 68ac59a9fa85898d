"""The samples in two dimensions."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from cohortsplit.arrays import Floats, Ints
from cohortsplit.planning.results import Scaling

_MOST_GENES = 2000
_BLOCK_ROWS = 32


def classical_scaling(X: Floats, y: Ints) -> Scaling:
    """Classical scaling of Euclidean distances on the most variable genes: their principal components."""
    genes = np.sort(np.argsort(-_spread(X), kind="stable")[:_MOST_GENES])
    values = X.take(genes, axis=1)
    observed = ~np.isnan(values)
    values -= np.nansum(values, axis=0) / np.maximum(observed.sum(axis=0), 1)
    values[~observed] = 0.0
    places, total = np.zeros((len(X), 2)), np.einsum("ij,ij->", values, values)
    if total > 0:
        left, singular, _ = randomized_svd(values, min(2, len(genes)), random_state=0)
        places[:, : len(singular)] = left * singular
    first, second = (places**2).sum(axis=0) / (total or 1.0)
    return Scaling(places[:, 0], places[:, 1], y, (float(first), float(second)), len(genes))


def _spread(X: Floats) -> Floats:
    """Each gene's sum of squares about its mean, without a copy of the matrix. Genes with gaps rank last."""
    mean, squares = X.mean(axis=0), np.zeros(X.shape[1])
    for start in range(0, len(X), _BLOCK_ROWS):
        block = X[start : start + _BLOCK_ROWS] - mean
        squares += np.einsum("ij,ij->j", block, block)
    return squares
