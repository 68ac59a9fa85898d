"""Give survival curves and risk groups to any estimator whose ``predict`` is a risk score."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError, counted, require_count
from cohortsplit.models.survival.absolute_risk import AbsoluteRisk
from cohortsplit.models.survival.training_set import Training
from cohortsplit.outcomes.survival.times import Times
from cohortsplit.resampling.alignment import first_index, name_rows
from cohortsplit.resampling.estimators import fit_with_groups, seeded


class ForeignRisk(AbsoluteRisk, BaseEstimator):
    """Fit an estimator, and again in inner folds, whose held-out scores give its risks and its cut.

    Parameters
    ----------
    estimator : estimator or pipeline
        Its ``predict`` is higher for a worse outlook, on any scale. Its ``fit`` gets ``y`` in the form that
        was given here, except that scikit-survival's estimators always get their structured array.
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
        outcome = self._outcome(y, training.times, first_index(X))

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

    def _outcome(self, y: Any, times: Times, ids: pd.Index | None) -> Any:
        if isinstance(y, np.ndarray):
            return y
        parts = self.estimator.get_params().values() if hasattr(self.estimator, "get_params") else ()
        classes = [kind for part in (self.estimator, *parts) for kind in type(part).__mro__]
        if any(kind.__module__.startswith("sksurv.") for kind in classes):
            return times.structured()
        return pd.DataFrame({"event": times.event, "time": times.time}, ids)


def with_risks(estimator: Any) -> Any:
    """The estimator itself if it gives absolute risks, as ours do, and else a `ForeignRisk` of it."""
    last = estimator.steps[-1][1] if isinstance(estimator, Pipeline) else estimator
    return estimator if isinstance(last, AbsoluteRisk) else ForeignRisk(estimator, random_state=None)


def risk_scores(fitted: Any, X: Any) -> Floats:
    """Any fitted estimator's predictions, if they are one finite number for each sample."""
    scores, n_samples, name = np.asarray(fitted.predict(X)), np.shape(X)[0], type(fitted).__name__
    advice = "Its predict must give each sample one risk score, higher for an earlier event."
    if scores.dtype.kind not in "biuf" or scores.shape not in ((n_samples,), (n_samples, 1)):
        raise InputError(
            f"{name} predicted {scores.dtype} values of shape {scores.shape}, for "
            f"{counted(n_samples, 'sample')}.\n{advice}"
        )
    if (wrong := ~np.isfinite(scores.ravel())).any():
        raise InputError(
            f"{name} predicted no finite score for {name_rows(wrong, first_index(X))}.\n{advice}"
        )
    return scores.ravel().astype(float)
