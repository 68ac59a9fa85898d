"""The three parts of the mean squared error, estimated from a cohort's resampled splits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cohortsplit.features.matrix import Floats, Ints
from cohortsplit.planning.learning_curve import LearningCurve, choose_df, fit_learning_curve
from cohortsplit.planning.resampling import Resamples
from cohortsplit.planning.results import ResampledCurve

VARIANCES = ("corrected", "bootstrap")


@dataclass(frozen=True, eq=False)
class CurveEstimator:
    """Turns any subset of the splits into a curve. ``df`` is the user's, or None to follow the rule."""

    resamples: Resamples
    sizes: Ints
    y: Ints
    variance: str
    df: float | None

    @cached_property
    def design_effect(self) -> float:
        by_patient, by_sample = self.resamples.clustering.sum(axis=0)
        return max(float(by_patient / by_sample), 1.0) if by_sample else 1.0

    @cached_property
    def _df(self) -> float:
        error = self.resamples.error
        return self.df or choose_df(
            self.sizes, error.mean(axis=0), error.std(axis=0, ddof=1) / len(error) ** 0.5
        )

    def learning_curve(self, splits: Ints | slice = slice(None)) -> LearningCurve:
        return fit_learning_curve(
            self.sizes, self.resamples.error[splits].mean(axis=0), len(self.y), self._df
        )

    def curve(self, splits: Ints | slice = slice(None)) -> ResampledCurve:
        r, n = self.resamples, len(self.y)
        fit = self.learning_curve(splits)
        binomial = fit.error * (1 - fit.error) / (n - self.sizes)
        if self.variance == "bootstrap":
            total = r.bootstrap_error[splits].var(axis=0, ddof=1)
            binomial = np.minimum(binomial, total)
            accuracy = total - binomial
        else:
            accuracy = np.maximum(r.error[splits].var(axis=0, ddof=1) - binomial * self.sizes / n, 0)
        bias: Floats = (fit.error - fit.full_error) ** 2
        return ResampledCurve(
            self.sizes,
            fit.error,
            accuracy,
            binomial,
            bias,
            r.error[splits].mean(axis=0),
            r.auc[splits].mean(axis=0),
        )
