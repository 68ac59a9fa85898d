"""Whether a new cohort's genes stand where the training set's did."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc, stdtr

from cohortsplit.arrays import Flags, Floats, Ints, column_blocks
from cohortsplit.preprocess.align import means_and_sds

_FEWEST_TO_TEST = 3
_ALPHA = 0.001
# Subtypes differ in their genes, so a cohort with another mix of them moves too. These sizes lie beyond that.
_LARGE_SHIFT, _LARGE_RATIO = 1.0, 2.0
# Once the class mix is taken out, these are enough: a move that all genes share, and one of each its own.
_COMMON_MOVE, _OWN_MOVE = 1 / 3, 0.6
_COMMON_Z = 4.0  # A sample's mean z-score has heavy tails.
_MOST_Z = 4.0  # A z-score counts for no more than this.
_CLASS_REACH = 1.5  # Within a class some patients are more extreme than its mean.
_FEWEST_IN_CLASS = 3
_MOST_LEVELS = 200  # samples, which are enough for one sd
_MOST_GENES = 2**16  # More tell nothing further of a sample as a whole.
ENOUGH_GENES = 30  # Fewer may all be informative, and then an ordinary patient can lie far from the mean.


@dataclass(frozen=True, eq=False)
class GeneSummary:
    """Each gene's mean and sd, and the number of samples behind them.

    `with_classes` adds ``contrasts``, classes by genes: each class's mean z-score where that is clearly not
    0. And ``level_sd``: the sd of a sample's mean z-score, once its class is taken out.
    """

    mean: Floats
    sd: Floats
    n: int
    contrasts: Floats | None = None
    level_sd: float = math.nan

    @classmethod
    def of(cls, values: Floats) -> Self:
        """Summarise samples by genes. Gaps are skipped, and a gene with no values gets NaN."""
        return cls(*means_and_sds(values), len(values))

    def with_classes(self, values: Floats, classes: Ints) -> Self:
        """The summary of these training samples, with what tells another class mix from a shift."""
        sizes = np.bincount(classes)
        parts = [pd.DataFrame(values[:, part]).groupby(classes).mean() for part in column_blocks(values)]
        means = pd.concat(parts, axis=1).reindex(range(len(sizes)))
        z = np.nan_to_num(self.z_scores(means.to_numpy()))
        chance = np.sqrt(1 / np.maximum(sizes, 1) - 1 / len(values))[:, None]
        is_clear = (np.abs(z) > 2 * chance) & (sizes >= _FEWEST_IN_CLASS)[:, None]
        summary = replace(self, contrasts=np.where(is_clear, z.round(1), 0.0))
        varies = (self.sd > 0) & self.spaced()
        some = values[:: -(-len(values) // _MOST_LEVELS), varies]
        levels = summary.take(varies).residuals(some).sum(axis=1) / max(varies.sum(), 1)
        return replace(summary, level_sd=float(levels.std()))

    def spaced(self) -> Flags:
        """Marks every gene, or of very many an evenly spaced part."""
        return np.arange(len(self.mean)) % (len(self.mean) // _MOST_GENES + 1) == 0

    def take(self, genes: Flags) -> Self:
        """The summary of some genes. ``level_sd`` says nothing of a small part of them."""
        return replace(
            self,
            mean=self.mean[genes],
            sd=self.sd[genes],
            contrasts=None if self.contrasts is None else self.contrasts[:, genes],
            level_sd=self.level_sd if 2 * genes.sum() >= np.sum(self.sd > 0) else math.nan,
        )

    def z_scores(self, values: Floats) -> Floats:
        return (values - self.mean) / np.where(self.sd > 0, self.sd, np.inf)

    def class_part(self, z: Floats) -> Floats:
        """As much of each sample's z-scores as its class could account for."""
        if self.contrasts is None:
            return np.zeros_like(z)
        reach = _CLASS_REACH * np.abs(self.contrasts).max(axis=0)
        # Contrasts sum to about 0, and the direction that only their rounding spans is left out.
        fitted = np.nan_to_num(z) @ np.linalg.pinv(self.contrasts, rcond=0.1) @ self.contrasts
        return np.clip(fitted, -reach, reach, out=fitted)

    def residuals(self, values: Floats) -> Floats:
        """Bounded z-scores less their `class_part`. A gap counts as the mean."""
        z = np.nan_to_num(self.z_scores(values), copy=False)
        most = _MOST_Z + (0 if self.contrasts is None else np.abs(self.contrasts).max(axis=0))
        np.clip(z, -most, most, out=z)
        z -= self.class_part(z)
        return z


@dataclass(frozen=True)
class Shift:
    """How far a new cohort's genes lie from the training set's. Sizes are in training sds.

    Attributes
    ----------
    level
        The median gene's move, with its sign.
    distance
        The median gene's move in either direction, which also shows a batch effect that differs by gene.
    scale
        The median gene's sd over its training sd.
    p_value
        Against no change, for the median gene's mean or sd.
    moved, rescaled
        Whether ``distance``, or ``scale``, is both beyond chance and beyond a usual change of case mix.
    """

    level: float
    distance: float
    scale: float
    p_value: float
    n_genes: int
    moved: bool
    rescaled: bool

    @property
    def shifted(self) -> bool:
        """Whether probabilities and calls cannot be relied on."""
        return self.moved or self.rescaled


