"""Read an expression matrix of any format."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from cohortsplit.data.cohort import natural_key
from cohortsplit.errors import InputError, Notice
from cohortsplit.readers.files import Input, Source
from cohortsplit.readers.formats.known import load_matrix
from cohortsplit.readers.matrix.orientation import Clues
from cohortsplit.readers.matrix.profiles import Profiles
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
    clues = Clues(
        [] if sample_ids is None else [set(map(str, sample_ids))],
        set() if feature_ids is None else set(map(str, feature_ids)),
        orientation,
    )
    decimal = decimal_option(decimal)
    request = Request(
        clues,
        sheet,
        layer=layer,
        decimal=decimal,
        header_row=expression_header_row,
        count_column=count_column,
    )
    profiles = read_profiles(load_matrix(path), request)
    samples = sorted(profiles.samples, key=natural_key)
    index = pd.Index(samples, name="sample_id")
    text = pd.DataFrame(index=samples) if profiles.annotations is None else profiles.annotations.loc[samples]
    annotations = Typist(profiles.name, ",", decimal or ".").convert(text.set_axis(index))
    return Matrix(
        profiles.to_frame(samples, index), annotations, tuple(profiles.notes), tuple(profiles.warnings())
    )


def read_profiles(source: Source, request: Request) -> Profiles:
    request = replace(request, header_flag="--expression-header-row")
    if source.format.matrix is None:
        raise InputError(
            f"{source.name} is {source.format.kind}, which holds only classes.\nPass it as --samples."
        )
    request.check(source.name, source.format.kind, source.format.options)
    return source.format.matrix(source, request)
