"""The outcomes that the solver can fit, checked and laid out as its loops read them."""

from typing import Any, ClassVar

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError, name_some
from cohortsplit.models.linear.descent import CLASSES, COX, SQUARES


class Likelihood:
    """An outcome, with its samples in the solver's order: place ``i`` holds row ``order[i]``.

    ``targets`` has a row for each linear predictor, measured from ``origin`` in steps of ``unit``.
    ``risk_sets`` gives the place at which each sample's risk set starts, and is empty where samples are
    independent. ``weights`` average 1.
    """

    family: ClassVar[int] = CLASSES
    stride: ClassVar[int] = 1  # how many penalties a search of the path may take at a step
    least_pull: ClassVar[float] = 0.8  # a gene with less of the penalty than this is left to the check
    origin, unit = 0.0, 1.0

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

    def spread(self, weights: Floats) -> float:
        """What the ridge penalty is divided by, in a fit with these weights."""
        return 1.0

    def dispersion(self, mean_deviance: float) -> float:
        """The deviance that counts as much as 1 does in a likelihood-ratio test."""
        return 1.0


class Gaussian(Likelihood):
    """Numbers, fitted by least squares.

    As in glmnet, each fit standardises them. So the ridge part of the penalty is divided by their standard
    deviation, and a change of unit changes the penalties and the coefficients by that factor alone.
    """

    family = SQUARES
    stride, least_pull = 3, 1.0

    def __init__(self, y: Any, weights: Any = None) -> None:
        y = np.asarray(y, dtype=np.float64)
        if y.ndim != 1 or not np.isfinite(y).all():
            raise InputError("Some outcomes are missing or infinite.\nGive one number for each sample.")
        super().__init__(y[None], weights, np.arange(len(y)), np.arange(0))
        self.origin, self.unit = self._mean_and_sd(self.weights)
        self.targets = (self.targets - self.origin) / self.unit

    def spread(self, weights: Floats) -> float:
        return self._mean_and_sd(weights)[1]

    def dispersion(self, mean_deviance: float) -> float:
        return mean_deviance

    def _mean_and_sd(self, weights: Floats) -> tuple[float, float]:
        """From one sample's value, so that a constant outcome is seen to be one. Its sd is taken as 1."""
        first, shares = self.targets[0, weights.argmax()], weights / weights.sum()
        offsets = self.targets[0] - first
        mean = shares @ offsets
        return float(first + mean), float(np.sqrt(shares @ (offsets - mean) ** 2)) or 1.0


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

    The linear predictor is the log hazard ratio against the average training sample. Each of the ``strata``
    has its own baseline hazard. ``risk_sets`` goes on, past the samples, with the place at which each ends.
    """

    family = COX

    def __init__(self, time: Any, event: Any, weights: Any = None, strata: Ints | None = None) -> None:
        time, event = np.asarray(time, dtype=np.float64), _zeros_and_ones(event, "event")
        if time.shape != event.shape or not (np.isfinite(time) & (time >= 0)).all():
            raise InputError("Some times are missing or negative.\nGive each sample a time from 0 up.")
        strata = np.zeros(len(time), np.intp) if strata is None else strata
        keys = strata * len(time) + np.unique(time, return_inverse=True)[1]
        order = np.argsort(keys, kind="stable")
        ends = np.cumsum(np.unique(strata, return_counts=True)[1])
        super().__init__(event[None], weights, order, np.r_[np.searchsorted(keys[order], keys[order]), ends])
        if not self.targets[0] @ self.weights > 0:
            raise InputError("No sample has an event.\nA Cox model needs at least one.")

    def least_loss(self, weights: Floats) -> float:
        tied = np.bincount(self.risk_sets[: len(weights)], weights * self.targets[0])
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
