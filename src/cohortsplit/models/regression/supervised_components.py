"""Linear regression on supervised principal components."""

from typing import Any

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.components import PANEL_SIZES, first_loadings
from cohortsplit.models.regression.base import LinearRegressor, Training
from cohortsplit.models.regression.screening import best_genes, choose

_MOST_COMPONENTS = 3


class ComponentRegression(LinearRegressor):
    """Linear regression on the first principal components of the genes that correlate best with the outcome.

    Parameters
    ----------
    n_genes : int, optional
        How many genes to keep. By default it is chosen from 1 to 400 by the inner folds' squared error.
    n_components : int, optional
        How many components to use, if the genes have that many. By default it is chosen from 1 to 3.
    n_folds : int
        At most this many inner folds. Their errors also give the prediction intervals.
    max_genes : int, optional
        Keep no more genes than this, in the inner folds too.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    selected_features_ : list of str
        The genes used, by falling absolute correlation.
    coef_, intercept_ : ndarray of shape (n_genes,), float
        ``predict`` is ``X @ coef_ + intercept_``.
    margins_ : ndarray of shape (2,)
        What ``predict_interval`` adds to a prediction.
    tuning_ : dict
        ``n_genes`` and ``n_components``.

    Notes
    -----
    The threshold is a number of genes, so that it means the same in a fold as in the whole training set.
    Genes are centred but not scaled. The weights are multiplied by a slope fitted to held-out predictions,
    since genes that were picked for their fit to the training samples fit new ones less well.

    References
    ----------
    Bair and Tibshirani (2004), PLoS Biology 2:e108.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(40, 100))
    >>> ComponentRegression().fit(X, 3 * X[:, 7]).selected_features_
    ['x7']
    """

    def __init__(
        self,
        n_genes: int | None = None,
        *,
        n_components: int | None = None,
        n_folds: int = 10,
        max_genes: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_genes = n_genes
        self.n_components = n_components
        self.n_folds = n_folds
        self.max_genes = max_genes
        self.random_state = random_state

    def _check_parameters(self) -> None:
        self._require_count("n_genes", optional=True)
        self._require_count("n_components", optional=True)
        self._require_max_genes()

    def _fit(self, X: Floats, training: Training) -> Floats | None:
        y, most = training.y, min(X.shape[1], self.max_genes or X.shape[1])
        sizes = np.unique(np.minimum([self.n_genes] if self.n_genes else PANEL_SIZES, most)).tolist()
        depths = [self.n_components] if self.n_components else list(range(1, _MOST_COMPONENTS + 1))

        def depart(values: Floats, train: Ints, held_out: Ints) -> Floats:
            centred = values - values[train].mean(axis=0)
            return np.hstack(
                [
                    centred[held_out, :size] @ _weights(centred[train, :size], y[train], depths)
                    for size in sizes
                ]
            )

        genes, *panels = best_genes(X, training, sizes[-1])
        choice = choose(X, training, panels, depart)
        size, depth = sizes[choice.candidate // len(depths)], depths[choice.candidate % len(depths)]
        genes = genes[:size]
        values = X.take(genes, axis=1)
        weights = _weights(values - values.mean(axis=0), y, [depth])[:, 0] if len(genes) else np.zeros(0)
        self._set_weights(X, genes, choice.slope * weights, mean=float(y.mean()))
        self.tuning_ = {"n_genes": len(genes), "n_components": min(depth, len(genes))}
        return choice.held_out


def _weights(centred: Floats, y: Floats, depths: list[int]) -> Floats:
    """The genes' weights in a regression on each of these numbers of components."""
    loadings = first_loadings(centred, depths[-1])[:, ::-1]
    parts = loadings * ((y - y.mean()) @ centred @ loadings / len(y))
    return np.column_stack([parts[:, :depth].sum(axis=1) for depth in depths])
