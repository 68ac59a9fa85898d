"""Follow several fits of one matrix down a path of penalties together.

A fold is the whole matrix with no weight on the other rows. Its own standardising only rescales each gene's
penalty, so the folds share one copy of the genes, and one matrix product checks them all.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError
from cohortsplit.models.linear.descent import descend, loss
from cohortsplit.models.linear.likelihoods import Likelihood
from cohortsplit.models.linear.screening import gather, screen, warm_start

# The share of the objective that a last sweep may still gain: along the path, and in the fit that is kept.
PATH_TOLERANCE = 1e-6
FINAL_TOLERANCE = 1e-11
# Rows are padded to this many samples, so that vector loops have no remainder.
_LANES = 32
_BLOCK = 2**16
# Single precision cannot follow a gene that keeps less of its variance than this in a fold.
_LEAST_VARIANCE = 1e-9
_BISECTIONS = 10
# All slopes are computed anew once screening has to read this share of the genes.
_STALE_SHARE = 0.05
# Ridge has no penalty that selects nothing. As in glmnet, its path starts where this ratio's would.
LEAST_L1_RATIO = 1e-3


@dataclass(frozen=True, eq=False)
class Genes:
    """``Z`` has standardised genes in rows, in single precision. ``spread`` is their sd in each fit."""

    Z: np.ndarray
    mean: Floats
    sd: Floats
    spread: Floats

    @classmethod
    def of(cls, X: np.ndarray, order: Ints, weights: Floats) -> Self:
        """``weights`` has a row that sums to 1 for each fit. The first sets the scale of ``Z``."""
        n, n_genes = X.shape
        Z = _aligned(n_genes, n)
        mean, sd, spread = np.empty(n_genes), np.empty(n_genes), np.empty((len(weights), n_genes))
        width = max(16, _BLOCK // n)
        for first in range(0, n_genes, width):
            part = slice(first, first + width)
            block = X[order, part].astype(np.float64, copy=False)
            if not np.isfinite(block).all():
                raise InputError("X has missing or infinite values.\nFill them in, or leave those genes out.")
            # From one sample's values, so that a constant gene is exactly 0.
            origin = block[weights[0].argmax()].copy()
            block -= origin
            means, squares = weights @ block, weights @ (block * block)
            variances = np.maximum(squares - means**2, 0)
            mean[part], sd[part] = origin + means[0], np.sqrt(np.where(variances[0] > 0, variances[0], 1))
            spread[:, part] = np.sqrt(variances * (variances > _LEAST_VARIANCE * variances[0])) / sd[part]
            block -= means[0]
            block *= 1 / sd[part]
            Z[part, :n] = block.T
        return cls(Z, mean, sd, spread)


class Solution(NamedTuple):
    """``values`` has the coefficients at flat indexes ``entries`` (outputs by genes), then intercepts."""

    penalty: float
    entries: Ints
    values: Floats

    def at(self, entries: Ints) -> Floats:
        return gather(entries, self.entries, self.values)

    def in_model(self) -> Ints:
        return self.entries[self.values[: len(self.entries)] != 0]


class Fit:
    """One set of training rows, with its ``solution`` at the penalty that it has reached."""

    def __init__(
        self,
        Z: np.ndarray,
        likelihood: Likelihood,
        weights: Floats,
        scale: Floats,
        lasso: float,
        ridge: float,
    ) -> None:
        """Fit the unpenalised columns, whose ``scale`` is 0. A gene whose scale is infinite never enters."""
        self.Z, self.likelihood, self.weights, self.scale = Z, likelihood, weights, scale
        self.lasso, self.ridge, self.capped = lasso, ridge / likelihood.spread(weights), False
        n_outputs, n = likelihood.targets.shape
        self.predictors, self.residuals = np.zeros((n_outputs, n)), _aligned(n_outputs, n)
        self._least_loss = likelihood.least_loss(weights)
        self._work, self._fitted = _aligned(3, n), np.zeros((n_outputs + 2, n))
        self._reach = np.divide(1, scale, out=np.zeros(len(Z)), where=scale > 0).astype(np.float32)
        self._inverse_weights = np.divide(1, weights, out=np.zeros(n), where=weights > 0)
        self._known_residuals = np.zeros((2, *self.residuals.shape), np.float32)
        self._known_slopes = np.zeros((2, n_outputs, len(Z)), np.float32)
        self._pulls = np.zeros((n_outputs, len(Z)), np.float32)
        self._free = np.flatnonzero(np.tile(scale == 0, n_outputs))
        self.solution = Solution(0.0, self._free, np.zeros(len(self._free) + n_outputs))
        self.descend(FINAL_TOLERANCE)

    def start(self) -> None:
        """Once the slopes are known, take the least penalty that selects nothing."""
        np.abs(self._known_slopes[0], out=self._pulls)
        highest = float(self._pulls.max()) / max(self.lasso, LEAST_L1_RATIO)
        self.before = self.solution = self.solution._replace(penalty=highest)

    def n_selected(self) -> int:
        return int(np.count_nonzero(self.scale[np.unique(self.solution.in_model() % len(self.Z))]))

    def aim(self, penalty: float) -> None:
        """Choose the working set by the strong rule, and start where the last two solutions point."""
        before, last, ahead = self.before, self.solution, 0.0
        if 0 < penalty < last.penalty < before.penalty:
            ahead = min(1.0, math.log(last.penalty / penalty) / math.log(before.penalty / last.penalty))
        threshold = self.lasso * max(2 * penalty - last.penalty, self.likelihood.least_pull * penalty)
        entries, values = warm_start(
            self._pulls,
            threshold,
            self._free,
            last.entries,
            last.values,
            before.entries,
            before.values,
            ahead,
        )
        self.before, self.solution = last, Solution(penalty, entries, values)

    def return_to(self, solution: Solution, penalty: float) -> None:
        """Start again from an earlier solution."""
        self.before = solution
        entries = np.union1d(solution.in_model(), self._free)
        self.solution = Solution(penalty, entries, solution.at(entries))

    def descend(self, tolerance: float) -> None:
        penalty, entries, values = self.solution
        self.excess_loss, self.converged = descend(
            self.Z,
            self.likelihood.family,
            self.likelihood.targets,
            self.likelihood.risk_sets,
            self.weights,
            self._least_loss,
            entries,
            self.scale,
            penalty * self.lasso,
            penalty * self.ridge,
            tolerance,
            values,
            self.predictors,
            self.residuals,
            self._work,
        )

    def learn_slopes(self, slopes: np.ndarray) -> None:
        """Keep every gene's slope at the present residuals, and forget the oldest."""
        self._known_residuals[1], self._known_slopes[1] = self._known_residuals[0], self._known_slopes[0]
        self._known_residuals[0] = self.residuals
        np.multiply(slopes, self._reach, out=self._known_slopes[0])

    def admit_violators(self) -> bool:
        """Add each gene outside the working set that is not optimal at 0, and say if there was one."""
        penalty, entries, values = self.solution
        threshold = penalty * self.lasso
        n_over, n_read = screen(
            self.Z,
            self._reach,
            self._inverse_weights,
            self.residuals,
            self._known_residuals,
            self._known_slopes,
            entries,
            values,
            threshold,
            self._pulls,
        )
        self.share_read = n_read / self._pulls.size
        if n_over:
            entries = np.union1d(entries, np.flatnonzero(self._pulls > np.float32(threshold)))
            self.solution = Solution(penalty, entries, self.solution.at(entries))
        return n_over > 0

    def settle(self, tolerance: float) -> None:
        """Descend until no gene is left to admit."""
        self.descend(tolerance)
        while self.admit_violators():
            self.descend(tolerance)

    def back_off(self, most: int) -> None:
        """Bisect between the last two penalties for the lowest that keeps to the cap, and stay there."""
        allowed, too_low = self.before, self.solution.penalty
        for _ in range(_BISECTIONS):
            self.return_to(allowed, (allowed.penalty + too_low) / 2)
            self.settle(FINAL_TOLERANCE)
            if self.n_selected() > most:
                too_low = self.solution.penalty
            else:
                allowed = self.solution
        self.return_to(allowed, allowed.penalty)
        self.descend(FINAL_TOLERANCE)
        self.capped = True

    def loss_under(self, weights: Floats) -> float:
        return loss(
            self.likelihood.family,
            self.likelihood.targets,
            self.likelihood.risk_sets,
            weights,
            self.predictors,
            self._fitted,
        )


