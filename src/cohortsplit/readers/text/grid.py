"""A table of text whose rows are cut into cells only when they are needed."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import pandas as pd

from cohortsplit.errors import InputError, Notice, counted
from cohortsplit.readers import limits
from cohortsplit.readers.text.cells import clean, file_name
from cohortsplit.readers.text.names import names_detail, names_ids

# Joins the cells of a workbook. No cleaned cell holds it, so nothing is quoted.
UNIT = "\x1f"
MOST_LEFT_CELLS = 16  # that are worth cutting off a row by a pattern

Row = tuple[int, str]  # the line's number in the file, and its text


def split(text: str, delimiter: str) -> list[str]:
    """The raw cells of one row."""
    if delimiter == UNIT or '"' not in text:
        return text.split() if delimiter == " " else text.split(delimiter)
    text = text.strip() if delimiter == " " else text
    try:
        return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # a quote that is never closed
        return text.split(delimiter)


def cells_of(text: str, delimiter: str) -> list[str]:
    return [clean(cell) for cell in split(text, delimiter)]


@cache
def left_pattern(delimiter: str, count: int) -> re.Pattern[str]:
    """Matches a row's first cells and the separator after each, where that takes no full parse."""
    if delimiter == " ":
        return re.compile(r' *("[^"]*"|[^"\s]+) +' * count)
    quoted = "" if delimiter == UNIT else '"[^"]*"|'
    return re.compile(rf'({quoted}[^"{delimiter}]*)[{delimiter}]' * count)


@dataclass
class Table:
    """A header and the rows below it."""

    name: str
    header: list[str]
    rows: list[Row]
    delimiter: str
    notes: list[Notice] = field(default_factory=list)
    header_row: Row = (0, "")  # as the file has it
    beside_header: list[int] = field(default_factory=list)  # lines of group names or units, set aside

    def cells(self, row: Row, *, needed: int = 0) -> list[str]:
        """A row's raw cells, as many as the header has. Fewer than ``needed`` is an error."""
        cells, width = split(row[1], self.delimiter), len(self.header)
        if len(cells) < needed or any(clean(cell) for cell in cells[width:]):
            raise InputError(
                f"Line {row[0]:,} of {self.name} has {counted(len(cells), 'cell')}, but the header has "
                f"{max(needed, width):,}.\nCheck that the file is whole, and that any cell which holds the "
                "separator is in quotes."
            )
        return cells[:width] + [""] * (width - len(cells))

    def probe(self) -> list[list[str]]:
        """The raw cells of a few rows from all over the table."""
        count = max(8, min(200, 20_000 // max(1, len(self.header))))
        return [self.cells(row) for row in self.rows[:: max(1, len(self.rows) // count)]]

    def used(self) -> list[int]:
        """The columns that have a name, or a cell in the probe."""
        probe = self.probe()
        return [j for j, name in enumerate(self.header) if name or any(row[j].strip() for row in probe)]

    def columns(self, positions: Sequence[int]) -> list[list[str]]:
        """Whole columns as text. Those at the left are had without cutting up the rest of each row."""
        count = max(positions, default=-1) + 1
        pattern = left_pattern(self.delimiter, count) if count <= MOST_LEFT_CELLS else None
        columns: list[list[str]] = [[] for _ in positions]
        wanted = list(zip(columns, positions, strict=True))
        for row in self.rows:
            if start := pattern and pattern.match(row[1]):
                for column, position in wanted:
                    column.append(clean(start[position + 1].strip('"')))
            else:
                cells = self.cells(row)
                for column, position in wanted:
                    column.append(clean(cells[position]))
        return columns

    def require_rows(self) -> None:
        if not self.rows:
            raise InputError(
                f"{self.name} has a header of {counted(len(self.header), 'column')} and no rows.\n"
                "Export or copy it again."
            )

    def unnamed_last(self) -> int | None:
        """The column after the last name, if this may be R's short header with a separator at its end."""
        header = self.header
        if header[-1] or not header[0] or names_ids(header[0]) or names_detail(header[0]):
            return None
        last = header.index("")
        return None if any(header[last:]) else last

    def shift_header(self, width: int) -> None:
        """Move the names one column to the right, since R gives the column of row names none."""
        self.header = ["", *self.header][:width]
        file = file_name(self.name)
        message = f"The header of {file} is one cell short, so the first column holds the row names."
        self.notes.append(Notice("row_names", message))

    def to_frame(self) -> pd.DataFrame:
        """Every cell as text, indexed by line number. Unnamed empty columns are left out."""
        limits.check_table(self.name, len(self.rows), len(self.header), sum(map(bool, self.header)))
        # Where spaces separate the cells, a short row does not say which cell is absent.
        needed = len(self.header) if self.delimiter == " " else 0
        cells = [[clean(cell) for cell in self.cells(row, needed=needed)] for row in self.rows]
        frame = pd.DataFrame(cells, [number for number, _ in self.rows], self.header, dtype=object)
        return frame.loc[:, (frame.columns != "") | (frame.to_numpy() != "").any(axis=0)]


def empty(name: str) -> InputError:
    return InputError(f"{name} is empty.\nExport or copy it again.")


def left_cells(text: str, delimiter: str) -> list[str]:
    """The first 40 cells of a row, which show its kind however wide the table is."""
    return [clean(cell) for cell in split(text[:20_000], delimiter)[:40]]
