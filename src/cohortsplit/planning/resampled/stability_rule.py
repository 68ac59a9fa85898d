"""From a cohort's resampled splits to a plan's curve and advice."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cohortsplit.arrays import Flags, Ints
from cohortsplit.errors import Notice
from cohortsplit.outcomes.intervals import UNDEFINED
from cohortsplit.outcomes.metric import Metric
from cohortsplit.planning import advice
from cohortsplit.planning.resampled.learning_curve import LearningCurve, choose_df, fit_learning_curve
from cohortsplit.planning.resampled.stability import ALL, Stability
from cohortsplit.planning.results import Band, Curve, Performance, ResampledCurve
from cohortsplit.results import Estimate

_LEAST_SHARE = 0.3
_CV_SHARE = 0.9
_SIGNIFICANT = 0.05
_LEAST_HELD = 0.075


@dataclass(frozen=True, eq=False)
class StabilityRule:
    """The default rule. ``df`` is the user's, or None."""

    splits: Stability
    metric: Metric
    df: float | None

    @cached_property
    def fit(self) -> LearningCurve:
        return self._fit(self.metric)

    @cached_property
    def curve(self) -> ResampledCurve:
        splits, own = self.splits, self.curve_of(ALL)
        measured = splits.experiment.metrics.get("auc")
        auc = splits.mean(measured) if measured else np.full(len(own.n_train), np.nan)
        parts = own.accuracy_variance, own.binomial_variance, own.squared_bias
        return ResampledCurve(
            own.n_train, own.error, *parts, self.metric.shortfall(splits.mean(self.metric)), auc
        )

    def curve_of(self, some: Ints | slice) -> Curve:
        """The curve from some of the splits."""
        spread, noise, bias = self.splits.parts(self.metric, some)
        if self.df is not None:
            fit = self._fit(self.metric, some)
            bias = (fit.error - fit.full_error) ** 2
        return Curve(self.splits.sizes, self.fit.error, spread, noise, bias)

    @cached_property
    def usable(self) -> Flags:
        """The sizes that may be recommended. Other models will be trained on them too, so none is tiny."""
        splits = self.splits
        return advice.workable(splits.sizes, splits.n_samples, splits.n_rare, _LEAST_SHARE)

    def fields(self) -> dict[str, Any]:
        """The fields of a ``Plan`` that follow from the splits."""
        splits, fields = self.splits, self._advise()
        n_train = fields["recommended_n_train"]
        performance = {key: self._performance(one, n_train) for key, one in splits.experiment.metrics.items()}
        accuracy, share = performance.get("accuracy"), 1 - n_train / splits.n_samples
        drift = splits.parts(self.metric)
        cv_drift = np.interp(_CV_SHARE * splits.n_samples, splits.sizes, drift[0] + drift[2])
        cv_rmse = math.sqrt(splits.cv_variance(self.metric) + cv_drift)
        return {
            "curve": self.curve,
            "smoother": self.fit.smoother,
            "df": float(self.fit.df),
            "design_effect": self._design_effect(self.metric),
            "auc": splits.middle(self.curve.raw_auc),
            "full_accuracy": accuracy.full if accuracy else math.nan,
            "expected_accuracy": accuracy.expected if accuracy else UNDEFINED,
            "performance": performance,
            "test_counts": splits.strata.apportion(round(share * splits.n_samples)),
            "cv_rmse": cv_rmse,
            "price": advice.price_in_words(
                self.metric.noun, fields["rmse"], cv_rmse, advice.spec_of(self.metric)
            ),
            **fields,
        }

    def _advise(self) -> dict[str, Any]:
        splits, n_samples = self.splits, self.splits.n_samples
        verdict = advice.verdict_on(n_samples, lack := splits.lack_of_signal())
        n_train, notices = advice.two_thirds(n_samples), list[Notice]()
        if verdict != "too_small":
            n_train, notices = self._choose(must_show=verdict == "split")
        expected = self._expected(self.metric, n_train)
        words = advice.in_words(
            verdict, n_samples, n_train, self.metric.noun, expected, advice.spec_of(self.metric)
        )
        if verdict == "no_signal":
            words = (
                f"{lack} If you still split, train on {n_train:,} samples and test on "
                f"{n_samples - n_train:,}: so weak a result needs a large test set."
            )
        if verdict != "split":
            notices.append(Notice(verdict, words))
        return {
            **advice.read_off(self.curve, n_samples, self.usable, splits.unit(self.metric)),
            "verdict": verdict,
            "advice": words,
            "recommended_n_train": n_train,
            "interval_width": expected.high - expected.low,
            "warnings": tuple(notices),
        }

    def _choose(self, *, must_show: bool) -> tuple[int, list[Notice]]:
        """The best usable size; or a near-optimal one, if only its test set can show the expected result."""
        splits = self.splits
        low, best, high = advice.near_optimal(self.curve, self.usable, splits.unit(self.metric))
        if not must_show:
            return int(splits.sizes[best]), []
        headline, chance = splits.headline, splits.chance
        expected = headline.from_shortfall(self._fits[headline.key].error)
        for place in sorted(range(low, high + 1), key=self.curve.mse.__getitem__):
            share = 1 - splits.sizes[place] / splits.n_samples
            if self.usable[place] and chance.p_value(expected[place], share) < _SIGNIFICANT:
                return int(splits.sizes[place]), []
        message = (
            f"A test set of {splits.n_samples - splits.sizes[best]:,} is too small to show that the expected "
            f"{headline.noun} of {expected[best]:{advice.spec_of(headline)}} beats chance, and so is every "
            "other good split's. Recruit more patients, or use nested cross-validation on all samples."
        )
        return int(splits.sizes[best]), [Notice("test_too_small", message)]

    def _fit(self, metric: Metric, some: Ints | slice = ALL) -> LearningCurve:
        splits, errors = self.splits, metric.shortfall(self.splits.values(metric)[some])
        mean, noise = errors.mean(axis=0), errors.std(axis=0, ddof=1) / len(errors) ** 0.5
        # A large cohort's last test sets are tiny, and their luck would set the end of the curve.
        held = 1 - splits.sizes / splits.n_samples
        if (tiny := held < _LEAST_HELD).any():
            mean[tiny] = np.average(mean, weights=held * (held < 2 * _LEAST_HELD))
        df = self.df or choose_df(splits.sizes, mean, noise, splits.unit(metric))
        return fit_learning_curve(splits.sizes, mean, splits.n_samples, df, np.ptp(metric.bounds))

    @cached_property
    def _fits(self) -> dict[str, LearningCurve]:
        metrics = self.splits.experiment.metrics
        return {key: self.fit if key == self.metric.key else self._fit(one) for key, one in metrics.items()}

    def _design_effect(self, metric: Metric) -> float:
        return self.splits.design_effect(metric)

    def _expected(self, metric: Metric, n_train: int) -> Estimate:
        splits, n_test = self.splits, self.splits.n_samples - n_train
        value = metric.from_shortfall(float(np.interp(n_train, splits.sizes, self._fits[metric.key].error)))
        if metric.key == "accuracy" and splits.experiment.truth.batches is None:
            return advice.expected_accuracy(value, n_test / self._design_effect(metric))
        return splits.expected_interval(metric, value, n_test)

    def _performance(self, metric: Metric, n_train: int) -> Performance:
        splits, fit = self.splits, self._fits[metric.key]
        values = metric.from_shortfall(fit.error)
        tests = zip(values, splits.n_samples - splits.sizes, strict=True)
        limits = np.array(
            [(one.low, one.high) for one in (splits.expected_interval(metric, *test) for test in tests)]
        )
        full, band = metric.from_shortfall(fit.full_error), Band(splits.sizes, values, *limits.T)
        return Performance(
            metric.noun, full, self._expected(metric, n_train), band, metric.best, advice.spec_of(metric)
        )
