"""Spellings of numbers, and which mark a file uses for decimals."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.errors import InputError
from cohortsplit.readers.text.cells import as_text, is_missing

_OTHER = {".": ",", ",": "."}
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{other} '\u2019][0-9]{{3}})+)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    )
    for mark, other in _OTHER.items()
}
_AMBIGUOUS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_SMALL_WHOLE = re.compile(r"[-+]?[1-9][0-9]{0,2}")


def to_number(cell: str, marks: str = ".,") -> float | None:
    """The finite number in a cell, read with the first of the decimal marks that fits; else None."""
    if not cell.isascii():
        # Superscripts are left alone: NFKC would turn ten cubed into 103.
        cell = "".join(c if c.isdigit() != c.isdecimal() else unicodedata.normalize("NFKC", c) for c in cell)
        cell = cell.replace("\u2212", "-").replace("\u2013", "-")
    for mark in marks:
        if _NUMBER[mark].fullmatch(cell):
            for separator in (_OTHER[mark], " ", "'", "\u2019"):
                cell = cell.replace(separator, "")
            value = float(cell.replace(",", "."))
            return value if math.isfinite(value) else None
    return None


def proven_mark(cell: str) -> str | None:
    """The decimal mark, if this cell is a number with one mark and not with the other."""
    if "." not in cell and "," not in cell:
        return None
    fitting = [mark for mark in _OTHER if to_number(cell, mark) is not None]
    return fitting[0] if len(fitting) == 1 else None


def has_ambiguous(cells: Iterable[str]) -> bool:
    return any(_AMBIGUOUS.fullmatch(cell) for cell in cells)


def mostly_numbers(cells: Iterable[str]) -> bool:
    present = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(to_number(cell) is not None for cell in present) > len(present)


def settle_mark(
    cells: Sequence[str],
    *,
    delimiter: str,
    decimal: str | None,
    where: str,
    matrix: bool = False,
    counts: bool = False,
) -> str:
    """The decimal mark of cells such as 1.234 that do not prove one: the option's, or the only likely one."""
    doubtful = sorted(cell for cell in cells if _AMBIGUOUS.fullmatch(cell))
    if decimal or not doubtful:
        return decimal or "."
    marks = {cell[-4] for cell in doubtful}
    # Grouped thousands stand among plain numbers under 1,000. Three fixed decimals do not.
    grouped = any(_SMALL_WHOLE.fullmatch(cell) for cell in cells)
    hundreds = not matrix and any(len(cell) == 3 and cell.isdecimal() for cell in cells)
    suspect = counts or delimiter == ";" or (delimiter in "\t |" and (hundreds or len(doubtful) >= 30))
    if marks == {"."} and not (grouped and suspect):
        return "."
    if marks == {","} and not grouped and (delimiter == ";" or (matrix and len(doubtful) >= 30)):
        return ","
    cell = doubtful[0]
    raise InputError(
        f"{where} has numbers such as {cell}, which can mean {to_number(cell, cell[-4]):g} or "
        f"{to_number(cell, _OTHER[cell[-4]]):.0f}.\n"
        "Name the decimal mark: --decimal point or --decimal comma."
    )


def decimal_option(decimal: str | None) -> str | None:
    marks = {None: None, ".": ".", ",": ",", "point": ".", "comma": ","}
    if decimal not in marks:
        raise InputError(f"--decimal is '{decimal}'.\nUse 'point' or 'comma'.")
    return marks[decimal]


def parse_numbers(series: pd.Series) -> NDArray[np.float64]:
    """Read a column of text as numbers, with NaN wherever a cell is not a finite number.

    Floats written with ``repr`` come back exactly. A lone comma is a decimal comma unless another cell
    shows that the column's decimal mark is the point.

    Examples
    --------
    >>> parse_numbers(pd.Series(["0,25", "1e-3", "high"])).tolist()
    [0.25, 0.001, nan]
    """
    cells = [as_text(cell) for cell in series]
    proven = {proven_mark(cell) for cell in cells} - {None}
    marks = ",." if proven == {","} or not any("." in cell for cell in cells) else ".,"
    return np.array([to_number(cell, marks) for cell in cells], dtype=np.float64)
