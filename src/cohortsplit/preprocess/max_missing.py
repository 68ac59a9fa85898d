"""``--max-missing``: leave out the features that too many training samples lack."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.data.expression import Expression
from cohortsplit.errors import InputError
from cohortsplit.preprocess.step import Cite, Sheet, Step
from cohortsplit.saved_state import Integers, Layout


@dataclass
class MaxMissing(Step):
    """Such a feature gets 0 in every sample: it is then constant, and no model uses it."""

    tag = "max_missing"
    learns = ignores_units = True
    _saved: ClassVar[Layout] = {"left_out_": Integers(("left out",), into="features")}

    share: float

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self | None:
        if (share := settings.get("max_missing")) is None:
            return None
        if not settings["impute"]:
            raise InputError("--max-missing leaves gaps in the features that it keeps.\nAdd --impute.")
        return cls(share)

    def fit(self, X: Expression, samples: Sheet) -> None:
        self.left_out_ = np.flatnonzero(np.isnan(X.values).mean(axis=0) > self.share)
        if len(self.left_out_) == X.values.shape[1]:
            raise InputError(
                f"Every feature is missing in more than {100 * self.share:.3g}% of the training samples.\n"
                "Raise --max-missing, or remove the samples that have the most gaps."
            )

    def transform(self, X: Expression, samples: Sheet) -> Floats:
        places = np.arange(X.values.shape[1]) if isinstance(X.places, slice) else X.places
        return np.where(np.isin(places, self.left_out_), 0.0, X.values)

    def sentence(self, cite: Cite) -> str:
        return (
            f"Features missing in more than {100 * self.share:.3g}% of the training samples were left out, "
            "anew in each fold."
        )
