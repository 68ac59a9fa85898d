"""The versioned JSON and the CSV in which results are stored."""

import csv
import hashlib
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from cohortsplit.data.spreadsheets import as_inert
from cohortsplit.errors import InputError
from cohortsplit.records.base import Typed, from_plain
from cohortsplit.results import plain
from cohortsplit.study.store.upgrades import FORMAT, upgrade

Stored: TypeAlias = dict[str, Any]  # what a JSON file holds


class NewerFormatError(InputError):
    """A file that only a later release can read, and that this one must not replace."""


def known_format(version: Any, path: Path) -> int:
    """The format that a file states, if this release can read it."""
    if type(version) is not int or version < 1:
        raise InputError(f"{path} is damaged: it states no known format.\nRestore it from a copy.")
    if version > FORMAT:
        raise NewerFormatError(
            f"{path} has format {version}, from a newer cohortsplit. This one reads up to format {FORMAT}.\n"
            "Upgrade cohortsplit to open it."
        )
    return version


def json_file(record: Mapping[str, Any], *, indent: int | None = 1) -> bytes:
    """Strict JSON, with the format version first."""
    text = json.dumps({"format": FORMAT, **plain(record)}, indent=indent, allow_nan=False, ensure_ascii=False)
    return (text + "\n").encode()


def parse_json(content: bytes, path: Path) -> Stored:
    """The reverse of `json_file`, in the format that it was written in."""
    try:
        stored = json.loads(content)
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}.\nRestore it from a copy.") from None
    known_format(stored.get("format") if isinstance(stored, dict) else None, path)
    return dict(stored)


def read_record(content: bytes, path: Path, into: type[Typed]) -> Typed:
    """A typed record, from a file of any released format."""
    stored = parse_json(content, path)
    try:
        return from_plain({**(upgraded := upgrade(stored)), "provenance": upgraded["provenance"]}, into)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error!r}.\nRestore it from a copy.") from error


def csv_file(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """A table for programs to read back: numbers have every digit, and no text is a formula."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(map(as_inert, row) for row in (header, *rows))
    return text.getvalue().encode()


def digest(content: bytes) -> str:
    """The SHA-256 of some bytes."""
    return hashlib.sha256(content).hexdigest()
