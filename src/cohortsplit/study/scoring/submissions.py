"""Predictions to be scored, from this program or any other."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp

from cohortsplit.arrays import Flags, Floats
from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.target import Predicted
from cohortsplit.readers import find_column, parse_numbers, read_table
from cohortsplit.records.scoring import WHY_WITHHELD
from cohortsplit.study.predicting.applying import SEEN_COLUMN
from cohortsplit.study.predicting.withholding import CUTOFF, PROBABILITY, SCORE, WITHHELD

_TRUE = ("true", "1", "1.0", "yes", "t", "y")
_EMPTY = ("", "na", "nan", "false")


@dataclass(frozen=True, eq=False)
class Submission:
    """One model's rows as text, by sample id. A kind of outcome reads them as `PredictionRows`.

    ``real_ids`` is the key that opened them, if they came under a hand-off's opaque ids.
    """

    name: str
    path: Path
    rows: pd.DataFrame
    real_ids: Mapping[str, str] = field(default_factory=dict)
    ours: bool = False
    asked_for_cutoff: bool = False

    @property
    def primary(self) -> bool:
        return "primary" in self.rows and bool(self.rows["primary"].str.lower().isin(_TRUE).any())

    @property
    def marked_as_seen(self) -> dict[str, str]:
        marks = self.rows.get(SEEN_COLUMN, {})
        return {sample: mark for sample, mark in marks.items() if mark.lower() not in _EMPTY}

    @property
    def withheld(self) -> Flags:
        """The samples for which `predict` gave only a score."""
        reasons = self.rows.get(WITHHELD, pd.Series("", self.rows.index))
        return np.asarray(~reasons.str.lower().isin(_EMPTY))

    @property
    def warnings(self) -> list[Notice]:
        """What a scoring must say of withheld cells. Another program's reason counts as a shift."""
        given = self.rows[WITHHELD][self.withheld] if self.withheld.any() else ()
        codes = Counter(code if code in WHY_WITHHELD else "cohort_shifted" for code in given)
        return [
            Notice(
                code,
                f"Predictions were withheld for {counted(n, 'sample')}, {WHY_WITHHELD[code]}. They are "
                "scored all the same, by what follows from their scores, so the figures show how the model "
                "does on such data.",
            )
            for code, n in sorted(codes.items())
        ]

    def read(self, kind: OutcomeKind) -> Predicted:
        """The predictions. Withheld calls are made by the model's own cut-off."""
        predicted = kind.read_predictions(self)
        if self.withheld.any() and self.text(CUTOFF) is not None:
            return kind.with_cutoff(predicted, float(self.numbers(CUTOFF)[0]))
        return predicted

    def on(self, ids: pd.Index, *, ours: bool, cutoff: str | None) -> "Submission":
        """The rows of these samples. ``cutoff`` is the rule that the study's hand-off states."""
        asked = bool(cutoff and self.real_ids and "predicted" in self.rows)
        return replace(self, rows=self.rows.loc[ids], ours=ours, asked_for_cutoff=asked)

    def text(self, column: str) -> pd.Series | None:
        try:
            cells = self.rows[find_column(self.rows, column, option="")]
        except InputError:
            return None
        lacking = (cells == "") | (self.withheld & cells.str.lower().isin(("na", "nan")))
        return None if lacking.any() else cells

    def numbers(self, column: str) -> Floats:
        """A withheld number is read from the column of scores, which holds the same."""
        values = self._parsed(column)
        if column != SCORE and (withheld := self.withheld & np.isnan(values)).any():
            values = np.where(withheld, self._parsed(SCORE), values)
        if (bad := ~np.isfinite(values)).any():
            raise InputError(
                f"{self.path} has no number under '{column}' for {counted(int(bad.sum()), 'sample')}: "
                f"{self._named(bad, column)}.\nGive a number for each sample."
            )
        return values

    def probabilities(self, column: str) -> Floats:
        values = self._parsed(column)
        if (withheld := self.withheld & np.isnan(values)).any():
            values = np.where(withheld, self._from_scores(column.replace(PROBABILITY, SCORE, 1)), values)
        if (bad := ~((values >= 0) & (values <= 1))).any():
            raise InputError(
                f"{self.path} has {counted(int(bad.sum()), 'probability', 'probabilities')} not between 0 "
                f"and 1: {self._named(bad, column)}.\nUnder '{column}', give no percentage or raw score."
            )
        return values

    def _from_scores(self, column: str) -> Floats:
        """The probability that goes with this column of log odds, or with this one of several."""
        own = self.numbers(column)
        if column == SCORE:
            return np.asarray(expit(own))
        others = [name for name in self.rows if name.startswith(f"{SCORE}_")]
        return np.asarray(np.exp(own - logsumexp([self.numbers(name) for name in others], axis=0)))

    def _cells(self, column: str) -> pd.Series:
        try:
            return self.rows[find_column(self.rows, column, option="")]
        except InputError:
            raise InputError(
                f"{self.path} has no column '{column}'.\nIts columns are sample_id, "
                f"{name_some(self.rows, 10)}."
            ) from None

    def _parsed(self, column: str) -> Floats:
        return np.asarray(parse_numbers(self._cells(column)), dtype=float)

    def _named(self, bad: Flags, column: str) -> str:
        """By the file's own ids and in their order: a broker may pass the message on to the analysts."""
        cells = self._cells(column)[bad].rename({real: sealed for sealed, real in self.real_ids.items()})
        return name_some(f"{sample} ('{text}')" for sample, text in cells.sort_index().items())


