"""Prove that the genes outside a working set are optimal at 0, mostly without reading them.

A gene's *pull* is the size of the loss's slope along it, standardised. It is in the model if that exceeds
the lasso penalty. Slopes are linear in the residuals, which turn slowly along a path. So write the residuals
as a blend of two earlier ones, whose slopes are all known, and a remainder. By Cauchy and Schwarz, no pull
differs from the blend's by more than the remainder's length, and only genes that near the penalty are read.
"""

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.jit import compiled, lowest_bit, vectorized


@vectorized
def screen(
    Z: np.ndarray,
    reach: np.ndarray,
    inverse_weights: Floats,
    residuals: np.ndarray,
    known_residuals: np.ndarray,
    known_slopes: np.ndarray,
    entries: Ints,
    values: Floats,
    threshold: float,
    pulls: np.ndarray,
) -> tuple[int, int]:
    """Write every pull: infinite for genes in the model, and exact wherever it could exceed ``threshold``.

    ``reach`` standardises a gene's slope. Returns how many pulls outside ``entries`` exceed the threshold,
    and how many genes were read.
    """
    n_genes, n = len(Z), len(inverse_weights)
    limit, n_over, n_read, first = np.float32(threshold), 0, 0, 0
    for k in range(len(residuals)):
        now, new, old = residuals[k], known_residuals[0, k], known_residuals[1, k]
        new_new, old_old, new_old, now_new, now_old = 1e-100, 1e-100, 0.0, 0.0, 0.0
        for i in range(n):
            a, b = inverse_weights[i] * new[i], inverse_weights[i] * old[i]
            new_new, old_old, new_old = new_new + a * new[i], old_old + b * old[i], new_old + a * old[i]
            now_new, now_old = now_new + a * now[i], now_old + b * now[i]
        # Least squares, kept from shares so large that rounding would count. Any blend gives a true bound.
        of_old = (now_old - now_new * new_old / new_new) / (old_old * 1.0001 - new_old * new_old / new_new)
        of_new = (now_new - of_old * new_old) / new_new
        remainder = 0.0
        for i in range(n):
            gap = now[i] - of_new * new[i] - of_old * old[i]
            remainder += inverse_weights[i] * gap * gap
        doubtful = np.float32(threshold - np.sqrt(remainder))

        pull, new, old = pulls[k], known_slopes[0, k], known_slopes[1, k]
        for j in range(n_genes):
            pull[j] = abs(np.float32(of_new) * new[j] + np.float32(of_old) * old[j])
        last = first
        while last < len(entries) and entries[last] < (k + 1) * n_genes:
            if values[last] != 0:
                pull[entries[last] - k * n_genes] = np.inf
            last += 1
        for j in _above(pull, doubtful):
            if pull[j] < np.inf:
                slope = np.float32(0)
                for i in range(len(now)):
                    slope += Z[np.uintp(j), i] * now[i]
                pull[j] = abs(slope) * reach[j]
                n_read += 1
                n_over += pull[j] > limit
        for e in range(first, last):
            n_over -= limit < pull[entries[e] - k * n_genes] < np.inf
        first = last
    return n_over, n_read


@compiled
def gather(entries: Ints, known_entries: Ints, known_values: Floats) -> Floats:
    """A solution's coefficients at other rising ``entries``, and then its intercepts."""
    n_known = len(known_entries)
    values = np.zeros(len(entries) + len(known_values) - n_known)
    place = 0
    for e in range(len(entries)):
        while place < n_known and known_entries[place] < entries[e]:
            place += 1
        if place < n_known and known_entries[place] == entries[e]:
            values[e] = known_values[place]
    for k in range(len(known_values) - n_known):
        values[len(entries) + k] = known_values[n_known + k]
    return values


@compiled
def warm_start(
    pulls: np.ndarray,
    threshold: float,
    free: Ints,
    last_entries: Ints,
    last_values: Floats,
    earlier_entries: Ints,
    earlier_values: Floats,
    ahead: float,
) -> tuple[Ints, Floats]:
    """The ``free`` entries and those that pull over ``threshold``, with values ``ahead`` of the last.

    A value goes on along the line from the earlier solution through the last, and stops at 0.
    """
    flat = pulls.reshape(-1)
    for entry in free:
        flat[entry] = np.inf
    entries = _above(flat, np.float32(threshold))
    values = gather(entries, last_entries, last_values)
    if ahead:
        earlier = gather(entries, earlier_entries, earlier_values)
        for e in range(len(values)):
            guess = values[e] + ahead * (values[e] - earlier[e])
            values[e] = guess if guess * values[e] > 0 else 0.0
    return entries, values


@compiled
def _above(values: np.ndarray, limit: np.float32) -> Ints:
    """The places of the few values above the limit. They are marked in vectors, and read eight at a time."""
    words, count = np.zeros(len(values) // 8 + 1, np.uint64), 0
    marks = words.view(np.uint8)
    for j in range(len(values)):
        marks[j] = values[j] > limit
        count += values[j] > limit
    places, count = np.empty(count, np.intp), 0
    for w in range(len(words)):
        word = words[w]
        while word:
            places[count] = 8 * w + np.intp(lowest_bit(word)) // 8
            word &= word - np.uint64(1)
            count += 1
    return places
