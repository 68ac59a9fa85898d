"""The blend and ridge regression, for two classes or more."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.blend.estimator import BlendModel, RidgeModel
from cohortsplit.models.classification.base import LinearClassifier, TrainingSet
from cohortsplit.models.classification.tuning import LEAST_SLOPE, softened_targets

# The ridge penalty that draws the classes' slopes toward their mean.
_PULL = 5.0


class Blend(BlendModel, LinearClassifier):
    """One linear formula that blends dense and sparse fits, for two classes or more.

    Ridge regression, shrunken centroids and the elastic net are fitted to the 1,000 best genes, each at a few
    settings. Their weights in the blend, and its probabilities, come from the inner folds' held-out scores.

    Parameters
    ----------
    n_folds : int
        At most this many inner folds, and no more than the smallest class has patients.
    max_genes : int, optional
        Fit to only so many genes. Each inner fold ranks them anew.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    selected_features_ : list of str
        The genes used, by falling effect per standard deviation.
    coef_, intercept_ : ndarray
        ``decision_function`` is ``X @ coef_.T + intercept_``: the log odds, or a column for each class.
    tuning_ : dict
        ``ridge_share``, ``centroids_share`` and ``elastic_net_share``, which add up to 1, and ``n_genes``.

    Notes
    -----
    The probabilities of more than two classes take them as equally common, so that the most probable class
    is the best call for balanced accuracy.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 100))
    >>> Blend().fit(X, X[:, 7] > 0).selected_features_[0]
    'x7'
    """

    _several_classes = True
    _folds_parameter = "n_folds"

    def _fit(self, training: TrainingSet) -> None:
        X, y, several = training.X, training.y, training.n_classes > 2
        members = np.eye(training.n_classes)[y, 0 if several else 1 :]
        blended = self._blend(X, members.__getitem__, training.folds, training.groups)
        slopes, levels = _calibrated(blended.held_out, y)
        if several:
            self._set_coef(X, blended.coef @ slopes, levels - np.log(members.mean(axis=0)))
        else:
            self._set_coef(X, blended.coef[:, 0] * slopes[0, 1], levels[1] - levels[0])
        self.tuning_["n_genes"] = len(self.support_)


class RidgeDiscriminant(RidgeModel, Blend):
    """Ridge regression of the classes on all genes, for a signal that is spread over many.

    It is the dense part of `Blend`, whose parameters and attributes it has. ``tuning_`` has the ``penalty``
    that the inner folds chose, and ``n_genes``.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> RidgeDiscriminant().fit(X, X[:, 2] > 0).predict([[0, 0, 2, 0, 0]])
    array([ True])
    """


def _calibrated(scores: Floats, y: Ints) -> tuple[Floats, Floats]:
    """The slopes and levels at which ``softmax(scores @ slopes + levels)`` best fits the classes.

    A class's own score has a slope above 0, which keeps its order.
    """
    targets = softened_targets(y)
    own = np.eye(targets.shape[1])[-scores.shape[1] :]

    def loss(values: Floats) -> tuple[float, Floats]:
        slopes, levels = values[: len(own)], values[len(own) :]
        fitted = log_softmax(scores * slopes @ own + levels, axis=1)
        errors, apart = np.exp(fitted) - targets, slopes - slopes.mean()
        gradient = np.r_[(errors @ own.T * scores).sum(axis=0) + _PULL * apart, errors.sum(axis=0)]
        return _PULL * apart @ apart / 2 - np.sum(targets * fitted), gradient

    start = np.r_[np.ones(len(own)), np.log(targets.mean(axis=0))]
    bounds = [(LEAST_SLOPE, None)] * len(own) + [(None, None)] * targets.shape[1]
    values = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return values[: len(own), None] * own, values[len(own) :]
