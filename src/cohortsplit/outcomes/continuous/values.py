"""A continuous outcome's checked values, and a model's predictions of them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import betainc

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError, name_some
from cohortsplit.outcomes.target import Predicted, Stratification, Target
from cohortsplit.resampling.alignment import first_index, name_rows, per_sample

# The share of new samples that a prediction interval is to hold.
PREDICTION_LEVEL = 0.9
_HALVES = ("lower half", "upper half")
_QUARTERS = ("1st quarter", "2nd quarter", "3rd quarter", "4th quarter")
_FEWEST_FOR_QUARTERS = 40


def as_values(y: Any, n_samples: int, ids: pd.Index | None, name: str = "y") -> Floats:
    """One finite number for each sample, in the samples' order."""
    if y is None:
        raise InputError("A regressor requires y to be passed, but the target y is None.")
    given = per_sample(y, name, n_samples, ids)
    if given.dtype.kind in "cmM":
        raise InputError(f"{name} holds {given.dtype} values.\nGive one real number for each sample.")
    values = np.asarray(pd.to_numeric(given, errors="coerce"), dtype=float)
    if (wrong := ~np.isfinite(values)).any():
        raise InputError(
            f"{name} is text or infinity for {name_rows(wrong, ids)}: {name_some(pd.unique(given[wrong]))}.\n"
            "Give one finite number for each sample."
        )
    return values


def predicted_values(fitted: Any, X: Any) -> Floats:
    """Any fitted estimator's predictions, if they are one finite number for each sample."""
    given, name = np.asarray(fitted.predict(X)), f"{type(fitted).__name__}'s prediction"
    return as_values(given[:, 0] if given.shape[1:] == (1,) else given, np.shape(X)[0], first_index(X), name)


def rank_bins(values: Floats, n_bins: int) -> Ints:
    """Bins of equal size from the lowest values up. Ties fall at random, though alike in every call."""
    order = np.lexsort((np.random.default_rng(0).random(len(values)), values))
    return np.argsort(order) * n_bins // max(len(values), 1)


def smooth_quantile(values: Floats, share: float) -> float:
    """Harrell and Davis's (1982): a weighted mean of all the values, and so no one patient's."""
    n = len(values)
    weights = np.diff(betainc((n + 1) * share, (n + 1) * (1 - share), np.arange(n + 1) / n))
    return float(weights @ np.sort(values))


@dataclass(frozen=True, eq=False)
class Values(Target):
    """Each sample's number."""

    values: Floats

    @property
    def strata(self) -> Ints:
        return self.stratification.codes

    @property
    def stratification(self) -> Stratification:
        names = _QUARTERS if len(self) >= _FEWEST_FOR_QUARTERS else _HALVES
        return Stratification(rank_bins(self.values, len(names)), names, {"": self.values})

    @property
    def identities(self) -> Ints:
        return np.unique(self.values, return_inverse=True)[1]

    def take(self, rows: Ints) -> Self:
        return type(self)(self.values[rows])

    def for_fit(self) -> Floats:
        return self.values

    def __len__(self) -> int:
        return len(self.values)


@dataclass(frozen=True, eq=False)
class PredictedValues(Predicted):
    """``score`` is in the outcome's unit. Another program's may come without its prediction interval."""

    low: Floats | None = None
    high: Floats | None = None
