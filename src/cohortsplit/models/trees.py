"""A forest's trees as plain arrays, for an outcome of any kind."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.estimator import GeneEstimator
from cohortsplit.saved_state import Integers, Layout, Numbers, require


def as_trees_see(X: Floats) -> np.ndarray:
    """Single precision, as scikit-learn's trees compare. With no genes, one constant column."""
    return X.astype(np.float32) if X.shape[1] else np.zeros((len(X), 1), dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of all trees in one numbering, children after their parents.

    A value above the split goes to the second child. A leaf has -1 for its gene and its children.
    """

    roots: Ints
    children: Ints
    split_genes: Ints
    split_values: Floats
    leaf_votes: Floats

    @classmethod
    def of(cls, estimators: list[Any]) -> Self:
        """From scikit-learn's fitted regression trees."""
        trees = [estimator.tree_ for estimator in estimators]
        sizes = np.array([tree.node_count for tree in trees])
        roots = np.cumsum(sizes) - sizes
        left, right, genes, values, votes = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("children_left", "children_right", "feature", "threshold", "value")
        )
        leaves = left < 0
        children = np.column_stack([left, right]) + np.repeat(roots, sizes)[:, None]
        children[leaves], genes[leaves], values[leaves] = -1, -1, 0.0
        votes[~leaves] = 0.0
        return cls(roots, children, genes, values, votes[:, 0, 0] if votes.shape[1] == 1 else votes[:, :, 0])

    def votes(self, X: Floats) -> Floats:
        """The sum of each sample's leaves: for classes, the trees that vote for class 1 or for each."""
        values, n_trees = as_trees_see(X), len(self.roots)
        nodes = np.tile(self.roots, len(X))
        moving = np.arange(len(nodes))
        while len(moving := moving[self.split_genes[nodes[moving]] >= 0]):
            at = nodes[moving]
            above = values[moving // n_trees, self.split_genes[at]] > self.split_values[at]
            nodes[moving] = self.children[at, above.astype(np.intp)]
        return self.leaf_votes[nodes.reshape(len(X), n_trees)].sum(axis=1)


class Forest(GeneEstimator):
    """An estimator that is saved as the arrays of its `Trees`."""

    _saved: ClassVar[Layout] = {
        **GeneEstimator._saved,
        "roots_": Integers(("trees",), into="nodes"),
        "children_": Integers(("nodes", 2), into="nodes", least=-1),
        "split_genes_": Integers(("nodes",), into="genes", least=-1),
        "split_values_": Numbers(("nodes",)),
        "leaf_votes_": Numbers(("nodes",)),
    }

    def _keep_trees(self, trees: Trees, panel: Ints) -> None:
        """They were grown on the columns ``panel``, which are ``support_`` in another order."""
        place = np.append(np.searchsorted(self.support_, panel), -1)  # A leaf's -1 finds the -1 at the end.
        self.roots_, self.children_, self.leaf_votes_ = trees.roots, trees.children, trees.leaf_votes
        self.split_genes_, self.split_values_ = place[trees.split_genes], trees.split_values

    def _votes(self, X: Floats) -> Floats:
        trees = Trees(self.roots_, self.children_, self.split_genes_, self.split_values_, self.leaf_votes_)
        return trees.votes(X)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        require(len(self.roots_), "roots_", "is empty")
        splits = np.flatnonzero(self.split_genes_ >= 0)
        onward = (self.children_[splits] > splits[:, None]).all()
        ends = (self.children_[self.split_genes_ < 0] == -1).all()
        require(onward and ends, "children_", "does not lead from each root to leaves")
