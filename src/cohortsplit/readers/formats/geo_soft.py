"""GEO's SOFT files: a curated data set (GDS) with its subsets, and a platform's annotation."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from cohortsplit.errors import InputError, Notice
from cohortsplit.readers import limits
from cohortsplit.readers.files import Source
from cohortsplit.readers.formats.geo_series import marked_table
from cohortsplit.readers.formats.geo_values import one_value_each
from cohortsplit.readers.matrix.profiles import Profiles, genes_in_rows
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import clean
from cohortsplit.readers.text.grid import Table


def read_gds(source: Source, request: Request) -> Profiles:
    table = _dataset_table(source)
    profiles = genes_in_rows(table, 0, _sample_columns(table))
    profiles.annotations, notes = _subsets(source, profiles.samples)
    profiles.notes += notes
    return profiles


def read_gds_samples(source: Source, request: Request) -> Records:
    table = _dataset_table(source)
    samples = [table.header[j] for j in _sample_columns(table)]
    frame, notes = _subsets(source, samples)
    frame = frame.rename_axis("geo_accession").reset_index(allow_duplicates=True)
    return Records(source.name, frame, notes=notes, id_column="geo_accession")


def read_platforms(source: Source) -> dict[str, Table]:
    """The tables that map probes to genes: a data set's own, or one for each platform of the file."""
    if _is_dataset(source):
        return {source.name: marked_table(source, "dataset")}
    starts = [i for i, line in enumerate(source.lines) if line.startswith("^PLATFORM")]
    if len(starts) < 2:
        return {source.name: marked_table(source, "platform")}
    tables = {}
    for start, stop in pairwise([*starts, len(source.lines)]):
        lines = source.lines[start:stop]
        if any(line.lower().startswith("!platform_table_begin") for line in lines):  # a sequencer has none
            part = replace(source, lines=[""] * start + lines)
            tables[clean(lines[0].partition("=")[2]) or f"line {start + 1}"] = marked_table(part, "platform")
    return tables or {source.name: marked_table(source, "platform")}


def _is_dataset(source: Source) -> bool:
    return any(line.startswith("^DATASET") for line in source.lines)


def _dataset_table(source: Source) -> Table:
    if not _is_dataset(source):
        raise InputError(
            f"{source.name} is a GEO SOFT file, but not a data set (GDS).\n"
            "For a series, download its series matrix file. A platform's annotation goes to --gene-map."
        )
    return marked_table(source, "dataset")


def _sample_columns(table: Table) -> list[int]:
    """The "full" files have gene annotations after the samples."""
    return [j for j, name in enumerate(table.header) if re.fullmatch(r"GSM\d+", name)]


def _subsets(source: Source, samples: list[str]) -> tuple[pd.DataFrame, list[Notice]]:
    """A column for each type of subset, and each sample's description."""
    subsets: list[dict[str, str]] = []
    columns: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    descriptions = {}
    for line in source.lines:
        if line.startswith(("^SUBSET", "!subset_", "#GSM")):
            key, _, value = map(clean, line.partition("="))
            if key.startswith("^"):
                subsets.append({})
            elif key.startswith("#"):
                descriptions[key[1:]] = value.removeprefix(f"Value for {key[1:]}:").strip()
            elif subsets:
                subsets[-1][key.removeprefix("!subset_")] = value
    for subset in subsets:
        column, level = columns[subset.get("type", "subset")], subset.get("description", "")
        for sample in map(str.strip, subset.get("sample_id", "").split(",")):
            column[sample].append(level)
    limits.check_sheet(source.name, len(samples), len(columns))
    cells, notes = {}, []
    for name, column in columns.items():
        values, found = one_value_each(source.name, name, {sample: column[sample] for sample in samples})
        cells[name] = dict(zip(dict.fromkeys(samples), values, strict=True))
        notes += found
    if descriptions:
        cells["description"] = descriptions
    rows = {name: [column.get(sample, "") for sample in samples] for name, column in cells.items()}
    return pd.DataFrame(rows, index=samples, dtype=object), notes
