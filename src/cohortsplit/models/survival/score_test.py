"""Cox's score test of every gene, which needs no fit: only sums over risk sets."""

from collections.abc import Sequence

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.jit import compiled
from cohortsplit.outcomes.stratified import each_batch
from cohortsplit.outcomes.survival.censoring import completed
from cohortsplit.outcomes.survival.times import Times

# Genes are taken in tiles that stay in the cache while every subset passes over them.
_TILE = 256


def score_tests(X: np.ndarray, times: Times, subsets: Sequence[Ints] | None = None) -> Floats:
    """Each gene's z in each subset of the rows (by default, all of them), of shape (n_subsets, n_genes).

    It is positive if a higher value means a higher hazard, and 0 if the gene does not vary among those at
    risk. Ties are Breslow's. ``X`` is C-ordered, in single or double precision.
    """
    subsets = [np.arange(len(X))] if subsets is None else subsets
    times, batches = completed(times), times.batches
    strata = (
        subsets if batches is None else [rows[part] for rows in subsets for part in each_batch(batches[rows])]
    )
    latest_first = [rows[np.argsort(-times.time[rows], kind="stable")] for rows in strata]
    terms = np.concatenate([_terms(times.take(rows)) for rows in latest_first])
    return _scan(X, np.concatenate(latest_first), np.cumsum([0, *map(len, subsets)]), terms)


def _terms(times: Times) -> Floats:
    """For rows from the latest to the earliest: the weights of a value, its square and the running sum's.

    A fourth column marks the first row, at which a stratum's sums start anew.
    """
    step, seen = np.unique(-times.time, return_inverse=True, return_counts=True)[1:]
    at_risk = np.cumsum(seen)
    jumps = np.bincount(step, times.event) / at_risk
    expected = np.cumsum(jumps[::-1])[::-1][step]
    closing = np.zeros(len(times))
    closing[at_risk - 1] = jumps / at_risk
    return np.column_stack([times.event - expected, expected, closing, np.arange(len(times)) == 0])


@compiled
def _scan(X: np.ndarray, rows: Ints, starts: Ints, terms: Floats) -> Floats:
    z = np.zeros((len(starts) - 1, X.shape[1]))
    for left in range(0, X.shape[1], _TILE):
        width = min(_TILE, X.shape[1] - left)
        for subset in range(len(z)):
            if starts[subset] == starts[subset + 1]:
                continue
            running, score, variance = np.zeros(width), np.zeros(width), np.zeros(width)
            origin = np.zeros(width)
            for place in range(starts[subset], starts[subset + 1]):
                values = X[rows[place], left : left + width]
                if terms[place, 3]:
                    # Measuring from a sample that is in every risk set keeps a constant gene at exactly 0.
                    for gene in range(width):  # Numba is slow to compile assignments to slices.
                        origin[gene], running[gene] = values[gene], 0.0
                residual, expected, closing = terms[place, 0], terms[place, 1], terms[place, 2]
                for gene in range(width):
                    value = values[gene] - origin[gene]
                    total = running[gene] + value
                    running[gene] = total
                    score[gene] += residual * value
                    variance[gene] += expected * value * value - closing * total * total
            for gene in range(width):
                if variance[gene] > 0:
                    z[subset, left + gene] = score[gene] / np.sqrt(variance[gene])
    return z
