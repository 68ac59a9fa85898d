"""A data frame or an AnnData as bytes. They are read like any file, and a study keeps and hashes them.

The bytes depend on the labels and values alone, and not on pandas' types or its version: a line of JSON
holds the text, and the numbers follow it.
"""

import json
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.errors import InputError
from cohortsplit.readers import limits
from cohortsplit.readers.files import Format, Source, damage_reported
from cohortsplit.readers.formats import frames
from cohortsplit.readers.formats.hdf5 import annotated_profiles, annotated_records, choose_layer
from cohortsplit.readers.matrix.profiles import Profiles
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.column_types import frame_as_text
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import as_text

OPENING = b"cohortsplit snapshot 1: "
_FRAME, _ANNDATA = OPENING + b"data frame\n", OPENING + b"AnnData\n"
_NUMBERS = ("<f4", "<f8")  # Single precision stays so, for its 0.1 is not that of double.
_EXACT = 10**15  # A longer whole number is a code, and keeps its digits as text.


def is_table(value: Any) -> bool:
    return isinstance(value, pd.DataFrame) or hasattr(value, "obs_names") or hasattr(value, "to_pandas")


def snapshot(value: Any, name: str) -> bytes:
    """The bytes of a table, which is left as it is. ``name`` is the argument that it was given as."""
    arrays: list[NDArray[Any]] = []
    if hasattr(value, "obs_names"):
        opening, about = _ANNDATA, _pack_anndata(name, value, arrays)
    else:
        opening, about = _FRAME, _pack_frame(name, _as_frame(name, value), arrays)
    about["arrays"] = [(one.dtype.str, *one.shape) for one in arrays]
    return b"".join([opening, json.dumps(about).encode(), b"\n", *(one.ravel().data for one in arrays)])


def _as_frame(name: str, value: Any) -> pd.DataFrame:
    if isinstance(value, pd.Series):
        return value.to_frame("id" if value.name is None else value.name)
    if not is_table(value):
        raise InputError(
            f"{name} is of type {type(value).__name__}.\nGive a path, a data frame or an AnnData. An array "
            "needs its names: pandas.DataFrame(values, index=sample_ids, columns=genes)."
        )
    return value if isinstance(value, pd.DataFrame) else value.to_pandas()


def _pack_frame(name: str, frame: pd.DataFrame, arrays: list[NDArray[Any]]) -> dict[str, Any]:
    limits.check_shape(name, *frame.shape)
    numbered = frames.is_positions(frame.columns)
    frame = frames.with_index(name, frame)
    places: dict[str, list[int]] = {kind: [] for kind in _NUMBERS}
    text = {}
    for j, dtype in enumerate(frame.dtypes):
        if dtype.kind == "f":
            places[_NUMBERS[str(getattr(dtype, "subtype", dtype)).lower() != "float32"]].append(j)
        elif dtype.kind in "iu" or all(type(cell) is float for cell in frame.iloc[:, j].array):
            places["<f8"].append(j)
        else:
            text[j] = list(map(as_text, frame.iloc[:, j].array))
    for kind, columns in places.items():
        arrays.append(frame.iloc[:, columns].to_numpy(dtype=kind, na_value=np.nan).T)
    large = np.flatnonzero((np.abs(arrays[-1]) >= _EXACT).any(axis=1))
    for j in (places["<f8"][i] for i in large):
        text[j] = list(map(as_text, frame.iloc[:, j].array))
    header = list(map(as_text, frame.columns))
    return {"header": header, "text": text, "places": places, "numbered": numbered}


def _pack_anndata(name: str, data: Any, arrays: list[NDArray[Any]]) -> dict[str, Any]:
    matrices = {"X": (data.X, data.var_names)}
    if data.raw is not None:
        matrices["raw"] = data.raw.X, data.raw.var_names
    matrices |= {key: (data.layers[key], data.var_names) for key in sorted(filter(None, data.layers))}
    matrices = {key: pair for key, pair in matrices.items() if pair[0] is not None}
    limits.check_samples(name, data.n_obs)
    limits.check_shape(
        name, data.n_obs * len(matrices), max((len(g) for _, g in matrices.values()), default=0)
    )
    for values, _ in matrices.values():
        values = values.to_memory() if hasattr(values, "to_memory") else values
        values = values.toarray() if hasattr(values, "toarray") else np.asarray(values)
        arrays.append(values.astype(_NUMBERS[values.dtype != np.float32], copy=False))
    layers = {key: list(map(as_text, genes)) for key, (_, genes) in matrices.items()}
    obs, ids = frame_as_text(data.obs), list(map(as_text, data.obs_names))
    text = {"header": list(obs.columns), "obs": obs.to_numpy().tolist()}
    return {"name": data.obs_names.name, "ids": ids, "layers": layers, **text}


def _unpack(source: Source) -> tuple[dict[str, Any], list[NDArray[Any]]]:
    data = source.data()
    start = data.index(b"\n") + 1
    offset = data.index(b"\n", start) + 1
    about, arrays = json.loads(data[start:offset]), []
    for kind, n_rows, n_columns in about["arrays"]:
        arrays.append(np.frombuffer(data, kind, n_rows * n_columns, offset).reshape(n_rows, n_columns))
        offset += arrays[-1].nbytes
    return about, arrays


def _read_frame(source: Source, _: frames.SizeCheck) -> pd.DataFrame:
    with damage_reported(source):
        about, arrays = _unpack(source)
        parts = [pd.DataFrame({int(j): cells for j, cells in about["text"].items()}, dtype=object)]
        for columns, values in zip(about["places"].values(), arrays, strict=True):
            parts.append(pd.DataFrame(values.T, columns=columns, copy=False))
        frame = pd.concat([part for part in parts if part.shape[1]], axis=1)
        first = np.unique(frame.columns, return_index=True)[1]  # Text wins.
        frame = frame.iloc[:, first].set_axis(about["header"], axis=1)
        frame.attrs[frames.NUMBERED] = about["numbered"]
        return frame


def _read_anndata(source: Source) -> tuple[pd.DataFrame, dict[str, tuple[list[str], NDArray[Any]]]]:
    """The samples, and the genes and values of each layer."""
    with damage_reported(source):
        about, arrays = _unpack(source)
        obs = pd.DataFrame(about["obs"], pd.Index(about["ids"], name=about["name"]), about["header"], object)
        return obs, dict(
            zip(about["layers"], zip(about["layers"].values(), arrays, strict=True), strict=True)
        )


def _is_numbered(obs: pd.DataFrame) -> bool:
    return obs.index.name is None and set(obs.index) == set(map(str, range(len(obs))))


def _anndata_matrix(source: Source, request: Request) -> Profiles:
    obs, layers = _read_anndata(source)
    if request.records is not None and _is_numbered(obs):
        raise frames.only_positions(source.name)
    genes, values = layers[choose_layer(source, list(layers), request.layer)]
    return annotated_profiles(source.name, values.astype(np.float64), obs, genes)


def _anndata_sheet(source: Source, request: Request) -> Records:
    obs = _read_anndata(source)[0]
    if _is_numbered(obs):
        return frames.frame_records(source.name, obs.reset_index(drop=True))
    return annotated_records(source.name, obs)


FORMATS = (
    frames.frame_format("a data frame", _FRAME, _read_frame),
    Format("an AnnData", _ANNDATA, matrix=_anndata_matrix, sheet=_anndata_sheet, options=("layer",)),
)
