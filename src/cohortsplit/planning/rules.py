"""From a cohort's resampled splits to a plan's curve and advice, under each variance estimator."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from cohortsplit.arrays import Flags, Ints
from cohortsplit.errors import Notice
from cohortsplit.outcomes.intervals import UNDEFINED
from cohortsplit.planning import advice
from cohortsplit.planning.estimators import CurveEstimator
from cohortsplit.planning.learning_curve import LearningCurve, choose_df, fit_learning_curve
from cohortsplit.planning.metrics import METRICS
from cohortsplit.planning.results import Band, Curve, Performance, ResampledCurve
from cohortsplit.planning.stability import ALL, Stability
from cohortsplit.results import Estimate

_LEAST_SHARE = 0.3
_CV_SHARE = 0.9
_SIGNIFICANT = 0.05


@dataclass(frozen=True, eq=False)
class StabilityRule:
    """The default rule. ``df`` is the user's, or None."""

    splits: Stability
    metric: str
    df: float | None

    @cached_property
    def fit(self) -> LearningCurve:
        return self._fit(self.metric)

    @cached_property
    def curve(self) -> ResampledCurve:
        splits, own = self.splits, self.curve_of(ALL)
        auc = splits.mean("auc") if "auc" in splits.chances else np.full(len(own.n_train), np.nan)
        parts = own.accuracy_variance, own.binomial_variance, own.squared_bias
        return ResampledCurve(own.n_train, own.error, *parts, 1 - splits.mean(self.metric), auc)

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
        return advice.workable(splits.sizes, splits.n_samples, splits.outcome.n_rare, _LEAST_SHARE)

    def fields(self, shown: tuple[str, ...]) -> dict[str, Any]:
        """The fields of a ``Plan`` that follow from the splits. It describes the ``shown`` metrics too."""
        splits, fields = self.splits, self._advise()
        n_train, keys = fields["recommended_n_train"], dict.fromkeys((self.metric, *shown))
        performance = {key: self._performance(key, n_train) for key in keys}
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
            "test_counts": splits.outcome.apportion(round(share * splits.n_samples)),
            "cv_rmse": cv_rmse,
            "price": advice.price_in_words(METRICS[self.metric].noun, fields["rmse"], cv_rmse),
            **fields,
        }

    def _advise(self) -> dict[str, Any]:
        splits, n_samples = self.splits, self.splits.n_samples
        verdict = advice.verdict_on(n_samples, lack := splits.lack_of_signal())
        n_train, notices = advice.two_thirds(n_samples), list[Notice]()
        if verdict != "too_small":
            n_train, notices = self._choose(must_show=verdict == "split")
        expected = self._expected(self.metric, n_train)
        words = advice.in_words(verdict, n_samples, n_train, METRICS[self.metric].noun, expected)
        if verdict == "no_signal":
            words = (
                f"{lack} If you still split, train on {n_train:,} samples and test on "
                f"{n_samples - n_train:,}: so weak a result needs a large test set."
            )
        if verdict != "split":
            notices.append(Notice(verdict, words))
        return {
            **advice.read_off(self.curve, n_samples, self.usable),
            "verdict": verdict,
            "advice": words,
            "recommended_n_train": n_train,
            "interval_width": expected.high - expected.low,
            "warnings": tuple(notices),
        }

    def _choose(self, *, must_show: bool) -> tuple[int, list[Notice]]:
        """The best usable size; or a near-optimal one, if only its test set can show the expected result."""
        splits = self.splits
        low, best, high = advice.near_optimal(self.curve, self.usable)
        if not must_show:
            return int(splits.sizes[best]), []
        expected, chance = 1 - self._fits(splits.headline).error, splits.chances[splits.headline]
        for place in sorted(range(low, high + 1), key=self.curve.mse.__getitem__):
            share = 1 - splits.sizes[place] / splits.n_samples
            if self.usable[place] and chance.p_value(expected[place], share) < _SIGNIFICANT:
                return int(splits.sizes[place]), []
        message = (
            f"A test set of {splits.n_samples - splits.sizes[best]:,} is too small to show that the expected "
            f"{METRICS[splits.headline].noun} of {expected[best]:.2f} beats chance, and so is every other "
            "good split's. Recruit more patients, or use nested cross-validation on all samples."
        )
        return int(splits.sizes[best]), [Notice("test_too_small", message)]

    def _fit(self, key: str, some: Ints | slice = ALL) -> LearningCurve:
        sizes, errors = self.splits.sizes, 1 - self.splits.resamples.values[key][some]
        mean, noise = errors.mean(axis=0), errors.std(axis=0, ddof=1) / len(errors) ** 0.5
        return fit_learning_curve(
            sizes, mean, self.splits.n_samples, self.df or choose_df(sizes, mean, noise)
        )

    @cached_property
    def _fitted(self) -> dict[str, LearningCurve]:
        return {self.metric: self.fit}

    def _fits(self, key: str) -> LearningCurve:
        if key not in self._fitted:
            self._fitted[key] = self._fit(key)
        return self._fitted[key]

    def _design_effect(self, key: str) -> float:
        return self.splits.design_effect(key)

    def _expected(self, key: str, n_train: int) -> Estimate:
        splits = self.splits
        value = 1 - float(np.interp(n_train, splits.sizes, self._fits(key).error))
        if key == "accuracy" and splits.outcome.batches is None:
            return advice.expected_accuracy(value, (splits.n_samples - n_train) / self._design_effect(key))
        return splits.expected_interval(key, value, splits.n_samples - n_train)

    def _performance(self, key: str, n_train: int) -> Performance:
        splits, fit = self.splits, self._fits(key)
        tests = zip(1 - fit.error, splits.n_samples - splits.sizes, strict=True)
        limits = np.array(
            [(one.low, one.high) for one in (splits.expected_interval(key, *test) for test in tests)]
        )
        band = Band(splits.sizes, 1 - fit.error, *limits.T)
        return Performance(METRICS[key].noun, 1 - fit.full_error, self._expected(key, n_train), band)


class _Corrected(StabilityRule):
    """The curve and the size of an estimator that reads the learning curve alone."""

    variance: ClassVar[str] = "corrected"

    @cached_property
    def _estimator(self) -> CurveEstimator:
        splits = self.splits
        patients = splits.outcome.patient_counts
        return CurveEstimator(
            splits.resamples, splits.sizes, splits.n_samples, patients, self.variance, self.df
        )

    @cached_property
    def fit(self) -> LearningCurve:
        return self._estimator.learning_curve()

    @cached_property
    def curve(self) -> ResampledCurve:
        return self._estimator.curve()

    def curve_of(self, some: Ints | slice) -> Curve:
        return self._estimator.curve(some)

    def _design_effect(self, key: str) -> float:
        return self._estimator.design_effect

    def _advise(self) -> dict[str, Any]:
        outcome = self.splits.outcome
        return advice.advise(
            self.curve,
            self.splits.n_samples,
            n_rare=outcome.n_rare,
            lacks_signal=self.splits.lack_of_signal(),
            design_effect=self._estimator.design_effect,
        )


class _Bootstrap(_Corrected):
    variance = "bootstrap"


RULES: dict[str, type[StabilityRule]] = {
    "stability": StabilityRule,
    "corrected": _Corrected,
    "bootstrap": _Bootstrap,
}
