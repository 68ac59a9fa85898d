"""Read a cohort's files, and pair each row of the sheet with its expression."""

from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from cohortsplit.data.cohort import natural_key
from cohortsplit.errors import InputError, Notice, counted, naming
from cohortsplit.readers.barcodes import tcga_patient
from cohortsplit.readers.files import Input, Source
from cohortsplit.readers.folders import gdc
from cohortsplit.readers.formats.known import load, load_matrix
from cohortsplit.readers.ids import match_samples
from cohortsplit.readers.matrix.profiles import Profiles
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.patients import names_patients, patient_rows
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.sheet.sample_types import other_types, with_sample_types
from cohortsplit.readers.text.cells import fold


def read_files(
    samples: Input | None,
    expression: Input | None,
    request: Request,
    *,
    id_column: str | None,
    header_row: int | None,
) -> tuple[Records | None, Profiles | None]:
    """The sheet comes first, for its ids tell how the matrix lies. It is None if the matrix has its own.

    ``request`` is the matrix's, and ``header_row`` the sheet's.
    """
    first = None if samples is None else load(samples, "<samples>")
    of_sheet = Request(sheet=request.sheet, header_row=header_row)
    if expression is None:
        if first is None:
            raise InputError("There is nothing to read.\nName a file with --samples or --expression.")
        return gdc.tidy(first.as_sheet(of_sheet)), None
    if first is None and header_row is not None:
        raise InputError(
            "--header-row is for the sample sheet, and there is none.\n"
            "For the matrix, pass --expression-header-row."
        )
    second = load_matrix(expression)
    if first is None or _holds_both(first, second, samples is expression):
        return None, second.as_matrix(replace(request, header_row=request.header_row or header_row))
    if request.sheet and all("sheet" in source.format.options for source in (first, second)):
        ours, theirs = request.sheet.split(",") if request.sheet.count(",") == 1 else [request.sheet] * 2
        of_sheet = replace(of_sheet, sheet=ours, optional_sheet=ours == theirs)
        request = replace(request, sheet=theirs, optional_sheet=ours == theirs)
    if first.format.positional:
        profiles = second.as_matrix(request)
        return gdc.tidy(first.as_sheet(replace(of_sheet, samples=profiles.samples))), profiles
    records = gdc.tidy(first.as_sheet(of_sheet))
    possible = [set(ids) - {""} for ids in records.possible_ids(id_column).values()]
    request = replace(request, clues=replace(request.clues, samples=possible), records=records)
    return records, second.as_matrix(request)


def _holds_both(first: Source, second: Source, is_one_object: bool) -> bool:
    """Whether one table was given twice. A workbook may hold two."""
    if first.lines or "sheet" in first.format.options:
        return bool(first.lines) and first.lines == second.lines
    return is_one_object or first.binary == second.binary


def take_design_columns(profiles: Profiles, names: tuple[str | None, str | None], time: str | None) -> None:
    """An outcome, a time or a patient number that stands in the matrix must never be offered to a classifier.

    A gene may share the outcome's name, as ESR1 does, but it would not hold a few whole numbers alone.
    """
    for name, most_levels in zip(names, (10, len(profiles.samples)), strict=True):
        key = None if name is None else name.strip().casefold()
        found = [j for j, feature in enumerate(profiles.features) if feature.casefold() == key]
        for j in reversed(found):
            values = profiles.values[:, j]
            levels = np.unique(values[~np.isnan(values)])
            if len(levels) <= most_levels and (levels == levels.round()).all():
                profiles.annotate_with(j)
    times = {fold(name) for name in (time, *time.split(","))} if time else set()
    for j in reversed(range(len(profiles.features)) if times else ()):
        if fold(profiles.features[j]) in times:
            profiles.annotate_with(j)


