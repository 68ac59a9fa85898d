"""Each gene's mean and sd in another lab, as they would be for the training set's mix of patients."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cohortsplit.arrays import Flags, Floats
from cohortsplit.checks.shift import GeneSummary
from cohortsplit.study.adapting.class_mix import Mix, TrainingClasses

_FEWEST_TO_POOL = 10  # genes
_N_ROUNDS = 2  # The sds depend on the mix, and the mix on the sds.


@dataclass(frozen=True, eq=False)
class Lab:
    """``genes`` has an sd of 0 where the reference lacks a gene, or has one value for it.

    ``moves`` are the reference's means less what the genes together predict for each, in sds. That prediction
    is off by ``own_move`` for a typical gene, which is infinite if too few genes can show it.
    """

    genes: GeneSummary
    moves: Floats
    own_move: float


def find_mix(classes: TrainingClasses, values: Floats, reference: GeneSummary) -> Mix:
    """The mix of these samples by training genes, which ``reference`` summarises."""
    shares = classes.shares
    for _ in range(_N_ROUNDS):
        lab = in_lab(classes.genes, reference, classes, shares)
        z = replace(lab.genes, mean=reference.mean).z_scores(values)
        mix = classes.estimate(z, lab.genes.sd > 0, lab.moves, lab.own_move)
        shares = mix.shares
    return mix


def in_lab(
    training: GeneSummary, reference: GeneSummary, classes: TrainingClasses | None, shares: Floats | None
) -> Lab:
    """Empirical Bayes: a gene's own estimate is drawn towards what the genes have in common."""
    n, usable = reference.n, (training.sd > 0) & (reference.sd > 0)
    mean, sd, moves = (
        np.where(np.isnan(reference.mean), training.mean, reference.mean),
        *np.zeros((2, len(usable))),
    )
    if not usable.any():
        return Lab(GeneSummary(mean, sd, n, training.contrasts), moves, math.inf)
    ours = training.take(usable)
    level, spread = (0.0, 1.0) if classes is None or shares is None else classes.at(ours, shares)

    # The variance of a log sd is (kurtosis - 1) / 4n, and its mean is too low by about as much.
    noise = 0.75 / (n - 1)
    ratios = np.log(reference.sd[usable] / spread / ours.sd) + noise
    if len(ratios) >= _FEWEST_TO_POOL:
        ratios = _shrunk(ratios, ratios.mean(), max(ratios.var() - noise, 0.0), noise)
    sd[usable] = theirs = ours.sd * np.exp(ratios)

    own, own_move = reference.mean[usable] - theirs * level, math.inf
    neutral: Flags = np.zeros(len(own), bool) if ours.contrasts is None else ~np.any(ours.contrasts, axis=0)
    if neutral.sum() >= _FEWEST_TO_POOL:
        design = np.column_stack([np.ones(len(own)), ours.mean]) / theirs[:, None]
        common = design @ np.linalg.lstsq(design[neutral], (own / theirs)[neutral])[0]
        residuals = own / theirs - common
        # A batch may move the genes that matter more than the rest.
        squares = max(np.sum(residuals[neutral] ** 2) / (neutral.sum() - 2), np.mean(residuals**2))
        moves[usable] = reference.mean[usable] / theirs - common
        own_move = math.sqrt(max(np.mean(residuals[neutral] ** 2) - 1 / n, 0.0))
        own = theirs * _shrunk(own / theirs, common, max(squares - 1 / n, 0.0), 1 / n)
    mean[usable] = own
    return Lab(GeneSummary(mean, sd, n, training.contrasts), moves, own_move)


def _shrunk(own: Floats, common: Floats | float, between: float, noise: float) -> Floats:
    """By no more than 1.5 standard errors, so that a gene that moved alone is still followed."""
    most = 1.5 * math.sqrt(noise)
    return own - np.clip((own - common) * noise / (noise + between), -most, most)
