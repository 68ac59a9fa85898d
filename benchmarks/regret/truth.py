"""Simulated populations, and their true error curves. Nothing here comes from cohortsplit."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

ALPHA = 0.001


@dataclass(frozen=True)
class Population:
    """Normal genes in equally correlated blocks. ``noise`` is the share of labels that are wrong.

    Informative genes fill the first blocks if ``together``, and are spread evenly otherwise. With ``uneven``
    their effects follow an exponential distribution of the same mean square.
    """

    n_samples: int
    n_genes: int
    n_informative: int
    effect: float
    share: float = 0.5
    correlation: float = 0.0
    block_size: int = 20
    noise: float = 0.0
    together: bool = True
    uneven: bool = False

    @property
    def shifts(self) -> np.ndarray:
        count = self.n_informative
        effects = -np.log((np.arange(count) + 0.5) / count) if self.uneven else np.ones(count)
        shifts = np.zeros(self.n_genes)
        shifts[np.arange(count) * (1 if self.together else self.n_genes // count)] = effects
        return shifts * self.effect / np.sqrt(np.mean(effects**2))

    def residuals(self, count: int, rng: np.random.Generator) -> np.ndarray:
        values = rng.standard_normal((count, self.n_genes), dtype=np.float32)
        if self.correlation:
            factors = rng.standard_normal((count, self.n_genes // self.block_size), dtype=np.float32)
            values *= (1 - self.correlation) ** 0.5
            values += self.correlation**0.5 * np.repeat(factors, self.block_size, axis=1)
        return values

    def labels(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Recorded labels, in an order whose every start has the class share, and the true classes."""
        recorded = np.diff(np.round(np.arange(self.n_samples + 1) * self.share)).astype(int)
        return recorded, recorded ^ (rng.random(self.n_samples) < self.noise)

    def cohort(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        recorded, true = self.labels(rng)
        return self.residuals(self.n_samples, rng) + np.outer(true, self.shifts), recorded


def true_curve(population: Population, n_replicates: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The root of A + V + B at 10, 15, ..., from fresh training sets whose accuracy is known from theory."""
    n = population.n_samples
    sizes = np.unique([*range(10, n - 4, 5 if n < 100 else 10), n])
    # Rows are dealt to the classes afresh each time, so one pool of residuals serves all replicates.
    pool = population.residuals(3 * n, rng)
    shifts = population.shifts.astype(np.float32)
    genes = np.flatnonzero(shifts)
    errors = []
    for _ in range(n_replicates):
        recorded, true = population.labels(rng)
        X = pool[rng.permutation(len(pool))[:n]]
        X[:, genes] += np.outer(true, shifts[genes])
        errors.append(_class_errors(population, shifts, *_train(X, recorded, sizes)))
    by_class = np.array(errors)
    shares = np.array([1 - population.share, population.share])[:, None]
    error = (shares * by_class).sum(axis=1)
    binomial = (shares * by_class * (1 - by_class)).sum(axis=1).mean(axis=0)[:-1] / (n - sizes[:-1])
    mean, variance = error.mean(axis=0), error.var(axis=0, ddof=1)[:-1]
    rmse = np.sqrt(variance + binomial + (mean[:-1] - mean[-1]) ** 2)
    return {"n_train": sizes[:-1], "rmse": rmse, "error": mean, "accuracy_variance": variance}


def _train(X: np.ndarray, y: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The compound covariate's weights and cut on the first rows, for each size."""
    used = np.arange(len(y)) < sizes[:, None]
    members = np.array([used & (y == 0), used & (y == 1)], dtype=np.float32)
    counts = members.sum(axis=2, keepdims=True)
    means = (members / counts) @ X
    within = members.sum(axis=0) @ X**2 - counts[0] * means[0] ** 2 - counts[1] * means[1] ** 2
    t = (means[1] - means[0]) / np.sqrt(within * ((1 / counts).sum(axis=0) / (counts.sum(axis=0) - 2)))
    size = np.abs(t)
    critical = -stdtrit(sizes - 2, ALPHA / 2).astype(np.float32)
    weights = t * (size >= np.minimum(critical, size.max(axis=1))[:, None])
    return weights, np.einsum("sg,csg->s", weights, means) / 2


def _class_errors(
    population: Population, shifts: np.ndarray, weights: np.ndarray, cut: np.ndarray
) -> np.ndarray:
    variance = (1 - population.correlation) * np.einsum("sg,sg->s", weights, weights)
    if population.correlation:
        blocks = weights.reshape(len(weights), -1, population.block_size) @ np.ones(
            population.block_size, "f4"
        )
        variance += population.correlation * (blocks**2).sum(axis=1)
    called_positive = ndtr(np.array([-cut, weights @ shifts - cut], dtype=float) / np.sqrt(variance))
    recorded = (1 - population.noise) * called_positive + population.noise * called_positive[::-1]
    return np.array([recorded[0], 1 - recorded[1]])
