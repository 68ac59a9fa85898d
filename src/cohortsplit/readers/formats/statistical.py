"""The data files of SPSS, Stata and SAS. A code that has a label is read as its label, as a rule."""

import io
import warnings

import pandas as pd

from cohortsplit.readers import limits
from cohortsplit.readers.files import Source, damage_reported, missing_extra
from cohortsplit.readers.formats.frames import COLUMN_LABELS, SizeCheck
from cohortsplit.readers.formats.value_labels import with_labels

_CELLS_AT_A_TIME = 1_000_000


def read_spss(source: Source, check: SizeCheck) -> pd.DataFrame:
    return _read_stat(source, check, "read_sav")


def read_sas(source: Source, check: SizeCheck) -> pd.DataFrame:
    return _read_stat(source, check, "read_sas7bdat")


def read_sas_transport(source: Source, check: SizeCheck) -> pd.DataFrame:
    return _read_stat(source, check, "read_xport")


def read_stata(source: Source, check: SizeCheck) -> pd.DataFrame:
    frame = _read_stata(source, check, labelled=True)
    if names := [name for name in frame.columns if frame[name].dtype.kind == "O"]:
        codes = _read_stata(source, check, labelled=False)  # pandas does not tell whose labels are which.
        for name in names:
            pairs = zip(codes[name], frame[name], strict=True)
            labels = {code: label for code, label in pairs if isinstance(label, str)}
            frame[name] = pd.Series(with_labels(codes[name], labels), dtype=object)
    return frame


def _read_stata(source: Source, check: SizeCheck, *, labelled: bool) -> pd.DataFrame:
    with (
        damage_reported(source.name, source.format.kind),
        warnings.catch_warnings(action="ignore"),  # that each piece may have its own categories
        pd.read_stata(io.BytesIO(source.data()), iterator=True, convert_categoricals=labelled) as reader,
    ):
        n_columns, pieces = len(reader.variable_labels()), []
        # pandas does not tell the number of rows beforehand.
        while (piece := _next_piece(reader, max(1, _CELLS_AT_A_TIME // max(1, n_columns)))) is not None:
            pieces.append(piece)
            check(source.name, sum(map(len, pieces)), n_columns)
        frame = pd.concat(pieces, ignore_index=True) if pieces else pd.DataFrame()
        frame.attrs[COLUMN_LABELS] = reader.variable_labels()
        return frame


def _next_piece(reader: "pd.io.stata.StataReader", n_rows: int) -> pd.DataFrame | None:
    try:
        piece = reader.read(n_rows)
    except StopIteration:
        return None
    return piece if len(piece) else None


def _read_stat(source: Source, check: SizeCheck, function: str) -> pd.DataFrame:
    try:
        import pyreadstat
    except ImportError:
        raise missing_extra(source.name, source.format.kind, "spss") from None
    read, data = getattr(pyreadstat, function), source.data()
    with damage_reported(source.name, source.format.kind):
        _, about = read(io.BytesIO(data), metadataonly=True)
        check(source.name, about.number_rows or 0, about.number_columns)
        stated = about.number_rows  # not every file states it
        frame, about = read(io.BytesIO(data), row_limit=0 if stated else limits.MAX_SAMPLES + 1)
        limits.check_count(source.name, 0 if stated else len(frame), limits.MAX_SAMPLES, "rows or more")
        check(source.name, *frame.shape)
    for name, labels in about.variable_value_labels.items():
        frame[name] = pd.Series(with_labels(frame[name], labels), dtype=object)
    frame.attrs[COLUMN_LABELS] = about.column_names_to_labels
    return frame
