"""``--impute`` for a model that can do without a value."""

from collections.abc import Mapping
from typing import Any

from cohortsplit.arrays import Floats
from cohortsplit.data.expression import Expression
from cohortsplit.preprocess.step import Sheet, Step


class KeepGaps(Step):
    """Gaps are allowed, and stay. No setting asks for it: see `registry.for_order_alone`."""

    tag = "keep_gaps"
    fills_gaps = ignores_units = True

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> None:
        return None

    def transform(self, X: Expression, samples: Sheet) -> Floats:
        return X.values
