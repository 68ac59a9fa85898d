"""Gaussian process classification with the Laplace approximation, on the top genes by moderated t."""

from typing import Any, ClassVar

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.special import expit

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.classification.base import Classifier, TrainingSet
from cohortsplit.models.classification.tuning import best, log_loss, panel_sizes
from cohortsplit.models.estimator import row_sums
from cohortsplit.models.ranking.moderated_t import rank_genes
from cohortsplit.saved_state import ABOVE_ZERO, Layout, Numbers

SIZES = (2, 5, 10, 20, 50, 100, 200)
STRETCHES = (2.0, 1.0, 0.5)
_UNTUNED_SIZE = 20
_MOST_TO_TUNE_ON = 400  # A fit costs the cube of its samples, and tuning makes about a hundred.


class GaussianProcess(Classifier):
    """Rank genes by moderated t, and fit a Gaussian process with a radial kernel on the top ones, z-scored.

    Panel size and length scale are chosen together, by the log loss of inner folds that each rank anew.
    An inner fold ranks on all its training samples, and fits the process to at most 400 of them.

    Parameters
    ----------
    n_genes : int, optional
        The panel's size. By default it is chosen from 2 to 200.
    length_scale : float, optional
        The kernel is ``exp(-d^2 / (2 length_scale^2))``. By default it is chosen from half, once and twice a
        typical distance between training samples.
    max_genes : int, optional
        The most genes that the model may use, in every inner fold too. It also limits ``n_genes``.
    n_inner_folds : int
        At most this many inner folds, and no more than the smaller class has patients.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    selected_features_ : list of str
        The panel, by falling moderated ``|t|``.
    support_ : ndarray of int
        Its columns, in order.
    tuning_ : dict
        ``n_genes`` and ``length_scale``.

    Notes
    -----
    As in R's kernlab the kernel has amplitude 1, there is no intercept, and the probability is the logistic
    of the latent mean, which is ``decision_function``. The model holds the training samples' values of the
    panel.

    References
    ----------
    Thakur et al. (2016), IEEE Life Sciences Letters, doi:10.1109/LLS.2016.2615086, section II-D.

    Examples
    --------
    >>> X = [[1.0, 5.2], [1.2, 4.9], [0.9, 5.0], [3.1, 5.1], [2.8, 4.8], [3.0, 5.3]]
    >>> model = GaussianProcess(n_genes=1).fit(X, [0, 0, 0, 1, 1, 1])
    >>> model.selected_features_, model.predict([[2.9, 5.0]])
    (['x0'], array([1]))
    """

    _saved: ClassVar[Layout] = {
        **Classifier._saved,
        "means_": Numbers(("genes",)),
        "sds_": Numbers(("genes",), least=ABOVE_ZERO),
        "points_": Numbers(("samples", "genes")),
        "dual_weights_": Numbers(("samples",)),
        "length_scale_": Numbers(least=ABOVE_ZERO),
    }
    _private: ClassVar[tuple[str, ...]] = ("points_", "dual_weights_")

    def __init__(
        self,
        n_genes: int | None = None,
        *,
        length_scale: float | None = None,
        max_genes: int | None = None,
        n_inner_folds: int = 5,
        random_state: Any = 0,
    ) -> None:
        self.n_genes = n_genes
        self.length_scale = length_scale
        self.max_genes = max_genes
        self.n_inner_folds = n_inner_folds
        self.random_state = random_state

    def _check_parameters(self) -> None:
        self._require_max_genes()
        self._require_count("n_genes", optional=True)
        self._require_number("length_scale", optional=True)

    def _fit(self, training: TrainingSet) -> None:
        moments = training.sums.whole
        ranked = rank_genes(moments)[: self.max_genes]
        size, stretch = self._tune(training, len(ranked))
        self._select_genes(ranked[:size])
        self.means_, self.sds_ = moments.mean[self.support_], moments.total_sd[self.support_]
        points = training.standardized(moments, self.support_)
        # Sorted by value, so that the model does not tell which row is which patient.
        order = np.argsort(points.sum(axis=1), kind="stable")
        self.points_ = points[order]
        distances = pdist(self.points_, "sqeuclidean")
        self.length_scale_ = float(self.length_scale or stretch * typical_length(distances))
        self.dual_weights_ = laplace_mode(
            kernel(squareform(distances), self.length_scale_), training.y[order]
        )
        self.tuning_ = {"n_genes": len(self.support_), "length_scale": self.length_scale_}

    def _tune(self, training: TrainingSet, n_available: int) -> tuple[int, float]:
        """The panel's size, and the length scale as a multiple of the typical distance."""
        sizes = panel_sizes(SIZES if self.n_genes is None else [self.n_genes], n_available)
        stretches = STRETCHES if self.length_scale is None else (1.0,)
        if len(sizes) * len(stretches) == 1 or not training.folds:
            return self.n_genes or _UNTUNED_SIZE, 1.0
        latent = np.empty((len(training.y), len(sizes), len(stretches)))
        for rows, held_out in training.folds:
            moments, train = training.sums.without(held_out), _thinned(rows, training.y)
            Z = training.standardized(moments, rank_genes(moments)[: sizes[-1]])
            distances = np.zeros((len(Z), len(train)))
            for i, (start, size) in enumerate(zip([0, *sizes], sizes, strict=False)):
                distances += cdist(Z[:, start:size], Z[train, start:size], "sqeuclidean")
                inside, outside = distances[train], distances[held_out]
                length = self.length_scale or typical_length(squareform(inside, checks=False))
                for j, stretch in enumerate(stretches):
                    weights = laplace_mode(
                        kernel(inside, stretch * length), training.y[train], tolerance=1e-4
                    )
                    latent[held_out, i, j] = kernel(outside, stretch * length) @ weights
        i, j = divmod(best(log_loss(latent.reshape(len(latent), -1), training.y)), len(stretches))
        return sizes[i], stretches[j]

    def _score(self, X: Floats) -> Floats:
        distances = cdist((X - self.means_) / self.sds_, self.points_, "sqeuclidean")
        return row_sums(kernel(distances, self.length_scale_), self.dual_weights_)


