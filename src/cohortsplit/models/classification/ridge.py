"""Logistic regression on a few columns, such as clinical ones."""

from typing import Any, ClassVar

import numpy as np
from sklearn.linear_model import LogisticRegression

from cohortsplit.models.classification.base import LinearClassifier, TrainingSet


class RidgeLogistic(LinearClassifier):
    """With scikit-learn's fixed, mild ridge penalty. Nothing is selected or tuned."""

    _several_classes = True
    _class_weight: ClassVar[str | None] = None
    n_inner_folds = 2  # None is ever drawn.

    def __init__(self, random_state: Any = 0) -> None:
        self.random_state = random_state

    def _fit(self, training: TrainingSet) -> None:
        several = training.n_classes > 2
        fitted = LogisticRegression(tol=1e-8, max_iter=5000, class_weight=self._class_weight)
        fitted.fit(training.X, training.y)
        self._select_genes(np.arange(training.X.shape[1]))
        self.weights_ = np.ascontiguousarray(fitted.coef_.T) if several else fitted.coef_[0]
        self.intercept_ = fitted.intercept_ if several else float(fitted.intercept_[0])
        self.tuning_ = {}


class BalancedRidge(RidgeLogistic):
    """The classes weigh alike, so that its calls are a fair rival in balanced accuracy."""

    _class_weight = "balanced"
