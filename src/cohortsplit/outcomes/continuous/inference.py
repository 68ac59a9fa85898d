"""Intervals and tests for a continuous outcome, all by the jackknife over patients.

Every figure is a function of a few sums over the samples, so leaving out a patient only subtracts their part.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.wald import Wald

FEWEST_PATIENTS = 3
# Under this standard error two sets of numbers differ by rounding alone.
_ROUNDING = 1e-9
_FEWEST_SPARE = 5


@dataclass(frozen=True, eq=False)
class Design:
    """Each sample's patient, the number of terms that were fitted to these samples, and a variance factor."""

    patients: Ints
    n_fitted: int = 1
    factor: float = 1.0

    def sums(self, *terms: Floats) -> Floats:
        """A row for each term, and a column for each patient."""
        patients = np.unique(self.patients, return_inverse=True)[1]
        return np.array([np.bincount(patients, term) for term in terms], dtype=float)

    def jackknife(self, figure: Callable[..., Floats], sums: Floats) -> Wald:
        """``figure`` takes each term's total, and must work on arrays of them."""
        totals, count, spare = sums.sum(axis=1), sums.shape[1], len(self.patients) - self.n_fitted
        with np.errstate(all="ignore"):
            value, without = float(figure(*totals)), figure(*(totals[:, None] - sums))
        freedom = min(len(np.unique(self.patients)) - 1, spare)
        if freedom < FEWEST_PATIENTS - 1 or not np.isfinite(without).all():
            return Wald(value if math.isfinite(value) else math.nan, math.nan, math.nan)
        variance = (count - 1) * without.var() * self.factor * (len(self.patients) - 1) / spare
        return Wald(value, max(math.sqrt(variance), _ROUNDING), freedom)


def log_ratio(top: Floats, bottom: Floats) -> Floats:
    """A perfect fit has no logarithm, and counts as one that is exact to 15 digits."""
    return np.log(np.maximum(top / bottom, 1e-30))


def skewness(errors: Floats) -> float:
    """The size of the errors' skew, whichever its side."""
    centred = errors - errors.mean()
    return float(abs(np.mean((centred / sd) ** 3))) if (sd := centred.std()) > 0 else 0.0


def centred(values: Floats, cells: Ints) -> Floats:
    """Less each cell's own mean. What only rounding has left is 0."""
    rest = values - (np.bincount(cells, values) / np.maximum(np.bincount(cells), 1))[cells]
    return np.where(np.abs(rest) > 1e-12 * np.abs(values), rest, 0.0)


def slope(y: Floats, x: Floats, design: Design) -> Wald:
    """The least-squares slope, with an intercept. Both are given about their means."""
    return design.jackknife(
        lambda n, x, y, xx, xy: (xy - x * y / n) / (xx - x * x / n),
        design.sums(np.ones(len(y)), x, y, x * x, x * y),
    )


def added_value_p(y: Floats, clinical: Floats, predicted: Floats, patients: Ints) -> float:
    """The test of the prediction's slope in a regression with the clinical columns, refitted here.

    It is two-sided where the slope is positive, and 1 where it is not or the columns already hold all of it.
    """
    columns, both = clinical - clinical.mean(axis=0), np.column_stack([y, predicted])
    columns, both = (
        columns / np.where((sd := columns.std(axis=0)) > 1e-12, sd, np.inf),
        both - both.mean(axis=0),
    )
    coef, _, rank, _ = np.linalg.lstsq(columns, both, rcond=1e-9)
    if len(np.unique(patients)) - rank - 2 < _FEWEST_SPARE:
        return math.nan
    rest = both - columns @ coef
    if (rest.std(axis=0) <= 1e-7 * np.abs([y, predicted]).max(axis=1)).any():
        return 1.0
    own_y, own_prediction = (rest / rest.std(axis=0)).T
    found = slope(own_y, own_prediction, Design(patients, int(rank) + 2))
    return found.p_value(0) if found.value > 0 else 1.0
