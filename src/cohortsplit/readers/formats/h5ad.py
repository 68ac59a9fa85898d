"""AnnData's h5ad: samples in rows, dense or sparse, with their annotations. Only what is needed is loaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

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
    layer = request.layer
    with _opened(source) as (file, read):
        places = {name: f"layers/{name}" for name in file.get("layers", ())}
        places = {name: path for name, path in {"X": "X", "raw": "raw/X", **places}.items() if path in file}
        if (layer or "X") not in places:
            raise InputError(
                f"{source.name} has no {f'layer {layer!r}' if layer else 'main matrix X'}.\n"
                f"Name one of its matrices with --layer: {quoted(places, 20) or 'it has none'}."
            )
        path = places[layer or "X"]
        shape = tuple(
            map(int, file[path].attrs["shape"] if "shape" in file[path].attrs else file[path].shape)
        )
        limits.check_count(source.name, shape[0], limits.MAX_SAMPLES, "samples")
        limits.check_shape(source.name, *shape)
        samples, genes = read(file["obs"]), read(file["raw/var" if path == "raw/X" else "var"])
        values = read(file[path])
        if hasattr(values, "toarray"):
            values.check_format(full_check=True)  # a wrong index would write outside the array
            values = values.astype(np.float64).toarray()
        values = np.asarray(values, dtype=np.float64)
        if values.shape != (len(samples), len(genes)):
            raise ValueError("its matrix and its annotations differ in size")
    ids, features = list(map(as_text, samples.index)), list(map(as_text, genes.index))
    profiles = Profiles(source.name, values, ids, features, frame_as_text(samples))
    profiles.refuse_infinite()
    if len(places) > 1 and layer is None:
        others = quoted(name for name in places if name != "X")
        message = f"The matrix X of {file_name(source.name)} was read; --layer can choose {others}."
        profiles.notes.append(Notice("layer", message))
    return profiles


def read_h5ad_samples(source: Source, request: Request) -> Records:
    with _opened(source) as (file, read):
        samples = read(file["obs"])
        key = samples.index.name or "sample_id"
        frame = samples.rename_axis(key).reset_index(allow_duplicates=True)
    return Records(source.name, frame_as_text(frame), id_column=key)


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
        except ImportError:
            raise missing_extra(source.name, "an h5ad file", "anndata") from None

        def read(element: Any) -> Any:
            hdf5.check_size(source.name, element)
            return read_elem(element)

        yield file, read
