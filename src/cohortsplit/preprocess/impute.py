"""``--impute``: fill each gap with the gene's training median."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.data.expression import Expression
from cohortsplit.preprocess.step import Cite, Sheet, Step
from cohortsplit.saved_state import Layout, Numbers


class Impute(Step):
    """A gene never observed gets 0: it is then constant, and no model uses it."""

    tag = "impute"
    learns = fills_gaps = True
    _saved: ClassVar[Layout] = {"medians_": Numbers(("features",))}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self | None:
        return cls() if settings["impute"] else None

    def fit(self, X: Expression, samples: Sheet) -> None:
        self.medians_ = np.zeros(X.values.shape[1])
        for start in range(0, len(self.medians_), 1024):
            block = np.sort(X.values[:, start : start + 1024].T, axis=1)  # NaN sorts last.
            n_seen = np.count_nonzero(~np.isnan(block), axis=1)
            middle = np.take_along_axis(block, np.column_stack([(n_seen - 1) // 2, n_seen // 2]), axis=1)
            self.medians_[start : start + 1024] = np.nan_to_num(middle.mean(axis=1))

    def transform(self, X: Expression, samples: Sheet) -> Floats:
        return np.where(np.isnan(X.values), self.medians_[X.places], X.values)

    def sentence(self, cite: Cite) -> str:
        return "Missing values were replaced by each gene’s median in the training samples."
