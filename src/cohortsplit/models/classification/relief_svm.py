"""A linear nu-SVM on a panel chosen by moderated t or F, intensity and ReliefF."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from cohortsplit.arrays import Ints, take_columns
from cohortsplit.models.classification.base import MappedLinearClassifier, TrainingSet
from cohortsplit.models.classification.nu_svm import fit_nu_svm, fit_one_against_rest
from cohortsplit.models.classification.several import balanced_log_loss, in_turn, softmax_slopes
from cohortsplit.models.classification.tuning import auc, best, count_errors, logistic_slopes, panel_sizes
from cohortsplit.models.ranking.moderated_t import falling, rank_genes
from cohortsplit.models.ranking.moments import Moments
from cohortsplit.models.ranking.relieff import relieff, relieff_by_class

SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 75, 100, 150, 200)
_UNTUNED_SIZE = 10


class ReliefSVM(MappedLinearClassifier):
    """Filter genes, rank them by ReliefF, and fit a linear nu-SVM on those chosen most often.

    Each inner fold filters and ranks anew, and takes the smallest panel from its top 200 that has the best
    held-out AUC, and then accuracy. The final panel has the mean of those sizes.

    With more than two classes, the filter is the moderated F, and the classes take turns to name their best
    gene by ReliefF. Each class gets an SVM against the rest, on one panel, whose size has the lowest
    class-balanced log loss over the inner folds.

    Parameters
    ----------
    n_genes : int, optional
        The panel's size, if that many genes pass the filters. By default it is tuned.
    alpha : float
        A gene passes if its moderated t- or F-test has p below this. If none does, the best one is used.
    intensity_filter : bool
        Also ask that a gene's highest class mean reach the average of all genes. The filter is waived for
        centred or log-ratio data, whose gene means vary less than a typical gene does, and if it would leave
        no gene.
    nu : float
        The SVM's least share of support vectors. Each fit lowers it if the class sizes make it infeasible,
        and raises it if the classes overlap so much that there is no margin.
    max_genes : int, optional
        The most genes that the model may use, in every inner fold too. It also limits ``n_genes``.
    n_inner_folds : int
        At most this many inner folds, and no more than the smallest class has patients.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    selected_features_ : list of str
        The panel, most often chosen first, or in the classes' turns.
    support_ : ndarray of int
        Its columns, in order.
    weights_, intercept_ : ndarray, float
        ``decision_function`` is ``X[:, support_] @ weights_ + intercept_``. With more than two classes, each
        has a column of weights and an intercept.
    tuning_ : dict
        ``n_genes``, and the ``nu`` of the final fit.

    Notes
    -----
    Genes are z-scored for the SVM. Probabilities come from an increasing logistic map, fitted to inner
    held-out scores, that is 0.5 on the SVM's boundary. For more than two classes they are the softmax of the
    scores times one slope, and take the classes as equally likely beforehand.

    References
    ----------
    Thakur et al. (2016), IEEE Life Sciences Letters, doi:10.1109/LLS.2016.2615086, section II-B.

    Examples
    --------
    >>> X = [[1.0, 5.2], [1.2, 4.9], [0.9, 5.0], [3.1, 5.1], [2.8, 4.8], [3.0, 5.3]]
    >>> model = ReliefSVM().fit(X, [0, 0, 0, 1, 1, 1])
    >>> model.selected_features_, model.predict([[2.9, 5.0]])
    (['x0'], array([1]))
    """

    _several_classes: ClassVar[bool] = True

    def __init__(
        self,
        n_genes: int | None = None,
        *,
        alpha: float = 0.01,
        intensity_filter: bool = True,
        nu: float = 0.5,
        max_genes: int | None = None,
        n_inner_folds: int = 5,
        random_state: Any = 0,
    ) -> None:
        self.n_genes = n_genes
        self.alpha = alpha
        self.intensity_filter = intensity_filter
        self.nu = nu
        self.max_genes = max_genes
        self.n_inner_folds = n_inner_folds
        self.random_state = random_state

    def _check_parameters(self) -> None:
        self._require_max_genes()
        self._require_count("n_genes", optional=True)
        self._require_number("alpha", most=1)
        self._require_number("nu", most=1)

    def _fit(self, training: TrainingSet) -> None:
        moments, several = training.sums.whole, training.n_classes > 2
        if training.folds:
            panel, self.slope_ = self._tune_several(training) if several else self._tune(training)
        else:
            ranked = self._rank(training, np.arange(len(training.y)), moments)
            panel, self.slope_ = ranked[: self.n_genes or _UNTUNED_SIZE * (training.n_classes - 1)], 1.0
        self._select_genes(panel)
        # Genes go in by rank, so that the solver's path does not depend on the order of the columns.
        fit = fit_one_against_rest if several else fit_nu_svm
        plane = fit(training.standardized(moments, panel), training.y, self.nu)
        self.weights_ = (plane.weights[np.argsort(panel)].T / moments.total_sd[self.support_]).T
        intercept = plane.intercept - self.weights_.T @ moments.mean[self.support_]
        self.intercept_ = intercept if several else float(intercept)
        self.tuning_ = {"n_genes": len(panel), "nu": plane.nu}

    def _grid(self) -> list[int]:
        """The panel sizes to try."""
        grid = SIZES if self.n_genes is None else (self.n_genes,)
        return panel_sizes(grid, self.max_genes or grid[-1])

    def _rank(self, training: TrainingSet, rows: Ints, moments: Moments) -> Ints:
        genes = rank_genes(moments, alpha=self.alpha)
        if len(genes) < 2:
            return genes
        if self.intensity_filter and (bright := is_bright(moments)[genes]).any():
            genes = genes[bright]
        X, y = take_columns(training.X, genes)[rows], training.y[rows]
        if training.n_classes > 2:
            return genes[in_turn(relieff_by_class(X, y))[: self.max_genes]]
        return genes[falling(relieff(X, y))[: self.max_genes]]

    def _tune(self, training: TrainingSet) -> tuple[Ints, float]:
        """The panel, and the slope of the probability map."""
        y, grid = training.y, self._grid()
        scores = np.empty((len(y), len(grid)))
        rankings, best_sizes = [], []
        for train, held_out in training.folds:
            moments = training.sums.without(held_out)
            genes = self._rank(training, train, moments)[: grid[-1]]
            Z, sizes = training.standardized(moments, genes), panel_sizes(grid, len(genes))
            planes = [fit_nu_svm(Z[train, :size], y[train], self.nu) for size in sizes]
            tried = np.column_stack([plane.score(Z[held_out]) for plane in planes])
            best_sizes.append(sizes[best(-auc(tried, y[held_out]), count_errors(tried, y[held_out]))])
            rankings.append(genes)
            scores[held_out] = tried[:, np.minimum(np.arange(len(grid)), len(sizes) - 1)]
        size = grid[0] if self.n_genes else max(round(np.mean(best_sizes)), 1)
        # Every fold's scores at one size: those at its own best size were chosen for being good.
        nearest = np.argmin(np.abs(np.array(grid) - size))
        panel = _most_chosen(rankings, best_sizes, training.sums.whole)[:size]
        return panel, float(logistic_slopes(scores[:, [nearest]], y)[0])

    def _tune_several(self, training: TrainingSet) -> tuple[Ints, float]:
        """The panel and the slope. Folds are pooled, as each may hold out one sample of a small class."""
        y, grid = training.y, self._grid()
        grid = [size for size in grid if size >= training.n_classes - 1] or grid[-1:]
        scores = np.empty((len(y), len(grid), training.n_classes))
        for train, held_out in training.folds:
            moments = training.sums.without(held_out)
            genes = self._rank(training, train, moments)[: grid[-1]]
            Z, sizes = training.standardized(moments, genes), panel_sizes(grid, len(genes))
            planes = [fit_one_against_rest(Z[train, :size], y[train], self.nu) for size in sizes]
            tried = np.stack([plane.score(Z[held_out]) for plane in planes], axis=1)
            scores[held_out] = tried[:, np.minimum(np.arange(len(grid)), len(sizes) - 1)]
        slopes = softmax_slopes(scores, y)
        chosen = best(balanced_log_loss(scores * slopes[:, None], y))
        ranked = self._rank(training, np.arange(len(y)), training.sums.whole)
        return ranked[: grid[chosen]], float(slopes[chosen])


def is_bright(moments: Moments) -> NDArray[np.bool_]:
    """Mark genes whose highest class mean reaches the average gene's, or all if means are not intensities."""
    means = moments.mean[moments.varies]
    if means.std() <= np.median(moments.total_sd[moments.varies]):
        return moments.varies
    return moments.means.max(axis=0) >= means.mean()


def _most_chosen(rankings: list[Ints], sizes: list[int], whole: Moments) -> Ints:
    """The ranked genes, by the number of folds whose panel they are in, then by their ranks, then by t."""
    times_chosen, merit = np.zeros((2, len(whole.variance)))
    for genes, size in zip(rankings, sizes, strict=True):
        times_chosen[genes[:size]] += 1
        merit[genes] += 1 / np.arange(1, len(genes) + 1)
    ranked = np.flatnonzero((merit > 0) & whole.varies)
    return ranked[np.lexsort((-np.abs(whole.t[ranked]), -merit[ranked], -times_chosen[ranked]))]
