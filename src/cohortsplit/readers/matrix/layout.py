"""A matrix in a plain table: which columns hold ids, which hold numbers, and which are set aside.

This covers the tables of cBioPortal, featureCounts, HTSeq and the Broad Institute, which differ only in that.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.readers import limits
from cohortsplit.readers.matrix.column_roles import SIGNAL, Columnar, find_roles, is_word
from cohortsplit.readers.matrix.file_names import shorten_file_names
from cohortsplit.readers.matrix.long_table import read_long_table
from cohortsplit.readers.matrix.one_sample import choose_count, file_stem, is_one_sample, supply_header
from cohortsplit.readers.matrix.orientation import COLUMNS, ROWS, Clues, find_orientation
from cohortsplit.readers.matrix.profiles import Profiles, counters_note, place
from cohortsplit.readers.matrix.protein_groups import read_protein_groups
from cohortsplit.readers.request import Request
from cohortsplit.readers.text.cells import file_name, is_missing, letters, whole_ids
from cohortsplit.readers.text.grid import Table, left_cells
from cohortsplit.readers.text.names import COUNTER, is_row_numbers, names_detail, names_genes, names_ids
from cohortsplit.readers.text.numbers import mostly_numbers
from cohortsplit.readers.text.values import no_values, read_values

_COUNTER_ROW = re.compile(rf'[\s",;\x1f]*({COUNTER.pattern})(?:[\s",;|\x1f]|$)', re.IGNORECASE)


def read_plain_table(table: Table, request: Request) -> Profiles:
    table.require_rows()
    # These rows may be shorter than the others, so they go before any cell is counted.
    rows = [table.header_row, *table.rows]
    counters = {number: match[1] for number, text in rows if (match := _COUNTER_ROW.match(text))}
    supply_header(table, request, list(counters.values()))
    if aside := [counters[number] for number, _ in table.rows if number in counters]:
        table.rows = [row for row in table.rows if row[0] not in counters]
        table.notes.append(counters_note(table.name, aside))
        table.require_rows()
        if not request.clues.orientation:
            request = replace(request, clues=replace(request.clues, orientation=COLUMNS))
    _settle_short_header(table, request.clues)
    try:
        return lay_out(_Text(**vars(table)), request, [number for number, _ in table.rows])
    except InputError:
        _refuse_tall_header(table)
        raise


class _Text(Table):
    values = read_values


def _settle_short_header(table: Table, clues: Clues) -> None:
    """Move the names one column to the right if the first is one of them, and not a corner cell."""
    last = table.unnamed_last()
    if last is None or not mostly_numbers(row[last].strip() for row in table.probe()):
        return
    first, *others = table.header[:last]
    if not clues.knows(first) and _shape(first) not in map(_shape, others):
        raise InputError(
            f"The last column of {table.name} has numbers but no name, so '{first[:60]}' may head the first "
            "column or, as R writes it, the second.\nIf it heads the second, remove the separator at the "
            "end of the header. If not, name the last column."
        )
    table.shift_header(len(table.header))


def _shape(name: str) -> str:
    """``GSM12_T`` and ``GSM7_N`` are both ``A0_A``."""
    return re.sub(r"\d+", "0", re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", name)))


def _refuse_tall_header(table: Table) -> None:
    """Name the header as the cause, if words stand below it, or its names are those of groups."""
    top, body = (
        [left_cells(text, table.delimiter) for _, text in rows] for rows in (table.rows[:60], table.rows[-9:])
    )
    numeric = [j for j, cells in enumerate(zip(*body, strict=False)) if j and mostly_numbers(cells)]
    worded = [
        row[0]
        for row, cells in zip(table.rows, top, strict=False)
        if 2 * sum(not is_missing(cells[j]) and is_word(cells[j]) for j in numeric if j < len(cells))
        > len(numeric)
        > 1
    ]
    names = {table.header[j] for j in numeric if j < len(table.header)} - {""}
    lines = worded if len(worded) > 1 or worded == [table.rows[0][0]] else []
    if lines := lines or (table.beside_header if 2 * len(names) <= len(numeric) else []):
        lines = [table.header_row[0], *lines]
        raise InputError(
            f"{table.name} has a header of several rows, from line {min(lines):,} to line {max(lines):,} or "
            "so.\n"
            "Keep one row that gives each column a name of its own, with the values right below it. What the "
            "other rows say of the samples belongs in the sample sheet."
        ) from None


def lay_out(table: Columnar, request: Request, lines: Sequence[int] = ()) -> Profiles:
    if profiles := read_long_table(table, request) or read_protein_groups(table, request):
        return profiles
    clues = request.clues
    roles = find_roles(table, clues)
    texts = dict(zip(roles.labels, map(whole_ids, table.columns(roles.labels)), strict=True))
    key = _id_column(table.header, texts, clues, bool(request.one_sample or request.count_column))
    labels = _fill_symbols(table.header, texts, key)
    others = [j for j in texts if j != key]
    columns, header = roles.values, [table.header[j] for j in roles.values]
    if not columns and not request.names_only:
        raise no_values(table.name, len(labels))
    count_column = None
    if not columns or is_one_sample(header, labels, request):
        orientation, notes = COLUMNS, []
        if not request.names_only:
            chosen, note = choose_count(table.name, header, request.count_column)
            count_column = columns[chosen], header[chosen]
            columns, notes = [columns[chosen]], [note]
        path = PurePath(table.name)
        header = [file_stem(path.name) or path.parent.name or path.name]
    else:
        header = whole_ids(SIGNAL.sub("", name) for name in header)
        header, notes = shorten_file_names(table.name, header, clues)
        if all(re.fullmatch(r"-?\d+[.,]\d+", cell) for cell in header) and not any(map(clues.knows, header)):
            raise InputError(
                f"{table.name} starts with numbers, not with a header.\nAdd a first row of names."
            )
        corner = table.header[key]
        if any(names_detail(table.header[j]) or names_genes(table.header[j]) for j in texts) or roles.calls:
            corner = corner if names_ids(corner) and len(texts) == 1 and not roles.calls else "gene"
        orientation, guessed = find_orientation(table.name, corner, header, labels, clues)
        notes += guessed
    notes = [*table.notes, *notes, *_set_aside(table, others + roles.totals, len(roles.calls))]
    if request.names_only:
        genes = header if orientation == ROWS else labels
        if not columns and all(table.header[j] and not names_ids(table.header[j]) for j in texts):
            genes = [table.header[key], *genes]  # a list with remarks, and no header
        return Profiles(table.name, np.full((1, len(genes)), np.nan), ["names"], genes)
    limits.check_samples(table.name, len(labels if orientation == ROWS else header))
    if orientation != ROWS:
        values = table.values(columns, lambda i, j: place(labels[i], header[j]), request.decimal)
        return Profiles(table.name, values.T, header, labels, pd.DataFrame(), lines, notes, count_column)
    values = table.values(columns, lambda i, j: place(header[j], labels[i]), request.decimal)
    named = {table.header[j]: texts[j] for j in others if not is_row_numbers(table.header[j], texts[j])}
    return Profiles(table.name, values, labels, header, pd.DataFrame(named, dtype=object), notes=notes)


def _id_column(header: Sequence[str], texts: dict[int, list[str]], clues: Clues, one_sample: bool) -> int:
    """The column with the known ids, else a sample's ``gene_id``, else the first that could hold ids."""
    if len(texts) == 1:
        return next(iter(texts))

    def merit(j: int) -> tuple[int, ...]:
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
            one_sample and letters(header[j]) == "geneid",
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


def _set_aside(table: Columnar, columns: Sequence[int], n_calls: int) -> list[Notice]:
    names = [table.header[j] or "row numbers" for j in columns]
    names += [counted(n_calls, "column") + " of detection calls or bead statistics"] if n_calls else []
    file = file_name(table.name)
    message = f"Columns of {file} that are not expression were set aside: {name_some(names, 12)}."
    return [Notice("columns_set_aside", message)] if names else []
