"""R², the errors' sizes, the correlation and the calibration slope."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import ClassVar

import numpy as np
from scipy.special import ndtri

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.continuous.inference import Design, centred, log_ratio, skewness, slope
from cohortsplit.outcomes.continuous.values import Values
from cohortsplit.outcomes.intervals import UNDEFINED
from cohortsplit.outcomes.metric import CV_VARIANCE_FACTOR, Difference, Metric, Repeats, untestable
from cohortsplit.outcomes.stratified import Stratified
from cohortsplit.outcomes.target import HeldOut, Predicted, Stratification, Target
from cohortsplit.outcomes.wald import Wald
from cohortsplit.results import Estimate

_N_UNSEEN = 3  # This, and the cautions that `_unseen` is given, were chosen by simulation.


@dataclass(frozen=True, eq=False)
class Figure(Stratified):
    """A figure with an interval and a test against chance of its own, since it is no share of trials."""

    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    n_cells: int = 1

    @property
    def interval(self) -> Estimate:
        return Estimate(self.value, self.low, self.high)

    def p_value(self, chance: float) -> float:
        return self.p

    def minus(self, other: Stratified, patients: Ints) -> tuple[Estimate, float]:
        """Both figures are of one form: a sum over the samples, divided by the total of ``leverage``."""
        gain, compared = self.value - other.value, self.leverage > 0
        design = Design(patients[compared | (self.n_cells == 1)], self.n_cells)
        terms = np.array([self.influence - other.influence + gain * self.leverage, self.leverage])
        found = design.jackknife(np.divide, design.sums(*terms[:, compared | (self.n_cells == 1)]))
        if not found.error > 1e-8:  # No variance shows that the sample is too small, not that it is exact.
            result = untestable(round(gain, 8))
            return result.difference, result.p_value
        return Estimate(gain, *found.limits), found.p_value(0)


@dataclass(frozen=True, eq=False)
class Pairing:
    """Outcomes and predictions of the samples that count. In cells, both are less their cell's means."""

    y: Floats
    predicted: Floats
    design: Design
    rows: Ints
    n_samples: int
    in_cells: bool

    @classmethod
    def of(
        cls, target: Values, predicted: Predicted, patients: Ints, cells: Ints | None, factor: float
    ) -> "Pairing":
        y, score, rows = target.values, predicted.score, np.arange(len(target))
        if cells is None:
            return cls(y, score, Design(patients, 1, factor), rows, len(y), False)
        rows = np.flatnonzero(np.bincount(cells)[cells] > 1)
        design = Design(patients[rows], len(np.unique(cells[rows])), factor)
        return cls(centred(y, cells)[rows], centred(score, cells)[rows], design, rows, len(y), True)

    def standardised(self) -> tuple[Floats, Floats, float]:
        """Both about their means and in their own sds, and the first sd over the second. NaN if one is 0."""
        y, x = (centred(values, np.zeros(len(values), np.intp)) for values in (self.y, self.predicted))
        sd_y, sd_x = float(y.std()) or 1.0, float(x.std()) or math.nan
        return y / sd_y, x / sd_x, sd_y / sd_x

    def figure(
        self, limits: Iterable[float], influence: Floats, leverage: Floats, p: float = math.nan
    ) -> Figure:
        """``limits`` is the figure, and then its interval."""
        (value, low, high), parts = map(float, limits), np.zeros((2, self.n_samples))
        if math.isnan(value):
            return Figure.undefined(self.n_samples)  # type: ignore[return-value]
        parts[:, self.rows] = influence, leverage
        size = float(len(np.unique(self.design.patients)))
        return Figure(value, size, parts[0], parts[1], low, high, p, self.design.n_fitted)


@dataclass(frozen=True)
class ContinuousMetric(Metric):
    """A subclass writes `_figure`, which serves a test set, cross-validation and batches alike."""

    @abstractmethod
    def _figure(self, pairing: Pairing) -> Figure: ...

    def figure(
        self,
        target: Values,
        predicted: Predicted,
        patients: Ints,
        cells: Ints | None = None,
        factor: float = 1,
    ) -> Stratified:
        """The figure with its interval and test, within ``cells`` if there are any."""
        pairing = Pairing.of(target, predicted, patients, cells, factor)
        return self._figure(pairing) if len(pairing.y) else Figure.undefined(len(target))

    def value(self, target: Values, predicted: Predicted) -> float:
        return self.figure(target, predicted, np.arange(len(target))).value

    def influence(self, target: Values, predicted: Predicted) -> Floats:
        return self.figure(target, predicted, np.arange(len(target))).influence

    def tested(self, target: Values, predicted: Predicted, patients: Ints) -> Estimate:
        return self.figure(target, predicted, patients).interval

    def within(self, target: Values, predicted: Predicted, patients: Ints, batches: Ints) -> Stratified:
        return self.figure(target, predicted, patients, None if self.is_loss else batches)

    def compared(self, target: Values, first: Predicted, second: Predicted, patients: Ints) -> Difference:
        ours, theirs = (self.figure(target, one, patients) for one in (first, second))
        return Difference.of(*ours.minus(theirs, patients))

    def over_folds(self, target: Target, folds: Sequence[HeldOut]) -> float:
        return self.cross_validated(target, [folds], np.arange(len(target))).estimate

    def cross_validated(self, target: Target, repeats: Repeats, patients: Ints) -> Estimate:
        return self.cross_validated_within(target, repeats, patients, None)

    def cross_validated_within(
        self, target: Target, repeats: Repeats, patients: Ints, batches: Ints | None
    ) -> Estimate:
        """The mean over repeats of the figure for all folds together, and of its limits."""
        found = []
        for folds in repeats:
            held = HeldOut.pooled(folds)
            cells = None if batches is None else batches[held.rows]
            if self.ranks:  # A fold's training mean falls as its held-out mean rises, whatever the genes.
                fold_of = np.repeat(np.arange(len(folds)), [len(fold.rows) for fold in folds])
                cells = fold_of if cells is None else cells * len(folds) + fold_of
            part = target.take(held.rows)
            assert isinstance(part, Values)
            figure = self.figure(part, held.predicted, patients[held.rows], cells, CV_VARIANCE_FACTOR)
            found += [astuple(figure.interval)] * bool(figure.size)
        return Estimate(*np.mean(found, axis=0).tolist()) if found else UNDEFINED


