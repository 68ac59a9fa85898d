"""The text of single cells: tidying it, comparing it, and the words for a missing value."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.data.spreadsheets import as_meant
from cohortsplit.errors import name_some

# "None" and "unknown" are answers, so they are levels.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "null", "<na>", "nat", "#n/a", "#na", ".", "'--", "--"}
    | {"[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "[pending]", "[discrepancy]"}
)
# These are missing among numbers or dates, and levels among words.
DASHES = frozenset("-\u2013\u2014")
NO_ANSWER = DASHES | {"?", "none", "unknown", "unk", "missing", "nd", "n.d.", "not available", "not done"}
SPREADSHEET_ERRORS = frozenset(
    {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
)

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\ufeff]")
_WHOLE = re.compile(r"([0-9]+)(?:[.,]0+)?")


def clean(cell: str) -> str:
    """Remove what nobody sees: outer spaces, control characters, and the ways to compose an accent."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).replace("\xa0", " ")
    cell = cell.strip()
    return as_meant(cell) if "'" in cell else cell


def fold(text: str) -> str:
    """What two spellings of one name share, letter case and spacing aside."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def letters(text: str) -> str:
    """Only the letters and digits of a name: ``Sample ID`` and ``sample_id`` agree."""
    return re.sub(r"[\W_]+", "", fold(text))


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def whole_ids(ids: Iterable[str]) -> list[str]:
    """Write ``7.0`` as ``7`` where every id is a whole number and no two become one."""
    ids = list(ids)
    short = []
    for name in ids:
        match = _WHOLE.fullmatch(name)
        if name and not match:
            return ids
        short.append(match[1] if match else name)
    return short if len(set(short)) == len(set(ids)) else ids


def as_text(value: Any) -> str:
    """A typed cell, from a workbook or a data frame, as a CSV file would hold it."""
    if isinstance(value, str):
        return clean(value)
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, datetime.timedelta):
        return as_text(value / datetime.timedelta(days=1))
    return clean(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def file_name(path: str) -> str:
    """What a notice calls a file, since the report shows no folder."""
    return PurePath(path).name


def quoted(items: Iterable[object], limit: int = 5) -> str:
    """The first few items in quotes, each cut to a readable length."""
    texts = (str(item) for item in items)
    return name_some((f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'" for text in texts), limit)
