"""The blend, for a continuous outcome."""

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.models.blend.estimator import BlendModel
from cohortsplit.models.regression.base import LinearRegressor, Training

# Predictions vary by this share of the outcome's sd even if held-out ones say nothing, and keep their order.
_LEAST_CORRELATION = 0.01


class BlendRegression(LinearRegressor, BlendModel):
    """One linear formula that blends dense and sparse fits.

    Ridge regression, shrunken centroids and the elastic net are fitted to the 1,000 best genes, each at a few
    settings. Their weights in the blend, and its slope, come from the inner folds' held-out predictions.

    Parameters
    ----------
    n_folds : int
        At most this many inner folds. Their errors also give the prediction intervals.
    max_genes : int, optional
        Fit to only so many genes. Each inner fold ranks them anew.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    selected_features_ : list of str
        The genes used, by falling effect per standard deviation.
    coef_, intercept_ : ndarray of shape (n_genes,), float
        ``predict`` is ``X @ coef_ + intercept_``.
    margins_ : ndarray of shape (2,)
        What ``predict_interval`` adds to a prediction.
    tuning_ : dict
        ``ridge_share``, ``centroids_share`` and ``elastic_net_share``, which add up to 1, and ``n_genes``.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 100))
    >>> BlendRegression().fit(X, 3 * X[:, 7]).selected_features_[0]
    'x7'
    """

    def _fit(self, X: Floats, training: Training) -> Floats | None:
        y = training.y
        blended = self._blend(X, y[:, None].__getitem__, training.folds, training.patients)
        scores, mean = blended.held_out[:, 0], float(y.mean())
        slope = max(float(np.mean(scores * (y - mean))), _LEAST_CORRELATION * float(y.std()))
        self._set_coef(X, slope * blended.coef[:, 0], mean)
        self.tuning_["n_genes"] = len(self.support_)
        return mean + slope * scores if training.folds else None
