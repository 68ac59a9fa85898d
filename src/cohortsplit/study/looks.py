"""``looks.jsonl``: a line for every time that test labels were scored. Nothing removes a line."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cohortsplit.study.formats import Record, digest, json_file

NAME = "looks.jsonl"


def fingerprint(ids: Iterable[str]) -> str:
    """A fingerprint that tells one test set from another."""
    return digest(json.dumps(sorted(ids)).encode())[:16]


def read_looks(folder: Path) -> list[Record]:
    """Every look so far. A line that cannot be read still counts as one."""
    return [_parsed(line) for line in _stored(folder).splitlines() if line.strip()]


def with_look(folder: Path, **look: Any) -> dict[str, bytes]:
    """The log with one more line, to be written together with the result of that look."""
    earlier = _stored(folder)
    line = json_file({"time": datetime.now(UTC).isoformat(timespec="seconds"), **look}, indent=None)
    return {NAME: earlier + (b"\n" if earlier and not earlier.endswith(b"\n") else b"") + line}


def _stored(folder: Path) -> bytes:
    return (folder / NAME).read_bytes() if (folder / NAME).is_file() else b""


def _parsed(line: bytes) -> Record:
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError):
        return {}
