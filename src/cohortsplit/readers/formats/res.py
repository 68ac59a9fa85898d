"""GenePattern's RES: genes in rows, and a detection call after each sample's value."""

from cohortsplit.errors import InputError, Notice
from cohortsplit.readers.files import Source
from cohortsplit.readers.matrix.profiles import Profiles, genes_in_rows
from cohortsplit.readers.request import Request
from cohortsplit.readers.text.cells import file_name
from cohortsplit.readers.text.delimited import filled_rows
from cohortsplit.readers.text.grid import Table, cells_of


def read_res(source: Source, request: Request) -> Profiles:
    start = next(i for i, line in enumerate(source.lines) if line.strip())
    header = cells_of(source.lines[start], "\t")
    while not header[-1]:
        header.pop()
    table = Table(source.name, [*header, ""], filled_rows(source.lines[start + 3 :], start + 4), "\t")
    stated = source.lines[start + 2].strip()
    if stated.lstrip("0") != str(len(table.rows)):
        raise InputError(
            f"{source.name} says that it has {stated[:20] or 'no'} genes, but it has {len(table.rows)}.\n"
            "Copy it again if it is cut short, or correct its third line."
        )
    profiles = genes_in_rows(table, 1, range(2, len(header), 2), request.decimal)
    message = f"The descriptions and detection calls of {file_name(source.name)} were set aside."
    profiles.notes.append(Notice("columns_set_aside", message))
    return profiles
