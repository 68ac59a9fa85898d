"""Turn the numeric part of a text table into an array, fast and to the last bit."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cohortsplit.errors import InputError, counted, name_some
from cohortsplit.readers import limits
from cohortsplit.readers.text.cells import clean, is_missing, quoted
from cohortsplit.readers.text.grid import UNIT, Row, Table
from cohortsplit.readers.text.numbers import has_ambiguous, proven_mark, settle_mark, to_number

_BLOCK = 80_000  # values parsed at a time
_GAPS = ["", "NA", "null", "NULL", "N/A", "#N/A"]

Place = Callable[[int, int], str]


def read_values(
    table: Table, columns: Sequence[int], place: Place, decimal: str | None
) -> NDArray[np.float64]:
    """The numbers in some columns, with NaN for the missing. ``place`` names a cell for an error."""
    limits.check_shape(table.name, len(table.rows), len(columns))
    values, wanted = np.empty((len(table.rows), len(columns))), np.array(columns)
    step, mark = max(1, _BLOCK // len(table.header)), ""
    for start in range(0, len(values), step):
        block = values[start : start + step]
        cells = _cut(table, table.rows[start : start + step], wanted)
        if not mark and (_holds(cells, b".") or _holds(cells, b",")):
            # The first rows show whether small whole numbers stand among such as 1.234.
            both = pa.concat_arrays([cells, _cut(table, table.rows[:step], wanted)]) if start else cells
            mark = _decimal_mark(table, both, decimal, alone=len(columns) == 1)
        numbers = _plain_numbers(cells, mark)
        if numbers is None or np.isinf(numbers).any():
            texts = [clean(cell) for cell in cells.to_pylist()]
            meaning = {
                cell: np.nan if is_missing(cell) else to_number(cell, mark or ".") for cell in set(texts)
            }
            if bad := [i for i, cell in enumerate(texts) if meaning[cell] is None]:
                found = [(texts[i], place(start + i // len(columns), i % len(columns))) for i in bad[:5]]
                raise not_numbers(table.name, found, len(bad))
            numbers = np.array([meaning[cell] for cell in texts])
        block[:] = numbers.reshape(block.shape)
    return values


def not_numbers(name: str, found: Sequence[tuple[str, str]], count: int) -> InputError:
    shown = name_some(f"{quoted([cell])} ({place})" for cell, place in found)
    more = " and more" if count > len(found) else ""
    advice = f"Correct {'them' if count > 1 else 'it'}, or write NA for a missing value."
    if all(to_number(cell) is not None for cell, _ in found):
        return InputError(
            f"{name} mixes decimal points and decimal commas: {shown}{more}.\nWrite all its numbers alike."
        )
    return InputError(
        f"{name} has {'values that are' if count > 1 else 'a value that is'} not a finite number: "
        f"{shown}{more}.\n{advice}"
    )


def no_values(name: str, n_rows: int) -> InputError:
    return InputError(
        f"{name} has {counted(n_rows, 'row')} but no column of numbers.\n"
        "Check that it is the expression matrix and not the sample sheet."
    )


def _cut(table: Table, rows: Sequence[Row], columns: NDArray[np.intp]) -> pa.Array:
    """The raw cells of some columns, row after row. Arrow cuts the rows that need no CSV parser."""
    delimiter, width, texts = table.delimiter, len(table.header), [text for _, text in rows]
    places = (width * np.arange(len(rows))[:, None] + columns).ravel()
    if delimiter == " ":
        lists = pc.ascii_split_whitespace(pa.array([text.strip() for text in texts]))
    else:
        lists = pc.split_pattern(pa.array(texts), delimiter)
    hidden = any('"' in text and delimiter in "".join(text.split('"')[1::2]) for text in texts)
    whole = not hidden and (lists.value_lengths().to_numpy() == width).all()
    if whole and not _holds(cells := lists.flatten().take(places), b'"'):
        return cells
    needed = int(columns.max()) + 1
    return pa.array([cell for row in rows for cell in table.cells(row, needed=needed)]).take(places)


def _holds(cells: pa.Array, mark: bytes) -> bool:
    return mark in cells.buffers()[2].to_pybytes()


def _plain_numbers(cells: pa.Array, mark: str) -> NDArray[np.float64] | None:
    """Parse plain numbers and gaps, or return None. Unlike pandas, Arrow rounds correctly."""
    if mark == ",":
        if _holds(cells, b"."):
            return None
        cells = pc.replace_substring(cells, ",", ".")
    with suppress(pa.ArrowInvalid):
        return cells.cast(pa.float64()).to_numpy()
    cells = pc.ascii_trim_whitespace(cells)
    with suppress(pa.ArrowInvalid):
        return pc.if_else(pc.is_in(cells, pa.array(_GAPS)), "nan", cells).cast(pa.float64()).to_numpy()
    return None


def _decimal_mark(table: Table, cells: pa.Array, decimal: str | None, *, alone: bool) -> str:
    """The mark that the first telling number proves, or "" if no number has one yet."""
    if table.delimiter == "," and not _holds(cells, b","):
        return "."
    texts = []
    for cell in cells.unique():
        texts.append(clean(cell.as_py()))
        if mark := proven_mark(texts[-1]):
            return mark
    if not has_ambiguous(texts):
        return ""
    # A lone column is a sample's read counts, as a rule, and these run into thousands.
    counts = alone and table.delimiter != UNIT
    return settle_mark(
        texts, delimiter=table.delimiter, decimal=decimal, where=table.name, matrix=True, counts=counts
    )
