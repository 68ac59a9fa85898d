"""AnnData's h5ad and the Broad's GCTX. Both have samples in rows, and only what is needed is loaded."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.errors import InputError
from cohortsplit.readers import limits
from cohortsplit.readers.files import Source, damage_reported, import_extra
from cohortsplit.readers.formats.gct import NO_ANNOTATION
from cohortsplit.readers.matrix.profiles import Profiles
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.column_types import frame_as_text
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import as_text, file_name, quoted

_GCTX_MATRIX, _GCTX_SAMPLES, _GCTX_GENES = "0/DATA/0/matrix", "0/META/COL", "0/META/ROW/id"


def read_hdf5(source: Source, request: Request) -> Profiles:
    with _opened(source) as file:
        places = {"X": _GCTX_MATRIX if _GCTX_MATRIX in file else "X", "raw": "raw/X"}
        places |= {name: f"layers/{name}" for name in file.get("layers", ())}
        path = places[choose_layer(source, [name for name in places if places[name] in file], request.layer)]
        shape = tuple(
            map(int, file[path].attrs["shape"] if "shape" in file[path].attrs else file[path].shape)
        )
        limits.check_samples(source.name, shape[0])
        limits.check_shape(source.name, *shape)
        samples = _samples(source, file)
        if path == _GCTX_MATRIX:
            genes, values = _sized(source, file[_GCTX_GENES])[()], file[path].astype(np.float64)[()]
        else:
            genes = _element(source, file["raw/var" if path == "raw/X" else "var"]).index
            values = _element(source, file[path])
        if hasattr(values, "toarray"):
            values.check_format(full_check=True)  # a wrong index would write outside the array
            values = values.astype(np.float64).toarray()
        if values.shape != (len(samples), len(genes)):
            raise ValueError("its matrix and its annotations differ in size")
        return annotated_profiles(source.name, np.asarray(values, np.float64), samples, genes)


def read_hdf5_samples(source: Source, request: Request) -> Records:
    with _opened(source) as file:
        return annotated_records(source.name, _samples(source, file))


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    with damage_reported(source), import_extra(source, "h5py", "anndata").File(source.binary, "r") as file:
        if _GCTX_MATRIX not in file and ("obs" not in file or "var" not in file):
            raise InputError(
                f"{source.name} is an HDF5 file, but neither h5ad nor GCTX.\nSave the table as CSV."
            )
        if "obs" in file and "encoding-type" not in file["obs"].attrs:
            raise InputError(
                f"{source.name} was written by anndata before version 0.7, in a layout that is not read.\n"
                "Open it with anndata.read_h5ad and save it again with write_h5ad."
            )
        yield file


def _samples(source: Source, file: Any) -> pd.DataFrame:
    if _GCTX_MATRIX not in file:
        return _element(source, file["obs"])
    group = _sized(source, file[_GCTX_SAMPLES])
    limits.check_sheet(source.name, len(group["id"]), len(group))
    text = pd.DataFrame({key: list(map(as_text, group[key][()])) for key in group}).set_index("id")
    return text.mask(text.isin(NO_ANNOTATION), "")


def _element(source: Source, element: Any) -> Any:
    return import_extra(source, "anndata.io", "anndata").read_elem(_sized(source, element))


def _sized(source: Source, element: Any) -> Any:
    """Refuse a data set, or a group of them, that is too large once unpacked."""
    parts = [element]
    if hasattr(element, "visititems"):
        element.visititems(lambda _, part: parts.append(part))
    limits.check_bytes(source.name, sum(getattr(part, "nbytes", 0) for part in parts))
    return element


def choose_layer(source: Source, layers: Sequence[str], wanted: str | None) -> str:
    if (wanted or "X") not in layers:
        raise InputError(
            f"{source.name} has no {f'layer {wanted!r}' if wanted else 'main matrix X'}.\n"
            f"Name one of its matrices with --layer: {quoted(layers, 20) or 'it has none'}."
        )
    if not wanted and (others := quoted(layer for layer in layers if layer != "X")):
        source.note(
            "layer", f"The matrix X of {file_name(source.name)} was read; --layer can choose {others}."
        )
    return wanted or "X"


def annotated_profiles(
    name: str, values: NDArray[np.float64], obs: pd.DataFrame, genes: Iterable[str]
) -> Profiles:
    ids, features = list(map(as_text, obs.index)), list(map(as_text, genes))
    return Profiles(name, values, ids, features, frame_as_text(obs)).finite()


def annotated_records(name: str, obs: pd.DataFrame) -> Records:
    limits.check_sheet(name, *obs.shape)
    key = obs.index.name or "sample_id"
    return Records(
        name, frame_as_text(obs.rename_axis(key).reset_index(allow_duplicates=True)), id_column=key
    )
