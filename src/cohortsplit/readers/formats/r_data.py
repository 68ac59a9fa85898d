"""R's .rds and .RData: matrices, data frames, and Bioconductor's containers of both."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.errors import InputError, Notice
from cohortsplit.readers import limits
from cohortsplit.readers.files import Source, damage_reported
from cohortsplit.readers.formats.frames import (
    COLUMN_LABELS,
    SizeCheck,
    check_sheet_size,
    frame_matrix,
    frame_records,
)
from cohortsplit.readers.formats.r_objects import RValue, parse
from cohortsplit.readers.matrix.profiles import Profiles
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.column_types import frame_as_text
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import as_text, file_name, quoted

_MATRICES = {"dgCMatrix", "dgRMatrix", "dgTMatrix", "dgeMatrix"}


@dataclass
class _Container:
    """Matrices with genes in rows, and a table of their samples. Ids kept apart overrule a matrix's own."""

    assays: dict[str, RValue]
    samples: RValue
    genes: list[str] = field(default_factory=list)
    main: str | None = None


def _expression_set(value: RValue) -> _Container | None:
    assays = value.slot("assayData")
    return _Container(assays.items(), value.slot("phenoData", "data"), main="exprs") if assays else None


def _summarized_experiment(value: RValue) -> _Container | None:
    if not value.slot("colData"):
        return None
    # Before Bioconductor 3.10 the assays were in an environment.
    fields = value.slot("assays", ".xData").items()
    assays = value.slot("assays", "data") or fields.get(".->data") or fields.get("data", RValue())
    genes = (
        value.slot("NAMES")
        or value.slot("rowRanges", "ranges", "NAMES")
        or value.slot("rowRanges", "partitioning", "NAMES")
    )
    return _Container(assays.slot("listData").items(), value.slot("colData"), genes.strings())


def _edger_or_limma(value: RValue) -> _Container | None:
    for name, assay, samples in (("DGEList", "counts", "samples"), ("EList", "E", "targets")):
        if name in value.classes:
            return _Container({assay: value.items()[assay]}, value.items().get(samples, RValue()))
    return None


_CONTAINERS: tuple[Callable[[RValue], _Container | None], ...] = (
    _expression_set,
    _summarized_experiment,
    _edger_or_limma,
)


def read_r_matrix(source: Source, request: Request) -> Profiles:
    with damage_reported(source.name, source.format.kind):
        value, beside, notes = _choose(source, request)
        if value.slot("ExperimentList"):
            return _experiment(source.name, value, request, notes)
        if container := _container(value):
            profiles = _contained(source.name, container, request.layer, notes)
            profiles.notes += notes
            return profiles
        if request.layer is not None:
            raise InputError(f"--layer is '{request.layer}', but {source.name} has no assays.\nLeave it out.")
        profiles = _with_vectors(source.name, value, beside, request, notes)
    profiles.notes += notes
    return profiles


def read_r_samples(source: Source, request: Request) -> Records:
    with damage_reported(source.name, source.format.kind):
        value, beside, notes = _choose(source, request)
        if value.slot("ExperimentList"):
            return _experiment(source.name, value, request, notes).own_records()
        if "y" in beside:
            return _with_vectors(source.name, value, beside, request, notes).own_records()
        container = _container(value)
        frame = _frame(source.name, container.samples if container else value, check_sheet_size, notes)
    if container and "sample_id" not in frame.columns:
        frame = frame.rename_axis("sample_id")
    records = frame_records(source.name, frame)
    records.notes += notes
    return records


def _container(value: RValue) -> _Container | None:
    return next(filter(None, (recognise(value) for recognise in _CONTAINERS)), None)


def _is_table(value: RValue) -> bool:
    frame = "data.frame" in value.classes or value.slot("nrows")
    matrix = len(value.shape) == 2 and (
        value.type in ("INT", "REAL", "STR") or _MATRICES & set(value.classes)
    )
    return bool(frame or matrix or _container(value))


def _choose(source: Source, request: Request) -> tuple[RValue, dict[str, RValue], list[Notice]]:
    """The file's one table, or the named one of a workspace or a list, and what stands beside a matrix."""
    top = parse(source)
    if _is_table(top):
        return top, {}, []
    items = top.items()
    if list(items) == ["1", "2"] and items["1"].type != "VEC" and items["2"].type != "VEC":
        labels = items["2"].strings()
        if "Surv" in items["2"].classes or not (items["2"].shape or 0 < len(labels) == len(set(labels))):
            items = {"x": items["1"], "y": items["2"]}
    matrices = [
        key for key, item in items.items() if _is_table(item) and key != "y" and "Surv" not in item.classes
    ]
    if len(matrices) == 1 and request.sheet is None and items[matrices[0]].shape:
        return items.pop(matrices[0]), items, []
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
    note = Notice("worksheet", f"The object '{name}' of {file_name(source.name)} was read.")
    return tables[name], {}, [note] if len(tables) > 1 else []


