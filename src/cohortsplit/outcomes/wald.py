"""Wald's interval and test, with Student's t."""

import math
from dataclasses import dataclass

from scipy.special import stdtr, stdtrit

from cohortsplit.outcomes.intervals import TAIL
from cohortsplit.results import Estimate


@dataclass(frozen=True)
class Wald:
    """A figure, its standard error, and the degrees of freedom of Student's t. What is unknown is NaN."""

    value: float = math.nan
    error: float = math.nan
    freedom: float = math.inf

    @property
    def limits(self) -> tuple[float, float]:
        reach = float(stdtrit(self.freedom, 1 - TAIL)) * self.error
        return self.value - reach, self.value + reach

    @property
    def interval(self) -> Estimate:
        return Estimate(self.value, *self.limits)

    def p_value(self, null: float) -> float:
        """Two-sided."""
        return float(2 * stdtr(self.freedom, -abs(self.value - null) / self.error))

    def detectable(self, power: float) -> float:
        """How far from the null the truth must be for the test to have this power."""
        return float(stdtrit(self.freedom, [1 - TAIL, power]).sum()) * self.error
