"""GEO's series matrices, data sets (GDS) and platforms: lines about the samples, and a table."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from cohortsplit.errors import InputError, counted, naming
from cohortsplit.readers import limits
from cohortsplit.readers.files import Source
from cohortsplit.readers.matrix.profiles import Profiles, genes_in_rows
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.column_types import level_key
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import clean, file_name, is_missing
from cohortsplit.readers.text.delimited import filled_rows
from cohortsplit.readers.text.grid import Table, cells_of

_ALWAYS_KEPT = ("title", "source_name_ch1", "platform_id")
_ID = "geo_accession"

Fields = dict[
    str, dict[int, list[str]]
]  # what is said of each sample, by the field's name and the sample's place


def read_series(source: Source, request: Request) -> Profiles:
    table = _marked_table(source, "series_matrix")
    if not table.rows:
        raise InputError(
            f"{source.name} describes {counted(len(table.header) - 1, 'sample')} but holds "
            "no expression values. For RNA-seq, the counts are in GEO's supplementary files for the series.\n"
            "Download them and pass them as --expression, with this file as --samples."
        )
    profiles = genes_in_rows(table, 0, [j for j, name in enumerate(table.header) if j and name])
    if any(line.lstrip('"').startswith("!Sample_geo_accession") for line in source.lines):
        sheet = read_series_samples(source, request).by_id(_ID)
        if set(sheet.index) != set(profiles.samples):
            raise _damaged(f"The table of {source.name} does not have the samples that its header describes")
        profiles.describe(sheet.loc[profiles.samples])
    return profiles


def read_series_samples(source: Source, request: Request) -> Records:
    """The header as a sheet: every characteristic, and the other fields that differ between samples."""
    lines = [_cells(line) for line in source.lines if line.lstrip('"').startswith("!Sample_")]
    ids = next((list(filter(None, cells[1:])) for cells in lines if cells[0] == "!Sample_geo_accession"), [])
    if not ids:
        raise _damaged(f"{source.name} has no !Sample_geo_accession line")
    limits.check_samples(source.name, len(ids))
    fields: Fields = defaultdict(lambda: defaultdict(list))
    traits: Fields = defaultdict(lambda: defaultdict(list))
    spelling: dict[str, str] = {}
    for label, *cells in lines:
        if len(cells) < len(ids) or any(cells[len(ids) :]):
            sizes = f"{counted(len(cells), 'value')} for {counted(len(ids), 'sample')}"
            raise _damaged(f"The line {label[:60]} of {source.name} has {sizes}")
        field = label.removeprefix("!Sample_")
        for i, cell in enumerate(cells):
            # A sample that lacks a characteristic has its later ones shifted up, so go by each cell's key.
            key, colon, value = cell.partition(":")
            if field.startswith("characteristics") and colon and key.strip():
                key = key.strip() + ("_ch2" if field.endswith("ch2") else "")
                traits[spelling.setdefault(key.casefold(), key)][i].append(value.strip())
            elif cell and field != _ID:
                fields[field][i].append(cell)
    limits.check_sheet(source.name, len(ids), 1 + len(traits) + len(fields))
    joined = {name: ["; ".join(said[i]) for i in range(len(ids))] for name, said in fields.items()}
    telling = {name: cells for name, cells in joined.items() if name in _ALWAYS_KEPT or len(set(cells)) > 1}
    return _sheet(source, ids, traits, telling)


def read_gds(source: Source, request: Request) -> Profiles:
    table, columns = _dataset_table(source)
    profiles = genes_in_rows(table, 0, columns)
    profiles.describe(read_gds_samples(source, request).by_id(_ID))
    return profiles


def read_gds_samples(source: Source, request: Request) -> Records:
    """A column for each type of subset, and each sample's description."""
    table, columns = _dataset_table(source)
    places = {table.header[j]: i for i, j in enumerate(columns)}
    subsets: list[dict[str, str]] = []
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
    traits: Fields = defaultdict(lambda: defaultdict(list))
    for subset in subsets:
        said = traits[subset.get("type", "subset")]
        for sample in places.keys() & map(str.strip, subset.get("sample_id", "").split(",")):
            said[places[sample]].append(subset.get("description", ""))
    limits.check_sheet(source.name, len(columns), len(traits))
    ids = [table.header[j] for j in columns]
    others = {"description": [descriptions.get(sample, "") for sample in ids]} if descriptions else {}
    return _sheet(source, ids, traits, others)


