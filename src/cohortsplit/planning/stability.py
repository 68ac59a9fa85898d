"""The error curve from how far models trained on different splits disagree.

A cohort's own learning curve is mostly that cohort's luck. The disagreement between models is measured far
more exactly, and says how much of a score is still noise that more samples would remove.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtr

from cohortsplit.arrays import Floats, Ints
from cohortsplit.jit import compiled
from cohortsplit.outcomes.intervals import clopper_pearson
from cohortsplit.planning.metrics import CHANCES, METRICS, Chance, chance_of
from cohortsplit.planning.outcome import Outcome
from cohortsplit.planning.resampling import Resamples
from cohortsplit.results import Estimate

ALL = slice(None)
# The shares of the cohort at which neither side of a split is small.
MIDDLE = np.linspace(0.5, 0.8, 7)
# These were tuned on benchmarks/real_genes and benchmarks/regret. docs/methods/planning.md has the formulas.
KEPT_RISE, _UNSEEN_RISE, _EVEN_Z, _Z_SCALE = 0.3, 4.0, 3.8, 1.5
_MOST_INSTABILITY = 0.98
_LEAST_Z = 2
# A stratum shows its variance only in test sets that hold two of it.
_LEAST_HELD = 2.5


@dataclass(frozen=True, eq=False)
class Stability:
    """Reads any subset of the splits. ``headline`` names the metric by which signal is judged."""

    resamples: Resamples
    sizes: Ints
    outcome: Outcome
    headline: str

    @property
    def n_samples(self) -> int:
        return len(self.outcome.strata)

    @cached_property
    def chances(self) -> dict[str, Chance]:
        return {key: chance_of(key, self.outcome) for key in self.resamples.values if key in CHANCES}

    def mean(self, key: str, splits: Ints | slice = ALL) -> Floats:
        return np.asarray(self.resamples.values[key][splits].mean(axis=0))

    def middle(self, curve: Floats) -> float:
        return float(np.interp(MIDDLE * self.n_samples, self.sizes, curve).mean())

    def signal(self, splits: Ints | slice = ALL) -> float:
        """How many standard errors the headline metric stands above chance."""
        chance = self.chances[self.headline]
        return (self.middle(self.mean(self.headline, splits)) - chance.value) / chance.error

    def lack_of_signal(self) -> str | None:
        """Why the splits show no signal, if they do not."""
        if self.signal() > _LEAST_Z:
            return None
        chance = self.chances[self.headline]
        return (
            f"The plan's classifier was not shown to beat chance: its {METRICS[self.headline].noun} over the "
            f"resampled splits is {self.middle(self.mean(self.headline)):.2f}, and labels unrelated to "
            f"expression reach {min(chance.value + _LEAST_Z * chance.error, 1):.2f} in a cohort of this size."
        )

    def instability(self, splits: Ints | slice = ALL) -> Floats:
        """The share of a held-out score's variance within its stratum that changes from split to split."""
        squares, counts = (part[self._detailed(splits)].sum(axis=0) for part in self._departures)
        raw = np.divide(squares, counts, out=np.zeros(len(counts)), where=counts > 0)
        # A size at which no sample was held out twice takes its value from the sizes below.
        raw[counts == 0] = raw[counts > 0].min(initial=_MOST_INSTABILITY)
        falling = isotonic_regression(raw, weights=(self.n_samples - self.sizes) ** 2.0, increasing=False).x
        return np.asarray(np.minimum(falling, _MOST_INSTABILITY))

    def design_effect(self, key: str) -> float:
        """How many times patients' repeated samples inflate the metric's variance."""
        by_patient, by_sample = self.resamples.details[key].sum(axis=(0, 1))
        return (
            max(float(by_patient / by_sample), 1.0) if by_sample and self.outcome.groups is not None else 1.0
        )

    def measured_variance(self, key: str, splits: Ints | slice = ALL) -> Floats:
        """The metric's variance on a test set, times that set's size."""
        own = self.resamples.details[key][self._detailed(splits), :, 1].mean(axis=0)
        held = (self.n_samples - self.sizes) * self.outcome.rare_share
        enough = max(int(np.count_nonzero(held >= _LEAST_HELD)), 1)
        own[enough:] = own[enough - 1]
        return np.asarray(own * self.design_effect(key))

    def sample_variance(self, key: str, splits: Ints | slice = ALL) -> Floats:
        """The same with one mistake added, since a cohort without any does not prove perfection."""
        return self.measured_variance(key, splits) + self.design_effect(key) / self.n_samples

    def expected_interval(self, key: str, value: float, n_test: float) -> Estimate:
        """The 95% interval of a test set that shows this value. Its variance follows value (1 - value)."""
        if self.outcome.batches is not None:
            return clopper_pearson(float(value), self.outcome.worth(key) * n_test / self.n_samples)
        effect, seen = self.design_effect(key), self.middle(self.mean(key))
        variance = self.middle(self.measured_variance(key)) / effect
        # A cohort without mistakes shows no variance, and a share's is the guide.
        ratio = variance / (seen * (1 - seen)) if variance > 0 and 0 < seen < 1 else 1.0
        n_independent, rare_share = max(n_test / effect, 1), self.outcome.rare_share
        return METRICS[key].interval(float(value), ratio * value * (1 - value), n_independent, rare_share)

    def parts(self, key: str, splits: Ints | slice = ALL) -> tuple[Floats, Floats, Floats]:
        """Dobbin & Simon's A, V and B. Without signal every model is at chance, and A and B vanish."""
        n, sizes = self.n_samples, self.sizes
        variance, instability = self.sample_variance(key, splits), self.instability(splits)
        unseen = self.middle(instability) * np.sqrt(self.middle(variance) / n)
        per_doubling = KEPT_RISE * self.rise(key, splits) + _UNSEEN_RISE * unseen
        weight = ndtr((self.signal(splits) - _EVEN_Z) / _Z_SCALE)
        curve = self.mean(key, splits)
        gap = np.maximum(per_doubling * np.log2(n / sizes), self.middle(curve) - curve)
        spread = instability * variance * (1 / sizes - 1 / n)
        return weight * spread, variance / (n - sizes), weight * gap**2

    def rise(self, key: str, splits: Ints | slice = ALL) -> float:
        """What the cohort's last well-measured doubling of the training set added."""
        ends = MIDDLE[-1] * self.n_samples / np.array([2, 1])
        early, late = np.interp(ends, self.sizes, self.mean(key, splits))
        return max(float(late - early), 0.0)

    def cv_variance(self, key: str) -> float:
        """The variance of cross-validation on everyone. Each sample helps to predict the others, so a wholly
        unstable model has twice that of a test set of this size."""
        return self.middle(self.sample_variance(key)) * (1 + self.middle(self.instability())) / self.n_samples

    def _detailed(self, splits: Ints | slice) -> Ints | slice:
        if isinstance(splits, slice):
            return splits
        among = splits[splits < len(self.resamples.details["residuals"])]
        return among if len(among) else ALL

    @cached_property
    def _departures(self) -> tuple[Floats, Floats]:
        return _split_departures(self.resamples.details["residuals"])


@compiled
def _split_departures(residuals: np.ndarray) -> tuple[Floats, Floats]:
    """By split and size: squared departures from each sample's mean over splits, and their freedom."""
    n_splits, n_sizes, n_samples, n_columns = residuals.shape
    squares, freedom = np.zeros((n_splits, n_sizes)), np.zeros((n_splits, n_sizes))
    for size in range(n_sizes):
        sums, counts = np.zeros((n_samples, n_columns)), np.zeros(n_samples)
        for split in range(n_splits):
            for i in range(n_samples):
                if not np.isnan(residuals[split, size, i, 0]):
                    counts[i] += 1
                    for column in range(n_columns):
                        sums[i, column] += residuals[split, size, i, column]
        for split in range(n_splits):
            for i in range(n_samples):
                if not np.isnan(residuals[split, size, i, 0]):
                    freedom[split, size] += 1 - 1 / counts[i]
                    for column in range(n_columns):
                        squares[split, size] += (
                            residuals[split, size, i, column] - sums[i, column] / counts[i]
                        ) ** 2
    return squares, freedom
