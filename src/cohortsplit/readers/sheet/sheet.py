"""Read a sample sheet of any format."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from cohortsplit.data.cohort import natural_key
from cohortsplit.errors import InputError, Notice
from cohortsplit.readers.files import Input, Source
from cohortsplit.readers.folders import gdc
from cohortsplit.readers.formats.known import load
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.column_types import Typist
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.numbers import decimal_option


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
    records = read_records(load(path, "<samples>"), Request(sheet=sheet, header_row=header_row))
    key = records.choose_id(id_column, None if known_ids is None else set(map(str, known_ids)))
    text = records.by_id(key)
    typist = Typist(records.name, records.delimiter, decimal_option(decimal))
    frame = typist.convert(text.loc[sorted(text.index, key=natural_key)])
    return Sheet(frame, key, (*records.notes, *typist.notes), tuple(records.warnings))


def read_records(source: Source, request: Request) -> Records:
    request.check(source.name, source.format.kind, source.format.options)
    if source.format.sheet is None:
        raise InputError(
            f"{source.name} is {source.format.kind}, which does not describe its samples.\n"
            "Pass it as --expression."
        )
    return gdc.tidy_clinical_table(gdc.tidy_sample_sheet(source.format.sheet(source, request)))
