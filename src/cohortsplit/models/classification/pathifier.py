"""Penalised logistic regression on Pathifier's pathway scores."""

from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.linear_model import LogisticRegression

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.classification.base import TrainingSet
from cohortsplit.models.classification.pathways import GeneMap, GeneSets, PathwayClassifier
from cohortsplit.models.classification.tuning import best, log_loss, panel_sizes
from cohortsplit.models.estimator import row_sums
from cohortsplit.models.pathways.pathway_scores import (
    MIN_GENES,
    PathwayCurves,
    fit_pathway_curves,
    score_pathways,
)
from cohortsplit.models.ranking.moments import Moments, class_moments
from cohortsplit.saved_state import Integers, Layout, Numbers, require

SIZES = (1, 2, 5, 10, 20, 50)
PENALTIES = (64.0, 16.0, 4.0, 1.0, 0.25, 0.0625)
_UNTUNED_SIZE, _UNTUNED_PENALTY = 5, 1.0


class Pathifier(PathwayClassifier):
    """Score each pathway by a sample's place on a principal curve, and fit L2 logistic regression.

    The negative class is the curves' reference. Pathways are ranked by the t statistic of their scores. Their
    number and the penalty are chosen together, by the log loss of inner folds that each fit their own curves.

    Parameters
    ----------
    gene_sets : mapping of str to list
        Each pathway's genes, as the column names of a frame. An array's columns go by position: 0 or
        ``"x0"``.
    gene_map : mapping of str to list of str, optional
        The gene symbols of each column, if the columns are probes.
    n_pathways : int, optional
        How many pathways the regression gets. By default it is chosen from 1 to 50.
    penalty : float, optional
        The L2 penalty on z-scored pathway scores. By default it is chosen from 1/16 to 64.
    max_curves : int or None
        With more sets than this, only those whose genes differ most between the classes get a curve, in each
        fold anew. None fits them all.
    min_exp : float, optional
        Raise lower expression to this. The R package's 4 suits log2 array intensities only.
    min_std : float
        The least standard deviation by which a gene is scaled.
    n_inner_folds : int
        At most this many inner folds, and no more than the smaller class has patients.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    selected_features_ : list of str
        The pathways used, by falling ``|t|``.
    support_ : ndarray of int
        The columns of their genes, in order.
    tuning_ : dict
        ``n_pathways``, ``penalty``, ``n_genes``, ``n_curves``, ``n_sets_matched`` and ``n_genes_matched``.

    Notes
    -----
    Curves are fitted to training samples alone, where Thakur et al. included the test samples. Components are
    not pruned. A curve needs three genes and three components that vary. If no set has them, ``n_curves`` is
    0, and each set is scored along the straight line between the class means, from which its curve would
    start.

    References
    ----------
    Drier, Sheffer and Domany (2013), PNAS 110:6388, as used by Thakur et al. (2016), IEEE Life Sciences
    Letters, doi:10.1109/LLS.2016.2615086, section II-F.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X, y = rng.normal(size=(60, 6)), np.arange(60) % 2
    >>> X[:, :3] += 2 * y[:, None]
    >>> Pathifier({"shifted": [0, 1, 2], "quiet": [3, 4, 5]}).fit(X, y).selected_features_[0]
    'shifted'
    """

    _saved: ClassVar[Layout] = {
        **PathwayClassifier._saved,
        "curve_shapes_": Integers(("pathways", 3), least=1),
        "curve_genes_": Integers(("members",), into="genes"),
        "curve_means_": Numbers(("members",)),
        "curve_loadings_": Numbers(("loadings",)),
        "curve_vertices_": Numbers(("coordinates",)),
        "weights_": Numbers(("pathways",)),
        "intercept_": Numbers(),
    }
    # A curve has a vertex for each training sample, in a space that those samples span.
    _private: ClassVar[tuple[str, ...]] = ("curve_shapes_", "curve_loadings_", "curve_vertices_")

    def __init__(
        self,
        gene_sets: GeneSets | None = None,
        gene_map: GeneMap | None = None,
        *,
        n_pathways: int | None = None,
        penalty: float | None = None,
        max_curves: int | None = 50,
        min_exp: float | None = None,
        min_std: float = 0.4,
        n_inner_folds: int = 3,
        random_state: Any = 0,
    ) -> None:
        self.gene_sets = gene_sets
        self.gene_map = gene_map
        self.n_pathways = n_pathways
        self.penalty = penalty
        self.max_curves = max_curves
        self.min_exp = min_exp
        self.min_std = min_std
        self.n_inner_folds = n_inner_folds
        self.random_state = random_state

    def _check_parameters(self) -> None:
        self._require_count("n_pathways", optional=True)
        self._require_number("penalty", optional=True)
        self._require_number("min_std", zero=True)
        if self.max_curves is not None:
            self._require_count("max_curves")
        if self.min_exp is not None and not (isinstance(self.min_exp, Real) and np.isfinite(self.min_exp)):
            self._refuse("min_exp", "a finite number, or None for no floor", False)

    def _fit(self, training: TrainingSet) -> None:
        names, sets, matched = self._match()
        X, y = training.X, training.y
        curves, n_curves = self._fit_curves(X, y, sets, training.sums.whole)
        scores = score_pathways(X, curves, min_exp=self.min_exp)
        moments = class_moments(scores, y)
        ranked = _rank(moments)
        size, penalty = self._tune(training, sets, len(ranked))
        chosen = ranked[:size]
        means, sds = moments.mean[chosen], moments.total_sd[chosen]
        weights, intercept = _fit_logistic((scores[:, chosen] - means) / sds, y, penalty)
        self.weights_, self.intercept_ = weights / sds, intercept - float(weights @ (means / sds))
        curves = curves.take(chosen)
        self.support_, self.curve_genes_ = np.unique(curves.columns, return_inverse=True)
        self.curve_shapes_, self.curve_means_ = curves.shapes, curves.centres
        self.curve_loadings_, self.curve_vertices_ = curves.loadings, curves.vertices
        self.selected_features_ = [names[position] for position in curves.sets]
        self.tuning_ = {"n_pathways": len(chosen), "penalty": penalty, "n_genes": len(self.support_)}
        self.tuning_ |= {"n_curves": n_curves, **matched}

    def _fit_curves(
        self, X: Floats, y: Ints, sets: list[Ints], moments: Moments
    ) -> tuple[PathwayCurves, int]:
        """The most promising sets' curves, and how many are real curves rather than straight lines."""
        varying = [members[moments.varies[members]] for members in sets]
        usable = [i for i, members in enumerate(varying) if len(members) >= MIN_GENES]
        screened = _screen(varying, usable, moments)[: self.max_curves]
        curves = fit_pathway_curves(
            X, [varying[i] for i in screened], y == 0, min_exp=self.min_exp, min_std=self.min_std
        )
        if len(curves.sets):
            return curves._replace(sets=screened[curves.sets]), len(curves.sets)
        screened = _screen(varying, [i for i, members in enumerate(varying) if len(members)], moments)
        return _straight_lines(X, varying, screened[: self.max_curves], moments), 0

    def _tune(self, training: TrainingSet, sets: list[Ints], n_available: int) -> tuple[int, float]:
        sizes = panel_sizes(SIZES if self.n_pathways is None else [self.n_pathways], n_available)
        penalties = PENALTIES if self.penalty is None else (float(self.penalty),)
        if len(sizes) * len(penalties) == 1 or not training.folds:
            return self.n_pathways or _UNTUNED_SIZE, float(self.penalty or _UNTUNED_PENALTY)
        by_fold = [self._fold_scores(training, sets, *fold) for fold in training.folds]
        losses: dict[tuple[int, float], float] = {}
        for size in sizes:
            before = np.inf
            for penalty in penalties:
                loss = losses[size, penalty] = _held_out_loss(training, by_fold, size, penalty)
                if loss > before:  # Past the lowest point, a weaker penalty only overfits more.
                    break
                before = loss
        return list(losses)[best(np.array(list(losses.values())))]

    def _fold_scores(self, training: TrainingSet, sets: list[Ints], train: Ints, held_out: Ints) -> Floats:
        """All samples' z-scored pathway scores, best pathway first, as learned from ``train`` alone."""
        X, y = training.X, training.y[train]
        curves, _ = self._fit_curves(X[train], y, sets, training.sums.without(held_out))
        scores = score_pathways(X, curves, min_exp=self.min_exp)
        moments = class_moments(scores[train], y)
        ranked = _rank(moments)
        return (scores[:, ranked] - moments.mean[ranked]) / moments.total_sd[ranked]

    def _check_loaded(self) -> None:
        super()._check_loaded()
        n_genes, n_components, n_vertices = self.curve_shapes_.T.astype(float)  # Floats do not wrap around.
        lengths = [len(flat) for flat in (self.curve_genes_, self.curve_loadings_, self.curve_vertices_)]
        fitting = lengths == [n_genes.sum(), n_genes @ n_components, n_vertices @ n_components]
        require(fitting and (n_vertices >= 2).all(), "curve_shapes_", "does not describe the curves")

    def _score(self, X: Floats) -> Floats:
        curves = PathwayCurves(
            np.arange(len(self.curve_shapes_)),
            self.curve_shapes_,
            self.curve_genes_,
            self.curve_means_,
            self.curve_loadings_,
            self.curve_vertices_,
        )
        return row_sums(score_pathways(X, curves, min_exp=self.min_exp), self.weights_) + self.intercept_


