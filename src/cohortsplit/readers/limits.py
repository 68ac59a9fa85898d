"""How large an input may be. Each limit is checked before the memory is spent."""

import math
import os
import sys

from cohortsplit.errors import InputError

MAX_SAMPLES = 200_000
MAX_LINES = 5_000_000  # also the most columns
MAX_VALUES = 2_000_000_000
MAX_BYTES = 40 * 10**9
MAX_SHEET_COLUMNS = 5_000
MAX_SHEET_CELLS = 20_000_000
MAX_WORKSHEET_CELLS = 100_000_000
ALWAYS_LAID_OUT = 10_000_000  # cells of a worksheet, however few are filled
MAX_PACKING = 250  # tables of real data shrink 2 to 100 times
ALWAYS_UNPACKED = 32 * 2**20
LESS_MEMORY = "Keep only the samples and genes that the study needs, or allow it more memory."


def memory() -> float:
    """The bytes that this process may use, or infinity where the system does not say."""
    if sys.platform == "win32":
        return math.inf
    import resource

    caps = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min([os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *(cap for cap in caps if cap > 0)])


def check_count(name: str, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(
            f"{name} has {count:,} {things}; the limit is {limit:,}.\n"
            "Check that it is the right file, or keep only the part that the study needs."
        )


def check_shape(name: str, n_rows: int, n_columns: int) -> None:
    """Refuse a matrix that is past the limits, or that this machine cannot hold while sorting it."""
    check_count(name, max(n_rows, n_columns), MAX_LINES, "rows or columns")
    check_count(name, n_rows * n_columns, MAX_VALUES, f"values ({n_rows:,} x {n_columns:,})")
    check_memory(name, 16 * n_rows * n_columns)


def check_samples(name: str, count: int) -> None:
    check_count(name, count, MAX_SAMPLES, "samples")


def check_filled_lines(name: str, count: int) -> None:
    """A first look at a sheet. Some of its lines may be titles, footnotes or parts of one cell."""
    if count > MAX_SAMPLES + 10_000:
        check_count(name, count, MAX_SAMPLES, "lines")


def check_sheet(name: str, n_rows: int, n_columns: int, n_named: int | None = None) -> None:
    check_count(name, n_rows, MAX_SAMPLES, "rows")
    check_table(name, n_rows, n_columns, n_columns if n_named is None else n_named)


def check_table(name: str, n_rows: int, n_columns: int, n_named: int) -> None:
    """Refuse a table that is too large to hold cell by cell."""
    if n_named > MAX_SHEET_COLUMNS:
        raise InputError(
            f"{name} has {n_named:,} columns; the limit for a sheet is {MAX_SHEET_COLUMNS:,}.\n"
            "If it is the expression matrix, pass it as --expression."
        )
    check_count(name, n_rows * n_columns, MAX_SHEET_CELLS, "cells")


def check_bytes(name: str, size: int) -> None:
    check_count(name, size, MAX_BYTES, "bytes")
    check_memory(name, 3 * size)


def check_packing(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED, MAX_PACKING * packed):
        raise InputError(
            f"{name} unpacks to more than {MAX_PACKING} times its size, which is past the limit.\n"
            "If you trust the file, unpack it yourself or save it as plain text."
        )
    check_bytes(name, unpacked)


def check_memory(name: str, needed: int) -> None:
    if needed > memory():
        raise InputError(
            f"Reading {name} needs about {needed / 1e9:,.1f} GB of memory; this process may use "
            f"{memory() / 1e9:,.1f} GB.\n{LESS_MEMORY}"
        )
