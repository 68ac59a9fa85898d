"""The logarithm that `adapt` takes for a model on the order of genes, which has none of its own."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.data.expression import Expression
from cohortsplit.preprocess.step import Sheet, Step


class SoftLog(Step):
    """The inverse hyperbolic sine, which takes zeros and negatives, and keeps every order."""

    tag = "soft_log"

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> None:
        return None

    def transform(self, X: Expression, samples: Sheet) -> Floats:
        return np.arcsinh(X.values)
