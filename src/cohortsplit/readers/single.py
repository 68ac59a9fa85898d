"""Read a matrix or a sheet by itself, with no other to join it to."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from cohortsplit.data.cohort import natural_key
from cohortsplit.errors import Notice
from cohortsplit.readers.files import Input
from cohortsplit.readers.folders import gdc
from cohortsplit.readers.formats.known import load, load_matrix
from cohortsplit.readers.matrix.orientation import Clues
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.column_types import Typist
from cohortsplit.readers.text.numbers import decimal_option


@dataclass(frozen=True, eq=False)
class Matrix:
    """Expression as samples by features, both sorted, and what the file itself says about the samples."""

    X: pd.DataFrame
    annotations: pd.DataFrame
    notes: tuple[Notice, ...] = ()
    warnings: tuple[Notice, ...] = ()


def read_matrix(
    path: Input,
    *,
    sample_ids: Iterable[str] | None = None,
    feature_ids: Iterable[str] | None = None,
    sheet: str | None = None,
    layer: str | None = None,
    decimal: str | None = None,
    orientation: str | None = None,
    count_column: str | None = None,
    expression_header_row: int | None = None,
) -> Matrix:
    """Read every sample of a matrix.

    ``sample_ids`` and ``feature_ids`` only help to tell the orientation and the id column; they select
    nothing. The other options are those of `read_cohort`.
    """
    clues, decimal = Clues.of(sample_ids, feature_ids, orientation), decimal_option(decimal)
    request = Request(
        clues,
        sheet,
        layer=layer,
        decimal=decimal,
        header_row=expression_header_row,
        count_column=count_column,
    )
    profiles = load_matrix(path).as_matrix(request)
    samples = sorted(profiles.samples, key=natural_key)
    index = pd.Index(samples, name="sample_id")
    annotations = Typist(profiles.name, ",", decimal or ".").convert(
        profiles.annotations.loc[samples].set_axis(index)
    )
    return Matrix(
        profiles.to_frame(samples, index), annotations, tuple(profiles.notes), tuple(profiles.warnings())
    )


@dataclass(frozen=True, eq=False)
class Sheet:
    """A sample sheet with typed columns, indexed and sorted by id."""

    frame: pd.DataFrame
    id_column: str
    notes: tuple[Notice, ...] = ()
    warnings: tuple[Notice, ...] = ()


def read_sheet(
    path: Input,
    *,
    id_column: str | None = None,
    known_ids: Iterable[str] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
) -> Sheet:
    """Read every row of a sample sheet.

    ``known_ids`` only help to find the id column. The other options are those of `read_cohort`.
    """
    records = gdc.tidy(load(path, "<samples>").as_sheet(Request(sheet=sheet, header_row=header_row)))
    key = records.choose_id(id_column, None if known_ids is None else set(map(str, known_ids)))
    text = records.by_id(key)
    typist = Typist(records.name, records.delimiter, decimal_option(decimal))
    frame = typist.convert(text.loc[sorted(text.index, key=natural_key)])
    return Sheet(frame, key, (*records.notes, *typist.notes), tuple(records.warnings))
