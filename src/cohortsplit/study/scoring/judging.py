"""Judge predictions against a cohort's outcomes: what `score` and `validate` share."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats
from cohortsplit.checks.characteristics import characteristics
from cohortsplit.data.cohort import Cohort, labelled_sheet, natural_key
from cohortsplit.errors import InputError, Notice, name_some
from cohortsplit.outcomes.column_names import words_of
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.scored import Scored
from cohortsplit.outcomes.target import Predicted
from cohortsplit.outcomes.truth import Truth
from cohortsplit.records.looks import Look
from cohortsplit.records.scoring import ScoreRecord, Subgroup
from cohortsplit.splitting import column_kind
from cohortsplit.study.fitting.clinical import against_clinical, out_of_fold_scores
from cohortsplit.study.scoring.arms import Arms
from cohortsplit.study.scoring.rivals import against_rivals, as_models
from cohortsplit.study.scoring.signatures import Published
from cohortsplit.study.scoring.treatment import who_benefits
from cohortsplit.study.store.looks import fingerprint
from cohortsplit.study.workspace import Workspace, column_like

MAX_SUBGROUPS, MOST_DESCRIBED = 8, 30
_GENERIC_WORDS = {"status", "class", "label", "outcome", "group", "type", "y", "ihc", "event", "truth"}


@dataclass(frozen=True, eq=False)
class Judged:
    """The samples that are scored, their outcomes in the models' terms, and each model's predictions."""

    cohort: Cohort
    truth: Truth
    predicted: Mapping[str, Predicted]
    primary: str
    as_trained: Predicted | None = None  # the primary's, if `predicted` is in other terms than in training
    accept: Collection[str] = ()
    rivals: Mapping[str, Published] = field(default_factory=dict)
    ranking: Floats | None = None  # the primary's, which keeps its order where probabilities round to 1
    arms: Arms | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "truth", self.truth.within(self.cohort.batches))

    def fields(self, prevalence: float | None) -> dict[str, Any]:
        """What every record of a scoring has."""
        groups, models = self.cohort.groups, {**self.predicted, **as_models(self.rivals)}
        ours = self.predicted[self.primary]
        return {
            "kind": self.truth.kind,
            "primary": self.primary,
            "n_samples": len(self.cohort.samples),
            "n_positive": self.truth.target.n_positive,
            "n_patients": None if groups is None else groups.nunique(),
            "batch": self.cohort.batch,
            "test_set": fingerprint(self.cohort.samples.index),
            "classifiers": {name: self._score(one, prevalence) for name, one in models.items()},
            "comparisons": against_rivals(self.truth, ours, self.linear, self.rivals) if self.rivals else {},
            "interaction": self.arms
            and who_benefits(
                self.arms,
                self.cohort.samples.index,
                self.truth,
                self.linear,
                self.truth.kind.risk_groups(ours),
            ),
        }

    @property
    def linear(self) -> Floats:
        """The primary model's score, as a regression takes it."""
        ours = self.predicted[self.primary]
        return self.truth.kind.linear_score(ours) if self.ranking is None else self.ranking

    def _score(self, predicted: Predicted, prevalence: float | None) -> Scored:
        vouched, mends = self.truth.kind.vouched_for(predicted)
        if any(mend.code in self.accept for mend in mends):
            vouched, mends = predicted, []
        score = self.truth.score(vouched, prevalence=prevalence)
        own: dict[str, Any] = {"warnings": (*score.warnings, *mends)}
        return replace(score, **own)

    def subgroups(self, work: Workspace, sheet: pd.DataFrame) -> list[Subgroup]:
        """The primary model within each level, or on each side of the median, of the named columns."""
        rows, kind = [], self.truth.kind
        declared = {column: name for name in ("categorical", "continuous") for column in work.columns(name)}
        for column in dict.fromkeys([*work.columns("balance"), *work.columns("clinical")]):
            levels = _levels(sheet[column], declared.get(column)).loc[self.cohort.samples.index]
            if (
                column in (self.cohort.outcome, *kind.other_columns.values())
                or levels.nunique() > MAX_SUBGROUPS
            ):
                continue
            for level in sorted(
                set(levels), key=lambda t: (t == "(missing)", t.startswith(">"), natural_key(t))
            ):
                members = np.flatnonzero(levels == level)
                part = self.truth.take(members)
                rows.append(
                    Subgroup(
                        column=column,
                        level=level,
                        n_samples=len(members),
                        n_positive=part.target.n_positive,
                        estimates=part.estimates(self.predicted[self.primary].take(members), kind.leading),
                    )
                )
        return rows

    def against_clinical(
        self, study: Workspace, training: Cohort, sheet: pd.DataFrame, trained_in: Workspace | None
    ) -> tuple[dict[str, Any], list[Notice]]:
        """A record's fields for ``--clinical``. ``trained_in`` is the primary model's study, if known."""
        name = self.primary.rpartition("/")[2]
        scores = out_of_fold_scores(trained_in, name, training) if trained_in else None
        genes, accept = (
            self.as_trained or self.predicted[self.primary],
            {*self.accept, *study.settings.accept},
        )
        return against_clinical(study, training, sheet, self.truth, genes, scores, accept)


