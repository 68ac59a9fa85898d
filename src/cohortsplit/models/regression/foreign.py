"""Give prediction intervals to any estimator whose ``predict`` is a number."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError, require_count
from cohortsplit.models.regression.base import PredictionIntervals, Training
from cohortsplit.outcomes.continuous.values import predicted_values
from cohortsplit.resampling.estimators import fit_with_groups, seeded


class ForeignRegressor(PredictionIntervals, BaseEstimator):
    """Fit an estimator, and again in inner folds, whose errors give its prediction intervals.

    Parameters
    ----------
    estimator : estimator or pipeline
    n_folds : int
    random_state : int, Generator or None
        Seeds the folds, and whatever in the estimator has no seed.

    Attributes
    ----------
    estimator_ : estimator
        The fit to all training samples. ``predict`` gives its predictions unchanged.
    """

    def __init__(self, estimator: Any, *, n_folds: int = 5, random_state: Any = 0) -> None:
        self.estimator = estimator
        self.n_folds = n_folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """``X`` is passed on unchecked. Inner folds keep each patient of ``groups`` whole."""
        rng = np.random.default_rng(self.random_state)
        training = Training.of(X, y, groups, require_count(self.n_folds, "n_folds", 2), rng)

        def fitted(rows: Ints) -> Any:
            copy = seeded(self.estimator, int(rng.integers(2**31)))
            patients = None if groups is None else training.patients[rows]
            return fit_with_groups(copy, _safe_indexing(X, rows), training.y[rows], patients)

        self.estimator_ = fitted(np.arange(len(training.y)))
        held_out = np.full(len(training.y), training.y.mean())
        for train, rows in training.folds:
            held_out[rows] = predicted_values(fitted(train), _safe_indexing(X, rows))
        self._fit_margins(training, held_out)
        return self

    def predict(self, X: Any) -> Floats:
        """The estimator's own predictions."""
        check_is_fitted(self, "estimator_")
        return predicted_values(self.estimator_, X)


def with_intervals(estimator: Any) -> Any:
    """The estimator itself if it gives prediction intervals, as ours do, and else a `ForeignRegressor`."""
    last = estimator.steps[-1][1] if isinstance(estimator, Pipeline) else estimator
    if isinstance(last, BaseEstimator) and is_classifier(last):
        raise InputError(
            f"{type(last).__name__} is a classifier, and the outcome is continuous.\n"
            "Pass a regressor, or give the classes as whole numbers or text."
        )
    return (
        estimator if isinstance(last, PredictionIntervals) else ForeignRegressor(estimator, random_state=None)
    )
