"""GCT 1.2 and 1.3: a line of dimensions, then genes in rows. Version 1.3 annotates its samples."""

import re

import pandas as pd

from cohortsplit.errors import InputError
from cohortsplit.readers import limits
from cohortsplit.readers.files import Source
from cohortsplit.readers.matrix.profiles import Profiles, genes_in_rows
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import clean
from cohortsplit.readers.text.delimited import filled_rows, find_delimiter
from cohortsplit.readers.text.grid import Table, cells_of


def read_gct(source: Source, request: Request) -> Profiles:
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
    header = cells_of(rows[2][1], delimiter)
    while header and not header[-1]:
        header.pop()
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
    if fields:
        # -666 is this format's own word for a missing annotation.
        values = {cells[0]: ["" if cells[j] == "-666" else cells[j] for j in columns] for cells in fields}
        profiles.annotations = pd.DataFrame(values, profiles.samples, dtype=object)
    return profiles


def read_gct_samples(source: Source, request: Request) -> Records:
    return read_gct(source, request).own_records()
