"""The AUC, and the five shares of a confusion matrix."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.outcomes.binary.auc import area_under_curve, auc_interval, placement_variance, placements
from cohortsplit.outcomes.classes import Classes
from cohortsplit.outcomes.intervals import (
    TAIL,
    UNDEFINED,
    clopper_pearson,
    count_metrics,
    patient_equivalents,
    proportion,
)
from cohortsplit.outcomes.metric import CV_VARIANCE_FACTOR, Difference, Metric, Repeats, untestable
from cohortsplit.outcomes.pairs import Pairs
from cohortsplit.outcomes.stratified import Stratified, ranked_pairs, weighted_share
from cohortsplit.outcomes.target import HeldOut, Predicted
from cohortsplit.results import Estimate


def class_pairs(y: Ints) -> Pairs:
    """Each positive sample with each negative one."""
    return Pairs(1 - y, y.astype(float), (1 - y).astype(float))


def _standardised(y: Ints, batches: Ints) -> Floats:
    """Weights that give both classes one mix of batches, as the AUC's pairs do, and keep their shares."""
    counts = np.zeros((batches.max() + 1, 2))
    np.add.at(counts, (batches, y), 1)
    return np.asarray(counts[batches, 1 - y] * counts.sum(axis=0)[y])


@dataclass(frozen=True)
class Auc(Metric):
    """The chance that a positive sample outranks a negative one."""

    ranks = True

    def within(self, target: Classes, predicted: Predicted, patients: Ints, batches: Ints) -> Stratified:
        return ranked_pairs(lambda rows: class_pairs(target.codes[rows]), predicted.score, patients, batches)

    def value(self, target: Classes, predicted: Predicted) -> float:
        return area_under_curve(target.codes, predicted.score)

    def tested(self, target: Classes, predicted: Predicted, patients: Ints) -> Estimate:
        return auc_interval(target.codes, predicted.score, patients)

    def cross_validated(self, target: Classes, repeats: Repeats, patients: Ints) -> Estimate:
        """Hanley and McNeil's variance, made symmetric in the classes, for pairs within folds."""
        auc = self.over_folds(target, [fold for repeat in repeats for fold in repeat])
        rows, n_folds = HeldOut.pooled(repeats[0]).rows, len(repeats[0])
        n_negative, n_positive = (
            patient_equivalents(patients[rows][target.codes[rows] == k]) for k in (0, 1)
        )
        overlap = (1 - auc) / (2 - auc) + auc / (1 + auc)
        size = n_negative * n_positive / (n_folds + ((n_negative + n_positive) / 2 - n_folds) * overlap)
        return clopper_pearson(auc, size / CV_VARIANCE_FACTOR)

    def compared(self, target: Classes, first: Predicted, second: Predicted, patients: Ints) -> Difference:
        """DeLong's paired test."""
        y, difference = target.codes, self.value(target, first) - self.value(target, second)
        if math.isnan(difference):
            return untestable(difference)
        gains = placements(y, first.score) - placements(y, second.score)
        error = math.sqrt(placement_variance(y, gains, patients))
        if not error > 1e-12:
            return untestable(difference)
        # Patients with several samples are often few, and then the normal tail is too light.
        df, z = int(patients.max()), difference / error
        independent = df + 1 == len(y)
        reach = float(ndtri(1 - TAIL) if independent else stdtrit(df, 1 - TAIL)) * error
        interval = Estimate(difference, max(difference - reach, -1.0), min(difference + reach, 1.0))
        return Difference(interval, z, 2 * float(ndtr(-abs(z)) if independent else stdtr(df, -abs(z))))


@dataclass(frozen=True)
class Share(Metric):
    """The share called correctly among the samples that ``key`` is about."""

    def value(self, target: Classes, predicted: Predicted) -> float:
        correct, members = self._tally(target, predicted)
        return float(correct[members].mean()) if members.any() else math.nan

    def tested(self, target: Classes, predicted: Predicted, patients: Ints) -> Estimate:
        correct, members = self._tally(target, predicted)
        return proportion(correct[members], patients[members])

    def cross_validated(self, target: Classes, repeats: Repeats, patients: Ints) -> Estimate:
        """From the confusion matrix summed over all folds and repeats, at the size of one repeat."""
        hits, sizes = [], []
        for held in map(HeldOut.pooled, repeats):
            correct, members = self._tally(target.take(held.rows), held.predicted)
            hits.append(correct[members])
            sizes.append(patient_equivalents(patients[held.rows][members]))
        if not len(pooled := np.concatenate(hits)):
            return UNDEFINED
        return clopper_pearson(float(pooled.mean()), float(np.mean(sizes)) / CV_VARIANCE_FACTOR)

    def within(self, target: Classes, predicted: Predicted, patients: Ints, batches: Ints) -> Stratified:
        correct, members = self._tally(target, predicted)
        return weighted_share(correct, members * _standardised(target.codes, batches), patients)

    def _tally(self, target: Classes, predicted: Predicted) -> tuple[Flags, Flags]:
        called = predicted.is_called(1)
        return called == target.codes, count_metrics(target.codes, called)[self.key]
