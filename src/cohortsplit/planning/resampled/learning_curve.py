"""Dobbin & Simon's learning curve: a smoothing spline, or an isotonic fit where the spline would rise."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.pathways.spline import smoothing_spline

_LEAST_DF, _MOST_DF = 3, 8
_LEAST_POINTS = 4
# Nobody choosing by eye would chase a misfit of under a quarter of a percentage point.
_UNSEEN_MISFIT = 0.0025


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """The fitted error at each size and at the full cohort. ``df`` is NaN for an isotonic fit."""

    error: Floats
    full_error: float
    df: float

    @property
    def smoother(self) -> str:
        return "isotonic" if np.isnan(self.df) else "spline"


def choose_df(sizes: Ints, raw: Floats, standard_error: Floats, unit: float = 1.0) -> float:
    """The fewest degrees of freedom, from 3 to 8, whose weighted misfit is no more than the points' noise."""
    most = min(_MOST_DF, len(sizes) - 1)
    allowed = np.average(standard_error**2, weights=1 / sizes) + (_UNSEEN_MISFIT * unit) ** 2
    for df in range(_LEAST_DF, most):
        fitted = smoothing_spline(sizes, raw, weights=1 / sizes, df=df)(sizes)
        if np.average((fitted - raw) ** 2, weights=1 / sizes) <= allowed:
            return float(df)
    return float(most)


def fit_learning_curve(
    sizes: Ints, raw: Floats, n_samples: int, df: float, most: float = 1.0
) -> LearningCurve:
    """Smooth the mean test errors with weights 1/t, and carry the fit on to the full cohort."""
    if len(sizes) >= _LEAST_POINTS:
        spline = smoothing_spline(sizes, raw, weights=1 / sizes, df=df)
        fitted = np.clip(spline(np.append(sizes, n_samples)), 0, most)
        if (np.diff(fitted) <= 0).all():
            return LearningCurve(fitted[:-1], float(fitted[-1]), df)
    steps = isotonic_regression(raw, weights=1 / sizes, increasing=False).x
    return LearningCurve(steps, float(steps[-1]), np.nan)
