"""Which columns of a plain table hold labels, which hold expression, and which hold neither."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from cohortsplit.errors import InputError, Notice
from cohortsplit.readers.matrix.orientation import Clues
from cohortsplit.readers.text.cells import NO_ANSWER, SPREADSHEET_ERRORS, clean, is_missing, quoted
from cohortsplit.readers.text.names import names_detail, names_ids, names_total
from cohortsplit.readers.text.numbers import to_number
from cohortsplit.readers.text.values import Place, no_values

_STATISTIC = (
    r"abs_call|detection[ _.]?p[ -]?val(ue)?|bead.std(err|ev)|avg.nbeads|narrays|array.stdev|m(in|ax).signal"
)
_CALL = re.compile(rf"call([._ ]*\d+)?|(.*[-_. :])?({_STATISTIC})([-_. :].*)?", re.IGNORECASE)
SIGNAL = re.compile(r"^avg.signal[-._ :]|[-._ :]avg.signal$", re.IGNORECASE)
_FAILED_NUMBER = re.compile(r"[-+]?inf(inity)?|n\.?d\.?|[<>] ?[\d.,]+|<lo[dq]", re.IGNORECASE)
_FRACTION = re.compile(r"-?\d+[.,]\d*[1-9]0*")
_EDGE = 30  # columns at the left that are searched for text


class Columnar(Protocol):
    """What the layout needs of a table, be it text or Parquet."""

    name: str
    header: list[str]
    notes: list[Notice]

    def probe(self) -> list[list[str]]: ...
    def columns(self, positions: Sequence[int]) -> list[list[str]]: ...
    def values(self, positions: Sequence[int], place: Place, decimal: str | None) -> NDArray[np.float64]: ...


@dataclass(frozen=True)
class Roles:
    """Positions of columns. ``calls`` are detection calls, and Illumina's statistics of its beads."""

    labels: list[int]
    values: list[int]
    calls: list[int]
    totals: list[int]


def find_roles(table: Columnar, clues: Clues) -> Roles:
    header, probe = table.header, _Probe(table.header, table.probe(), clues)
    unnamed = [j for j, name in enumerate(header) if not name and not probe.cells(j)]
    whole = table.columns(unnamed) if unnamed else []
    empty = {j for j, column in zip(unnamed, whole, strict=True) if not any(column)}
    calls = [j for j, name in enumerate(header) if _CALL.fullmatch(name) and not clues.knows(name)]
    calls = [j for j in calls if len(calls) > 1 or all(to_number(cell) is None for cell in probe.cells(j))]
    aside = empty.union(calls)
    rest = [j for j in range(len(header)) if j not in aside]
    if not rest:
        raise no_values(table.name, len(probe.rows))
    signals = [j for j in rest if SIGNAL.search(header[j])]
    if signals and len(signals) < len(rest):  # Illumina's export, whose other columns describe the probes
        return Roles(sorted(set(rest) - set(signals)), signals, calls, [])
    start, stop = _edges(table.name, probe, rest)
    labels, values = rest[:start] + rest[stop:], rest[start:stop]
    totals: list[int] = []
    while len(values) > 1 and names_total(header[values[-1]]) and not clues.knows(header[values[-1]]):
        totals.insert(0, values.pop())
    if inner := [j for j in values[:_EDGE] if probe.is_text(j)]:
        # Left of the first known sample or gene, nothing is expression.
        before = [j for j in values if j <= inner[-1]]
        after = values[len(before) :]
        if any(clues.knows(header[j]) for j in before) or not any(clues.knows(header[j]) for j in after):
            raise InputError(
                f"{table.name} has text among its numbers, in {quoted(header[j] for j in inner)}.\n"
                "Keep only ids and expression in the matrix, and put clinical columns in the sample sheet."
            )
        labels, values = sorted(labels + before), after
    return Roles(labels, values, calls, totals)


@dataclass(frozen=True)
class _Probe:
    """Judges a column by its name and by a few rows from all over the table."""

    header: list[str]
    rows: list[list[str]]
    clues: Clues

    def cells(self, j: int) -> list[str]:
        return [cell for row in self.rows if not is_missing(cell := clean(row[j]))]

    def has_fractions(self, j: int) -> bool:
        return any(len(cell) < 40 and _FRACTION.fullmatch(cell) for cell in self.cells(j))

    def is_text(self, j: int) -> bool:
        cells = self.cells(j)
        words = sum(map(is_word, cells))
        enough = words > 1 or (words == len(self.rows) and j < 2) or j == 0
        return 2 * words > len(cells) and enough and not self.clues.knows(self.header[j])

    def is_label(self, j: int) -> bool:
        name = self.header[j]
        # A gene may be called END or CHR, but it would not hold whole numbers alone.
        named = (names_ids(name) or names_detail(name)) and not self.clues.knows(name)
        return (named and not self.has_fractions(j)) or self.is_text(j)


def is_word(cell: str) -> bool:
    if to_number(cell) is not None:
        return False
    return not (_FAILED_NUMBER.fullmatch(cell) or cell.lower() in SPREADSHEET_ERRORS | NO_ANSWER)


def _edges(name: str, probe: _Probe, rest: list[int]) -> tuple[int, int]:
    """Where the run of numbers starts and stops. The first column holds ids unless it shows otherwise."""
    start, stop = 1, len(rest)
    while start < stop and probe.is_label(rest[start]):
        start += 1
    while stop > start and probe.is_label(rest[stop - 1]):
        stop -= 1
    first, cells = probe.header[rest[0]], probe.cells(rest[0])
    if start > 1 or not first or names_ids(first) or any(map(is_word, cells)):
        return start, stop
    if probe.clues.like_samples(cells) and not probe.clues.knows(first):
        return start, stop
    measured = probe.clues.knows(first) or probe.has_fractions(rest[0])
    if stop < len(rest) and (measured or any(names_ids(probe.header[j]) for j in rest[stop:])):
        return 0, stop
    if measured and stop > 1:
        raise InputError(
            f"{name} has no column of ids: its first column, '{first[:60]}', holds values.\n"
            "Export it again with its row names."
        )
    return start, stop
