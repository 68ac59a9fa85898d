"""Which rows of a sheet are split, in an order that the sheet's own order cannot change."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.data.cohort import natural_key
from cohortsplit.errors import InputError, Notice, counted, name_some, naming
from cohortsplit.splitting.columns import Factor, Ints, Mask, is_blank, read_factor, require_columns
from cohortsplit.splitting.split_outcome import SplitOutcome


@dataclass(frozen=True, eq=False)
class Sheet:
    """The rows to split, sorted by id, with their fixed sides. ``rows`` are their places in ``ids``."""

    ids: pd.Index
    frame: pd.DataFrame
    rows: Ints
    outcome: SplitOutcome
    group: Any
    named: Mask
    in_train: Mask
    in_test: Mask
    excluded: dict[Any, str]
    notes: tuple[Notice, ...] = ()

    @property
    def classes(self) -> Factor:
        return self.outcome.strata(self.frame, self.rows)

    @property
    def needed(self) -> Factor:
        """The strata that each side must have. Unless they are classes, only if they all can be on both."""
        classes, unit = self.classes, self.unit
        if self.outcome.needs_every_stratum or all(
            len(np.unique(unit[rows])) > 1 and not self.in_train[rows].all() and not self.in_test[rows].all()
            for rows in (classes.codes == code for code in range(len(classes.labels)))
        ):
            return classes
        return Factor(classes.name, np.zeros_like(classes.codes), ("all",))

    @property
    def unit(self) -> Ints:
        """Each sample's patient as a number. Without patients, each sample is its own."""
        if self.group is None:
            return np.arange(len(self.frame))
        return read_factor("", self.frame[self.group]).codes

    def without(self, left_out: Mask, reason: str) -> "Sheet":
        """The same sheet with some more rows excluded."""
        kept = ~left_out
        return replace(
            self,
            frame=self.frame[kept],
            rows=self.rows[kept],
            named=self.named[kept],
            in_train=self.in_train[kept],
            in_test=self.in_test[kept],
            excluded=self.excluded | dict.fromkeys(self.frame.index[left_out], reason),
        )


