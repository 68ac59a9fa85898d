"""A fair draw among balanced splits.

Make K candidate training sets such that a unit with chance p is in K x p of them, make the candidates alike
by swaps, which keep that number, and draw one. However hard the search works, it cannot change a chance.
Where K x p is not whole, the units that get one more are themselves drawn by a lottery.
"""

from dataclasses import dataclass

import numpy as np

from cohortsplit.parallel import one_blas_thread
from cohortsplit.splitting.columns import Ints, Mask
from cohortsplit.splitting.margins import Margins
from cohortsplit.splitting.swaps import Search, Sets

# An inner lottery's imbalance is divided among the outer one's candidates, so it needs less work.
EFFORT_DECAY = 0.6


@dataclass(frozen=True, eq=False)
class Chances:
    """Each unit's chance of training, in whole tickets so that totals stay exact."""

    tickets: Ints
    out_of: int


def draw_candidates(margins: Margins, chances: Chances, rng: np.random.Generator) -> Mask:
    """Balanced sets of units, a row each. A row taken at random holds each unit with exactly its chance."""
    with one_blas_thread:  # The products are small, and threads that wait for work only slow them.
        return _candidates(Search(margins, rng), chances, dilution=1, effort=1.0)


def deal_folds(margins: Margins, n_folds: int, rng: np.random.Generator) -> Mask:
    """Balanced sets of units, a row each, that hold every unit once."""
    dealt = _deal(margins, np.ones(margins.n_units, dtype=np.int64), n_folds, rng)
    with one_blas_thread:
        folds = Search(margins, rng).balance(Sets.of(margins, dealt))
    return rng.permutation(folds if folds.any(axis=1).all() else dealt)


def _candidates(search: Search, chances: Chances, dilution: int, effort: float) -> Mask:
    # The fewer the candidates, the better each is balanced. Three are worth it if they leave nothing over.
    n_sets = 2 if (chances.tickets * 3 % chances.out_of).any() else 3
    places, spare = np.divmod(chances.tickets * n_sets, chances.out_of)
    if spare.any():
        places += _draw_spare(
            search, Chances(spare, chances.out_of), dilution * n_sets, effort * EFFORT_DECAY
        )
    return search.balance(Sets.of(search.margins, _deal(search.margins, places, n_sets, search.rng)), effort)


def _draw_spare(search: Search, chances: Chances, dilution: int, effort: float) -> Mask:
    margins, rng = search.margins, search.rng
    # A random draw is off by about the root of the cohort's size; diluted enough, that does not show.
    if dilution < 10 * np.sqrt(len(margins.unit)):
        return rng.choice(_candidates(search, chances, dilution, effort))
    order = _shuffle_cells(margins, rng)
    reached = (np.cumsum(chances.tickets[order]) + rng.integers(chances.out_of)) // chances.out_of
    drawn = np.empty(margins.n_units, dtype=bool)
    drawn[order] = np.diff(reached, prepend=0) > 0
    return drawn


def _deal(margins: Margins, places: Ints, n_sets: int, rng: np.random.Generator) -> Mask:
    """Deal each unit's places round the sets like cards, which shares every class as evenly as can be."""
    order = _shuffle_cells(margins, rng)
    start = np.empty_like(places)
    start[order] = np.cumsum(places[order]) - places[order]
    return (np.arange(n_sets)[:, None] - start) % n_sets < places


def _shuffle_cells(margins: Margins, rng: np.random.Generator) -> Ints:
    """A random order of the units that keeps each class together, and within it units of like levels."""
    keys = [rng.permutation(codes.max() + 1)[codes] for codes in margins.cells]
    return np.lexsort([rng.permutation(margins.n_units), *reversed(keys)])
