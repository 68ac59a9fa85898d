"""The Cox compound covariate at a fixed alpha, for many training sets in one pass over the matrix.

As in ``running_sums``, every training set visits a tile of genes while it is in the processor's cache. The
cohort is sorted by time once, and each set walks its own part of that order.
"""

import numpy as np
from scipy.special import ndtri

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.jit import aligned_zeros, compiled
from cohortsplit.outcomes.survival.censoring import completed
from cohortsplit.outcomes.survival.times import Times
from cohortsplit.planning.resampled.running_sums import ROUNDING, TILE, add_genes, load_tile


def cox_scores(X: Floats, times: Times, train: Flags, alpha: float) -> Floats:
    """Every sample's sum of z times value under each training set. The last axis of ``train`` is samples."""
    times = completed(times)
    order = np.argsort(-times.time, kind="stable")
    members = np.ascontiguousarray(train.reshape(-1, len(X))[:, order])
    rows, terms, bounds = _risk_sets(members, order, times.event[order], times.time[order])
    matrix = X.view()
    matrix.flags.writeable = False  # One compiled version then serves mapped and ordinary arrays.
    return _add_scores(matrix, rows, terms, bounds, float(ndtri(alpha / 2) ** 2)).reshape(train.shape)


@compiled
def _risk_sets(members: Flags, order: Ints, event: Flags, time: Floats) -> tuple[np.ndarray, Floats, Ints]:
    """Each set's rows from the latest time to the earliest, padded to a multiple of four, with their terms.

    The terms weigh a row's value, its square, and the square of the running sum. Ties are Breslow's.
    """
    bounds = np.zeros(len(members) + 1, np.intp)
    for model in range(len(members)):  # Numba is slow to compile array expressions.
        bounds[model + 1] = bounds[model] + (len(np.flatnonzero(members[model])) + 3) // 4 * 4
    rows, terms = np.zeros(bounds[-1], np.uint32), np.zeros((bounds[-1], 3))
    for model in range(len(members)):
        places, first, hazard = np.flatnonzero(members[model]), bounds[model], 0.0
        at_risk = len(places)
        while at_risk:
            start, n_events = at_risk, 0
            while start and time[places[start - 1]] == time[places[at_risk - 1]]:
                start -= 1
                n_events += event[places[start]]
            hazard += n_events / at_risk
            for k in range(start, at_risk):
                rows[first + k] = order[places[k]]
                terms[first + k, 0], terms[first + k, 1] = event[places[k]] - hazard, hazard
            terms[first + at_risk - 1, 2] = n_events / at_risk**2
            at_risk = start
    return rows, terms, bounds


@compiled
def _add_scores(X: Floats, rows: np.ndarray, terms: Floats, bounds: Ints, critical: float) -> Floats:
    n_models, (n_samples, n_genes) = len(bounds) - 1, X.shape
    by_sample, by_gene = (
        aligned_zeros(n_samples, TILE, np.float64),
        aligned_zeros(TILE, n_samples, np.float64),
    )
    scores, sums = aligned_zeros(n_models, n_samples, np.float64), aligned_zeros(4, TILE, np.float64)
    genes, weights = np.empty(TILE, np.uint32), np.empty(TILE)
    # Until a gene passes, a model's bar is its best z squared so far, and `best` is that gene and its z.
    bar, best = np.zeros(n_models), np.zeros((n_models, 2))
    for first in range(0, n_genes, TILE):
        load_tile(X, first, by_sample, by_gene)
        for model in range(n_models):
            _walk(by_sample, rows, terms, bounds[model], bounds[model + 1], sums)
            n_passed = 0
            for gene in range(TILE):
                score, variance = sums[1, gene], sums[2, gene] - sums[3, gene]
                if score * score > bar[model] * variance and variance > ROUNDING * sums[2, gene]:
                    z = score / np.sqrt(variance)
                    if z * z > critical:
                        genes[n_passed], weights[n_passed] = gene, z
                        n_passed += 1
                        bar[model], best[model, 1] = critical, 0.0
                    elif z * z > bar[model]:
                        bar[model], best[model, 0], best[model, 1] = z * z, first + gene, z
            add_genes(by_gene, genes, weights, n_passed, scores, model)
    for model in range(n_models):
        if best[model, 1] != 0:
            column = int(best[model, 0])
            for i in range(n_samples):
                scores[model, i] = best[model, 1] * (X[i, column] - X[0, column])
    return scores


@compiled
def _walk(tile: Floats, rows: np.ndarray, terms: Floats, start: int, stop: int, sums: Floats) -> None:
    """Fill ``sums`` with the running sum, the score, and its variance's two parts. Four rows save stores."""
    sums.fill(0.0)
    for k in range(start, stop, 4):
        a, b, c, d = rows[k], rows[k + 1], rows[k + 2], rows[k + 3]
        ra, rb, rc, rd = terms[k, 0], terms[k + 1, 0], terms[k + 2, 0], terms[k + 3, 0]
        ha, hb, hc, hd = terms[k, 1], terms[k + 1, 1], terms[k + 2, 1], terms[k + 3, 1]
        ca, cb, cc, cd = terms[k, 2], terms[k + 1, 2], terms[k + 2, 2], terms[k + 3, 2]
        for j in range(tile.shape[1]):
            p, q, r, s = tile[a, j], tile[b, j], tile[c, j], tile[d, j]
            one = sums[0, j] + p
            two = one + q
            three = two + r
            four = three + s
            sums[0, j] = four
            sums[1, j] += (ra * p + rb * q) + (rc * r + rd * s)
            sums[2, j] += (ha * p * p + hb * q * q) + (hc * r * r + hd * s * s)
            sums[3, j] += (ca * one * one + cb * two * two) + (cc * three * three + cd * four * four)
