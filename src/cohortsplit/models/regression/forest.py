"""A regression forest on the genes that correlate best with the outcome, kept as plain arrays."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.regression.base import Regressor, Training
from cohortsplit.models.regression.screening import best_genes, choose
from cohortsplit.models.trees import Forest, Trees, as_trees_see
from cohortsplit.saved_state import Layout

SIZES = (10, 30, 100)
# A saved leaf is the mean of at least this many patients, and so gives away none of their outcomes.
LEAF_PATIENTS = 5


class RegressionForest(Regressor, Forest):
    """Rank genes by their correlation with the outcome, and grow a random forest on the top ones.

    Parameters
    ----------
    n_genes : int, optional
        The panel's size. By default the inner folds' squared error picks 10, 30 or 100.
    n_trees : int
        Trees in the final forest.
    n_tuning_trees : int
        Trees in each inner fold's forests.
    n_folds : int
        At most this many inner folds. Their errors also give the prediction intervals.
    max_genes : int, optional
        The most genes that the model may use, in every inner fold too. It also limits ``n_genes``.
    random_state : int, Generator or None
        Seeds the inner folds and the trees.

    Attributes
    ----------
    selected_features_ : list of str
        The panel, by falling absolute correlation.
    margins_ : ndarray of shape (2,)
        What ``predict_interval`` adds to a prediction.
    tuning_ : dict
        ``n_genes``.

    Notes
    -----
    Each tree has a bootstrap sample of patients, with one sample of each, and tries a third of the genes at
    each split. Every leaf has at least five patients. The forest's departures from the training mean are
    multiplied by a slope fitted to held-out predictions.

    References
    ----------
    Breiman (2001), Machine Learning 45:5-32.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 20))
    >>> RegressionForest(n_genes=1, n_trees=50).fit(X, X[:, 7] ** 3).selected_features_
    ['x7']
    """

    _saved: ClassVar[Layout] = {**Regressor._saved, **Forest._saved}

    def __init__(
        self,
        n_genes: int | None = None,
        *,
        n_trees: int = 300,
        n_tuning_trees: int = 25,
        n_folds: int = 5,
        max_genes: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_genes = n_genes
        self.n_trees = n_trees
        self.n_tuning_trees = n_tuning_trees
        self.n_folds = n_folds
        self.max_genes = max_genes
        self.random_state = random_state

    def _check_parameters(self) -> None:
        self._require_count("n_genes", optional=True)
        self._require_count("n_trees")
        self._require_count("n_tuning_trees")
        self._require_max_genes()

    def _fit(self, X: Floats, training: Training) -> Floats | None:
        y, patients, most = training.y, training.patients, min(X.shape[1], self.max_genes or X.shape[1])
        sizes = np.unique(np.minimum([self.n_genes] if self.n_genes else SIZES, most)).tolist()

        def depart(values: Floats, train: Ints, held_out: Ints) -> Floats:
            # One seed gives every size the same bootstrap samples, which steadies the comparison.
            how = y[train], patients[train], self.n_tuning_trees, int(training.rng.integers(2**32))
            return np.column_stack(
                [_grow(values[train, :size], *how).votes(values[held_out]) for size in sizes]
            )

        genes, *panels = best_genes(X, training, sizes[-1])
        choice = choose(X, training, panels, depart)
        panel = genes[: sizes[choice.candidate]]
        self._select_genes(panel)
        trees = _grow(X.take(panel, axis=1), y, patients, self.n_trees, int(training.rng.integers(2**32)))
        self._keep_trees(replace(trees, leaf_votes=choice.slope * trees.leaf_votes), panel)
        self.intercept_, self.tuning_ = float(y.mean()), {"n_genes": len(panel)}
        return choice.held_out

    def _score(self, X: Floats) -> Floats:
        return self._votes(X) + self.intercept_


def _grow(X: Floats, y: Floats, patients: Ints, n_trees: int, seed: int) -> Trees:
    """Trees whose votes add up to a prediction less the mean of ``y``."""
    values, state, sd = as_trees_see(X), np.random.RandomState(seed), float(y.std()) or 1.0
    # Rounded, so that the last bits, which change with the outcome's unit, break no tie between splits.
    outcome = np.round((y - y.mean()) / sd * 2**16) / 2**16
    order, sizes = np.argsort(patients, kind="stable"), np.unique(patients, return_counts=True)[1]
    starts, tried, grown = np.cumsum(sizes) - sizes, -(-values.shape[1] // 3), []
    for _ in range(n_trees):
        drawn, times = np.unique(state.randint(len(sizes), size=len(sizes)), return_counts=True)
        rows = order[starts[drawn] + state.randint(sizes[drawn])]
        tree = DecisionTreeRegressor(min_samples_leaf=LEAF_PATIENTS, max_features=tried, random_state=state)
        shown = outcome[rows] * (len(rows) >= LEAF_PATIENTS and X.shape[1] > 0)
        with config_context(skip_parameter_validation=True, assume_finite=True):
            grown.append(tree.fit(values[rows], shown, times.astype(float), check_input=False))
    trees = Trees.of(grown)
    return replace(trees, leaf_votes=trees.leaf_votes * sd / n_trees)
