"""Linear discriminant analysis with a shrunken covariance, and feature elimination by its weights."""

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.classification.tuning import auc, best
from cohortsplit.models.ranking.moments import Moments, class_moments
from cohortsplit.resampling.folds import Folds


def fit_lda(X: Floats, y: Ints, shrinkage: float) -> tuple[Floats, float]:
    """Weights and intercept of the log-odds. Correlations within the classes shrink by ``shrinkage``."""
    moments = class_moments(X, y)
    scale, correlation = _correlation(X, y, moments, shrinkage)
    weights = np.linalg.solve(correlation, moments.difference / scale) / scale
    prior_log_odds = np.log(moments.counts[1] / moments.counts[0])
    return weights, float(prior_log_odds - weights @ moments.means.mean(axis=0))


def _correlation(X: Floats, y: Ints, moments: Moments, shrinkage: float) -> tuple[Floats, Floats]:
    """The pooled sds, and the shrunken within-class correlation matrix."""
    scale = np.where(moments.varies, moments.sd, 1.0)
    residuals = (X - moments.means[y]) / scale
    correlation = residuals.T @ residuals * ((1 - shrinkage) / moments.df)
    np.fill_diagonal(correlation, 1.0)
    return scale, correlation


def eliminate(X: Floats, y: Ints, folds: Folds, shrinkage: float) -> Ints:
    """Consensus elimination: the columns that remain where the mean held-out AUC peaks, fewest on ties.

    Each step drops the column whose squared weight, as a share of each fold's total, is least on average.
    """
    n_columns = X.shape[1]
    inverses, differences = np.empty((len(folds), n_columns, n_columns)), np.empty((len(folds), n_columns))
    held_out_rows = []
    for k, (train, held_out) in enumerate(folds):
        moments = class_moments(X[train], y[train])
        scale, correlation = _correlation(X[train], y[train], moments, shrinkage)
        inverses[k], differences[k] = np.linalg.inv(correlation), moments.difference / scale
        held_out_rows.append(X[held_out] / scale)
    path = np.zeros(
        (len(folds), n_columns, n_columns)
    )  # Fold, column, and how many columns are left, less 1.
    left, dropped = np.arange(n_columns), []
    while len(left):
        weights = (inverses @ differences[:, left, None])[:, :, 0]
        path[:, left, len(left) - 1] = weights
        totals = (weights**2).sum(axis=1, keepdims=True)
        weakest = int(np.argmin((weights**2 / np.where(totals > 0, totals, 1.0)).mean(axis=0)))
        dropped.append(left[weakest])
        left, inverses = np.delete(left, weakest), _without(inverses, weakest)
    areas = [auc(rows @ path[k], y[folds[k][1]]) for k, rows in enumerate(held_out_rows)]
    return np.array(dropped[::-1][: best(-np.mean(areas, axis=0)) + 1])


def _without(inverses: Floats, column: int) -> Floats:
    """From matrices' inverses, the inverses without one row and column, at far less cost than inverting."""
    edge = np.delete(inverses[:, column], column, axis=1)
    rest = np.delete(np.delete(inverses, column, axis=1), column, axis=2)
    return rest - edge[:, :, None] * (edge / inverses[:, column, column, None])[:, None, :]
