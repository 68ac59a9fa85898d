"""Bioconductor's containers, which hold matrices together with a table of their samples."""

from dataclasses import dataclass, field

import pandas as pd

from cohortsplit.errors import InputError
from cohortsplit.readers.files import Source
from cohortsplit.readers.formats.r_objects import RValue
from cohortsplit.readers.formats.r_tables import as_frame, as_values, dimnames, lacks_names
from cohortsplit.readers.matrix.profiles import Profiles
from cohortsplit.readers.sheet.column_types import frame_as_text
from cohortsplit.readers.text.cells import as_text, file_name, quoted


@dataclass
class _Container:
    """Matrices with genes in rows, and a table of their samples. Ids kept apart overrule a matrix's own."""

    assays: dict[str, RValue]
    samples: RValue
    genes: list[str] = field(default_factory=list)
    main: str | None = None


def as_container(value: RValue) -> _Container | None:
    """An ExpressionSet, a SummarizedExperiment, edgeR's DGEList or limma's EList."""
    if assays := value.slot("assayData"):
        return _Container(assays.items(), value.slot("phenoData", "data"), main="exprs")
    if samples := value.slot("colData"):
        # Before Bioconductor 3.10 the assays were in an environment.
        fields = value.slot("assays", ".xData").items()
        assays = value.slot("assays", "data") or fields.get(".->data") or fields.get("data", RValue())
        named = (value, value.slot("rowRanges", "ranges"), value.slot("rowRanges", "partitioning"))
        genes = next(filter(None, (part.slot("NAMES").strings() for part in named)), [])
        return _Container(assays.slot("listData").items(), samples, genes)
    for name, assay, table in (("DGEList", "counts", "samples"), ("EList", "E", "targets")):
        if name in value.classes:
            return _Container({assay: value.items()[assay]}, value.items().get(table, RValue()))
    return None


def read_experiment(source: Source, value: RValue, layer: str | None) -> Profiles:
    """One experiment of a MultiAssayExperiment. Each sample gets its patient's row of ``colData``."""
    layers, experiments = {}, value.slot("ExperimentList", "listData").pairs()
    for key, item in experiments:
        container = as_container(item) or _Container({key: item}, RValue())
        for assay in container.assays:
            is_main = len(container.assays) == 1 or assay == container.main
            layers[key if is_main else f"{key}/{assay}"] = key, container, assay
    chosen = layer or (next(iter(layers), None) if len(experiments) == 1 == len(layers) else None)
    if chosen not in layers:
        raise InputError(
            f"{source.name} is a MultiAssayExperiment.\nGive it as --expression, which then needs no "
            f"--samples, and name one of its experiments with --layer: {quoted(layers, 20)}."
        )
    key, container, assay = layers[chosen]
    profiles = read_container(source, container, assay)
    links, patients = (as_frame(source, value.slot(slot)) for slot in ("sampleMap", "colData"))
    whose = links[links["assay"] == key].set_index("colname")["primary"].reindex(profiles.samples)
    rows = patients.reindex(whose).set_axis(profiles.samples)
    sheet = pd.concat([whose.rename("patient"), rows, profiles.annotations], axis=1)
    profiles.describe(frame_as_text(sheet.loc[:, ~sheet.columns.duplicated()]))
    return profiles


def read_container(source: Source, container: _Container, layer: str | None) -> Profiles:
    name, assays = source.name, container.assays
    chosen = layer or (next(iter(assays)) if len(assays) == 1 else container.main)
    if chosen not in assays:
        problem = f"has no assay '{layer}'" if layer else f"has {len(assays)} assays"
        raise InputError(f"{name} {problem}.\nName one of these with --layer: {quoted(assays, 20)}.")
    if len(assays) > 1 and layer is None:
        others = quoted(key for key in assays if key != chosen)
        source.note(
            "layer", f"The assay '{chosen}' of {file_name(name)} was read; --layer can choose {others}."
        )
    values = as_values(name, assays[chosen])
    genes, samples = dimnames(assays[chosen])
    table = as_frame(source, container.samples) if container.samples else pd.DataFrame()
    if container.samples and not isinstance(table.index, pd.RangeIndex):
        ids = list(map(as_text, table.index))
        # R pairs them by position, and a valid object has the same names in both places or in one.
        if samples and samples != ids and set(samples) == set(ids):
            raise ValueError("its matrix and its table of samples are in different orders")
        samples = samples if samples and container.main else ids
    genes = [as_text(gene) for gene in container.genes] or genes
    if (len(genes), len(samples)) != values.shape:
        raise lacks_names(name)
    return Profiles(name, values.T, samples, genes, frame_as_text(table)).finite()