def read_platforms(source: Source) -> dict[str, Table]:
    """The tables that map probes to genes: a data set's own, or one for each platform of the file."""
    if _is_dataset(source):
        return {source.name: _marked_table(source, "dataset")}
    starts = [i for i, line in enumerate(source.lines) if line.startswith("^PLATFORM")]
    if len(starts) < 2:
        return {source.name: _marked_table(source, "platform")}
    tables = {}
    for start, stop in pairwise([*starts, len(source.lines)]):
        lines = source.lines[start:stop]
        if any(line.lower().startswith("!platform_table_begin") for line in lines):  # a sequencer has none
            part = replace(source, lines=[""] * start + lines)
            tables[clean(lines[0].partition("=")[2]) or f"line {start + 1}"] = _marked_table(part, "platform")
    return tables or {source.name: _marked_table(source, "platform")}


def _is_dataset(source: Source) -> bool:
    return any(line.startswith("^DATASET") for line in source.lines)


def _dataset_table(source: Source) -> tuple[Table, list[int]]:
    """The table, and its columns of samples. The "full" files have gene annotations after those."""
    if not _is_dataset(source):
        raise InputError(
            f"{source.name} is a GEO SOFT file, but not a data set (GDS).\n"
            "For a series, download its series matrix file. A platform's annotation goes to --gene-map."
        )
    table = _marked_table(source, "dataset")
    return table, [j for j, name in enumerate(table.header) if re.fullmatch(r"GSM\d+", name)]


def _marked_table(source: Source, kind: str) -> Table:
    """The table between GEO's ``!<kind>_table_begin`` and ``!<kind>_table_end`` lines."""
    marks = {line.strip(' \t"').lower(): i for i, line in enumerate(source.lines) if "!" in line[:2]}
    begin, end = marks.get(f"!{kind}_table_begin"), marks.get(f"!{kind}_table_end")
    rows = [] if begin is None or end is None else filled_rows(source.lines[begin + 1 : end], begin + 2)
    if not rows:
        between = f"between !{kind}_table_begin and !{kind}_table_end"
        raise _damaged(f"{source.name} has no table {between}, so it seems cut short")
    return Table(source.name, cells_of(rows[0][1], "\t"), rows[1:], "\t")


def _damaged(problem: str) -> InputError:
    return InputError(f"{problem}.\nDownload it again.")


def _cells(line: str) -> list[str]:
    """GEO puts each cell in quotes and escapes nothing, so a cell may hold a quote or end in one."""
    label, _, rest = line.rstrip().partition("\t")
    if not (len(rest) > 1 and rest[0] == rest[-1] == '"' and rest.count("\t") == rest.count('"\t"')):
        return cells_of(line, "\t")
    padding = [""] * line[len(line.rstrip()) :].count("\t")
    return [
        clean(label).strip('"'),
        *(clean(c).replace('""', '"') for c in rest[1:-1].split('"\t"')),
        *padding,
    ]


def _sheet(source: Source, ids: list[str], traits: Fields, others: dict[str, list[str]]) -> Records:
    columns = {_ID: ids}
    settled = [(name, _one_value_each(source, name, ids, said)) for name, said in traits.items()]
    for name, cells in [*settled, *others.items()]:
        columns[f"{name} (2)" if name in columns else name] = cells
    return Records(source.name, pd.DataFrame(columns, range(1, len(ids) + 1), dtype=object), id_column=_ID)


def _one_value_each(source: Source, key: str, ids: list[str], said: dict[int, list[str]]) -> list[str]:
    """A characteristic that a sample gives twice counts once, and values that differ are named."""
    distinct = [
        list({level_key(value): value for value in said[i] if not is_missing(value)}.values())
        for i in range(len(ids))
    ]
    # If no sample has just one, the key is a list, such as the drugs given. Otherwise they contradict.
    listed = all(len(values) != 1 for values in distinct)
    if several := [f"{ids[i]} ({'; '.join(own)[:80]})" for i, own in enumerate(distinct) if len(own) > 1]:
        message = (
            f"{file_name(source.name)} gives {counted(len(several), 'sample')} different values for '{key}'. "
            f"{'They were joined into one level' if listed else 'It counts as missing for them'}. "
            "To choose a value, give that column in a sheet of your own as --samples."
        )
        source.note("conflicting_values", message + naming(several))
    return ["; ".join(values) if listed or len(values) == 1 else "" for values in distinct]
