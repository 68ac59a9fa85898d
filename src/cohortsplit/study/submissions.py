"""Predictions to be scored, from this program or any other."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cohortsplit.cohort import Cohort
from cohortsplit.errors import InputError, counted, name_some
from cohortsplit.readers import parse_numbers, read_table

_TRUE = ("true", "1", "1.0", "yes", "t", "y")


@dataclass(frozen=True, eq=False)
class Submission:
    """One classifier's predictions, by sample id as the file gives it."""

    name: str
    path: Path
    probability: pd.Series
    predicted: pd.Series | None
    primary: bool


def read_submissions(paths: Sequence[Path]) -> list[Submission]:
    """Every classifier in these files. Names get their file's in front when there are several files."""
    submissions = []
    for path, team in zip(paths, _team_names(paths), strict=True):
        table = read_table(path, required=("sample_id", "probability"))
        if table.empty:
            raise InputError(
                f"{path} holds no predictions.\nGive a row of sample_id,probability for each test sample."
            )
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
    given, wanted = submission.probability.index, pd.Index(expected)
    problems = []
    if len(missing := wanted.difference(given, sort=False)):
        problems.append(f"lacks {counted(len(missing), 'test sample')}: {name_some(missing)}")
    if len(extra := given.difference(wanted, sort=False)):
        problems.append(f"has {counted(len(extra), 'id')} outside the test set: {name_some(extra)}")
    if problems:
        raise InputError(f"{submission.path} {'; and '.join(problems)}.\n{advice}")


def class_calls(submission: Submission, test: Cohort) -> pd.Series | None:
    """The file's own class calls as 0 and 1, once it is clear that it means the same positive class."""
    if submission.predicted is None:
        return None
    given = submission.predicted.loc[test.samples.index]
    positive = given.str.casefold() == str(test.positive).casefold()
    levels = set(given.str.casefold())
    if not positive.any() and levels <= {"0", "1"} and test.positive not in ("0", "1"):
        positive = given == "1"
    probability = submission.probability.loc[given.index]
    if len(others := given[~positive].str.casefold().unique()) > 1:
        raise InputError(
            f"The 'predicted' column of {submission.path} holds {name_some(others)}, but the classes are "
            f"'{test.positive}' and '{test.negative}'.\nUse those names, or remove the column to cut at 0.5."
        )
    if positive.any() and not positive.all():
        upside_down = probability[positive].min() < probability[~positive].max() and (
            probability[positive].mean() < probability[~positive].mean()
        )
    else:
        upside_down = bool(((probability > 0.5) != positive).all())
    if upside_down:
        raise InputError(
            f"In {submission.path}, high probabilities do not go with calls of '{test.positive}', so they "
            "seem to be another class's.\n"
            "Give the --positive that the models were trained with, or remove the 'predicted' column."
        )
    return positive.astype(int)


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
    probability = pd.Series(parse_numbers(rows["probability"]), ids)
    if (bad := ~probability.between(0, 1).to_numpy()).any():
        named = (
            f"{sample} ('{text}')" for sample, text in zip(ids[bad], rows["probability"][bad], strict=True)
        )
        raise InputError(
            f"{path} has {counted(int(bad.sum()), 'probability', 'probabilities')} not between 0 and 1: "
            f"{name_some(named)}.\nGive each sample's probability of the positive class."
        )
    has_calls = "predicted" in rows and (rows["predicted"] != "").all()
    predicted = pd.Series(rows["predicted"].to_numpy(), ids) if has_calls else None
    primary = "primary" in rows and bool(rows["primary"].str.lower().isin(_TRUE).any())
    return Submission(name, path, probability, predicted, primary)