def _screen(sets: list[Ints], candidates: list[int], moments: Moments) -> Ints:
    """Order sets by their genes' mean squared t, with ten null genes added so that tiny sets do not win."""
    excess = np.array([(moments.t[sets[i]] ** 2 - 1).sum() / (len(sets[i]) + 10) for i in candidates])
    return np.array(candidates, dtype=np.intp)[np.argsort(-excess, kind="stable")]


def _straight_lines(X: Floats, sets: list[Ints], chosen: Ints, moments: Moments) -> PathwayCurves:
    """For each chosen set the line through the class means of its z-scores, as far as the samples reach."""
    columns = np.concatenate([np.empty(0, dtype=np.intp), *(sets[i] for i in chosen)])
    means, direction = moments.mean, moments.difference / np.where(moments.varies, moments.total_sd, 1.0) ** 2
    places = [(X[:, sets[i]] - means[sets[i]]) @ direction[sets[i]] for i in chosen]
    ends = np.array([(along.min(), along.max()) for along in places]).ravel()
    shapes = np.array([(len(sets[i]), 1, 2) for i in chosen], dtype=np.int64).reshape(-1, 3)
    return PathwayCurves(chosen, shapes, columns, means[columns], direction[columns], ends)


def _rank(moments: Moments) -> Ints:
    """The pathways whose scores vary, by falling ``|t|``."""
    order = np.argsort(-np.abs(moments.t), kind="stable")
    return order[moments.varies[order]]


def _held_out_loss(training: TrainingSet, by_fold: list[Floats], size: int, penalty: float) -> float:
    log_odds = np.empty(len(training.y))
    for Z, (train, held_out) in zip(by_fold, training.folds, strict=True):
        weights, intercept = _fit_logistic(Z[train, :size], training.y[train], penalty)
        log_odds[held_out] = Z[held_out, :size] @ weights + intercept
    return float(log_loss(log_odds[:, None], training.y)[0])


def _fit_logistic(Z: Floats, y: Ints, penalty: float) -> tuple[Floats, float]:
    if not Z.shape[1]:
        return np.empty(0), float(np.log(y.mean() / (1 - y.mean())))
    # Weights set the penalty, because no one argument for it is current in every scikit-learn that we allow.
    model = LogisticRegression(solver="newton-cholesky").fit(Z, y, sample_weight=np.full(len(y), 1 / penalty))
    return model.coef_[0], float(model.intercept_[0])
