"""Small logistic regressions on held-out samples, with an offset, and optionally Firth's penalty."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from cohortsplit.arrays import Floats, Ints

_MOST_STEPS, _LONGEST_STEP = 200, 10.0


@dataclass(frozen=True, eq=False)
class LogisticFit:
    """``log_likelihood`` includes any penalty."""

    coefficients: Floats
    probability: Floats
    information: Floats
    log_likelihood: float

    @cached_property
    def covariance(self) -> Floats:
        return np.asarray(np.linalg.pinv(self.information, hermitian=True), float)


def fit_logistic(
    y: Ints,
    design: Floats,
    *,
    offset: Floats | float = 0.0,
    firth: bool = False,
    n_free: int | None = None,
    copies: Floats | float = 1.0,
) -> LogisticFit:
    """Newton's method with step halving. Coefficients after the first ``n_free`` are held at zero.

    Each sample counts ``copies`` times.
    """

    def at(coefficients: Floats) -> tuple[LogisticFit, Floats]:
        log_odds = offset + design @ coefficients
        weights = copies * expit(log_odds) * expit(-log_odds)
        information = design.T * weights @ design + 1e-12 * np.eye(design.shape[1])
        value = -np.sum(copies * np.logaddexp(0, (1 - 2 * y) * log_odds))
        value += np.linalg.slogdet(information)[1] / 2 if firth else 0.0
        return LogisticFit(coefficients, expit(log_odds), information, float(value)), weights

    free = design[:, :n_free]
    fit, weights = at(np.zeros(design.shape[1]))
    for _ in range(_MOST_STEPS):
        leverage = weights * np.sum(design @ fit.covariance * design, axis=1) if firth else 0.0
        gradient = free.T @ (copies * (y - fit.probability) + leverage * (0.5 - fit.probability))
        step = np.zeros(design.shape[1])
        step[:n_free] = np.linalg.lstsq(free.T * (weights * (1 + leverage)) @ free, gradient)[0]
        reach = np.abs(design @ step).max()
        if reach < 1e-9:
            break
        step *= min(1.0, _LONGEST_STEP / reach)
        for _ in range(30):
            trial = at(fit.coefficients + step)
            if trial[0].log_likelihood > fit.log_likelihood:
                break
            step /= 2
        else:
            break
        fit, weights = trial
    return fit


def patient_covariance(fit: LogisticFit, y: Ints, design: Floats, patients: Ints) -> Floats:
    """The sandwich covariance over patients. NaN if they are no more than the coefficients."""
    count, width = len(np.unique(patients)), design.shape[1]
    sums = np.zeros((patients.max() + 1, width))
    np.add.at(sums, patients, design * (y - fit.probability)[:, None])
    influence = sums @ fit.covariance
    return influence.T @ influence * (count / (count - width) if count > width else np.nan)


def independent_columns(columns: Floats) -> Floats:
    """An intercept, then uncorrelated columns of unit variance that span the same space."""
    centred = columns - columns.mean(axis=0)
    spread = centred.std(axis=0)
    varies = spread > 1e-12 * np.abs(columns).max(axis=0)
    basis, sizes, _ = np.linalg.svd(centred[:, varies] / spread[varies], full_matrices=False)
    return np.column_stack([np.ones(len(columns)), basis[:, sizes > 1e-7] * np.sqrt(len(columns))])
