"""Excel workbooks, xlsx and xls. A worksheet becomes rows of text, which then follow the rules for CSV."""

import io
import zipfile

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cohortsplit.errors import InputError, counted, name_some
from cohortsplit.readers import limits
from cohortsplit.readers.files import Source, damage_reported
from cohortsplit.readers.formats import xlsx
from cohortsplit.readers.request import Request
from cohortsplit.readers.text.cells import as_text, file_name, fold, quoted
from cohortsplit.readers.text.delimited import filled_rows, read_delimited
from cohortsplit.readers.text.grid import UNIT, Table, empty

Span = tuple[range, range]  # the rows and columns of a merged cell, as positions in the grid


def read_table(source: Source, request: Request) -> Table:
    """Read the named worksheet, or the only table."""
    grid, spans = _worksheet(source, request)
    # Filled to the right, a title or a footnote would look like a row of the table.
    left = min((next(j for j, cell in enumerate(row) if cell) for row in grid if any(row)), default=0)
    spans = [(rows, columns) for rows, columns in spans if len(columns) == 1 or columns[0] > left]
    _fill(grid, [(rows, columns[:1]) for rows, columns in spans])
    lines = filled_rows(list(map(UNIT.join, grid)))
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
        source.note(
            "merged_cells", f"The value of {cells} in {file_name(source.name)} fills its whole range."
        )
    return table


def read_rows(source: Source) -> tuple[list[str], str]:
    return list(map(UNIT.join, _worksheet(source, Request())[0])), UNIT


def _worksheet(source: Source, request: Request) -> tuple[list[list[str]], list[Span]]:
    """A worksheet's cells as text from its first row on, and its merged cells."""
    with damage_reported(source):
        worksheet, xml = _choose(source, request)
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
        failed = xlsx.failed_cells(xml)
        for place, error in failed.items():
            i, j = xlsx.position(place)
            if error and i < len(grid) and 0 <= j - left < len(grid[i]):
                grid[i][j - left] = error
    _name_failed(source, failed)
    return grid, spans


def _name_failed(source: Source, failed: dict[str, str]) -> None:
    file = file_name(source.name)
    # #N/A is Excel's way to say that a value is missing.
    if errors := name_some(
        f"{place} ({error})" for place, error in failed.items() if error not in ("", "#N/A")
    ):
        message = f"Formulas of {file} failed, so these cells have no value: {errors}. Correct them."
        source.note("read_as_missing", message)
    if blank := name_some(place for place, error in failed.items() if not error):
        message = (
            f"{file} has formulas with no stored value, which count as missing: {blank}. "
            "Open it in Excel and save it, so that they are computed."
        )
        source.note("read_as_missing", message)


def _fill(grid: list[list[str]], spans: list[Span]) -> None:
    for rows, columns in spans:
        value = grid[rows[0]][columns[0]]
        for i in rows:
            grid[i][columns.start : columns.stop] = [value] * len(columns)


def _choose(source: Source, request: Request) -> tuple[CalamineSheet, bytes]:
    """The named worksheet, or the only table, and its XML if it has any."""
    name, data = source.name, source.data()
    parts = xlsx.worksheet_parts(name, data) if data.startswith(b"PK") else {}
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def load(sheet: str) -> tuple[CalamineSheet, bytes]:
        """Each cell up to the last filled one takes memory. An xls has room for only 17 million."""
        xml = zipfile.ZipFile(io.BytesIO(data)).read(parts[sheet]) if parts else b""
        for extent in xlsx.extents(xml):
            _check_area(name, sheet, *extent, len(xml))
        found = book.get_sheet_by_name(sheet)
        _check_area(name, sheet, found.height, found.width, len(xml) or 20 * len(data))
        return found, xml

    named = [one for key in (str, fold) for one in book.sheet_names if key(one) == key(str(request.sheet))]
    if request.sheet is not None and named:
        tables = [load(named[0])]
    elif request.sheet is None or request.optional_sheet:
        visible = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
        loaded = [load(one.name) for one in book.sheets_metadata if (one.typ, one.visible) == visible]
        filled = [pair for pair in loaded if pair[0].height]
        tables = [pair for pair in filled if min(pair[0].height, pair[0].width) > 1] or filled
    else:
        raise InputError(
            f"{name} has no worksheet '{request.sheet}'.\n"
            f"Name one of these with --sheet: {quoted(book.sheet_names, 20)}."
        )
    if not tables:
        raise empty(name)
    if len(tables) > 1:
        raise InputError(
            f"{name} has several worksheets with a table: {quoted((one.name for one, _ in tables), 20)}.\n"
            "Name one with --sheet."
        )
    if len(book.sheet_names) > 1:
        source.note("worksheet", f"The worksheet '{tables[0][0].name}' of {file_name(name)} was read.")
    return tables[0]


def _check_area(name: str, sheet: str, n_rows: int, n_columns: int, n_bytes: int) -> None:
    limits.check_count(name, n_rows * n_columns, limits.MAX_WORKSHEET_CELLS, "cells in a worksheet")
    if n_rows * n_columns > max(limits.ALWAYS_LAID_OUT, n_bytes):
        raise InputError(
            f"The worksheet '{sheet}' of {name} reaches to row {n_rows:,} and column {n_columns:,}, but is "
            "nearly empty.\nDelete the stray cells outside the table (Ctrl+End finds the last), or save it "
            "as CSV."
        )
    limits.check_memory(name, 100 * n_rows * n_columns)
