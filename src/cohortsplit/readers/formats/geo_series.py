"""GEO's series matrix: ``!Sample_`` lines that describe the samples, then a table of values."""

from collections import defaultdict

import pandas as pd

from cohortsplit.errors import InputError, counted
from cohortsplit.readers import limits
from cohortsplit.readers.files import Source
from cohortsplit.readers.formats.geo_values import one_value_each
from cohortsplit.readers.matrix.profiles import Profiles, genes_in_rows
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import clean
from cohortsplit.readers.text.delimited import filled_rows
from cohortsplit.readers.text.grid import Table, cells_of

_ALWAYS_KEPT = ("title", "source_name_ch1", "platform_id")


def marked_table(source: Source, kind: str) -> Table:
    """The table between GEO's ``!<kind>_table_begin`` and ``!<kind>_table_end`` lines."""
    marks = {line.strip(' \t"').lower(): i for i, line in enumerate(source.lines) if "!" in line[:2]}
    begin, end = marks.get(f"!{kind}_table_begin"), marks.get(f"!{kind}_table_end")
    rows = [] if begin is None or end is None else filled_rows(source.lines[begin + 1 : end], begin + 2)
    if not rows:
        raise InputError(
            f"{source.name} has no table between !{kind}_table_begin and !{kind}_table_end, "
            "so it seems cut short.\nDownload it again."
        )
    return Table(source.name, cells_of(rows[0][1], "\t"), rows[1:], "\t")


def read_series_matrix(source: Source, request: Request) -> Profiles:
    table = marked_table(source, "series_matrix")
    if not table.rows:
        raise InputError(
            f"{source.name} describes {counted(len(table.header) - 1, 'sample')} but holds "
            "no expression values. For RNA-seq, the counts are in GEO's supplementary files for the series.\n"
            "Download them and pass them as --expression, with this file as --samples."
        )
    profiles = genes_in_rows(table, 0, [j for j, name in enumerate(table.header) if j and name])
    if any(line.lstrip('"').startswith("!Sample_geo_accession") for line in source.lines):
        records = read_series_samples(source, request)
        sheet = records.by_id("geo_accession")
        profiles.notes += records.notes
        if set(sheet.index) != set(profiles.samples):
            raise InputError(
                f"The table of {source.name} does not have the samples that its header describes.\n"
                "Download it again."
            )
        profiles.annotations = sheet.loc[profiles.samples]
    return profiles


def read_series_samples(source: Source, request: Request) -> Records:
    """The header as a sheet: every characteristic, and the other fields that differ between samples."""
    lines = [_cells(line) for line in source.lines if line.lstrip('"').startswith("!Sample_")]
    ids = next((list(filter(None, cells[1:])) for cells in lines if cells[0] == "!Sample_geo_accession"), [])
    if not ids:
        raise InputError(f"{source.name} has no !Sample_geo_accession line.\nDownload it again.")
    limits.check_samples(source.name, len(ids))
    fields: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    traits: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    spelling: dict[str, str] = {}
    for label, *cells in lines:
        if len(cells) < len(ids) or any(cells[len(ids) :]):
            raise InputError(
                f"The line {label[:60]} of {source.name} has {counted(len(cells), 'value')} for "
                f"{counted(len(ids), 'sample')}.\nDownload it again."
            )
        field = label.removeprefix("!Sample_")
        for i, cell in enumerate(cells):
            # A sample that lacks a characteristic has its later ones shifted up, so go by each cell's key.
            key, colon, value = cell.partition(":")
            if field.startswith("characteristics") and colon and key.strip():
                key = key.strip() + ("_ch2" if field.endswith("ch2") else "")
                traits[spelling.setdefault(key.casefold(), key)][i].append(value.strip())
            elif cell:
                fields[field][i].append(cell)
    limits.check_sheet(source.name, len(ids), len(traits) + len(fields))
    columns, notes = {"geo_accession": ids}, []
    for name, values in [*traits.items(), *fields.items()]:
        cells = ["; ".join(values.get(i, ())) for i in range(len(ids))]
        if values is traits.get(name) and len(set(ids)) == len(ids):
            cells, found = one_value_each(
                source.name, name, {s: values.get(i, ()) for i, s in enumerate(ids)}
            )
            notes += found
        telling = name in _ALWAYS_KEPT or (len(set(cells)) > 1 and name != "geo_accession")
        if telling or values is traits.get(name):
            columns[f"{name} (2)" if name in columns else name] = cells
    frame = pd.DataFrame(columns, range(1, len(ids) + 1), dtype=object)
    return Records(source.name, frame, notes=notes, id_column="geo_accession")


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
