"""The broker's keys, from each hand-off's opaque ids to the real ones."""

from dataclasses import dataclass
from pathlib import Path

from cohortsplit.data.cohort import natural_key
from cohortsplit.errors import Notice, counted, naming
from cohortsplit.readers import read_table

KEY_COLUMNS = ("sample_id", "set", "sealed_id")


@dataclass(frozen=True)
class Key:
    """One hand-off's samples."""

    name: str
    train: list[str]
    real_ids: dict[str, str]  # by sealed id


def read_keys(folder: Path) -> list[Key]:
    """The key of every hand-off ever made here, oldest first."""
    keys = []
    for path in sorted((folder / "broker").glob("key-[0-9]*.csv"), key=natural_key):
        table = read_table(path, required=KEY_COLUMNS)
        test = table[table["set"] == "test"]
        real_ids = dict(zip(test["sealed_id"], test["sample_id"], strict=True))
        keys.append(Key(path.name, list(table["sample_id"][table["set"] == "train"]), real_ids))
    return keys


def already_released(keys: list[Key], test: list[str]) -> list[Notice]:
    """A warning if a hand-off has carried some of these samples as training samples, with their labels."""
    released = {sample for key in keys for sample in key.train}
    if not (known := [sample for sample in test if sample in released]):
        return []
    message = (
        f"Another hand-off from this folder holds the labels of {counted(len(known), 'test sample')}. "
        f"Analysts who received it are not blind to them.{naming(known)}"
    )
    return [Notice("labels_released", message)]
