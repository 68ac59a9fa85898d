"""Estimate a reference's mix of classes without its labels, although its genes are shifted.

The classes are the strata of the training outcome. Two things can tell their mix from a shift: how the
samples cluster along the genes that mark the classes, and how far those genes moved beside all the others.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.special import gammaincinv, ndtri, softmax
from scipy.stats import qmc

from cohortsplit.arrays import Flags, Floats, Ints, column_blocks
from cohortsplit.checks.shift import GeneSummary
from cohortsplit.saved_state import State

_MARKERS_OF_A_CLASS, _N_FOLDS = 40, 5
_PRIOR_SAMPLES = 2.0  # The training mix counts as this many samples of each class.
_POOLED_SAMPLES = 10  # So many are added to each class at the pooled variance.
_SPREAD_SD = 0.2  # of the log of the spread along the markers, from lab to lab
_OWN_MOVE = 0.3  # Even on one platform, a class moves by so many of its sds from cohort to cohort.
_TAILS = 7  # degrees of freedom of a class's t distribution
_MOST_TRUSTED = 60  # Beyond this many samples, errors in the classes' shapes outweigh chance.
_MOST_SAMPLES, _N_CANDIDATES, _N_STEPS = 200, 512, 4


@dataclass(frozen=True, eq=False)
class Mix:
    """Each class's share of a reference, and the posterior sd of that share."""

    shares: Floats
    sd: Floats


