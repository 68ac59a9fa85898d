"""What a model knows of single patients stays in its study's ``private/``, and out of its own folder."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cohortsplit.errors import InputError
from cohortsplit.models.survival.absolute_risk import round_time
from cohortsplit.study.models.saved import SavedModel
from cohortsplit.study.models.storage import packed_files, take_apart, unpacked
from cohortsplit.study.store.formats import Stored, parse_json

FINGERPRINTS = "fingerprints."
_FOLDER, _RECORD = "private", "private.json"
_PATIENTS_TIMES = ("usual_time", "longest_time")


def divided_files(
    model: SavedModel, record: Stored, arrays: dict[str, Any], folder: str, name: str
) -> dict[str, bytes]:
    """A whole model as the files to share, and under ``private/`` what those lack or hold less exactly."""
    shared_record, shared_arrays = _shared(model, record, arrays)
    files = packed_files(shared_record, shared_arrays, folder, name)
    assert model._fingerprints
    kept = {key: array for key, array in arrays.items() if shared_arrays.get(key) is not array}
    kept |= {FINGERPRINTS + key: array for key, array in model._fingerprints.arrays().items()}
    private = {
        "belongs_to": parse_json(files[f"{folder}/{name}"], Path(name))["sha256"],
        "record": {key: value for key, value in record.items() if shared_record[key] is not value},
    }
    return files | packed_files(private, kept, f"{_FOLDER}/{folder}", _RECORD)


def made_whole(
    record: Stored, arrays: dict[str, Any], studies: Iterable[Path]
) -> tuple[Stored, dict[str, Any]]:
    """The reverse of `divided_files`, if one of these studies has the private part of this very model."""
    for study in studies:
        with suppress(OSError):  # Those who may not see the patients may be shut out of the folder.
            for folder in sorted(study.glob(f"{_FOLDER}/*/{Path(record['classifier']).name}")):
                with suppress(InputError):
                    private, kept = unpacked(folder, _RECORD)
                    if private["belongs_to"] == record["sha256"]:
                        return record | private["record"], arrays | kept
    return record, arrays


def _shared(model: SavedModel, record: Stored, arrays: dict[str, Any]) -> tuple[Stored, dict[str, Any]]:
    record, arrays, horizon = dict(record), dict(arrays), record.get("horizon")
    for key in record.keys() & _PATIENTS_TIMES:
        record[key] = round_time(record[key], record["horizon"] if key == "longest_time" else 0.0)
    if own := model._own:
        file_name = re.split(r"[/\\]", own.source)[-1]
        record["own"] = replace(own, source=file_name, code="", first_links=np.empty(0), training=None)
    else:
        estimator = model._pipeline[-1]
        record["classify"] = take_apart(estimator._for_sharing(horizon), "classify", arrays)
        for name in estimator._private:
            del arrays[f"classify.{name}"]
    return record, arrays
