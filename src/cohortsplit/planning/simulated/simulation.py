"""The model-based method: the best training size before any data exist."""

from collections.abc import Sequence
from itertools import product
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import ndtri, owens_t

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError, counted, require_count
from cohortsplit.outcomes.intervals import expected_auc_interval
from cohortsplit.parallel import Seed, child_seeds, one_blas_thread
from cohortsplit.planning.advice import advise, half_curves, monte_carlo, training_sizes
from cohortsplit.planning.results import SimulatedCurve, Simulation, SimulationGrid
from cohortsplit.planning.simulated.gene_models import Genes, block_genes, given_genes
from cohortsplit.planning.simulated.replicates import Signal, class_accuracies, optimal_alpha
from cohortsplit.results import Estimate

# The paper's number of genes, and its definition of a flat curve.
_N_GENES, _FLAT = 22_000, 1e-4
# A useful classifier makes at most this share of the errors of always calling the larger class. Above it, the
# least MSE may be that of a size too small to learn anything, whose accuracy happens to be the same.
_USEFUL_ERRORS = 0.8


def simulate_split(
    n_samples: int | Sequence[int],
    *,
    n_informative: int | Sequence[int],
    effect: float | Sequence[float],
    n_genes: int | None = None,
    positive_share: float = 0.5,
    correlation: float = 0.0,
    block_size: int = 20,
    covariance: Any = None,
    n_replicates: int = 1000,
    rng: Seed = 0,
    n_jobs: int | None = 1,
) -> Simulation | SimulationGrid:
    """Find the best training size for the compound covariate predictor on multivariate normal genes.

    Parameters
    ----------
    n_samples : int or sequence of int
        The cohort's size.
    n_informative : int or sequence of int
        How many genes differ between the classes. They are the first ones.
    effect : float or sequence of float
        Their difference in class means, in within-class standard deviations.
    n_genes : int, optional
        22,000 by default, or as many as ``covariance`` has.
    positive_share : float
        The positive class's share of the cohort and of the population.
    correlation, block_size : float, int
        The correlation of genes within consecutive blocks of this size.
    covariance : array of shape (n_genes, n_genes), optional
        The within-class covariance, in place of blocks.
    n_replicates : int
        Simulated cohorts.
    rng : int, Generator or None
        The seed. One seed gives one result, for any ``n_jobs``.
    n_jobs : int
        Workers; -1 for all cores.

    Returns
    -------
    Simulation, or SimulationGrid if any of the first three arguments is a sequence

    Notes
    -----
    Genes are selected at the significance level that is best for each training size, and each classifier's
    true accuracy comes from theory. If no gene passes, the best one is used.

    References
    ----------
    Dobbin and Simon (2011), BMC Medical Genomics 4:31, the model-based simulations.
    Dobbin and Simon (2007), Biostatistics 8:101, for the significance level.

    Examples
    --------
    >>> design = simulate_split(100, n_informative=10, effect=1.0, n_genes=1000, n_replicates=200)
    >>> design.verdict, round(design.full_accuracy, 1)
    ('split', 0.9)
    """
    n_replicates = require_count(n_replicates, "The number of replicates (--n-replicates)", 2)
    genes = _genes(n_genes, correlation, block_size, covariance)
    cohorts = [
        require_count(n, "The number of samples (--n-samples)", 6) for n in _values(n_samples, "n_samples")
    ]
    counts = [_informative(count, genes) for count in _values(n_informative, "n_informative")]
    effects = [_effect(size) for size in _values(effect, "effect")]
    share = _share(positive_share, min(cohorts))

    own_sizes = {n: np.append(training_sizes(n, tens_from=50), n) for n in cohorts}
    sizes = np.unique(np.concatenate(list(own_sizes.values())))
    n_positive = np.clip(np.round(sizes * share).astype(int), 2, sizes - 2)
    classes = np.stack([sizes - n_positive, n_positive], axis=1)
    signals = [
        Signal(count, size, np.array([optimal_alpha((a, b), count, size, genes.n_genes) for a, b in classes]))
        for count, size in product(counts, effects)
    ]
    half_seed, *seeds = child_seeds(rng, n_replicates + 1)
    accuracies = class_accuracies(genes, classes, signals, seeds, n_jobs)

    settings = {
        "n_genes": genes.n_genes,
        "positive_share": share,
        "covariance": "given" if covariance is not None else "blocks" if correlation else "independent",
        "correlation": float(correlation),
        "block_size": int(block_size),
        "n_replicates": n_replicates,
    }
    scenarios = []
    for n, (position, signal) in product(cohorts, enumerate(signals)):
        own = np.searchsorted(sizes, own_sizes[n])
        scenarios.append(
            _scenario(
                accuracies[:, position, own], sizes[own], signal, signal.alpha[own], settings, half_seed
            )
        )
    if all(np.ndim(value) == 0 for value in (n_samples, n_informative, effect)):
        return scenarios[0]
    return SimulationGrid(tuple(scenarios), ())


