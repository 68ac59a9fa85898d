"""The outcomes that the solver can fit, checked and laid out as its loops read them."""

from typing import Any

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError, name_some


class Likelihood:
    """An outcome, with its samples in the solver's order: place ``i`` holds row ``order[i]``.

    ``targets`` has a row of zeros and ones for each linear predictor. ``risk_sets`` gives the place at which
    each sample's risk set starts, and is empty where samples are independent. ``weights`` average 1.
    """

    def __init__(self, targets: Any, weights: Any, order: Ints, risk_sets: Ints) -> None:
        self.order, self.risk_sets = order, risk_sets
        self.targets: Floats = np.ascontiguousarray(targets[:, order], dtype=np.float64)
        self.weights = _checked_weights(weights, len(order))[order]

    def least_loss(self, weights: Floats) -> float:
        """The negative log-likelihood of a perfect fit, from which deviance is measured."""
        return 0.0

    def without_shift(self, predictors: Floats, means: Floats) -> Floats:
        """Fix the constant that can be added to predictors (last axis) without changing the likelihood."""
        return predictors


class Binomial(Likelihood):
    """Two classes, coded 0 and 1. The one linear predictor is the log-odds of class 1."""

    def __init__(self, y: Any, weights: Any = None) -> None:
        y = _zeros_and_ones(y, "y")
        super().__init__(y[None], weights, np.arange(len(y)), np.arange(0))
        _require_classes(np.array([1 - y, y]) @ self.weights)


class Multinomial(Likelihood):
    """Classes coded from 0, with a linear predictor each. The probabilities are their softmax."""

    def __init__(self, codes: Any, weights: Any = None) -> None:
        codes = np.asarray(codes)
        if codes.ndim != 1 or not np.isin(codes, np.arange(len(codes))).all():
            raise InputError("The classes are not coded 0, 1, 2 and so on.\nGive one code for each sample.")
        members = np.arange(max(2, codes.max(initial=0) + 1))[:, None] == codes
        super().__init__(members, weights, np.arange(len(codes)), np.arange(0))
        _require_classes(self.targets @ self.weights)

    def without_shift(self, predictors: Floats, means: Floats) -> Floats:
        return predictors - predictors.mean(axis=-1, keepdims=True)


class Cox(Likelihood):
    """Right-censored times, with Breslow's method for ties. Only their order counts, so zeros are valid.

    The linear predictor is the log hazard ratio against the average training sample.
    """

    def __init__(self, time: Any, event: Any, weights: Any = None) -> None:
        time, event = np.asarray(time, dtype=np.float64), _zeros_and_ones(event, "event")
        if time.shape != event.shape or not (np.isfinite(time) & (time >= 0)).all():
            raise InputError("Some times are missing or negative.\nGive each sample a time from 0 up.")
        order = np.argsort(time, kind="stable")
        super().__init__(event[None], weights, order, np.searchsorted(time[order], time[order]))
        if not self.targets[0] @ self.weights > 0:
            raise InputError("No sample has an event.\nA Cox model needs at least one.")

    def least_loss(self, weights: Floats) -> float:
        tied = np.bincount(self.risk_sets, weights * self.targets[0])
        return float(tied[tied > 0] @ np.log(tied[tied > 0]))

    def without_shift(self, predictors: Floats, means: Floats) -> Floats:
        return predictors - means


def _zeros_and_ones(values: Any, name: str) -> Floats:
    values = np.asarray(values)
    if values.ndim != 1 or not np.isin(values, (0, 1)).all():
        raise InputError(f"{name} holds values other than 0 and 1.\nGive one of them for each sample.")
    return values.astype(np.float64)


def _checked_weights(weights: Any, n_samples: int) -> Floats:
    if weights is None:
        return np.ones(n_samples)
    weights = np.asarray(weights, dtype=np.float64)
    if (
        weights.shape != (n_samples,)
        or not (np.isfinite(weights) & (weights >= 0)).all()
        or not weights.any()
    ):
        raise InputError(
            f"The weights do not suit {n_samples:,} samples.\nGive each a number from 0 up, and not all zero."
        )
    return weights / weights.mean()


def _require_classes(totals: Floats) -> None:
    if not totals.all():
        raise InputError(
            f"No sample with a weight above 0 is of class {name_some(np.flatnonzero(totals == 0))}.\n"
            "Every class needs one."
        )
