"""What the survival models share: checked inputs, and one weighted sum behind every prediction."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from cohortsplit.arrays import Floats, Ints
from cohortsplit.data.expression import as_expression, remember_genes, take_genes
from cohortsplit.models.estimator import GeneEstimator, row_sums
from cohortsplit.models.survival.absolute_risk import AbsoluteRisk
from cohortsplit.models.survival.training_set import Training
from cohortsplit.parallel import one_blas_thread
from cohortsplit.saved_state import Layout, Numbers, require


class SurvivalModel(AbsoluteRisk, GeneEstimator):
    """A linear model of the log hazard. A subclass's ``_fit`` calls ``_set_weights`` and fits the risk."""

    _saved: ClassVar[Layout] = {
        **GeneEstimator._saved,
        **AbsoluteRisk._saved_risk,
        "weights_": Numbers(("genes",)),
        "intercept_": Numbers(),
    }

    n_folds: int
    weights_: Floats
    intercept_: float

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
        self._check_parameters()
        expression = as_expression(X)
        expression.require_finite()
        rows = X if isinstance(X, pd.DataFrame) else expression.values
        training = Training.of(rows, y, groups, self.n_folds, self._generator())
        remember_genes(self, expression)
        with one_blas_thread:
            self._fit(expression.values, training)
        return self

    def predict(self, X: Any) -> Floats:
        """Each sample's risk score: higher is worse. A frame's genes are matched by name."""
        check_is_fitted(self, "support_")
        if not len(self.support_):  # No gene is needed, so a frame may well have none.
            return np.zeros(np.shape(X)[0])
        return self._score(take_genes(self, X, self.support_).values)

    @property
    def coef_(self) -> Floats:
        """The weight of every training gene, on its own scale: 0 unless it was selected."""
        coef = np.zeros(self.n_features_in_)
        coef[self.support_] = self.weights_
        return coef

    def signature(self) -> pd.DataFrame:
        """The risk score's formula: a ``weight`` for each gene, best first, and then ``(intercept)``."""
        check_is_fitted(self, "support_")
        return self._signature(self.weights_, self.intercept_)

    def _fit(self, X: Floats, training: Training) -> None:
        raise NotImplementedError

    def _score(self, X: Floats) -> Floats:
        return row_sums(X, self.weights_) + self.intercept_

    def _set_weights(self, X: Floats, best_first: Ints, weights: Floats) -> Floats:
        """Keep these genes' weights, and return the training samples' scores, whose mean is made 0."""
        self._select_genes(best_first)
        self.weights_ = weights[np.argsort(best_first)]
        values = X.take(self.support_, axis=1)
        self.intercept_ = 0.0 - float(values.mean(axis=0) @ self.weights_)
        return self._score(values)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        require((np.diff(self.event_times_) > 0).all(), "event_times_", "is not in rising order")
        require((np.diff(self.log_hazard_) >= 0).all(), "log_hazard_", "is not in rising order")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
