"""Metrics that count a small class like a large one. A class without samples is left out of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import ClassVar

import numpy as np
from scipy.special import stdtrit

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.outcomes.binary.metrics import Auc, MeanSensitivity, RightCalls, Share
from cohortsplit.outcomes.classes import Classes
from cohortsplit.outcomes.intervals import TAIL, UNDEFINED, clopper_pearson
from cohortsplit.outcomes.metric import CV_VARIANCE_FACTOR, Metric, Repeats
from cohortsplit.outcomes.stratified import Stratified, called_classes
from cohortsplit.outcomes.target import LEAST_PROBABILITY, HeldOut, Predicted, Stratification
from cohortsplit.results import Estimate

SENSITIVITY, AUC = Share("sensitivity", "Sensitivity"), Auc("auc", "AUC")
_N_SHUFFLES = 9999
_BLOCK = 1_000_000  # labels shuffled at a time


def against_the_rest(target: Classes, predicted: Predicted, code: int) -> tuple[Classes, Predicted]:
    """One class as the positive one of two."""
    return _one_class(target, code), _one_column(predicted, code)


def _one_class(target: Classes, code: int) -> Classes:
    return Classes((target.codes == code).astype(np.intp), np.arange(2))


def _one_column(predicted: Predicted, code: int) -> Predicted:
    return Predicted(predicted.score[:, code], predicted.is_called(code).astype(np.intp))


@dataclass(frozen=True)
class _MeanOverClasses(Metric):
    """The mean of a two-class metric, each class against the rest.

    The classes' own limits add in squares (Zou and Donner, 2008), each datum counting in ``_shared`` of them.
    """

    _each: ClassVar[Metric]
    _shared: ClassVar[int]

    def _mean(self, estimates: Sequence[Estimate]) -> Estimate:
        """A class of one patient has no limits of its own, and counts as a single trial."""
        bounded = (clopper_pearson(one.estimate, 1) if math.isnan(one.low) else one for one in estimates)
        middle, low, high = np.array([astuple(one) for one in bounded]).T
        below, above = (
            math.sqrt(self._shared * np.mean((middle - end) ** 2) / len(middle)) for end in (low, high)
        )
        mean = float(middle.mean())
        return Estimate(mean, *np.clip([mean - below, mean + above], 0, 1).tolist())

    def value(self, target: Classes, predicted: Predicted) -> float:
        figures = [self._each.value(*against_the_rest(target, predicted, k)) for k in np.unique(target.codes)]
        return float(np.mean(figures)) if len(figures) > 1 else math.nan

    def tested(self, target: Classes, predicted: Predicted, patients: Ints) -> Estimate:
        each = [
            self._each.tested(*against_the_rest(target, predicted, k), patients)
            for k in np.unique(target.codes)
        ]
        return self._mean(each) if len(each) > 1 else UNDEFINED

    def cross_validated(self, target: Classes, repeats: Repeats, patients: Ints) -> Estimate:
        def each() -> Iterator[Estimate]:
            for k in np.unique(target.codes):
                own = [[HeldOut(f.rows, _one_column(f.predicted, k)) for f in folds] for folds in repeats]
                yield self._each.cross_validated(_one_class(target, k), own, patients)

        return self._mean(list(each()))


@dataclass(frozen=True)
class BalancedAccuracy(_MeanOverClasses, MeanSensitivity):
    """The mean of the classes' sensitivities."""

    _each, _shared = SENSITIVITY, 1

    def expected_interval(
        self, value: float, variance: float, n_test: float, strata: Stratification
    ) -> Estimate:
        """As `tested` forms it. A small class has wide limits, even if it is never called wrongly."""
        sizes = np.maximum(n_test * strata.counts / len(strata.codes), 1)
        return self._mean([clopper_pearson(value, size) for size in sizes])


