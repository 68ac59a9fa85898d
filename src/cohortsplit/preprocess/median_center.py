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
    needs_all_genes, most_absent, keeps_order = True, 0.1, True
    _saved: ClassVar[Layout] = {"means_": Numbers(("features",))}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self | None:
        return cls() if settings["median_center"] else None

    def fit_transform(self, X: Expression, samples: Sheet) -> Floats:
        values = _centred(X.values)
        self.means_ = values.mean(axis=0)
        gaps = np.isnan(self.means_)
        self.means_[gaps] = np.ma.masked_invalid(values[:, gaps]).mean(axis=0).filled(0.0)
        return values

    def transform(self, X: Expression, samples: Sheet) -> Floats:
        if len(usual := self.means_[X.places]) == len(self.means_):
            return _centred(X.values)
        # The absent genes may be mostly high, or mostly low. The median is then another quantile of the rest.
        share = (1 + np.sign(np.median(self.means_) - usual).mean()) / 2
        return X.values - np.nanquantile(X.values, share, axis=1, keepdims=True)

    def clause(self, cite: Cite) -> str:
        return "median-centred within each sample"


def _centred(values: Floats) -> Floats:
    return values - np.array([[np.median(row[~np.isnan(row)], overwrite_input=True)] for row in values])
