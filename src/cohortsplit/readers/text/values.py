"""Turn the numeric part of a text table into an array, fast and to the last bit."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cohortsplit.errors import InputError, counted, name_some
from cohortsplit.readers import limits
from cohortsplit.readers.text.cells import clean, is_missing, quoted
from cohortsplit.readers.text.grid import MOST_LEFT_CELLS, UNIT, Row, Table, left_pattern
from cohortsplit.readers.text.numbers import proven_mark, settle_mark, to_number

_BLOCK = 80_000  # values parsed at a time
_GAPS = ["", "NA", "null", "NULL", "N/A", "#N/A"]

Place = Callable[[int, int], str]


@dataclass(frozen=True)
class _Cutter:
    """Cuts the wanted cells out of each row, and joins them by ``UNIT``."""

    table: Table
    columns: Sequence[int]

    @property
    def left(self) -> re.Pattern[str] | None:
        """The pattern of the cells before the wanted ones, if these are all the rest."""
        first = self.columns[0]
        at_right = first + len(self.columns) == self.columns[-1] + 1 == len(self.table.header)
        return left_pattern(self.table.delimiter, first) if at_right and first <= MOST_LEFT_CELLS else None

    def tails(self, rows: Sequence[Row]) -> list[str] | None:
        """Each row from its first wanted cell on, as it stands, if no other cell comes after."""
        if (left := self.left) is None or self.table.delimiter == " ":
            return None
        starts = [left.match(text) for _, text in rows]
        tails = [start.string[start.end() :] for start in starts if start]
        return tails if len(tails) == len(rows) else None

    def __call__(self, rows: Sequence[Row]) -> Iterator[str]:
        delimiter, first, count = self.table.delimiter, self.columns[0], len(self.columns)
        left = self.left
        pick = itemgetter(*self.columns, first)  # the extra item makes it give a tuple even for one column
        for row in rows:
            text = row[1]
            if left and (start := left.match(text)):
                rest = text[start.end() :]
                padded = delimiter == " " and ("  " in rest or rest.endswith(" "))
                if not padded and '"' not in rest and rest.count(delimiter) == count - 1:
                    yield rest.replace(delimiter, UNIT)
                    continue
            yield UNIT.join(pick(self.table.cells(row, needed=self.columns[-1] + 1))[:-1])


def read_values(
    table: Table, columns: Sequence[int], place: Place, decimal: str | None
) -> NDArray[np.float64]:
    """The numbers in some columns, with NaN for the missing. ``place`` names a cell for an error."""
    limits.check_shape(table.name, len(table.rows), len(columns))
    cut = _Cutter(table, columns)
    mark = _decimal_mark(cut, decimal)
    values = np.empty((len(table.rows), len(columns)))
    step = max(1, _BLOCK // len(columns))
    for start in range(0, len(values), step):
        block = values[start : start + step]
        rows = table.rows[start : start + step]
        tails = cut.tails(rows)
        parsed = None if tails is None else _parse_plain(tails, mark, table.delimiter, len(columns))
        if parsed is None:
            texts = list(cut(rows))
            parsed = _parse_plain(texts, mark, UNIT, len(columns))
        if parsed is not None:
            block[:] = parsed
            continue
        cells = [clean(cell) for text in texts for cell in text.split(UNIT)]
        numbers = {cell: np.nan if is_missing(cell) else to_number(cell, mark) for cell in set(cells)}
        if bad := [i for i, cell in enumerate(cells) if numbers[cell] is None]:
            found = [(cells[i], place(start + i // len(columns), i % len(columns))) for i in bad[:5]]
            raise not_numbers(table.name, found, len(bad))
        block[:] = np.array([numbers[cell] for cell in cells]).reshape(block.shape)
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


def _parse_plain(texts: list[str], mark: str, delimiter: str, width: int) -> NDArray[np.float64] | None:
    """Parse rows of plain numbers, or return None. Unlike pandas, Arrow rounds correctly."""
    data = "\n".join([*texts, ""]).encode()
    if mark == ",":
        if b"." in data or delimiter == ",":
            return None
        data = data.replace(b",", b".")
    codes = np.frombuffer(data, np.uint8)
    breaks = codes == ord("\n")
    ends = np.flatnonzero(breaks | (codes == ord(delimiter)))
    if len(data) >= 2**31 or len(ends) != len(texts) * width or not breaks[ends[width - 1 :: width]].all():
        return None
    # Arrow reads the bytes where they lie, as strings of which every other one, the separator, is null.
    offsets = np.zeros(2 * len(ends) + 1, np.int32)
    offsets[1::2], offsets[2::2] = ends, ends + 1
    every_other = bytes([0b01010101]) * (len(ends) // 4 + 1)
    buffers = [pa.py_buffer(part) for part in (every_other, offsets, data)]
    numbers = _as_numbers(pa.Array.from_buffers(pa.string(), 2 * len(ends), buffers))
    return None if numbers is None or np.isinf(numbers).any() else numbers.reshape(len(texts), width)


def _as_numbers(cells: pa.Array) -> NDArray[np.float64] | None:
    with suppress(pa.ArrowInvalid):
        return np.frombuffer(cells.cast(pa.float64()).buffers()[1], np.float64, len(cells))[::2]
    cells = pc.ascii_trim_whitespace(cells.drop_null())
    gaps = pc.is_in(cells, pa.array(_GAPS, cells.type))
    with suppress(pa.ArrowInvalid):
        return pc.if_else(gaps, pa.scalar("nan", cells.type), cells).cast(pa.float64()).to_numpy()
    return None


def _decimal_mark(cut: _Cutter, decimal: str | None) -> str:
    """The mark that the first telling number proves; a number that disagrees is then refused."""
    table = cut.table
    if table.delimiter == ",":  # a comma can stand only in a quoted number
        rows = [row for row in table.rows if row[1].find('"', row[1].find(",")) >= 0]
        if not any("," in text for text in cut(rows)):
            return "."
    seen: set[str] = set()
    examined = 0
    for text in cut(table.rows):
        if "." in text or "," in text:
            cells = text.split(UNIT)
            for cell in cells:
                if cell not in seen and (mark := proven_mark(clean(cell))):
                    return mark
                seen.add(cell)
            if (examined := examined + len(cells)) > _BLOCK:
                break
        elif len(seen) < 1000:
            seen.update(text.split(UNIT, 1000)[:1000])
    cells = [clean(cell) for cell in seen]
    # A lone column is a sample's read counts, as a rule, and these run into thousands.
    counts = len(cut.columns) == 1 and table.delimiter != UNIT
    return settle_mark(
        cells, delimiter=table.delimiter, decimal=decimal, where=table.name, matrix=True, counts=counts
    )
