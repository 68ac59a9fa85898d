"""Plain tables in text or in a workbook: those with fixed columns, and lists of ids."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from cohortsplit.errors import InputError
from cohortsplit.readers.files import Input, Source
from cohortsplit.readers.formats.known import load
from cohortsplit.readers.request import Request
from cohortsplit.readers.text.cells import fold, letters, quoted, whole_ids
from cohortsplit.readers.text.delimited import filled_rows, find_delimiter
from cohortsplit.readers.text.grid import Row, Table, cells_of, empty
from cohortsplit.readers.text.names import names_ids

_COMMENT = re.compile(r'"?#[ #]')


def open_table(source: Source) -> Table:
    """The table in delimited text or in a workbook."""
    if source.format.table is None:
        raise _not_plain(source)
    return source.format.table(source, Request(header_flag=""))


def _not_plain(source: Source) -> InputError:
    return InputError(
        f"{source.name} is {source.format.kind}, not a plain table.\n"
        "Check that it is the right file, or save it as CSV."
    )


def read_table(path: Input, *, required: Sequence[str]) -> pd.DataFrame:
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
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"{table.name} has several columns called {quoted(repeated)}.\nKeep one of each.")
    frame = frame.set_axis(names, axis=1).loc[:, [bool(name) for name in names]].reset_index(drop=True)
    return frame.assign(sample_id=whole_ids(frame["sample_id"])) if "sample_id" in names else frame


def plain_rows(source: Source) -> tuple[list[Row], str]:
    """The rows of a file that may have no header, without comments, and their separator."""
    if source.format.rows is None:
        raise _not_plain(source)
    lines, delimiter = source.format.rows(source)
    rows = [row for row in filled_rows(lines) if not _COMMENT.match(row[1])]
    if not rows:
        raise empty(source.name)
    return rows, delimiter or find_delimiter(rows)


def read_id_list(path: Input) -> list[str]:
    """Read sample ids in their order and without repeats: one a line, or a table's column ``sample_id``."""
    source = load(path)
    rows, delimiter = plain_rows(source)
    if delimiter == " " and not rows[-1][1].startswith('"'):
        delimiter = "\t"  # Outside quotes, a space is part of the id.
    grid = [cells_of(text, delimiter) for _, text in rows]
    for i, cells in enumerate(grid[:20]):
        named = [j for j, cell in enumerate(cells) if names_ids(cell) or (cell == "x" and i == 0)]  # R's x
        if named:
            j = next((j for j in named if letters(cells[j]).startswith("sample")), named[0])
            ids = [
                row[j + (len(row) == len(cells) + 1 and row[-1] != "")]
                for row in grid[i + 1 :]
                if j < len(row)
            ]
            break
    else:
        filled = [[cell for cell in cells if cell] for cells in grid]
        if len(grid) > 1 and (
            wide := [row for row, cells in zip(rows, filled, strict=True) if len(cells) > 1]
        ):
            raise InputError(
                f"Line {wide[0][0]:,} of {source.name} has several cells, and no column is sample_id.\n"
                "Write one id a line, or add a header."
            )
        ids = [cell for cells in filled for cell in cells]
    return list(dict.fromkeys(whole_ids(filter(None, ids))))
