"""A sample sheet as text, before its id column is chosen and its columns get their types."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

import pandas as pd

from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.readers import limits
from cohortsplit.readers.ids import loose
from cohortsplit.readers.text.cells import file_name, fold, letters, quoted, whole_ids
from cohortsplit.readers.text.names import is_row_numbers, names_ids
from cohortsplit.readers.text.numbers import to_number

_POSITION = re.compile(r" \(column \d+\)$")
# The GDC writes demographic.vital_status.
GDC_TABLE = re.compile(r"^(project|cases|demographic|diagnoses|treatments)\.", re.IGNORECASE)


def find_column(frame: pd.DataFrame, name: str, *, option: str) -> str:
    """The frame's own spelling of a column that the user named with ``option``.

    Letter case and stray spaces do not count, nor does punctuation if only one column then fits.

    Examples
    --------
    >>> find_column(pd.DataFrame(columns=["ER Status"]), "er_status", option="--outcome")
    'ER Status'
    """
    for key in (str, fold, _words, lambda text: _words(GDC_TABLE.sub("", _POSITION.sub("", text)))):
        found = [column for column in frame.columns if key(str(column)) == key(str(name))]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"{option} '{name}' fits several columns: {quoted(found)}.\nSpell it exactly.")
    if frame.index.name is not None and fold(str(frame.index.name)) == fold(str(name)):
        raise InputError(
            f"{option} names '{frame.index.name}', which holds the sample ids.\n"
            "Name another column, or choose other ids with --id."
        )
    columns = quoted(frame.columns, 40) if len(frame.columns) else "none but the ids"
    raise InputError(
        f"{option} names '{name}', but the sheet has no such column.\nIts columns are: {columns}."
    )


def _words(name: str) -> str:
    """A name without what parts its words. A last sign stays, for ER+ is not ER-."""
    return re.sub(r"[ _.()\[\]]|-(?=\w)", "", fold(name))


@dataclass
class Records:
    """Cells as text, indexed by line number. ``id_column`` is the format's own choice, if it has one."""

    name: str
    frame: pd.DataFrame
    delimiter: str = ","
    notes: list[Notice] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    id_column: str | None = None
    labels: dict[str, str] = field(default_factory=dict)  # what the file calls its columns, by name

    def __post_init__(self) -> None:
        limits.check_count(self.name, len(self.frame), limits.MAX_SAMPLES, "rows")
        names = list(self.frame.columns)
        numbering = [j for j in range(min(2, len(names))) if is_row_numbers(names[j], self._cells(j))]
        places = defaultdict(list)
        for j, name in enumerate(names):
            places[name].append(j)
        for j in places.pop("", ()):
            names[j] = f"column {j + 1}"
        if repeated := {name: same for name, same in places.items() if len(same) > 1}:
            message = (
                f"{file_name(self.name)} has several columns called {quoted(repeated)}. They are told apart "
                "by their positions."
            )
            self.notes.append(Notice("duplicate_columns", message))
        for name, same in repeated.items():
            # If they differ, the bare name must mean none of them.
            agree = all(self._cells(j) == self._cells(same[0]) for j in same)
            for j in same[1:] if agree or name == self.id_column else same:
                names[j] = f"{name} (column {j + 1})"
        self.frame = self.frame.set_axis(names, axis=1)
        self._numbering = {names[j] for j in numbering}

    def _cells(self, position: int) -> list[str]:
        return self.frame.iloc[:, position].tolist()

    def possible_ids(self, id_column: str | None) -> dict[str, list[str]]:
        """The columns that could hold the sample ids, the likeliest first."""
        if id_column is not None:
            column = find_column(self.frame, id_column, option="--id")
            return {column: whole_ids(self.frame[column])}
        default = self._default_id()
        columns = {name: whole_ids(self.frame[name]) for name in [default, *self.frame.columns[:500]]}
        return {name: ids for name, ids in columns.items() if name == default or _distinct(ids, 0.8)}

    def _default_id(self) -> str:
        names = list(self.frame.columns)
        if self.id_column:
            return self.id_column
        for name in names:
            if letters(name) == "sampleid":
                return name
        first = self._cells(0)
        if names[0] in self._numbering and len(names) > 1:
            second = self._cells(1)
            if names_ids(names[1]) or (
                _distinct(second, 0.9) and any(to_number(c) is None for c in second if c)
            ):
                return names[1]
        if not names_ids(names[0]) and not _distinct(first, 0.8):
            named = [name for name in names if names_ids(name) and _distinct(self.frame[name].tolist(), 1)]
            return named[0] if len(named) == 1 else names[0]
        return names[0]

    def choose_id(self, id_column: str | None, known_ids: Collection[str] | None) -> str:
        """The named column, else the one that matches the known ids, else the first."""
        columns = self.possible_ids(id_column)
        known = loose(known_ids or ())
        shared = {name: len(loose(ids) & known) for name, ids in columns.items()} if known else {}
        most = max(shared.values(), default=0)
        if not most:
            return next(iter(columns))
        rivals = [name for name, count in shared.items() if count >= 0.8 * most]
        rivals = [name for name in rivals if name not in self._numbering] or rivals
        exact = {name: len(set(columns[name]).intersection(known_ids or ())) for name in rivals}
        rivals = [name for name in rivals if exact[name] >= 0.8 * max(exact.values())]
        rivals = [name for name in rivals if letters(name) == "sampleid"] or rivals
        if any(columns[name] != columns[rivals[0]] for name in rivals):
            raise InputError(
                f"Several columns of {self.name} match the matrix's sample ids: {quoted(rivals)}.\n"
                "Name the right one with --id."
            )
        return rivals[0]

    def id_notes(self, column: str, id_column: str | None) -> list[Notice]:
        """Say so if the samples were joined by a column that the user may not expect."""
        numbering = column in self._numbering
        if id_column is not None or (column == self._default_id() and not numbering):
            return []
        what = "the row numbers in" if numbering else "the ids in"
        file = file_name(self.name)
        message = f"The samples were matched by {what} '{column}' of {file}. --id names another column."
        return [Notice("id_column", message)]

    def by_id(self, column: str) -> pd.DataFrame:
        """The other columns, indexed by the ids in ``column``."""
        ids = pd.Series(whole_ids(self.frame[column]), self.frame.index, dtype=object)
        if (ids == "").all():
            raise InputError(f"The id column '{column}' of {self.name} is empty.\nName another with --id.")
        if unnamed := list(ids.index[ids == ""]):
            message = (
                f"{counted(len(unnamed), 'row')} of {file_name(self.name)} had no '{column}' and could not "
                f"be used: line {name_some(unnamed)}. If they are samples, give them ids."
            )
            self.notes.append(Notice("rows_set_aside", message))
        ids = ids[ids != ""]
        if repeated := sorted(set(ids[ids.duplicated()])):
            raise InputError(
                f"The column '{column}' of {self.name} has {counted(len(repeated), 'id')} more than once: "
                f"{quoted(repeated)}.\nKeep one row for each sample, or name the right id column with --id."
            )
        return self.beside(column).loc[ids.index].set_axis(pd.Index(ids.tolist(), name=column))

    def beside(self, column: str) -> pd.DataFrame:
        """The other columns, without the unnamed row numbers that R and pandas write."""
        return self.frame.drop(columns=list({column} | self._numbering & {"column 1", "column 2"}))


def _distinct(cells: list[str], share: float) -> bool:
    filled = [cell for cell in cells if cell]
    return bool(filled) and len(set(filled)) >= share * len(filled)
