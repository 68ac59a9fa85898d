"""A published signature: genes with weights, or with up and down."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import pandas as pd

from cohortsplit.data.signature import Signature
from cohortsplit.errors import InputError
from cohortsplit.readers.files import FilePath
from cohortsplit.readers.formats.known import load
from cohortsplit.readers.lists import plain_rows
from cohortsplit.readers.text.cells import fold, is_missing, letters, quoted, whole_ids
from cohortsplit.readers.text.delimited import read_delimited
from cohortsplit.readers.text.grid import UNIT, Row, Table, cells_of
from cohortsplit.readers.text.names import is_row_numbers, names_genes, names_ids
from cohortsplit.readers.text.numbers import has_ambiguous, to_number

# These match `letters` of a cell.
_WEIGHT = re.compile(r".*(weight|coef|beta).*|estimate|(log|ln)2?(hr|or|fc|foldchange|hazardratio|oddsratio)")
_DIRECTION = re.compile(r"direction.*|sign|regulation|updown")
_NO_WEIGHT = re.compile(r"hr|or|rr|fc|foldchange|.*ratio|expcoef|(adj)?[pq](val|value|adj)?|fdr|se|rank|.*id")
_INTERCEPT = re.compile(r"intercept|const|constant|cons")
_SIDE = re.compile(r"(?:genes)?(up|down|dn)(?:regulated)?(?:genes)?")

_SIGNS = {"+": 1, "↑": 1, "-": -1, "\u2212": -1, "\u2013": -1, "↓": -1}
_FORM = "Write a header of gene,weight, and then on each line a gene and its weight, or up or down."
_LIST = "If it only lists genes, head the list with up or down: the way they go with more of the outcome."

Entry = tuple[int, str, str]  # the line, the gene, and its weight or direction as it was typed


def read_signature(path: FilePath, *, features: Collection[str] = ()) -> Signature:
    """Read genes beside their weights or directions, or two lists of genes called up and down.

    Of several columns of ids, the one is taken that names most of the matrix's ``features``.
    """
    source = load(path)
    rows, delimiter = plain_rows(source)
    if len(rows) <= 2 and (entries := list(_two_lines(rows))):
        return _signature(source.name, entries)
    grid = [cells_of(text, delimiter) for _, text in rows]
    if (top := _header(grid)) is None:
        return _signature(source.name, list(_without_header(source.name, rows, grid)))
    table = read_delimited(source.name, rows, delimiter, rows[top][0])
    notes = tuple(note for note in table.notes if note.code == "rows_set_aside")
    return replace(_signature(source.name, _in_table(table, features)), notes=notes)


def _sign(cell: str) -> int | None:
    if side := _SIDE.fullmatch(letters(cell)):
        return 1 if side[1] == "up" else -1
    return _SIGNS.get(cell)


def _number(cell: str) -> float | None:
    """No weight has its thousands grouped, so either mark is the decimal one."""
    return to_number(cell.replace(",", "."), ".")


def _two_lines(rows: Sequence[Row]) -> Iterator[Entry]:
    """``up: A, B`` and ``down: C``."""
    words = {number: re.findall(rf'[^\s,;:|"{UNIT}]+', text) for number, text in rows}
    if all(len(own) > 1 and _SIDE.fullmatch(letters(own[0])) and not _sign(own[1]) for own in words.values()):
        yield from ((number, gene, side) for number, (side, *genes) in words.items() for gene in genes)


def _header(grid: Sequence[Sequence[str]]) -> int | None:
    """The last row that names a column, above the first that has a weight. Titles may stand above it."""
    found = None
    for position, cells in enumerate(grid[:20]):
        filled = [cell for cell in cells if cell]
        sides = [cell for cell in filled if _SIDE.fullmatch(letters(cell))]
        if len(set(map(_sign, sides))) == 2 or (sides and sides == filled and found is None):
            return position
        if len(filled) > 1 and any(_number(cell) is not None or _sign(cell) for cell in filled[1:]):
            if found is not None:
                break
        elif any(names_ids(cell) or _names_values(cell) or cell in ("x", "s0", "s1") for cell in filled):
            found = position
    return found


def _names_values(name: str) -> bool:
    return bool(_WEIGHT.fullmatch(letters(name)) or _DIRECTION.fullmatch(letters(name)))


def _without_header(name: str, rows: Sequence[Row], grid: Sequence[Sequence[str]]) -> Iterator[Entry]:
    for (number, _), cells in zip(rows, grid, strict=True):
        if len(filled := [cell for cell in cells if cell]) != 2:
            raise InputError(
                f"Line {number:,} of {name} is not a gene and its weight or direction: it has "
                f"{quoted(filled)}.\n{_FORM} {_LIST}"
            )
        yield number, filled[0], filled[1]


def _in_table(table: Table, features: Collection[str]) -> list[Entry]:
    frame = table.to_frame()
    columns = [frame.iloc[:, j] for j in range(frame.shape[1])]
    if len(lists := [one for one in columns if _SIDE.fullmatch(letters(one.name))]) >= min(len(columns), 2):
        return [(n, gene, one.name) for one in lists for n, gene in one.items() if not is_missing(gene)]
    if len(columns) > 2 and is_row_numbers(columns[0].name, list(columns[0])):
        del columns[0]
    values = _values(table.name, columns)
    others = [one for one in columns if one is not values]
    named = [one for one in others if names_genes(one.name) or letters(one.name) in ("", "term")]
    known = set(map(fold, features))
    genes = max([*named, *others], key=lambda one: len(known.intersection(map(fold, one))))
    return list(zip(frame.index, genes, values, strict=True))


def _values(name: str, columns: Sequence[pd.Series]) -> pd.Series:
    """The column of weights, or else of directions, or else the only one beside the genes."""
    usable = [one for one in columns if not _NO_WEIGHT.fullmatch(letters(one.name))]
    candidates = (
        [one for one in columns if _WEIGHT.fullmatch(letters(one.name)) and letters(one.name) != "expcoef"],
        [one for one in columns if _DIRECTION.fullmatch(letters(one.name)) or all(map(_sign, one))],
        [one for one in usable if len(columns) == 2 and one is columns[1] and not names_ids(one.name)],
    )
    found = next(filter(None, candidates), [])
    found = [one for one in found if letters(one.name) in ("weight", "coef", "coefficient")] or found
    if len(found) != 1 or len(columns) < 2:
        raise InputError(
            f"{name} has {'several columns' if len(found) > 1 else 'no column'} of weights or of up and down "
            f"beside the genes; its columns are {quoted((one.name for one in columns), 20)}.\n{_FORM} The "
            f"weight for a hazard ratio or an odds ratio is its logarithm.{f' {_LIST}' * (len(columns) == 1)}"
        )
    return found[0]


def _signature(name: str, entries: Sequence[Entry]) -> Signature:
    cells = [cell for _, _, cell in entries]
    by_direction = 2 * sum(_sign(cell) is not None for cell in cells) > len(cells)
    if has_ambiguous(cells) and all(any(mark in cell for cell in cells) for mark in ".,"):
        raise InputError(f"The weights in {name} have both points and commas.\nUse one decimal mark.")
    terms: dict[str, tuple[str, float]] = {}
    for (number, _, cell), gene in zip(entries, whole_ids(gene for _, gene, _ in entries), strict=True):
        where, value = f"Line {number:,} of {name}", _sign(cell) if by_direction else _number(cell)
        if is_missing(gene) or _sign(gene):
            raise InputError(f"{where} names no gene.\nFill it in, or delete the line.")
        if value is None:
            wanted = "up or down" if by_direction else "a number"
            raise InputError(f"{where} has {quoted([cell])} for {quoted([gene])}, and not {wanted}.\n{_FORM}")
        key = "" if _INTERCEPT.fullmatch(letters(gene)) else fold(gene)
        if terms.setdefault(key, (gene, value))[1] != value:
            raise InputError(
                f"{where} gives {quoted([gene])} again, with another weight or direction.\nKeep one line for "
                "each gene. For several probes of one gene, add up their weights."
            )
    intercept = terms.pop("", (None, None))[1]
    weights = pd.Series({gene: value for _, (gene, value) in sorted(terms.items()) if value}, dtype=float)
    if weights.empty:
        raise InputError(f"{name} has no gene with a weight.\n{_FORM}")
    return Signature(weights, None if by_direction else intercept, by_direction)
