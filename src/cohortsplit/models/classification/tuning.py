"""Judge candidates by their held-out scores, and turn scores into probabilities.

Scores have shape (n_samples, n_candidates), and a positive score predicts class 1.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax

from cohortsplit.arrays import Floats, Ints

# Beyond these log-odds a probability is within 1e-9 of 0 or 1.
_TAIL = 21.0
# The map rises even when held-out scores say nothing, so that it keeps their order.
LEAST_SLOPE = 0.01
_MOST_STRETCH = 30


def count_errors(scores: Floats, y: Ints) -> Ints:
    """Each candidate's number of misclassified samples."""
    return np.count_nonzero((scores > 0) != y[:, None], axis=0)


def log_loss(log_odds: Floats, y: Ints) -> Floats:
    """Each candidate's mean negative log-likelihood."""
    return np.logaddexp(0, (1 - 2 * y)[:, None] * log_odds).mean(axis=0)


def auc(scores: Floats, y: Ints) -> Floats:
    """Each candidate's AUC, with ties as half. Compares all pairs, which suits one fold's samples."""
    controls = scores[y == 0]
    lead = sum(np.sign(case - controls).sum(axis=0) for case in scores[y == 1])
    return 0.5 + np.asarray(lead) / (2 * len(controls) * (len(y) - len(controls)))


def best(*losses: Floats | Ints) -> int:
    """The candidate with the lowest first loss. Later losses break ties, and then the earlier one wins."""
    return int(np.lexsort([np.round(loss, 10) for loss in reversed(losses)])[0])


def panel_sizes(grid: Iterable[int], available: int) -> list[int]:
    """The grid's sizes that differ once none exceeds the genes or pathways available."""
    return sorted({min(size, available) for size in grid})


def softened_targets(y: Ints) -> Floats:
    """Platt's targets, a column for each class. They keep a slope finite when scores separate the classes."""
    sizes = np.bincount(y)
    doubt = 1 / (sizes[y, None] + 2)
    return np.where(y[:, None] == np.arange(len(sizes)), 1 - doubt, doubt / (len(sizes) - 1))


def logistic_slopes(scores: Floats, y: Ints) -> Floats:
    """For each candidate the slope of the increasing map ``expit(slope * score)`` that best fits ``y``.

    Platt's softened targets keep the slope finite when the scores separate the classes.
    """
    n_negative, n_positive = np.bincount(y, minlength=2)
    targets = np.where(y == 1, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))[:, None]
    spread = np.sqrt(np.mean(scores**2, axis=0))
    spread[spread == 0] = 1.0
    unit = scores / spread
    slopes = np.full(scores.shape[1], LEAST_SLOPE)
    # The curvature falls as the slope grows, so Newton's steps from below never overshoot.
    for _ in range(50):
        fitted = expit(unit * slopes)
        curvature = (fitted * (1 - fitted) * unit**2).sum(axis=0)
        steps = np.maximum(((targets - fitted) * unit).sum(axis=0) / (curvature + 1e-12), 0)
        slopes += steps
        if (steps < 1e-8 * slopes).all():
            break
    return slopes / spread


def unshrunk(weights: Floats, intercept: Any, held_out: Floats, y: Ints) -> tuple[Floats, Any]:
    """A linear model stretched about the classes' shares, as far as its held-out log odds bear.

    A small panel is reached by heavy shrinkage, which would leave every probability near those shares.
    """
    sizes, several = np.bincount(y), held_out.ndim == 2
    shares = np.log(sizes / len(y))
    centre = shares if several else shares[1] - shares[0]
    apart = (held_out - centre) if several else np.outer(held_out - centre, [0, 1])
    targets = softened_targets(y)

    def loss(stretch: float) -> float:
        return -float(np.sum(targets * log_softmax(shares + stretch * apart, axis=1)))

    stretch = float(minimize_scalar(loss, bounds=(1, _MOST_STRETCH), method="bounded").x)
    return stretch * weights, centre + stretch * (intercept - centre)


def probabilities(log_odds: Floats) -> Floats:
    """Every class's probability, from the positive class's log-odds or from a column for each class.

    Far tails are drawn in, since rounding to 0 or 1 would tie samples.
    """
    if log_odds.ndim == 2:
        behind = np.subtract(log_odds.max(axis=1, keepdims=True), log_odds, order="C")
        odds = np.exp(-_drawn_in(behind, _TAIL + np.log(log_odds.shape[1] - 1)))
        return odds / odds.sum(axis=1, keepdims=True)
    size = _drawn_in(np.abs(log_odds), _TAIL)
    signed = np.sign(log_odds) * np.maximum(size, 1e-15)  # The least that moves a probability off 0.5.
    return np.column_stack([expit(-signed), expit(signed)])


def _drawn_in(size: Floats, tail: float) -> Floats:
    return np.minimum(np.minimum(size, tail) + np.log1p(np.maximum(size - tail, 0)) / 2, 36.0)
