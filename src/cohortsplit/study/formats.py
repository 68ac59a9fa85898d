"""The versioned JSON and the CSV in which results are stored."""

import csv
import hashlib
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from cohortsplit.errors import InputError
from cohortsplit.results import plain

FORMAT = 1

Record: TypeAlias = dict[str, Any]


class NewerFormatError(InputError):
    """A file that only a later release can read, and that this one must not replace."""


def refuse_newer_format(version: Any, path: Path) -> None:
    """Raise unless this release can read a file of that format version."""
    if isinstance(version, int) and version > FORMAT:
        raise NewerFormatError(
            f"{path} has format {version}, from a newer cohortsplit. This one reads format {FORMAT}.\n"
            "Upgrade cohortsplit to open it."
        )
    if version != FORMAT:
        raise InputError(f"{path} is damaged: it states no known format.\nRestore it from a copy.")


def json_file(record: Mapping[str, Any], *, indent: int | None = 1) -> bytes:
    """Strict JSON, with the format version first."""
    text = json.dumps({"format": FORMAT, **plain(record)}, indent=indent, allow_nan=False, ensure_ascii=False)
    return (text + "\n").encode()


def parse_record(content: bytes, path: Path) -> Record:
    """The reverse of `json_file`."""
    try:
        record = json.loads(content)
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}.\nRestore it from a copy.") from None
    refuse_newer_format(record.get("format") if isinstance(record, dict) else None, path)
    return dict(record)


def csv_file(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """A table for programs to read back: text is stored exactly, and numbers with every digit."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
    return text.getvalue().encode()


def digest(content: bytes) -> str:
    """The SHA-256 of some bytes."""
    return hashlib.sha256(content).hexdigest()
