"""Cox regression with the elastic-net penalty."""

from cohortsplit.arrays import Floats
from cohortsplit.models.linear import Cox
from cohortsplit.models.linear.estimator import PenalizedModel
from cohortsplit.models.survival.base import SurvivalModel, Training
from cohortsplit.outcomes.survival.censoring import completed


class PenalizedCox(SurvivalModel, PenalizedModel):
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
    >>> import numpy as np
    >>> import pandas as pd
    >>> X = np.random.default_rng(0).normal(size=(40, 100))
    >>> y = pd.DataFrame({"event": np.arange(40) % 4 > 0, "time": np.exp(-X[:, 7])})
    >>> model = PenalizedCox(max_genes=1, random_state=0).fit(X, y)
    >>> model.selected_features_, model.score(X, y)
    (['x7'], 1.0)
    """

    def _fit(self, X: Floats, training: Training) -> None:
        times = completed(training.times)
        own, held_out = self._fit_net(X, Cox(times.time, times.event, strata=times.batches), training.folds)
        self._fit_risk_and_slope(training.times, held_out, own)
