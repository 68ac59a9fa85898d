"""The names of the array types, and ways to work on a large matrix in little time and memory."""

import ctypes
import sys
from contextlib import suppress
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]

_BLOCK_CELLS = 2**20


def column_blocks(values: Floats) -> list[slice]:
    """At least one slice of the columns. Working on each in turn needs no copy of the whole matrix."""
    width = max(_BLOCK_CELLS // max(len(values), 1), 1)
    return [slice(first, first + width) for first in range(0, max(values.shape[1], 1), width)]


def take_columns(values: Floats, columns: Ints) -> Floats:
    """A copy of columns that are known to exist. Checking that for every row would double the time."""
    return values.take(columns, axis=1, mode="clip")


def return_freed_memory() -> None:
    """The GNU C library keeps what a file's lines and later copies took, about a matrix's worth."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).malloc_trim(0)
