"""``--median-center``: subtract each sample's median over all genes."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.data.expression import Expression
from cohortsplit.preprocess.step import Cite, Sheet, Step
from cohortsplit.saved_state import Layout, Numbers


class MedianCenter(Step):
    """``means_``, each gene's mean once centred, serves only to place the genes that new data lack."""

    tag, noun = "median_center", "median-centring"
    needs_all_genes, most_absent = True, 0.1
    _saved: ClassVar[Layout] = {"means_": Numbers(("features",))}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self | None:
        return cls() if settings["median_center"] else None

    def fit_transform(self, X: Expression, samples: Sheet) -> Floats:
        values = X.values - np.array([[_median(row)] for row in X.values])
        seen = ~np.isnan(values)
        self.means_ = values.sum(axis=0, where=seen) / np.maximum(seen.sum(axis=0), 1)
        return values

    def transform(self, X: Expression, samples: Sheet) -> Floats:
        usual, absent = self.means_[X.places], np.delete(self.means_, X.places)
        # The median of the genes at hand would be off if the absent ones are mostly high, or mostly low.
        rows = (np.r_[row, absent + _median(row - usual)] if len(absent) else row for row in X.values)
        return X.values - np.array([[_median(row)] for row in rows])

    def clause(self, cite: Cite) -> str:
        return "median-centred within each sample"


def _median(row: Floats) -> float:
    return float(np.median(row[~np.isnan(row)]))
