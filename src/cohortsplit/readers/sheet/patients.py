"""Give each sample the row of its patient."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from cohortsplit.data.cohort import natural_key
from cohortsplit.errors import InputError, Notice, counted, naming
from cohortsplit.readers.barcodes import beginnings, id_key, tcga_patient
from cohortsplit.readers.ids import some_ids
from cohortsplit.readers.sheet.column_types import level_key
from cohortsplit.readers.sheet.records import Records, find_column
from cohortsplit.readers.text.cells import file_name, is_missing, letters, quoted, whole_ids
from cohortsplit.readers.text.names import names_ids

_PATIENT = re.compile(
    r"(bcr|cases)?(patient|case|subject|donor|participant|individual)"
    r"(submitter)?(id|barcode|identifier|no|number)?|casessubmitterid"
)
# How the GDC marks the diagnosis for which a patient is in the project, the surest first.
_PRIMARY = {"diagnosisisprimarydisease": ("true", "yes", "1"), "classificationoftumor": ("primary",)}


@dataclass(frozen=True)
class PatientRows:
    """The patients' cells and ids by sample, for the samples that have a row, and the rows that have none."""

    text: pd.DataFrame
    patients: pd.Series
    column: str
    link: str | None  # the samples' own column of patients, if they were joined by one
    without_samples: list[str]
    notes: list[Notice]


def patient_rows(
    samples: pd.DataFrame, records: Records, id_column: str | None, group: str | None
) -> PatientRows:
    """Go by the samples' column of patients if they have one, and else by how their ids begin."""
    columns = _id_columns(records, id_column)
    named = [name for name in samples.columns if letters(name) == letters(group or "")] if group else []
    named = named or [name for name in samples.columns if names_patients(name)]
    ways: dict[str | None, list[list[str]]] = {
        name: [[id_key(cell)] for cell in whole_ids(samples[name])] for name in named
    }
    ways[None] = [list(beginnings(sample)) for sample in samples.index]
    tries = {}
    for way, options in ways.items():
        for name, ids in columns.items():
            keys = set(map(id_key, set(ids))) - {""}
            tries[way, name] = [[key for key in own if key in keys] for own in options]
    way, column = max(tries, key=lambda pair: _merit(tries[pair]))
    found = dict(zip(samples.index, tries[way, column], strict=True))
    spelling = {id_key(name): name for name in reversed(columns[column]) if name}
    _refuse_doubt(records.name, found, spelling)

    rows, conflicts = one_row_each(records, column, list(map(id_key, columns[column])))
    keys = pd.Series({sample: own[0] for sample, own in found.items() if own}, dtype=object)
    patients = keys.map(lambda key: tcga_patient(key) or spelling[key]).astype(object)
    several = int((patients.value_counts() > 1).sum())
    how = f"'{way}'" if way else "how their ids begin"
    message = (
        f"{counted(len(keys), 'sample')} were joined to {counted(patients.nunique(), 'patient')} of "
        f"{file_name(records.name)} by {how}. Each sample keeps a row of its own. Patients with several: "
        f"{several:,}.\nFor example, '{keys.index[0]}' is from '{patients.iloc[0]}'."
    )
    unused = [spelling[key] for key in set(spelling) - set(keys)]
    return PatientRows(
        rows.loc[keys].set_axis(keys.index),
        patients,
        column,
        way,
        sorted(unused, key=natural_key),
        [Notice("joined_by_patient", message), *conflicts],
    )


def names_patients(name: str) -> bool:
    return bool(_PATIENT.fullmatch(letters(name)))


def _id_columns(records: Records, id_column: str | None) -> dict[str, list[str]]:
    """The columns that could name the patients. The GDC gives a patient several rows, so ids may repeat."""
    frame = records.frame
    if id_column is not None:
        names = [find_column(frame, id_column, option="--id")]
    else:
        named = [name for name in frame.columns if names_patients(name) or names_ids(name)]
        likely = [*named, next(iter(records.possible_ids(None))), *frame.columns[:500]]
        # Any column of small numbers would match numbered patients, so such a one must say what it is.
        names = [
            n for n in likely if n in named or not all(c.isdecimal() for c in frame[n] if not is_missing(c))
        ]
        names = names or likely[:1]
    return {name: whole_ids(frame[name]) for name in names}


def _merit(found: Sequence[list[str]]) -> tuple[int, int]:
    keys = [own[0] for own in found if own]
    return len(set(keys)), len(keys)


def _refuse_doubt(file: str, found: dict[str, list[str]], spelling: dict[str, str]) -> None:
    matched = {own[0] for own in found.values() if own}
    n_samples = sum(map(bool, found.values()))
    if not matched or (2 * n_samples < len(found) and 2 * len(matched) < len(spelling)):
        raise InputError(
            f"{file} has the patient of only {n_samples:,} of the "
            f"{counted(len(found), 'sample')}.\nIts patients are: {some_ids(spelling.values())}.\n"
            f"Samples with none: {some_ids([sample for sample, own in found.items() if not own])}.\n"
            "Give a sheet of samples with a column of patients as --samples, and this file as --patients."
        )
    for sample, own in found.items():
        if len(own) > 1 and not tcga_patient(sample) and own[0] != id_key(sample):
            raise InputError(
                f"The sample '{sample}' could be from {quoted(spelling[key] for key in own)} of {file}.\n"
                "Give a sheet of samples with a column of patients as --samples, and this file as --patients."
            )


def one_row_each(records: Records, column: str, keys: list[str]) -> tuple[pd.DataFrame, list[Notice]]:
    """A patient's several rows become one: those of the primary diagnosis. Where they disagree is a gap."""
    frame = records.beside(column).set_axis(keys).drop(index="", errors="ignore")
    if frame.index.is_unique:
        return frame, []
    rank = pd.Series(0, frame.index)
    for name, word in _PRIMARY.items():
        for found in (one for one in frame.columns if letters(one).endswith(name)):
            rank = 2 * rank + frame[found].str.lower().isin(word).to_numpy()
    frame = frame[(rank == rank.groupby(level=0).transform("max")).to_numpy()]
    given = frame.mask(frame.map(is_missing))
    differ = given.map(level_key, na_action="ignore").groupby(level=0).nunique() > 1
    rows = given.groupby(level=0).first().astype(object)
    rows = rows.where(rows.notna() & ~differ, "")
    if not differ.any(axis=None):
        return rows, []
    message = (
        f"{file_name(records.name)} has several rows for a patient that disagree on "
        f"{quoted(differ.columns[differ.any()], 10)}. These cells count as missing. If they matter, keep one "
        "row for each patient."
    )
    return rows, [
        Notice("conflicting_values", message + naming(differ.index[differ.any(axis=1)], "Patients"))
    ]
