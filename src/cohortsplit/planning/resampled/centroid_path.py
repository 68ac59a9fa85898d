"""Nearest shrunken centroids, tuned along the whole path of thresholds in one pass over the genes.

A gene's part in a class's score is a polynomial in the threshold up to the gene's own difference, and then
0. So each gene is added once, at the last threshold that it survives, and sums run from the top down.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.jit import compiled
from cohortsplit.models.classification.several import balanced_error, balanced_log_loss
from cohortsplit.models.classification.shrunken_centroids import N_THRESHOLDS, ShrunkenCentroids
from cohortsplit.models.classification.tuning import best, count_errors, log_loss
from cohortsplit.planning.resampled.running_sums import LEAST_SD, ROUNDING
from cohortsplit.resampling.folds import inner_folds


@dataclass(frozen=True, eq=False)
class CentroidPath:
    """Gives the scores of a self-tuning ``ShrunkenCentroids`` on any part of one cohort."""

    X: Floats
    y: Ints
    model: ShrunkenCentroids

    @staticmethod
    def serves(model: Any) -> bool:
        """Whether the model has valid settings that leave the threshold, and nothing else, to tuning."""
        plain = model.threshold is None and model.max_genes is None
        counts = [model.n_inner_folds - 2 if type(model.n_inner_folds) is int else None, model.random_state]
        return plain and all(type(count) is int and count >= 0 for count in counts)

    def scores(self, rows: Ints, groups: Ints | None, test: Ints) -> Floats | None:
        """Each test sample's score for each class. None if these rows leave nothing to tune on."""
        y, n_classes = self.y[rows], int(self.y.max()) + 1
        counts, rng = np.bincount(y, minlength=n_classes), np.random.default_rng(self.model.random_state)
        if not counts.all() or not (folds := inner_folds(y, groups, self.model.n_inner_folds, rng)):
            return None
        fold_of = np.empty(len(rows), dtype=np.intp)
        for number, (_, held_out) in enumerate(folds):
            fold_of[held_out] = number
        # The last of each of these is for the whole training set.
        mean, departures, scale = _moments(self.X, rows, y, fold_of, len(folds), n_classes)
        for sd in scale:
            sd += _median(sd[sd > 0])
        errors, priors = np.sqrt(1 / counts - 1 / counts.sum()), np.log(counts / counts.sum())
        differences = departures[-1] / scale[-1] / errors[:, None]
        path = np.linspace(0, np.abs(differences).max(), N_THRESHOLDS)[:-1]
        if not path[1] > 0:
            return None
        inner = np.empty((len(rows), len(path), n_classes))
        for k, (_, held_out) in enumerate(folds):
            inner[held_out] = _path_scores(
                self.X, rows[held_out], mean[k], departures[k], scale[k], errors, path
            )
        threshold = path[::-1][_choose((inner + priors)[:, ::-1], y)]
        shrunk = (differences - differences.clip(-threshold, threshold)) * errors[:, None]
        genes = np.flatnonzero(shrunk.any(axis=0))
        z = (self.X[test].take(genes, axis=1) - mean[-1, genes]) / scale[-1, genes]
        return np.asarray(z @ shrunk[:, genes].T - (shrunk**2).sum(axis=1) / 2 + priors)


def _median(values: Floats) -> float:
    """As ``np.median``, with one partition in place of three; and 1 of nothing."""
    if not len(values):
        return 1.0
    middle = len(values) // 2
    values.partition(middle)
    return float(values[middle] if len(values) % 2 else (values[:middle].max() + values[middle]) / 2)


def _choose(scores: Floats, y: Ints) -> int:
    if scores.shape[2] > 2:
        return best(balanced_error(scores, y), balanced_log_loss(scores, y))
    log_odds = scores[..., 1] - scores[..., 0]
    return best(count_errors(log_odds, y), log_loss(log_odds, y))


