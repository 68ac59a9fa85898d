"""A covariance matrix of genes, with or without their names."""

import numpy as np
from numpy.typing import NDArray

from cohortsplit.errors import InputError
from cohortsplit.readers.files import Input
from cohortsplit.readers.formats.known import load
from cohortsplit.readers.lists import plain_rows
from cohortsplit.readers.text.cells import fold, is_missing
from cohortsplit.readers.text.delimited import read_delimited
from cohortsplit.readers.text.grid import Row, Table, cells_of
from cohortsplit.readers.text.numbers import mostly_numbers, to_number
from cohortsplit.readers.text.values import read_values


def read_covariance(path: Input) -> NDArray[np.float64]:
    """Read a square matrix of numbers. If both its rows and columns are named, they are matched by name."""
    source = load(path)
    rows, delimiter = plain_rows(source)
    width = len(cells_of(rows[-1][1], delimiter))
    padding = " \t,;" + delimiter
    while len(rows) > 1 and 2 * len(cells_of(rows[0][1].strip(padding), delimiter)) < min(width, 4):
        del rows[0]  # a title
    if _has_header(rows, delimiter):
        table = read_delimited(source.name, rows, delimiter)
    else:
        table = Table(source.name, [""] * width, rows, delimiter)
    columns = _square_columns(table)
    values = read_values(table, columns, lambda i, j: f"row {i + 1}, column {j + 1}", None)
    if np.isnan(values).any():
        i, j = np.argwhere(np.isnan(values))[0] + 1
        raise InputError(f"{source.name} has no value in row {i}, column {j}.\nFill in every covariance.")
    return values


def _has_header(rows: list[Row], delimiter: str) -> bool:
    """Numbers are a header if they count the columns, or name the rows too, as Entrez ids do."""
    top = [cell for cell in cells_of(rows[0][1], delimiter) if cell]
    side = [next(filter(None, cells_of(text[:200], delimiter)), "") for _, text in rows[1:]]
    counting = any(top == [str(first + j) for j in range(len(top))] for first in (0, 1))
    alike = top == side and all(map(str.isdecimal, top)) and len(set(top)) == len(top) > 1
    return not mostly_numbers(top) or alike or (counting and len(rows) > len(top))


def _square_columns(table: Table) -> list[int]:
    """The columns of numbers, in the order of the rows."""
    table.require_rows()
    used, cells = (
        table.used(),
        [[cell.strip() for cell in column] for column in zip(*table.probe(), strict=True)],
    )
    text = [j for j in used if not all(map(is_missing, cells[j])) and set(map(to_number, cells[j])) == {None}]
    if not text and any(table.header) and len(used) == len(table.rows) + 1:
        text = used[:1] if all(map(str.isdecimal, cells[used[0]])) else []  # such as Entrez ids
    columns = [j for j in used if j not in text]
    if len(columns) != len(table.rows) or not columns:
        raise InputError(
            f"{table.name} has {len(table.rows):,} rows and {len(columns):,} columns of numbers, but a "
            "covariance matrix is square.\nGive it one row and one column for each gene."
        )
    heads = {fold(table.header[j]): j for j in columns}
    for labels in table.columns(text):
        if sorted(map(fold, labels)) == sorted(heads):
            return [heads[fold(label)] for label in labels]
    return columns
