"""Dobbin & Simon's own estimator of the error curve, for the accuracy of two classes."""

from functools import cached_property
from typing import Any

import numpy as np

from cohortsplit.arrays import Ints
from cohortsplit.outcomes.metric import Metric
from cohortsplit.planning import advice
from cohortsplit.planning.resampled.learning_curve import LearningCurve, choose_df, fit_learning_curve
from cohortsplit.planning.resampled.stability import ALL
from cohortsplit.planning.resampled.stability_rule import StabilityRule
from cohortsplit.planning.results import ResampledCurve


class BootstrapRule(StabilityRule):
    """The paper estimates A + V as one. V is told apart only to be shown."""

    @cached_property
    def fit(self) -> LearningCurve:
        return self._learning_curve(ALL)

    @cached_property
    def curve(self) -> ResampledCurve:
        return self.curve_of(ALL)

    def curve_of(self, some: Ints | slice) -> ResampledCurve:
        splits, values, fit = self.splits, self.splits.resamples.values, self._learning_curve(some)
        total = values["bootstrap_error"][some].var(axis=0, ddof=1)
        noise = (
            fit.error * (1 - fit.error) * self._design_effect(self.metric) / (splits.n_samples - splits.sizes)
        )
        binomial, bias = np.minimum(noise, total), (fit.error - fit.full_error) ** 2
        raw = (values[key][some].mean(axis=0) for key in ("error", "auc"))
        return ResampledCurve(splits.sizes, fit.error, total - binomial, binomial, bias, *raw)

    def _learning_curve(self, some: Ints | slice) -> LearningCurve:
        errors = self.splits.resamples.values["error"][some].mean(axis=0)
        return fit_learning_curve(self.splits.sizes, errors, self.splits.n_samples, self._df)

    @cached_property
    def _df(self) -> float:
        error = self.splits.resamples.values["error"]
        noise = error.std(axis=0, ddof=1) / len(error) ** 0.5
        return self.df or choose_df(self.splits.sizes, error.mean(axis=0), noise)

    def _design_effect(self, metric: Metric) -> float:
        by_patient, by_sample = self.splits.resamples.values["clustering"].sum(axis=0)
        return max(float(by_patient / by_sample), 1.0) if by_sample else 1.0

    def _advise(self) -> dict[str, Any]:
        splits, effect = self.splits, self._design_effect(self.metric)
        return advice.advise(
            self.curve,
            splits.n_samples,
            n_rare=splits.n_rare,
            lacks_signal=splits.lack_of_signal(),
            design_effect=effect,
        )
