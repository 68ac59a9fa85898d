"""The coefficient of a regression's last column, with an intercept for each batch."""

import math

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.binary.logistic import fit_logistic, independent_columns
from cohortsplit.outcomes.wald import Wald

_FEWEST_SPARE = 3


def logistic_coefficient(y: Ints, columns: Floats, patients: Ints, batches: Ints | None) -> Wald:
    """A log odds ratio under Firth's penalty, which keeps it finite. A batch of one class says nothing.

    With repeated patients the variance is multiplied by the ratio of the robust one over patients to that
    over samples, as in `cox_coefficient`.
    """
    batches = np.zeros_like(y) if batches is None else batches
    rows = (pd.Series(y).groupby(batches).transform("nunique") > 1).to_numpy()
    y, patients = y[rows], pd.factorize(patients[rows])[0]
    if not len(y) or (design := uncorrelated(columns[rows], batches[rows])) is None:
        return Wald()
    if (freedom := patients.max() + 1 - columns.shape[1] - 1) < _FEWEST_SPARE:
        return Wald()
    fit = fit_logistic(y, design, firth=True)
    value, variance = float(fit.coefficients[-1]), fit.covariance[-1, -1]
    if patients.max() + 1 == len(y):
        return Wald(value, math.sqrt(variance))
    shares = (y - fit.probability) * (design @ fit.covariance[-1])
    variance *= max(np.sum(np.bincount(patients, shares) ** 2) / (shares @ shares), 1.0)
    return Wald(value, math.sqrt(variance), freedom)


def linear_coefficient(y: Floats, columns: Floats, patients: Ints, batches: Ints | None) -> Wald:
    """By least squares. The variance is the jackknife's over patients, whose spreads may differ."""
    if (design := uncorrelated(columns, batches)) is None:
        return Wald()
    members = pd.Series(patients).groupby(patients).indices.values()
    if (freedom := min(len(members) - columns.shape[1] - 1, len(y) - design.shape[1])) < _FEWEST_SPARE:
        return Wald()
    weights = np.linalg.pinv(design)
    residuals = y - design @ (weights @ y)
    variance = 0.0
    for size in set(map(len, members)):  # Patients with as many samples are left out side by side.
        own = np.array([rows for rows in members if len(rows) == size])
        # The ridge keeps a patient who is a whole batch, and so has no residual left, at no influence.
        rest = np.linalg.inv((1 + 1e-8) * np.eye(size) - design[own] @ weights.T[own].swapaxes(1, 2))
        variance += np.sum(np.einsum("pi,pij,pj->p", weights[-1, own], rest, residuals[own]) ** 2)
    error = math.sqrt(variance)
    return Wald(float(weights[-1] @ y), error, freedom) if error > 1e-12 * np.abs(y).max() else Wald()


def uncorrelated(columns: Floats, batches: Ints | None) -> Floats | None:
    """The same model in uncorrelated columns. None if the others already hold all of the last."""
    levels = np.empty((len(columns), 0)) if batches is None else batches[:, None] == np.unique(batches)
    others, last = independent_columns(np.hstack([columns[:, :-1], levels])), columns[:, -1]
    own = last - others @ (others.T @ last) / len(last)
    return np.column_stack([others, own]) if own.std() > 1e-7 * np.abs(last).max() else None
