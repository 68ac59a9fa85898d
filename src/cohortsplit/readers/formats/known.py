"""Every format, in the order in which they are tried. A new format needs a module and a row here."""

import io
import os
from functools import partial
from pathlib import Path

from cohortsplit.readers.files import FilePath, Format, Input, Source, open_source
from cohortsplit.readers.folders import listing, merging
from cohortsplit.readers.formats import cls, excel, gct, geo, hdf5, plain, r_data, snapshot
from cohortsplit.readers.formats.frames import frame_format
from cohortsplit.readers.formats.typed_files import read_parquet, read_stat, read_stata

FORMATS = (
    *snapshot.FORMATS,
    plain.table_format(
        "a workbook", excel.read_table, excel.read_rows, "sheet", magic=rb"PK\x03\x04|\xd0\xcf\x11\xe0"
    ),
    Format(
        "an HDF5 file (h5ad or GCTX)",
        rb"\x89HDF",
        matrix=hdf5.read_hdf5,
        sheet=hdf5.read_hdf5_samples,
        options=("layer",),
    ),
    Format(
        "an R data file",
        rb"(RD[XA][23]\r?\n)?(X\n\0\0\0[\x02\x03]|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n)",
        matrix=r_data.read_r_matrix,
        sheet=r_data.read_r_samples,
        options=("sheet", "layer", "count_column"),
    ),
    frame_format("a Parquet file", rb"PAR1[\x00-\x08\x10-\x1f]", read_parquet),
    frame_format("an SPSS file", rb"\$FL[23]@", partial(read_stat, "read_sav")),
    frame_format("a Stata file", rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01", read_stata),
    frame_format("a SAS file", rb"\0{12}\xc2\xea\x81", partial(read_stat, "read_sas7bdat")),
    frame_format("a SAS transport file", rb"HEADER RECORD\*{7}LIB", partial(read_stat, "read_xport")),
    Format("a PDF document", rb"%PDF-"),
    Format("a Matrix Market file", rb"%%MatrixMarket"),
    Format("a Feather file", rb"ARROW1\0"),
    Format("a NumPy file", rb"\x93NUMPY"),
    Format("a Python pickle", rb"\x80[\x02-\x05]"),
    Format("JSON", rb'\s{0,99}(\[\s{0,99})?\{\s{0,99}"'),
    Format("a web page or XML", rb"(?i)\s{0,99}<(!doctype html|html|table|\?xml)"),
    Format("a tar archive", rb"(?s).{257}ustar[\0 ]"),
    Format("a GCT file", head=r'"?#1\.[23]"?[\s,;]*$', matrix=gct.read_gct, sheet=gct.read_gct_samples),
    Format(
        "a GEO series matrix",
        head=r'"?!(Series_|Sample_|series_matrix_table_begin)',
        matrix=geo.read_series,
        sheet=geo.read_series_samples,
        stray_returns=True,
    ),
    Format(
        "a GEO SOFT file",
        head=r"\^(DATABASE|DATASET|Annotation|PLATFORM|SERIES|SAMPLE)\b",
        matrix=geo.read_gds,
        sheet=geo.read_gds_samples,
        platforms=geo.read_platforms,
        stray_returns=True,
    ),
    Format(
        "a CLS file",
        head=r"[ \t]*\d+[ \t]+\d+[ \t]+1[ \t]*\n[ \t]*#|#numeric\s*$",
        sheet=cls.read_cls,
        positional=True,
    ),
    Format("a RES file", head=r"Description\tAccession\t.*\n.*\n\d+\s*$", matrix=gct.read_res),
    plain.table_format("a text table", plain.read_table, plain.read_rows, head=""),
)


def load(path: Input, name: str = "<table>") -> Source:
    """Open one file, or a table in memory, which messages call ``name``."""
    if isinstance(path, str | os.PathLike):
        source = open_source(path, FORMATS)
        if source.format in snapshot.FORMATS:  # A study's copy goes by the argument that it was given as.
            source.name = f"<{Path(path).name.partition('-')[0]}>"
        return source
    data = snapshot.snapshot(path, name)
    found = next(one for one in snapshot.FORMATS if data.startswith(one.magic or b""))
    return Source(name, found, binary=io.BytesIO(data))


FOLDER = Format(
    "a set of per-sample files",
    matrix=lambda source, request: merging.read_folder(source.name, request, load),
    options=("count_column", "header_row"),
)


def load_matrix(path: Input) -> Source:
    """Open a file, or a folder or glob of one file for each sample."""
    if isinstance(path, str | os.PathLike) and listing.names_several(path):
        return Source(os.fspath(path), FOLDER)
    return load(path, "<expression>")


def input_files(path: FilePath) -> list[Path]:
    """Every file that reading this file, folder or glob may open, in a fixed order."""
    if not listing.names_several(path):
        return [Path(path)]
    found = listing.list_files(os.fspath(path))
    return listing.in_order([*found.files, *found.gdc_sheets])
