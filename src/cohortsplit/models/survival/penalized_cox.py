"""Cox regression with the elastic-net penalty."""

import warnings
from typing import Any

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.errors import CohortWarning
from cohortsplit.models.linear import Cox, elastic_net
from cohortsplit.models.linear.tuning import column_numbers
from cohortsplit.models.survival.base import SurvivalModel, Training


class PenalizedCox(SurvivalModel):
    """Cox regression with the elastic-net penalty, which selects genes as it fits.

    Parameters
    ----------
    penalty : float, optional
        glmnet's lambda, on standardised genes. By default it is chosen by the inner folds' deviance.
    l1_ratio : float
        glmnet's alpha: 1 is the lasso, and 0 is ridge regression.
    n_folds : int
        At most this many inner folds, and no more than there are patients with the event.
    rule : {"min", "1se"}
        The penalty with the least deviance, or the highest within one standard error of it.
    max_genes : int, optional
        Stop lowering the penalty before more penalised genes than this enter, in the inner folds too.
    unpenalized : sequence of str or int
        Columns, by name or position, that are always in the model and are not shrunk.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    selected_features_ : list of str
        The genes used, by falling effect per standard deviation. There may be none: all scores are then 0.
    coef_, intercept_ : ndarray of shape (n_genes,), float
        ``predict`` is ``X @ coef_ + intercept_``, which averages 0 in the training samples.
    slope_ : float
        Absolute risks take ``slope_ * predict(X)`` as the log hazard ratio. It is fitted to held-out scores,
        and undoes too much or too little shrinking.
    tuning_ : dict
        ``penalty``, ``n_genes`` and ``converged``.

    Notes
    -----
    Tied times are handled by Breslow's method.

    References
    ----------
    Simon, Friedman, Hastie and Tibshirani (2011), Journal of Statistical Software 39(5).

    Examples
    --------
    >>> import pandas as pd
    >>> X = np.random.default_rng(0).normal(size=(40, 100))
    >>> y = pd.DataFrame({"event": np.arange(40) % 4 > 0, "time": np.exp(-X[:, 7])})
    >>> model = PenalizedCox(max_genes=1, random_state=0).fit(X, y)
    >>> model.selected_features_, model.score(X, y)
    (['x7'], 1.0)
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

    def _fit(self, X: Floats, training: Training) -> None:
        times = training.times
        net = elastic_net(
            X,
            Cox(times.time, times.event),
            l1_ratio=self.l1_ratio,
            penalty=self.penalty,
            folds=training.folds,
            rule=self.rule,
            unpenalized=column_numbers(self.unpenalized, getattr(self, "feature_names_in_", ())),
            max_selected=self.max_genes,
        )
        if not net.converged:
            message = f"PenalizedCox did not converge at a penalty of {net.penalty:.3g}. Give a higher one."
            warnings.warn(message, CohortWarning, stacklevel=3)
        coef = net.coef[:, 0]
        genes = np.flatnonzero(coef)
        genes = genes[np.argsort(-np.abs(coef[genes]) * X[:, genes].std(axis=0), kind="stable")]
        own = self._set_weights(X, genes, coef[genes])
        self._fit_risk_and_slope(times, None if net.held_out is None else net.held_out[:, 0], own)
        self.tuning_ = {
            "penalty": float(net.penalty),
            "n_genes": len(genes),
            "converged": bool(net.converged),
        }
