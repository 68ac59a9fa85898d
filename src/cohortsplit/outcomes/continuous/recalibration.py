"""A new line and new prediction intervals for a frozen regressor."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import stdtrit

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.continuous.values import PREDICTION_LEVEL, PredictedValues
from cohortsplit.outcomes.recalibration import LEAST_SLOPE, SLOPE_SD, Recalibration
from cohortsplit.outcomes.target import Predicted

_FEWEST_FOR_SLOPE = 10


@dataclass(frozen=True, eq=False)
class Line(Recalibration):
    """``margin`` is half the width of the prediction interval, from the reference's residuals."""

    margin: float

    @classmethod
    def fit(cls, kind: Any, target: Any, predicted: Predicted, ranking: Floats, patients: Ints) -> Self:
        target.require_variation()
        y, n, slope = target.values, len(np.unique(patients)), 1.0
        x, centred = ranking - ranking.mean(), y - y.mean()
        if has_slope := n >= _FEWEST_FOR_SLOPE and np.ptp(x) > 0:
            noise = np.sum((centred - x * (x @ centred) / (x @ x)) ** 2) / (n - 2)
            prior = noise / SLOPE_SD**2
            slope = max(float((x @ centred + prior) / (x @ x + prior)), LEAST_SLOPE)
        n_fitted = 1 + int(has_slope)
        variance = np.mean((centred - slope * x) ** 2) * (n + n_fitted) / (n - n_fitted)
        margin = stdtrit(n - n_fitted, (1 + PREDICTION_LEVEL) / 2) * np.sqrt(variance)
        return cls(np.array([y.mean() - slope * ranking.mean()]), slope, float(margin))

    def apply(self, predicted: Predicted, ranking: Floats) -> Predicted:
        values = self.ranking(ranking)
        return PredictedValues(values, low=values - self.margin, high=values + self.margin)

    def constants(self, constants: dict[str, float]) -> dict[str, float]:
        return {"low": -self.margin, "high": self.margin}