def _thinned(rows: Ints, y: Ints) -> Ints:
    """A systematic sample of the rows, with the classes in proportion."""
    places = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_TO_TUNE_ON)).round().astype(np.intp)
    return np.sort(rows[np.argsort(y[rows], kind="stable")[places]])


def kernel(squared_distances: Floats, length_scale: float) -> Floats:
    return np.exp(squared_distances * (-0.5 / length_scale**2))


def typical_length(squared_distances: Floats) -> float:
    """kernlab's rule of thumb, from the 10% and 90% quantiles, but over all pairs rather than random ones."""
    apart = np.sort(squared_distances[squared_distances > 0])  # which is quicker than selecting
    return float((1 / np.quantile(apart, [0.1, 0.9])).sum() ** -0.5) if len(apart) else 1.0


def laplace_mode(K: Floats, y: Ints, *, tolerance: float = 1e-10) -> Floats:
    """Solve ``a = y - expit(K a)`` by Newton's method. The latent mean at x is then ``k(x) @ a``."""
    weights = np.zeros(len(y))
    for _ in range(100):
        latent = K @ weights
        fitted = expit(latent)
        if np.abs(y - fitted - weights).max() < tolerance:
            return weights
        # The step regresses the working response on K, with 1 / curvature as each sample's noise.
        noise = 1 / (fitted * expit(-latent))
        system = K.copy()
        system.flat[:: len(y) + 1] += noise
        _, weights, failed = dposv(system.T, latent + (y - fitted) * noise, lower=True, overwrite_a=True)
        if failed:
            break
    raise ArithmeticError("The Gaussian process did not converge.")
