"""The compound covariate for time to an event."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from cohortsplit.arrays import Floats
from cohortsplit.models.survival.screening import ScreenedModel
from cohortsplit.outcomes.survival.times import Times

ALPHAS = (1e-20, 1e-15, 1e-10, 1e-8, 1e-6, 1e-5, 1e-4, 5e-4, 0.001, 0.005, 0.01, 0.05, 0.1)
_UNTUNED_ALPHA = 0.001


class CoxCompoundCovariate(ScreenedModel):
    """Sum the genes that pass Cox's score test, each weighted by its z.

    Parameters
    ----------
    alpha : float, optional
        A gene is used if its two-sided score test has p below this. By default it is chosen from 1e-20 to 0.1
        by the partial likelihood of the inner folds' held-out scores.
    n_folds : int
        At most this many inner folds, and no more than there are patients with the event.
    max_genes : int, optional
        Use only this many of the best genes that pass, in the inner folds too.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    selected_features_ : list of str
        The genes used, by falling ``|z|``.
    coef_, intercept_ : ndarray of shape (n_genes,), float
        ``predict`` is ``X @ coef_ + intercept_``: the log hazard ratio against the mean training sample.
    tuning_ : dict
        ``alpha`` and ``n_genes``.

    Notes
    -----
    If no gene passes, the best one is used. The sum is scaled by a positive slope, fitted to held-out scores.

    References
    ----------
    Tukey (1993), Controlled Clinical Trials 14:266.

    Examples
    --------
    >>> import pandas as pd
    >>> X = np.random.default_rng(0).normal(size=(40, 100))
    >>> y = pd.DataFrame({"event": np.arange(40) % 4 > 0, "time": np.exp(-X[:, 7])})
    >>> model = CoxCompoundCovariate(alpha=1e-5).fit(X, y)
    >>> model.selected_features_, model.score(X, y)
    (['x7'], 1.0)
    """

    def __init__(
        self,
        alpha: float | None = None,
        *,
        n_folds: int = 10,
        max_genes: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.alpha = alpha
        self.n_folds = n_folds
        self.max_genes = max_genes
        self.random_state = random_state

    def _check_parameters(self) -> None:
        self._require_number("alpha", most=1, optional=True)
        self._require_max_genes()

    def _candidates(self, n_genes: int, *, tuned: bool) -> Floats:
        return np.array(
            ALPHAS if tuned and self.alpha is None else [self.alpha or _UNTUNED_ALPHA], dtype=float
        )

    def _n_needed(self, z: Floats, candidates: Floats) -> int:
        return max(int(np.count_nonzero(np.abs(z) > -ndtri(candidates.max() / 2))), 1)

    def _weigh(self, values: Floats, times: Times, z: Floats, candidates: Floats) -> Floats:
        passes = np.abs(z)[:, None] > -ndtri(candidates / 2)
        passes[0] = True
        return z[:, None] * passes

    def _describe(self, candidate: float) -> dict[str, float]:
        return {"alpha": candidate}
