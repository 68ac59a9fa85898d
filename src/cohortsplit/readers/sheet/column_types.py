"""Give each column of a sheet its type, and one spelling to each of its levels."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cohortsplit.errors import Notice, counted, naming
from cohortsplit.readers.text.cells import NO_ANSWER, SPREADSHEET_ERRORS, as_text, fold, is_missing, quoted
from cohortsplit.readers.text.dates import FIRST_YEAR, date_readings, lacks_century
from cohortsplit.readers.text.numbers import has_ambiguous, proven_mark, settle_mark, to_number

_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")  # a number would lose its zeros or its last digits
_DASHES = str.maketrans("\u2010\u2011\u2013\u2212", "----")
_QUANTITY = re.compile(
    r"(.*\d) ?(%|[cmµμ]m[23²³]?|[kmµμn]?g|ml|y|yo|yrs?|years?|mo|months?|wks?|weeks?|d|days?|h|hrs?|hours?)"
    r"|(.*\d) ([^\W\d][^\s,;]{0,11}(?: old)?)"
)
_MANY = 6  # distinct numbers that make a column a measurement; grades 1 to 4 and "unknown" are levels


def level_key(level: str) -> str:
    """What the spellings of one level share."""
    key = re.sub(r"(?<=\w) (?=[-+]+$)", "", fold(level).translate(_DASHES))
    return re.sub(r"^(-?[0-9]+)[.,]0+$|(?<=[^\W\d])\.$", r"\1", key)


@dataclass
class Typist:
    """Types the columns of one file, and keeps what it has to say about them."""

    name: str
    delimiter: str
    decimal: str | None
    notes: list[Notice] = field(default_factory=list)

    def convert(self, frame: pd.DataFrame, *, as_levels: Collection[str | None] = ()) -> pd.DataFrame:
        cells = {name: self._present(frame[name]) for name in frame.columns}
        numeric = {
            name: found for name in cells if name not in as_levels and (found := _numerals(cells[name]))
        }
        proven = {
            name: {proven_mark(cell) for cell in found.values()} - {None} for name, found in numeric.items()
        }
        columns = {}
        for name in frame.columns:
            if name in numeric:
                marks = proven[name] or set().union(*proven.values())
                columns[name] = self._numbers(frame[name], numeric[name], marks)
            elif name in as_levels or (dates := self._dates(frame[name], cells[name])) is None:
                columns[name] = self.levels(frame[name])
                if name not in as_levels:
                    self._warn_of_stray_text(frame[name], cells[name])
            else:
                columns[name] = dates
        return pd.DataFrame(columns, index=frame.index)

    def _present(self, column: pd.Series) -> set[str]:
        cells = {cell for cell in set(column) if not is_missing(cell)}
        errors = {cell for cell in cells if cell.lower() in SPREADSHEET_ERRORS}
        self._note_missing(column, errors)
        return cells - errors

    def _note_missing(self, column: pd.Series, words: set[str]) -> None:
        if words:
            message = f"In '{column.name}', {quoted(sorted(words))} counts as missing."
            self.notes.append(Notice("read_as_missing", message))

    def levels(self, column: pd.Series) -> pd.Series:
        """Text with NaN for the missing. Of a level's spellings the commonest wins, then the least."""
        spellings = defaultdict(list)
        for cell, count in Counter(column).items():
            if not is_missing(cell) and cell.lower() not in SPREADSHEET_ERRORS:
                spellings[level_key(cell)].append((-count, cell))
        chosen: dict[str, str] = {}
        merged = []
        for key, found in sorted(spellings.items()):
            cells = [cell for _, cell in sorted(found)]
            level = key if re.fullmatch(r"-?[0-9]+", key) else " ".join(cells[0].split())
            chosen |= dict.fromkeys(cells, level)
            if len(cells) > 1:
                merged.append(f"{quoted(cell for cell in cells if cell != level)} as '{level}'")
        if merged:
            message = f"In '{column.name}', spellings of one level were merged.{naming(merged, 'Merged')}"
            self.notes.append(Notice("levels_merged", message))
        return pd.Series([chosen.get(cell, np.nan) for cell in column], column.index, object, column.name)

    def _numbers(self, column: pd.Series, numerals: dict[str, str], proven: set[str | None]) -> pd.Series:
        mark = next(iter(proven)) if len(proven) == 1 else "."
        if len(proven) != 1 and has_ambiguous(numerals.values()):
            cells = [numerals[cell] for cell in column if cell in numerals]
            where = f"The column '{column.name}' of {self.name}"
            mark = settle_mark(cells, delimiter=self.delimiter, decimal=self.decimal, where=where)
        self._note_missing(column, {cell for cell in set(column) if cell.lower() in NO_ANSWER})
        if unit := next(
            (cell[len(text) :].strip() for cell, text in sorted(numerals.items()) if cell != text), ""
        ):
            message = f"'{column.name}' is read as numbers, without the unit '{unit}'."
            self.notes.append(Notice("unit_dropped", message))
        numbers = {cell: to_number(text, ".," if mark == "." else ",.") for cell, text in numerals.items()}
        values = np.array([numbers.get(cell) for cell in column], dtype=np.float64)
        whole = bool(((values == np.round(values)) & (np.abs(values) < 2**53)).all())
        return pd.Series(values.astype(np.int64) if whole else values, column.index)

    def _dates(self, column: pd.Series, cells: set[str]) -> pd.Series | None:
        words = {cell for cell in cells if cell.lower() in NO_ANSWER}
        cells = cells - words
        readings = date_readings(cells) if cells else []
        if len(readings) == 1:
            self._note_missing(column, words)
            if short := sorted(cell for cell in cells if lacks_century(cell, readings[0][cell])):
                message = (
                    f"The dates in '{column.name}' have no century, and are read as {FIRST_YEAR} to "
                    f"{FIRST_YEAR + 99}. If that is wrong, write the years in full."
                    + naming(short[:1], "For example")
                )
                self.notes.append(Notice("two_digit_years", message))
            return pd.Series([readings[0].get(cell) for cell in column], column.index, "datetime64[ns]")
        if readings:
            example = min(cell for cell in cells if readings[0][cell] != readings[1][cell])
            message = (
                f"The dates in '{column.name}' do not show whether the day or the month comes first, so each "
                "is kept as a level of its own. To use them as dates, write them as year-month-day."
                + naming([example], "For example")
            )
            self.notes.append(Notice("ambiguous_dates", message))
        return None

    def _warn_of_stray_text(self, column: pd.Series, cells: set[str]) -> None:
        units = Counter(_quantity(cell)[1] for cell in sorted(cells))
        usual = max(units, key=units.__getitem__, default="")
        words = {
            cell for cell in cells if _quantity(cell)[1] != usual or to_number(_quantity(cell)[0]) is None
        }
        if words and len(cells) - len(words) >= max(_MANY, 2 * len(words)):
            found = sorted(f"{quoted([cell])} ({sample})" for sample, cell in column.items() if cell in words)
            message = (
                f"'{column.name}' is mostly numbers, but is read as text because of "
                f"{counted(len(found), 'cell')}. To use it as a number, correct or empty them."
                + naming(found, "Cells")
            )
            self.notes.append(Notice("text_among_numbers", message))


