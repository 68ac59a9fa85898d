"""``--floor``: raise every lower value to this one."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.data.expression import Expression
from cohortsplit.errors import InputError
from cohortsplit.preprocess.step import Cite, Sheet, Step


@dataclass
class Floor(Step):
    tag = "floor"
    keeps_order = True

    floor: float

    def __post_init__(self) -> None:
        if not (isinstance(self.floor, Real) and np.isfinite(float(self.floor))):
            raise InputError(f"The floor is {self.floor!r}. Give --floor a finite number.")

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self | None:
        return None if settings["floor"] is None else cls(settings["floor"])

    def transform(self, X: Expression, samples: Sheet) -> Floats:
        return np.maximum(X.values, self.floor)

    def clause(self, cite: Cite) -> str:
        return f"floored at {self.floor:g}"
