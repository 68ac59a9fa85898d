"""One pass over a matrix, whose findings all checks share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, Ints
from cohortsplit.checks.duplicates import NearDuplicate, Neighbours, find_near_duplicates, nearest_neighbours

PANEL_GENES, FEWEST_PANEL_GENES, PANEL_CELLS = 3000, 500, 8_000_000
SURVEYED_SAMPLES, SCALE_SAMPLES = 200, 40
LARGEST_LOG = 30  # No instrument reports 2**30, about a billion.
LARGEST_CODE = 4  # Genotypes, copy numbers and staining scores are whole numbers too.
_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Survey:
    """What one pass over a matrix finds.

    ``panel`` holds every sample's values for the genes on which samples are compared, with NaN for gaps.
    ``low`` and ``high`` are NaN for a gene never seen. ``typical`` is a typical sample's 0.5th, 50th and
    99.5th percentile, and ``whole`` says that the samples looked at hold only whole numbers.
    """

    samples: pd.Index
    genes: pd.Index
    low: Floats
    high: Floats
    gaps_by_gene: Ints
    gaps_by_sample: Ints
    typical: Floats
    whole: bool
    panel: pd.DataFrame

    @cached_property
    def neighbours(self) -> Neighbours | None:
        return nearest_neighbours(self.panel)

    @cached_property
    def near_duplicates(self) -> list[NearDuplicate]:
        return find_near_duplicates(self.panel, self.neighbours)

    @property
    def looks_like_counts(self) -> bool:
        """Whether the values are whole numbers from 0 up, and more than a few codes."""
        return bool(self.whole and np.nanmin(self.low) >= 0 and self.typical[2] > LARGEST_CODE)

    @property
    def looks_unlogged(self) -> bool:
        """Whether the values are counts, or too large for logarithms and not centred on zero."""
        low, _, high = self.typical
        return bool(high > max(LARGEST_LOG, -3 * low)) or self.looks_like_counts

    @property
    def looks_logged(self) -> bool:
        """Whether the values are small fractions, other than positive ratios that lie around 1."""
        low, middle, high = self.typical
        return bool(not self.whole and high <= LARGEST_LOG and (low <= 0 or middle > 2))


def survey(X: pd.DataFrame) -> Survey:
    """Read the matrix a block of genes at a time, so that it is never copied whole."""
    values = X.to_numpy(np.float64)
    n_samples, n_genes = values.shape
    low, high, spread = np.empty((3, n_genes))
    by_gene, by_sample = np.zeros(n_genes, np.int64), np.zeros(n_samples, np.int64)
    step, width = -(-n_samples // SURVEYED_SAMPLES), max(1, _BLOCK_CELLS // n_samples)
    for start in range(0, n_genes, width):
        genes = slice(start, start + width)
        gaps = ~np.isfinite(values[:, genes])
        block = np.where(gaps, np.nan, values[:, genes]) if gaps.any() else values[:, genes]
        low[genes], high[genes] = np.fmin.reduce(block), np.fmax.reduce(block)
        by_gene[genes] = gaps.sum(axis=0)
        by_sample += gaps.sum(axis=1)
        spread[genes] = _quartile_range(block[::step])
    usable = np.flatnonzero((low < high) & (by_gene <= n_samples / 2))
    size = int(np.clip(PANEL_CELLS // n_samples, FEWEST_PANEL_GENES, PANEL_GENES))
    chosen = np.sort(usable[np.argsort(-spread[usable], kind="stable")[:size]])
    panel = values[:, chosen]
    panel[np.isinf(panel)] = np.nan
    some = [row[np.isfinite(row)] for row in values[:: -(-n_samples // SCALE_SAMPLES)]]
    percentiles = [np.quantile(row, [0.005, 0.5, 0.995]) for row in some if row.size]
    typical = np.median(percentiles, axis=0) if percentiles else np.full(3, np.nan)
    whole = all((row == np.rint(row)).all() for row in some)
    frame = pd.DataFrame(panel, X.index, copy=False)
    return Survey(X.index, X.columns, low, high, by_gene, by_sample, typical, whole, frame)


def _quartile_range(block: Floats) -> Floats:
    ordered = np.sort(block, axis=0)  # NaN sorts last.
    quarter = np.maximum(np.count_nonzero(~np.isnan(block), axis=0) - 1, 0) / 4
    lower, upper = np.take_along_axis(ordered, np.rint([quarter, 3 * quarter]).astype(int), axis=0)
    return np.asarray(upper - lower)
