"""``study.toml``: the latest settings, then a table for each finished stage that was run with others."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from glob import glob
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias

import tomli_w

from cohortsplit.errors import InputError
from cohortsplit.options import values
from cohortsplit.options.settings import OPTIONS, Settings
from cohortsplit.study.store.formats import known_format
from cohortsplit.study.store.upgrades import FORMAT, upgrade_settings

NAME = "study.toml"
_HEADING = "# This study's inputs and settings. Later commands inherit them, and --config repeats them.\n"
_MOST_STEPS_UP = 3  # An input further away than this is not part of the project, and will not move with it.

Tables: TypeAlias = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class StoredSettings:
    """What the file sets, what it pins for single stages, what each validation sets, and what was made."""

    latest: dict[str, Any] = field(default_factory=dict)
    pins: Tables = field(default_factory=dict)
    validations: Tables = field(default_factory=dict)
    repeat: dict[str, Any] = field(default_factory=dict)


def read_settings(path: Path) -> StoredSettings:
    """Relative paths start from the file's own folder or, failing that, from where it was written."""
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.\nGive the path of a {NAME}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.\nMend it, or restore it from a copy.") from None
    format = known_format(stored.pop("format", FORMAT), path)  # A file typed by hand states none.
    starts = [
        path.parent.resolve(),
        *([Path(str(stored.pop("written_in")))] if "written_in" in stored else []),
    ]
    pins, validations = (stored.pop(key, {}) for key in ("stage", "validation"))
    for key, tables in (("stage", pins), ("validation", validations)):
        if not (isinstance(tables, dict) and all(isinstance(table, dict) for table in tables.values())):
            raise InputError(f"'{key}' in {path} is not a set of tables.\nWrite them like [{key}.split].")
    repeat = stored.pop("repeat", {})
    if not (isinstance(repeat, dict) and isinstance(repeat.get("stages", []), list)):
        raise InputError(f"'repeat' in {path} is not a table with a list of stages.\nMend it, or delete it.")
    return StoredSettings(
        upgrade_settings(_located(stored, starts), format),
        {stage: upgrade_settings(table, format) for stage, table in pins.items()},
        {name: _located(table, starts) for name, table in validations.items()},
        _located(repeat, starts),
    )


def settings_text(
    settings: Settings, pins: Tables, validations: Tables, repeat: Mapping[str, Any], folder: Path
) -> bytes:
    """The file's content. Inputs in or beside the folder get relative paths, so they may move with it."""
    folder = folder.resolve()
    beside: list[str] = []

    def stored(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: stored(item) for name, item in value.items()}
        if isinstance(value, tuple | list):
            return [stored(item) for item in value]
        if not isinstance(value, Path):
            return "" if value is None else value
        relative = _relative(value, folder)
        beside.extend(step for step in relative.parts if step == os.pardir)
        return relative.as_posix()

    latest = {name: value for name, value in vars(settings).items() if value != OPTIONS[name].default}
    for derived in ("cohort_names", "signature_names"):
        latest.pop(derived, None)
    tables = {"stage": {stage: pinned for stage, pinned in pins.items() if pinned}, "validation": validations}
    content, below = (
        stored({"seed": settings.seed, **latest}),
        stored({key: t for key, t in tables.items() if t}),
    )
    origin = {"written_in": folder.as_posix()} if beside else {}
    # Under a heading, these would swallow a setting that the user adds at the end.
    dotted = "".join(
        f"repeat.{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in repeat.items()
    )
    text = _HEADING + tomli_w.dumps({"format": FORMAT, **origin, **content}) + dotted
    return (f"{text}\n{tomli_w.dumps(below)}" if below else text).encode()


def is_ours(path: Path) -> bool:
    """Whether we wrote the file, and it has gained no comment that writing it anew would lose."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines() if path.is_file() else []
    comments = [line for line in lines if "#" in re.sub(r'"(\\.|[^"\\])*"', "", line)]
    return comments == [_HEADING.strip()]


def users_copy(folder: Path) -> dict[str, bytes]:
    """A file that the user typed, under a free name, to be written when ours takes its place."""
    if not (path := folder / NAME).is_file() or is_ours(path):
        return {}
    names = (f"study.original{f'-{number}' if number > 1 else ''}.toml" for number in count(1))
    return {next(name for name in names if not os.path.lexists(folder / name)): path.read_bytes()}


def _relative(path: Path, folder: Path) -> Path:
    place = path.parent.resolve() / path.name
    near = [folder, *list(folder.parents)[:-1][:_MOST_STEPS_UP]]
    return Path(os.path.relpath(place, folder)) if any(map(place.is_relative_to, near)) else path


def _located(given: Mapping[str, Any], starts: list[Path]) -> dict[str, Any]:
    located = {name.replace("-", "_"): value for name, value in given.items()}
    for name, value in located.items():
        if value and name == "cohort":
            with suppress(ValueError, TypeError):  # `Settings` says what is wrong.
                located[name] = [
                    (own, *(file and _find(Path(file).expanduser(), starts) for file in files))
                    for own, *files in values.as_triples(value)
                ]
        elif value and name == "signature":
            with suppress(ValueError, TypeError):
                pairs = values.as_pairs(value)
                located[name] = [(own, _find(Path(file).expanduser(), starts)) for own, file in pairs]
        elif value and name in OPTIONS and OPTIONS[name].is_file:
            found = [_find(Path(str(item)).expanduser(), starts) for item in values.items(value)]
            located[name] = found if OPTIONS[name].convert is values.paths else found[0]
    return located


def _find(path: Path, starts: list[Path]) -> Path:
    places = [path if path.is_absolute() else Path(os.path.normpath(start / path)) for start in starts]
    return next((place for place in places if place.exists() or glob(str(place))), places[0])  # noqa: PTH207
