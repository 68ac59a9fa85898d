"""Everything that a test set shows about predictions of a continuous outcome."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import Notice, counted
from cohortsplit.outcomes.continuous.inference import Design
from cohortsplit.outcomes.continuous.values import rank_bins, smooth_quantile
from cohortsplit.outcomes.scored import Scored
from cohortsplit.results import Estimate

# No figure shows a group of fewer patients.
GROUP_PATIENTS = 5
_MOST_GROUPS = 10


@dataclass(frozen=True, eq=False)
class Agreement:
    """Predicted against observed, in groups of at least five patients with like predictions.

    It holds no one patient's outcome or prediction, and is empty for fewer than five patients.

    Attributes
    ----------
    n_patients, predicted : array of shape (n_groups,)
        Each group's size and its mean prediction.
    observed : array of shape (n_groups, 3)
        Its mean outcome, and that mean's 95% limits.
    residuals : array of shape (n_groups, 5)
        The 10th, 25th, 50th, 75th and 90th percentiles of observed less predicted, each a weighted mean.
    """

    n_patients: Ints
    predicted: Floats
    observed: Floats
    residuals: Floats

    @classmethod
    def of(cls, y: Floats, predicted: Floats, patients: Ints) -> "Agreement":
        patients = np.unique(patients, return_inverse=True)[1]
        means = np.bincount(patients, predicted) / np.bincount(patients)
        count = min(len(means) // GROUP_PATIENTS, round(math.sqrt(len(means)) / 1.4), _MOST_GROUPS)
        group = rank_bins(means, min(count, len(np.unique(means))))
        members = [np.flatnonzero(group[patients] == k) for k in range(group.max() + 1)] if count else []
        observed = [mean_of(y[rows], patients[rows]) for rows in members]
        shares = (0.1, 0.25, 0.5, 0.75, 0.9)
        return cls(
            np.array([len(np.unique(patients[rows])) for rows in members], dtype=np.intp),
            np.array([predicted[rows].mean() for rows in members]),
            np.reshape([(one.estimate, one.low, one.high) for one in observed], (-1, 3)),
            np.reshape(
                [[smooth_quantile((y - predicted)[rows], p) for p in shares] for rows in members], (-1, 5)
            ),
        )


def mean_of(values: Floats, patients: Ints) -> Estimate:
    """The mean, with a 95% interval that counts patients."""
    design, unit = Design(patients), float(np.abs(values).max(initial=0)) or 1.0
    found = design.jackknife(np.divide, design.sums(values / unit, np.ones(len(values))))
    return Estimate(*(unit * figure for figure in (found.value, *found.limits)))


@dataclass(frozen=True, eq=False, repr=False)
class ContinuousScore(Scored):
    """A regression's performance on a test set. An undefined number is NaN.

    Attributes
    ----------
    r2 : Estimate
        1 less the squared error over that of predicting the training mean. It is negative for a worse model.
    rmse, mae : Estimate
        The root mean squared error and the mean absolute error, in the outcome's unit.
    correlation, calibration_slope : Estimate
        Pearson's correlation, and the slope of the outcome on the prediction.
    bias : Estimate
        The mean of predicted less observed.
    coverage : Estimate
        The share of outcomes inside their 90% prediction intervals, if there are any.
    null_rmse : float
        The RMSE of predicting the training mean.
    own_r2 : float
        R² against these samples' own mean, which no model knew.
    p_value : float
        Two-sided, for an R² of 0.
    agreement : Agreement
    n_samples, n_patients : int
    warnings : tuple of Notice
    """

    TITLES: ClassVar[Mapping[str, str]] = {
        "r2": "R²",
        "rmse": "RMSE",
        "correlation": "Correlation",
        "mae": "MAE",
        "calibration_slope": "Calibration slope",
    }

    r2: Estimate
    rmse: Estimate
    correlation: Estimate
    mae: Estimate
    calibration_slope: Estimate
    bias: Estimate
    coverage: Estimate
    null_rmse: float
    own_r2: float
    p_value: float
    agreement: Agreement
    n_samples: int
    n_patients: int
    warnings: tuple[Notice, ...] = ()

    def plot(self) -> Any:
        """Observed against predicted, in groups of patients, as a Matplotlib figure."""
        from cohortsplit.plots.regression import plot_agreement

        return plot_agreement(self.agreement)

    def _heading(self) -> str:
        patients = "" if self.n_patients == self.n_samples else f" from {counted(self.n_patients, 'patient')}"
        return f"Score on {counted(self.n_samples, 'sample')}{patients}"
