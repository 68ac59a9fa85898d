"""Fitted estimators as JSON and plain arrays, which any later release opens without running stored code."""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from cohortsplit import __version__
from cohortsplit.errors import InputError
from cohortsplit.results import plain
from cohortsplit.saved_state import check_saved
from cohortsplit.study.store.formats import Stored, digest, json_file, parse_json
from cohortsplit.study.store.upgrades import upgrade

ARRAYS = "arrays.npz"
_ADVICE = "Restore the folder from a copy, or train the model again."
# Gene sets are only needed to fit. A fitted model holds the genes that it took from them.
_UNSAVED_PARAMETERS = ("gene_sets", "gene_map")


def packed_files(record: Stored, arrays: dict[str, Any], folder: str, name: str) -> dict[str, bytes]:
    """The record as the file ``name``, and its arrays beside it, under one checksum."""
    packed, record = io.BytesIO(), {**record, "written_by": f"cohortsplit {__version__}"}
    np.savez_compressed(packed, **arrays)
    record["sha256"] = _checksum(plain(record), packed.getvalue())
    return {f"{folder}/{name}": json_file(record), f"{folder}/{ARRAYS}": packed.getvalue()}


def unpacked(folder: Path, name: str) -> tuple[Stored, dict[str, Any]]:
    """The reverse of `packed_files`, in today's format."""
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
    except (KeyError, TypeError, ValueError) as error:
        cause = str(error).splitlines()[0].removeprefix("The saved model is damaged: ").rstrip(".")
        raise InputError(f"The model in {folder} is damaged: {cause}.\n{_ADVICE}") from None


def _checksum(record: Stored, packed: bytes) -> str:
    """Covers the record's content rather than its text, so that changed line endings do no harm."""
    return digest(json.dumps(record, sort_keys=True).encode() + packed)


def take_apart(estimator: Any, step: str, arrays: dict[str, Any]) -> Stored:
    """The estimator's JSON part. Its arrays are added to ``arrays``."""
    fitted = {name: getattr(estimator, name) for name in estimator._saved}
    if getattr(estimator, "pooled_", False):
        fitted["pooled_"] = True
    arrays |= {f"{step}.{name}": value for name, value in fitted.items() if isinstance(value, np.ndarray)}
    return {
        "parameters": {k: v for k, v in estimator.get_params().items() if k not in _UNSAVED_PARAMETERS},
        "fitted": {name: value for name, value in fitted.items() if not isinstance(value, np.ndarray)},
    }


def put_together(
    kind: Any,
    step: str,
    record: Stored,
    arrays: dict[str, Any],
    features: Sequence[str],
    *,
    whole: bool = True,
) -> Any:
    """The reverse of `take_apart`, checked. Unless ``whole`` it has only its genes, and cannot predict."""
    estimator = kind(**record[step]["parameters"])
    fitted = record[step]["fitted"]
    if step != "transform" and record["fitted_classes"] is not None:
        estimator.classes_ = np.array(record["fitted_classes"])
    for name in estimator._saved if whole else ("support_",):
        setattr(estimator, name, fitted[name] if name in fitted else arrays[f"{step}.{name}"])
    if fitted.get("pooled_"):
        estimator.pooled_ = True
    estimator.feature_names_in_ = np.array(features, dtype=object)
    estimator.n_features_in_ = len(features)
    if whole:
        check_saved(estimator)
    return estimator
