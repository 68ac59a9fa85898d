"""The stage that separates what analysts may see from what the broker keeps."""

import gzip
import io
import secrets
import shlex
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cohortsplit.cohort import Cohort, natural_key
from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.readers import read_table
from cohortsplit.study.formats import csv_file
from cohortsplit.study.settings import Settings, flag
from cohortsplit.study.sides import Sides, checked_sides
from cohortsplit.study.stages import TRANSFORMS
from cohortsplit.study.workspace import Product, Workspace

_KEY_COLUMNS = ("sample_id", "set", "sealed_id")
_ID_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # No digits or vowels: nothing that a spreadsheet or R would rewrite.
_PASSED_ON = (*TRANSFORMS, "classifier", "primary", "protocol", "cv_folds", "cv_repeats", "seed")

_README = """\
# Hand-off to the analysts

| File | Content |
| --- | --- |
| `train_samples.csv` | the training samples' classes and clinical variables |
| `train_expression.csv.gz` | their expression, untransformed, samples in rows |
| `test_expression.csv.gz` | the test samples' expression, under opaque ids and in random order |

The broker keeps the test labels. From this folder, run:

```sh
{train}
cohortsplit predict --expression test_expression.csv.gz --out analysis
```

{pathways}Send `analysis/predictions.csv` to the broker.

You may use any other program instead. Send a CSV file with the columns `sample_id,probability`: one row for
each test sample, with the probability of the positive class (the value of `--positive` above).
Decide on one classifier before you send it. The broker's report counts every scoring.
"""


@dataclass(frozen=True)
class Key:
    """One hand-off's samples."""

    name: str
    train: list[str]
    real_ids: dict[str, str]  # by sealed id


def read_keys(folder: Path) -> list[Key]:
    """The key of every hand-off ever made here, oldest first."""
    keys = []
    for path in sorted((folder / "broker").glob("key-*.csv"), key=natural_key):
        table = read_table(path, required=_KEY_COLUMNS)
        test = table[table["set"] == "test"]
        real_ids = dict(zip(test["sealed_id"], test["sample_id"], strict=True))
        keys.append(Key(path.name, list(table["sample_id"][table["set"] == "train"]), real_ids))
    return keys


def seal(work: Workspace) -> Product:
    """Write the hand-off. Earlier keys stay, so predictions on an earlier hand-off can still be scored."""
    cohort = work.two_class_cohort()
    if (sides := checked_sides(work, cohort)) is None:
        raise InputError(f"There is no split in {work.folder} to seal.\nRun `cohortsplit split` first.")
    earlier = read_keys(work.folder)
    same = (
        k for k in earlier if set(k.real_ids.values()) == set(sides.test) and set(k.train) == set(sides.train)
    )
    key = next(same, None) or _new_key(work.folder, sides)
    sealed_ids = sorted(key.real_ids)  # They are random, so their order is too.
    test = cohort.X.loc[[key.real_ids[sealed] for sealed in sealed_ids]].set_axis(sealed_ids)
    sheet = _training_sheet(work, cohort, sides)
    files = {
        "handoff/train_samples.csv": sheet.to_csv(lineterminator="\n").encode(),
        "handoff/train_expression.csv.gz": _matrix_file(cohort.X.loc[sides.train]),
        "handoff/test_expression.csv.gz": _matrix_file(test),
        "handoff/README.md": _readme(work.settings, cohort, sheet).encode(),
    }
    if key not in earlier:
        rows = [(s, "train", "") for s in key.train] + [
            (s, "test", sealed) for sealed, s in key.real_ids.items()
        ]
        files[f"broker/{key.name}"] = csv_file(_KEY_COLUMNS, rows)
    record = {
        "key": key.name,
        "n_train": len(sides.train),
        "n_test": len(sides.test),
        "columns": list(sheet.columns),
        "warnings": [*sides.warnings, *already_released(earlier, sides.test)],
    }
    return Product(record, files)


def already_released(keys: list[Key], test: list[str]) -> list[Notice]:
    """A warning if a hand-off has carried some of these samples as training samples, with their labels."""
    released = {sample for key in keys for sample in key.train}
    if not (known := [sample for sample in test if sample in released]):
        return []
    message = (
        f"Another hand-off from this folder holds the labels of {counted(len(known), 'test sample')}: "
        f"{name_some(known)}. Analysts who received it are not blind to them."
    )
    return [Notice("labels_released", message)]


def _new_key(folder: Path, sides: Sides) -> Key:
    """Ids come from the operating system's randomness: the study's seed must not lead back to them."""
    real_ids = {
        "T" + "".join(secrets.choice(_ID_LETTERS) for _ in range(14)): sample for sample in sides.test
    }
    number = 1
    while (folder / "broker" / f"key-{number}.csv").exists():
        number += 1
    return Key(f"key-{number}.csv", sides.train, real_ids)


def _training_sheet(work: Workspace, cohort: Cohort, sides: Sides) -> pd.DataFrame:
    """Only the columns that the study names: another, such as a matched sample's id, could leak."""
    named = [cohort.outcome, cohort.group, *work.columns("balance"), *work.columns("clinical")]
    sheet = cohort.samples.loc[sides.train, [column for column in dict.fromkeys(named) if column]]
    return sheet.rename_axis("sample_id" if "sample_id" not in sheet.columns else cohort.id_column)


def _matrix_file(X: pd.DataFrame) -> bytes:
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=3, mtime=0) as stream:
        stream.write(csv_file(["sample_id", *X.columns], []))
        for sample, values in zip(X.index, X.to_numpy(), strict=True):
            stream.write(csv_file([sample, *values.tolist()], []))
    return packed.getvalue()


def _readme(settings: Settings, cohort: Cohort, sheet: pd.DataFrame) -> str:
    defaults = Settings()
    options = {
        "id": sheet.index.name,
        "outcome": cohort.outcome,
        "positive": cohort.positive,
        "group": cohort.group,
        **{
            name: value
            for name, value in settings.pick(_PASSED_ON).items()
            if value != getattr(defaults, name)
        },
    }
    words = ["--samples train_samples.csv --expression train_expression.csv.gz"]
    for name, value in options.items():
        if value is True:
            words.append(flag(name))
        elif value is not None:
            text = ",".join(value) if isinstance(value, tuple) else str(value)
            words.append(flag(name) + ("=" if text.startswith("-") else " ") + shlex.quote(text))
    pathways = "For the pathway classifiers, ask the broker for the gene sets and add `--gene-sets`.\n\n"
    return _README.format(
        train=f"cohortsplit train {' '.join(words)} --out analysis",
        pathways=pathways if settings.gene_sets else "",
    )
