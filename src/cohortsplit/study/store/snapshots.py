"""A study's copies of the data frames that it was given. From there on, each is a file like any other."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from cohortsplit.options.settings import OPTIONS
from cohortsplit.readers.formats.snapshot import OPENING, is_table, snapshot
from cohortsplit.study.store import settings_file
from cohortsplit.study.store.folder import write_together
from cohortsplit.study.store.formats import digest
from cohortsplit.study.store.ownership import Place

_FOLDER = "private/inputs"


def as_files(folder: Path, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options with each table in memory written to the study, and replaced by its path."""
    written: dict[int, Path] = {}

    def kept(value: Any, role: str) -> Any:
        if isinstance(value, Mapping):
            return {key: kept(item, role) for key, item in value.items()}
        if type(value) in (list, tuple):
            return type(value)(kept(item, role) for item in value)
        is_input = role == "cohort" or (role in OPTIONS and OPTIONS[role].is_file)
        if not (
            is_table(value) or (is_input and (isinstance(value, pd.Series) or getattr(value, "ndim", 0) > 1))
        ):
            return value
        if id(value) not in written:
            content = snapshot(value, f"{role}=")
            name = f"{_FOLDER}/{role}-{digest(content)[:12]}.snapshot"
            if not (name in (ours := _ours(folder)) and (folder / name).read_bytes() == content):
                Place(folder, frozenset(), ours).write({name: content})
            written[id(value)] = (folder / name).absolute()
        return written[id(value)]

    return {role: kept(value, role) for role, value in options.items()}


@contextmanager
def unused_removed(folder: Path) -> Iterator[None]:
    """However a command ends, it leaves no copy that it added or replaced unless ``study.toml`` names it."""

    def unused() -> set[str]:
        path = folder / settings_file.NAME
        named = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
        return {name for name in _ours(folder) if name not in named}

    spare = unused()  # The user has edited the settings, and may want these back.
    try:
        yield
    finally:
        if names := unused() - spare:
            write_together(folder, {}, remove=names)


def _ours(folder: Path) -> frozenset[str]:
    names = set()
    for path in filter(Path.is_file, (folder / _FOLDER).glob("*-????????????.snapshot")):
        with path.open("rb") as stream:
            if stream.read(len(OPENING)) == OPENING:
                names.add(f"{_FOLDER}/{path.name}")
    return frozenset(names)
