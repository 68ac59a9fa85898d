"""What a split must balance, as sums over its units: patients, or samples where there are no patients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cohortsplit.splitting.columns import (
    Covariate,
    Factor,
    Floats,
    Ints,
    Mask,
    Measure,
    factor_of,
    standardise,
)

N_QUANTILES = 31
TERMS_PER_MEASURE = 2 + N_QUANTILES
# Weights of squared errors. Those of the quantiles are shared among them.
MEAN_WEIGHT, SPREAD_WEIGHT, QUANTILES_WEIGHT = 2.0, 0.3, 4.0
SIZE_WEIGHT, CLASS_WEIGHT = 16.0, 4.0
# On this grid sums of products are exact, so they do not depend on the order of columns or on BLAS.
GRID = 256


@dataclass(frozen=True, eq=False)
class Margins:
    """Each unit's part in every sum that the two sides should share in proportion.

    Attributes
    ----------
    unit : array of shape (n_samples,)
        Each sample's unit.
    factors : tuple of Factor
        The whole cohort as one level, then the classes, then the covariates' levels.
    levels : sparse array of shape (n_units, n_levels)
        Each unit's number of samples in each level of those factors.
    terms : array of shape (n_units, n_terms)
        For each continuous column, weighted and centred: its z-score, its square, and quantile indicators.
    cells : array of shape (n_factors - 1, n_units)
        The class and levels of each unit's first sample.
    """

    unit: Ints
    factors: tuple[Factor, ...]
    levels: sparse.csr_array
    terms: NDArray[np.float32]
    cells: Ints

    @property
    def n_units(self) -> int:
        return len(self.terms)

    @property
    def grouped(self) -> bool:
        return self.n_units < len(self.unit)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.unit)

    @property
    def classes(self) -> slice:
        """Where the classes stand among the levels."""
        return slice(1, 1 + len(self.factors[1].labels))

    @property
    def level_weights(self) -> Floats:
        weights = np.ones(self.levels.shape[1])
        weights[0], weights[self.classes] = SIZE_WEIGHT, CLASS_WEIGHT
        return weights

    def counts(self, member: Mask) -> Floats:
        """Level counts of one set of units, or of each row of several."""
        return (self.levels.T @ member.T.astype(np.float64)).T

    def sums(self, member: Mask) -> Floats:
        """The terms' sums in each of several sets of units, without a double-precision copy of all terms."""
        parts = (slice(start, start + 4096) for start in range(0, self.n_units, 4096))
        return np.sum([member[:, part] @ self.terms[part].astype(np.float64) for part in parts], axis=0)


def build_margins(classes: Factor, covariates: Sequence[Covariate], unit: Ints) -> Margins:
    """Lay out the margins in an order that depends on the columns' contents, not on their names or order."""
    n_samples = len(unit)
    rows = np.arange(n_samples)
    distinct = {
        f.codes.tobytes(): f for f in map(factor_of, covariates) if f and 1 < len(f.labels) < n_samples
    }
    distinct.pop(classes.codes.tobytes(), None)
    whole = Factor("", np.zeros(n_samples, dtype=np.int64), ("all",))
    factors = (whole, classes, *(distinct[key] for key in sorted(distinct)))
    to_units = sparse.csr_array((np.ones(n_samples), (unit, rows)))
    indicators = [sparse.csr_array((np.ones(n_samples), (rows, factor.codes))) for factor in factors]

    measures = [c.values for c in covariates if isinstance(c, Measure) and standardise(c.values).any()]
    terms = np.empty((to_units.shape[0], len(measures), TERMS_PER_MEASURE), dtype=np.float32)
    for position, values in enumerate(sorted(measures, key=lambda values: standardise(values).tobytes())):
        terms[:, position] = to_units @ _terms(values)

    first = np.unique(unit, return_index=True)[1]
    return Margins(
        unit,
        factors,
        sparse.csr_array(to_units @ sparse.hstack(indicators)),
        terms.reshape(len(terms), -1),
        np.array([factor.codes[first] for factor in factors[1:]]),
    )


def _terms(values: Floats) -> Floats:
    observed = ~np.isnan(values)
    seen = values[observed]
    z = standardise(values)[observed]
    cuts = np.quantile(seen, np.arange(1, N_QUANTILES + 1) / (N_QUANTILES + 1), method="lower")
    raw = np.column_stack([z, z**2, seen[:, None] <= cuts])
    # The square of a heavy-tailed column would otherwise drown every other term.
    spread_weight = SPREAD_WEIGHT / max(np.var(z**2) / 2, 1)
    weights = np.array([MEAN_WEIGHT, spread_weight, *[QUANTILES_WEIGHT / N_QUANTILES] * N_QUANTILES])
    terms = np.zeros((len(values), TERMS_PER_MEASURE))
    terms[observed] = np.round((raw - raw.mean(axis=0)) * np.sqrt(weights) * GRID) / GRID
    return terms
