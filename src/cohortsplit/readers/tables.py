"""Small tables with fixed columns, lists of ids, and covariance matrices."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.errors import InputError
from cohortsplit.readers.cells import clean, fold, letters, quoted, whole_ids
from cohortsplit.readers.delimited import filled_rows, find_delimiter, read_delimited
from cohortsplit.readers.excel import read_excel
from cohortsplit.readers.files import FilePath, Source, load
from cohortsplit.readers.names import names_ids
from cohortsplit.readers.numbers import to_number
from cohortsplit.readers.table import UNIT, Table, cells_of
from cohortsplit.readers.values import read_values


def open_table(source: Source, sheet: str | None = None, *, optional_sheet: bool = False) -> Table:
    """The table in delimited text or in a workbook."""
    if source.format == "excel":
        return read_excel(source, sheet, optional=optional_sheet)
    if source.format != "delimited":
        raise InputError(
            f"{source.name} is in the {source.format.upper()} format, not a plain table.\n"
            "Check that it is the right file, or save it as CSV."
        )
    return read_delimited(source.name, source.lines)


def read_table(path: FilePath, *, required: Sequence[str]) -> pd.DataFrame:
    """Read a table as text, with lower-case column names and ``""`` for an empty cell.

    A required column may be spelled in any case and with any punctuation; it comes back as it was asked for.
    """
    table = open_table(load(path))
    frame = table.to_frame()
    wanted = {letters(name): name for name in required}
    names = [wanted.get(letters(name), fold(name)) for name in frame.columns]
    if absent := [name for name in required if name not in names]:
        raise InputError(
            f"{table.name} has no column {quoted(absent)}; its columns are {quoted(frame.columns, 20)}.\n"
            f"Give it a header with {', '.join(required)}."
        )
    if repeated := sorted({name for name in names if name and names.count(name) > 1}):
        raise InputError(f"{table.name} has several columns called {quoted(repeated)}.\nKeep one of each.")
    frame = frame.set_axis(names, axis=1).loc[:, [bool(name) for name in names]].reset_index(drop=True)
    return frame.assign(sample_id=whole_ids(frame["sample_id"])) if "sample_id" in names else frame


def _lines_of(source: Source) -> tuple[list[str], str | None]:
    """The lines of a file that may have no header, and their separator if it is known."""
    if source.format == "delimited":
        return source.lines, None
    table = open_table(source)
    return [UNIT.join(table.header), *(text for _, text in table.rows)], UNIT


def read_id_list(path: FilePath) -> list[str]:
    """Read sample ids, one a line, in their order and without repeats. A first line ``sample_id`` is skipped."""
    lines, _ = _lines_of(load(path))
    ids = []
    for _, text in filled_rows(lines):
        text = text.strip(" \t,;" + UNIT)
        ids.append(
            cells_of(text, ",")[0] if text.startswith('"') and len(cells_of(text, ",")) == 1 else clean(text)
        )
    if ids and names_ids(ids[0]):
        del ids[0]
    return list(dict.fromkeys(whole_ids(filter(None, ids))))


def read_covariance(path: FilePath) -> NDArray[np.float64]:
    """Read a square matrix of numbers, with or without the genes' names above and beside it."""
    source = load(path)
    lines, delimiter = _lines_of(source)
    rows = [row for row in filled_rows(lines) if not row[1].startswith("#")]
    if not rows:
        raise InputError(f"{source.name} is empty.\nExport or copy it again.")
    delimiter = delimiter or find_delimiter(rows)
    last = cells_of(rows[-1][1], delimiter)
    filled = [j for j, cell in enumerate(last) if cell] or [0]
    while len(rows) > 1 and sum(map(bool, cells_of(rows[0][1], delimiter))) < len(filled) - 1:
        del rows[0]  # a title
    top = cells_of(rows[0][1], delimiter)
    words = (
        len(top) < len(last)
        or any(to_number(top[j]) is None for j in filled[1:] or filled)
        or not top[filled[0]]
    )
    body = rows[1:] if words or len(rows) == len(filled) + 1 else rows
    named = to_number(last[filled[0]]) is None or (words and len(filled) == len(body) + 1)
    columns = range(filled[0] + named, filled[-1] + 1)
    if len(body) != len(columns) or not body:
        raise InputError(
            f"{source.name} has {len(body):,} rows and {len(columns):,} columns of numbers, but a covariance "
            "matrix is square.\nGive it one row and one column for each gene."
        )
    table = Table(source.name, [""] * len(last), body, delimiter)
    if named and words:
        (labels,) = table.columns([filled[0]])
        heads = [cell for cell in top if cell][-len(labels) :]
        if heads != labels and sorted(heads) == sorted(labels):
            table.rows = [body[labels.index(name)] for name in heads]
    values = read_values(table, columns, lambda i, j: f"row {i + 1}, column {j + 1}", None)
    if np.isnan(values).any():
        i, j = np.argwhere(np.isnan(values))[0] + 1
        raise InputError(f"{source.name} has no value in row {i}, column {j}.\nFill in every covariance.")
    return values
