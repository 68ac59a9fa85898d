"""Multivariate normal genes: what a growing training set shows of them, and the variance of a score."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cohortsplit.arrays import Ints
from cohortsplit.errors import InputError

Singles: TypeAlias = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class BlockGenes:
    """Genes of variance 1, equally correlated within consecutive blocks. The last block may be short."""

    n_genes: int
    correlation: float
    block_size: int

    @property
    def sd(self) -> Singles:
        return np.ones(self.n_genes, dtype=np.float32)

    def draw(self, added: Ints, rng: np.random.Generator) -> tuple[Singles, Singles]:
        """Class sums (n_steps, 2, n_genes) and sums of squares (n_steps, n_genes) of each step's new samples.

        These sufficient statistics have known laws, so a step costs the same whatever its number of samples.
        """
        sizes = added.astype(np.float32)[..., None]
        df = np.maximum(sizes - 1, 0).sum(axis=1)
        means = rng.standard_normal((len(added), 2, self.n_genes), dtype=np.float32)
        if not self.correlation:
            within = _chi_square(df, self.n_genes, rng)
        elif self.correlation < 0:
            return _sums_of_samples(self._negatively_correlated(int(added.sum()), rng), added)
        else:
            own, common = (1 - self.correlation) ** 0.5, self.correlation**0.5
            n_blocks = -(-self.n_genes // self.block_size)
            factors = rng.standard_normal((len(added), 2, n_blocks), dtype=np.float32)
            means = own * means + common * self._spread(factors)
            # A gene's residuals have one component along those of its block's factor, and df - 1 across.
            along = own * rng.standard_normal((len(added), self.n_genes), dtype=np.float32)
            along += common * self._spread(np.sqrt(_chi_square(df, n_blocks, rng)))
            within = along**2 * (df > 0) + own**2 * _chi_square(np.maximum(df - 1, 0), self.n_genes, rng)
        means *= sizes > 0
        return means * np.sqrt(sizes), within + means[:, 0] ** 2 + means[:, 1] ** 2

    def score_variance(self, weights: Singles) -> Singles:
        own = np.einsum("sg,sg->s", weights, weights)
        if not self.correlation:
            return own
        return (1 - self.correlation) * own + self.correlation * (self._block_sums(weights) ** 2).sum(axis=1)

    def _negatively_correlated(self, count: int, rng: np.random.Generator) -> Singles:
        """No common factor gives these, but independent genes less a part of their block's mean do."""
        values = rng.standard_normal((count, self.n_genes), dtype=np.float32)
        widths = self._block_sums(self.sd[None])
        own, whole = (1 - self.correlation) ** 0.5, np.sqrt(1 + (widths - 1) * self.correlation)
        return own * values + self._spread((whole - own) * self._block_sums(values) / widths)

    def _block_sums(self, values: Singles) -> Singles:
        return np.add.reduceat(values, np.arange(0, self.n_genes, self.block_size), axis=1)

    def _spread(self, by_block: Singles) -> Singles:
        return np.repeat(by_block, self.block_size, axis=-1)[..., : self.n_genes]


@dataclass(frozen=True, eq=False)
class GivenGenes:
    """Genes with the covariance ``root @ root.T``."""

    root: Singles
    sd: Singles

    @property
    def n_genes(self) -> int:
        return len(self.root)

    def draw(self, added: Ints, rng: np.random.Generator) -> tuple[Singles, Singles]:
        """As ``BlockGenes.draw``."""
        independent = rng.standard_normal((added.sum(), self.n_genes), dtype=np.float32)
        return _sums_of_samples(independent @ self.root.T, added)

    def score_variance(self, weights: Singles) -> Singles:
        return ((weights @ self.root) ** 2).sum(axis=1)


Genes: TypeAlias = BlockGenes | GivenGenes


def _chi_square(df: Singles, count: int, rng: np.random.Generator) -> Singles:
    return 2 * np.array([rng.standard_gamma(half, count, dtype=np.float32) for half in df[:, 0] / 2])


def _sums_of_samples(samples: Singles, added: Ints) -> tuple[Singles, Singles]:
    parts = np.split(samples, added.cumsum()[:-1])
    shape = (len(added), 2, samples.shape[1])
    sums = np.reshape([part.sum(axis=0) for part in parts], shape)
    return sums, np.reshape([np.einsum("ig,ig->g", part, part) for part in parts], shape).sum(axis=1)


def block_genes(n_genes: int, correlation: float, block_size: int) -> BlockGenes:
    """Check that the blocks' covariance is positive definite."""
    block_size = min(block_size, n_genes)
    least = -1 / max(block_size - 1, 1)
    if not (isinstance(correlation, Real) and least < correlation < 1):
        raise InputError(
            f"A correlation of {correlation} in blocks of {block_size:,} genes gives a covariance that is "
            f"not positive definite.\nGive a --correlation above {least:.3g} and below 1."
        )
    return BlockGenes(n_genes, float(correlation), block_size)


def given_genes(covariance: Any) -> GivenGenes:
    """Check the user's matrix and factor it."""
    wanted = "Give a symmetric matrix of numbers, with a row and a column for each gene."
    try:
        matrix = np.asarray(covariance, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The covariance is not a matrix of numbers.\n{wanted}") from error
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise InputError(f"The covariance has shape {matrix.shape}, which is not square.\n{wanted}")
    if not np.isfinite(matrix).all():
        raise InputError(f"The covariance has missing or infinite values.\n{wanted}")
    scale = np.abs(matrix).max() or 1.0
    if np.abs(matrix - matrix.T).max() > 1e-6 * scale:
        raise InputError(f"The covariance is not symmetric.\n{wanted}")
    try:
        # Accuracy does not depend on the unit, and single precision holds numbers near 1 best.
        root = np.linalg.cholesky(matrix / scale)
    except np.linalg.LinAlgError as error:
        raise InputError(
            "The covariance is not positive definite.\nOne estimated from fewer samples than genes never is: "
            "shrink it toward its diagonal, or use --correlation and --block-size."
        ) from error
    return GivenGenes(root.astype(np.float32), np.sqrt(np.diag(matrix) / scale).astype(np.float32))
