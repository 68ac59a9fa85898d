"""The blend and ridge regression, for time to an event."""

from cohortsplit.arrays import Floats
from cohortsplit.models.blend.estimator import BlendModel, RidgeModel
from cohortsplit.models.survival.absolute_risk import cox_slopes
from cohortsplit.models.survival.base import SurvivalModel, Training
from cohortsplit.outcomes.survival.cox import martingale_residuals


class CoxBlend(SurvivalModel, BlendModel):
    """One linear formula for the log hazard that blends dense and sparse fits.

    Ridge regression, shrunken centroids and the elastic net are fitted to the martingale residuals on the
    1,000 best genes, each at a few settings. Their weights in the blend, and its slope in a Cox model, come
    from the inner folds' held-out scores.

    Parameters
    ----------
    n_folds : int
        At most this many inner folds, and no more than there are patients with the event.
    max_genes : int, optional
        Fit to only so many genes. Each inner fold ranks them anew.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    selected_features_ : list of str
        The genes used, by falling effect per standard deviation.
    coef_, intercept_ : ndarray of shape (n_genes,), float
        ``predict`` is ``X @ coef_ + intercept_``: the log hazard ratio against the mean training sample.
    tuning_ : dict
        ``ridge_share``, ``centroids_share`` and ``elastic_net_share``, which add up to 1, and ``n_genes``.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> X = np.random.default_rng(0).normal(size=(60, 100))
    >>> y = pd.DataFrame({"event": np.arange(60) % 4 > 0, "time": np.exp(-X[:, 7])})
    >>> CoxBlend().fit(X, y).selected_features_[0]
    'x7'
    """

    def _fit(self, X: Floats, training: Training) -> None:
        times = training.times
        blended = self._blend(
            X, lambda rows: martingale_residuals(times.take(rows))[:, None], training.folds, training.groups
        )
        (slope,), _ = cox_slopes(times, blended.held_out)
        self._set_coef(X, slope * blended.coef[:, 0], 0.0)
        self._fit_risk(times, slope * blended.held_out[:, 0])
        self.tuning_["n_genes"] = len(self.support_)


class CoxRidge(RidgeModel, CoxBlend):
    """Ridge regression of the martingale residuals on all genes, for a signal that is spread over many.

    It is the dense part of `CoxBlend`, whose parameters and attributes it has. ``tuning_`` has the
    ``penalty`` that the inner folds chose, and ``n_genes``.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> y = pd.DataFrame({"event": np.arange(60) % 4 > 0, "time": np.exp(-X[:, 2])})
    >>> CoxRidge().fit(X, y).selected_features_[0]
    'x2'
    """
