"""GenePattern's GCT and RES, which state their size and then have genes in rows."""

import re

import pandas as pd

from cohortsplit.errors import InputError
from cohortsplit.readers import limits
from cohortsplit.readers.files import Source
from cohortsplit.readers.matrix.profiles import Profiles, genes_in_rows
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import clean, file_name
from cohortsplit.readers.text.delimited import filled_rows, find_delimiter
from cohortsplit.readers.text.grid import Table, cells_of

NO_ANNOTATION = ("-666", "-666.0")  # the word of GCT 1.3 and GCTX


def read_gct(source: Source, request: Request) -> Profiles:
    """Versions 1.2 and 1.3. The second annotates its samples."""
    name, rows = source.name, filled_rows(source.lines)
    annotated = "1.3" in rows[0][1]
    sizes = re.findall(r'[^\s,;"]+', rows[1][1]) if len(rows) > 2 else []
    if len(sizes) not in ((2, 4) if annotated else (2,)) or not all(
        re.fullmatch(r"[0-9]{1,15}", s) for s in sizes
    ):
        raise InputError(
            f"{name} is a GCT file, but its second line does not give its dimensions above a header.\n"
            "Export or copy it again."
        )
    n_genes, n_samples, n_details, n_annotations = [*map(int, sizes), 0 if annotated else 1, 0][:4]
    limits.check_shape(name, n_genes, n_samples)
    limits.check_samples(name, n_samples)
    limits.check_sheet(name, n_samples, n_annotations)
    delimiter = "\t" if "\t" in rows[2][1] else find_delimiter(rows[2:])
    header = _header(rows[2][1], delimiter)
    table = Table(name, header, rows[3 + n_annotations :], delimiter)
    columns = range(1 + n_details, len(header))
    if (len(table.rows), len(columns)) != (n_genes, n_samples):
        raise InputError(
            f"{name} says that it has {n_genes:,} genes and {n_samples:,} samples, but it has "
            f"{len(table.rows):,} and {len(columns):,}.\n"
            "Copy it again if it is cut short, or correct its second line."
        )
    profiles = genes_in_rows(table, 0, columns, request.decimal)
    fields = [[clean(cell) for cell in table.cells(row)] for row in rows[3 : 3 + n_annotations]]
    values = {cells[0]: ["" if cells[j] in NO_ANNOTATION else cells[j] for j in columns] for cells in fields}
    profiles.describe(pd.DataFrame(values, dtype=object))
    return profiles


def read_gct_samples(source: Source, request: Request) -> Records:
    return read_gct(source, request).own_records()


def read_res(source: Source, request: Request) -> Profiles:
    """A detection call follows each value."""
    start = next(i for i, line in enumerate(source.lines) if line.strip())
    header = _header(source.lines[start], "\t")
    table = Table(source.name, [*header, ""], filled_rows(source.lines[start + 3 :], start + 4), "\t")
    stated = source.lines[start + 2].strip()
    if stated.lstrip("0") != str(len(table.rows)):
        raise InputError(
            f"{source.name} says that it has {stated[:20] or 'no'} genes, but it has {len(table.rows)}.\n"
            "Copy it again if it is cut short, or correct its third line."
        )
    message = f"The descriptions and detection calls of {file_name(source.name)} were set aside."
    source.note("columns_set_aside", message)
    return genes_in_rows(table, 1, range(2, len(header), 2), request.decimal)


def _header(line: str, delimiter: str) -> list[str]:
    header = cells_of(line, delimiter)
    while header and not header[-1]:
        header.pop()
    return header