def measure_shift(training: GeneSummary, values: Floats) -> Shift:
    """Compare ``values``, samples by the summary's genes, with the training set. No label is read.

    The tests treat the median gene as one gene, so they hold however strongly the genes correlate.
    """
    if np.ndim(values) != 2 or np.shape(values)[1] != len(training.mean):
        raise ValueError(f"Expected samples by {len(training.mean)} genes, not shape {np.shape(values)}.")
    new = GeneSummary.of(values)
    usable = (training.sd > 0) & np.isfinite(new.mean)
    if not usable.any() or min(new.n, training.n) < _FEWEST_TO_TEST:
        return Shift(math.nan, math.nan, math.nan, math.nan, int(usable.sum()), False, False)
    moves, ratios = (
        ((new.mean - training.mean)[usable] / training.sd[usable]),
        new.sd[usable] / training.sd[usable],
    )
    distance, scale = float(np.median(np.abs(moves))), float(np.median(ratios))
    p_moved = 2 * stdtr(training.n - 1, -distance / math.sqrt(1 / new.n + 1 / training.n))
    # A log sd has variance (kurtosis - 1) / 4n. Expression has heavy tails, so take a kurtosis of 5.
    stretch = abs(math.log(max(scale, 1e-300)))
    fewer = min(new.n, training.n) - 1
    p_rescaled = 2 * stdtr(fewer, -stretch / math.sqrt(1 / (new.n - 1) + 1 / (training.n - 1)))
    return Shift(
        level=float(np.median(moves)),
        distance=distance,
        scale=scale,
        p_value=min(2 * float(min(p_moved, p_rescaled)), 1.0),
        n_genes=int(usable.sum()),
        moved=bool(p_moved < _ALPHA and distance > _LARGE_SHIFT),
        rescaled=bool(p_rescaled < _ALPHA and stretch > math.log(_LARGE_RATIO)),
    )


def find_shift(training: GeneSummary, values: Floats, panel: Flags) -> tuple[bool, bool]:
    """Whether the cohort has moved, and whether it is rescaled, by more than its class mix explains.

    All genes at hand are read: a platform moves those too that say nothing of the class. ``values`` has NaN
    for the others, and ``panel`` marks the model's own.
    """
    usable = (training.sd > 0) & np.isfinite(values).any(axis=0)
    known = training.contrasts is not None
    neutral = usable & (~np.any(training.contrasts, axis=0) if training.contrasts is not None else ~panel)
    # One class alone varies less than the training set, so only genes that ignore the class can show that.
    enough = neutral.sum() >= ENOUGH_GENES
    genes = neutral if enough else usable
    spread = measure_shift(training.take(genes), values[:, genes])
    rescaled = spread.rescaled and bool(enough or spread.scale > 1)

    moved, genes = False, usable if known else neutral
    if genes.any() and (known or enough):
        moved = _has_moved(training.take(genes), values[:, genes])
    if not moved and (genes := usable & panel).any() and (known or not enough):
        own = training.take(genes)
        moved = measure_shift(own, own.mean + own.sd * own.residuals(values[:, genes])).moved
    return moved, rescaled


def _has_moved(training: GeneSummary, values: Floats) -> bool:
    """By a move that the genes share, or by one of each its own. Each must be large and beyond chance."""
    residuals, n = training.residuals(values), len(values)
    moves, levels = residuals.mean(axis=0), residuals.mean(axis=1)
    chance, sd = 1 / n + 1 / training.n, float(levels.std(ddof=1)) if n > 1 else 0.0
    if (level := abs(float(moves.mean()))) > _COMMON_MOVE:
        if not math.isnan(training.level_sd):
            if level > _COMMON_Z * max(sd, training.level_sd) * math.sqrt(chance):
                return True
        elif sd and 2 * stdtr(n - 1, -level / sd / math.sqrt(chance)) < _ALPHA:
            return True
    # Samples that are alike, such as one patient's, count for fewer.
    alike = 1 - float(np.nan_to_num(training.z_scores(values)).clip(-_MOST_Z, _MOST_Z).var(axis=0).mean())
    chance, size = max(1 / n, alike) + 1 / training.n, float(np.mean(moves**2))
    if size - chance <= _OWN_MOVE**2:
        return False
    # Correlated genes count for fewer too: Satterthwaite's degrees of freedom, which err on the low side.
    centred = residuals - moves
    gram = centred @ centred.T if n < len(moves) else centred.T @ centred
    df = max(np.trace(gram) ** 2 / max(np.sum(gram**2), 1e-300), 1.0)
    return bool(chdtrc(df, df * size / chance) < _ALPHA)