def _unseen(errors: Floats, sums: Floats, caution: float) -> float:
    """The part of a patient whom the sample may have missed: the worst of ``sums``, and more if it is skewed.

    Most of a skewed error's square lies in rare patients. A sample without one shows neither the true mean
    nor its own uncertainty, so the limit on the bad side allows for one.
    """
    return float(sums.max()) * (1 + caution * min(skewness(errors), 1.5) / math.sqrt(max(len(sums), 30)))


@dataclass(frozen=True)
class RSquared(ContinuousMetric):
    """1 less the squared error over that of predicting ``mean``, or within batches each batch's own mean."""

    mean: float = math.nan

    def _figure(self, pairing: Pairing) -> Figure:
        errors, gaps = pairing.y - pairing.predicted, pairing.y - (0 if pairing.in_cells else self.mean)
        top, bottom = errors**2, gaps**2
        if not bottom.sum() > 0:
            return pairing.figure([math.nan] * 3, top, bottom)
        sums = pairing.design.sums(top, bottom)
        found, total = pairing.design.jackknife(log_ratio, sums), bottom.sum()
        high, low = 1 - np.exp(np.minimum(found.limits, 50))
        if low > 0:  # The mean misses an unseen patient as far as the model does, which cannot turn the sign.
            low *= total / (total + _N_UNSEEN * _unseen(errors, sums[0], 6))
        ratio = top.sum() / total
        limits = round(1 - ratio, 12) + 0.0, low, high
        return pairing.figure(limits, (ratio * bottom - top) / total, bottom / total, found.p_value(0))

    def expected_interval(
        self, value: float, variance: float, n_test: float, strata: Stratification
    ) -> Estimate:
        """As `_figure` forms it, for normal errors."""
        if not (variance > 0 and value < 1):
            return Estimate(value, value, value)
        found = Wald(math.log(1 - value), math.sqrt(variance / n_test) / (1 - value), max(n_test - 1, 2))
        high, low = (1 - np.exp(np.minimum(found.limits, 50))).tolist()
        worst = float(ndtri(0.5 / (n_test + 1))) ** 2 * (1 + 12 / max(n_test, 30))
        return Estimate(value, min(low, low * n_test / (n_test + _N_UNSEEN * worst * (1 - value))), high)


@dataclass(frozen=True)
class MeanError(ContinuousMetric):
    """The root mean squared error if ``power`` is 2, and the mean absolute error if it is 1."""

    is_loss: ClassVar[bool] = True

    power: int = 2

    def _figure(self, pairing: Pairing) -> Figure:
        errors, design = pairing.y - pairing.predicted, pairing.design
        sizes, shares = np.abs(errors) ** self.power, np.full(len(errors), 1 / len(errors))
        if not (mean := sizes.mean()):
            return pairing.figure([0, math.nan, math.nan], sizes, shares)
        sums = design.sums(sizes / mean, np.ones(len(sizes)))
        # Cross-validation's doubled variance is allowance enough for the skew.
        caution = 12 if self.power == 2 and design.factor == 1 else 0
        unseen = [_unseen(errors, sums[0], caution), sums[1, sums[0].argmax()]]
        seen, cautious = (design.jackknife(log_ratio, one) for one in (sums, np.column_stack([sums, unseen])))
        logs = np.minimum([0, seen.limits[0], np.maximum(seen.limits[1], cautious.limits[1])], 50)
        limits = (mean * np.exp(logs)) ** (1 / self.power)
        return pairing.figure(limits, limits[0] * (sizes / mean - 1) * shares / self.power, shares)


@dataclass(frozen=True)
class Correlation(ContinuousMetric):
    """Pearson's, with its interval on Fisher's scale."""

    ranks: ClassVar[bool] = True

    def _figure(self, pairing: Pairing) -> Figure:
        y, x, _ = pairing.standardised()

        def fisher(n: Floats, x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats) -> Floats:
            r = (xy - x * y / n) / np.sqrt((xx - x * x / n) * (yy - y * y / n))
            return np.arctanh(np.clip(r, 1e-15 - 1, 1 - 1e-15))

        shares = np.full(len(y), 1 / len(y))
        found = pairing.design.jackknife(
            fisher, pairing.design.sums(shares * len(y), x, y, x * x, y * y, x * y)
        )
        # Without one of three patients the other two lie on a line, which says nothing of the variance.
        limits = np.tanh([found.value, *(found.limits if found.freedom > 2 else [math.nan] * 2)])
        return pairing.figure(limits, (x * y - limits[0] * (x * x + y * y) / 2) * shares, shares)


@dataclass(frozen=True)
class CalibrationSlope(ContinuousMetric):
    """Of the outcome on the prediction. Under 1 the predictions are too extreme, and over 1 too alike."""

    ranks: ClassVar[bool] = True

    def _figure(self, pairing: Pairing) -> Figure:
        y, x, ratio = pairing.standardised()
        found = slope(y, x, pairing.design)
        limits = ratio * np.array([found.value, *found.limits])
        return pairing.figure(limits, ratio * x * (y - found.value * x) / len(y), x * x / len(y))
