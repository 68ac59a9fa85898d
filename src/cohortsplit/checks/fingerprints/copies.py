"""Which new profiles are copies of sketched ones, whatever was done to their scale."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cohortsplit.arrays import Flags, Floats
from cohortsplit.checks.fingerprints.sketch import Levels, from_levels, normal_scores

FEWEST_GENES = 8
FEWEST_SAMPLES = 6
FEWEST_IN_BATCH = 8  # Ranks among fewer new samples say too little.
_FEWEST_RANKED = 30  # Strangers can have fewer genes in just the same order.
_FEWEST_VARIED = 12
_NEIGHBOUR = 4  # The neighbour that shows how close strangers come. Nearer ones may be replicates.
_CLOSER, _LEAST_CORRELATION = 3.0, 0.8
_FALSE_ALARMS, _FALSE_SHARE = 1e-4, 0.002
_GRAIN = 0.002  # The sketch cannot resolve distances, 1 - r, below this.


@dataclass(frozen=True, eq=False)
class Likeness:
    """For each new sample, from the surest down: a copy, likely one, or unusually like a sketched sample."""

    copied: Flags
    likely: Flags
    resembles: Flags


def compare_profiles(levels: Levels, heights: Floats, new: Floats) -> Likeness:
    """``levels`` and ``heights`` are the sketch's, and ``new`` has the same genes in the same order."""
    n_new = len(new)
    chance, close_chance = np.ones(n_new), np.ones(n_new)
    # Near-empty profiles, such as failed libraries, look alike without being one specimen.
    ranked = normal_scores(new, axis=1)
    varied = (ranked != np.median(ranked, axis=1, keepdims=True)).sum(axis=1)
    telling = varied >= min(_FEWEST_VARIED, new.shape[1] - 1)
    for old_view, new_view, nuisance in _views(levels, heights, new, ranked):
        p_values, close = _nearest(*_directions(old_view, new_view, nuisance))
        chance = np.minimum(chance, np.where(telling, p_values, 1))
        close_chance = np.minimum(close_chance, np.where(close & telling, p_values, 1))
    copied = close_chance < _FALSE_ALARMS / n_new
    # Where there are copies, more are likely. The bar then drops, to Benjamini and Hochberg's.
    while (more := close_chance < _FALSE_SHARE * copied.sum() / n_new).sum() > copied.sum():
        copied = more
    return Likeness(copied, copied | (close_chance < 0.1 / n_new), copied | (chance < 0.01))


def _views(
    levels: Levels, heights: Floats, new: Floats, ranked: Floats
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Both sets on one footing, for each thing that may have been done to a copy, and what to ignore."""
    scores = from_levels(levels)
    scores -= scores.mean(axis=0)
    old = heights[np.arange(levels.shape[1]), levels]
    centre, spread = old.mean(axis=0), _spread(old)
    shifts = np.column_stack([np.ones_like(spread), 1 / spread])
    gaps = np.isnan(new)
    filled = np.where(gaps, np.ma.median(np.ma.masked_array(new, gaps), axis=1).filled(0)[:, None], new)

    # Each gene was rescaled in its own way, and the new batch shows how.
    if len(new) >= FEWEST_IN_BATCH:
        across = normal_scores(new, axis=0)
        yield scores, across - across.mean(axis=0), shifts
    # Each gene was standardised, in a batch that is not here.
    yield scores, filled, shifts
    # Each sample was put through some increasing function, perhaps with a floor.
    if new.shape[1] >= _FEWEST_RANKED:
        floored = float(np.median(np.mean(filled == filled.min(axis=1, keepdims=True), axis=1)))
        floor = np.quantile(old, floored, axis=1, keepdims=True, method="lower") if floored > 0.1 else -np.inf
        within = normal_scores(np.maximum(old, floor), axis=1)
        typical, usual = within.mean(axis=0), _spread(within)
        yield (within - typical) / usual, np.where(gaps, 0, ranked - typical) / usual, 1 / usual[:, None]
    # The same, where genes are too few for ranks within a sample to say much.
    trend = np.vander(centre, 3) / spread[:, None]
    logged = np.log(np.maximum(filled, 0) + 1e-3 * np.abs(filled).mean(axis=1, keepdims=True) + 1e-300)
    for values in (filled, logged):
        yield (old - centre) / spread, values / spread, trend


def _spread(values: Floats) -> Floats:
    """Each gene's sd, with a floor so that rounding in a near-constant gene is not blown up."""
    spread = values.std(axis=0)
    return np.maximum(spread, max(0.5 * float(np.median(spread)), 1e-6))


def _directions(old: Floats, new: Floats, nuisance: Floats) -> tuple[Floats, Floats]:
    """Rows of unit length, free of the nuisance, and with the strongest shared patterns turned down.

    A subtype or a batch makes strangers alike along a few directions. What is left is the specimen's own.
    """
    basis = np.linalg.svd(nuisance, full_matrices=False)[0]
    old, new = (_unit(rows - rows @ basis @ basis.T, rows) for rows in (old, new))
    n_patterns = min(10, old.shape[1] // 5, len(old) // 10)
    if n_patterns:
        some = old[:: len(old) // 400 + 1]
        variances, weights = np.linalg.eigh(some @ some.T)
        top, floor = variances[-n_patterns:], variances[-n_patterns - 1]
        if floor > 1e-9:
            patterns = some.T @ weights[:, -n_patterns:] / np.sqrt(top)
            excess = 1 - np.sqrt(floor / top)
            old, new = (_unit(rows - rows @ patterns * excess @ patterns.T, rows) for rows in (old, new))
    return old, new


def _unit(rows: Floats, before: Floats) -> Floats:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    real = lengths > 1e-9 * np.linalg.norm(before, axis=1, keepdims=True)  # The rest is rounding error.
    return rows / np.where(real, lengths, np.inf)


def _nearest(old: Floats, new: Floats) -> tuple[Floats, Flags]:
    """For each new row: the chance that a stranger stands out as its nearest does, and if that is close.

    Among points that fill D dimensions, the nearest is under r times as far as the k-th with a chance of
    about (k - 1) r^D. D is Levina and Bickel's estimate, from the sketched samples' own neighbours.
    """
    own = 1 - old @ old.T
    np.fill_diagonal(own, np.inf)
    k = min(10, len(old) - 1)
    own = np.sort(np.partition(own, k - 1, axis=1)[:, :k], axis=1) + _GRAIN
    # The median is not misled by replicates among the sketched samples.
    half_dimension = (k - 2) / max(float(np.median(np.log(own[:, -1:] / own).sum(axis=1))), 1e-9)
    half_dimension = min(half_dimension, (old.shape[1] - 4) / 2)
    distances = 1 - new @ old.T
    match = distances.argmin(axis=1)
    nearest = distances[np.arange(len(new)), match] + _GRAIN
    stranger = np.partition(distances, _NEIGHBOUR - 1, axis=1)[:, _NEIGHBOUR - 1] + _GRAIN
    ratio = np.minimum(nearest / np.minimum(stranger, own[match, _NEIGHBOUR - 1]), 1)
    p_values = np.minimum((_NEIGHBOUR - 1) * ratio**half_dimension, 1)
    return p_values, (ratio < 1 / _CLOSER) & (nearest < 1 - _LEAST_CORRELATION)