def _scenario(
    performance: Floats,
    sizes: Ints,
    signal: Signal,
    alpha: Floats,
    settings: dict[str, Any],
    seed: np.random.SeedSequence,
) -> Simulation:
    """``performance`` is as ``class_accuracies`` gives it. The last size is the whole cohort."""
    by_class, auc = performance[..., :2], performance[..., 2].mean(axis=0)
    n_samples, share = int(sizes[-1]), settings["positive_share"]
    accuracy = np.clip((1 - share) * by_class[..., 0] + share * by_class[..., 1], 0, 1)

    def curve_of(replicates: Ints | slice) -> SimulatedCurve:
        part, full = accuracy[replicates, :-1], accuracy[replicates, -1:]
        binomial = (part * (1 - part)).mean(axis=0) / (n_samples - sizes[:-1])
        return SimulatedCurve(
            n_train=sizes[:-1],
            error=1 - part.mean(axis=0),
            accuracy_variance=part.var(axis=0, ddof=1),
            binomial_variance=binomial,
            squared_bias=(part - full).mean(axis=0) ** 2,
            exact_mse=((part - full) ** 2).mean(axis=0) + binomial,
            alpha=alpha[:-1],
        )

    curve, full, rare_share = curve_of(slice(None)), float(accuracy[:, -1].mean()), min(share, 1 - share)
    weak = (
        f"Trained on all {n_samples:,} samples, the classifier reaches an accuracy of {full:.2f}. "
        f"Calling them all alike gives {1 - rare_share:.2f}."
    )
    fields = advise(
        curve,
        n_samples,
        n_rare=rare_share * n_samples,
        lacks_signal=weak if 1 - full > _USEFUL_ERRORS * rare_share else None,
    )
    flat_from, n_train = _flat_from(curve), fields["recommended_n_train"]
    expected_auc = _expected_auc(float(np.interp(n_train, sizes, auc)), share, n_samples - n_train)
    return Simulation(
        **fields,
        **settings,
        full_accuracy=full,
        monte_carlo=monte_carlo(curve, half_curves(curve_of, len(accuracy), seed), len(accuracy)),
        curve=curve,
        flat_from=flat_from,
        optimal_label=str(fields["optimal_n_train"]) if flat_from is None else f"{flat_from}+",
        exact_optimal_n_train=int(curve.n_train[np.argmin(curve.exact_mse)]),
        n_informative=signal.n_informative,
        effect=signal.effect,
        full_auc=float(auc[-1]),
        expected_auc=expected_auc,
        auc_interval_width=expected_auc.high - expected_auc.low,
    )


def _expected_auc(auc: float, share: float, n_test: int) -> Estimate:
    """The interval of a test set's AUC, where scores are normal in each class."""
    placement_variance = max(auc * (1 - auc) - 2 * owens_t(ndtri(auc), 3**-0.5), 0.0)
    return expected_auc_interval(
        auc, placement_variance / (share * (1 - share)), n_test, min(share, 1 - share)
    )


def _flat_from(curve: SimulatedCurve) -> int | None:
    highest_onward = np.maximum.accumulate(curve.mse[::-1])[::-1]
    flat = curve.n_train[highest_onward - curve.mse.min() < _FLAT]
    return int(flat[0]) if len(flat) > 1 else None


def _values(value: Any, name: str) -> list[Any]:
    values = list(dict.fromkeys(np.ravel(value).tolist()))
    if not values:
        raise InputError(f"{name} is empty. Give one value or several.")
    return values


def _genes(n_genes: int | None, correlation: float, block_size: int, covariance: Any) -> Genes:
    count = require_count(_N_GENES if n_genes is None else n_genes, "The number of genes (--n-genes)", 1)
    block_size = require_count(block_size, "The block size (--block-size)", 1)
    if covariance is None:
        return block_genes(count, correlation, block_size)
    if correlation:
        raise InputError(
            "Both --correlation and --covariance say how genes are correlated. Give one of them."
        )
    with one_blas_thread:
        genes = given_genes(covariance)
    if n_genes is not None and count != genes.n_genes:
        raise InputError(
            f"The covariance is for {counted(genes.n_genes, 'gene')}, but --n-genes is {count:,}.\n"
            "Leave out --n-genes, or give a matrix of that size."
        )
    return genes


def _informative(value: Any, genes: Genes) -> int:
    count = require_count(value, "The number of informative genes (--informative)", 0)
    if count > genes.n_genes:
        raise InputError(
            f"There cannot be {count:,} informative genes among {counted(genes.n_genes, 'gene')}.\n"
            "Lower --informative (n_informative), or raise --n-genes."
        )
    return count


def _effect(value: Any) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1000):
        raise InputError(
            f"The effect is {value}. Give the difference in class means in standard deviations, from 0 to "
            "1,000."
        )
    return float(value)


def _share(share: Any, n_samples: int) -> float:
    if not (isinstance(share, Real) and 0 < float(share) < 1):
        raise InputError(f"The positive share (--positive-share) is {share}. Give a number between 0 and 1.")
    if (rare := round(min(float(share), 1 - float(share)) * n_samples)) < 2:
        raise InputError(
            f"A positive share of {float(share):g} leaves {counted(rare, 'sample')} of {n_samples:,} in one "
            "class, which cannot be on both sides of a split.\n"
            "Raise --n-samples, or bring --positive-share nearer 0.5."
        )
    return float(share)
