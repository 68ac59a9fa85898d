"""Nearest shrunken centroids."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from cohortsplit.arrays import Floats, Ints, take_columns
from cohortsplit.models.classification.base import LinearClassifier, TrainingSet
from cohortsplit.models.classification.several import balanced_error, balanced_log_loss, markers_in_turn
from cohortsplit.models.classification.tuning import best, count_errors, log_loss, unshrunk
from cohortsplit.models.ranking.moments import Moments

N_THRESHOLDS = 30


class ShrunkenCentroids(LinearClassifier):
    """Shrink each class's centroid toward the overall one, and assign samples to the nearest.

    Parameters
    ----------
    threshold : float, optional
        The shrinkage, in standardised differences. By default it is chosen by inner cross-validation along a
        path of 30 from 0 to the largest difference: fewest errors, then lowest log loss, then fewest genes.
        With more than two classes, each class has the same weight in the errors and the loss.
    max_genes : int, optional
        The most genes that the model may use, in every inner fold too. The best survivors are kept.
        A tuned model's weights are then scaled up together, as far as the folds' held-out scores bear.
    n_inner_folds : int
        At most this many inner folds, and no more than the smallest class has patients.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    selected_features_ : list of str
        The genes that survive, by falling standardised difference.
    support_ : ndarray of int
        Their columns, in order.
    weights_, intercept_ : ndarray, float
        ``decision_function``, the log-odds, is ``X[:, support_] @ weights_ + intercept_``. With more than
        two classes, each has a column of weights and an intercept.
    tuning_ : dict
        ``threshold`` and ``n_genes``.

    Notes
    -----
    Priors are the training class shares. Constant genes are dropped before the median sd is taken. Tuning
    never takes the path's last threshold, which leaves no gene; a fixed one that high predicts the priors.
    Under ``max_genes``, more than two classes take turns to name their best gene.

    References
    ----------
    Tibshirani, Hastie, Narasimhan and Chu (2002), PNAS 99:6567.

    Examples
    --------
    >>> X = [[1.0, 5.2], [1.2, 4.9], [0.9, 5.0], [3.1, 5.1], [2.8, 4.8], [3.0, 5.3]]
    >>> model = ShrunkenCentroids(threshold=2).fit(X, [0, 0, 0, 1, 1, 1])
    >>> model.selected_features_, model.predict([[2.9, 5.0]])
    (['x0'], array([1]))
    """

    _several_classes: ClassVar[bool] = True

    def __init__(
        self,
        threshold: float | None = None,
        *,
        max_genes: int | None = None,
        n_inner_folds: int = 10,
        random_state: Any = 0,
    ) -> None:
        self.threshold = threshold
        self.max_genes = max_genes
        self.n_inner_folds = n_inner_folds
        self.random_state = random_state

    def _check_parameters(self) -> None:
        self._require_max_genes()
        self._require_number("threshold", zero=True, optional=True)

    def _fit(self, training: TrainingSet) -> None:
        moments = training.sums.whole
        centroids = Centroids.of(moments, moments.counts, self.max_genes)
        threshold = (
            self._tune(training, centroids.path()) if self.threshold is None else float(self.threshold)
        )
        genes, weights, intercept = centroids.shrink(threshold)
        self._select_genes(genes[np.argsort(-centroids.size[genes], kind="stable")])
        if self.threshold is None and training.folds and (self.max_genes or np.inf) < training.X.shape[1]:
            held_out = held_out_log_odds(training, np.array([threshold]), self.max_genes)[:, 0]
            weights, intercept = unshrunk(weights, intercept, held_out, training.y)
        self.weights_, self.intercept_ = weights, intercept
        self.tuning_ = {"threshold": threshold, "n_genes": len(genes)}

    def _tune(self, training: TrainingSet, path: Floats) -> float:
        if not training.folds:
            return float(path[len(path) // 2])
        thresholds = path[-2::-1]
        scores = held_out_log_odds(training, thresholds, self.max_genes)
        losses = (count_errors, log_loss) if training.n_classes == 2 else (balanced_error, balanced_log_loss)
        return float(thresholds[best(*(loss(scores, training.y) for loss in losses))])


@dataclass(frozen=True, eq=False)
class Centroids:
    """Unshrunken centroids. In the paper ``scale`` is s + s0, ``errors`` m and ``differences`` d.

    A gene's ``size`` is its largest difference, or 0 if a cap leaves it out.
    """

    mean: Floats
    scale: Floats
    errors: Floats
    differences: Floats
    size: Floats
    counts: Ints

    @classmethod
    def of(cls, moments: Moments, counts: Ints, max_genes: int | None = None) -> Self:
        """``counts`` gives the priors and standard errors. A fold keeps those of the whole training set."""
        scale = moments.sd + (np.median(moments.sd[moments.varies]) if moments.varies.any() else 1.0)
        errors = np.sqrt(1 / counts - 1 / counts.sum())
        if len(counts) == 2:
            toward_class = np.array([-moments.counts[1], moments.counts[0]]) / moments.counts.sum()
            differences = np.outer(toward_class / errors, moments.difference / scale)
        else:
            differences = moments.departures / np.outer(errors, scale)
        size = np.abs(differences).max(axis=0)
        if max_genes is not None:
            size[markers_in_turn(moments.offsets / scale)[max_genes:]] = 0.0
        return cls(moments.mean, scale, errors, differences, size, counts)

    def path(self) -> Floats:
        """Evenly spaced thresholds, from no shrinkage to no gene left."""
        return np.linspace(0, self.size.max(), N_THRESHOLDS)

    def shrink(self, threshold: float) -> tuple[Ints, Floats, Any]:
        """The surviving genes, and the weights and intercept of the log-odds, or of each class's score."""
        genes = np.flatnonzero(self.size > threshold)
        differences = take_columns(self.differences, genes)
        shrunk = (differences - differences.clip(-threshold, threshold)) * self.errors[:, None]
        if len(self.counts) > 2:
            weights = (shrunk / self.scale[genes]).T
            offsets = (shrunk**2).sum(axis=1) / 2 + self.mean[genes] @ weights
            return genes, weights, np.log(self.counts / self.counts.sum()) - offsets
        weights = (shrunk[1] - shrunk[0]) / self.scale[genes]
        offset = (shrunk[1] @ shrunk[1] - shrunk[0] @ shrunk[0]) / 2 + weights @ self.mean[genes]
        return genes, weights, float(np.log(self.counts[1] / self.counts[0]) - offset)


def held_out_log_odds(training: TrainingSet, thresholds: Floats, max_genes: int | None = None) -> Floats:
    """Each sample's log-odds at each threshold, or each class's score, from the fold that held it out."""
    shape = (len(thresholds),) if training.n_classes == 2 else (len(thresholds), training.n_classes)
    log_odds = np.empty((len(training.y), *shape))
    for _, held_out in training.folds:
        centroids = Centroids.of(training.sums.without(held_out), training.sums.whole.counts, max_genes)
        weights, intercepts = np.zeros((*shape, training.X.shape[1])), np.empty(shape)
        for step, threshold in enumerate(thresholds):
            genes, surviving, intercepts[step] = centroids.shrink(threshold)
            weights[step][..., genes] = surviving.T
        sums = training.X[held_out] @ weights.reshape(intercepts.size, -1).T
        log_odds[held_out] = sums.reshape(-1, *shape) + intercepts
    return log_odds
