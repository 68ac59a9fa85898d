"""A header that ends in a separator: R's header, one cell short, or a last column that has no name."""

import re

from cohortsplit.errors import InputError, Notice
from cohortsplit.outcomes.column_names import names_no_gene
from cohortsplit.readers.text.cells import file_name
from cohortsplit.readers.text.grid import Table
from cohortsplit.readers.text.names import names_detail, names_ids
from cohortsplit.readers.text.numbers import mostly_numbers


def settle_matrix_header(table: Table, first_is_known: bool) -> None:
    """Move the names one column to the right if the first is one of them, and not a corner cell."""
    last = _unnamed_last(table)
    if last is None or not mostly_numbers(row[last].strip() for row in table.probe()):
        return
    first, *others = table.header[:last]
    if not first_is_known and _shape(first) not in map(_shape, others):
        raise InputError(
            f"The last column of {table.name} has numbers but no name, so '{first[:60]}' may head the first "
            "column or, as R writes it, the second.\nIf it heads the second, remove the separator at the "
            "end of the header. If not, name the last column."
        )
    _shift(table)


def settle_sheet_header(table: Table) -> None:
    if (position := _unnamed_last(table)) is None:
        return
    ids, last = table.columns([0, position])
    if not all(last) or len(set(ids)) < len(ids):
        return
    if names_no_gene(table.header[0]):
        _shift(table)
        return
    message = (
        f"The last column of {file_name(table.name)} is full but has no name, so '{table.header[0][:60]}' "
        "may head the first column or the second. If each name belongs one column to the right, as R writes "
        "them, remove the separator at the end of the header. If not, name the last column."
    )
    table.warnings.append(Notice("unnamed_column", message, "stop"))


def _unnamed_last(table: Table) -> int | None:
    """The column after the last name, if all before it are named and the first name is no corner cell."""
    header = table.header
    if header[-1] or not header[0] or names_ids(header[0]) or names_detail(header[0]):
        return None
    last = header.index("")
    return None if any(header[last:]) else last


def _shape(name: str) -> str:
    """``GSM12_T`` and ``GSM7_N`` are both ``A0_A``."""
    return re.sub(r"\d+", "0", re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", name)))


def _shift(table: Table) -> None:
    table.header = ["", *table.header[:-1]]
    table.notes.append(row_names_note(table))


def row_names_note(table: Table) -> Notice:
    file = file_name(table.name)
    return Notice(
        "row_names", f"The header of {file} is one cell short, so the first column holds the row names."
    )
