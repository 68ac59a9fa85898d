"""``study.toml``: the latest settings, then a table for each finished stage that was run with others."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

import tomli_w

from cohortsplit.errors import InputError
from cohortsplit.study.formats import FORMAT, refuse_newer_format
from cohortsplit.study.settings import Settings, paths_from

NAME = "study.toml"
_HEADING = "# This study's inputs and settings. Later commands inherit them, and --config repeats them.\n"

Pins: TypeAlias = dict[str, dict[str, Any]]


def read_settings(path: Path) -> tuple[dict[str, Any], Pins]:
    """What the file sets, and what it pins for single stages. Relative paths start from its own folder."""
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.\nGive the path of a {NAME}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.\nMend it, or restore it from a copy.") from None
    refuse_newer_format(stored.pop("format", FORMAT), path)
    pins = stored.pop("stage", {})
    if not (isinstance(pins, dict) and all(isinstance(table, dict) for table in pins.values())):
        raise InputError(f"'stage' in {path} is not a set of tables.\nWrite them like [stage.split].")
    return paths_from(path.parent, {name.replace("-", "_"): value for name, value in stored.items()}), pins


def settings_text(settings: Settings, pins: Mapping[str, Mapping[str, Any]], folder: Path) -> bytes:
    """The file's content. Inputs inside the folder get relative paths, so they move with it."""

    def stored(value: Any) -> Any:
        if isinstance(value, Path):
            inside = value.resolve().is_relative_to(folder.resolve())
            return (value.resolve().relative_to(folder.resolve()) if inside else value).as_posix()
        if isinstance(value, tuple | list):
            return [stored(item) for item in value]
        return "" if value is None else value

    defaults = asdict(Settings())
    content = {"format": FORMAT, "seed": settings.seed}
    content |= {name: stored(value) for name, value in asdict(settings).items() if value != defaults[name]}
    tables = {
        stage: {name: stored(v) for name, v in pinned.items()} for stage, pinned in pins.items() if pinned
    }
    return (_HEADING + tomli_w.dumps({**content, "stage": tables} if tables else content)).encode()
