"""Delimited text: its separator, its rows, and the header among whatever stands above it."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, groupby, islice

from cohortsplit.errors import InputError, Notice
from cohortsplit.readers import limits
from cohortsplit.readers.text.cells import file_name, is_missing, letters
from cohortsplit.readers.text.grid import UNIT, Row, Table, cells_of, empty, left_cells, split
from cohortsplit.readers.text.margins import trim_margins
from cohortsplit.readers.text.names import names_ids
from cohortsplit.readers.text.numbers import mostly_numbers, to_number

CONTENT = re.compile(r'[^\s,;|"\x00\x1a\x1f]')
_FURNITURE = re.compile(r'```\w*\s*$|"?sep=.?"?\s*$')


def read_delimited(
    name: str, rows: list[Row], delimiter: str | None, header_row: int | None = None, flag: str = ""
) -> Table:
    """The table in some filled rows. ``flag`` is the option that gives ``header_row``, where there is one."""
    if not rows:
        raise empty(name)
    if header_row is not None:
        rows = [row for row in rows if row[0] >= header_row]
        if not rows or rows[0][0] != header_row:
            raise InputError(
                f"{flag} is {header_row}, but that line of {name} is empty.\n"
                "Count the lines from 1, empty ones included."
            )
    delimiter = delimiter or find_delimiter(rows)
    longest = max((text for _, text in rows), key=len)
    limits.check_count(name, longest.count(delimiter) + 1, limits.MAX_LINES, "columns")
    rows = _join_quoted(name, rows, delimiter)
    position = 0 if header_row else _find_header(rows, delimiter)
    number, text = rows[position]
    table = Table(name, cells_of(text, delimiter), rows[position + 1 :], delimiter, header_row=rows[position])
    if position:
        above = rows[max(0, position - 40) : position]
        table.beside_header = [n for n, line in above if sum(map(bool, left_cells(line, delimiter))) > 1]
        message = f"The header of {file_name(name)} is on line {number}; what stands above it was skipped."
        table.notes.append(
            Notice("lines_skipped", message + (f" {flag} names another line." if flag else ""))
        )
    trim_margins(table)
    _name_row_names(table)
    return table


def filled_rows(lines: Sequence[str], first: int = 1) -> list[Row]:
    """The numbered lines that hold more than separators."""
    return [
        (number, line)
        for number, line in enumerate(lines, first)
        if (line[:1].isalnum() or CONTENT.search(line)) and not (len(line) < 20 and _FURNITURE.match(line))
    ]


def find_delimiter(rows: Sequence[Row]) -> str:
    """The separator that cuts most rows into equally many cells."""
    texts = [text for _, text in (rows if len(rows) <= 24 else [*rows[:4], *rows[-20:]])]
    texts = [re.sub(r'"[^"]*"', "q", text) for text in [t for t in texts if t[0] != "#"] or texts]
    support = {"\t": sum("\t" in text.strip(" ") for text in texts)}
    for mark in ";,|":
        support[mark] = max(Counter(filter(None, (text.count(mark) for text in texts))).values(), default=0)
    # A title's comma is parted from those of the body by a header that has none.
    runs = [list(run) for has_comma, run in groupby(texts, lambda text: "," in text) if has_comma]
    body = max(reversed(runs), key=len, default=[])
    if not any(re.search(r",(?:(?!\d)|(?<!\d,))", text) for text in body):
        spaced = all(" " in text.strip() for text in body)
        if spaced or support["\t"] or support[";"] or support["|"] >= len(body):
            support[","] = 0  # every comma stands inside a number
    best = max(support, key=support.__getitem__)
    if 3 * support[best] > len(texts) or support[best] >= 2 * len(texts) // 5 > 0:
        return best
    return " " if 2 * sum(" " in text.strip() for text in texts) > len(texts) else best


def _join_quoted(name: str, rows: list[Row], delimiter: str) -> list[Row]:
    """Join the lines of a quoted cell that holds line breaks."""
    if delimiter == UNIT:
        return rows
    joined, remaining = [], iter(rows)
    for number, text in remaining:
        if '"' in text and text.count('"') % 2 and _ends_in_quotes(text, delimiter):
            parts = [text]
            for _, following in islice(remaining, 200):
                parts.append(following)
                if following.count('"') % 2:
                    break
            text = "\n".join(parts)
            # Two stray quotes would otherwise swallow the rows between them.
            width = len(split(text, delimiter))
            whole_rows = sum(part.count(delimiter) >= width - 1 for part in parts)
            if text.count('"') % 2 or (whole_rows == len(parts) and delimiter != " " and width > 1):
                raise InputError(
                    f"Line {number:,} of {name} opens a quote that it does not close.\n"
                    "Remove the stray quote, or copy the file again if it is cut short."
                )
        joined.append((number, text))
    return joined


def _ends_in_quotes(text: str, delimiter: str) -> bool:
    reader = csv.reader([text, ""], delimiter=delimiter, skipinitialspace=True)
    try:
        next(reader)
    except csv.Error:
        return True
    return reader.line_num > 1


def _find_header(rows: Sequence[Row], delimiter: str) -> int:
    """The position of the first row that is not a comment, a title or a row of group names."""
    comments = next((i for i, (_, text) in enumerate(rows) if not text.lstrip('"').startswith("#")), 0)
    first = max(0, comments - 2)
    grid = [left_cells(text, delimiter) for _, text in rows[first : first + 60]]
    body = grid[len(grid) // 2 :]
    used = {j for cells in body for j, cell in enumerate(cells) if cell}
    numeric = {j for j in used if mostly_numbers([cells[j] for cells in body if j < len(cells)])}
    for i, cells in enumerate(grid[:-1]):
        filled = [cell for cell in cells if cell]
        if first + i < comments:
            # A header may start with "#", but not as the last of several such rows, as cBioPortal has.
            alone = first + i == comments - 1 and (i == 0 or len(grid[i - 1]) != len(cells))
            if alone and len(filled) >= len(used) and not _heads(grid, i + 1, used, numeric):
                return first + i
            continue
        one_short = len(filled) >= len(used) - 1 and (cells[0] == "" or len(cells) == len(used) - 1)
        if len(filled) < len(used) and not one_short and (len(filled) == 1 or 2 * len(filled) < len(used)):
            continue
        gap = rows[first + i + 1][0] > rows[first + i][0] + 1 + rows[first + i][1].count("\n")
        whole = len(set(filled)) >= len(used) and not gap and not filled[0].endswith(":") if filled else False
        # Cut at its spaces, a title has as many cells as words, and one of them may well be "sample".
        names = filled if delimiter != " " else filled[:1] * (len(filled) == len(used))
        if whole and any(map(names_ids, names)):
            return first + i
        following = range(i + 1, min(i + 12, len(grid) - 1))
        odd = not whole or (delimiter == " " and len(filled) > len(used))
        if not any(_heads(grid, k, used, numeric if odd else set()) for k in following):
            return first + i
    return comments


def _heads(grid: Sequence[Sequence[str]], position: int, used: set[int], numeric: set[int]) -> bool:
    """Whether a row shows that it is the header: it names an id column, or has words above all numbers."""
    cells = grid[position]
    filled = [cell for cell in cells if cell]
    if len(set(filled)) < max(2, len(used) - 1):
        return False
    below = set(chain.from_iterable(grid[position + 1 :]))
    if any(names_ids(cell) and letters(cell).endswith(("id", "ref")) for cell in set(filled) - below):
        return True
    above = [cells[j] for j in numeric if j < len(cells) and cells[j]]
    words = all(to_number(cell) is None and not is_missing(cell) for cell in above)
    fresh = below.isdisjoint(filled) and not any(
        mostly_numbers(row[1:]) for row in grid[position - 1 : position]
    )
    return bool(above) and words and (fresh or len(filled) > len([c for c in grid[position - 1] if c]))


def _name_row_names(table: Table) -> None:
    """R's ``write.table`` gives the column of row names no header cell."""
    rows = [split(text, table.delimiter) for _, text in table.rows[:: max(1, len(table.rows) // 8)]]
    if not rows or any(len(cells) != len(table.header) + 1 for cells in rows):
        return
    ids = [cells[1] for cells in rows]
    if letters(table.header[0]) in ("sampleid", "sample", "id") and len(set(ids)) < len(ids):
        return  # these are not ids: each row has a separator too many, such as a decimal comma
    ends_empty = all(not split(text, table.delimiter)[-1].strip() for _, text in table.rows)
    if not ends_empty or not table.header[-1]:
        table.shift_header(len(table.header) + 1)
