"""A number for each sample, which models predict in its own unit."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import InputError, Notice, counted
from cohortsplit.outcomes.columns import line_up
from cohortsplit.outcomes.continuous.dangers import awkward_shape, missing_codes, other_unit
from cohortsplit.outcomes.continuous.inference import added_value_p
from cohortsplit.outcomes.continuous.metrics import (
    CalibrationSlope,
    ContinuousMetric,
    Correlation,
    MeanError,
    RSquared,
)
from cohortsplit.outcomes.continuous.recalibration import Line
from cohortsplit.outcomes.continuous.score import Agreement, ContinuousScore, mean_of
from cohortsplit.outcomes.continuous.values import PredictedValues, Values, as_values, predicted_values
from cohortsplit.outcomes.declaration import Declaration, OutcomeSheet, Reading
from cohortsplit.outcomes.how_to_predict import PredictionRows
from cohortsplit.outcomes.how_to_score import FoldDetails
from cohortsplit.outcomes.intervals import UNDEFINED, proportion
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.numbers import MANY_VALUES, read_numbers
from cohortsplit.outcomes.regression import linear_coefficient
from cohortsplit.outcomes.target import HeldOut, Predicted
from cohortsplit.outcomes.wald import Wald

_FEWEST_TO_TRAIN, _FEW_TO_TEST = 6, 20


@dataclass(frozen=True, eq=False)
class CrossValidatedAgreement(FoldDetails):
    """Each prediction is from a model that never saw that patient."""

    agreement: Agreement


@dataclass(frozen=True)
class Continuous(OutcomeKind):
    """``mean`` and ``sd`` are the training samples'. R² measures a model against predicting that mean.

    Without training samples they are the scored samples', and ``is_own_mean`` says so.
    """

    name: ClassVar[str] = "continuous"
    title: ClassVar[str] = "a continuous outcome"
    recalibration: ClassVar[type[Line]] = Line
    score_type: ClassVar[type[ContinuousScore]] = ContinuousScore
    fold_details_type: ClassVar[type[FoldDetails]] = CrossValidatedAgreement
    answers: ClassVar[str] = "predicted values"
    answer_columns: ClassVar[tuple[str, ...]] = ("predicted", "low", "high")

    mean: float | None = None
    sd: float | None = None
    is_own_mean: bool = False

    @property
    def spec(self) -> str:
        """The format of a figure in the outcome's unit, which shows its sd to three digits."""
        return f",.{max(2 - math.floor(math.log10(self.sd or 1)), 0)}f"

    @classmethod
    def is_declared(cls, declaration: Declaration) -> bool:
        return bool(declaration.numeric)

    @classmethod
    def read(cls, sheet: OutcomeSheet, declaration: Declaration) -> Reading:
        advice = (
            "Give each sample one number, in one unit. For a value beyond an assay's limit, such as <0.1, "
            "write the number that you take it for: an empty cell would leave out just the extreme samples."
        )
        name = str(sheet.labels.name)
        y = read_numbers(sheet, name, "--outcome", sheet.labels.index, advice, signed=True)
        excluded = dict.fromkeys(y.index[y.isna()], f"no value for '{name}'")
        return Reading(
            cls(), y.dropna(), excluded, warnings=list(missing_codes(y.dropna())), columns={name: y}
        )

    def declaration(self, outcome: str) -> Declaration:
        return Declaration(outcome, numeric=True)

    def check(self, cohort: Cohort) -> Iterable[Notice]:
        assert isinstance(cohort.y, pd.Series)
        return awkward_shape(cohort.y)

    def as_numbers(self, y: pd.Series) -> Floats:
        """Ranks, so that no one sample decides a test, with as much variance as two equal classes have."""
        return y.rank().to_numpy(float)[:, None] * math.sqrt(6) / len(y)

    def facts(self, y: pd.Series) -> dict[str, float]:
        return {"mean": float(y.mean()), "sd": float(y.std())}

    @classmethod
    def recognise(cls, y: Any, scores: Any = None) -> Self | None:
        """Floating-point numbers that are no codes of classes, and that came with no classes as scores."""
        values = np.asarray(y)
        if values.dtype.kind != "f" or values.shape[1:] not in ((), (1,)) or np.ndim(scores) > 1:
            return None
        distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
        is_many = len(distinct) > MANY_VALUES and counts.min() == 1
        return cls() if is_many or (len(distinct) > 2 and (distinct != distinct.round()).any()) else None

    def target(self, y: Any, n_samples: int, ids: pd.Index | None) -> Values:
        return Values(as_values(y, n_samples, ids))

    def settled(self, training: Values) -> Self:
        return self.with_baseline(training) if self.mean is None else self

    def with_baseline(self, samples: Values) -> Self:
        return replace(self, mean=float(samples.values.mean()), sd=float(samples.values.std()))

    def without_training(self) -> Self:
        return replace(self, is_own_mean=True)

    def require_trainable(self, target: Values, patients: Ints) -> None:
        target.require_variation()
        if (count := len(np.unique(patients))) < _FEWEST_TO_TRAIN:
            raise InputError(
                f"The training set has {counted(count, 'patient')}, and cross-validation needs at least "
                f"{_FEWEST_TO_TRAIN}.\nTrain on more of the cohort."
            )

    def rarest_stratum(self, target: Values) -> tuple[str, str]:
        return "One part of the outcome's range", "every part"

    def unlike_training(self, cohort: Cohort) -> Iterable[Notice]:
        return (
            other_unit(cohort.y, self.mean or 0.0, self.sd or 0.0) if type(cohort.kind) is type(self) else ()
        )

    def predict(self, model: Any, X: Any) -> Predicted:
        values, last = predicted_values(model, X), model
        while hasattr(last, "steps"):
            last = last[-1]
        if not hasattr(last, "margins_"):
            return PredictedValues(values)
        return PredictedValues(values, low=values + last.margins_[0], high=values + last.margins_[1])

    def decide(self, model: Any, X: Any) -> tuple[Predicted, Floats]:
        values = predicted_values(model, X)
        return Predicted(values), values

    def constants(self, model: Any) -> dict[str, float]:
        return dict(zip(("low", "high"), model.margins_.tolist(), strict=True))

    def tabulate(self, predicted: Predicted, primary: str) -> dict[str, Any]:
        limits = {name: vars(predicted).get(name) for name in ("low", "high")}
        return {"predicted": predicted.score, **limits, "primary": primary}

    def read_predictions(self, rows: PredictionRows) -> Predicted:
        values = rows.numbers("predicted")
        if rows.text("low") is None or rows.text("high") is None:
            return PredictedValues(values)
        low, high = rows.numbers("low"), rows.numbers("high")
        if wrong := int(np.count_nonzero(low > high)):
            raise InputError(
                f"'low' is above 'high' for {counted(wrong, 'sample')} in {rows.path.name}.\n"
                "Give the limits of a 90% prediction interval, or leave both columns out."
            )
        return PredictedValues(values, low=low, high=high)

    @property
    def metrics(self) -> tuple[ContinuousMetric, ...]:
        size: dict[str, Any] = {"spec": self.spec, "bounds": (0, math.inf)}
        return (
            self.headline,
            MeanError("rmse", "RMSE", "the size of the errors, in the outcome’s unit", **size),
            Correlation("correlation", "Correlation", "of predicted and observed", chance=0, bounds=(-1, 1)),
            MeanError("mae", "MAE", power=1, **size),
            CalibrationSlope("calibration_slope", "Calibration slope", bounds=(-math.inf, math.inf)),
        )

    @property
    def headline(self) -> RSquared:
        mean = math.nan if self.mean is None else self.mean
        meaning = "0 is no better than the mean, 1 is perfect"
        return RSquared("r2", "R²", meaning, chance=0.0, bounds=(-math.inf, 1), mean=mean)

    @property
    def offered(self) -> dict[str, Any]:
        """A slope is best at 1, and so has no learning curve."""
        return {metric.key: metric for metric in self.metrics[:-1]}

    def score(
        self, target: Values, predicted: Predicted, patients: Ints, *, prevalence: float | None = None
    ) -> ContinuousScore:
        y, values, n_patients = target.values, predicted.score, len(np.unique(patients))
        headline, warnings = self.headline, []
        if self.is_own_mean:
            message = "The training mean is not known, so R² is against these samples' own mean."
            warnings.append(Notice("own_mean", message))
        if n_patients < _FEW_TO_TEST:
            message = f"With only {counted(n_patients, 'patient')} scored, the intervals may be too narrow."
            warnings.append(Notice("few_test_samples", message))
        low, high = (vars(predicted).get(name) for name in ("low", "high"))
        metrics = (headline, *self.metrics[1:])
        estimates: dict[str, Any] = {one.key: one.tested(target, predicted, patients) for one in metrics}
        return ContinuousScore(
            **estimates,
            bias=mean_of(values - y, patients),
            coverage=UNDEFINED
            if low is None or high is None
            else proportion((low <= y) & (y <= high), patients),
            null_rmse=float(np.sqrt(np.mean((y - headline.mean) ** 2))),
            own_r2=replace(headline, mean=y.mean()).value(target, predicted),
            p_value=headline.figure(target, predicted, patients).p_value(0.0),
            agreement=Agreement.of(y, values, patients),
            n_samples=len(y),
            n_patients=n_patients,
            warnings=tuple(warnings),
        )

    def score_given(self, y: Any, scores: Any, **options: Any) -> ContinuousScore:
        columns = line_up(y=y, prediction=scores, groups=options["groups"])
        target, predicted = Values(columns.numbers("y")), Predicted(columns.numbers("prediction"))
        mean = options["training_mean"]
        kind = self.without_training().settled(target) if mean is None else replace(self, mean=float(mean))
        return kind.score(target, predicted, columns.patients())

    def fold_details(self, target: Values, folds: Sequence[HeldOut], patients: Ints) -> FoldDetails:
        held = HeldOut.pooled(folds)
        agreement = Agreement.of(target.values[held.rows], held.predicted.score, patients[held.rows])
        return CrossValidatedAgreement(agreement)

    def directions(self, X: Floats, target: Values) -> list[str]:
        return np.where((target.values - target.values.mean()) @ X > 0, "up", "down").tolist()

    def coefficient(self, target: Values, columns: Floats, patients: Ints, batches: Ints | None) -> Wald:
        return linear_coefficient(target.values, columns, patients, batches)

    def risk_groups(self, predicted: Predicted) -> dict[str, Flags]:
        """Either side of the training mean."""
        if self.mean is None or self.is_own_mean:
            return {}
        return {"low": predicted.score <= self.mean, "high": predicted.score > self.mean}

    def added_value_p(self, target: Values, clinical: Floats, link: Floats, patients: Ints) -> float:
        return added_value_p(target.values, clinical, link[:, 0], patients)
