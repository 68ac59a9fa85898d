"""Linear regression with the elastic-net penalty."""

from cohortsplit.arrays import Floats
from cohortsplit.models.linear import Gaussian
from cohortsplit.models.linear.estimator import PenalizedModel
from cohortsplit.models.regression.base import LinearRegressor, Training


class PenalizedLinear(LinearRegressor, PenalizedModel):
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

    def _fit(self, X: Floats, training: Training) -> Floats | None:
        return self._fit_net(X, Gaussian(training.y), training.folds)[1]