def as_list(names: Any) -> list[Any]:
    """One name, several or None, as a list without repeats."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        return [] if names is None else [names]
    return list(dict.fromkeys(names))


def sample_ids(samples: pd.DataFrame) -> pd.Index:
    """The index, or the ``sample_id`` column where the index is only row numbers."""
    ids = samples.index.to_flat_index()
    if "sample_id" in samples.columns and ids.name is None and pd.api.types.is_integer_dtype(ids):
        ids = pd.Index(samples["sample_id"])
    if (blank := is_blank(pd.Series(ids))).any():
        raise InputError(
            f"The sample id is missing in {counted(int(blank.sum()), 'row')}, counting from 1: "
            f"{name_some(np.flatnonzero(blank) + 1)}.\nGive every sample an id."
        )
    if (repeated := ids.map(str).duplicated()).any():
        raise InputError(
            f"Sample ids are repeated: {name_some(ids[repeated].unique())}.\n"
            "Give every row its own id, and name the patient column with --group."
        )
    return ids.rename("sample_id")


def order_by_id(ids: pd.Index) -> Ints:
    """The positions of the ids in their natural order."""
    keys = [natural_key(name) for name in ids.tolist()]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.int64)


def read_sheet(
    samples: pd.DataFrame, outcome: SplitOutcome, group: Any, keep_train: Any, keep_test: Any
) -> Sheet:
    """Check the design against the sheet, and exclude the rows that have no outcome or no time."""
    if not isinstance(samples, pd.DataFrame):
        raise InputError(
            f"The samples are a {type(samples).__name__}.\n"
            "Give a pandas DataFrame with a row for each sample."
        )
    require_columns(samples, [outcome.name], "--outcome")
    require_columns(samples, as_list(group), "--group")
    ids = sample_ids(samples)
    rows = order_by_id(ids)
    frame = samples.set_axis(ids).iloc[rows]
    gaps = outcome.gaps(frame)
    in_train, in_test = (
        _mark(frame.index, keep_train, "--keep-train"),
        _mark(frame.index, keep_test, "--keep-test"),
    )
    if (both := in_train & in_test).any():
        raise InputError(
            f"Both --keep-train and --keep-test name {name_some(frame.index[both])}.\n"
            "Give each sample one side."
        )
    sheet = Sheet(ids, frame, rows, outcome, group, in_train | in_test, in_train, in_test, {})
    if group is not None:
        sheet = _keep_patients_whole(sheet, np.any(list(gaps.values()), axis=0))
    for column, blank in gaps.items():
        sheet = sheet.without(np.isin(sheet.rows, rows[blank]), f"no value for '{column}'")
    return sheet


def draw_classes(sheet: Sheet, per_class: int | None, rng: np.random.Generator) -> Sheet:
    """Keep the same number of samples from each class: those on a keep-list, then others at random."""
    classes = sheet.classes
    smallest = int(classes.totals.min())
    size = smallest if per_class is None else per_class
    if per_class is not None and not (isinstance(per_class, Integral) and 2 <= per_class <= smallest):
        raise InputError(
            f"--per-class is {per_class}, and the smallest class, {classes.labels[classes.totals.argmin()]}, "
            f"has {counted(smallest, 'sample')}.\nGive a whole number from 2 up to that class's size."
        )
    if (named := classes.count(sheet.named)).max() > size:
        raise InputError(
            f"--keep-train and --keep-test name {named.max():,} samples of class "
            f"{classes.labels[named.argmax()]}, but undersampling keeps {size:,} of each class.\n"
            "Name fewer, or do not undersample."
        )
    # Patients are taken one after another, so that few lose only some of their samples.
    unit = sheet.unit
    turn = np.where(sheet.in_train | sheet.in_test, -1, rng.permutation(unit.max() + 1)[unit])
    order = np.lexsort([rng.permutation(len(unit)), turn, ~sheet.named, classes.codes])
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order)) - np.repeat(
        np.cumsum(classes.totals) - classes.totals, classes.totals
    )
    return sheet.without(rank >= size, f"left over after undersampling to {size:,} of each class")


def _mark(ids: pd.Index, listed: Any, option: str) -> Mask:
    names = pd.Index([str(name) for name in as_list(listed)], dtype=object)
    if names.empty:
        return np.zeros(len(ids), dtype=bool)
    known = ids.map(str)
    if len(unknown := names[~names.isin(known)]):
        raise InputError(
            f"{option} names {counted(len(unknown), 'id')} that the sheet lacks: "
            f"{name_some(sorted(unknown, key=natural_key))}.\n"
            f"Use the sheet's sample ids, such as {name_some(ids[:3])}."
        )
    return known.isin(names)


def _keep_patients_whole(sheet: Sheet, no_outcome: Mask) -> Sheet:
    patients = sheet.frame[sheet.group]
    blank = is_blank(patients)
    if (unknown := blank & ~no_outcome).any():
        raise InputError(
            f"'{sheet.group}' (--group) is empty for {counted(int(unknown.sum()), 'sample')}: "
            f"{name_some(patients.index[unknown])}.\n"
            "Fill in the patient, with an id of its own for a sample that shares its patient with no other."
        )
    unit = sheet.unit
    in_train, in_test = (np.isin(unit, unit[side & ~blank]) for side in (sheet.in_train, sheet.in_test))
    if (both := in_train & in_test).any():
        raise InputError(
            f"--keep-train and --keep-test put samples of one patient on both sides: "
            f"{name_some(patients[both].unique())}.\nGive each patient one side."
        )
    notes = []
    if (followed := (in_train | in_test) & ~sheet.named & ~no_outcome).any():
        message = f"{counted(int(followed.sum()), 'sample')} followed a listed sample of the same patient."
        notes.append(Notice("kept_with_patient", message + naming(patients.index[followed])))
    return replace(sheet, in_train=in_train, in_test=in_test, notes=tuple(notes))
