"""A matrix in a plain table: which columns hold ids, which hold numbers, and which are set aside.

This covers the tables of cBioPortal, featureCounts, HTSeq and the Broad Institute, which differ only in that.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.readers.cells import clean, is_missing, letters, whole_ids
from cohortsplit.readers.delimited import no_rows
from cohortsplit.readers.names import is_row_numbers, names_detail, names_genes, names_ids
from cohortsplit.readers.numbers import to_number
from cohortsplit.readers.orientation import ROWS, Clues, find_orientation
from cohortsplit.readers.profiles import Profiles, place
from cohortsplit.readers.table import Table
from cohortsplit.readers.values import Place, no_values, read_values

_COUNTERS = re.compile(
    r"(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)
_CALL = re.compile(r"call([._ ]*\d+)?|.*[ _.](abs_call|detection[ _.]?p-?val(ue)?)", re.IGNORECASE)
_FAILED_NUMBER = re.compile(r"[-+]?inf(inity)?|n\.?d\.?|[<>#].*", re.IGNORECASE)


class Columnar(Protocol):
    """What the layout needs of a table, be it text or Parquet."""

    name: str
    header: list[str]
    notes: list[Notice]

    def probe(self) -> list[list[str]]: ...
    def columns(self, positions: Sequence[int]) -> list[list[str]]: ...


def read_plain_table(table: Table, clues: Clues, decimal: str | None) -> Profiles:
    _set_aside_counters(table)
    if not table.rows:
        raise no_rows(table)
    lines = [number for number, _ in table.rows]
    return lay_out(table, clues, lambda columns, where: read_values(table, columns, where, decimal), lines)


def lay_out(
    table: Columnar,
    clues: Clues,
    read: Callable[[Sequence[int], Place], NDArray[np.float64]],
    lines: Sequence[int] = (),
) -> Profiles:
    label_columns, value_columns, calls = _sort_columns(table, clues)
    texts = dict(zip(label_columns, map(whole_ids, table.columns(label_columns)), strict=True))
    key = _id_column(table.header, texts, clues)
    labels = _fill_symbols(table.header, texts, key)
    if not value_columns:
        raise no_values(table.name, len(labels))
    header = _without_bam_paths(table, whole_ids(table.header[j] for j in value_columns), clues)
    if all(re.fullmatch(r"-?\d+[.,]\d+", cell) for cell in header) and not any(map(clues.knows, header)):
        raise InputError(f"{table.name} starts with numbers, not with a header.\nAdd a first row of names.")
    corner = table.header[key]
    if any(names_detail(table.header[j]) or names_genes(table.header[j]) for j in texts) or calls:
        corner = corner if names_ids(corner) and len(texts) == 1 and not calls else "gene"
    orientation, notes = find_orientation(table.name, corner, header, labels, clues)
    others = [j for j in texts if j != key]
    notes = [*table.notes, *notes, *_set_aside(table, others, len(calls))]
    if orientation != ROWS:
        values = read(value_columns, lambda i, j: place(labels[i], header[j]))
        return Profiles(table.name, values.T, header, labels, feature_lines=lines, notes=notes)
    values = read(value_columns, lambda i, j: place(header[j], labels[i]))
    named = {table.header[j]: texts[j] for j in others if not is_row_numbers(table.header[j], texts[j])}
    annotations = pd.DataFrame(named, dtype=object) if named else None
    return Profiles(table.name, values, labels, header, annotations, notes=notes)


def _sort_columns(table: Columnar, clues: Clues) -> tuple[list[int], list[int], list[int]]:
    """Positions of labels, values and detection calls. Labels stand at the edges; text inside is an error."""
    header, probe = table.header, table.probe()

    def cells(j: int) -> list[str]:
        return [cell for row in probe if not is_missing(cell := clean(row[j]))]

    def is_label(j: int) -> bool:
        if clues.knows(header[j]):
            return False
        words = sum(to_number(cell) is None and not _FAILED_NUMBER.fullmatch(cell) for cell in cells(j))
        # A gene may be called END or CHR, but it would not hold whole numbers alone.
        named = names_ids(header[j]) or names_detail(header[j])
        if named and not any(re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", cell) for cell in cells(j)):
            return True
        return 2 * words > len(cells(j)) and (words > 1 or j == 0 or len(cells(j)) == len(probe) == 1 == j)

    unnamed = [j for j, name in enumerate(header) if not name and not cells(j)]
    empty = {
        j
        for j, column in zip(unnamed, table.columns(unnamed) if unnamed else [], strict=True)
        if not any(column)
    }
    calls = [j for j, name in enumerate(header) if _CALL.fullmatch(name) and not clues.knows(name)]
    calls = [j for j in calls if len(calls) > 1 or all(to_number(cell) is None for cell in cells(j))]
    aside = empty.union(calls)
    rest = [j for j in range(len(header)) if j not in aside]
    if not rest:
        raise no_values(table.name, len(probe))
    start, stop = 1, len(rest)
    while start < stop and is_label(rest[start]):
        start += 1
    while stop > start and is_label(rest[stop - 1]):
        stop -= 1
    first = header[rest[0]]
    ids_at_right = start == 1 and stop < len(rest) and first and not is_label(rest[0])
    if ids_at_right and (clues.knows(first) or any(names_ids(header[j]) for j in rest[stop:])):
        start = 0
    return rest[:start] + rest[stop:], rest[start:stop], calls


def _id_column(header: Sequence[str], texts: dict[int, list[str]], clues: Clues) -> int:
    """The column with the known ids, else the first that is no description and no row number."""
    if len(texts) == 1:
        return next(iter(texts))

    def merit(j: int) -> tuple[bool, bool, bool, bool, int]:
        numbering = is_row_numbers(header[j], texts[j])
        found = max(clues.like_samples(texts[j]), clues.like_features(texts[j]))
        distinct = 2 * len(set(texts[j])) > len(texts[j])
        entrez = letters(header[j]).startswith("entrez")
        usable = distinct and not numbering and not names_detail(header[j])
        return (
            found > 0.3 and not numbering,
            found > 0.9 and not numbering,
            usable or found > 0.3,
            not entrez and usable,
            -j,
        )

    return max(texts, key=merit)


def _fill_symbols(header: Sequence[str], texts: dict[int, list[str]], key: int) -> list[str]:
    """cBioPortal lets a gene go by its Entrez id where it has no symbol."""
    entrez = [j for j in texts if letters(header[j]) == "entrezgeneid"]
    if letters(header[key]) != "hugosymbol" or not entrez:
        return texts[key]
    pairs = zip(texts[key], texts[entrez[0]], strict=True)
    return [
        symbol if not is_missing(symbol) else "" if is_missing(number) else number for symbol, number in pairs
    ]


def _without_bam_paths(table: Columnar, names: list[str], clues: Clues) -> list[str]:
    """featureCounts heads each column with the path of its alignment file."""
    if not all(name.endswith((".bam", ".sam")) for name in names) or any(map(clues.knows, names)):
        return names
    short = [re.split(r"[/\\]", name)[-1][:-4] for name in names]
    stems = [re.sub(r"[._]?(Aligned\.|sorted\b|dedup\b|markdup\b).*", "", name) for name in short]
    short = short if any(map(clues.knows, short)) else stems
    if len(set(short)) < len(names) or not all(short):
        return names
    message = f"The samples of {table.name} are named after their files: '{names[0]}' is '{short[0]}'."
    table.notes.append(Notice("ids_from_paths", message))
    return short


def _set_aside(table: Columnar, columns: Sequence[int], n_calls: int) -> list[Notice]:
    names = [table.header[j] or "row numbers" for j in columns]
    names += [counted(n_calls, "column") + " of detection calls"] if n_calls else []
    message = f"Columns of {table.name} that are not expression were set aside: {name_some(names, 12)}."
    return [Notice("columns_set_aside", message)] if names else []


def _set_aside_counters(table: Table) -> None:
    """HTSeq and STAR count the unassigned reads in rows of their own. HTSeq writes no header."""
    starts = [re.match(r'"?(\w*)', text)[1] for _, text in table.rows]  # type: ignore[index]
    counters = [start for start in starts if _COUNTERS.fullmatch(start)]
    if not counters:
        return
    table.rows = [row for row, start in zip(table.rows, starts, strict=True) if start not in counters]
    message = f"Rows of {table.name} that count unassigned reads were set aside: {name_some(counters, 9)}."
    table.notes.append(Notice("rows_set_aside", message))
    first, *counts = table.header
    if first and not names_ids(first) and counts and all(cell.isdecimal() for cell in counts):
        if len(counts) > 1 or _COUNTERS.fullmatch(first):
            raise InputError(
                f"{table.name} has {counted(len(counts), 'column')} of counts and no header.\n"
                "Add a first row that names the samples, after a cell 'gene'."
            )
        table.rows.insert(0, (1, table.delimiter.join(table.header)))
        table.header = ["gene", PurePath(table.name).name.split(".")[0]]
