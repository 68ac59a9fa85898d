"""The AUC, and the five shares of a confusion matrix."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.outcomes.binary.auc import (
    area_under_curve,
    auc_interval,
    mann_whitney_p,
    placement_variance,
    placements,
)
from cohortsplit.outcomes.classes import Classes
from cohortsplit.outcomes.held_out_pairs import concordances, held_out_auc
from cohortsplit.outcomes.held_out_sets import Figures, HeldOutSets
from cohortsplit.outcomes.intervals import (
    TAIL,
    UNDEFINED,
    clopper_pearson,
    count_metrics,
    expected_auc_interval,
    patient_equivalents,
    proportion,
    without_limits,
)
from cohortsplit.outcomes.metric import CV_VARIANCE_FACTOR, Chance, Difference, Metric, Repeats, untestable
from cohortsplit.outcomes.pairs import Pairs
from cohortsplit.outcomes.stratified import Stratified, called_classes, ranked_pairs, weighted_share
from cohortsplit.outcomes.target import HeldOut, Predicted, Stratification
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

    def on_sets(self, sets: HeldOutSets) -> Figures:
        y = sets.strata.codes
        if sets.batches is not None:
            return concordances(sets, class_pairs(y))
        influences = concordances(sets, class_pairs(y))[1] if sets.wants_influence else None
        return held_out_auc(sets.predicted.score, sets.test, y, sets.held), influences

    def expected_interval(
        self, value: float, variance: float, n_test: float, strata: Stratification
    ) -> Estimate:
        return expected_auc_interval(value, variance, n_test, strata.rare_share)

    def by_chance(self, target: Classes, patients: Ints) -> Chance:
        negatives, positives = target.patients_by_class(patients)

        def p_value(auc: float, share: float) -> float:
            return mann_whitney_p(auc, max(round(share * negatives), 1), max(round(share * positives), 1))

        return Chance(0.5, math.sqrt((negatives + positives + 1) / (12 * negatives * positives)), p_value)

    def trials_within(self, target: Classes, patients: Ints, batches: Ints) -> float:
        return self.within(target, Predicted(np.zeros(len(target))), patients, batches).size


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
        if max(sizes) == 1:
            return without_limits(pooled.mean())
        return clopper_pearson(float(pooled.mean()), float(np.mean(sizes)) / CV_VARIANCE_FACTOR)

    def within(self, target: Classes, predicted: Predicted, patients: Ints, batches: Ints) -> Stratified:
        correct, members = self._tally(target, predicted)
        return weighted_share(correct, members * _standardised(target.codes, batches), patients)

    def _tally(self, target: Classes, predicted: Predicted) -> tuple[Flags, Flags]:
        called = predicted.is_called(1)
        return called == target.codes, count_metrics(target.codes, called)[self.key]


@dataclass(frozen=True)
class RightCalls(Share):
    """Accuracy, which plans have a quick way to."""

    def on_sets(self, sets: HeldOutSets) -> Figures:
        return sets.accuracies(balanced=False)

    def expected_interval(
        self, value: float, variance: float, n_test: float, strata: Stratification
    ) -> Estimate:
        return clopper_pearson(value, n_test)

    def trials_within(self, target: Classes, patients: Ints, batches: Ints) -> float:
        """The calls are those of a model that has learned each batch's classes."""
        return called_classes(
            target.codes, target.codes, len(target.names), patients, batches, balanced=False
        ).size


@dataclass(frozen=True)
class MeanSensitivity(Metric):
    """Balanced accuracy, for two classes or more."""

    def value(self, target: Classes, predicted: Predicted) -> float:
        figures = [predicted.is_called(k)[target.codes == k].mean() for k in np.unique(target.codes)]
        return float(np.mean(figures)) if len(figures) > 1 else math.nan

    def within(self, target: Classes, predicted: Predicted, patients: Ints, batches: Ints) -> Stratified:
        called = np.asarray(predicted.called)
        return called_classes(target.codes, called, len(target.names), patients, batches, balanced=True)

    def on_sets(self, sets: HeldOutSets) -> Figures:
        return sets.accuracies(balanced=True)

    def by_chance(self, target: Classes, patients: Ints) -> Chance:
        share, rarity = 1 / len(target.names), sum(1 / n for n in target.patients_by_class(patients))
        return Chance.normal(share, share * math.sqrt(share * (1 - share) * rarity))

    def trials_within(self, target: Classes, patients: Ints, batches: Ints) -> float:
        return self.within(target, Predicted(np.zeros(len(target)), target.codes), patients, batches).size
