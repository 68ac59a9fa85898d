"""Rank the genes in every fold with one pass over the matrix, and hand each fold its best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, Ints, take_columns

_BLOCK = 2**16
# Values that differ by less than this share of their size differ only by rounding.
_ROUNDING = 1e-11


@dataclass(frozen=True, eq=False)
class Panel:
    """The genes that a fit to the rows ``train`` may use.

    ``values`` has every row, less the mean of ``train``, in units of ``sd``. ``residuals`` has the rows of
    ``train``, and a column for each output, as has each gene's ``correlation`` with them. ``damping`` is
    sd / (sd + the median sd), by which the fits that use it trust a gene that hardly varies less.
    ``chance`` is about the greatest correlation that any gene would have by chance.
    """

    genes: Ints
    train: Ints
    values: Floats
    residuals: Floats
    correlation: Floats
    sd: Floats
    damping: Floats
    chance: float


def panels(
    X: Floats, parts: Sequence[tuple[Ints, Floats]], size: int | None, n_patients: int | None = None
) -> Iterator[Panel]:
    """For each of ``parts``, which are training rows and their residuals, at most ``size`` genes that vary.

    The standard deviations are those of all rows, which takes no outcome.
    """
    units = [_standardized(residuals) for _, residuals in parts]
    weights = np.zeros((len(parts), units[0].shape[1], len(X)))
    for own, (train, _), residuals in zip(weights, parts, units, strict=True):
        own[:, train] = residuals.T / len(train)
    sd, products = _sd_and_products(X, weights.reshape(-1, len(X)))
    if not len(varying := np.flatnonzero(sd)):
        return
    sd, products = sd[varying], take_columns(products, varying).reshape(len(parts), -1, len(varying))
    damping = sd / (sd + np.median(sd))
    for (train, _), residuals, own in zip(parts, units, products, strict=True):
        correlation = own / sd
        best = _in_turn(np.abs(np.vstack([correlation, correlation * damping])), size)
        values = take_columns(X, varying[best])
        values -= np.bincount(train, minlength=len(X)) @ values / len(train)
        values /= sd[best]
        chance = np.sqrt(2 * np.log(1 + len(sd)) / len(train) * len(X) / (n_patients or len(X)))
        yield Panel(
            varying[best], train, values, residuals, correlation.T[best], sd[best], damping[best], chance
        )


def _standardized(residuals: Floats) -> Floats:
    centred = residuals - residuals[0]  # From one sample's values, so that a constant is exactly 0.
    centred -= centred.mean(axis=0)
    return np.asarray(centred / np.where(centred.any(axis=0), centred.std(axis=0), 1.0))


def _sd_and_products(X: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each gene's sd, and ``weights @ X`` for rows of weights that sum to 0. The matrix is not copied."""
    squares, products = np.empty(X.shape[1]), np.empty((1 + len(weights), X.shape[1]))
    weights, width = np.vstack([np.full(len(X), 1 / len(X)), weights]), max(256, _BLOCK // len(X))
    for first in range(0, X.shape[1], width):
        part = slice(first, first + width)
        block = X[:, part] - X[0, part]
        squares[part], products[:, part] = np.einsum("ij,ij->j", block, block), weights @ block
    sd = np.sqrt(np.maximum(squares / len(X) - products[0] ** 2, 0))
    return sd * (sd > _ROUNDING * np.abs(X[0])), products[1:]


def _in_turn(merit: Floats, size: int | None) -> Ints:
    """The rows take turns to name their next best column, so that no easy class fills the panel."""
    if size is None or size >= merit.shape[1]:
        return np.arange(merit.shape[1])
    merit = merit[np.argsort(-merit.max(axis=1), kind="stable")]
    best = np.argpartition(-merit, size, axis=1)[:, :size]
    order = np.argsort(-np.take_along_axis(merit, best, axis=1), axis=1)
    return np.asarray(pd.unique(np.take_along_axis(best, order, axis=1).T.ravel())[:size])
