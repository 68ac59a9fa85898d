"""Each gene's class means and pooled variance, for a training set and for all of its folds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cohortsplit.arrays import Floats, Ints
from cohortsplit.jit import compiled

# What is left of a sum after a fold's share is taken away is only good to about this, relative to the sum.
_ROUNDING = 1e-11
# A gene that is constant within each class gets this share of its difference as its sd, so that t is finite.
_LEAST_SD = 1e-6


@dataclass(frozen=True, eq=False)
class Moments:
    """Class sizes, class means (n_classes, n_genes), those less class 0's, and the pooled variance."""

    counts: Ints
    means: Floats
    offsets: Floats
    variance: Floats

    @property
    def df(self) -> int:
        """Degrees of freedom of the pooled variance, and at least 1."""
        return max(int(self.counts.sum()) - len(self.counts), 1)

    @property
    def difference(self) -> Floats:
        """Class 1 minus class 0. There must be no other class."""
        (difference,) = self.offsets[1:]
        return np.asarray(difference)

    @cached_property
    def mean(self) -> Floats:
        """Each gene's mean over all classes."""
        return self.means[0] + self._mean_offset

    @cached_property
    def _mean_offset(self) -> Floats:
        return (self.offsets[1:] * (self.counts[1:, None] / self.counts.sum())).sum(axis=0)

    @cached_property
    def departures(self) -> Floats:
        """Each class's mean less the mean over all classes."""
        return self.offsets - self._mean_offset

    @cached_property
    def between(self) -> Floats:
        """The sum of squares between the classes."""
        if len(self.counts) == 2:
            return self.counts.prod() / self.counts.sum() * self.difference**2
        return (self.counts[:, None] * self.departures**2).sum(axis=0)

    @cached_property
    def sd(self) -> Floats:
        """The pooled sd. It is 0 only for a gene that is constant over all samples."""
        return np.maximum(np.sqrt(self.variance), _LEAST_SD * np.abs(self.offsets[1:]).max(axis=0))

    @cached_property
    def total_sd(self) -> Floats:
        """The sd over all samples, whatever their class."""
        n = self.counts.sum()
        return np.sqrt(((n - len(self.counts)) * self.variance + self.between) / (n - 1))

    @cached_property
    def varies(self) -> NDArray[np.bool_]:
        """False for the genes that are constant over all samples."""
        return self.sd > 0

    @cached_property
    def t(self) -> Floats:
        """The pooled-variance two-sample t, and 0 for a constant gene."""
        return self.difference / (np.where(self.varies, self.sd, 1.0) * np.sqrt((1 / self.counts).sum()))


class ClassSums:
    """Sums over a training set. A fold's moments then cost only a pass over its held-out samples."""

    def __init__(self, X: Floats, y: Ints) -> None:
        self._X, self._y = X, y
        # Summing departures from a member of the class keeps precision, and gives exact zeros for constants.
        self._origin = X[[np.argmax(y == label) for label in range(max(int(y.max()) + 1, 2))]]
        self._counts, self._sums, self._squares = self._add_up(np.arange(len(y)))
        # Values that differ only by rounding, as another program's log-CPM of zero counts does, are constant.
        level = _ROUNDING * np.abs(self._origin).max(axis=0)
        self._least_squares = _ROUNDING * self._squares + len(y) * level**2
        self._noise = 2 * level + _ROUNDING * np.sqrt(self._squares)
        self.whole = self._moments(self._counts, self._sums, self._squares)

    def without(self, held_out: Ints) -> Moments:
        """The moments of all samples but these. Every class must remain."""
        counts, sums, squares = self._add_up(held_out)
        return self._moments(self._counts - counts, self._sums - sums, self._squares - squares)

    def _add_up(self, rows: Ints) -> tuple[Ints, Floats, Floats]:
        sums, squares = np.zeros_like(self._origin), np.zeros(self._X.shape[1])
        _add_rows(self._X, rows, labels := self._y[rows], self._origin, sums, squares)
        return np.bincount(labels, minlength=len(sums)), sums, squares

    def _moments(self, counts: Ints, sums: Floats, squares: Floats) -> Moments:
        shifts = sums / counts[:, None]
        within = squares - (sums * shifts).sum(axis=0)
        means = self._origin + shifts
        offsets, df = means - means[0], counts.sum() - len(counts)
        flat = (within <= self._least_squares) | (df == 0)
        within[flat] = 0.0
        offsets[1:][flat & (np.abs(offsets[1:]) <= self._noise)] = 0.0
        return Moments(counts, means, offsets, within / max(df, 1))


@compiled
def _add_rows(X: Floats, rows: Ints, labels: Ints, origin: Floats, sums: Floats, squares: Floats) -> None:
    for i in range(len(rows)):
        values, start, own = X[rows[i]], origin[labels[i]], sums[labels[i]]
        for gene in range(len(values)):
            departure = values[gene] - start[gene]
            own[gene] += departure
            squares[gene] += departure * departure


def class_moments(X: Floats, y: Ints) -> Moments:
    """The moments of all the samples. ``y`` numbers the classes from 0, and skips none."""
    return ClassSums(X, y).whole
