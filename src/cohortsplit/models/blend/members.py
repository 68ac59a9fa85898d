"""The linear fits. Each gives weights of shape (n_settings, n_genes, n_outputs) for a panel's values."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dposv

from cohortsplit.arrays import Floats, take_columns
from cohortsplit.jit import vectorized
from cohortsplit.models.blend.panel import Panel

_NET_GENES = 200
_NET_TOLERANCE, _MOST_SWEEPS = 1e-4, 200


def ridge(panel: Panel, penalties: Sequence[float]) -> Floats:
    """Least squares with a ridge penalty, in units of the mean eigenvalue of the samples' Gram matrix."""
    scale = panel.damping
    values = panel.values[panel.train]
    values *= scale
    wide = values.shape[1] > len(values)
    gram = values @ values.T if wide else values.T @ values
    wanted = panel.residuals if wide else values.T @ panel.residuals
    unit = (np.trace(gram) / len(values) or 1.0) * np.eye(len(gram))
    solved = np.hstack([dposv((gram + one * unit).T, wanted, overwrite_a=True)[1] for one in penalties])
    weights = scale[:, None] * (values.T @ solved if wide else solved)
    return np.asarray(weights.reshape(len(scale), len(penalties), -1).transpose(1, 0, 2))


def centroids(panel: Panel, sizes: Sequence[int]) -> Floats:
    """Shrunken centroids: each gene's own damped t, less the threshold that leaves so many genes."""
    damping = panel.damping[:, None]
    t = damping * panel.correlation / np.sqrt(np.maximum(1 - panel.correlation**2, 0.02))
    falling = np.vstack([-np.sort(-np.abs(t), axis=0), np.zeros(t.shape[1])])
    thresholds = falling[np.minimum(sizes, len(t)), None]
    return np.asarray(damping * (t - t.clip(-thresholds, thresholds)))


def elastic_net(panel: Panel, penalties: Sequence[float]) -> Floats:
    """Least squares on the genes that correlate best, with equal lasso and ridge penalties.

    The penalties fall, and are in units of the greatest correlation that chance would give.
    """
    n_train, path = len(panel.train), np.multiply(penalties, panel.chance)
    weights = np.zeros((len(path), *panel.correlation.shape))
    for output, correlation in enumerate(panel.correlation.T):
        best = np.argsort(-np.abs(correlation))[:_NET_GENES]
        chosen = take_columns(panel.values, best)[panel.train]
        weights[:, best, output] = _net_path(chosen.T @ chosen / n_train, correlation[best], path)
    return weights


@vectorized
def _net_path(gram: Floats, slopes: Floats, penalties: Floats) -> Floats:
    """Coordinate descent with covariance updates (Friedman, Hastie and Tibshirani 2010, section 2.2)."""
    path, weights = np.zeros((len(penalties), len(gram))), np.zeros(len(gram))
    for step, penalty in enumerate(penalties):
        for _ in range(_MOST_SWEEPS):
            moved = 0.0
            for j in range(len(gram)):
                pull = slopes[j] + gram[j, j] * weights[j]
                new = (max(pull - penalty, 0.0) + min(pull + penalty, 0.0)) / (gram[j, j] + penalty)
                change = new - weights[j]
                weights[j], path[step, j], moved = new, new, moved + change * change
                if change != 0:
                    for other in range(len(gram)):
                        slopes[other] -= change * gram[j, other]
            if moved < _NET_TOLERANCE**2:
                break
    return path
