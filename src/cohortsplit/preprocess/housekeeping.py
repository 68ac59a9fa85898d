"""``--housekeeping``: set each sample's level by a few named genes, so that a panel needs no others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, Ints
from cohortsplit.data.expression import Expression
from cohortsplit.errors import InputError, name_some
from cohortsplit.preprocess.log_cpm import PRIOR_COUNT, checked_counts
from cohortsplit.preprocess.step import Cite, Sheet, Step
from cohortsplit.saved_state import ABOVE_ZERO, Integers, Layout, Numbers


@dataclass
class Housekeeping(Step):
    """Subtract the mean of these genes from values that are logarithms."""

    tag, noun = "housekeeping", "housekeeping normalisation"
    keeps_order = True
    _on_counts: ClassVar[bool] = False
    _saved: ClassVar[Layout] = {"places_": Integers(("housekeeping",), into="features")}

    genes: Sequence[str]

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self | None:
        if not (genes := settings.get("housekeeping")):
            return None
        if (is_ranked := settings["transform"] == "rank") or settings["median_center"]:
            raise InputError(
                f"--housekeeping and {'--transform rank' if is_ranked else '--median-center'} each set a "
                "sample's level, and the second takes every gene to do it.\nGive one of the two."
            )
        is_counts = settings["transform"] == "logcpm"
        return cls(tuple(dict.fromkeys(genes))) if is_counts == cls._on_counts else None

    def needs(self, panel: Ints, n_genes: int) -> Ints:
        return np.union1d(panel, self.places_)

    def fit(self, X: Expression, samples: Sheet) -> None:
        names = pd.Index([] if X.genes is None else X.genes)
        if absent := [gene for gene in self.genes if gene not in names]:
            raise InputError(
                f"--housekeeping names {name_some(absent)}, which the matrix lacks. It has "
                f"{name_some(names, 3)}.\nName genes as the matrix does. Any --genes-in must have them too."
            )
        self.places_ = np.flatnonzero(names.isin(self.genes))

    def transform(self, X: Expression, samples: Sheet) -> Floats:
        return X.values - self._own(X).mean(axis=1, keepdims=True)

    def _own(self, X: Expression) -> Floats:
        is_own = np.zeros(X.values.shape[1], dtype=bool)
        is_own[self.places_ if isinstance(X.places, slice) else np.isin(X.places, self.places_)] = True
        values = X.values[:, is_own]
        if (bad := ~(values > 0) if self._on_counts else np.isnan(values)).any():
            own = Expression(values, X.samples, None if X.genes is None else X.genes[is_own])
            raise InputError(
                f"A housekeeping gene has no {'count' if self._on_counts else 'value'}, so the sample's "
                f"level is unknown.\nRemove such samples, or train with genes that are always measured: "
                f"{own.locate(bad)}."
            )
        return values

    def clause(self, cite: Cite) -> str:
        return f"centred on each sample’s mean of the housekeeping genes ({', '.join(self.genes)})"


class HousekeepingCounts(Housekeeping):
    """In place of ``logcpm``: the library size cancels in a ratio of counts, so no other gene is read.

    As there, the prior count is in proportion to the sample's depth. A zero then has one value at any depth.
    """

    tag = "housekeeping_counts"
    learns = _on_counts = True
    _saved: ClassVar[Layout] = {**Housekeeping._saved, "prior_": Numbers(least=ABOVE_ZERO)}

    def fit(self, X: Expression, samples: Sheet) -> None:
        super().fit(X, samples)
        self.prior_ = float(f"{PRIOR_COUNT / self._level(X).mean():.2g}")  # short enough to print whole

    def transform(self, X: Expression, samples: Sheet) -> Floats:
        return np.log2(X.values / self._level(X) + self.prior_)

    def _level(self, X: Expression) -> Floats:
        checked_counts(X)
        return np.prod(self._own(X) ** (1 / len(self.places_)), axis=1, keepdims=True)

    def clause(self, cite: Cite) -> str:
        return (
            "taken as log2(count / H + prior), where H is the sample’s geometric mean count of the "
            f"housekeeping genes ({', '.join(self.genes)})"
        )

    def sentence(self, cite: Cite) -> str:
        return f"The prior was {PRIOR_COUNT:g} over the training samples’ mean H."

    def constants(self) -> dict[str, float]:
        return {"prior": self.prior_}
