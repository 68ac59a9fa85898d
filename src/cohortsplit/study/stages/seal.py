"""The stage that separates what analysts may see from what the broker keeps."""

import csv
import gzip
import io
import secrets
import shlex
from pathlib import Path

import pandas as pd

from cohortsplit.data.cohort import COHORT, Cohort
from cohortsplit.errors import InputError
from cohortsplit.options.option import flag
from cohortsplit.options.settings import OPTIONS, Settings
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.preprocess.batch_offsets import large_levels, level_names
from cohortsplit.records.splitting import SealRecord
from cohortsplit.report.blocks import Lines
from cohortsplit.report.outcomes import wording
from cohortsplit.report.sections.balance import handoff
from cohortsplit.study.scoring.keys import KEY_COLUMNS, Key, already_released, read_keys
from cohortsplit.study.sides import Sides, checked_sides
from cohortsplit.study.stages.stage import Product, Stage
from cohortsplit.study.store.formats import csv_file
from cohortsplit.study.workspace import Workspace

_ID_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # No digits or vowels: nothing that a spreadsheet or R would rewrite.
_BATCHES = "test_batches.csv"
_KEPT_BY_THE_BROKER = ("balance", "clinical", "horizon")

_README = """\
# Hand-off to the analysts

| File | Content |
| --- | --- |
| `train_samples.csv` | the training samples' outcomes and clinical variables |
| `train_expression.csv.gz` | their expression, untransformed, samples in rows |
| `test_expression.csv.gz` | the test samples' expression, under opaque ids and in random order |
{batches_row}
The broker keeps the test labels. From this folder, run:

```sh
{train}
cohortsplit predict --expression test_expression.csv.gz{batches} --out analysis
```

{pathways}Send `analysis/predictions.csv` to the broker.

You may use any other program instead. Send a CSV file with one row for each test sample, and
{columns}.
Decide on one classifier before you send it. The broker's report counts every scoring.
"""


class Seal(Stage[SealRecord]):
    record_type = SealRecord
    products = ("handoff",)

    def make(self, work: Workspace) -> Product[SealRecord]:
        """Earlier keys stay, so predictions on an earlier hand-off can still be scored."""
        cohort, declared = work.modelled_cohort()
        if (sides := checked_sides(work, cohort)) is None:
            raise InputError(f"There is no split in {work.folder} to seal.\nRun `cohortsplit split` first.")
        training = cohort.subset(sides.train)
        kind = truth_of(training.samples, training.y, None, declared).kind
        earlier = read_keys(work.folder)
        same = (
            k
            for k in earlier
            if set(k.real_ids.values()) == set(sides.test) and set(k.train) == set(sides.train)
        )
        key = next(same, None) or _new_key(work.folder, sides)
        sealed_ids = sorted(key.real_ids)  # They are random, so their order is too.
        test = cohort.X.loc[[key.real_ids[sealed] for sealed in sealed_ids]].set_axis(sealed_ids)
        sheet = _training_sheet(work, cohort, kind, sides)
        files = {
            "handoff/train_samples.csv": _sheet_file(sheet),
            "handoff/train_expression.csv.gz": _matrix_file(cohort.X.loc[sides.train]),
            "handoff/test_expression.csv.gz": _matrix_file(test),
        }
        if (batches := _test_batches(training, cohort, key)) is not None:
            files[f"handoff/{_BATCHES}"] = _sheet_file(batches.loc[sealed_ids].to_frame())
        files["handoff/README.md"] = _readme(work.settings, cohort, kind, sheet, batches is not None).encode()
        if key not in earlier:
            rows = [(s, "train", "") for s in key.train] + [
                (s, "test", sealed) for sealed, s in key.real_ids.items()
            ]
            files[f"broker/{key.name}"] = csv_file(KEY_COLUMNS, rows)
        record = SealRecord(
            key=key.name,
            n_train=len(sides.train),
            n_test=len(sides.test),
            columns=list(sheet.columns),
            warnings=(*sides.warnings, *already_released(earlier, sides.test)),
        )
        return Product(record, files)

    def summary(self, record: SealRecord) -> Lines:
        yield handoff(record)


def _new_key(folder: Path, sides: Sides) -> Key:
    """Ids come from the operating system's randomness: the study's seed must not lead back to them."""
    real_ids = {
        "T" + "".join(secrets.choice(_ID_LETTERS) for _ in range(14)): sample for sample in sides.test
    }
    number = 1
    while (folder / "broker" / f"key-{number}.csv").exists():
        number += 1
    return Key(f"key-{number}.csv", sides.train, real_ids)


def _training_sheet(work: Workspace, cohort: Cohort, kind: OutcomeKind, sides: Sides) -> pd.DataFrame:
    """Only the columns that the study names: another, such as a matched sample's id, could leak."""
    named = [cohort.outcome, *kind.other_columns.values(), cohort.group, cohort.batch]
    named += [*work.columns("balance"), *work.columns("clinical")]
    sheet = cohort.samples.assign(**{str(cohort.outcome): kind.column(cohort.y)})
    sheet = sheet.loc[sides.train, [column for column in dict.fromkeys(named) if column]]
    return sheet.rename_axis("sample_id" if "sample_id" not in sheet.columns else cohort.id_column)


def _test_batches(training: Cohort, cohort: Cohort, key: Key) -> pd.Series | None:
    """Only the batches that get offsets. A small one, such as a matched set, could name a patient."""
    if not cohort.batch or not (levels := large_levels(training.samples[cohort.batch], training.groups)):
        return None
    names = level_names(cohort.samples.loc[list(key.real_ids.values()), cohort.batch])
    return pd.Series(
        names.where(names.isin(levels), ""), pd.Index(key.real_ids, name="sample_id"), name=cohort.batch
    )


def _sheet_file(sheet: pd.DataFrame) -> bytes:
    rows = csv.reader(io.StringIO(sheet.to_csv(lineterminator="\n")))
    return csv_file(next(rows), rows)


def _matrix_file(X: pd.DataFrame) -> bytes:
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=3, mtime=0) as stream:
        stream.write(csv_file(["sample_id", *X.columns], []))
        for sample, values in zip(X.index, X.to_numpy(), strict=True):
            stream.write(csv_file([sample, *values.tolist()], []))
    return packed.getvalue()


def _readme(
    settings: Settings, cohort: Cohort, kind: OutcomeKind, sheet: pd.DataFrame, has_batches: bool
) -> str:
    passed_on = settings.pick(name for name in Seal().choices if name not in _KEPT_BY_THE_BROKER)
    options = {
        "id": sheet.index.name,
        **vars(kind.declaration(str(cohort.outcome))),
        "group": cohort.group,
        **{name: value for name, value in passed_on.items() if value != OPTIONS[name].default},
        "batch": cohort.batch or settings.batch,
        "site": COHORT if COHORT in sheet and cohort.cohorts else None,
        "accept": settings.accept or None,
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
        batches=f" --clinical-sheet {_BATCHES}" * has_batches,
        batches_row=f"| `{_BATCHES}` | their batches, whose offsets a model subtracts |\n" * has_batches,
        columns=wording(kind).columns_to_send,
        pathways=pathways if settings.gene_sets else "",
    )
