"""The data files of SPSS, Stata and SAS. A code that has a label is read as its label, as a rule."""

import io
from collections.abc import Mapping
from typing import Any

import pandas as pd

from cohortsplit.readers import limits
from cohortsplit.readers.files import Source, damage_reported, missing_extra
from cohortsplit.readers.formats.frames import COLUMN_LABELS, SizeCheck
from cohortsplit.readers.formats.value_labels import with_labels


def read_spss(source: Source, check: SizeCheck) -> pd.DataFrame:
    return _read_stat(source, check, "read_sav")


def read_sas(source: Source, check: SizeCheck) -> pd.DataFrame:
    return _read_stat(source, check, "read_sas7bdat")


def read_sas_transport(source: Source, check: SizeCheck) -> pd.DataFrame:
    return _read_stat(source, check, "read_xport")


def read_stata(source: Source, check: SizeCheck) -> pd.DataFrame:
    with (
        damage_reported(source.name, source.format.kind),
        pd.read_stata(io.BytesIO(source.data()), iterator=True, convert_categoricals=False) as reader,
    ):
        names = reader.variable_labels()
        # pandas has no public word for the number of rows, nor for which column has which set of labels.
        check(source.name, reader._nobs, len(names))
        frame, sets = reader.read(), reader.value_labels()
        labels = {name: sets[key] for name, key in zip(names, reader._lbllist, strict=True) if key in sets}
    return _labelled(frame, names, labels)


def _labelled(
    frame: pd.DataFrame, of_columns: Mapping[str, str], of_codes: Mapping[str, Mapping[Any, str]]
) -> pd.DataFrame:
    for name, own in of_codes.items():
        frame[name] = pd.Series(with_labels(frame[name], own), dtype=object)
    frame.attrs[COLUMN_LABELS] = of_columns
    return frame


def _read_stat(source: Source, check: SizeCheck, function: str) -> pd.DataFrame:
    try:
        import pyreadstat
    except ModuleNotFoundError:
        raise missing_extra(source.name, source.format.kind, "spss") from None
    read, data = getattr(pyreadstat, function), source.data()
    with damage_reported(source.name, source.format.kind):
        _, about = read(io.BytesIO(data), metadataonly=True)
        check(source.name, about.number_rows or 0, about.number_columns)
        stated = about.number_rows  # not every file states it
        frame, about = read(io.BytesIO(data), row_limit=0 if stated else limits.MAX_SAMPLES + 1)
        limits.check_count(source.name, 0 if stated else len(frame), limits.MAX_SAMPLES, "rows or more")
        check(source.name, *frame.shape)
    return _labelled(frame, about.column_names_to_labels, about.variable_value_labels)
