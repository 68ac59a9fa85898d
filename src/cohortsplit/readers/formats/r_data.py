"""R's .rds and .RData: which object to read, and what stands beside it in a list."""

from dataclasses import replace

import pandas as pd

from cohortsplit.errors import InputError
from cohortsplit.readers import limits
from cohortsplit.readers.files import Source, damage_reported
from cohortsplit.readers.formats.frames import frame_matrix, frame_records
from cohortsplit.readers.formats.r_containers import as_container, read_container, read_experiment
from cohortsplit.readers.formats.r_objects import RValue, parse
from cohortsplit.readers.formats.r_tables import as_frame, as_values, dimnames, lacks_names
from cohortsplit.readers.matrix.profiles import Profiles
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.column_types import frame_as_text
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import as_text, file_name, quoted


def read_r_matrix(source: Source, request: Request) -> Profiles:
    with damage_reported(source):
        return _profiles(source, *_choose(source, request), request)


def read_r_samples(source: Source, request: Request) -> Records:
    with damage_reported(source):
        value, beside = _choose(source, request)
        if value.slot("ExperimentList") or ("y" in beside and value.shape):
            return _profiles(source, value, beside, request).own_records()
        container = as_container(value)
        frame = as_frame(source, container.samples if container else value)
    if container and "sample_id" not in frame.columns:
        frame = frame.rename_axis("sample_id")
    return frame_records(source.name, frame)


def _profiles(source: Source, value: RValue, beside: dict[str, RValue], request: Request) -> Profiles:
    if value.slot("ExperimentList"):
        return read_experiment(source, value, request.layer)
    if container := as_container(value):
        return read_container(source, container, request.layer)
    if request.layer is not None:
        raise InputError(f"--layer is '{request.layer}', but {source.name} has no assays.\nLeave it out.")
    return _with_vectors(source, value, beside, request)


def _is_table(value: RValue) -> bool:
    frame = "data.frame" in value.classes or value.slot("nrows")
    matrix = len(value.shape) == 2 and (value.type in ("INT", "REAL", "STR") or value.slot("Dim"))
    return bool(frame or matrix or as_container(value))


def _choose(source: Source, request: Request) -> tuple[RValue, dict[str, RValue]]:
    """The file's one table, or the named one of a workspace or a list, and what stands beside a matrix."""
    top = parse(source)
    if _is_table(top):
        return top, {}
    items = top.items()
    if list(items) == ["1", "2"] and _is_table(items["1"]) and items["2"].type != "VEC":
        labels = items["2"].strings()
        if "Surv" in items["2"].classes or not (items["2"].shape or 0 < len(labels) == len(set(labels))):
            items = {"x": items["1"], "y": items["2"]}
    matrices = [
        key for key, item in items.items() if _is_table(item) and key != "y" and "Surv" not in item.classes
    ]
    if len(matrices) == 1 and request.sheet is None and (items[matrices[0]].shape or "y" in items):
        return items.pop(matrices[0]), items
    tables: dict[str, RValue] = {}
    for name, value in top.pairs():
        inner = {name: value} if _is_table(value) else {f"{name}${k}": v for k, v in value.pairs()}
        tables |= {key: item for key, item in inner.items() if _is_table(item)}
    if not tables:
        raise InputError(
            f"{source.name} holds no matrix, data frame, ExpressionSet or SummarizedExperiment.\n"
            "Save one of these with saveRDS."
        )
    if request.sheet in tables:
        name = str(request.sheet)
    elif len(tables) == 1 and (request.sheet is None or request.optional_sheet):
        (name,) = tables
    else:
        problem = "has several tables" if request.sheet is None else f"has no table '{request.sheet}'"
        raise InputError(f"{source.name} {problem}.\nName one of these with --sheet: {quoted(tables, 20)}.")
    if len(tables) > 1:
        source.note("worksheet", f"The object '{name}' of {file_name(source.name)} was read.")
    return tables[name], {}


def _with_vectors(source: Source, x: RValue, beside: dict[str, RValue], request: Request) -> Profiles:
    """A table, and as in ``list(x, y)`` the vectors that have a value for each of its samples."""
    name, quiet = source.name, replace(source, notes=[])  # A table beside it may be about something else.
    tables = {
        key: table for key, item in beside.items() if (table := _as_table(quiet, key, item)) is not None
    }
    if "y" in tables and x.shape.count(len(tables["y"])) == 1 and x.type != "STR":
        axis = x.shape.index(len(tables["y"]))
        samples, genes = dimnames(x)[axis], dimnames(x)[1 - axis]
        genes = genes or next((beside[key].strings() for key in ("genenames", "geneid") if key in beside), [])
        if len(genes) != x.shape[1 - axis]:
            raise lacks_names(name)
        ids = tables["y"].index + 1 if isinstance(tables["y"].index, pd.RangeIndex) else tables["y"].index
        values = as_values(name, x)
        profiles = Profiles(
            name, values.T if axis else values, samples or list(map(str, ids)), genes
        ).finite()
    else:
        profiles = frame_matrix(name, as_frame(source, x, limits.check_shape), request)
    samples, parts, unnamed = profiles.samples, [], []
    for key, table in tables.items():
        if table.index.is_unique and set(samples) <= set(table.index):
            parts.append(table.loc[samples])
        elif len(table) == len(samples) and isinstance(table.index, pd.RangeIndex):
            parts.append(table.set_axis(samples))
            unnamed.append(key)
    if parts:
        profiles.describe(frame_as_text(pd.concat([profiles.annotations, *parts], axis=1)))
    if unnamed:
        message = f"In {file_name(name)}, the values of {quoted(unnamed)} have no ids, and go by position."
        source.note("matched_by_position", message)
    return profiles


def _as_table(source: Source, key: str, item: RValue) -> pd.DataFrame | None:
    if "data.frame" in item.classes:
        return as_frame(source, item)
    columns = dict(item.columns(key))
    if any(column is None for column in columns.values()):
        return None
    ids = item.slot("names").strings() or (dimnames(item)[0] if len(item.shape) == 2 else [])
    return pd.DataFrame(columns, list(map(as_text, ids)) or None)
