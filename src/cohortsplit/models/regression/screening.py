"""Tune a model of the genes that correlate best with the outcome, ranking them anew in each inner fold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.regression.base import Training

# The limits of how far predictions are stretched about the mean. Above 0, they keep their order.
_SLOPES = (0.01, 1.5)


def best_genes(X: Floats, training: Training, count: int) -> list[Ints]:
    """Up to so many genes that vary, by falling absolute correlation: in all samples, then in each fold."""
    weights = np.ones((1 + len(training.folds), len(X)))
    for own, (_, held_out) in zip(weights[1:], training.folds, strict=True):
        own[held_out] = 0
    weights /= weights.sum(axis=1, keepdims=True)
    # From one sample's values, so that a constant is exactly 0.
    values, y = X - X[0], training.y - training.y[0]
    products, means = (weights * (y - (weights @ y)[:, None])) @ values, weights @ values
    squares = weights @ np.square(values, out=values)
    varies = (variances := squares - means**2) > 1e-10 * squares
    strengths = np.abs(products) / np.sqrt(np.where(varies, variances, np.inf))
    return [np.argsort(-own, kind="stable")[: min(count, np.count_nonzero(own))] for own in strengths]


@dataclass(frozen=True, eq=False)
class Choice:
    """The best candidate, how far to stretch its departures from the mean, and its held-out predictions."""

    candidate: int
    slope: float
    held_out: Floats | None


def choose(
    X: Floats, training: Training, panels: list[Ints], depart: Callable[[Floats, Ints, Ints], Floats]
) -> Choice:
    """The candidate with the least held-out squared error, and the earliest of equals.

    ``depart(values, train, held_out)`` fits every candidate to a fold's panel, and gives a column for each of
    its predictions less the training mean. Genes were chosen for fitting well, so these tend to go too far.
    """
    y, means, found = training.y, np.zeros(len(X)), {}
    for k, (panel, (train, held_out)) in enumerate(zip(panels, training.folds, strict=True)):
        means[held_out] = y[train].mean()
        if len(panel):
            found[k] = depart(X.take(panel, axis=1), train, held_out)
    if not found:
        return Choice(0, 1.0, None)
    departures = np.zeros((len(X), next(iter(found.values())).shape[1]))
    for k, own in found.items():
        departures[training.folds[k][1]] = own
    squares = np.sum(departures**2, axis=0)
    slopes = np.clip((y - means) @ departures / np.where(squares > 0, squares, np.inf), *_SLOPES)
    predictions = means[:, None] + slopes * departures
    errors = np.sum((y[:, None] - predictions) ** 2, axis=0)
    best = int(np.argmax(errors <= errors.min() * (1 + 1e-9)))
    return Choice(best, float(slopes[best]), predictions[:, best])
