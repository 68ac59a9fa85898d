"""Linear regression with the elastic-net penalty."""

import warnings
from typing import Any

from cohortsplit.arrays import Floats
from cohortsplit.errors import CohortWarning
from cohortsplit.models.linear import Gaussian, column_numbers, elastic_net
from cohortsplit.models.regression.base import LinearRegressor, Training


class PenalizedLinear(LinearRegressor):
    """Linear regression with the elastic-net penalty, which selects genes as it fits.

    Parameters
    ----------
    penalty : float, optional
        glmnet's lambda, on standardised genes and in the outcome's unit. By default it is chosen by the inner
        folds' squared error.
    l1_ratio : float
        glmnet's alpha: 1 is the lasso, and 0 is ridge regression.
    n_folds : int
        At most this many inner folds. Their errors also give the prediction intervals.
    rule : {"min", "1se"}
        The penalty with the least error, or the highest within one standard error of it.
    max_genes : int, optional
        Stop lowering the penalty before more penalised genes than this enter, in the inner folds too.
    unpenalized : sequence of str or int
        Columns, by name or position, that are always in the model and are not shrunk.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    selected_features_ : list of str
        The genes used, by falling effect per standard deviation. With none, it predicts the training mean.
    coef_, intercept_ : ndarray of shape (n_genes,), float
        ``predict`` is ``X @ coef_ + intercept_``.
    margins_ : ndarray of shape (2,)
        What ``predict_interval`` adds to a prediction.
    tuning_ : dict
        ``penalty``, ``n_genes`` and ``converged``.

    References
    ----------
    Friedman, Hastie and Tibshirani (2010), Journal of Statistical Software 33(1).

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(60, 100))
    >>> model = PenalizedLinear(random_state=0).fit(X, 3 * X[:, 7] + rng.normal(size=60))
    >>> model.selected_features_[0], model.predict_interval(X[:5]).shape
    ('x7', (5, 2))
    """

    def __init__(
        self,
        penalty: float | None = None,
        l1_ratio: float = 0.5,
        *,
        n_folds: int = 10,
        rule: str = "min",
        max_genes: int | None = None,
        unpenalized: Any = (),
        random_state: Any = None,
    ) -> None:
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.n_folds = n_folds
        self.rule = rule
        self.max_genes = max_genes
        self.unpenalized = unpenalized
        self.random_state = random_state

    def _check_parameters(self) -> None:
        self._require_number("penalty", zero=True, optional=True)
        self._require_number("l1_ratio", most=1, zero=True)
        self._require_max_genes()
        if self.rule not in ("min", "1se"):
            self._refuse("rule", "'min' or '1se'", False)

    def _fit(self, X: Floats, training: Training) -> Floats | None:
        net = elastic_net(
            X,
            Gaussian(training.y),
            l1_ratio=self.l1_ratio,
            penalty=self.penalty,
            folds=training.folds,
            rule=self.rule,
            unpenalized=column_numbers(self.unpenalized, getattr(self, "feature_names_in_", ())),
            max_selected=self.max_genes,
        )
        if not net.converged:
            message = (
                f"PenalizedLinear did not converge at a penalty of {net.penalty:.3g}. Give a higher one."
            )
            warnings.warn(message, CohortWarning, stacklevel=3)
        self._keep(X, training.y, net.coef[:, 0])
        self.tuning_ = {
            "penalty": float(net.penalty),
            "n_genes": len(self.support_),
            "converged": bool(net.converged),
        }
        return None if net.held_out is None else net.held_out[:, 0]
