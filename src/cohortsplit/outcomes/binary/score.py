"""What a test set shows about a classifier of two classes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.errors import InputError, Notice, counted
from cohortsplit.outcomes.binary.auc import auc_p_value, patients_by_class
from cohortsplit.outcomes.binary.calibration import (
    Calibration,
    CalibrationCurve,
    calibration_curve,
    calibration_summary,
)
from cohortsplit.outcomes.binary.net_benefit import DecisionCurve, decision_curve
from cohortsplit.outcomes.binary.roc import Roc, mean_roc
from cohortsplit.outcomes.classes import Classes
from cohortsplit.outcomes.intervals import UNDEFINED, predictive_value, proportion
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.scored import Scored
from cohortsplit.outcomes.target import Predicted
from cohortsplit.results import METRICS, Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEW_PATIENTS = 10


@dataclass(frozen=True)
class Confusion:
    """The numbers of true and false positives and negatives."""

    tp: int
    fp: int
    tn: int
    fn: int


@dataclass(frozen=True)
class AtPrevalence:
    """PPV and NPV in a population with this prevalence."""

    prevalence: float
    ppv: Estimate
    npv: Estimate


@dataclass(frozen=True, eq=False, repr=False)
class Score(Scored):
    """A classifier's performance on a test set. An undefined number is NaN.

    Attributes
    ----------
    auc, sensitivity, specificity, accuracy, ppv, npv : Estimate
        The last three follow from sensitivity, specificity and the test set's class counts.
    confusion : Confusion
        ``tp``, ``fp``, ``tn`` and ``fn``.
    brier, brier_of_prevalence : float
        The probabilities' mean squared error, and that of giving everyone the test set's share of positives.
    n_samples, n_positive, n_patients : int
    roc : Roc
    calibration_slope, calibration_intercept, observed_expected : Estimate
        1, 0 and 1 if the probabilities are right. The intercept is fitted with the slope held at 1.
    expected_risk : float
        The mean probability.
    calibration, calibration_curve : Calibration, CalibrationCurve
        Observed against predicted risk, in bins and as a smooth curve.
    decision_curve : DecisionCurve
    p_value : float
        The exact two-sided test of the AUC against chance.
    at_prevalence : AtPrevalence or None
    warnings : tuple of Notice
    """

    TITLES: ClassVar[Mapping[str, str]] = METRICS

    auc: Estimate
    sensitivity: Estimate
    specificity: Estimate
    accuracy: Estimate
    ppv: Estimate
    npv: Estimate
    confusion: Confusion
    brier: float
    brier_of_prevalence: float
    n_samples: int
    n_positive: int
    n_patients: int
    roc: Roc
    calibration: Calibration
    at_prevalence: AtPrevalence | None
    warnings: tuple[Notice, ...]
    p_value: float = math.nan
    calibration_slope: Estimate = UNDEFINED
    calibration_intercept: Estimate = UNDEFINED
    observed_expected: Estimate = UNDEFINED
    expected_risk: float = math.nan
    calibration_curve: CalibrationCurve | None = None
    decision_curve: DecisionCurve | None = None

    def plot(self) -> "Figure":
        """The ROC curve, with the classifier's own cut marked."""
        from cohortsplit.outcomes.binary.figures import plot_roc

        return plot_roc({"Classifier": self}, {"Classifier": self.roc})

    def plot_calibration(self) -> "Figure":
        """The observed share of positives against the predicted probability."""
        from cohortsplit.outcomes.binary.figures import plot_calibration_bins, plot_calibration_curve

        curve = self.calibration_curve  # A score of format 1 has only the bins.
        return plot_calibration_bins(self.calibration) if curve is None else plot_calibration_curve(curve)

    def _heading(self) -> str:
        patients = "" if self.n_patients == self.n_samples else f" from {counted(self.n_patients, 'patient')}"
        return f"Score on {counted(self.n_samples, 'sample')}{patients}, {self.n_positive:,} positive"


