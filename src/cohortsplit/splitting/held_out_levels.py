"""A test set that is not drawn: the samples of some levels of a column, such as a site."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from pandas.api import types

from cohortsplit.errors import InputError, counted, name_some
from cohortsplit.splitting.columns import Factor, Mask, is_blank, level_label, read_factor
from cohortsplit.splitting.quotas import Size, read_share
from cohortsplit.splitting.result import HeldOut
from cohortsplit.splitting.sheet import Sheet, as_list, require_columns


def hold_out_levels(sheet: Sheet, request: Any, train_size: Size | None) -> tuple[Mask, HeldOut]:
    """Mark the samples that train, which are those outside the levels, and refuse what contradicts that."""
    name, wanted = _read_request(sheet, request)
    column = sheet.frame[name]
    if (blank := is_blank(column)).any():
        raise InputError(
            f"'{name}' (--hold-out) is empty for {counted(int(blank.sum()), 'sample')}, which could belong "
            f"to either side: {name_some(column.index[blank])}.\n"
            "Fill it in, with a level such as 'unknown' if they should train, or remove those samples."
        )
    factor = read_factor(str(name), column)
    numeric = types.is_numeric_dtype(column) and not types.is_bool_dtype(column)
    levels = _find_levels(factor, [_as_typed(level, numeric) for level in wanted])
    train = ~np.isin(factor.codes, [factor.labels.index(level) for level in levels])
    if not train.any():
        raise InputError(
            f"--hold-out names every level of '{name}', so no sample is left to train.\nName fewer levels."
        )
    _require_whole_patients(sheet, train)
    _require_kept_sides(sheet, train)
    _require_size(train, train_size)
    sheet.outcome.require_trainable(sheet.classes, train)
    return train, HeldOut(str(name), levels)


def _read_request(sheet: Sheet, request: Any) -> tuple[Any, list[Any]]:
    if not isinstance(request, tuple | list) or len(request) != 2 or not as_list(request[1]):
        raise InputError(
            f"--hold-out is {request!r}.\nGive a column and some of its levels: --hold-out site=A,B, or "
            "hold_out=('site', ['A', 'B']) in Python."
        )
    name = request[0]
    require_columns(sheet.frame, [name], "--hold-out")
    if name in sheet.outcome.columns:
        raise InputError(
            f"--hold-out names '{name}', which is the outcome.\nName a column such as the site or the year."
        )
    return name, as_list(request[1])


def _as_typed(level: object, numeric: bool) -> str:
    if numeric and isinstance(level, str):
        with suppress(ValueError):
            level = int(level) if level.strip().isdecimal() else float(level)
    return level_label(level)


def _spelling(label: str) -> str:
    return re.sub(r"^(-?\d+)\.0+$", r"\1", " ".join(label.casefold().split()))


def _find_levels(factor: Factor, typed: Sequence[str]) -> tuple[str, ...]:
    spelled: dict[str, list[str]] = {}
    for label in sorted(factor.labels):
        spelled.setdefault(_spelling(label), []).append(label)
    if unknown := [level for level in typed if _spelling(level) not in spelled]:
        raise InputError(
            f"No sample with an outcome has {name_some(map(repr, unknown))} for '{factor.name}' (--hold-out)."
            f"\nChoose among: {name_some(sorted(factor.labels), 30)}."
        )
    found = [spelled[_spelling(level)] for level in typed]
    for labels in found:
        if len(labels) > 1 and not set(labels) <= set(typed):
            raise InputError(
                f"'{factor.name}' (--hold-out) has levels that differ only in spelling: "
                f"{name_some(map(repr, labels))}.\nName them all if they are one level, or else rename them."
            )
    return tuple(sorted({label for labels in found for label in labels}))


def _require_whole_patients(sheet: Sheet, train: Mask) -> None:
    unit = sheet.unit
    if (both := np.isin(unit, unit[train]) & ~train).any():
        patients = sheet.frame[sheet.group][both].unique()
        raise InputError(
            f"--hold-out would put {counted(len(patients), 'patient')} on both sides: {name_some(patients)}."
            "\nRemove their samples from one side, or hold out their other levels too. If different patients "
            f"share an id, give each their own in '{sheet.group}'."
        )


def _require_kept_sides(sheet: Sheet, train: Mask) -> None:
    for option, wrong, place in (
        ("--keep-train", sheet.in_train & ~train, "inside"),
        ("--keep-test", sheet.in_test & train, "outside"),
    ):
        if (named := wrong & sheet.named).any():
            raise InputError(
                f"{option} names {counted(int(named.sum()), 'sample')} {place} the levels of --hold-out: "
                f"{name_some(sheet.frame.index[named])}.\n"
                f"--hold-out fixes every sample's side, so leave out {option}."
            )


def _require_size(train: Mask, size: Size | None) -> None:
    if size is not None and round(read_share(size, len(train)) * len(train)) != train.sum():
        raise InputError(
            f"The training size (--train) is {size}, but --hold-out leaves {train.sum():,} of "
            f"{counted(len(train), 'sample')} to train.\nLeave out --train."
        )