class Joined:
    """The sheet's text by id, and the matrix's id for each row that has expression."""

    def __init__(
        self,
        given: Records | None,
        profiles: Profiles | None,
        id_column: str | None,
        group: str | None,
        rule: str,
    ) -> None:
        if rule == "patient" and (given is None or profiles is None):
            raise InputError(
                "--match-ids patient joins a sheet of patients to a matrix of samples.\n"
                "Give both --samples and --expression."
            )
        sheet, named = (None, None) if rule == "patient" else (given, id_column)
        self.records = sheet or cast(Profiles, profiles).own_records()
        self.id_column = self.records.choose_id(named, profiles.samples if profiles else None)
        self.text, self.group, self.has_patients = self.records.by_id(self.id_column), group, False
        self.pairs: dict[str, str] = {}
        self.excluded: dict[str, str] = {}
        self.notes: list[Notice] = []
        self.warnings: list[Notice] = []
        if profiles and sheet:
            self._match(profiles, rule)
            self.notes += sheet.id_notes(self.id_column, named)
        elif profiles:
            self._use_own_ids(profiles)
        if given and rule == "patient":
            self.add_patients(given, id_column, is_the_sheet=True)

    def kept(self) -> pd.DataFrame:
        """The rows that are not excluded, sorted by id."""
        return self.text.loc[sorted(self.text.index.difference(list(self.excluded)), key=natural_key)]

    def add_patients(
        self, records: Records, id_column: str | None = None, *, is_the_sheet: bool = False
    ) -> None:
        """Add the columns of a sheet of patients. Unless a group is named, the patient becomes the group."""
        rows = patient_rows(self.text, records, id_column, self.group)
        self.notes += rows.notes
        orphans = sorted(self.text.index.difference(rows.text.index), key=natural_key)
        if orphans:
            message = f"The sheet of patients has no row for {counted(len(orphans), 'sample')}."
            self.notes.append(Notice("not_in_sheet", message + naming(orphans)))
        added = rows.text.reindex(self.text.index, fill_value="")
        # A patient may have no row, and is a patient all the same.
        own = self.text[rows.link] if rows.link else [tcga_patient(sample) or "" for sample in added.index]
        name = rows.link or (rows.column if names_patients(rows.column) else "patient")
        added = added.drop(columns=name, errors="ignore")
        added.insert(0, name, [rows.patients.get(*pair) for pair in zip(added.index, own, strict=True)])
        if is_the_sheet:
            self.records = records
            self.text = _beside(added, self.text).drop(index=orphans)
            self.excluded = {sample: why for sample, why in self.excluded.items() if sample not in orphans}
            absent = set(rows.without_samples) - set(self.text.index)
            self.excluded |= dict.fromkeys(absent, "not in the expression matrix")
            self.id_column = rows.column
        else:
            self.notes += records.notes
            self.warnings += records.warnings
            self.text = _beside(self.text.drop(columns=name, errors="ignore"), added)
        self.has_patients = True
        self.group = self.group or name

    def choose_types(self, wanted: str | None) -> None:
        """Keep the wanted types of sample. Beside a sheet of patients, the types may be the outcome."""
        if wanted is not None or self.has_patients:
            self.text, column = with_sample_types(self.text)
        if wanted is not None:
            self.excluded = other_types(self.text, column, wanted) | self.excluded

    def _use_own_ids(self, profiles: Profiles) -> None:
        """The sheet is the matrix's own annotation, row for row, though --id may name the samples anew."""
        if len(self.text) != len(profiles.samples):
            raise InputError(
                f"Some samples have no '{self.text.index.name}'.\nName another column with --id."
            )
        self.pairs = dict(zip(self.text.index, profiles.samples, strict=True))
        self._exclude_blank(profiles)

    def _match(self, profiles: Profiles, rule: str) -> None:
        ids = list(self.text.index)
        self.pairs, self.notes = match_samples(
            ids, profiles.samples, rule=rule, files=(self.records.name, profiles.name)
        )
        self.excluded = {sample: "not in the expression matrix" for sample in ids if sample not in self.pairs}
        self._exclude_blank(profiles)
        if extra := sorted(set(profiles.samples) - set(self.pairs.values()), key=natural_key):
            message = f"The sheet has no row for {counted(len(extra), 'sample')} of the matrix."
            self.notes.append(Notice("not_in_sheet", message + naming(extra)))
        added = profiles.annotations.reindex([self.pairs.get(sample) for sample in ids], fill_value="")
        self.text = _beside(self.text, added.set_axis(self.text.index))

    def _exclude_blank(self, profiles: Profiles) -> None:
        blank = profiles.blank_samples()
        self.excluded |= {
            ours: "no expression values" for ours, theirs in self.pairs.items() if theirs in blank
        }
        if len(self.excluded) == len(self.text):
            raise InputError(
                f"{profiles.name} has no values for the sheet's samples.\nExport or copy it again."
            )


def _beside(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The columns of both. Of two with one name, the first is kept."""
    taken = {fold(name) for name in [*first.columns, first.index.name]}
    return pd.concat([first, second.loc[:, [fold(name) not in taken for name in second.columns]]], axis=1)
