"""Two classes, of which the user names the positive one."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import logit

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import InputError, Notice, name_some
from cohortsplit.outcomes.binary.added_value import added_value_test
from cohortsplit.outcomes.binary.dangers import censored_as_negative
from cohortsplit.outcomes.binary.labels import read_classes, read_two_classes
from cohortsplit.outcomes.binary.metrics import Auc, MeanSensitivity, RightCalls, Share
from cohortsplit.outcomes.binary.score import Score, score_classes, within_batches
from cohortsplit.outcomes.class_sizes import class_warnings
from cohortsplit.outcomes.classes import Classes, called_codes, class_codes, finite
from cohortsplit.outcomes.columns import line_up
from cohortsplit.outcomes.cutoffs import CutoffRule, choose
from cohortsplit.outcomes.declaration import Declaration, OutcomeSheet, Reading
from cohortsplit.outcomes.how_to_predict import PredictionRows
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.recalibration import Logistic
from cohortsplit.outcomes.regression import logistic_coefficient
from cohortsplit.outcomes.target import LEAST_PROBABILITY, LEAST_VOTE, Predicted
from cohortsplit.outcomes.wald import Wald
from cohortsplit.resampling.alignment import per_sample


@dataclass(frozen=True, eq=False)
class Binary(Classes):
    """``names[1]`` is the positive class."""

    @classmethod
    def of(cls, codes: Any) -> Self:
        return cls(np.asarray(codes, dtype=np.intp), np.arange(2))

    @property
    def n_positive(self) -> int:
        return int(self.codes.sum())


@dataclass(frozen=True)
class TwoClasses(OutcomeKind):
    """Several levels pooled as the negative class are called ``not <positive>``."""

    name: ClassVar[str] = "two_classes"
    title: ClassVar[str] = "two classes"
    recalibration: ClassVar[type[Logistic]] = Logistic
    score_type: ClassVar[type[Score]] = Score
    usual_cutoff: ClassVar[float] = 0.5
    positive_call: ClassVar[int] = 1
    options: ClassVar[tuple[str, ...]] = ("cutoff", "prevalence", "positive")

    positive: str = "positive"
    negative: str = "negative"

    @property
    def description(self) -> str:
        return f"{self.positive!r} against {self.negative!r}"

    @classmethod
    def is_declared(cls, declaration: Declaration) -> bool:
        return declaration.positive is not None

    @classmethod
    def read(cls, sheet: OutcomeSheet, declaration: Declaration) -> Reading:
        positive, negative, reading = read_two_classes(sheet, declaration)
        reading.kind = cls(positive, negative)
        return reading

    def label(self, y: pd.Series) -> pd.Series:
        return y.map(dict(enumerate(self.calls)))

    column = label

    @property
    def sides(self) -> tuple[str, str]:
        return self.negative, self.positive

    def declaration(self, outcome: str) -> Declaration:
        return Declaration(outcome, self.positive)

    def check(self, cohort: Cohort) -> Iterable[Notice]:
        return [*class_warnings(cohort), *censored_as_negative(cohort)]

    @classmethod
    def recognise(cls, y: Any, scores: Any = None) -> Self:
        return cls()

    def target(self, y: Any, n_samples: int, ids: pd.Index | None) -> Binary:
        classes, codes = class_codes(per_sample(y, "y", n_samples, ids))
        if len(classes) > 2:
            raise InputError(
                f"Only binary classification is supported. y has {len(classes):,} classes: "
                f"{name_some(classes)}.\nName the positive one (--positive, or y == level in Python)."
            )
        if len(classes) == 2:
            return Binary(codes, classes)
        if classes[0] not in (0, 1):
            raise InputError(f"y has only one class: {classes[0]}.\nA classifier needs samples of two.")
        return Binary.of(codes + classes[0])

    def require_trainable(self, target: Binary, patients: Ints) -> None:
        target.require_variation()

    def score_given(self, y: Any, scores: Any, **options: Any) -> Score:
        columns = line_up(y=y, probability=scores, predicted=options["predicted"], groups=options["groups"])
        labels, calls, notices = read_classes(columns, options["positive"])
        predicted = _called(columns.probabilities("probability"), calls)
        return score_classes(
            self.metrics, Binary.of(labels), predicted, columns.patients(), options["prevalence"], notices
        )

    @property
    def calls(self) -> tuple[str, str]:
        return self.negative, self.positive

    mixed_classes = calls

    def predict(self, model: Any, X: Any) -> Predicted:
        from cohortsplit.resampling.estimators import positive_scores

        called, scores = called_codes(model, X), positive_scores(model, X)
        return Predicted(scores, called, scores if hasattr(model, "predict_proba") else None)

    def decide(self, model: Any, X: Any) -> tuple[Predicted, Floats]:
        predicted = self.predict(model, X)
        if predicted.probability is None:
            return predicted, finite(predicted.score)
        if hasattr(model, "decision_function"):
            return predicted, finite(model.decision_function(X))
        return predicted, finite(logit(np.clip(predicted.score, LEAST_VOTE, 1 - LEAST_VOTE)))

    def tabulate(self, predicted: Predicted, primary: str) -> dict[str, Any]:
        return {"probability": predicted.score, "predicted": self.present(predicted), "primary": primary}

    def read_predictions(self, rows: PredictionRows) -> Predicted:
        probability, given = rows.probabilities("probability"), rows.text("predicted")
        if given is None:
            return _called(probability, None)
        if rows.ours:
            return _called(probability, (given == self.positive.strip()).to_numpy(bool))
        return _called(probability, self._foreign_calls(given.str.casefold(), probability, rows))

    def _foreign_calls(self, given: pd.Series, probability: Floats, rows: PredictionRows) -> Flags:
        """Another program's calls, once it is clear that it means the same positive class."""
        positive = (given == self.positive.casefold()).to_numpy(bool)
        if not positive.any() and set(given) <= {"0", "1"} and self.positive not in ("0", "1"):
            positive = (given == "1").to_numpy(bool)
        if len(others := given[~positive].unique()) > 1:
            raise InputError(
                f"The 'predicted' column of {rows.path} holds {name_some(others)}, but the classes are "
                f"'{self.positive}' and '{self.negative}'.\n"
                "Use those names, or remove the column to cut at 0.5."
            )
        if positive.any() and not positive.all():
            upside_down = probability[positive].min() < probability[~positive].max() and (
                probability[positive].mean() < probability[~positive].mean()
            )
        else:
            upside_down = not rows.asked_for_cutoff and bool(((probability > 0.5) != positive).all())
        if upside_down:
            raise InputError(
                f"In {rows.path}, high probabilities do not go with calls of '{self.positive}', so they "
                "seem to be another class's.\n"
                "Give the --positive that the models were trained with, or remove the 'predicted' column."
            )
        return positive

    def choose_cutoff(
        self, rule: CutoffRule, target: Binary, out_of_fold: Predicted, patients: Ints
    ) -> float:
        return choose(rule, target.codes, out_of_fold.score, 1 / np.bincount(patients)[patients])

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return (
            Auc("auc", "AUC", "0.5 is chance, 1 is perfect", chance=0.5),
            Share("sensitivity", "Sensitivity", f"of ‘{self.positive}’ samples called right", spec=".0%"),
            Share("specificity", "Specificity", f"of ‘{self.negative}’ samples called right", spec=".0%"),
            RightCalls("accuracy", "Accuracy", spec=".0%"),
            Share("ppv", "PPV", spec=".0%"),
            Share("npv", "NPV", spec=".0%"),
        )

    @property
    def planned(self) -> tuple[Metric, ...]:
        """Dobbin & Simon planned for accuracy."""
        return self.metrics[3], self.headline

    @property
    def offered(self) -> dict[str, Metric]:
        balanced = MeanSensitivity("balanced_accuracy", "Balanced accuracy", chance=0.5)
        return super().offered | {balanced.key: balanced}

    def score(
        self, target: Binary, predicted: Predicted, patients: Ints, *, prevalence: float | None = None
    ) -> Score:
        return score_classes(self.metrics, target, predicted, patients, prevalence)

    def score_within(
        self, pooled: Score, target: Binary, predicted: Predicted, patients: Ints, batches: Ints
    ) -> dict[str, Any]:
        return within_batches(self.metrics, pooled, target, predicted, patients, batches)

    def directions(self, X: Floats, target: Binary) -> list[str]:
        higher = X[target.codes == 1].mean(axis=0) > X[target.codes == 0].mean(axis=0)
        return np.where(higher, "up", "down").tolist()

    def link(self, predicted: Predicted) -> Floats:
        return logit(np.clip(predicted.score, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))[:, None]

    def coefficient(self, target: Binary, columns: Floats, patients: Ints, batches: Ints | None) -> Wald:
        return logistic_coefficient(target.codes, columns, patients, batches)

    def added_value_p(self, target: Binary, clinical: Floats, link: Floats, patients: Ints) -> float:
        return added_value_test(target.codes, clinical, link[:, 0], patients).p_value

    def receive(self, cohort: Cohort, convert_time: str | None = None) -> Reading:
        """Another sheet may name the classes its own way, but not the wrong way round."""
        reading = super().receive(cohort)
        theirs = [str(name).casefold() for name in (cohort.positive, cohort.negative)]
        if theirs[0] == self.negative.casefold() or theirs[1] == self.positive.casefold():
            raise InputError(
                f"The models give the probability of '{self.positive}', against '{self.negative}', but "
                f"--positive is '{cohort.positive}'.\nGive the --positive that the models were trained with."
            )
        return reading


def _called(probability: Floats, calls: Flags | None) -> Predicted:
    return Predicted(
        probability, (probability > 0.5 if calls is None else calls).astype(np.intp), probability
    )
