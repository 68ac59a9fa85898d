"""Rows of a table that are not data: units, totals, footnotes, and the header over again."""

import re

from cohortsplit.errors import Notice, name_some
from cohortsplit.readers.text.cells import file_name, is_missing, letters
from cohortsplit.readers.text.grid import Table, left_cells
from cohortsplit.readers.text.names import names_ids, names_total
from cohortsplit.readers.text.numbers import mostly_numbers, to_number

_REMARK = re.compile(r'[\s"]*(#|\*|†|(notes?|source|legend|abbreviations)\b.*:)', re.IGNORECASE)


def trim_margins(table: Table) -> None:
    aside = []
    for reason, find in (
        ("the header again", lambda table: {n for n, text in table.rows if text == table.header_row[1]}),
        ("a remark", _remarks),
        ("units", _units),
        ("a summary", _totals),
    ):
        if lines := find(table):
            table.rows = [row for row in table.rows if row[0] not in lines]
            table.beside_header += lines if find is _units else ()
            aside += [f"line {number:,} ({reason})" for number in sorted(lines)]
    if aside:
        message = f"Rows of {file_name(table.name)} that are not data were set aside: {name_some(aside)}."
        table.notes.append(Notice("rows_set_aside", message))


def _remarks(table: Table) -> set[int]:
    """Comments between the rows, and a few lone phrases below the table."""
    if sum(map(bool, table.header[:9])) < 2:
        return set()
    found = {number for number, text in table.rows if text.startswith("# ") and _is_phrase(table, text)}
    tail = table.rows[-20:]
    for i in range(len(tail) - 1, 0, -1):
        number, text = tail[i]
        if not _is_phrase(table, text):
            break
        after_gap = number > tail[i - 1][0] + 1 + tail[i - 1][1].count("\n")
        if after_gap or _REMARK.match(text.lstrip(table.delimiter)):
            found.update(number for number, _ in tail[i:])
    return found


def _is_phrase(table: Table, text: str) -> bool:
    """Words where a row of data would have cells. A sample with only an id is not one."""
    cells = [cell for cell in left_cells(text, table.delimiter) if cell]
    marked = bool(_REMARK.match(text.lstrip(table.delimiter)))
    _, middle = table.rows[(len(table.rows) - 1) // 2]
    model = [cell for cell in left_cells(middle, table.delimiter) if cell] or [""]
    if len(cells) != 1:
        return marked and len(cells) != len(model) and not _REMARK.match(model[0]) and " " in text
    return cells[0].count(" ") > model[0].count(" ")


def _units(table: Table) -> set[int]:
    """A first row with no id of its own, and words only where the other rows have numbers."""
    if len(table.rows) < 3:
        return set()
    first, *body = (left_cells(text, table.delimiter) for _, text in table.rows[:30])
    columns = [[cells[j] for cells in body if j < len(cells)] for j in range(len(first))]
    used = [j for j, column in enumerate(columns) if any(column)]
    if not used or any(to_number(cell) is not None for cell in first):
        return set()
    label, others = first[used[0]], [j for j in used[1:] if first[j]]
    named = names_ids(label) and label not in columns[used[0]]
    if label and not named and letters(label) not in ("unit", "units"):
        return set()
    over_text = [j for j in others if not mostly_numbers(columns[j])]
    # A dash or a format such as dd/mm/yyyy may stand above text. Anything else there may be an id.
    fits = all(re.fullmatch(r"\W*|[dmy\W]{6,}", first[j], re.IGNORECASE) for j in over_text)
    return {table.rows[0][0]} if fits else set()


def _totals(table: Table) -> set[int]:
    """Last rows called Total, Mean or the like, which hold nothing but numbers."""
    found = set()
    for number, text in table.rows[:1:-1][:6]:
        label, *others = [cell for cell in left_cells(text, table.delimiter) if cell] or [""]
        if not names_total(label) or not all(is_missing(c) or to_number(c) is not None for c in others):
            break
        found.add(number)
    return found
