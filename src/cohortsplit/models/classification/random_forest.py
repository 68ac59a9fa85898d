"""A random forest on the top genes by moderated t or F, kept as plain arrays."""

from typing import Any, ClassVar

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.classification.base import Classifier, TrainingSet
from cohortsplit.models.classification.growing import grow_trees
from cohortsplit.models.classification.several import balanced_log_loss, markers_in_turn, softmax_slopes
from cohortsplit.models.classification.tuning import auc, best, panel_sizes
from cohortsplit.models.ranking.moderated_t import rank_genes
from cohortsplit.models.ranking.moments import Moments
from cohortsplit.models.trees import Forest, Trees
from cohortsplit.saved_state import Layout, Numbers

SIZES = tuple(range(10, 101, 10))
_UNTUNED_SIZE = 50
_F_ALPHA = 0.01
# A class of two or three must not leave every tree with as few samples of all the others.
_LEAST_DRAWS = 10


class RandomForest(Classifier, Forest):
    """Rank genes by moderated t, and grow a random forest on the top ones.

    Each inner fold ranks anew and picks the best of 10, 20, ..., 100 genes by held-out AUC, with ties to the
    lower Brier score. The final panel has the mean of those sizes.

    With more than two classes, those take turns to name their best gene among the ones that pass the
    moderated F-test at 0.01. The size has the lowest class-balanced log loss over the inner folds, and
    each tree draws as many samples from every class.

    Parameters
    ----------
    n_genes : int, optional
        The panel's size. By default it is tuned.
    n_trees : int
        Trees in the final forest.
    n_tuning_trees : int
        Trees in each forest that is grown only to compare panel sizes.
    max_genes : int, optional
        The most genes that the model may use, in every inner fold too. It also limits ``n_genes``.
    n_inner_folds : int
        At most this many inner folds, and no more than the smallest class has patients.
    random_state : int, Generator or None
        Seeds the inner folds and the trees.

    Attributes
    ----------
    selected_features_ : list of str
        The panel, by falling moderated ``|t|``, or in the classes' turns.
    support_ : ndarray of int
        Its columns, in order.
    tuning_ : dict
        ``n_genes``.

    Notes
    -----
    Trees are grown in full on bootstrap samples, trying the square root of the number of genes at each split.
    The probability is (votes + 1/2) / (trees + 1), and ``decision_function`` is its log-odds. For more than
    two classes it is in proportion to votes + 1/2, and takes the classes as equally likely beforehand.

    References
    ----------
    Thakur et al. (2016), IEEE Life Sciences Letters, doi:10.1109/LLS.2016.2615086, section II-C.

    Examples
    --------
    >>> X = [[1.0, 5.2], [1.2, 4.9], [0.9, 5.0], [3.1, 5.1], [2.8, 4.8], [3.0, 5.3]]
    >>> model = RandomForest(n_genes=1).fit(X, [0, 0, 0, 1, 1, 1])
    >>> model.selected_features_, model.predict([[2.9, 5.0]])
    (['x0'], array([1]))
    """

    _several_classes: ClassVar[bool] = True
    _saved: ClassVar[Layout] = {
        **Classifier._saved,
        **Forest._saved,
        "leaf_votes_": Numbers(("nodes",), least=0, most=1, per_class=True),
    }

    def __init__(
        self,
        n_genes: int | None = None,
        *,
        n_trees: int = 500,
        n_tuning_trees: int = 20,
        max_genes: int | None = None,
        n_inner_folds: int = 5,
        random_state: Any = 0,
    ) -> None:
        self.n_genes = n_genes
        self.n_trees = n_trees
        self.n_tuning_trees = n_tuning_trees
        self.max_genes = max_genes
        self.n_inner_folds = n_inner_folds
        self.random_state = random_state

    def _check_parameters(self) -> None:
        self._require_max_genes()
        self._require_count("n_genes", optional=True)
        self._require_count("n_trees")
        self._require_count("n_tuning_trees")

    def _fit(self, training: TrainingSet) -> None:
        ranked = _rank(training.sums.whole)[: self.max_genes]
        size = self.n_genes or self._tune(training, panel_sizes(SIZES, len(ranked)))
        panel = ranked[:size]
        self._select_genes(panel)
        seed = int(training.rng.integers(2**32))
        # Genes go in by rank, so that the trees' random draws do not depend on the order of the columns.
        self._keep_trees(grow(training.X.take(panel, axis=1), training.y, self.n_trees, seed), panel)
        self.tuning_ = {"n_genes": len(self.support_)}

    def _tune(self, training: TrainingSet, sizes: list[int]) -> int:
        if len(sizes) == 1 or not training.folds:
            return _UNTUNED_SIZE
        y, best_sizes = training.y, []
        if training.n_classes > 2:
            # Folds are pooled, because each may hold out just one sample of a small class.
            scores = np.empty((len(y), len(sizes), training.n_classes))
            for train, held_out in training.folds:
                shares = self._held_out_shares(training, sizes, train, held_out)
                scores[held_out] = np.log(shares + 0.5 / self.n_tuning_trees)
            # More genes spread the votes, also where they call more samples rightly. A slope undoes that.
            return sizes[best(balanced_log_loss(scores * softmax_slopes(scores, y)[:, None], y))]
        for train, held_out in training.folds:
            shares = self._held_out_shares(training, sizes, train, held_out)
            brier = ((shares - y[held_out, None]) ** 2).mean(axis=0)
            best_sizes.append(sizes[best(-auc(shares, y[held_out]), brier)])
        return round(np.mean(best_sizes))

    def _held_out_shares(
        self, training: TrainingSet, sizes: list[int], train: Ints, held_out: Ints
    ) -> Floats:
        """One fold's shares of the votes, with the panel sizes along the second axis."""
        X = training.X.take(_rank(training.sums.without(held_out))[: sizes[-1]], axis=1)
        # One seed gives every size the same bootstrap samples, which steadies the comparison.
        seed, y = int(training.rng.integers(2**32)), training.y[train]
        forests = (grow(X[train, :size], y, self.n_tuning_trees, seed) for size in sizes)
        return np.stack([trees.votes(X[held_out]) for trees in forests], axis=1) / self.n_tuning_trees

    def _score(self, X: Floats) -> Floats:
        votes = self._votes(X)
        if votes.ndim == 2:
            return np.log((votes + 0.5) / (len(self.roots_) + votes.shape[1] / 2))
        return np.log((votes + 0.5) / (len(self.roots_) - votes + 0.5))


def _rank(moments: Moments) -> Ints:
    """The genes that vary, best first."""
    ranked = rank_genes(moments)
    if len(moments.counts) == 2:
        return ranked
    passed = rank_genes(moments, alpha=_F_ALPHA)
    turns = markers_in_turn(moments.offsets[:, passed] / moments.sd[passed])
    return np.concatenate([passed[turns], ranked[len(passed) :]])


def grow(X: Floats, y: Ints, n_trees: int, seed: int) -> Trees:
    """Grow each tree on a bootstrap sample, which has equal numbers of the classes if there are over two.

    The variance of a 0/1 outcome is half its Gini impurity, so regression trees make a classifier's splits.
    """
    state, counts = np.random.RandomState(seed), np.bincount(y)
    if len(counts) == 2:
        outcome, samples = y[:, None].astype(float), state.randint(len(y), size=(n_trees, len(y)))
    else:
        outcome, size = np.eye(len(counts))[y], (n_trees, max(counts.min(), _LEAST_DRAWS))
        samples = np.hstack([state.choice(np.flatnonzero(y == label), size) for label in range(len(counts))])
    return grow_trees(X, outcome, samples, state.randint(2**31 - 1, size=n_trees))
