"""One specimen under two ids."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from cohortsplit.arrays import Floats, Ints

FEWEST_GENES = 30  # With fewer, strangers' ranks agree by chance, so only identical rows count.
FEWEST_DISTINCT_VALUES = 5
# The neighbour that shows how close strangers come, since nearer ones may be further copies, and the least
# correlation of a copy. Many samples that are only alike may be a small subtype.
RULES = {4: 0.7, 20: 0.95}
CLOSER = 3.0
CERTAIN_CORRELATION = 0.999
_BLOCK_ROWS = 256


@dataclass(frozen=True)
class NearDuplicate:
    """Two samples, and the correlation of their profiles once each gene's mean is taken out."""

    first: str
    second: str
    correlation: float


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Each sample's nearest others as row numbers, the nearest first, and its correlation with them."""

    rows: Ints
    correlation: Floats


def nearest_neighbours(panel: pd.DataFrame) -> Neighbours | None:
    """None if there are too few genes or samples to tell."""
    if panel.shape[1] < FEWEST_GENES or len(panel) < 3:
        return None
    scores, k = _centred_scores(panel), min(max(RULES), len(panel) - 1)
    nearest, correlation = np.empty((len(panel), k), np.intp), np.empty((len(panel), k))
    for start in range(0, len(panel), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        block = scores[rows] @ scores.T
        np.fill_diagonal(block[:, start:], -np.inf)
        nearest[rows] = np.argpartition(block, -k, axis=1)[:, -k:]
        correlation[rows] = np.take_along_axis(block, nearest[rows], axis=1)
    order = np.argsort(-correlation, axis=1, kind="stable")
    return Neighbours(np.take_along_axis(nearest, order, 1), np.take_along_axis(correlation, order, 1))


def find_near_duplicates(panel: pd.DataFrame, neighbours: Neighbours | None) -> list[NearDuplicate]:
    """Pairs that are far more alike than either is to its other neighbours, most alike first."""
    pairs = _close_pairs(neighbours, panel.shape[1]) if neighbours else {}
    pairs |= dict.fromkeys(_identical_pairs(panel), 1.0)
    ids = panel.index.astype(str)
    ordered = sorted((-round(correlation, 4), pair) for pair, correlation in pairs.items())
    return [NearDuplicate(ids[i], ids[j], -negated) for negated, (i, j) in ordered]


def copies_in_cohorts(
    panel: pd.DataFrame, cohorts: pd.Series, as_read: list[NearDuplicate]
) -> list[NearDuplicate]:
    """Each cohort is standardised first: a platform makes strangers alike, and hides a copy on another."""
    genes = panel.groupby(cohorts)
    scores = (panel - genes.transform("mean")) / genes.transform("std").where(lambda sd: sd > 0)
    across = [pair for pair in as_read if cohorts[pair.first] != cohorts[pair.second]]
    found = (*across, *find_near_duplicates(scores, nearest_neighbours(scores)))
    return list({(pair.first, pair.second): pair for pair in found}.values())


def _centred_scores(panel: pd.DataFrame) -> NDArray[np.float32]:
    """Rows of unit length. Ranks within a sample are the same in any units, logged or not.

    Any two arrays correlate highly, because genes differ in level. Centring each gene leaves what is
    particular to the specimen.
    """
    scores = np.empty(panel.shape, np.float32)
    for start in range(0, len(panel), _BLOCK_ROWS):
        block = panel.iloc[start : start + _BLOCK_ROWS]
        shares = (block.rank(axis=1).to_numpy() - 0.5) / block.count(axis=1).to_numpy()[:, None]
        scores[start : start + _BLOCK_ROWS] = special.ndtri(shares)
    scores -= np.nanmean(scores, axis=0)
    np.nan_to_num(scores, copy=False)
    lengths = np.linalg.norm(scores, axis=1, keepdims=True)
    scores /= np.where(lengths > 1e-2, lengths, np.inf)  # Shorter rows are rounding error.
    return scores


def _close_pairs(neighbours: Neighbours, n_genes: int) -> dict[tuple[int, int], float]:
    nearest, correlation = neighbours.rows, neighbours.correlation
    margin = CLOSER * (1 + FEWEST_GENES / n_genes)  # On few genes, strangers come closer by chance.
    close = correlation > CERTAIN_CORRELATION
    for neighbour, least in RULES.items():
        stranger = correlation[:, :neighbour].min(axis=1)
        stands_out = margin * (1 - correlation) < 1 - np.maximum(stranger[:, None], stranger[nearest])
        close |= stands_out & (correlation > least)
    close[:, min(RULES) :] = False  # A few pairs for each sample are enough to join all its copies.
    found = zip(
        np.nonzero(close)[0].tolist(), nearest[close].tolist(), correlation[close].tolist(), strict=True
    )
    return {(min(i, j), max(i, j)): min(r, 1.0) for i, j, r in found}


def _identical_pairs(panel: pd.DataFrame) -> list[tuple[int, int]]:
    """Each copy with its first occurrence, so that the list is never longer than the cohort."""
    first: dict[bytes, int] = {}
    pairs = []
    for i, row in enumerate(panel.to_numpy()):
        original = first.setdefault(hashlib.sha256(row.tobytes()).digest(), i)
        if original != i and len(np.unique(row)) >= FEWEST_DISTINCT_VALUES:
            pairs.append((original, i))
    return pairs
