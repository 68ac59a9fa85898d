"""Excel workbooks, xlsx and xls. A worksheet becomes rows of text, which then follow the rules for CSV."""

import io
import re
import zipfile
from collections.abc import Callable
from functools import partial

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cohortsplit.errors import InputError, Notice, counted
from cohortsplit.readers import limits
from cohortsplit.readers.files import Source, damage_reported
from cohortsplit.readers.formats.excel_errors import column_number, failed_cells, name_failed, worksheet_xml
from cohortsplit.readers.request import Request
from cohortsplit.readers.text.cells import as_text, file_name, fold, quoted
from cohortsplit.readers.text.delimited import read_delimited
from cohortsplit.readers.text.grid import UNIT, Table, empty

_FILLED_CELL = re.compile(rb"""r=["']([A-Z]{1,7})([0-9]{1,12})["'][^<>/]{0,200}>""")


Span = tuple[range, range]  # the rows and columns of a merged cell, as positions in the grid


def read_table(source: Source, request: Request) -> Table:
    """Read the named worksheet, or the only table."""
    grid, spans, notes = _worksheet(source, request)
    # Filled to the right, a title or a footnote would look like a row of the table.
    left = min((next(j for j, cell in enumerate(row) if cell) for row in grid if any(row)), default=0)
    spans = [(rows, columns) for rows, columns in spans if len(columns) == 1 or columns[0] > left]
    _fill(grid, [(rows, columns[:1]) for rows, columns in spans])
    lines = list(map(UNIT.join, grid))
    table = read_delimited(source.name, lines, UNIT, request.header_row, request.header_flag)
    header = table.header_row[0]
    lowest = max((rows.stop for rows, _ in spans if rows.start < header <= rows.stop), default=header)
    if lowest > header and request.header_row is None:  # a header of two rows, merged where it has one name
        table = read_delimited(source.name, lines, UNIT, lowest, request.header_flag)
    kept = {number for number, _ in table.rows}
    if below := [(rows, columns) for rows, columns in spans if rows.start + 1 in kept]:
        _fill(grid, below)
        table.rows = [(number, UNIT.join(grid[number - 1])) for number, _ in table.rows]
        cells = counted(len(below), "merged cell")
        message = f"The value of {cells} in {file_name(source.name)} fills its whole range."
        notes.append(Notice("merged_cells", message))
    table.notes[:0] = notes
    return table


def read_rows(source: Source) -> tuple[list[str], str]:
    return list(map(UNIT.join, _worksheet(source, Request())[0])), UNIT


def _worksheet(source: Source, request: Request) -> tuple[list[list[str]], list[Span], list[Notice]]:
    """A worksheet's cells as text from its first row on, its merged cells, and what is to be said of it."""
    with damage_reported(source.name, "an Excel workbook"):
        data = source.data()
        if data.startswith(b"PK"):
            _check_archive(source.name, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        worksheet = _choose(
            source.name, book, partial(_load, source.name, book, data), request.sheet, request.optional_sheet
        )
        cells = worksheet.to_python()
        if request.of_samples:
            limits.check_filled_lines(source.name, sum(row.count("") < len(row) for row in cells))
        top, left = worksheet.start or (0, 0)
        grid: list[list[str]] = [[] for _ in range(top)]
        grid += [[""] * len(row) if row.count("") == len(row) else list(map(as_text, row)) for row in cells]
        spans = [
            (range(i, min(last_i + 1, len(grid))), range(j - left, min(last_j + 1 - left, len(grid[i]))))
            for (i, j), (last_i, last_j) in worksheet.merged_cell_ranges or ()
            if top <= i < len(grid) and 0 <= j - left < len(grid[i])
        ]
        covered = sum(len(rows) * len(columns) for rows, columns in spans)
        limits.check_count(source.name, covered, limits.MAX_WORKSHEET_CELLS, "merged cells")
        failed = failed_cells(worksheet_xml(data, worksheet.name))
    for cell in failed:
        if cell.error and cell.row < len(grid) and 0 <= cell.column - left < len(grid[cell.row]):
            grid[cell.row][cell.column - left] = cell.error
    note = Notice("worksheet", f"The worksheet '{worksheet.name}' of {file_name(source.name)} was read.")
    return grid, spans, [note] * (len(book.sheet_names) > 1) + name_failed(source.name, failed)


def _fill(grid: list[list[str]], spans: list[Span]) -> None:
    for rows, columns in spans:
        value = grid[rows[0]][columns[0]]
        for i in rows:
            grid[i][columns.start : columns.stop] = [value] * len(columns)


def _choose(
    name: str, book: CalamineWorkbook, load: Callable[[str], CalamineSheet], sheet: str | None, optional: bool
) -> CalamineSheet:
    if sheet is not None:
        for key in (str, fold):
            for found in book.sheet_names:
                if key(found) == key(str(sheet)):
                    return load(found)
        if not optional:
            raise InputError(
                f"{name} has no worksheet '{sheet}'.\n"
                f"Name one of these with --sheet: {quoted(book.sheet_names, 20)}."
            )
    visible = [
        load(found.name)
        for found in book.sheets_metadata
        if found.typ == SheetTypeEnum.WorkSheet and found.visible == SheetVisibleEnum.Visible
    ]
    tables = [found for found in visible if found.height > 1 and found.width > 1]
    tables = tables or [found for found in visible if found.height]
    if not tables:
        raise empty(name)
    if len(tables) > 1:
        raise InputError(
            f"{name} has several worksheets with a table: {quoted((found.name for found in tables), 20)}.\n"
            "Name one with --sheet."
        )
    return tables[0]


def _check_archive(name: str, data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if not any(
            member.filename.startswith("xl/") or member.filename == "content.xml" for member in members
        ):
            raise InputError(
                f"{name} is a zip archive, not a workbook.\nUnpack it, and name the file inside."
            )
        limits.check_packing(name, len(data), sum(member.file_size for member in members))


def _load(name: str, book: CalamineWorkbook, data: bytes, sheet: str) -> CalamineSheet:
    """The library allots memory to every cell up to the last filled one, so an xlsx is measured first."""
    xml, n_rows, n_columns = worksheet_xml(data, sheet), 0, 0
    for start in range(0, len(xml), 2**22):
        if cells := _FILLED_CELL.findall(xml, start, start + 2**22 + 256):
            columns, rows = map(set, zip(*cells, strict=True))
            n_columns = max(n_columns, *(column_number(letters.decode()) for letters in columns))
            n_rows = max(n_rows, *map(int, rows))
            _check_area(name, sheet, n_rows, n_columns, len(xml))
    found = book.get_sheet_by_name(sheet)
    if not xml:
        _check_area(name, sheet, found.height, found.width, 20 * len(data))
    return found


def _check_area(name: str, sheet: str, n_rows: int, n_columns: int, n_bytes: int) -> None:
    limits.check_count(name, n_rows * n_columns, limits.MAX_WORKSHEET_CELLS, "cells in a worksheet")
    if n_rows * n_columns > max(limits.ALWAYS_LAID_OUT, n_bytes):
        raise InputError(
            f"The worksheet '{sheet}' of {name} reaches to row {n_rows:,} and column {n_columns:,}, but is "
            "nearly empty.\nDelete the stray cells outside the table (Ctrl+End finds the last), or save it "
            "as CSV."
        )
    limits.check_memory(name, 100 * n_rows * n_columns)