def _with_vectors(
    name: str, x: RValue, beside: dict[str, RValue], request: Request, notes: list[Notice]
) -> Profiles:
    """A table, and as in ``list(x, y)`` the vectors that have a value for each of its samples."""
    tables = {key: table for key, item in beside.items() if (table := _as_table(name, key, item)) is not None}
    if "y" in tables and x.shape.count(len(tables["y"])) == 1 and x.type != "STR":
        axis = x.shape.index(len(tables["y"]))
        samples, genes = _dimnames(x)[axis], _dimnames(x)[1 - axis]
        genes = genes or next((beside[key].strings() for key in ("genenames", "geneid") if key in beside), [])
        if len(genes) != x.shape[1 - axis]:
            raise _unnamed(name)
        ids = tables["y"].index + 1 if isinstance(tables["y"].index, pd.RangeIndex) else tables["y"].index
        values = _values(name, x)
        profiles = Profiles(name, values.T if axis else values, samples or list(map(str, ids)), genes)
        profiles.refuse_infinite()
    else:
        profiles = frame_matrix(name, _frame(name, x, limits.check_shape, notes), request)
    samples, parts, unnamed = profiles.samples, [], []
    for key, table in tables.items():
        if table.index.is_unique and set(samples) <= set(table.index):
            parts.append(table.loc[samples])
        elif len(table) == len(samples) and isinstance(table.index, pd.RangeIndex):
            parts.append(table.set_axis(samples))
            unnamed.append(key)
    if parts:
        text = frame_as_text(pd.concat([profiles.annotations, *parts], axis=1))
        profiles.annotations = text.set_axis(samples)
    if unnamed:
        message = f"In {file_name(name)}, the values of {quoted(unnamed)} have no ids, and go by position."
        profiles.notes.append(Notice("matched_by_position", message))
    return profiles


def _as_table(name: str, key: str, item: RValue) -> pd.DataFrame | None:
    if "data.frame" in item.classes:
        return _frame(name, item, check_sheet_size, [])
    columns = dict(item.columns(key))
    if any(column is None for column in columns.values()):
        return None
    ids = item.slot("names").strings() or (_dimnames(item)[0] if len(item.shape) == 2 else [])
    return pd.DataFrame(columns, list(map(as_text, ids)) or None)


def _experiment(name: str, value: RValue, request: Request, notes: list[Notice]) -> Profiles:
    """One experiment of a MultiAssayExperiment. Each sample gets its patient's row of ``colData``."""
    layers, experiments = {}, value.slot("ExperimentList", "listData").pairs()
    for key, item in experiments:
        container = _container(item) or _Container({key: item}, RValue())
        for assay in container.assays:
            is_main = len(container.assays) == 1 or assay == container.main
            layers[key if is_main else f"{key}/{assay}"] = key, container, assay
    chosen = request.layer or (next(iter(layers), None) if len(experiments) == 1 == len(layers) else None)
    if chosen not in layers:
        raise InputError(
            f"{name} is a MultiAssayExperiment.\nGive it as --expression, which then needs no --samples, and "
            f"name one of its experiments with --layer: {quoted(layers, 20)}."
        )
    key, container, assay = layers[chosen]
    profiles = _contained(name, container, assay, notes)
    links, patients = (
        _frame(name, value.slot(slot), check_sheet_size, notes) for slot in ("sampleMap", "colData")
    )
    whose = links[links["assay"] == key].set_index("colname")["primary"].reindex(profiles.samples)
    rows = patients.reindex(whose).set_axis(profiles.samples)
    sheet = pd.concat([whose.rename("patient"), rows, profiles.annotations], axis=1)
    profiles.annotations = frame_as_text(sheet.loc[:, ~sheet.columns.duplicated()]).set_axis(profiles.samples)
    profiles.notes += notes
    return profiles


