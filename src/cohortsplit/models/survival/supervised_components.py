"""Supervised principal components."""

from typing import Any

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.models.components import PANEL_SIZES, first_loadings
from cohortsplit.models.survival.score_test import score_tests
from cohortsplit.models.survival.screening import ScreenedModel
from cohortsplit.outcomes.survival.cox import fit_cox
from cohortsplit.outcomes.survival.times import Times

_UNTUNED_SIZE = 20
_RIDGE = 1.0


class SupervisedComponents(ScreenedModel):
    """Cox regression on the first principal components of the genes with the best score tests.

    Parameters
    ----------
    n_genes : int, optional
        How many genes to keep. By default it is chosen from 1 to 400 by the partial likelihood of the inner
        folds' held-out scores.
    n_components : int
        How many components to use, if the genes have that many.
    n_folds : int
        At most this many inner folds, and no more than there are patients with the event.
    max_genes : int, optional
        Keep no more genes than this, in the inner folds too.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    selected_features_ : list of str
        The genes used, by the falling ``|z|`` of their score tests.
    coef_, intercept_ : ndarray of shape (n_genes,), float
        ``predict`` is ``X @ coef_ + intercept_``: the log hazard ratio against the mean training sample.
    tuning_ : dict
        ``n_genes``.

    Notes
    -----
    The threshold is a number of genes rather than a score, so that it means the same in a fold as in the
    whole training set. Genes are centred but not scaled. The score is scaled by a positive slope, fitted to
    held-out scores.

    References
    ----------
    Bair and Tibshirani (2004), PLoS Biology 2:e108.

    Examples
    --------
    >>> import pandas as pd
    >>> X = np.random.default_rng(0).normal(size=(40, 100))
    >>> y = pd.DataFrame({"event": np.arange(40) % 4 > 0, "time": np.exp(-X[:, 7])})
    >>> model = SupervisedComponents().fit(X, y)
    >>> model.selected_features_, model.score(X, y)
    (['x7'], 1.0)
    """

    def __init__(
        self,
        n_genes: int | None = None,
        *,
        n_components: int = 1,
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
        self._require_count("n_components")
        self._require_max_genes()

    def _candidates(self, n_genes: int, *, tuned: bool) -> Floats:
        sizes = PANEL_SIZES if tuned and self.n_genes is None else [self.n_genes or _UNTUNED_SIZE]
        return np.unique(np.minimum(sizes, n_genes))

    def _n_needed(self, z: Floats, candidates: Floats) -> int:
        return int(candidates.max())

    def _weigh(self, values: Floats, times: Times, z: Floats, candidates: Floats) -> Floats:
        centred = values - values.mean(axis=0)
        weights = np.zeros((len(z), len(candidates)))
        for column, size in enumerate(candidates):
            loadings = first_loadings(centred[:, :size], self.n_components)
            components = np.ascontiguousarray(centred[:, :size] @ loadings)
            if loadings.shape[1] == 1:  # Only the sign matters, and the score test has Cox's.
                coef = np.sign(score_tests(components, times)[0])
            else:
                coef = fit_cox(times, components, ties="breslow", ridge=_RIDGE, batches=times.batches).coef
            weights[:size, column] = loadings @ coef
        return weights
