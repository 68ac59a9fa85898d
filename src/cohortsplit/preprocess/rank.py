"""``--transform rank``: each value's rank within its sample, as a share of the training genes."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.data.expression import Expression
from cohortsplit.preprocess.step import Cite, Sheet, Step
from cohortsplit.saved_state import Layout, Numbers


class Rank(Step):
    """``means_``, each gene's mean rank, serves only to place the genes that a sample lacks."""

    tag, noun = "rank", "ranking"
    needs_all_genes, most_absent, expects_absent, keeps_order = True, 0.1, True, True
    _saved: ClassVar[Layout] = {"means_": Numbers(("features",), least=0, most=1)}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self | None:
        return cls() if settings["transform"] == "rank" else None

    def fit_transform(self, X: Expression, samples: Sheet) -> Floats:
        values = fitted_ranks(X.values)
        self.means_ = _means(values)
        return self.transform(X, samples) if np.isnan(values).any() else values

    def transform(self, X: Expression, samples: Sheet) -> Floats:
        return ranks(X.values, self.means_, X.places)

    def clause(self, cite: Cite) -> str:
        return "ranked within each sample, among all of the training genes, and divided by their number"

    def sentence(self, cite: Cite) -> str:
        return "Tied genes shared their mean rank."


def fitted_ranks(values: Floats) -> Floats:
    """`ranks`, with gaps placed by the usual order of these same rows."""
    found = ranks(values)
    return ranks(values, _means(found)) if np.isnan(found).any() else found


def _means(ranked: Floats) -> Floats:
    return np.nansum(ranked, axis=0) / np.maximum(np.count_nonzero(~np.isnan(ranked), axis=0), 1)


def ranks(values: Floats, usual: Floats | None = None, places: Ints | slice = slice(None)) -> Floats:
    """Each row's ranks over their number, so that the highest is 1. Ties share a rank, and gaps stay gaps.

    ``usual`` orders a whole list of genes, of which ``values`` has those at ``places``. The genes that a row
    lacks then keep their usual ranks, and the others share out the rest: to lose mostly low genes does not
    lower every other one.
    """
    slots = None if usual is None else (np.argsort(np.argsort(usual, kind="stable")) + 1)[places] / len(usual)
    rising = np.empty(0, np.intp) if slots is None else np.argsort(slots)
    ranked = np.full(values.shape, np.nan)
    for row, out in zip(values, ranked, strict=True):
        if not len(seen := np.flatnonzero(~np.isnan(row))):
            continue
        order = seen[np.argsort(row[seen])]
        free = (
            np.arange(1, len(seen) + 1) / len(seen)
            if slots is None
            else slots[rising[~np.isnan(row[rising])]]
        )
        first = np.flatnonzero(np.r_[True, np.diff(row[order]) > 0])
        sizes = np.diff(np.r_[first, len(seen)])
        out[order] = np.repeat((free[first] + free[first + sizes - 1]) / 2, sizes)
    return ranked
