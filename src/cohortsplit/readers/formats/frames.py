"""Formats that a library reads as a typed data frame, which may be a matrix or a sheet."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.errors import InputError, Notice
from cohortsplit.readers import limits
from cohortsplit.readers.files import Format, Source
from cohortsplit.readers.matrix.layout import lay_out
from cohortsplit.readers.matrix.profiles import Profiles
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.column_types import frame_as_text
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import as_text, is_missing
from cohortsplit.readers.text.grid import UNIT, Table, empty
from cohortsplit.readers.text.names import names_ids
from cohortsplit.readers.text.numbers import parse_numbers
from cohortsplit.readers.text.values import Place, not_numbers

# What a reader may leave in a frame's ``attrs``: the columns' labels, and whether their names were positions.
COLUMN_LABELS, NUMBERED = "column_names_to_labels", "numbered"
# Refuses a table of so many rows and columns, before it is read.
SizeCheck = Callable[[str, int, int], None]


def frame_format(kind: str, magic: bytes, read: Callable[[Source, SizeCheck], pd.DataFrame]) -> Format:
    def lines(source: Source) -> list[str]:
        frame = frame_as_text(with_index(source.name, read(source, limits.check_shape)))
        return [UNIT.join(row) for row in (frame.columns, *frame.to_numpy())]

    def table(source: Source, _: Request) -> Table:
        header, *rows = lines(source)
        return Table(source.name, header.split(UNIT), list(enumerate(rows, 2)), UNIT)

    return Format(
        kind,
        magic,
        matrix=lambda source, request: frame_matrix(source.name, read(source, limits.check_shape), request),
        sheet=lambda source, _: frame_records(source.name, read(source, limits.check_sheet)),
        table=table,
        rows=lambda source: (lines(source), UNIT),
        options=("count_column",),
    )


def frame_matrix(name: str, frame: pd.DataFrame, request: Request) -> Profiles:
    table = _Typed(name, with_index(name, frame))
    if all(dtype.kind in "fiu" for dtype in table.frame.dtypes) and not request.names_only:
        first, clues = table.columns([0])[0], request.clues
        is_known = (
            max(clues.like_samples(first) * (len(set(first)) == len(first)), clues.like_features(first)) > 0.3
        )
        if table.header[0] and not (is_known or names_ids(table.header[0]) or names_ids(table.header[-1])):
            raise only_positions(name)
    profiles = lay_out(table, request).finite()
    if frame.attrs.get(NUMBERED) and profiles.samples[0] == "0":
        raise only_positions(name)
    return profiles


def frame_records(name: str, frame: pd.DataFrame) -> Records:
    limits.check_sheet(name, *frame.shape)
    found = frame.attrs.get(COLUMN_LABELS, {})
    labels = {as_text(key): " ".join(text.split()) for key, text in found.items() if isinstance(text, str)}
    return Records(name, frame_as_text(with_index(name, frame)), labels=labels)


def with_index(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its row names, if it has any, as its first column."""
    if frame.columns.nlevels > 1:
        raise InputError(
            f"{name} has a header of {frame.columns.nlevels} rows (a MultiIndex).\nKeep the one that names "
            "the columns: frame.columns = frame.columns.get_level_values(-1)."
        )
    if not is_positions(frame.index):
        index = frame.index.set_names([None] * frame.index.nlevels).to_frame(index=False)
        index = index.set_axis(["" if name is None else name for name in frame.index.names], axis=1)
        frame = pd.concat([index, frame.reset_index(drop=True)], axis=1)
    if frame.empty:
        raise empty(name)
    return frame


def is_positions(labels: pd.Index) -> bool:
    """Whether these are pandas' own numbers, even if sorted or filtered since."""
    return labels.name is None and labels.dtype.kind in "iu" and 0 in labels


def only_positions(name: str) -> InputError:
    return InputError(
        f"{name} has only positions (0, 1, 2 ...) where its ids should be, and nothing is joined by position."
        "\nPut the ids in its index (obs_names), its header or a column 'sample_id'. If these numbers are "
        "the ids, name them: frame.rename_axis('sample_id')."
    )


class _Typed:
    """A data frame with the face of a text table."""

    def __init__(self, name: str, frame: pd.DataFrame) -> None:
        self.name, self.frame = name, frame
        self.header = [as_text(column) for column in frame.columns]
        self.notes: list[Notice] = []

    def probe(self) -> list[list[str]]:
        rows = self.frame.iloc[:: max(1, len(self.frame) // 8)].to_numpy(dtype=object)
        return [[as_text(value) for value in row] for row in rows]

    def columns(self, positions: Sequence[int]) -> list[list[str]]:
        return [[as_text(value) for value in self.frame.iloc[:, j]] for j in positions]

    def values(self, positions: Sequence[int], place: Place, decimal: str | None) -> NDArray[np.float64]:
        part = self.frame.iloc[:, list(positions)]
        numeric = np.array([dtype.kind in "fiu" for dtype in part.dtypes])
        if numeric.all():
            return part.to_numpy(dtype=np.float64, na_value=np.nan)
        values = np.empty(part.shape)
        values[:, numeric] = part.loc[:, numeric].to_numpy(dtype=np.float64, na_value=np.nan)
        for j in np.flatnonzero(~numeric).tolist():
            values[:, j] = parse_numbers(part.iloc[:, j])
            gaps = [(i, as_text(part.iloc[i, j])) for i in np.flatnonzero(np.isnan(values[:, j])).tolist()]
            if bad := [(cell, place(i, j)) for i, cell in gaps if not is_missing(cell)]:
                raise not_numbers(self.name, bad[:5], len(bad))
        return values
