"""Tidy the outcome's column, and hand it to the kind of outcome that was declared."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from cohortsplit.data.cohort import natural_key
from cohortsplit.errors import InputError, Notice, name_some
from cohortsplit.outcomes.column_names import split_at_commas
from cohortsplit.outcomes.declaration import Declaration, Reading
from cohortsplit.outcomes.kinds import declared_kind
from cohortsplit.readers.sheet.column_types import Typist, level_key
from cohortsplit.readers.sheet.records import find_column
from cohortsplit.readers.text.cells import DASHES, NO_ANSWER, as_text, fold, is_missing, letters, quoted

# "-" and "none" can be results, as in ER- and no relapse.
_NOT_KNOWN = {letters(word) for word in NO_ANSWER} - {"", "none"} | {
    *("notreported", "notrecorded", "notknown", "notevaluated", "notevaluable", "notassessed"),
    *("notapplicable", "notdetermined", "notspecified", "notprovided", "notcollected", "nottested"),
    *("notperformed", "notgiven", "nodata", "unavailable", "unspecified", "unreported", "undetermined"),
    *("pending", "na", "ukn", "unkn", "missingdata", "notstated", "notdocumented", "notexamined"),
    *("notmeasured", "notassessable", "cannotbeassessed", "unevaluable", "inevaluable", "noinformation"),
}
_CODED = re.compile(r"(\d+)(?: ?[:=] ?| - | ?\()(\D.*?)\)?")  # cBioPortal's 1:DECEASED
_SYNONYMS = (
    ("yes", "y", "true"),
    ("no", "n", "false"),
    ("positive", "pos", "+"),
    ("negative", "neg", "-"),
    ("deceased", "dead", "died"),
    ("living", "alive"),
)


def check_declaration(declaration: Declaration) -> None:
    """Refuse options that do not go together, before any file is read."""
    given = {name for name, value in vars(declaration).items() if value is not None}
    if "outcome" not in given and "positive" in given:
        raise InputError("--positive names a level of the outcome.\nName its column with --outcome.")
    if "outcome" not in given and (others := sorted(given & {"classes", "time", "numeric", "competing"})):
        raise InputError(f"--{others[0]} describes the outcome.\nName its column with --outcome.")
    for name, title in (("classes", "several classes"), ("numeric", "a continuous outcome")):
        if name in given and (others := sorted(given & {"positive", "negative", "time", "classes"} - {name})):
            raise InputError(
                f"--{name} declares {title}, and --{others[0]} another kind of outcome.\n"
                f"Give one of them. To drop one that the study remembers, give it as empty: --{others[0]} ''."
                + " Or give --no-numeric."
                * (name == "numeric")
            )
    if "negative" in given and "positive" not in given:
        raise InputError("--negative names only one of the two classes.\nName the other with --positive.")
    if "horizon" in given and "time" not in given:
        raise InputError("--horizon is a time of follow-up.\nName the column of those times with --time.")
    if "competing" in given and "time" not in given:
        raise InputError(
            "--competing names events that end follow-up.\nName the column of those times with --time. To "
            "drop the option where the study remembers it, give --competing ''."
        )


@dataclass(frozen=True, eq=False)
class _Sheet:
    """The `OutcomeSheet` that a kind reads."""

    labels: pd.Series
    levels: list[str]
    _cells: pd.DataFrame
    _spellings: dict[str, str]
    _typist: Typist

    @property
    def columns(self) -> list[str]:
        return list(self._cells.columns)

    def find_levels(self, wanted: object, option: str) -> list[str]:
        found = []
        for name in _listed(wanted, self._spellings):
            if (level := self._spellings.get(level_key(name))) is None:
                raise InputError(
                    f"{option} is '{name}', but no sample has that for '{self.labels.name}'.\n"
                    f"Its levels are: {quoted(self.levels, 20)}."
                )
            found.append(level)
        return list(dict.fromkeys(found))

    def has_level(self, wanted: object) -> bool:
        return any(level_key(name) in self._spellings for name in _listed(wanted, self._spellings))

    def other(self, column: str, option: str, named: object) -> "_Sheet":
        column = find_column(self._cells, column, option=option)
        return _tidied(self._cells, column, [named], replace(self._typist, notes=[]))[0]

    def text(self, column: str, option: str) -> pd.Series:
        cells = self._cells[find_column(self._cells, column, option=option)]
        return cells.mask(cells.map(lambda cell: is_missing(cell) or _is_unknown(cell)).astype(bool))

    def typed(self, column: str, option: str) -> pd.Series:
        cells = self.text(column, option).fillna("")
        # The whole sheet is typed later, and that gives the notes.
        return replace(self._typist, notes=[]).convert(cells.to_frame())[cells.name]


def read_outcome(
    text: pd.DataFrame, column: str | None, declaration: Declaration, typist: Typist
) -> tuple[pd.DataFrame, Reading]:
    """The rows that have an outcome, with its levels in one spelling, and what the declared kind read."""
    if column is None:
        return text, Reading()
    named = declaration.positive, declaration.negative, declaration.classes, declaration.competing
    sheet, excluded, same = _tidied(text, column, named, typist)
    if sheet.labels.empty:
        raise InputError(f"No sample has a value for '{column}'.\nFill it in, or name another --outcome.")
    kind = declared_kind(declaration)
    reading = kind.read(sheet, declaration) if kind else Reading()
    if same:
        merged = (f"'{short}' as '{full}'" for short, full in sorted(same.items()))
        message = f"In '{column}', spellings of one level were merged: {name_some(merged)}."
        reading.notes.append(Notice("levels_merged", message))
    kept = sheet._cells.drop(index=list(reading.excluded))
    return kept, replace(reading, excluded=excluded | reading.excluded)


def outcome_fields(found: Reading, excluded: dict[str, str]) -> dict[str, Any]:
    """What a `Cohort` takes from its outcome. ``excluded`` has the rows that were left out before."""
    negative, positive = found.kind.sides if found.kind else (None, None)
    reasons = dict(sorted((excluded | found.excluded).items(), key=lambda pair: natural_key(pair[0])))
    return {"y": found.y, "kind": found.kind, "negative": negative, "positive": positive, "excluded": reasons}


def _tidied(
    text: pd.DataFrame, column: str, named: Iterable[Any], typist: Typist
) -> tuple[_Sheet, dict[str, str], dict[str, str]]:
    """The rows with a value in this column, why each other has none, and the spellings that were merged."""
    labels = typist.levels(text[column])
    excluded = dict.fromkeys(labels.index[labels.isna()], f"no value for '{column}'")
    meant = _named_levels(named, labels.dropna().unique())
    unknown = [level for level in _without_answer(set(labels.dropna())) if level_key(level) not in meant]
    for sample, level in labels[labels.isin(unknown)].items():
        excluded[sample] = f"no value for '{column}', which is '{level}'"
    labels = labels.drop(list(excluded))
    same = _coded_twice(set(labels)) or _said_twice(set(labels))
    spellings = {level_key(level): same.get(level, level) for level in set(labels)}
    labels = labels.map(lambda level: same.get(level, level))
    levels, text = sorted(set(labels), key=natural_key), text.loc[labels.index].assign(**{column: labels})
    return _Sheet(labels, levels, text, spellings, typist), excluded, same


def _is_unknown(cell: str) -> bool:
    return cell == "?" or letters(cell) in _NOT_KNOWN


def _without_answer(levels: set[str]) -> set[str]:
    """A dash is a result beside one other level, or beside a plus. Among other words it is a gap."""
    unknown = set(filter(_is_unknown, levels))
    dashes = levels & DASHES
    others = levels - unknown - dashes
    return unknown | dashes if len(others) > 1 and not any("+" in level for level in others) else unknown


def _said_twice(levels: set[str]) -> dict[str, str]:
    """``yes`` for ``Y``, where a column of two answers has several words for one."""
    groups = [[level for word in words for level in levels if fold(level) == word] for words in _SYNONYMS]
    if sum(map(len, groups)) < len(levels) or sum(map(bool, groups)) != 2:
        return {}
    return {level: group[0] for group in groups for level in group[1:]}


def _named_levels(named: Iterable[Any], levels: Iterable[str]) -> set[str]:
    """A level that the user names is meant, whatever it is called."""
    known = set(map(level_key, levels))
    return {level_key(name) for wanted in named if wanted is not None for name in _listed(wanted, known)}


def _listed(wanted: Any, known: Collection[str]) -> list[str]:
    """The names in a list or a text, which is cut at its commas but not at those inside a level's name.

    A saved model names several levels as ``A or B``.
    """
    if not isinstance(wanted, str):
        return [as_text(name) for name in (wanted if isinstance(wanted, Iterable) else [wanted])]
    names, pooled = split_at_commas(wanted, known) or [wanted], wanted.split(" or ")
    is_pooled = any(level_key(one) not in known for one in names) and any(
        level_key(one) in known for one in pooled
    )
    return pooled if is_pooled else names


def _coded_twice(levels: set[str]) -> dict[str, str]:
    """``1:DECEASED`` for ``DECEASED`` and for ``1``, where a column has both spellings."""
    meant: dict[str, set[str]] = {}
    for match in filter(None, map(_CODED.fullmatch, levels)):
        for part in match.groups():
            meant.setdefault(level_key(part), set()).add(match[0])
    same = {level: meant[level_key(level)] for level in levels if level_key(level) in meant}
    if unclear := sorted(level for level, full in same.items() if len(full) > 1):
        raise InputError(
            f"The outcome's level '{unclear[0]}' could mean {quoted(sorted(same[unclear[0]]))}.\n"
            "Give each level one spelling in the sheet."
        )
    return {level: min(full) for level, full in same.items()}