def _quantity(cell: str) -> tuple[str, str]:
    """A cell's numeral and the unit typed beside it, if any."""
    match = _QUANTITY.fullmatch(cell) if len(cell) < 40 and not cell[-1].isdecimal() else None
    return (match[1] or match[3], fold(match[2] or match[4]).removesuffix("s")) if match else (cell, "")


def _numerals(cells: set[str]) -> dict[str, str]:
    """Each cell's numeral, if the column is one of numbers that all have the same unit or none."""
    words = {cell for cell in cells if cell.lower() in NO_ANSWER}
    quantities = {cell: _quantity(cell) for cell in cells - words}
    units = {unit for _, unit in quantities.values()}
    if len(units) > 1 or ((words or units - {"", "%"}) and len(quantities) < _MANY):
        return {}
    numerals = {cell: numeral for cell, (numeral, _) in quantities.items()}
    plain = all(to_number(text) is not None and not _CODE.fullmatch(text) for text in numerals.values())
    return numerals if plain else {}


def frame_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """A typed frame as a CSV file would hold it, so that every format follows the same rules."""
    cells = [[as_text(value) for value in frame.iloc[:, j].array] for j in range(frame.shape[1])]
    text = pd.DataFrame(dict(enumerate(cells)), index=range(1, len(frame) + 1), dtype=object)
    return text.set_axis([as_text(name) for name in frame.columns], axis=1)
