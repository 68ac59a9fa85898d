"""GCTX: GCT 1.3 in HDF5. The matrix is stored with samples in rows."""

from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.readers import limits
from cohortsplit.readers.files import Source
from cohortsplit.readers.formats import hdf5
from cohortsplit.readers.matrix.profiles import Profiles
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import as_text

_MATRIX, _SAMPLES, _GENES = "0/DATA/0/matrix", "0/META/COL", "0/META/ROW/id"


def is_gctx(source: Source) -> bool:
    with hdf5.opened(source, "HDF5") as file:
        return _MATRIX in file


def read_gctx(source: Source, request: Request) -> Profiles:
    with hdf5.opened(source, "GCTX") as file:
        matrix = file[_MATRIX]
        limits.check_samples(source.name, matrix.shape[0])
        limits.check_shape(source.name, *matrix.shape)
        hdf5.check_size(source.name, file[_GENES])
        samples, genes = _samples(source.name, file), list(map(as_text, file[_GENES][()]))
        if matrix.shape != (len(samples), len(genes)):
            raise ValueError("its matrix and its annotations differ in size")
        values = matrix.astype(np.float64)[()]
    profiles = Profiles(source.name, values, samples["id"].tolist(), genes, samples.drop(columns="id"))
    profiles.refuse_infinite()
    return profiles


def read_gctx_samples(source: Source, request: Request) -> Records:
    with hdf5.opened(source, "GCTX") as file:
        return Records(source.name, _samples(source.name, file), id_column="id")


def _samples(name: str, file: Any) -> pd.DataFrame:
    group = file[_SAMPLES]
    hdf5.check_size(name, group)
    limits.check_sheet(name, len(group["id"]), len(group))
    ids = list(map(as_text, group["id"][()]))
    # -666 is this format's own word for a missing annotation.
    fields = {
        key: ["" if cell in ("-666", "-666.0") else cell for cell in map(as_text, group[key][()])]
        for key in group
        if key != "id"
    }
    return pd.DataFrame({"id": ids, **fields}, range(1, len(ids) + 1), dtype=object)
