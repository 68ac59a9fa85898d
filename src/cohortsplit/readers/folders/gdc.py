"""The GDC's sample sheet, which says whose each downloaded file is, and its clinical table."""

from dataclasses import replace
from pathlib import Path

from cohortsplit.errors import InputError, Notice, counted, name_some, naming
from cohortsplit.readers.sheet.patients import names_patients, one_row_each
from cohortsplit.readers.sheet.records import GDC_TABLE, Records
from cohortsplit.readers.text.cells import file_name, letters

_EXPRESSION = "geneexpressionquantification"
_TYPES = ("sampletype", "tissuetype", "tumordescriptor", "specimentype")


def _columns(records: Records) -> dict[str, str]:
    """The sheet's own spelling of each column, if it is the GDC's."""
    columns = {letters(name): name for name in records.frame.columns}
    return columns if {"fileid", "filename", "caseid", "sampleid"} <= set(columns) else {}


def is_sample_sheet(records: Records) -> bool:
    return bool(_columns(records))


def tidy(records: Records) -> Records:
    """Any sheet that a user gives may be one of the GDC's two."""
    return _tidy_clinical_table(_tidy_sample_sheet(records))


def _tidy_sample_sheet(records: Records) -> Records:
    """Give each expression file of a GDC sample sheet an id of its own. Any other keeps its rows."""
    columns, frame = _columns(records), records.frame
    # A sheet that was made from the GDC's has its merged cells too.
    merged = [name for name in frame.columns if columns or names_patients(name) or letters(name) in _TYPES]
    records.frame = frame = frame.assign(**{name: frame[name].map(_said_once) for name in merged}).astype(
        object
    )
    if not columns:
        return records
    if "datatype" in columns:
        wanted = frame[columns["datatype"]].map(letters) == _EXPRESSION
        if wanted.any() and not wanted.all():
            rows = counted((~wanted).sum(), "row")
            message = f"{rows} of {file_name(records.name)} for other types of data: set aside."
            records.notes.append(Notice("rows_set_aside", message))
            frame = frame[wanted]
    samples, files = frame[columns["sampleid"]], frame[columns["fileid"]]
    repeated = set(samples[samples.duplicated()]) - {""}
    if repeated:
        ids = [f"{s}_{file[:8]}" if s in repeated else s for s, file in zip(samples, files, strict=True)]
        frame = frame.assign(**{columns["sampleid"]: ids}).astype(object)
        message = (
            f"{file_name(records.name)} lists several files for {counted(len(repeated), 'sample')}. Each "
            "file is kept as a sample, with the start of its file id added. "
            f"'{columns['caseid']}' names the patient."
        )
        records.notes.append(Notice("repeated_samples", message + naming(sorted(repeated))))
    records.frame, records.id_column = frame, columns["sampleid"]
    return records


def _tidy_clinical_table(records: Records) -> Records:
    """The GDC's clinical.tsv has a row for each diagnosis and treatment. Give it one for each patient."""
    frame = records.frame
    key = next((name for name in frame.columns if letters(name) == "casessubmitterid"), None)
    if key is None:
        return records
    added = frame[[name for name in frame.columns if not GDC_TABLE.match(name)]]
    if (added.mask(added == "").groupby(frame[key]).nunique() > 1).any(axis=None):
        return records  # It has been joined to a sheet of samples.
    rows, notes = one_row_each(records, key, frame[key].tolist())
    rows = rows.rename_axis(key).reset_index()
    return replace(records, frame=rows, notes=records.notes + notes, id_column=key)


def _said_once(cell: str) -> str:
    """For a file of pooled portions, the GDC gives each portion's value: ``Primary Tumor, Primary Tumor``."""
    parts = list(dict.fromkeys(part.strip() for part in cell.split(",")))
    return parts[0] if len(parts) == 1 else cell


def samples_of(files: list[Path], records: Records) -> list[str]:
    """Each file's sample, by the file's name or else by its id, which is the name of its folder."""
    columns = _columns(records)
    known: dict[str, str] = {}
    for key in ("filename", "fileid"):
        names = records.frame[columns[key]].str.lower().str.removesuffix(".gz")
        single = (names != "") & ~names.duplicated(keep=False)
        known.update(zip(names[single], records.frame.loc[single, columns["sampleid"]], strict=True))
    ids = [
        known.get(f.name.lower().removesuffix(".gz")) or known.get(f.parent.name.lower(), "") for f in files
    ]
    if absent := [file for file, sample in zip(files, ids, strict=True) if not sample]:
        raise InputError(
            f"{records.name} does not say whose these files are: {name_some(absent)}.\n"
            "Download the sample sheet of the same cart, or move these files away."
        )
    return ids
