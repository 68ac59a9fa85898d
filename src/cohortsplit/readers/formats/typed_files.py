"""Parquet, SPSS, Stata and SAS files as data frames. A code is read as its value label, as a rule."""

import io
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import pandas as pd

from cohortsplit.readers import limits
from cohortsplit.readers.files import Source, damage_reported, import_extra
from cohortsplit.readers.formats.frames import COLUMN_LABELS, SizeCheck
from cohortsplit.readers.text.cells import NO_ANSWER, as_text, fold, is_missing

_NOT_MEASURED = re.compile(r"\b(not|unknown|missing|refused|declined|don.?t|no (answer|data|information))\b")


def read_parquet(source: Source, check: SizeCheck) -> pd.DataFrame:
    import pyarrow.parquet

    with damage_reported(source), pyarrow.parquet.ParquetFile(source.binary) as file:
        about = file.metadata
        check(source.name, about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_bytes(source.name, sum(group.total_byte_size for group in groups))
        return file.read().to_pandas()


def read_stata(source: Source, check: SizeCheck) -> pd.DataFrame:
    with (
        damage_reported(source),
        pd.read_stata(io.BytesIO(source.data()), iterator=True, convert_categoricals=False) as reader,
    ):
        names = reader.variable_labels()
        # pandas has no public word for the number of rows, nor for which column has which set of labels.
        check(source.name, reader._nobs, len(names))
        frame, sets = reader.read(), reader.value_labels()
        labels = {name: sets[key] for name, key in zip(names, reader._lbllist, strict=True) if key in sets}
    return _labelled(frame, names, labels)


def read_stat(function: str, source: Source, check: SizeCheck) -> pd.DataFrame:
    """SPSS or SAS, by pyreadstat's function of that name."""
    read, data = getattr(import_extra(source, "pyreadstat", "spss"), function), source.data()
    with damage_reported(source):
        _, about = read(io.BytesIO(data), metadataonly=True)
        check(source.name, about.number_rows or 0, about.number_columns)
        stated = about.number_rows  # not every file states it
        frame, about = read(io.BytesIO(data), row_limit=0 if stated else limits.MAX_SAMPLES + 1)
        limits.check_count(source.name, 0 if stated else len(frame), limits.MAX_SAMPLES, "rows or more")
        check(source.name, *frame.shape)
    return _labelled(frame, about.column_names_to_labels, about.variable_value_labels)


def _labelled(
    frame: pd.DataFrame, of_columns: Mapping[str, str], of_codes: Mapping[str, Mapping[Any, str]]
) -> pd.DataFrame:
    for name, own in of_codes.items():
        frame[name] = pd.Series(with_labels(frame[name], own), dtype=object)
    frame.attrs[COLUMN_LABELS] = of_columns
    return frame


def with_labels(values: Iterable[Any], labels: Mapping[Any, str]) -> list[Any]:
    """Each code's label. In a column that is mostly plain numbers, a labelled measurement stays a number."""
    values = list(values)
    seen = {value for value in values if not pd.isna(value)}
    named = {code: label for code, label in labels.items() if code in seen and label != as_text(code)}
    plain = seen - named.keys()
    if len(plain) > len(named) and all(isinstance(value, Real) for value in seen):
        named = {code: label for code, label in named.items() if not _is_measured(code, label, plain)}
    return [named.get(value, value) for value in values]


def _is_measured(code: float, label: str, plain: set[float]) -> bool:
    """0 for "None" and 90 for "90 or older" are measurements. 999, -1 and "not recorded" are not."""
    words, low, high = fold(label), min(plain), max(plain)
    if code == 0 and re.match(r"(none|no|zero|never|nil)\b", words) and not _NOT_MEASURED.search(words):
        return True
    if is_missing(words) or words in NO_ANSWER or _NOT_MEASURED.search(words):
        return False
    if low < code < high or re.search(rf"(?<![\d.]){re.escape(as_text(code))}(?!\d)", words):
        return True
    return code >= 0 and low - 1 <= code <= high + 1 and not re.fullmatch("9+", as_text(code))
