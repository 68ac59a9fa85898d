"""A cohort in memory: expression and clinical data for the same samples, in the same order."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from cohortsplit.errors import Notice

COHORT = "cohort"  # the column that says which of several cohorts a sample is from
_DIGITS = re.compile(r"([0-9]{1,18})")


def natural_key(name: object) -> tuple[tuple[str | int, ...], str]:
    """Sort key that puts ``g2`` before ``g10``. Ordering by it frees results from the order of a file."""
    text = str(name)
    parts = _DIGITS.split(text)
    parts[1::2] = map(int, parts[1::2])
    return tuple(parts), text


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """A sample sheet and an expression matrix, joined by sample id.

    Samples are sorted by id and features by name, so the order of the files changes nothing.

    Attributes
    ----------
    X : DataFrame of shape (n_samples, n_features)
        Expression as read, with no transform. It has no columns when only a sheet was read.
    samples : DataFrame
        The sheet's rows for the same samples, indexed by id.
    y : Series, DataFrame or None
        For two classes, 1 for the positive one and 0 for the other. For several, each level's own text. For
        survival, the columns ``event`` and ``time``. None unless a kind of outcome was declared.
    outcome, group, batch, id_column : str or None
        The sheet's own names of the class, patient, batch and id columns.
    positive, negative : str or None
        The two classes' names. Several levels pooled as the negative class are called ``not <positive>``.
    excluded : mapping of str to str
        The reason for each row of the sheet that was left out, by id.
    notes : tuple of Notice
        What was decided or set aside while reading.
    warnings : tuple of Notice
        What reading found that may endanger a study.
    """

    X: pd.DataFrame
    samples: pd.DataFrame
    y: pd.Series | pd.DataFrame | None = None
    outcome: str | None = None
    positive: str | None = None
    negative: str | None = None
    group: str | None = None
    id_column: str | None = None
    excluded: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[Notice, ...] = ()
    warnings: tuple[Notice, ...] = ()
    kind: Any = None  # an OutcomeKind, which reads cohorts and so lies above this module
    batch: str | None = None
    cohorts: tuple[str, ...] = ()  # those that it was joined from
    column_labels: tuple[str, ...] = ()  # COLUMN=TEXT, as SPSS, Stata, SAS and haven store them

    @property
    def labels(self) -> pd.Series | None:
        """Each sample's class by name: as it was declared, or else every level."""
        if self.kind is not None:
            return self.kind.label(self.y).rename(self.outcome)
        if self.y is not None:
            return self.y.map({1: self.positive, 0: self.negative}).rename(self.outcome)
        return None if self.outcome is None else self.samples[self.outcome]

    @property
    def groups(self) -> pd.Series | None:
        """Each sample's patient, if a patient column was named."""
        return None if self.group is None else self.samples[self.group]

    @property
    def batches(self) -> pd.Series | None:
        """Each sample's batch, if samples are to be compared only within batches. Gaps form one more."""
        if self.batch is None:
            return None
        column = self.samples[self.batch]
        return column.astype(str).where(column.notna(), "(missing)")

    @property
    def outcome_columns(self) -> tuple[str, ...]:
        """The outcome's own column, and then any others that it is read from."""
        others = self.kind.other_columns.values() if self.kind else ()
        return () if self.outcome is None else (self.outcome, *others)

    def with_column(self, name: str, values: pd.Series) -> "Cohort":
        """The same cohort with one more column in its sheet."""
        return replace(self, samples=self.samples.assign(**{name: values}))

    def subset(self, ids: Iterable[str]) -> "Cohort":
        """The same cohort with only these samples, still in the cohort's order."""
        rows = self.samples.index.isin(list(ids))
        y = None if self.y is None else self.y.loc[rows]
        # A sample's values stay side by side, as the models need them. `loc` would cost them another copy.
        X = pd.DataFrame(self.X.to_numpy()[rows], self.X.index[rows], self.X.columns, copy=False)
        return replace(self, X=X, samples=self.samples.loc[rows], y=y)

    def __repr__(self) -> str:
        counts = {} if self.labels is None else self.labels.value_counts().to_dict()
        classes = "".join(f", {count} {level}" for level, count in counts.items())
        n_samples, n_features = self.X.shape
        return f"Cohort({n_samples} samples x {n_features} features{classes}, {len(self.excluded)} excluded)"


def labelled_sheet(cohort: Cohort) -> pd.DataFrame:
    """The sheet with the classes as they will be modelled: pooled levels count as one."""
    return cohort.samples.assign(**{str(cohort.outcome): cohort.labels})