def read_submissions(paths: Sequence[Path]) -> list[Submission]:
    """Every classifier in these files. Names get their file's in front when there are several files."""
    submissions = []
    for path, team in zip(paths, _team_names(paths), strict=True):
        table = read_table(path, required=("sample_id",))
        if table.empty:
            raise InputError(f"{path} holds no predictions.\nGive a row for each test sample.")
        classifiers = table.get("classifier", pd.Series("", table.index))
        for classifier in dict.fromkeys(classifiers):
            name = f"{team}/{classifier}" if classifier and len(paths) > 1 else classifier or team
            submissions.append(_submission(name, path, table[classifiers == classifier]))
    return submissions


def choose_primary(submissions: Sequence[Submission], named: str | None) -> str:
    """The classifier whose result leads: the one named, or else the first one marked."""
    names = [submission.name for submission in submissions]
    matching = [name for name in names if named and name.casefold() == named.casefold()]
    marked = [submission.name for submission in submissions if submission.primary]
    if chosen := matching or (names if len(names) == 1 else marked):
        return chosen[0]
    problem = f"none is called '{named}'" if named else "none is marked as primary"
    raise InputError(
        f"The predictions hold {len(names)} classifiers, and {problem}: {name_some(names, limit=14)}.\n"
        "Name one with --primary. Choose it before you see any test result."
    )


def refuse_other_ids(submission: Submission, expected: Sequence[str], advice: str) -> None:
    """Refuse predictions that do not cover exactly the expected ids."""
    given, wanted = submission.rows.index, pd.Index(expected)
    problems = []
    if len(missing := wanted.difference(given, sort=False)):
        problems.append(f"lacks {counted(len(missing), 'test sample')}: {name_some(missing)}")
    if len(extra := given.difference(wanted, sort=False)):
        problems.append(f"has {counted(len(extra), 'id')} outside the test set: {name_some(extra)}")
    if problems:
        raise InputError(f"{submission.path} {'; and '.join(problems)}.\n{advice}")


def _team_names(paths: Sequence[Path]) -> list[str]:
    for names in (
        [path.name.removesuffix(".gz").rsplit(".", 1)[0] for path in paths],
        [path.parent.name for path in paths],
        [path.as_posix() for path in paths],
    ):
        if len(set(names)) == len(paths):
            return names
    raise InputError("--predictions names one file twice.\nGive each file once.")


def _submission(name: str, path: Path, rows: pd.DataFrame) -> Submission:
    ids = pd.Index(rows["sample_id"])
    if len(repeated := ids[ids.duplicated()].unique()):
        raise InputError(
            f"{path} repeats {counted(len(repeated), 'id')}: {name_some(repeated)}.\n"
            "Give one row for each sample, and tell classifiers apart with a 'classifier' column."
        )
    return Submission(name, path, rows.set_index("sample_id"))
