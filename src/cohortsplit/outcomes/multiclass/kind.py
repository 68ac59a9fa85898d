"""Several classes, none of which is the positive one."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, Ints
from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.outcomes.binary.kind import TwoClasses
from cohortsplit.outcomes.class_sizes import class_warnings
from cohortsplit.outcomes.classes import Classes, called_codes, class_codes, finite
from cohortsplit.outcomes.columns import line_up
from cohortsplit.outcomes.declaration import Declaration, OutcomeSheet, Reading
from cohortsplit.outcomes.how_to_predict import PredictionRows
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.multiclass.added_value import added_value_p
from cohortsplit.outcomes.multiclass.labels import in_known_classes, read_several_classes
from cohortsplit.outcomes.multiclass.metrics import Accuracy, BalancedAccuracy, LogLoss, MeanAuc
from cohortsplit.outcomes.multiclass.score import ClassesScore, classes_apart, per_class_within, score_several
from cohortsplit.outcomes.recalibration import LogOdds
from cohortsplit.outcomes.target import LEAST_PROBABILITY, LEAST_VOTE, Predicted
from cohortsplit.resampling.alignment import aligned, per_sample

# One to hold out, and two for the inner folds that tune on the rest.
FEWEST_TO_TRAIN = 3
_ROUNDED_SUM = 0.02


@dataclass(frozen=True)
class SeveralClasses(OutcomeKind):
    """``absent`` are the classes that no scored sample has. A study's estimators see classes as numbers."""

    name: ClassVar[str] = "several_classes"
    has_one_score: ClassVar[bool] = False
    title: ClassVar[str] = "several classes"
    recalibration: ClassVar[type[LogOdds]] = LogOdds
    score_type: ClassVar[type[ClassesScore]] = ClassesScore

    class_names: tuple[str, ...]
    absent: tuple[str, ...] = ()
    _labels: tuple[Any, ...] = field(default=(), compare=False)  # a caller's own, which `fit` then gets

    @property
    def description(self) -> str:
        return f"{len(self.class_names)} classes ({name_some(self.class_names)})"

    @classmethod
    def is_declared(cls, declaration: Declaration) -> bool:
        return declaration.classes is not None

    @classmethod
    def read(cls, sheet: OutcomeSheet, declaration: Declaration) -> Reading:
        classes, reading = read_several_classes(sheet, declaration.classes)
        reading.kind = cls(classes)
        return reading

    def label(self, y: pd.Series) -> pd.Series:
        return y

    def declaration(self, outcome: str) -> Declaration:
        return Declaration(outcome, classes=",".join(self.class_names))

    @classmethod
    def recognise(cls, y: Any, scores: Any = None) -> Self | None:
        """A frame of scores names the classes itself, so the samples need not have them all."""
        values, wide = np.asarray(y), np.ndim(scores) == 2 and np.shape(scores)[1] > 2
        if values.size != len(np.atleast_1d(values)) or not values.size or pd.isna(values).any():
            return None
        levels = class_codes(values.ravel())[0].tolist()
        if wide and isinstance(scores, pd.DataFrame):
            named = [str(column).removeprefix("probability_") for column in scores.columns]
            if set(map(str, levels)) <= set(named):
                return cls(tuple(named))
        return cls(tuple(map(str, levels)), _labels=tuple(levels)) if wide or len(levels) > 2 else None

    def target(self, y: Any, n_samples: int, ids: pd.Index | None) -> Classes:
        levels, codes = class_codes(per_sample(y, "y", n_samples, ids))
        places = pd.Index(self.class_names).get_indexer([str(level) for level in levels.tolist()])
        if (places < 0).any():
            raise InputError(
                f"y has {name_some(levels[places < 0])}, but the classes are "
                f"{name_some(self.class_names, 10)}.\n"
                "Leave those samples out."
            )
        return Classes(places[codes], np.array(self._labels or range(len(self.class_names))))

    def settled(self, training: Classes) -> Self:
        sizes = np.bincount(training.codes, minlength=len(self.class_names))
        return replace(
            self, absent=tuple(name for name, n in zip(self.class_names, sizes, strict=True) if not n)
        )

    def as_planned(self, y: Any) -> OutcomeKind:
        """The classes are sorted, so that the order in which they were declared changes no plan."""
        return self.recognise(y) or TwoClasses()

    def require_trainable(self, target: Classes, patients: Ints) -> None:
        sizes = dict(zip(self.class_names, target.patients_by_class(patients), strict=True))
        if rare := [f"{name} has {size}" for name, size in sizes.items() if size < FEWEST_TO_TRAIN]:
            kept = [name for name, size in sizes.items() if size >= FEWEST_TO_TRAIN]
            listed = shlex.quote(",".join(kept))
            leave = f"Leave it out with --classes {listed}, join" if len(kept) > 1 else "Join"
            raise InputError(
                f"Nested cross-validation needs {FEWEST_TO_TRAIN} training patients of each class, and "
                f"{name_some(rare)}.\n{leave} it to another class in the sheet, or train on more of the "
                "cohort."
            )

    def rarest_stratum(self, target: Classes) -> tuple[str, str]:
        rarest = self.class_names[int(np.bincount(target.codes).argmin())]
        return f"The smallest class, {rarest},", "every class"

    def score_given(self, y: Any, scores: Any, **options: Any) -> ClassesScore:
        columns = line_up(y=y, predicted=options["predicted"], groups=options["groups"])
        if np.ndim(scores) < 2:
            raise InputError(
                f"y has {len(self.class_names):,} classes: {name_some(self.class_names)}.\n"
                "Pass a column of probabilities for each, or y == level for two."
            )
        ids = columns.rows if columns.rows is not None else getattr(scores, "index", None)
        table = aligned(scores, "probability", ids if isinstance(ids, pd.Index) else None)
        target = self.target(columns.values["y"], len(columns.values["y"]), None)
        if (
            np.shape(table) != (len(target), len(self.class_names))
            or not _are_probabilities(
                probability := pd.DataFrame(table).apply(pd.to_numeric, errors="coerce").to_numpy(float)
            ).all()
        ):
            raise InputError(
                f"y has {self.description}, and the scores, of shape {np.shape(table)}, are not their "
                "probabilities.\nGive a column for each class, in sorted order or named after it, with rows "
                "that add up to 1."
            )
        if self._labels and isinstance(table, pd.DataFrame) and set(map(str, table)) & set(self.class_names):
            raise InputError(
                f"The scores' columns are {name_some(table.columns, 10)}, but y has {self.description}.\n"
                "Name each column after its class."
            )
        given = columns.values.get("predicted")
        called = probability.argmax(axis=1) if given is None else self.target(given, len(given), None).codes
        return self.score(target, Predicted(probability, called, probability), columns.patients())

    @property
    def calls(self) -> tuple[str, ...]:
        return self.class_names

    mixed_classes = calls

    def predict(self, model: Any, X: Any) -> Predicted:
        called = called_codes(model, X)
        if len(model.classes_) != len(self.class_names):
            raise InputError(
                f"It was trained on {len(model.classes_)} of the {len(self.class_names)} classes.\n"
                "Leave the rarest out with --classes, or join it to another."
            )
        if hasattr(model, "predict_proba"):
            probability = np.asarray(model.predict_proba(X), dtype=float)
            return Predicted(probability, called, probability)
        ranks = model.decision_function(X) if hasattr(model, "decision_function") else np.empty(0)
        shape = (len(called), len(self.class_names))
        return Predicted(ranks if np.shape(ranks) == shape else np.eye(shape[1])[called], called)

    def decide(self, model: Any, X: Any) -> tuple[Predicted, Floats]:
        levels = pd.Index(self._labels or range(len(self.class_names)))
        called = levels.get_indexer(pd.Index(np.ravel(model.predict(X))))
        margins = (called[:, None] == np.arange(len(levels))).astype(float)
        # A class that only patients with several samples have can be missing from a training set.
        if np.array_equal(getattr(model, "classes_", ()), levels):
            by_class = model.decision_function(X) if hasattr(model, "decision_function") else np.empty(0)
            # A one-against-one model has a column for each pair of classes.
            if np.shape(by_class) == margins.shape:
                margins = finite(by_class)
            elif hasattr(model, "predict_proba"):
                margins = finite(np.log(np.maximum(model.predict_proba(X), LEAST_VOTE)))
        return Predicted(margins, called), margins - margins.mean(axis=1, keepdims=True)

    def tabulate(self, predicted: Predicted, primary: str) -> dict[str, Any]:
        columns = dict(zip(self._columns, predicted.score.T, strict=True))
        return {"predicted": self.present(predicted), "primary": primary, **columns}

    def read_predictions(self, rows: PredictionRows) -> Predicted:
        probability = np.column_stack([rows.probabilities(column) for column in self._columns])
        if not (fine := _are_probabilities(probability)).all():
            raise InputError(
                f"In {rows.path}, the probabilities of {counted(int((~fine).sum()), 'sample')} do not add up "
                f"to 1.\nGive the probability of each of {name_some(self.class_names, 10)}, and of no other "
                "class."
            )
        if (given := rows.text("predicted")) is None:
            return Predicted(probability, probability.argmax(axis=1), probability)
        places = {name.strip().casefold(): k for k, name in enumerate(self.class_names)}
        if (called := given.str.casefold().map(places)).isna().any():
            raise InputError(
                f"The 'predicted' column of {rows.path} holds {name_some(given[called.isna()].unique())}, "
                f"but the classes are {name_some(self.class_names, 10)}.\nUse those names, or remove the "
                "column."
            )
        return Predicted(probability, called.to_numpy(np.intp), probability)

    @property
    def _columns(self) -> list[str]:
        return [f"probability_{name}" for name in self.class_names]

    @property
    def metrics(self) -> tuple[Metric, ...]:
        chance = 1 / max(len(self.class_names) - len(self.absent), 1)
        meaning = f"every class counts alike; {chance:.2f} is chance"
        return (
            BalancedAccuracy("balanced_accuracy", "Balanced accuracy", meaning, chance=chance),
            Accuracy("accuracy", "Accuracy", "of all samples called right", spec=".0%"),
            MeanAuc("auc", "AUC", "each class against the rest; 0.5 is chance", chance=0.5),
            LogLoss("log_loss", "Log loss", bounds=(0.0, np.inf)),
        )

    @property
    def planned(self) -> tuple[Metric, ...]:
        return self.metrics[:2]

    def score(
        self, target: Classes, predicted: Predicted, patients: Ints, *, prevalence: float | None = None
    ) -> ClassesScore:
        return score_several(self.metrics, self.class_names, target, predicted, patients)

    def score_within(
        self, pooled: ClassesScore, target: Classes, predicted: Predicted, patients: Ints, batches: Ints
    ) -> dict[str, Any]:
        return {"per_class": per_class_within(pooled, target, predicted, patients, batches)}

    def batch_cautions(self, target: Classes, batches: Ints) -> list[Notice]:
        return list(classes_apart(self.class_names, target, batches))

    def directions(self, X: Floats, target: Classes) -> list[str]:
        """The class that stands furthest from the median class."""
        means = np.array([X[target.codes == k].mean(axis=0) for k in range(len(self.class_names))])
        apart = means - np.median(means, axis=0)
        marked = np.abs(apart).argmax(axis=0) if len(means) > 2 else np.ones(X.shape[1], dtype=np.intp)
        return [
            f"{'up' if apart[k, j] > 0 else 'down'} in {self.class_names[k]}" for j, k in enumerate(marked)
        ]

    def link(self, predicted: Predicted) -> Floats:
        logs = np.log(np.maximum(predicted.score, LEAST_PROBABILITY))
        return logs - logs.mean(axis=1, keepdims=True)

    def from_link(self, link: Floats) -> Predicted:
        return Predicted(link, link.argmax(axis=1))

    def added_value_p(self, target: Classes, clinical: Floats, link: Floats, patients: Ints) -> float:
        return added_value_p(target.codes, clinical, link, patients)

    def receive(self, cohort: Cohort, convert_time: str | None = None) -> Reading:
        super().receive(cohort)
        return replace(in_known_classes(cohort.labels, self.class_names), kind=self)

    def check(self, cohort: Cohort) -> Iterable[Notice]:
        """Balanced accuracy is the headline, so unequal classes mislead nobody."""
        return [notice for notice in class_warnings(cohort) if notice.code != "classes_unequal"]


def _are_probabilities(table: Floats) -> Any:
    """Rounding to two decimals may leave each class up to 0.005 off."""
    return (table >= 0).all(axis=1) & (
        np.abs(table.sum(axis=1) - 1) <= max(_ROUNDED_SUM, table.shape[1] / 200)
    )