def follow(fits: Sequence[Fit], penalties: Floats, most: int | None, *, rough: bool) -> Iterator[float]:
    """Bring the fits to each penalty in turn. One that would select over ``most`` genes stops just short."""
    stale, tolerance = False, PATH_TOLERANCE * (10 if rough else 1)
    for penalty in penalties.tolist():
        if not (fits := [fit for fit in fits if not fit.capped]):
            return
        for fit in fits:
            fit.aim(penalty)
            fit.descend(tolerance)
        if stale:
            renew_slopes(fits)
        for fit in fits:
            if fit.admit_violators():
                fit.settle(tolerance)
            if most is not None and fit.n_selected() > most:
                fit.back_off(most)
        stale = sum(fit.share_read for fit in fits) > _STALE_SHARE * len(fits)
        yield penalty


def renew_slopes(fits: Sequence[Fit]) -> None:
    """Compute every gene's slope in every fit, in one matrix product."""
    Z = fits[0].Z
    slopes = np.concatenate([fit.residuals for fit in fits]) @ Z.T
    for fit, own in zip(fits, slopes.reshape(len(fits), -1, len(Z)), strict=True):
        fit.learn_slopes(own)


def _aligned(n_rows: int, n_samples: int) -> np.ndarray:
    width = -(-n_samples // _LANES) * _LANES
    spare = np.zeros(n_rows * width + 16, np.float32)
    first = -spare.ctypes.data % 64 // spare.itemsize
    return spare[first : first + n_rows * width].reshape(n_rows, width)
