"""Delimited text, and what it shares with workbooks: a table may be a matrix, a sheet or a list."""

from collections.abc import Callable
from dataclasses import replace

from cohortsplit.readers import limits
from cohortsplit.readers.files import Format, Source
from cohortsplit.readers.matrix.layout import read_plain_table
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.delimited import CONTENT, no_rows, read_delimited
from cohortsplit.readers.text.grid import Table, empty
from cohortsplit.readers.text.row_names import settle_sheet_header


def table_format(
    kind: str,
    table: Callable[[Source, Request], Table],
    rows: Callable[[Source], tuple[list[str], str | None]],
    *options: str,
    magic: bytes | None = None,
    head: str | None = None,
) -> Format:
    """A format whose content is rows of text."""
    return Format(
        kind,
        magic,
        head=head,
        matrix=lambda source, request: read_plain_table(table(source, request), request),
        sheet=lambda source, request: _records(table(source, replace(request, of_samples=True))),
        table=table,
        rows=rows,
        options=("header_row", "count_column", *options),
    )


def read_table(source: Source, request: Request) -> Table:
    if request.of_samples:
        limits.check_filled_lines(source.name, sum(map(bool, map(CONTENT.search, source.lines))))
    return read_delimited(source.name, source.lines, None, request.header_row, request.header_flag)


def read_rows(source: Source) -> tuple[list[str], None]:
    return source.lines, None


def _records(table: Table) -> Records:
    if not table.rows:
        raise no_rows(table)
    limits.check_sheet(table.name, len(table.rows), len(table.header), sum(map(bool, table.header)))
    settle_sheet_header(table)
    frame = table.to_frame()
    if frame.empty:
        raise empty(table.name)
    return Records(table.name, frame, table.delimiter, table.notes, table.warnings)
