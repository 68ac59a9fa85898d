"""A kind of outcome. Code outside this package never asks which kind it has."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, Ints
from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import InputError, Notice
from cohortsplit.outcomes.class_sizes import class_warnings
from cohortsplit.outcomes.cutoffs import CutoffRule
from cohortsplit.outcomes.declaration import Declaration, OutcomeSheet, Reading
from cohortsplit.outcomes.metric import Difference, Metric, Precision, Repeats
from cohortsplit.outcomes.target import HeldOut, Predicted, Target
from cohortsplit.results import Estimate, plain_fields

if TYPE_CHECKING:
    from cohortsplit.outcomes.scored import Scored


PARTICULAR = ("cutoff", "prevalence", "positive", "convert_time")


class PredictionRows(Protocol):
    """One model's rows of a file of predictions, in the order of the samples to be scored."""

    @property
    def path(self) -> Path: ...

    @property
    def ours(self) -> bool:
        """Whether cohortsplit is known to have written the file, for this very kind."""

    @property
    def asked_for_cutoff(self) -> bool:
        """Whether the hand-off that the file answers asked for another cut-off than the usual one."""

    def text(self, column: str) -> pd.Series | None:
        """A column's cells, or None unless the file has one for every sample."""

    def numbers(self, column: str) -> Floats:
        """A column of finite numbers, or an error that names the samples without one."""

    def probabilities(self, column: str) -> Floats:
        """The same, between 0 and 1."""


@dataclass(frozen=True, eq=False)
class FoldDetails:
    """What a kind keeps of the primary model's out-of-fold predictions, for the report."""