def score_classes(
    metrics: Sequence[Metric],
    target: Classes,
    predicted: Predicted,
    patients: Ints,
    prevalence: float | None,
    notices: Sequence[Notice] = (),
) -> Score:
    """Score checked probabilities and calls."""
    from sklearn.metrics import roc_curve

    if prevalence is not None and not (isinstance(prevalence, Real) and 0 < prevalence < 1):
        raise InputError(
            f"The prevalence is {prevalence!r}.\nGive --prevalence a share between 0 and 1, such as 0.05 "
            "for 5%."
        )
    # Sums in one fixed order make the result the same to the last bit for any order of the rows.
    order = np.lexsort((predicted.is_called(1), target.codes, predicted.score))
    target, predicted, patients = target.take(order), predicted.take(order), pd.factorize(patients[order])[0]
    labels, chances, called = target.codes, predicted.score, predicted.is_called(1)

    estimates: dict[str, Any] = {metric.key: metric.tested(target, predicted, patients) for metric in metrics}
    tn, fp, fn, tp = np.bincount(2 * labels + called, minlength=4).tolist()
    risks = calibration_summary(labels, chances, patients)
    return Score(
        **estimates,
        calibration_slope=risks.slope,
        calibration_intercept=risks.intercept,
        observed_expected=risks.observed_expected,
        expected_risk=risks.expected,
        calibration_curve=calibration_curve(labels, chances, patients),
        decision_curve=decision_curve(labels, chances, prevalence=prevalence),
        confusion=Confusion(tp, fp, tn, fn),
        brier=float(np.mean((chances - labels) ** 2)),
        brier_of_prevalence=float(labels.var()),
        p_value=auc_p_value(labels, chances, patients),
        n_samples=len(labels),
        n_positive=tp + fn,
        n_patients=int(patients.max()) + 1,
        roc=Roc(*roc_curve(labels, chances)[:2]) if 0 < tp + fn < len(labels) else Roc(*np.empty((2, 0))),
        calibration=_calibration(labels, chances, patients),
        at_prevalence=None if prevalence is None else _at_prevalence(estimates, float(prevalence)),
        warnings=(*notices, *_cautions(labels, chances, called, patients)),
    )


def within_batches(
    metrics: Sequence[Metric],
    pooled: Score,
    target: Classes,
    predicted: Predicted,
    patients: Ints,
    batches: Ints,
) -> dict[str, Any]:
    """The fields of a `Score` that follow from its metrics within batches."""
    shares = {metric.key: metric.within(target, predicted, patients, batches).interval for metric in metrics}
    return {
        "roc": mean_roc(target.codes, predicted.score, batches),
        "at_prevalence": pooled.at_prevalence and _at_prevalence(shares, pooled.at_prevalence.prevalence),
    }


def _calibration(y: Ints, probability: Floats, patients: Ints) -> Calibration:
    n_bins = min(max(len(y) // 15, 2), 10)
    bins = np.searchsorted(np.percentile(probability, np.linspace(0, 1, n_bins + 1) * 100)[1:-1], probability)
    members = [bins == index for index in np.unique(bins)]
    shares = [proportion(y[rows] == 1, patients[rows]) for rows in members]
    return Calibration(
        predicted=np.array([probability[rows].mean() for rows in members]),
        observed=np.array([share.estimate for share in shares]),
        low=np.array([share.low for share in shares]),
        high=np.array([share.high for share in shares]),
        count=np.array([rows.sum() for rows in members]),
    )


def _at_prevalence(metrics: dict[str, Estimate], prevalence: float) -> AtPrevalence:
    sensitivity, specificity = metrics["sensitivity"], metrics["specificity"]
    return AtPrevalence(
        prevalence,
        ppv=predictive_value(sensitivity, specificity, prevalence),
        npv=predictive_value(specificity, sensitivity, 1 - prevalence),
    )


def _cautions(y: Ints, probability: Floats, called: Flags, patients: Ints) -> list[Notice]:
    fewest = min(patients_by_class(y, patients))
    if not fewest:
        return [Notice("one_class", "The test samples are all of one class, so there is no AUC.")]
    notices = []
    if fewest < _FEW_PATIENTS:
        unit = "sample" if patients.max() + 1 == len(y) else "patient"
        message = f"The test set's smaller class has {counted(fewest, unit)}, so the intervals are wide."
        notices.append(Notice("few_test_samples", message))
    if np.ptp(probability) == 0:
        message = "Every test sample has the same probability, so the AUC is 0.5 by definition."
        notices.append(Notice("constant_probability", message))
    elif called.all() or not called.any():
        side, metric = ("positive", "NPV") if called.all() else ("negative", "PPV")
        notices.append(Notice("one_call", f"Every test sample was called {side}, so there is no {metric}."))
    return notices
