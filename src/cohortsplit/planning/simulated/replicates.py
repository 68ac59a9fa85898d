"""The true accuracy of compound covariate predictors trained on simulated cohorts.

A replicate is one growing training set of pure noise. Every signal is added to that same noise, and every
cohort size reads its own part of it, so a grid of scenarios costs little more than its largest member.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import ndtr, stdtr, stdtrit

from cohortsplit.arrays import Floats, Ints
from cohortsplit.parallel import run_tasks
from cohortsplit.planning.simulated.gene_models import Genes, Singles

_PER_TASK = 10
_LOG_ALPHAS = np.linspace(np.log(1e-14), 0, 65)


@dataclass(frozen=True, eq=False)
class Signal:
    """The first genes' shift between the classes in sds, and the alpha to select at for each size."""

    n_informative: int
    effect: float
    alpha: Floats


def separation(
    alpha: ArrayLike, counts: tuple[int, int], n_informative: int, effect: float, n_genes: int
) -> Floats:
    """The normal deviate of the accuracy expected from training on these class sizes."""
    level, df = np.asarray(alpha, dtype=float), max(sum(counts) - 2, 1)
    power = stdtr(df, effect * np.sqrt(counts[0] * counts[1] / sum(counts)) + stdtrit(df, level / 2))
    found = n_informative * power
    return effect / 2 * found / np.sqrt(found + level * (n_genes - n_informative))


def optimal_alpha(counts: tuple[int, int], n_informative: int, effect: float, n_genes: int) -> float:
    """Dobbin & Simon's (2007) level, from 1e-14 to 1, of the highest accuracy. With no signal, 0.001."""
    if not n_informative or not effect:
        return 0.001

    def loss(log_alpha: ArrayLike) -> Floats:
        return -separation(np.exp(log_alpha), counts, n_informative, effect, n_genes)

    best = int(np.argmin(loss(_LOG_ALPHAS)))
    bounds = _LOG_ALPHAS[[max(best - 1, 0), min(best + 1, len(_LOG_ALPHAS) - 1)]]
    return float(np.exp(minimize_scalar(loss, bounds=bounds, method="bounded").x))


def class_accuracies(
    genes: Genes,
    counts: Ints,
    signals: list[Signal],
    seeds: Sequence[np.random.SeedSequence],
    n_jobs: int | None,
) -> Floats:
    """Each class's accuracy and then the AUC, of shape (n_replicates, n_signals, n_sizes, 3).

    ``counts`` (n_sizes, 2) holds each training set's class sizes.
    """
    df = np.maximum(counts.sum(axis=1) - 2, 1)
    critical = [-stdtrit(df, signal.alpha / 2).astype(np.float32) for signal in signals]
    tasks = [seeds[start : start + _PER_TASK] for start in range(0, len(seeds), _PER_TASK)]
    shared = (genes, counts, list(zip(signals, critical, strict=True)))
    return np.concatenate(
        run_tasks(_replicates, shared, tasks, label="Simulating", n_jobs=n_jobs, threads=True)
    )


def _replicates(
    shared: tuple[Genes, Ints, list[tuple[Signal, Singles]]], seeds: Sequence[np.random.SeedSequence]
) -> Floats:
    genes, counts, signals = shared
    accuracies = []
    for seed in seeds:
        noise = _Noise.draw(genes, counts, np.random.default_rng(seed))
        accuracies.append([_accuracy(genes, noise, signal, critical) for signal, critical in signals])
    return np.array(accuracies)


@dataclass(frozen=True, eq=False)
class _Noise:
    """By size and gene: t, its standard error, and the midpoint of the class means."""

    t: Singles
    standard_error: Singles
    middle: Singles

    @classmethod
    def draw(cls, genes: Genes, counts: Ints, rng: np.random.Generator) -> "_Noise":
        sums, squares = genes.draw(np.diff(counts, axis=0, prepend=0), rng)
        for step in range(1, len(counts)):
            sums[step] += sums[step - 1]
            squares[step] += squares[step - 1]
        sizes = counts.astype(np.float32)[..., None]
        means = sums / sizes
        within = squares - sums[:, 0] * means[:, 0] - sums[:, 1] * means[:, 1]
        np.maximum(within, 1e-6 * squares, out=within)
        standard_error = np.sqrt(within * ((1 / sizes).sum(axis=1) / np.maximum(sizes.sum(axis=1) - 2, 1)))
        return cls((means[:, 1] - means[:, 0]) / standard_error, standard_error, means.mean(axis=1))


def _accuracy(genes: Genes, noise: _Noise, signal: Signal, critical: Singles) -> Floats:
    count = signal.n_informative
    shifts = signal.effect * genes.sd[:count]
    weights = noise.t.copy()
    weights[:, :count] += shifts / noise.standard_error[:, :count]
    size = np.abs(weights)
    # Where no gene passes, the bar drops to the best one.
    weights *= size >= np.minimum(critical, size.max(axis=1))[:, None]
    half_gap, cut = weights[:, :count] @ shifts / 2, np.einsum("sg,sg->s", weights, noise.middle)
    margins = np.stack([half_gap + cut, half_gap - cut], axis=1, dtype=float)
    margins /= np.sqrt(genes.score_variance(weights))[:, None]
    return ndtr(np.column_stack([margins, margins.sum(axis=1) / np.sqrt(2)]))
