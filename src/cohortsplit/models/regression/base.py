"""What the regressors share: checked inputs, inner folds, and prediction intervals."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.estimator import GeneEstimator, LinearModel
from cohortsplit.outcomes.continuous.values import PREDICTION_LEVEL, as_values, rank_bins, smooth_quantile
from cohortsplit.parallel import one_blas_thread
from cohortsplit.resampling.alignment import as_paired, first_index, patient_numbers
from cohortsplit.resampling.folds import Folds, stratified_folds
from cohortsplit.saved_state import Layout, Numbers, require

_MOST_STRATA = 5


@dataclass(frozen=True, eq=False)
class Training:
    """Per row of X: the outcome and the patient, numbered from 0. Under four patients make no folds."""

    y: Floats
    patients: Ints
    folds: Folds
    rng: np.random.Generator

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any, n_folds: int, rng: np.random.Generator) -> Self:
        """Line ``y`` and ``groups`` up with the rows of ``X``, whose values are not looked at."""
        ids, n_samples = first_index(X, y), X.shape[0] if hasattr(X, "shape") else len(X)
        values, patients = as_values(y, n_samples, ids), patient_numbers(groups, n_samples, ids)
        patients = np.arange(n_samples) if patients is None else patients
        means = np.bincount(patients, values) / np.bincount(patients)
        strata = rank_bins(means, min(max(len(means) // n_folds, 2), _MOST_STRATA))[patients]
        folds = stratified_folds(strata, patients, n_folds, rng) if len(means) >= 4 else []
        return cls(values, patients, folds, rng)


class PredictionIntervals(RegressorMixin):
    """A regressor whose 90% prediction intervals come from its errors on held-out training samples."""

    margins_: Floats  # what is added to a prediction for its low and high limits

    def predict(self, X: Any) -> Floats:
        raise NotImplementedError

    def predict_interval(self, X: Any) -> Floats:
        """The low and high limits that hold 90% of new samples' outcomes, of shape (n_samples, 2).

        They lie equally far from every prediction, and further on one side if the errors are skewed.
        """
        return self.predict(X)[:, None] + self.margins_

    def _fit_margins(self, training: Training, held_out: Floats | None) -> None:
        """Without held-out predictions, the errors are those of predicting the mean."""
        errors = training.y - (training.y.mean() if held_out is None else held_out)
        # A new error falls under the k-th of n with the chance k / (n + 1), and the k-th is at (k - 1/2) / n.
        count, tail = training.patients.max() + 1, (1 - PREDICTION_LEVEL) / 2
        share = max(tail * (count + 1) - 0.5, 0.2) / count
        self.margins_ = np.sort([smooth_quantile(errors, share), smooth_quantile(errors, 1 - share)])


class Regressor(PredictionIntervals, GeneEstimator):
    """A subclass's ``_fit`` selects the genes, fits, and returns its inner folds' held-out predictions."""

    _saved: ClassVar[Layout] = {**GeneEstimator._saved, "intercept_": Numbers(), "margins_": Numbers((2,))}

    n_folds: int
    intercept_: Any

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Select, tune and fit on training samples.

        Parameters
        ----------
        X : array or DataFrame of shape (n_samples, n_genes)
            Expression on a log scale, with no missing values.
        y : array or Series of shape (n_samples,)
            The outcome, in any unit.
        groups : array or Series of shape (n_samples,), optional
            Each sample's patient. Inner folds keep a patient's samples together.
        """
        self._require_count("n_folds", least=2)
        values, rows = self._start_fit(X)
        training = Training.of(rows, as_paired(y, rows), groups, self.n_folds, self._generator())
        with one_blas_thread:
            self._fit_margins(training, self._fit(values, training))
        return self

    def predict(self, X: Any) -> Floats:
        """Each sample's expected outcome. A frame's genes are matched by name."""
        check_is_fitted(self, "support_")
        if not len(self.support_) and isinstance(X, pd.DataFrame):  # It may well have no columns.
            return np.full(len(X), self.intercept_)
        return self._scores(X)

    def _fit(self, X: Floats, training: Training) -> Floats | None:
        raise NotImplementedError

    def _check_loaded(self) -> None:
        super()._check_loaded()
        require(self.margins_[0] <= self.margins_[1], "margins_", "is not in rising order")


class LinearRegressor(Regressor, LinearModel):
    """A regressor whose prediction is ``X @ coef_ + intercept_``."""

    _saved: ClassVar[Layout] = {**LinearModel._saved, **Regressor._saved}
