"""COMBINER's core modules: the few genes of each pathway whose joint activity best splits the classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.ranking.moments import class_moments

MAX_GENES = 20
ALPHA = 0.05


@dataclass(frozen=True, eq=False)
class Modules:
    """One module for each pathway. Its activity is ``sum(weights * (x[genes] - means))``.

    ``genes``, ``weights`` and ``means`` have a row for each pathway, best gene first, padded with weight 0.
    ``t`` is the activity's two-sample statistic. A pathway with no significant gene has its best gene alone.
    """

    genes: Ints
    weights: Floats
    means: Floats
    t: Floats
    significant: np.ndarray

    def activities(self, X: Floats, pathways: Ints) -> Floats:
        """These pathways' activities in any samples, of shape (n_samples, n_pathways)."""
        centred = X[:, self.genes[pathways]] - self.means[pathways]
        return (centred * self.weights[pathways]).sum(axis=2)

    def strongest(self, limit: int) -> Ints:
        """The pathways with a significant gene, by falling t, or else the best. Equal modules count once."""
        order = np.argsort(-self.t, kind="stable")
        order = order[: max(np.count_nonzero(self.significant), 1)]
        members = np.where(self.weights[order] != 0, self.genes[order], -1)
        return order[np.sort(np.unique(members, axis=0, return_index=True)[1])][:limit]


def infer_modules(X: Floats, y: Ints, pathways: Sequence[Ints]) -> Modules:
    """Add each pathway's significant genes by falling ``|t|``, and keep the prefix with the largest t.

    The activity of j genes is the sum of their z-scores, each signed as its t, over the square root of j.
    """
    moments = class_moments(X, y)
    size = np.abs(moments.t)
    genes, listed = _best_genes(pathways, size)
    eligible = listed & (size[genes] >= -stdtrit(moments.df, ALPHA / 2))
    signed_scale = np.sign(moments.t) / np.where(moments.varies, moments.total_sd, 1.0)
    means = moments.mean
    by_gene = ((X - means) * signed_scale).T.copy()
    totals, t, lengths = by_gene[genes[:, 0]], size[genes[:, 0]], np.ones(len(genes), dtype=np.intp)
    for j in range(1, eligible.sum(axis=1).max()):
        growing = np.flatnonzero(eligible[:, j])
        totals[growing] += by_gene[genes[growing, j]]
        longer = class_moments(totals[growing].T.copy(), y).t
        better = longer > t[growing] * (1 + 1e-9)
        t[growing[better]], lengths[growing[better]] = longer[better], j + 1
    shares = (np.arange(MAX_GENES) < lengths[:, None]) / np.sqrt(lengths)[:, None]
    return Modules(genes, signed_scale[genes] * shares, means[genes], t, eligible[:, 0])


def _best_genes(pathways: Sequence[Ints], size: Floats) -> tuple[Ints, np.ndarray]:
    """Each pathway's top genes in a row, and which entries are genes rather than padding."""
    order = np.argsort(-size, kind="stable")
    rank = np.argsort(order)
    top = np.full((len(pathways), MAX_GENES), -1)
    for row, members in zip(top, pathways, strict=True):
        row[: len(members)] = np.sort(rank[members])[:MAX_GENES]
    return order[top], top >= 0
