"""Turn the numeric part of a text table into an array, fast and to the last bit."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.errors import InputError, counted, name_some
from cohortsplit.readers import limits
from cohortsplit.readers.cells import clean, is_missing, quoted
from cohortsplit.readers.numbers import proven_mark, settle_mark, to_number
from cohortsplit.readers.table import UNIT, Row, Table, split_start

_BLOCK = 200_000  # values parsed at a time

Place = Callable[[int, int], str]


@dataclass(frozen=True)
class _Cutter:
    """Cuts the wanted cells out of a row, joined by line breaks."""

    table: Table
    columns: Sequence[int]

    def __call__(self, rows: Sequence[Row]) -> Iterator[str]:
        delimiter, first, count = self.table.delimiter, self.columns[0], len(self.columns)
        at_right = self.columns[-1] - first + 1 == count and first + count == len(self.table.header)
        pick = itemgetter(*self.columns, first)
        for row in rows:
            text = row[1]
            if at_right and (start := split_start(text, delimiter, first)):
                rest = text[start[1] :]
                padded = delimiter == " " and ("  " in rest or rest.endswith(" "))
                if not padded and '"' not in rest and rest.count(delimiter) == count - 1:
                    yield rest.replace(delimiter, "\n")
                    continue
            cells = pick(self.table.cells(row, needed=self.columns[-1] + 1))[:-1]
            yield UNIT.join(cells).replace("\n", " ").replace(UNIT, "\n")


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
        block = values[start : start + step].reshape(-1)
        text = "\n".join(cut(table.rows[start : start + step]))
        parsed = _parse_plain(text, mark)
        if parsed is not None and len(parsed) == len(block):
            block[:] = parsed
            continue
        cells = [clean(cell) for cell in text.split("\n")]
        numbers = {cell: np.nan if is_missing(cell) else to_number(cell, mark) for cell in set(cells)}
        if bad := [i for i, cell in enumerate(cells) if numbers[cell] is None]:
            found = [(cells[i], place(start + i // len(columns), i % len(columns))) for i in bad[:5]]
            raise not_numbers(table.name, found, len(bad))
        block[:] = [numbers[cell] for cell in cells]
    return values


def not_numbers(name: str, found: Sequence[tuple[str, str]], count: int) -> InputError:
    shown = name_some(f"{quoted([cell])} ({place})" for cell, place in found)
    more = " and more" if count > len(found) else ""
    return InputError(
        f"{name} has {'values that are' if count > 1 else 'a value that is'} not a finite number: "
        f"{shown}{more}.\nCorrect {'them' if count > 1 else 'it'}, or write NA for a missing value."
    )


def no_values(name: str, n_rows: int) -> InputError:
    return InputError(
        f"{name} has {counted(n_rows, 'row')} but no column of numbers.\n"
        "Check that it is the expression matrix and not the sample sheet."
    )


def _parse_plain(text: str, mark: str) -> NDArray[np.float64] | None:
    """Parse one plain number a line, or return None. pandas is far quicker on one column than on 22,000."""
    if not text.isascii() or any(character in text for character in "\0tT"):  # pandas takes True for 1
        return None
    data = (text + "\n").encode()
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == 10)
    # pandas' quick conversion is exact for up to 15 digits and powers of ten up to 22.
    quick = np.diff(ends, prepend=-1).max() <= 17
    try:
        values = _read_column(data, mark, "high" if quick else "round_trip")
        if quick and ("e" in text or "E" in text):
            size = np.abs(values[values != 0])
            if ((size < 1e-10) | (size > 1e22)).any():
                values = _read_column(data, mark, "round_trip")
    except ValueError:
        return None
    return None if np.isinf(values).any() or "s" in text or "S" in text else values


def _read_column(data: bytes, mark: str, precision: str) -> NDArray[np.float64]:
    gaps = data.startswith(b"\n") or b"N" in data or b"n" in data or b"\n\n" in data
    frame = pd.read_csv(
        io.BytesIO(b"0\n" + data),
        sep=UNIT,
        quoting=3,
        decimal=mark,
        dtype=np.float64,
        float_precision=precision,
        skip_blank_lines=False,
        na_filter=gaps,
        keep_default_na=False,
        na_values=["", "NA", "NaN", "nan", "null"],
        low_memory=False,
    )
    return frame.iloc[:, 0].to_numpy()


def _decimal_mark(cut: _Cutter, decimal: str | None) -> str:
    """The mark that the first telling number proves; a number that disagrees is then refused."""
    table = cut.table
    rows = table.rows
    if table.delimiter == ",":  # a comma can stand only in a quoted number
        rows = [row for row in rows if '"' in row[1]]
        if not any("," in text for text in cut(rows)):
            return "."
    seen: set[str] = set()
    for text in cut(table.rows):
        if "." in text or "," in text:
            for cell in sorted(set(text.split("\n")) - seen):
                if mark := proven_mark(clean(cell)):
                    return mark
                seen.add(cell)
        elif len(seen) < 1000:
            seen.update(text.split("\n")[:1000])
    cells = [clean(cell) for cell in seen]
    return settle_mark(cells, delimiter=table.delimiter, decimal=decimal, where=table.name)