def _contained(name: str, container: _Container, layer: str | None, notes: list[Notice]) -> Profiles:
    assays = container.assays
    chosen = layer or (next(iter(assays)) if len(assays) == 1 else container.main)
    if chosen not in assays:
        problem = f"has no assay '{layer}'" if layer else f"has {len(assays)} assays"
        raise InputError(f"{name} {problem}.\nName one of these with --layer: {quoted(assays, 20)}.")
    if len(assays) > 1 and layer is None:
        others = quoted(key for key in assays if key != chosen)
        notes.append(
            Notice(
                "layer", f"The assay '{chosen}' of {file_name(name)} was read; --layer can choose {others}."
            )
        )
    values = _values(name, assays[chosen])
    genes, samples = _dimnames(assays[chosen])
    table = _frame(name, container.samples, check_sheet_size, notes) if container.samples else None
    if table is not None and not isinstance(table.index, pd.RangeIndex):
        ids = list(map(as_text, table.index))
        # R pairs them by position, and a valid object has the same names in both places or in one.
        if samples and samples != ids and set(samples) == set(ids):
            raise ValueError("its matrix and its table of samples are in different orders")
        samples = samples if samples and container.main else ids
    genes = [as_text(gene) for gene in container.genes] or genes
    if (len(genes), len(samples)) != values.shape:
        raise _unnamed(name)
    profiles = Profiles(name, values.T, samples, genes, None if table is None else frame_as_text(table))
    profiles.refuse_infinite()
    return profiles


def _frame(name: str, value: RValue, check: SizeCheck, notes: list[Notice]) -> pd.DataFrame:
    """A matrix, a data frame or an S4 DataFrame, indexed by its row names if it has any."""
    if value.shape and value.type != "VEC":
        check(name, *value.shape)
        rows, columns = _dimnames(value)
        text = np.array(value.strings(), dtype=object)
        if not columns or not (rows or len(text)):
            raise _unnamed(name)
        values = text.reshape(value.shape, order="F") if len(text) else _values(name, value)
        return pd.DataFrame(values, rows or None, columns, copy=False)
    pairs = (value.slot("listData") or value).pairs()
    names = (value.slot("rownames") or value.slot("row.names")).column()
    if names is not None and names.dtype != object and len(names) == 2 and np.isnan(names[0]):
        n_rows, names = abs(int(names[1])), None  # how R stores the row names 1 to n
    else:
        n_rows = len(names) if names is not None else int(value.slot("nrows").numbers()[0])
    check(name, n_rows, len(pairs))
    vectors = [column for key, item in pairs for column in item.columns(key)]
    if nested := [key for key, vector in vectors if vector is None]:
        message = (
            f"Columns of {file_name(name)} that hold lists or the like were set aside: {quoted(nested, 12)}."
        )
        notes.append(Notice("columns_set_aside", message))
    vectors = [(key, vector) for key, vector in vectors if vector is not None]
    index = pd.RangeIndex(n_rows) if names is None else pd.Index(list(map(as_text, names)), dtype=object)
    frame = pd.DataFrame({j: vector for j, (_, vector) in enumerate(vectors)}, index)
    labels = {key: item.slot("label").strings() for key, item in pairs}  # haven's
    frame.attrs[COLUMN_LABELS] = {key: texts[0] for key, texts in labels.items() if texts}
    return frame.set_axis([key for key, _ in vectors], axis=1)


def _dimnames(matrix: RValue) -> tuple[list[str], list[str]]:
    if "data.frame" in matrix.classes:
        return list(map(as_text, matrix.slot("row.names").strings())), matrix.slot("names").strings()
    rows, columns = (matrix.slot("dimnames") or matrix.slot("Dimnames")).elements() or [RValue(), RValue()]
    return list(map(as_text, rows.strings())), list(map(as_text, columns.strings()))


def _values(name: str, matrix: RValue) -> NDArray[np.float64]:
    if matrix.type in ("INT", "REAL") and len(matrix.shape) == 2:
        limits.check_shape(name, *matrix.shape)
        return matrix.numbers().reshape(matrix.shape, order="F")
    if _MATRICES & set(matrix.classes):
        from scipy import sparse

        limits.check_shape(name, *matrix.shape)
        i, j, p = (matrix.slot(key).node.value if matrix.slot(key) else None for key in "ijp")
        x = matrix.slot("x").numbers()
        if p is None:
            dense = (
                x.reshape(matrix.shape, order="F")
                if i is None
                else sparse.coo_array((x, (i, j)), matrix.shape).toarray()
            )
            return np.asarray(dense)
        stored = (
            sparse.csr_array((x, j, p), matrix.shape)
            if i is None
            else sparse.csc_array((x, i, p), matrix.shape)
        )
        stored.check_format(full_check=True)  # a wrong index would write outside the array
        return stored.toarray()
    if "data.frame" in matrix.classes:
        limits.check_shape(name, len(matrix.elements()[0].node.value), len(matrix.elements()))
        return np.column_stack([column.numbers() for column in matrix.elements()])
    raise InputError(
        f"The values of {name} are kept as {quoted(matrix.classes) or 'text or a list'}, which is not read.\n"
        "Convert them in R with as.matrix, and save the object again."
    )


def _unnamed(name: str) -> InputError:
    return InputError(
        f"The matrix in {name} lacks row names or column names.\nSet both in R, and save it again."
    )
