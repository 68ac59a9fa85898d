"""The error curve from how far models trained on different splits disagree.

A cohort's own learning curve is mostly that cohort's luck. The disagreement between models is measured far
more exactly, and says how much of a score is still noise that more samples would remove.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import isotonic_regression

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError
from cohortsplit.jit import compiled
from cohortsplit.outcomes.intervals import clopper_pearson
from cohortsplit.outcomes.metric import Chance, Metric
from cohortsplit.outcomes.target import Stratification
from cohortsplit.planning.advice import spec_of
from cohortsplit.planning.resampled.error_model import Reading, error_model, middle
from cohortsplit.planning.resampled.experiment import Experiment, Resamples
from cohortsplit.planning.resampled.nested_splits import n_rare
from cohortsplit.results import Estimate

ALL = slice(None)
_MOST_INSTABILITY = 0.98
_LEAST_Z = 2
# A stratum shows its variance only in test sets that hold two of it.
_LEAST_HELD = 2.5


@dataclass(frozen=True, eq=False)
class Stability:
    """Reads any subset of the splits. Signal is judged by the kind's headline metric."""

    resamples: Resamples
    experiment: Experiment

    @property
    def sizes(self) -> Ints:
        return self.experiment.sizes

    @property
    def n_samples(self) -> int:
        return len(self.experiment.truth.target)

    @cached_property
    def n_rare(self) -> int:
        return n_rare(self.experiment.truth)

    @cached_property
    def strata(self) -> Stratification:
        return self.experiment.truth.target.stratification

    @cached_property
    def headline(self) -> Metric:
        return self.experiment.truth.kind.headline

    @cached_property
    def chance(self) -> Chance:
        """What useless predictions give for the headline metric."""
        metric, truth, value = self.headline, self.experiment.truth, self.headline.chance or 0.0
        if trials := self._trials[metric.key]:
            return Chance.normal(value, math.sqrt(value * (1 - value) / trials))
        known = metric.by_chance(truth.target, truth.patients) if truth.batches is None else None
        error = math.sqrt(self.middle(self.sample_variance(metric)) / self.n_samples)
        return known or Chance.normal(value, error or math.ulp(1), metric.direction)

    def values(self, metric: Metric) -> Floats:
        """By split and size. A test set on which it is undefined counts as the mean of its size's others."""
        values = self.resamples.values[metric.key]
        if not (undefined := ~np.isfinite(values)).any():
            return values
        if not (known := ~undefined.all(axis=0)).any():
            raise InputError(
                f"The {metric.noun} is undefined on every test set, so there is nothing to plan for.\n"
                "Choose another --metric or model, and check --batch and --horizon if you gave them."
            )
        means = np.mean(values[:, known], axis=0, where=~undefined[:, known])
        return np.where(undefined, np.interp(self.sizes, self.sizes[known], means), values)

    def mean(self, metric: Metric, splits: Ints | slice = ALL) -> Floats:
        return np.asarray(self.values(metric)[splits].mean(axis=0))

    def unit(self, metric: Metric) -> float:
        """What tolerances are shares of, so that the outcome's own unit changes no plan."""
        return 1.0 if metric.is_share else float(metric.shortfall(self.middle(self.mean(metric))))

    def middle(self, curve: Floats) -> float:
        return middle(curve, self.sizes, self.n_samples)

    def signal(self, splits: Ints | slice = ALL) -> float:
        """How many standard errors the headline metric stands above chance."""
        above = self.middle(self.mean(self.headline, splits)) - self.chance.value
        return self.headline.direction * above / self.chance.error

    def lack_of_signal(self) -> str | None:
        """Why the splits show no signal, if they do not."""
        if self.signal() > _LEAST_Z:
            return None
        metric, spec = self.headline, spec_of(self.headline)
        reached = np.clip(self.chance.value + metric.direction * _LEAST_Z * self.chance.error, *metric.bounds)
        return (
            f"The plan's classifier was not shown to beat chance: its {metric.noun} over the "
            f"resampled splits is {self.middle(self.mean(metric)):{spec}}, and labels unrelated to "
            f"expression reach {reached:{spec}} in a cohort of this size."
        )

    def instability(self, splits: Ints | slice = ALL) -> Floats:
        """The share of a held-out score's variance within its stratum that changes from split to split."""
        squares, counts = (part[self._detailed(splits)].sum(axis=0) for part in self._departures)
        raw = np.divide(squares, counts, out=np.zeros(len(counts)), where=counts > 0)
        # A size at which no sample was held out twice takes its value from the sizes below.
        raw[counts == 0] = raw[counts > 0].min(initial=_MOST_INSTABILITY)
        falling = isotonic_regression(raw, weights=(self.n_samples - self.sizes) ** 2.0, increasing=False).x
        return np.asarray(np.minimum(falling, _MOST_INSTABILITY))

    def design_effect(self, metric: Metric) -> float:
        """How many times patients' repeated samples inflate the metric's variance."""
        by_patient, by_sample = self.resamples.details[metric.key].sum(axis=(0, 1))
        return (
            max(float(by_patient / by_sample), 1.0)
            if by_sample and self.experiment.truth.groups is not None
            else 1.0
        )

    def measured_variance(self, metric: Metric, splits: Ints | slice = ALL) -> Floats:
        """The metric's variance on a test set, times that set's size."""
        own = self.resamples.details[metric.key][self._detailed(splits), :, 1].mean(axis=0)
        held = (self.n_samples - self.sizes) * self.strata.rare_share
        enough = max(int(np.count_nonzero(held >= _LEAST_HELD)), 1)
        own[enough:] = own[enough - 1]
        return np.asarray(own * self.design_effect(metric))

    def sample_variance(self, metric: Metric, splits: Ints | slice = ALL) -> Floats:
        """The same with one mistake added to a share, since a cohort with none does not prove perfection."""
        return (
            self.measured_variance(metric, splits)
            + metric.is_share * self.design_effect(metric) / self.n_samples
        )

    def expected_interval(self, metric: Metric, value: float, n_test: float) -> Estimate:
        """The 95% interval of a test set that shows this value."""
        if trials := self._trials[metric.key]:
            return clopper_pearson(float(value), trials * n_test / self.n_samples)
        effect, seen = self.design_effect(metric), metric.variance_at(self.middle(self.mean(metric)))
        variance = self.middle(self.measured_variance(metric)) / effect
        # A cohort without mistakes shows no variance, and a share's is the guide.
        ratio = variance / seen if variance > 0 and seen > 0 else 1.0
        return metric.expected_interval(
            float(value), metric.variance_at(value, ratio), max(n_test / effect, 1), self.strata
        )

    def reading(self, metric: Metric, splits: Ints | slice = ALL) -> Reading:
        mean, variance = metric.direction * self.mean(metric, splits), self.sample_variance(metric, splits)
        return Reading(
            self.sizes, self.n_samples, mean, variance, self.instability(splits), self.signal(splits)
        )

    def parts(self, metric: Metric, splits: Ints | slice = ALL) -> tuple[Floats, Floats, Floats]:
        return error_model(metric.key).parts(self.reading(metric, splits))

    def cv_variance(self, metric: Metric) -> float:
        """The variance of cross-validation on everyone. Each sample helps to predict the others, so a wholly
        unstable model has twice that of a test set of this size."""
        return (
            self.middle(self.sample_variance(metric)) * (1 + self.middle(self.instability())) / self.n_samples
        )

    @cached_property
    def _trials(self) -> dict[str, float | None]:
        return {key: self.experiment.truth.trials(metric) for key, metric in self.experiment.metrics.items()}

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
