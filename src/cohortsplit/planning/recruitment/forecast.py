"""A pilot's learning curve, carried on to larger training sets with an interval."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtr, ndtri
from scipy.stats import norm

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.metric import Metric
from cohortsplit.planning.resampled.error_model import KEPT_RISE
from cohortsplit.planning.resampled.stability import Stability
from cohortsplit.planning.results import Band

LEVEL = 0.9
# The pilot's own figure is the mean over these shares of it, and stands at their middle.
_LATE = np.linspace(0.7, 0.9, 5)
# These were tuned on benchmarks/real_genes. docs/methods/planning.md has the formulas.
_ROOM, _DOUBT = 3.0, 2 / 3


@dataclass(frozen=True)
class _LogScale:
    """Minus the log of a metric's distance from its best value, so that higher is better and has no end."""

    metric: Metric
    n_pilot: int

    def measured(self, values: Floats) -> Floats:
        return values

    def of(self, values: Any) -> Any:
        return -np.log(np.maximum(self.metric.shortfall(values), 1e-300))

    def back(self, scaled: Any) -> Any:
        return np.clip(self.metric.from_shortfall(np.exp(-scaled)), *self.metric.bounds)

    def slope(self, value: float) -> float:
        return max(float(self.metric.shortfall(value)), 1e-300)

    def at_best(self, scaled: Floats) -> Floats:
        return np.asarray(self.back(scaled))


class _ProbitScale(_LogScale):
    """For a share. One success and one mistake are added to the pilot's, which may be perfect."""

    def measured(self, values: Floats) -> Floats:
        return (self.n_pilot * values + 1) / (self.n_pilot + 2)

    def of(self, values: Any) -> Any:
        return ndtri(values)

    def back(self, scaled: Any) -> Any:
        return ndtr(scaled)

    def slope(self, value: float) -> float:
        return float(norm.pdf(ndtri(value)))

    def at_best(self, scaled: Floats) -> Floats:
        """The mistake that was added must not rule perfection out."""
        return np.asarray(np.clip(((self.n_pilot + 2) * ndtr(scaled) - 1) / self.n_pilot, ndtr(scaled), 1))


@dataclass(frozen=True, eq=False)
class Forecast:
    """The ``measured`` curve ends in the ``pilot``'s own figure, and is on the ``scale``, as these are.

    ``luck`` is that figure's standard error. ``room`` is what an endless training set would add if there is
    signal, of which ``belief`` is the chance. Its own error is a fixed share of it.
    """

    scale: _LogScale
    pilot: float
    sizes: Floats
    measured: Floats
    luck: float
    room: float
    belief: float
    chance: float  # or the metric's worst value, if it has none
    beats_chance: bool

    @classmethod
    def of(cls, splits: Stability, metric: Metric) -> "Forecast":
        n, mean = splits.n_samples, splits.mean(metric)
        scale = (_ProbitScale if metric.is_share else _LogScale)(metric, n)
        chance = metric.bounds[metric.is_loss] if metric.chance is None else metric.chance
        values, least = scale.measured(mean), float(scale.of(chance))
        own = max(float(np.interp(_LATE * n, splits.sizes, scale.of(values)).mean()), least)
        early = splits.sizes < _LATE.mean() * n
        rising = np.clip(isotonic_regression(scale.of(values)).x[early], least, own)
        slope, instability = scale.slope(splits.middle(values)), splits.middle(splits.instability())
        error = math.sqrt(splits.middle(splits.sample_variance(metric)) / n) / slope
        return cls(
            scale=scale,
            pilot=float(np.interp(_LATE * n, splits.sizes, mean).mean()),
            sizes=np.append(splits.sizes[early], _LATE.mean() * n),
            measured=np.append(rising, own),
            luck=math.sqrt(splits.cv_variance(metric)) / slope,
            room=_ROOM * instability * error + KEPT_RISE * splits.reading(metric).rise / slope,
            belief=float(ndtr(splits.signal())),
            chance=chance,
            beats_chance=splits.lack_of_signal() is None,
        )

    def estimate(self, n_train: Ints | float) -> Floats:
        return np.asarray(self.scale.back(self._centre(n_train)))

    def band(self, n_train: Ints) -> Band:
        """The estimates with their intervals, which reach to chance unless the pilot has beaten it."""
        scale, centre = self.scale, self._centre(n_train)
        reach = ndtri((1 + LEVEL) / 2) * np.hypot(self.luck, _DOUBT * self._gain(n_train))
        worst = (np.minimum if scale.metric.is_loss else np.maximum)(scale.back(centre - reach), self.chance)
        if scale.metric.chance is not None and not self.beats_chance:
            worst[:] = self.chance
        return Band(
            n_train, scale.back(centre), *(worst, scale.at_best(centre + reach))[:: scale.metric.direction]
        )

    def _centre(self, n_train: Ints | float) -> Floats:
        return np.asarray(np.interp(n_train, self.sizes, self.measured) + self.belief * self._gain(n_train))

    def _gain(self, n_train: Ints | float) -> Floats:
        """What is left to learn falls as 1/t."""
        return np.asarray(self.room * np.maximum(1 - self.sizes[-1] / np.asarray(n_train), 0))