@dataclass(frozen=True, eq=False)
class TrainingClasses:
    """Every training gene after the model's steps, and how well its ``markers`` part the classes.

    A sample's *position* is the regression of its markers' z-scores on the classes' differences from the
    first. ``centres`` and ``within`` are the classes' mean positions and their covariance, out of fold.
    Each class has its own multiple of that covariance in ``variances``: a disease varies more than its
    controls.
    """

    genes: GeneSummary
    shares: Floats
    markers: Ints
    centres: Floats
    within: Floats
    variances: Floats

    @classmethod
    def measure(cls, genes: GeneSummary, values: Floats, classes: Ints, patients: Ints) -> Self:
        """``genes`` summarises ``values``, with the contrasts of these classes."""
        assert genes.contrasts is not None
        sizes = np.bincount(classes)
        members = np.eye(len(sizes))[classes]
        positions, folds = np.zeros((len(values), len(sizes) - 1)), patients % _N_FOLDS
        kept = members.T * (folds != np.arange(_N_FOLDS)[:, None, None])

        def z(part: slice | Ints) -> Floats:
            own = GeneSummary(genes.mean[part], genes.sd[part], genes.n)
            return np.nan_to_num(own.z_scores(values[:, part]), copy=False)

        for fold, sums in enumerate(np.dstack([kept @ z(part) for part in column_blocks(values)])):
            held, counts = folds == fold, np.maximum(kept[fold].sum(axis=1), 1)
            contrasts = sums / counts[:, None] - (mean := sums.sum(axis=0) / counts.sum())
            markers = _markers(contrasts, counts)
            positions[held] = (z(markers)[held] - mean[markers]) @ _axes(contrasts[:, markers])
        centres = members.T @ positions / np.maximum(sizes, 1)[:, None]
        residuals = positions - centres[classes]
        within = residuals.T @ residuals / max(len(values) - len(sizes), 1)
        squares = np.sum(residuals @ np.linalg.pinv(within) * residuals, axis=1)
        variances = (members.T @ squares / (squares.mean() or 1) + _POOLED_SAMPLES) / (
            sizes + _POOLED_SAMPLES
        )
        centres[sizes < 3] = 0  # The mean of fewer would describe a patient.
        markers = _markers(genes.contrasts, np.maximum(sizes, 1))
        return cls(genes, sizes / len(values), markers, centres.round(3), within.round(4), variances.round(2))

    def state(self) -> State:
        genes = {
            name: np.asarray(getattr(self.genes, name), np.float32) for name in ("mean", "sd", "contrasts")
        }
        return {**vars(self), "genes": genes}

    @classmethod
    def restored(cls, state: State, n_train: int) -> Self:
        genes = {name: array.astype(float) for name, array in state["genes"].items()}
        return cls(**{**state, "genes": GeneSummary(**genes, n=n_train)})

    def at(self, genes: GeneSummary, shares: Floats) -> tuple[Floats, Floats]:
        """The mean and sd that each gene's z-score would have under this mix."""
        if genes.contrasts is None or not len(self.markers):
            return np.zeros(len(genes.mean)), np.ones(len(genes.mean))
        # The training contrasts were chosen for being large. Held-out samples show how much of them lasts.
        contrasts = genes.contrasts * np.clip(np.diag(self.centres[1:] - self.centres[0]).mean(), 0, 1)
        ours, theirs = (mix @ contrasts**2 - (mix @ contrasts) ** 2 for mix in (self.shares, shares))
        return (shares - self.shares) @ contrasts, np.sqrt(np.maximum(1 - ours, 0.05) + theirs)

    def estimate(self, z: Floats, usable: Flags, moves: Floats, own_move: float) -> Mix:
        """The posterior mix of a reference whose ``z`` are centred on its own means.

        ``moves`` are those means less what the other genes predict for them, which they do to within
        ``own_move`` sds.
        """
        assert self.genes.contrasts is not None
        markers, contrasts = self.markers[usable[self.markers]], self.genes.contrasts
        every, axes = _axes(contrasts[:, self.markers]), _axes(contrasts[:, markers])
        shares, spreads = _candidates(tuple(self.shares))
        if not len(markers) or np.linalg.matrix_rank(axes) < np.linalg.matrix_rank(every):
            return Mix(self.shares, shares.std(axis=0))
        # Fewer markers place a sample less exactly.
        sizes, directions = np.linalg.eigh(axes.T @ axes - every.T @ every)
        sizes, directions = np.linalg.eigh(self.within + directions * sizes.clip(0) @ directions.T)
        whiten = directions / np.sqrt(np.where(sizes > 1e-3 * sizes.max(), sizes, np.inf))
        centres = (self.centres - self.shares @ self.centres) @ whiten
        positions = np.nan_to_num(z[:, markers]) @ axes @ whiten
        positions = positions[np.lexsort(positions.T)][:: -(-len(z) // _MOST_SAMPLES)]
        fit, members, levels = _mixtures(positions, centres, self.variances, shares, spreads)
        shift = levels + moves[markers] @ axes @ whiten
        variance = own_move**2 + _OWN_MOVE**2 + 1 / len(z) + 1 / self.genes.n
        weights = softmax(
            fit * min(1, _MOST_TRUSTED / len(positions))
            - 2.5 * np.log1p(np.sum(shift**2, axis=1) / variance / 4)
        )
        mean = weights @ members
        return Mix(mean, np.sqrt(weights @ (members - mean) ** 2))


def _markers(contrasts: Floats, sizes: Floats | Ints) -> Ints:
    """Each class's clearest genes, of those beyond a bar that few of all the genes would pass by chance."""
    chance = np.sqrt(np.maximum(1 / sizes - 1 / sizes.sum(), 1e-12))
    t, bar = np.abs(contrasts) / chance[:, None], max(2.0, -ndtri(min(1 / contrasts.shape[1], 0.5)))
    best = np.argsort(-t, axis=1, kind="stable")[:, :_MARKERS_OF_A_CLASS]
    return np.unique(best[np.take_along_axis(t, best, axis=1) > bar])


def _axes(contrasts: Floats) -> Floats:
    return np.linalg.pinv(contrasts[1:] - contrasts[0], rcond=0.05)


@cache
def _candidates(training: tuple[float, ...]) -> tuple[Floats, Floats]:
    """Mixes and spreads that cover their priors evenly. They are the same in every call."""
    points = qmc.Sobol(len(training) + 1, scramble=False).random(_N_CANDIDATES) + 0.5 / _N_CANDIDATES
    gammas = gammaincinv(np.maximum(_PRIOR_SAMPLES * len(training) * np.array(training), 0.05), points[:, 1:])
    return gammas / gammas.sum(axis=1, keepdims=True), np.exp(_SPREAD_SD * ndtri(points[:, 0]))


def _mixtures(
    positions: Floats, centres: Floats, variances: Floats, shares: Floats, spreads: Floats
) -> tuple[Floats, Floats, Floats]:
    """For each candidate, by EM over the level alone: its log likelihood, the samples' mix, and the level."""
    n_dimensions = max(int(np.any(centres, axis=0).sum()), 1)
    # Samples run along the last axis, since NumPy is slow over a short one.
    scaled, levels = np.ascontiguousarray(positions.T) / spreads[:, None, None], -shares @ centres
    heights, variances = (shares / variances ** (n_dimensions / 2))[..., None], variances[:, None]
    lengths = np.sum(centres**2, axis=1, keepdims=True)
    for _ in range(_N_STEPS):
        own = scaled - levels[..., None]
        squares = np.sum(own**2, axis=1, keepdims=True) - 2 * centres @ own + lengths
        closeness = 1 / (1 + squares / (variances * (_TAILS - 2)))
        density = heights * closeness ** ((_TAILS + n_dimensions) / 2)
        total = density.sum(axis=1, keepdims=True) + 1e-300
        members = density / total
        weights = members * closeness / variances
        pull = np.sum(weights.sum(axis=1, keepdims=True) * own, axis=2) - weights.sum(axis=2) @ centres
        levels = levels + pull / (weights.sum(axis=(1, 2))[:, None] + 1e-300)
    fit = np.log(total).sum(axis=(1, 2)) - len(positions) * n_dimensions * np.log(spreads)
    return fit, members.mean(axis=2), levels * spreads[:, None]