def received(cohort: Cohort, kind: OutcomeKind, trained_on: str | None, convert_time: str | None) -> Cohort:
    """The cohort with its outcome in the terms of the models, and only the notices that this gives."""
    reading = kind.receive(cohort, convert_time)
    if not len(kept := cohort.samples.index.drop(list(reading.excluded))):
        raise InputError(
            f"No sample has an outcome that the models know: {next(iter(reading.excluded.values()))}.\n"
            "Check --outcome, and that the sheet spells its levels as the training set's did."
        )
    return replace(
        cohort.subset(kept),
        y=reading.y,
        kind=reading.kind,
        excluded=reading.excluded,
        notes=tuple(reading.notes),
        warnings=(*reading.warnings, *_other_outcome(trained_on, str(cohort.outcome))),
    )


def other_levels(cohort: Cohort, trained: OutcomeKind, training: Cohort | None) -> Iterator[Notice]:
    """An inherited --positive means the same only if the other levels are the study's too."""
    if cohort.positive is None or cohort.labels is None:
        return
    known = [
        *(trained.sides[0] or "").split(" or "),
        *(() if training is None else training.samples[training.outcome]),
    ]
    others = cohort.samples[cohort.outcome][cohort.labels == cohort.negative]
    if new := sorted(set(others[~others.str.casefold().isin([level.casefold() for level in known])])):
        yield Notice(
            "levels_differ",
            f"'{cohort.outcome}' has {name_some(map(repr, new))} here, which the study's outcome has not, so "
            f"'{cohort.positive}' may mean something else. Give this cohort's own --positive.",
            "stop",
        )


def side_by_side(study: Workspace, training: Cohort | None, test: Cohort) -> dict[str, Any]:
    """A record's fields that describe both sets: by the study's covariates, or else by all columns."""
    if training is None or training.samples.empty:
        return {}
    named = [*study.columns("balance"), *study.columns("clinical")] or list(training.samples.columns)
    theirs = {name: column_like(test, name) for name in named[:MOST_DESCRIBED] if name != training.group}
    shared = {str(training.outcome): str(test.outcome)}
    shared |= {name: column for name, column in theirs.items() if column and name != training.outcome}
    sheet = _described(test)[list(shared.values())].set_axis(list(shared), axis=1)
    return {
        "characteristics": characteristics(sheet, shared),
        "training_characteristics": characteristics(_described(training), shared),
    }


def _described(cohort: Cohort) -> pd.DataFrame:
    """The sheet with the outcome as it is modelled, and not by strata, which each cohort cuts for itself."""
    if cohort.kind is None:
        return labelled_sheet(cohort)
    return cohort.with_column(str(cohort.outcome), cohort.kind.column(cohort.y)).samples


def look_at(record: ScoreRecord, command: str, **details: Any) -> Look:
    """The line that a scoring adds to the log."""
    leading = [metric.key for metric in record.kind.leading]
    figures = {name: {key: score[key] for key in leading} for name, score in record.classifiers.items()}
    return Look(
        command=command,
        test_set=record.test_set,
        n_samples=record.n_samples,
        primary=record.primary,
        classifiers=figures,
        **details,
    )


def _other_outcome(trained_on: str | None, column: str) -> list[Notice]:
    def words(name: str) -> set[str]:
        return set(words_of(name).split()) - _GENERIC_WORDS | {c for c in name if c.isdigit()}

    if trained_on is None or words(trained_on) == words(column):
        return []
    message = (
        f"The models were trained to predict '{trained_on}', but are scored against '{column}'. Unless the "
        "two columns mean the same, the result says nothing about the models. Name the right one with "
        "--outcome."
    )
    return [Notice("other_outcome", message)]


def _levels(values: pd.Series, declared: str | None) -> pd.Series:
    if (declared or column_kind(values)) == "continuous" and pd.api.types.is_numeric_dtype(values):
        cut = values.median()
        levels = pd.Series(np.where(values > cut, f"> {cut:g}", f"≤ {cut:g}"), values.index)
    else:
        levels = values.map(lambda value: f"{value:g}" if isinstance(value, float) else str(value))
    return levels.where(values.notna(), "(missing)")
