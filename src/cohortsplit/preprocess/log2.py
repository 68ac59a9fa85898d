"""``--transform log2``, for raw intensities."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.data.expression import Expression
from cohortsplit.errors import InputError, counted
from cohortsplit.preprocess.step import Cite, Sheet, Step


class Log2(Step):
    tag = "log2"
    keeps_order = True

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self | None:
        return cls() if settings["transform"] == "log2" else None

    def transform(self, X: Expression, samples: Sheet) -> Floats:
        if (bad := X.values <= 0).any():
            raise InputError(
                f"log2 needs positive numbers, but the matrix has {counted(int(bad.sum()), 'value')} of 0 or "
                f"less: {X.locate(bad)}.\nGive a positive --floor to raise them to. If the data are "
                "already logs, use --transform none."
            )
        return np.log2(X.values)

    def clause(self, cite: Cite) -> str:
        return "log2-transformed"
