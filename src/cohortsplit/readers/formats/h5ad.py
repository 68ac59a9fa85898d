"""AnnData's h5ad: samples in rows, dense or sparse, with their annotations. Only what is needed is loaded."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.errors import InputError, Notice
from cohortsplit.readers import limits
from cohortsplit.readers.files import Source, missing_extra
from cohortsplit.readers.formats import hdf5
from cohortsplit.readers.matrix.profiles import Profiles
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.column_types import frame_as_text
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import as_text, file_name, quoted


def read_h5ad(source: Source, request: Request) -> Profiles:
    with _opened(source) as (file, read):
        places = {name: f"layers/{name}" for name in file.get("layers", ())}
        places = {name: path for name, path in {"X": "X", "raw": "raw/X", **places}.items() if path in file}
        layer, notes = choose_layer(source.name, list(places), request.layer)
        path = places[layer]
        shape = tuple(
            map(int, file[path].attrs["shape"] if "shape" in file[path].attrs else file[path].shape)
        )
        limits.check_samples(source.name, shape[0])
        limits.check_shape(source.name, *shape)
        samples, genes = read(file["obs"]), read(file["raw/var" if path == "raw/X" else "var"])
        values = read(file[path])
        if hasattr(values, "toarray"):
            values.check_format(full_check=True)  # a wrong index would write outside the array
            values = values.astype(np.float64).toarray()
        values = np.asarray(values, dtype=np.float64)
        if values.shape != (len(samples), len(genes)):
            raise ValueError("its matrix and its annotations differ in size")
    return annotated_profiles(source.name, values, samples, genes.index, notes)


def read_h5ad_samples(source: Source, request: Request) -> Records:
    with _opened(source) as (file, read):
        return annotated_records(source.name, read(file["obs"]))


def choose_layer(name: str, layers: Sequence[str], wanted: str | None) -> tuple[str, list[Notice]]:
    if (wanted or "X") not in layers:
        raise InputError(
            f"{name} has no {f'layer {wanted!r}' if wanted else 'main matrix X'}.\n"
            f"Name one of its matrices with --layer: {quoted(layers, 20) or 'it has none'}."
        )
    others = quoted(layer for layer in layers if layer != "X")
    message = f"The matrix X of {file_name(name)} was read; --layer can choose {others}."
    return wanted or "X", [Notice("layer", message)] if others and not wanted else []


def annotated_profiles(
    name: str, values: NDArray[np.float64], obs: pd.DataFrame, genes: Iterable[str], notes: list[Notice]
) -> Profiles:
    ids, features = list(map(as_text, obs.index)), list(map(as_text, genes))
    profiles = Profiles(name, values, ids, features, frame_as_text(obs), notes=notes)
    profiles.refuse_infinite()
    return profiles


def annotated_records(name: str, obs: pd.DataFrame) -> Records:
    limits.check_sheet(name, *obs.shape)
    key = obs.index.name or "sample_id"
    return Records(
        name, frame_as_text(obs.rename_axis(key).reset_index(allow_duplicates=True)), id_column=key
    )


@contextmanager
def _opened(source: Source) -> Iterator[tuple[Any, Any]]:
    with hdf5.opened(source, "h5ad") as file:
        if "obs" not in file or "var" not in file:
            raise InputError(
                f"{source.name} is an HDF5 file, but neither h5ad nor GCTX.\nSave the table as CSV."
            )
        if "encoding-type" not in file["obs"].attrs:
            raise InputError(
                f"{source.name} was written by anndata before version 0.7, in a layout that is not read.\n"
                "Open it with anndata.read_h5ad and save it again with write_h5ad."
            )
        try:
            from anndata.io import read_elem
        except ModuleNotFoundError:
            raise missing_extra(source.name, "an h5ad file", "anndata") from None

        def read(element: Any) -> Any:
            hdf5.check_size(source.name, element)
            return read_elem(element)

        yield file, read
