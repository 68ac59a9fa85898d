"""Choose genes and judge candidates for more than two classes, so that a small class counts like a large one.

Scores have shape (n_samples, n_candidates, n_classes), and the highest predicts its class.
"""

import numpy as np
from scipy.special import log_softmax, softmax

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.classification.tuning import LEAST_SLOPE, softened_targets
from cohortsplit.models.ranking.moderated_t import falling


def in_turn(merit: Floats) -> Ints:
    """Order the columns so that the classes, which are the rows, take turns to name their next best.

    One ranking for all would fill a panel with markers of the class that is easiest to tell.
    """
    places = np.empty(merit.shape)
    for own, row in zip(places, merit, strict=True):
        own[falling(row)] = np.arange(len(row))
    by_merit, turns = falling(merit.max(axis=0)), places.min(axis=0)
    return by_merit[falling(-turns[by_merit])]


def markers_in_turn(means: Floats) -> Ints:
    """Order the genes by turns, given the classes' means of each in units of its sd.

    A class's markers are those that set it furthest from the median class. Against the mean, one class's
    strong markers would count for all the others too.
    """
    return in_turn(np.abs(means - np.median(means, axis=0)))


def balanced_mean(losses: Floats, y: Ints) -> Floats:
    """The mean over the classes of their samples' mean loss, for each candidate."""
    counts = np.bincount(y)
    return (losses / counts[y, None]).sum(axis=0) / len(counts)


def balanced_error(scores: Floats, y: Ints) -> Floats:
    """One minus each candidate's balanced accuracy."""
    return balanced_mean((scores.argmax(axis=2) != y[:, None]).astype(float), y)


def balanced_log_loss(scores: Floats, y: Ints) -> Floats:
    """Each candidate's negative log-likelihood under the softmax, with the classes weighted alike."""
    return balanced_mean(-log_softmax(scores, axis=2)[np.arange(len(y)), :, y], y)


def softmax_slopes(scores: Floats, y: Ints) -> Floats:
    """For each candidate the slope above 0 at which ``softmax(slope * scores)`` best fits ``y``.

    Softened targets, as in Platt's method, keep the slope finite when the scores separate the classes.
    """
    targets = softened_targets(y)[:, None]
    spread = np.sqrt(scores.var(axis=2).mean(axis=0))
    unit = scores / np.where(spread > 0, spread, 1.0)[:, None]
    # The likelihood is concave in the slope, so the sign of its gradient says which way the best one lies.
    low, high = np.full((2, len(spread)), [[LEAST_SLOPE], [1e3]])
    for _ in range(25):
        slopes = np.sqrt(low * high)
        rising = ((targets - softmax(unit * slopes[:, None], axis=2)) * unit).sum(axis=(0, 2)) > 0
        low, high = np.where(rising, slopes, low), np.where(rising, high, slopes)
    return np.asarray(low / np.where(spread > 0, spread, 1.0))
