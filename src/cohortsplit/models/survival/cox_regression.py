"""Cox regression on a few columns, such as clinical ones."""

from dataclasses import replace
from typing import Any

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.errors import InputError
from cohortsplit.models.survival.base import SurvivalModel, Training
from cohortsplit.outcomes.survival.cox import fit_cox
from cohortsplit.outcomes.survival.times import Times

_MOST_COLUMNS = 500


class CoxRegression(SurvivalModel):
    """Cox regression with a mild ridge, which keeps it finite for rare levels and columns that repeat.

    Parameters
    ----------
    ridge : float
        The precision of a normal prior on each log hazard ratio per standard deviation.
    n_folds : int
        The inner folds, whose held-out scores give the absolute risks and the cut between the groups.
    random_state : int, Generator or None
    """

    def __init__(self, ridge: float = 1.0, *, n_folds: int = 10, random_state: Any = 0) -> None:
        self.ridge = ridge
        self.n_folds = n_folds
        self.random_state = random_state

    def _check_parameters(self) -> None:
        self._require_number("ridge")

    def _fit(self, X: Floats, training: Training) -> None:
        if X.shape[1] > _MOST_COLUMNS:
            raise InputError(
                f"Cox regression takes up to {_MOST_COLUMNS} columns, and was given {X.shape[1]:,}.\n"
                "Leave out columns with many levels, or use PenalizedCox."
            )
        times, scores = replace(training.times, batches=None), np.zeros(len(X))
        for train, held_out in training.folds:
            scores[held_out] = (X[held_out] - X[train].mean(axis=0)) @ self._coef(X[train], times.take(train))
        coef = self._coef(X, times)
        order = np.argsort(-np.abs(coef) * X.std(axis=0), kind="stable")
        self._fit_risk_and_slope(times, scores, self._set_weights(X, order, coef[order]))
        self.tuning_ = {}

    def _coef(self, X: Floats, times: Times) -> Floats:
        scale = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
        return fit_cox(times, X / scale, ridge=self.ridge).coef / scale
