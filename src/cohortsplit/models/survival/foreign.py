"""Give survival curves and risk groups to any estimator whose ``predict`` is a risk score."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import require_count
from cohortsplit.models.survival.absolute_risk import AbsoluteRisk
from cohortsplit.models.survival.base import Training
from cohortsplit.outcomes.survival.kind import FollowUp
from cohortsplit.outcomes.survival.times import risk_scores
from cohortsplit.resampling.alignment import first_index
from cohortsplit.resampling.estimators import fit_with_groups, seeded


class ForeignRisk(AbsoluteRisk, BaseEstimator):
    """Fit an estimator, and again in inner folds, whose held-out scores give its risks and its cut.

    Parameters
    ----------
    estimator : estimator or pipeline
        Its ``predict`` is higher for a worse outlook, on any scale. Its ``fit`` gets ``y`` in the form that
        was given here, except that scikit-survival's estimators always get their structured array. It is
        not told of competing events: those samples are censored at an imputed, later end of follow-up.
    n_folds : int
    random_state : int, Generator or None
        Seeds the folds, and whatever in the estimator has no seed.

    Attributes
    ----------
    estimator_ : estimator
        The fit to all training samples. ``predict`` gives its scores unchanged.
    """

    def __init__(self, estimator: Any, *, n_folds: int = 5, random_state: Any = 0) -> None:
        self.estimator = estimator
        self.n_folds = n_folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """``X`` is passed on unchecked. Inner folds keep each patient of ``groups`` whole."""
        rng = np.random.default_rng(self.random_state)
        training = Training.of(X, y, groups, require_count(self.n_folds, "n_folds", 2), rng)
        outcome = y
        if not isinstance(y, np.ndarray):
            outcome = FollowUp(training.times).for_foreign_fit(self.estimator, first_index(X))

        def fitted(rows: Ints) -> Any:
            copy = seeded(self.estimator, int(rng.integers(2**31)))
            patients = None if training.groups is None else training.groups[rows]
            return fit_with_groups(copy, _safe_indexing(X, rows), _safe_indexing(outcome, rows), patients)

        self.estimator_ = fitted(np.arange(len(outcome)))
        own = self.predict(X)
        scores = np.full(len(own), own.mean())
        for train, held_out in training.folds:
            # Each fit has a scale of its own, which its training samples' scores show.
            risk = risk_scores(fitted(train), X)
            if np.ptp(risk[train]) > 0:
                scores[held_out] += (risk[held_out] - risk[train].mean()) * own.std() / risk[train].std()
        self._fit_risk_and_slope(training.times, scores, own)
        return self

    def predict(self, X: Any) -> Floats:
        """The estimator's own risk scores."""
        check_is_fitted(self, "estimator_")
        return risk_scores(self.estimator_, X)


def with_risks(estimator: Any) -> Any:
    """The estimator itself if it gives absolute risks, as ours do, and else a `ForeignRisk` of it."""
    last = estimator.steps[-1][1] if isinstance(estimator, Pipeline) else estimator
    return estimator if isinstance(last, AbsoluteRisk) else ForeignRisk(estimator, random_state=None)