@dataclass(frozen=True)
class MeanAuc(_MeanOverClasses):
    """The mean of each class's AUC against the rest."""

    _each, _shared = AUC, 2  # A pair of samples is in the AUCs of both their classes.
    ranks = needs_probability = True

    def within(self, target: Classes, predicted: Predicted, patients: Ints, batches: Ints) -> Stratified:
        each = [
            one
            for k in np.unique(target.codes)
            if (one := AUC.within(*against_the_rest(target, predicted, k), patients, batches)).size
        ]
        if not each:
            return Stratified.undefined(len(target))
        return Stratified(
            float(np.mean([one.value for one in each])),
            len(each) ** 2 / self._shared / sum(1 / one.size for one in each),
            np.mean([one.influence for one in each], axis=0),
            np.mean([one.leverage for one in each], axis=0),
        )


@dataclass(frozen=True)
class Accuracy(RightCalls):
    """The share of all samples that are called right."""

    def within(self, target: Classes, predicted: Predicted, patients: Ints, batches: Ints) -> Stratified:
        called = np.asarray(predicted.called)
        return called_classes(target.codes, called, len(target.names), patients, batches, balanced=False)

    def _tally(self, target: Classes, predicted: Predicted) -> tuple[Flags, Flags]:
        return np.equal(np.asarray(predicted.called), target.codes), np.ones(len(target), dtype=bool)


@dataclass(frozen=True)
class LogLoss(Metric):
    """The mean of minus the log of the true class's probability. Lower is better."""

    is_loss = needs_probability = True

    def influence(self, target: Classes, predicted: Predicted) -> Floats:
        losses = _losses(target, predicted)
        return np.asarray((losses - losses.mean()) / len(losses))

    def value(self, target: Classes, predicted: Predicted) -> float:
        return float(_losses(target, predicted).mean())

    def tested(self, target: Classes, predicted: Predicted, patients: Ints) -> Estimate:
        losses = _losses(target, predicted)
        return _on_log_scale(float(losses.mean()), losses, patients, 1.0)

    def cross_validated(self, target: Classes, repeats: Repeats, patients: Ints) -> Estimate:
        held = [HeldOut.pooled(folds) for folds in repeats]
        losses = [_losses(target.take(one.rows), one.predicted) for one in held]
        return _on_log_scale(float(np.mean(losses)), losses[0], patients[held[0].rows], CV_VARIANCE_FACTOR)


def _losses(target: Classes, predicted: Predicted) -> Floats:
    if predicted.probability is None:
        return np.full(len(target), np.nan)
    return -np.log(np.maximum(predicted.score[np.arange(len(target)), target.codes], LEAST_PROBABILITY))


def _on_log_scale(mean: float, losses: Floats, patients: Ints, inflation: float) -> Estimate:
    sums, count = np.bincount(patients, losses - losses.mean()), len(np.unique(patients))
    if count < 2 or not (mean > 0 and sums.any()):
        return Estimate(mean, math.nan, math.nan)
    error = math.sqrt(inflation * count / (count - 1) * float(sums @ sums)) / len(losses)
    factor = math.exp(min(stdtrit(count - 1, 1 - TAIL) * error / mean, 50))
    return Estimate(mean, mean / factor, mean * factor)


def shuffled_p_value(target: Classes, predicted: Predicted, patients: Ints) -> float:
    """Twice the share of shuffles of the patients' classes that reach this balanced accuracy."""
    n_classes, present = len(target.names), np.unique(target.codes)
    if len(present) < 2:
        return math.nan
    units, unit_of = np.unique(patients * n_classes + target.codes, return_inverse=True)
    calls = np.zeros((len(units), n_classes))
    np.add.at(calls, (unit_of, np.asarray(predicted.called)), 1)
    own, rng = (units % n_classes).astype(np.int16), np.random.default_rng(0)

    def accuracy(classes: np.ndarray) -> Floats:
        sums = ((classes == k) @ np.column_stack([calls[:, k], calls.sum(axis=1)]) for k in present)
        return np.asarray(sum(right / size for right, size in map(np.transpose, sums)))

    blocks = np.array_split(range(_N_SHUFFLES), min(_N_SHUFFLES, 1 + _N_SHUFFLES * len(own) // _BLOCK))
    shuffles = (rng.permuted(np.tile(own, (len(block), 1)), axis=1) for block in blocks)
    figures = np.concatenate([accuracy(own[None]), *map(accuracy, shuffles)])
    return min(2 * float(np.mean(figures >= figures[0] - 1e-12)), 1.0)
