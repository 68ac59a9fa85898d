"""What the survival models share: checked inputs, and one weighted sum behind every prediction."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from cohortsplit.arrays import Floats
from cohortsplit.models.estimator import LinearModel
from cohortsplit.models.survival.absolute_risk import AbsoluteRisk
from cohortsplit.models.survival.training_set import Training
from cohortsplit.parallel import one_blas_thread
from cohortsplit.saved_state import Layout, require


class SurvivalModel(AbsoluteRisk, LinearModel):
    """A linear model of the log hazard. A subclass's ``_fit`` calls ``_set_weights`` and fits the risk."""

    _saved: ClassVar[Layout] = {**LinearModel._saved, **AbsoluteRisk._saved_risk}

    n_folds: int

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Select, tune and fit on training samples.

        Parameters
        ----------
        X : array or DataFrame of shape (n_samples, n_genes)
            Expression on a log scale, with no missing values.
        y : DataFrame or structured array of n_samples rows
            The columns ``event`` and ``time``, or two fields as scikit-survival makes them.
        groups : array or Series of shape (n_samples,), optional
            Each sample's patient. Inner folds keep a patient's samples together.
        """
        self._require_count("n_folds", least=2)
        values, rows = self._start_fit(X)
        training = Training.of(rows, y, groups, self.n_folds, self._generator())
        with one_blas_thread:
            self._fit(values, training)
        return self

    def predict(self, X: Any) -> Floats:
        """Each sample's risk score: higher is worse. A frame's genes are matched by name."""
        check_is_fitted(self, "support_")
        if not len(self.support_):  # No gene is needed, so a frame may well have none.
            return np.zeros(np.shape(X)[0])
        return self._scores(X)

    def _fit(self, X: Floats, training: Training) -> None:
        raise NotImplementedError

    def _check_loaded(self) -> None:
        super()._check_loaded()
        require((np.diff(self.event_times_) > 0).all(), "event_times_", "is not in rising order")
        require((np.diff(self.log_hazard_) >= 0).all(), "log_hazard_", "is not in rising order")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
