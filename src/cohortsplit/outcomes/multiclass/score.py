"""What a test set shows about a classifier of several classes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import Notice, counted, name_some
from cohortsplit.outcomes.binary.calibration import CalibrationCurve, calibration_curve
from cohortsplit.outcomes.binary.metrics import Share
from cohortsplit.outcomes.classes import Classes
from cohortsplit.outcomes.intervals import proportion
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.multiclass.metrics import AUC, against_the_rest, shuffled_p_value
from cohortsplit.outcomes.scored import Scored
from cohortsplit.outcomes.target import Predicted
from cohortsplit.results import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEW_PATIENTS = 5
_PER_CLASS = (*(Share(key, key) for key in ("sensitivity", "specificity", "ppv", "npv")), AUC)


@dataclass(frozen=True)
class ClassScore:
    """One class against the rest. ``observed`` is its share, and ``expected`` its mean probability."""

    n_samples: int
    observed: Estimate
    expected: float
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    auc: Estimate


@dataclass(frozen=True, eq=False, repr=False)
class ClassesScore(Scored):
    """A classifier's performance on a test set of several classes. An undefined number is NaN.

    Attributes
    ----------
    balanced_accuracy, accuracy, auc, log_loss : Estimate
        The first and the third are means over the classes that the test set has.
    per_class : dict of str to ClassScore
    confusion : dict of str to dict of str to int
        By true class, and then by the class that was called.
    confidence : float
        The mean probability of the class that was called, to set beside the accuracy.
    calibration_curve : CalibrationCurve
        How often the call is right, against its probability.
    p_value : float
        The permutation test of the balanced accuracy against chance, doubled to be two-sided.
    n_samples, n_patients : int
    warnings : tuple of Notice
    """

    TITLES: ClassVar[Mapping[str, str]] = {
        "balanced_accuracy": "Balanced accuracy",
        "accuracy": "Accuracy",
        "auc": "AUC",
        "log_loss": "Log loss",
    }

    balanced_accuracy: Estimate
    accuracy: Estimate
    auc: Estimate
    log_loss: Estimate
    per_class: dict[str, ClassScore]
    confusion: dict[str, dict[str, int]]
    confidence: float
    calibration_curve: CalibrationCurve
    p_value: float
    n_samples: int
    n_patients: int
    warnings: tuple[Notice, ...]

    def plot(self) -> "Figure":
        """The confusion matrix."""
        from cohortsplit.outcomes.multiclass.figures import plot_confusion

        return plot_confusion(self.confusion)

    def _heading(self) -> str:
        return f"Score on {counted(self.n_samples, 'sample')} of {len(self.per_class)} classes"


def score_several(
    metrics: Sequence[Metric], names: Sequence[str], target: Classes, predicted: Predicted, patients: Ints
) -> ClassesScore:
    """Score checked probabilities and calls."""
    # Sums in one fixed order make the result the same for any order of the rows.
    order = np.lexsort((*predicted.score.T, target.codes))
    target, predicted, patients = target.take(order), predicted.take(order), pd.factorize(patients[order])[0]
    called, size = np.asarray(predicted.called), len(names)
    counts = np.bincount(size * target.codes + called, minlength=size**2).reshape(size, size)
    confidence = predicted.score[np.arange(len(called)), called]
    per_class = {
        name: ClassScore(
            int(counts[k].sum()),
            proportion(target.codes == k, patients),
            float(predicted.score[:, k].mean()),
            *(metric.tested(*against_the_rest(target, predicted, k), patients) for metric in _PER_CLASS),
        )
        for k, name in enumerate(names)
    }
    estimates: dict[str, Any] = {metric.key: metric.tested(target, predicted, patients) for metric in metrics}
    return ClassesScore(
        **estimates,
        per_class=per_class,
        confusion={name: dict(zip(names, counts[k].tolist(), strict=True)) for k, name in enumerate(names)},
        confidence=float(confidence.mean()),
        calibration_curve=calibration_curve((called == target.codes).astype(np.intp), confidence, patients),
        p_value=shuffled_p_value(target, predicted, patients),
        n_samples=len(called),
        n_patients=int(patients.max()) + 1,
        warnings=tuple(_cautions(names, target, predicted.score, patients)),
    )


def per_class_within(
    pooled: ClassesScore, target: Classes, predicted: Predicted, patients: Ints, batches: Ints
) -> dict[str, ClassScore]:
    """Each class against the rest of its batches."""

    def figures(code: int) -> dict[str, Any]:
        own = against_the_rest(target, predicted, code)
        return {metric.key: metric.within(*own, patients, batches).interval for metric in _PER_CLASS}

    return {name: replace(one, **figures(k)) for k, (name, one) in enumerate(pooled.per_class.items())}


def classes_apart(names: Sequence[str], target: Classes, batches: Ints) -> Iterator[Notice]:
    """Which classes share no batch."""
    found_in = {names[k]: set(batches[target.codes == k]) for k in np.unique(target.codes)}
    if apart := [f"{a} from {b}" for a, b in combinations(found_in, 2) if not found_in[a] & found_in[b]]:
        yield Notice(
            "not_comparable",
            f"Some classes share no batch, so the figures say nothing about telling {name_some(apart)}.",
        )


def _cautions(names: Sequence[str], target: Classes, probability: Floats, patients: Ints) -> Iterator[Notice]:
    if not np.ptp(probability, axis=0).any():
        yield Notice("constant_probability", "Every test sample has the same probabilities, and so one call.")
    sizes = dict(zip(names, target.patients_by_class(patients), strict=True))
    if absent := [name for name, size in sizes.items() if not size]:
        yield Notice(
            "class_not_tested",
            f"No scored sample is of {name_some(absent)}, so the balanced accuracy and the AUC are means "
            f"over the other {counted(len(names) - len(absent), 'class', 'classes')}.",
        )
    if few := [f"{name} ({size})" for name, size in sizes.items() if 0 < size < _FEW_PATIENTS]:
        yield Notice(
            "few_test_samples",
            f"The test set has fewer than {_FEW_PATIENTS} patients of {name_some(few)}. One call more or "
            "less there moves the balanced accuracy a long way, so its interval is wide.",
        )
