"""From what a cohort's splits show to Dobbin & Simon's three parts of a test set's error: A, V and B.

benchmarks/real_genes chooses the constants with whole cohorts left out. It tries arrays of them at once.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from cohortsplit.arrays import Floats, Ints

# The shares of the cohort at which neither side of a split is small.
_MIDDLE = np.linspace(0.5, 0.8, 7)
KEPT_RISE = 0.3


def middle(curve: Floats, sizes: Ints, n_samples: int) -> float:
    return float(np.interp(_MIDDLE * n_samples, sizes, curve).mean())


@dataclass(frozen=True, eq=False)
class Reading:
    """By size: the metric's ``mean``, with higher better, a test sample's ``variance``, and ``instability``.

    ``signal`` is how many standard errors the headline metric stands above chance.
    """

    sizes: Ints
    n_samples: int
    mean: Floats
    variance: Floats
    instability: Floats
    signal: float

    @property
    def middles(self) -> list[float]:
        return [
            middle(one, self.sizes, self.n_samples) for one in (self.mean, self.variance, self.instability)
        ]

    @property
    def rise(self) -> float:
        """What the cohort's last well-measured doubling of the training set added."""
        early, late = np.interp(_MIDDLE[-1] * self.n_samples / np.array([2, 1]), self.sizes, self.mean)
        return max(float(late - early), 0.0)


class GatedGain(NamedTuple):
    """Without signal every model is at chance, and A and B vanish."""

    kept_rise: float = KEPT_RISE
    unseen_rise: float = 4.0
    even_z: float = 3.8
    z_scale: float = 1.5

    def parts(self, seen: Reading) -> tuple[Floats, Floats, Floats]:
        n, sizes, (mean, variance, instability) = seen.n_samples, seen.sizes, seen.middles
        per_doubling = self.kept_rise * seen.rise + self.unseen_rise * instability * np.sqrt(variance / n)
        weight = ndtr((seen.signal - self.even_z) / self.z_scale)
        gap = np.maximum(per_doubling * np.log2(n / sizes), mean - seen.mean)
        spread = seen.instability * seen.variance * (1 / sizes - 1 / n)
        return weight * spread, seen.variance / (n - sizes), weight * gap**2


class SteadyGain(NamedTuple):
    """For the C-index. Real survival signals are weak but seldom absent, so a gate would only add noise."""

    share: float = 0.4
    least: float = 0.01

    def parts(self, seen: Reading) -> tuple[Floats, Floats, Floats]:
        n, sizes, (mean, variance, instability) = seen.n_samples, seen.sizes, seen.middles
        # A gain of over a standard error would show in the rise.
        unseen = np.minimum(
            (self.share * max(mean - 0.5, 0) + self.least) * instability**0.5, np.sqrt(variance / n)
        )
        gap = np.maximum(unseen, KEPT_RISE * seen.rise) * np.log2(n / sizes)
        return seen.instability * variance * (1 / sizes - 1 / n) / 2, variance / (n - sizes), gap**2


def error_model(metric: str) -> GatedGain | SteadyGain:
    return SteadyGain() if metric == "c_index" else GatedGain()
