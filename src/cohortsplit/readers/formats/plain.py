"""Delimited text, and what it shares with workbooks: a table may be a matrix, a sheet or a list."""

from collections.abc import Callable

from cohortsplit.errors import Notice
from cohortsplit.outcomes.column_names import names_no_gene
from cohortsplit.readers import limits
from cohortsplit.readers.files import Format, Source
from cohortsplit.readers.matrix.layout import read_plain_table
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import file_name
from cohortsplit.readers.text.delimited import CONTENT, filled_rows, read_delimited
from cohortsplit.readers.text.grid import Table, empty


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
        sheet=lambda source, request: _records(table(source, request)),
        table=table,
        rows=rows,
        options=("header_row", "count_column", *options),
    )


def read_table(source: Source, request: Request) -> Table:
    if request.of_samples:
        limits.check_filled_lines(source.name, sum(map(bool, map(CONTENT.search, source.lines))))
    return read_delimited(
        source.name, filled_rows(source.lines), None, request.header_row, request.header_flag
    )


def read_rows(source: Source) -> tuple[list[str], None]:
    return source.lines, None


def _records(table: Table) -> Records:
    table.require_rows()
    limits.check_sheet(table.name, len(table.rows), len(table.header), sum(map(bool, table.header)))
    warnings = _settle_short_header(table)
    frame = table.to_frame()
    if frame.empty:
        raise empty(table.name)
    return Records(table.name, frame, table.delimiter, table.notes, warnings)


def _settle_short_header(table: Table) -> list[Notice]:
    """A full last column with no name shows R's header, if the first name is a clinical variable's."""
    if (position := table.unnamed_last()) is None:
        return []
    ids, last = table.columns([0, position])
    if not all(last) or len(set(ids)) < len(ids):
        return []
    if names_no_gene(table.header[0]):
        table.shift_header(len(table.header))
        return []
    message = (
        f"The last column of {file_name(table.name)} is full but has no name, so '{table.header[0][:60]}' "
        "may head the first column or the second. If each name belongs one column to the right, as R writes "
        "them, remove the separator at the end of the header. If not, name the last column."
    )
    return [Notice("unnamed_column", message, "stop")]