class OutcomeKind(ABC):
    """A frozen dataclass whose fields describe one outcome, such as its classes' names.

    The fields are stored in every record and saved model, beside ``"kind": name``.
    """

    name: ClassVar[str]
    title: ClassVar[str]  # as in "--cutoff has no meaning for several classes"
    score_type: ClassVar["type[Scored]"]
    fold_details_type: ClassVar[type[FoldDetails] | None] = None
    usual_cutoff: ClassVar[float | None] = None
    options: ClassVar[tuple[str, ...]] = ()  # those of `PARTICULAR` that have a meaning for it

    @property
    def description(self) -> str:
        """A few words, such as ``'yes' against 'no'``."""
        return self.title

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.name, **plain_fields(self)}

    def refuse_others(self, given: Mapping[str, Any]) -> None:
        """Refuse the options that only other kinds of outcome take."""
        for name in PARTICULAR:
            if given.get(name) is not None and name not in self.options:
                flag = "--" + name.replace("_", "-")
                raise InputError(f"{flag} has no meaning for {self.title}.\nLeave it out, or give {flag} ''.")

    # From a sheet

    @classmethod
    @abstractmethod
    def is_declared(cls, declaration: Declaration) -> bool:
        """Whether the options ask for this kind."""

    @classmethod
    @abstractmethod
    def read(cls, sheet: OutcomeSheet, declaration: Declaration) -> Reading:
        """The outcome of each sample."""

    @abstractmethod
    def label(self, y: Any) -> pd.Series:
        """Each sample's stratum by name, from the ``y`` that `read` gave."""

    def declaration(self, outcome: str) -> Declaration:
        """The options that declare this outcome for any part of the same sheet."""
        raise NotImplementedError

    @property
    def other_columns(self) -> dict[str, str]:
        """The outcome's columns besides ``--outcome``, by their arguments of `balanced_split`."""
        return {}

    def check(self, cohort: Cohort) -> Iterable[Notice]:
        """What about the outcome endangers a study."""
        return class_warnings(cohort)

    def as_numbers(self, y: Any) -> Floats:
        """Columns whose means differ between two sets of samples if their outcomes do."""
        return indicators(self.label(y))

    def facts(self, y: Any) -> dict[str, float]:
        """What `check` tells of the outcome, besides the size of each stratum."""
        return {}

    # From Python

    @classmethod
    @abstractmethod
    def recognise(cls, y: Any, scores: Any = None) -> Self | None:
        """The kind that a caller's ``y``, with the scores that it came with, is of, if it is this one."""

    @abstractmethod
    def target(self, y: Any, n_samples: int, ids: pd.Index | None) -> Target:
        """Check ``y``, and line it up with the samples."""

    def settled(self, training: Any) -> Self:
        """The same kind, with whatever it leaves to the data decided by the training samples' `Target`."""
        return self

    def require_trainable(self, target: Any, patients: Ints) -> None:  # noqa: B027 (optional)
        """Refuse outcomes that no model can be cross-validated on, and say what to do."""

    def rarest_stratum(self, target: Any) -> tuple[str, str]:
        """For a message: what to call the rarest stratum, and all of them."""
        return "The smaller class", "both classes"

    def score_given(self, y: Any, scores: Any, **options: Any) -> "Scored":
        """`score_predictions` for this kind."""
        raise NotImplementedError

    # Predictions

    @property
    def calls(self) -> Sequence[str]:
        """The names of what a sample can be called."""
        return ()

    @abstractmethod
    def predict(self, model: Any, X: Any) -> Predicted:
        """Apply a fitted estimator."""

    def constants(self, model: Any) -> dict[str, float]:
        """What a linear model's predictions take, besides its weights."""
        return {}

    def present(self, predicted: Predicted) -> Any:
        """What a saved model's ``predict`` returns."""
        return predicted.score if predicted.called is None else np.array(self.calls)[predicted.called]

    @abstractmethod
    def tabulate(self, predicted: Predicted, primary: str) -> dict[str, Any]:
        """The columns of ``predictions.csv`` after ``sample_id,classifier``."""

    @abstractmethod
    def read_predictions(self, rows: PredictionRows) -> Predicted:
        """The reverse of `tabulate`, which also takes the least that another program may give."""

    def vouched_for(self, predicted: Predicted) -> tuple[Predicted, list[Notice]]:
        """Another program's predictions less any part of unknown meaning, and the mend that says so."""
        return predicted, []

    def choose_cutoff(self, rule: CutoffRule, target: Any, out_of_fold: Predicted, patients: Ints) -> float:
        """The probability above which a sample is called positive. NaN if these samples cannot tell."""
        raise NotImplementedError

    def with_cutoff(self, predicted: Predicted, cutoff: float | None) -> Predicted:
        """The same predictions, called by a cut-off that `choose_cutoff` gave."""
        if cutoff is None or predicted.probability is None:
            return predicted
        return replace(predicted, called=(predicted.probability > cutoff).astype(np.intp))

    # Scores

    @property
    @abstractmethod
    def metrics(self) -> tuple[Metric, ...]:
        """What cross-validation and a test set report: the headline first, and two more that matter most."""

    @property
    def headline(self) -> Metric:
        """The metric that leads the report and picks the primary model. Higher is better."""
        return self.metrics[0]

    @property
    def leading(self) -> tuple[Metric, ...]:
        return self.metrics[:3]

    @abstractmethod
    def score(
        self, target: Any, predicted: Predicted, patients: Ints, *, prevalence: float | None = None
    ) -> "Scored":
        """Everything that a test set shows about one model, as a ``score_type``."""

    def score_within(
        self, pooled: Any, target: Any, predicted: Predicted, patients: Ints, batches: Ints
    ) -> dict[str, Any]:
        """The fields of a score that change within batches, besides its metrics and its p-value."""
        return {}

    def batch_cautions(self, target: Any, batches: Ints) -> list[Notice]:
        """What a defined headline figure within these batches leaves out."""
        return []

    def fold_details(self, target: Any, folds: Sequence[HeldOut], patients: Ints) -> FoldDetails | None:
        """A ``fold_details_type``, from the folds of one repeat."""
        return None

    def directions(self, X: Floats, target: Any) -> list[str] | None:
        """How each of these genes goes with the outcome, in a word."""
        return None

    def link(self, predicted: Predicted) -> Floats:
        """The predictions as columns of a regression, such as log odds."""
        return predicted.score.reshape(len(predicted.score), -1)

    def from_link(self, link: Floats) -> Predicted:
        """The reverse of `link`, as far as the headline metric needs."""
        return Predicted(link[:, 0])

    def added_value_p(self, target: Any, clinical: Floats, link: Floats, patients: Ints) -> float:
        """The likelihood-ratio test of adding a model's `link` to the clinical columns."""
        return math.nan

    def added_value_p_within(
        self, target: Any, clinical: Floats, link: Floats, patients: Ints, batches: Ints
    ) -> float:
        """The same with an intercept for each batch. A batch with one outcome says nothing."""
        rows = np.flatnonzero(pd.Series(target.identities).groupby(batches).transform("nunique") > 1)
        if not len(rows):
            return math.nan
        columns = np.hstack([clinical[rows], batches[rows, None] == np.unique(batches[rows])])
        return self.added_value_p(target.take(rows), columns, link[rows], patients[rows])

    def as_declared(self, other: "OutcomeKind | None") -> Self:
        """The same kind, with whatever another cohort's options may ask of a frozen model."""
        return self

    def receive(self, cohort: Cohort, convert_time: str | None = None) -> Reading:
        """A cohort's outcome in the terms of models that were trained for this one."""
        if type(cohort.kind) is not type(self):
            theirs = "not declared" if cohort.kind is None else f"declared as {cohort.kind.title}"
            raise InputError(
                f"The models were trained for {self.title}, but the outcome here is {theirs}.\n"
                "Give the options that declare it as it was for training."
            )
        return Reading(self, cohort.y)


def indicators(labels: pd.Series) -> Floats:
    """A column of 0 and 1 for each class."""
    return pd.get_dummies(labels).to_numpy(float)