@compiled
def _moments(
    X: Floats, rows: Ints, y: Ints, fold_of: Ints, n_folds: int, n_classes: int
) -> tuple[Floats, Floats, Floats]:
    """Without each fold, and then with all: genes' means, the classes' departures from them, pooled sds."""
    n_genes, origin = X.shape[1], X[rows[0]]
    sums, squares = np.zeros((n_folds + 1, n_classes, n_genes)), np.zeros((n_folds + 1, n_genes))
    counts = np.zeros((n_folds + 1, n_classes))
    for i in range(len(rows)):
        values, own, squared = X[rows[i]], sums[fold_of[i], y[i]], squares[fold_of[i]]
        counts[fold_of[i], y[i]] += 1
        for j in range(n_genes):
            value = values[j] - origin[j]
            own[j] += value
            squared[j] += value * value
    all_sums, all_squares, all_counts = np.zeros((n_classes, n_genes)), np.zeros(n_genes), counts.sum(axis=0)
    for fold in range(n_folds):
        for j in range(n_genes):
            all_squares[j] += squares[fold, j]
        for k in range(n_classes):
            for j in range(n_genes):
                all_sums[k, j] += sums[fold, k, j]
    means, widest = np.zeros((n_folds + 1, n_genes)), np.empty(n_genes)
    for fold in range(n_folds + 1):
        left, mean, within, shifts = all_counts - counts[fold], means[fold], squares[fold], sums[fold]
        per_sample, per_freedom = 1 / left.sum(), 1 / max(left.sum() - n_classes, 1)
        for j in range(n_genes):
            within[j], widest[j] = all_squares[j] - within[j], 0.0
        for k in range(n_classes):
            per_member, shift, whole = 1 / left[k], shifts[k], all_sums[k]
            for j in range(n_genes):
                total = whole[j] - shift[j]
                shift[j] = total * per_member
                within[j] -= total * total * per_member
                mean[j] += total * per_sample
        for k in range(1, n_classes):
            for j in range(n_genes):
                widest[j] = max(widest[j], abs(shifts[k, j] - shifts[0, j]))
        for j in range(n_genes):
            # As in features.moments, what varies by rounding alone is constant.
            level = ROUNDING * abs(origin[j])
            if within[j] > ROUNDING * all_squares[j] + len(rows) * level * level:
                within[j] = max(np.sqrt(within[j] * per_freedom), LEAST_SD * widest[j])
            elif widest[j] > 2 * level + ROUNDING * np.sqrt(all_squares[j]):
                within[j] = LEAST_SD * widest[j]
            else:
                within[j] = 0.0
                shifts[:, j] = mean[j]
        for k in range(n_classes):
            for j in range(n_genes):
                shifts[k, j] -= mean[j]
        for j in range(n_genes):
            mean[j] += origin[j]
    return means, sums, squares


@compiled
def _path_scores(
    X: Floats, rows: Ints, mean: Floats, departures: Floats, scale: Floats, errors: Floats, path: Floats
) -> Floats:
    """Scores without the priors, of shape (n_rows, n_thresholds, n_classes). ``path`` is even from 0."""
    n_rows, n_classes, top = len(rows), len(errors), len(path) - 1
    slopes, levels = np.zeros((n_classes, len(path), n_rows)), np.zeros((n_classes, len(path), n_rows))
    powers, z = np.zeros((n_classes, len(path), 3)), np.empty(n_rows)
    per_step, per_error = 1 / path[1], 1 / errors
    for gene in range(len(mean)):
        per_scale = 1 / scale[gene]
        for i in range(n_rows):
            z[i] = (X[np.uintp(rows[i]), gene] - mean[gene]) * per_scale
        for k in range(n_classes):
            difference = departures[k, gene] * per_scale * per_error[k]
            sign = np.sign(difference)
            last = np.uintp(min(abs(difference) * per_step, top))
            powers[k, last, 0] += difference * difference
            powers[k, last, 1] += sign * difference
            powers[k, last, 2] += sign * sign
            for i in range(n_rows):
                levels[k, last, i] += difference * z[i]
                slopes[k, last, i] += sign * z[i]
    scores = np.empty((n_rows, len(path), n_classes))
    for k in range(n_classes):
        level, slope, power, m = np.zeros(n_rows), np.zeros(n_rows), np.zeros(3), errors[k]
        for step in range(top, -1, -1):
            h = path[step]
            for order in range(3):
                power[order] += powers[k, step, order]
            squares = power[0] - 2 * h * power[1] + h * h * power[2]
            for i in range(n_rows):
                level[i] += levels[k, step, i]
                slope[i] += slopes[k, step, i]
                scores[i, step, k] = m * (level[i] - h * slope[i]) - m * m * squares / 2
    return scores
