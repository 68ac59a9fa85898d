"""Fitted models as JSON and plain arrays, which any later release opens without running stored code."""

import io
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from cohortsplit.errors import InputError
from cohortsplit.results import plain
from cohortsplit.saved_state import State, UnknownTagError
from cohortsplit.study.store.formats import Stored, digest, json_file, parse_json
from cohortsplit.study.store.upgrades import upgrade
from cohortsplit.version import __version__

ARRAYS = "arrays.npz"
_ADVICE = "Restore the folder from a copy, or train the model again."
_PRIVATE, _PRIVATE_RECORD = "private", "private.json"


def state_files(shared: State, folder: str, name: str, whole: State | None = None) -> dict[str, bytes]:
    """The files to share, and under ``private/`` whatever of the ``whole`` they lack or hold less exactly."""
    arrays: dict[str, Any] = {}
    files = _packed(record := _split(shared, arrays), arrays, folder, name)
    if whole is None:
        return files
    kept: dict[str, Any] = {}
    private = {
        "belongs_to": json.loads(files[f"{folder}/{name}"])["sha256"],
        "record": {key: value for key, value in _split(whole, kept).items() if record.get(key) != value},
    }
    kept = {path: array for path, array in kept.items() if arrays.get(path) is not array}
    return files | _packed(private, kept, f"{_PRIVATE}/{folder}", _PRIVATE_RECORD)


def read_state(folder: Path, name: str, studies: Iterable[Path] = ()) -> State:
    """The reverse of `state_files`: whole, if one of these studies has this very model's private part."""
    record, arrays = _unpacked(folder, name)
    for study in studies:
        with suppress(OSError):  # Those who may not see the patients may be shut out of the folder.
            for place in sorted(study.glob(f"{_PRIVATE}/*/{Path(record['classifier']).name}")):
                with suppress(InputError):
                    private, kept = _unpacked(place, _PRIVATE_RECORD)
                    if private["belongs_to"] == record["sha256"]:
                        return _joined(record | private["record"], arrays | kept)
    return _joined(record, arrays)


def _packed(record: Stored, arrays: dict[str, Any], folder: str, name: str) -> dict[str, bytes]:
    """The record as the file ``name``, and its arrays beside it, under one checksum."""
    packed, record = io.BytesIO(), {**record, "written_by": f"cohortsplit {__version__}"}
    # The private arrays are mostly hashes and packed levels, which take long to shrink by little.
    (np.savez if name == _PRIVATE_RECORD else np.savez_compressed)(packed, **arrays)
    record["sha256"] = _checksum(record, packed.getvalue())
    return {f"{folder}/{name}": json_file(record), f"{folder}/{ARRAYS}": packed.getvalue()}


def _unpacked(folder: Path, name: str) -> tuple[Stored, dict[str, Any]]:
    """The reverse of `_packed`, in today's format."""
    try:
        stored, packed = (
            parse_json((folder / name).read_bytes(), folder / name),
            (folder / ARRAYS).read_bytes(),
        )
    except OSError as error:
        raise InputError(
            f"The model in {folder} is damaged: {error.filename} cannot be read.\n{_ADVICE}"
        ) from None
    content = {key: value for key, value in stored.items() if key not in ("format", "sha256")}
    if stored.get("sha256") != _checksum(content, packed):
        raise InputError(
            f"The model in {folder} is damaged: its files do not match their checksum.\n{_ADVICE}"
        )
    with as_damage(folder), np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
        return upgrade(stored), dict(arrays)


@contextmanager
def as_damage(folder: Path) -> Iterator[None]:
    """Report content that does not fit together as damage to this folder."""
    try:
        yield
    except UnknownTagError as error:
        raise InputError(
            f"The model in {folder} is a '{error}', which this release does not know.\n"
            "Upgrade cohortsplit to open it."
        ) from None
    except (LookupError, TypeError, ValueError) as error:
        cause = str(error).splitlines()[0].removeprefix("The saved model is damaged: ").rstrip(".")
        raise InputError(f"The model in {folder} is damaged: {cause}.\n{_ADVICE}") from None


def _checksum(record: Stored, packed: bytes) -> str:
    """Covers the record's content rather than its text, so that changed line endings do no harm."""
    return digest(json.dumps(record, sort_keys=True).encode() + packed)


def _split(state: State, arrays: dict[str, Any], path: str = "") -> Stored:
    """What JSON holds of the state. Its arrays are added to ``arrays``, each under its dotted path."""
    record: Stored = {}
    for key, value in state.items():
        if isinstance(value, np.ndarray):
            arrays[path + key] = value
        elif isinstance(value, dict):
            record[key] = _split(value, arrays, f"{path}{key}.")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            record[key] = [_split(item, arrays, f"{path}{key}.{i}.") for i, item in enumerate(value)]
        else:
            record[key] = plain(value)
    return record


def _joined(record: Stored, arrays: dict[str, Any]) -> State:
    """The reverse of `_split`."""
    for path, array in arrays.items():
        (*parents, key), node = path.split("."), record
        for parent in parents:
            node = node[int(parent)] if isinstance(node, list) else node.setdefault(parent, {})
        node[key] = array
    return record