@dataclass(frozen=True, eq=False)
class Truth:
    """What predictions are judged against: the outcomes, and each sample's patient and batch if given.

    Every figure is asked of it, so that with ``batches`` none compares samples of two batches.
    """

    kind: OutcomeKind
    target: Target
    groups: Ints | None = None
    batches: Ints | None = None

    @property
    def patients(self) -> Ints:
        """Each sample's patient, numbered from 0. Without groups, each sample is a patient."""
        return np.arange(len(self.target)) if self.groups is None else pd.factorize(self.groups)[0]

    @property
    def pooled(self) -> "Truth":
        """The same samples, whatever their batches."""
        return replace(self, batches=None)

    def within(self, batches: pd.Series | None) -> "Truth":
        """The same samples in these batches, which are in the samples' order."""
        return replace(self, batches=None if batches is None else pd.factorize(batches, sort=True)[0])

    def take(self, rows: Ints) -> "Truth":
        groups, batches = (None if own is None else own[rows] for own in (self.groups, self.batches))
        return Truth(self.kind, self.target.take(rows), groups, batches)

    def tested(self, metric: Metric, predicted: Predicted) -> Estimate:
        """The metric on these samples as a test set."""
        if (batches := self._batches_for(metric)) is None:
            return metric.tested(self.target, predicted, self.patients)
        return metric.within(self.target, predicted, self.patients, batches).interval

    def estimates(self, predicted: Predicted, metrics: Iterable[Metric] | None = None) -> dict[str, Estimate]:
        """`tested`, for each metric by key."""
        metrics = self.kind.metrics if metrics is None else metrics
        return {metric.key: self.tested(metric, predicted) for metric in metrics}

    def precision(self, metric: Metric, predicted: Predicted) -> Precision:
        """What pooling over sites or cohorts needs of `tested`."""
        batches = np.zeros(len(self.target), dtype=np.intp) if self.batches is None else self.batches
        if (figure := metric.within(self.target, predicted, self.patients, batches)).size:
            return Precision(float(np.sum(figure.jackknife(self.patients) ** 2)), figure.size)
        return Precision.read(self.tested(metric, predicted), int(self.patients.max()) + 1)

    def cross_validated(self, metric: Metric, repeats: Repeats) -> Estimate:
        if (batches := self._batches_for(metric)) is None:
            return metric.cross_validated(self.target, repeats, self.patients)
        return metric.cross_validated_within(self.target, repeats, self.patients, batches)

    def by_fold(self, folds: Sequence[HeldOut]) -> Floats:
        """Each fold's own headline figure."""
        headline = self.kind.headline
        if self._batches_for(headline) is None:
            return headline.by_fold(self.target, folds)
        return np.array([self.take(fold.rows).tested(headline, fold.predicted).estimate for fold in folds])

    def over_folds(self, folds: Sequence[HeldOut]) -> float:
        """The headline figure of one repeat."""
        headline = self.kind.headline
        if self._batches_for(headline) is None:
            return headline.over_folds(self.target, folds)
        return self.cross_validated(headline, [folds]).estimate

    def compared(self, first: Predicted, second: Predicted) -> Difference:
        """The first model's headline figure minus the second's."""
        headline, patients = self.kind.headline, self.patients
        if (batches := self._batches_for(headline)) is None:
            return headline.compared(self.target, first, second, patients)
        ours, theirs = (headline.within(self.target, one, patients, batches) for one in (first, second))
        return Difference.of(*ours.minus(theirs, patients))

    def added_value_p(self, clinical: Floats, link: Floats) -> float:
        if (batches := self._batches_for(self.kind.headline)) is None:
            return self.kind.added_value_p(self.target, clinical, link, self.patients)
        return self.kind.added_value_p_within(self.target, clinical, link, self.patients, batches)

    def score(self, predicted: Predicted, *, prevalence: float | None = None) -> "Scored":
        kind, target, patients, headline = self.kind, self.target, self.patients, self.kind.headline
        if self.batches is None:
            score = kind.score(target, predicted, patients, prevalence=prevalence)
            return replace(score, precision=self.precision(headline, predicted))
        pooled = self.pooled.score(predicted, prevalence=prevalence)
        if (batches := self._batches_for(headline)) is None:
            return replace(pooled, pooled=pooled)
        figure = headline.within(target, predicted, patients, batches)
        own: dict[str, Any] = {
            **self.estimates(predicted),
            "p_value": figure.p_value(headline.chance or 0.0),
            "precision": self.precision(headline, predicted),
            "warnings": (*pooled.warnings, *self.cautions(figure.value, pooled[headline.key], "scored")),
            **kind.score_within(pooled, target, predicted, patients, batches),
        }
        return replace(pooled, pooled=pooled, **own)

    def cautions(self, figure: float, pooled: Estimate, samples: str) -> list[Notice]:
        """What the batches keep from the headline ``figure``. ``samples`` says which were compared."""
        if self.batches is None or math.isnan(pooled.estimate):
            return []
        if not math.isnan(figure):
            return self.kind.batch_cautions(self.target, self.batches)
        message = (
            f"No batch has two {samples} samples whose outcomes can be compared, so there is no "
            f"{self.kind.headline.noun} within batches. The pooled one may only tell batches apart."
        )
        return [Notice("not_comparable", message)]

    def _batches_for(self, metric: Metric) -> Ints | None:
        """One batch is the same as none."""
        return None if self.batches is None or metric.is_loss or not np.ptp(self.batches) else self.batches
