"""The compound covariate predictor."""

from typing import Any

import numpy as np
from scipy.special import stdtrit
from sklearn.utils.metaestimators import available_if

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.classification.base import MappedLinearClassifier, TrainingSet
from cohortsplit.models.classification.tuning import best, count_errors, log_loss, logistic_slopes
from cohortsplit.models.ranking.moments import Moments

ALPHAS = (1e-20, 1e-15, 1e-10, 1e-8, 1e-6, 1e-5, 1e-4, 5e-4, 0.001, 0.005, 0.01, 0.05, 0.1)
_UNTUNED_ALPHA = 0.001


class CompoundCovariate(MappedLinearClassifier):
    """Sum the genes that pass a t-test, each weighted by its t, and cut midway between the classes.

    Parameters
    ----------
    alpha : float, optional
        A gene is used if its two-sided pooled-variance t-test has p below this. By default it is chosen from
        1e-20 to 0.1 by inner cross-validation: fewest errors, then lowest log loss.
    probability : bool
        Fit the map from score to probability. Without it there is no ``predict_proba``, ``predict`` is
        unchanged, and a fixed ``alpha`` needs no inner cross-validation.
    max_genes : int, optional
        The most genes that the model may use, in every inner fold too. Of those that pass, the best are kept.
    n_inner_folds : int
        At most this many inner folds, and no more than the smaller class has patients.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    selected_features_ : list of str
        The genes used, by falling ``|t|``.
    support_ : ndarray of int
        Their columns, in order.
    weights_, intercept_ : ndarray, float
        ``decision_function`` is ``X[:, support_] @ weights_ + intercept_``. The intercept is minus the cut.
    tuning_ : dict
        ``alpha`` and ``n_genes``.

    Notes
    -----
    If no gene passes, the best one is used. The method has no probabilities of its own: they come from an
    increasing logistic map, fitted to inner held-out scores, that is 0.5 at the cut.

    References
    ----------
    Radmacher, McShane and Simon (2002), Journal of Computational Biology 9:505.

    Examples
    --------
    >>> X = [[1.0, 5.2], [1.2, 4.9], [0.9, 5.0], [3.1, 5.1], [2.8, 4.8], [3.0, 5.3]]
    >>> model = CompoundCovariate(alpha=0.01).fit(X, [0, 0, 0, 1, 1, 1])
    >>> model.selected_features_, model.predict([[2.9, 5.0]])
    (['x0'], array([1]))
    """

    def __init__(
        self,
        alpha: float | None = None,
        *,
        probability: bool = True,
        max_genes: int | None = None,
        n_inner_folds: int = 10,
        random_state: Any = 0,
    ) -> None:
        self.alpha = alpha
        self.probability = probability
        self.max_genes = max_genes
        self.n_inner_folds = n_inner_folds
        self.random_state = random_state

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: Any) -> Floats:
        """The probabilities of ``classes_``, of shape (n_samples, 2). The second rises with the score."""
        return super().predict_proba(X)

    def _check_parameters(self) -> None:
        self._require_max_genes()
        self._require_number("alpha", most=1, optional=True)

    def _fit(self, training: TrainingSet) -> None:
        alpha, slope = self._tune(training)
        moments = training.sums.whole
        genes, weights = _weights(moments, np.array([alpha]), self.max_genes)
        self._select_genes(genes[np.argsort(-np.abs(weights[:, 0]), kind="stable")])
        cut, half_gap = _cut_and_half_gap(moments, genes, weights)
        self.weights_, self.intercept_, self.slope_ = (
            weights[:, 0],
            -float(cut[0]),
            slope / float(half_gap[0]),
        )
        self.tuning_ = {"alpha": alpha, "n_genes": len(genes)}

    def _tune(self, training: TrainingSet) -> tuple[float, float]:
        """Alpha, and the slope of the probability map for scores whose class means are -1 and 1."""
        if (self.alpha is not None and not self.probability) or not training.folds:
            return float(self.alpha or _UNTUNED_ALPHA), 1.0
        alphas = np.array(ALPHAS if self.alpha is None else [self.alpha], dtype=float)
        scores = np.empty((len(training.y), len(alphas)))
        for _, held_out in training.folds:
            moments = training.sums.without(held_out)
            genes, weights = _weights(moments, alphas, self.max_genes)
            cut, half_gap = _cut_and_half_gap(moments, genes, weights)
            # Folds pass different numbers of genes, so their raw scores are not on one scale.
            scores[held_out] = (training.X[np.ix_(held_out, genes)] @ weights - cut) / half_gap
        slopes = logistic_slopes(scores, training.y)
        chosen = best(count_errors(scores, training.y), log_loss(scores * slopes, training.y))
        return float(alphas[chosen]), float(slopes[chosen])


def _weights(moments: Moments, alphas: Floats, max_genes: int | None) -> tuple[Ints, Floats]:
    """The genes that any alpha passes, and their weights under each: t, or 0 where it does not pass."""
    size = np.abs(moments.t)
    critical = np.abs(stdtrit(moments.df, alphas / 2))
    top = np.argmax(size)
    wanted = size > critical.min()
    wanted[top] = moments.varies[top]
    genes = np.flatnonzero(wanted)
    if max_genes is not None:
        genes = np.sort(genes[np.argsort(-size[genes], kind="stable")[:max_genes]])
    passes = (size[genes, None] > critical) | (genes == top)[:, None]
    return genes, moments.t[genes, None] * passes


def _cut_and_half_gap(moments: Moments, genes: Ints, weights: Floats) -> tuple[Floats, Floats]:
    half_gap = moments.difference[genes] @ weights / 2
    return moments.means[:, genes].mean(axis=0) @ weights, np.where(half_gap > 0, half_gap, 1.0)
