"""What a split must balance, as sums over its units: patients, or samples where there are no patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cohortsplit.errors import InputError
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

MOST_COVARIATES = 500
# A large or wide sheet gets fewer quantiles, to bound its terms in all and for each unit.
QUANTILE_COUNTS, MOST_TERMS, MOST_TERMS_EACH = (63, 31, 15, 7), 50_000_000, 2048
# Weights of the squared errors that steer the search. That of the quantiles is shared among them.
MEAN_WEIGHT, SPREAD_WEIGHT, QUANTILES_WEIGHT = 1.0, 0.05, 4.0
# When states are ranked, an error of 1 in a sum of z or of z² counts as this many samples at a quantile.
MEAN_SCALE, SPREAD_SCALE = 4.5, 0.15
# In that ranking, the weights of squared errors in a set's size and classes, against 1 for another level.
SIZE_WEIGHT, CLASS_WEIGHT = 64.0, 4.0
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
    n_quantiles : int
        The number of quantile indicators for each continuous column.
    """

    unit: Ints
    factors: tuple[Factor, ...]
    levels: sparse.csr_array
    terms: NDArray[np.float32]
    cells: Ints
    n_quantiles: int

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

    @cached_property
    def level_totals(self) -> Floats:
        return self.levels.sum(axis=0)

    @cached_property
    def term_scales(self) -> Floats:
        """What puts the errors of all terms on one scale: samples on the wrong side of a quantile."""
        scales = np.array([MEAN_SCALE, SPREAD_SCALE, *[1] * self.n_quantiles]) / _root_weights(
            self.n_quantiles
        )
        return np.resize(scales, self.terms.shape[1])

    @property
    def coarse(self) -> Mask:
        """Marks the terms for each column's mean, spread and octiles."""
        octiles = np.arange(1, self.n_quantiles + 1) % ((self.n_quantiles + 1) // 8) == 0
        return np.resize([True, True, *octiles], self.terms.shape[1])

    @cached_property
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
    if len(covariates) > MOST_COVARIATES:
        raise InputError(
            f"Cannot balance {len(covariates):,} covariates: the most is {MOST_COVARIATES}.\n"
            "Name the clinical columns only. Balancing expression values inflates test accuracy."
        )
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
    room = min(MOST_TERMS / n_samples, MOST_TERMS_EACH)
    n_quantiles = max((n for n in QUANTILE_COUNTS if n * len(measures) <= room), default=QUANTILE_COUNTS[-1])
    terms = np.empty((to_units.shape[0], len(measures), 2 + n_quantiles), dtype=np.float32)
    for position, values in enumerate(sorted(measures, key=lambda values: standardise(values).tobytes())):
        terms[:, position] = to_units @ _terms(values, n_quantiles)

    first = np.unique(unit, return_index=True)[1]
    return Margins(
        unit,
        factors,
        sparse.csr_array(to_units @ sparse.hstack(indicators)),
        terms.reshape(len(terms), -1),
        np.array([factor.codes[first] for factor in factors[1:]]),
        n_quantiles,
    )


def _root_weights(n_quantiles: int) -> Floats:
    return np.sqrt([MEAN_WEIGHT, SPREAD_WEIGHT, *[QUANTILES_WEIGHT / n_quantiles] * n_quantiles])


def _terms(values: Floats, n_quantiles: int) -> NDArray[np.float32]:
    observed = ~np.isnan(values)
    seen = values[observed]
    z = standardise(values)[observed]
    # In a column with gaps, one sample moves a mean further. The cap keeps a near-empty one from taking over.
    weights = _root_weights(n_quantiles) * min(1 / observed.mean(), 2)
    # The square of a heavy-tailed column would otherwise drown every other term.
    moments = np.column_stack([z, (z**2 - np.mean(z**2)) / np.sqrt(max(np.var(z**2) / 2, 1))])
    cuts = np.quantile(seen, np.arange(1, n_quantiles + 1) / (n_quantiles + 1), method="lower")
    bins = np.searchsorted(cuts, seen)
    shares_below = np.bincount(bins, minlength=n_quantiles + 1).cumsum()[:-1] / len(seen)
    by_bin = (np.arange(n_quantiles + 1)[:, None] <= np.arange(n_quantiles)) - shares_below
    terms = np.zeros((len(values), 2 + n_quantiles), dtype=np.float32)
    terms[observed, :2] = np.round(moments * weights[:2] * GRID) / GRID
    terms[observed, 2:] = (np.round(by_bin * weights[2:] * GRID) / GRID).astype(np.float32)[bins]
    return terms
