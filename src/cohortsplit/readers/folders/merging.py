"""Merge per-sample files by gene into one matrix."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.errors import InputError, Notice, counted, name_some, naming
from cohortsplit.readers import limits
from cohortsplit.readers.files import Source
from cohortsplit.readers.folders import gdc
from cohortsplit.readers.folders.listing import Listing, list_files
from cohortsplit.readers.folders.template import Template
from cohortsplit.readers.matrix.file_names import ids_from_paths
from cohortsplit.readers.matrix.one_sample import file_stem, measure_of
from cohortsplit.readers.matrix.orientation import COLUMNS, Clues
from cohortsplit.readers.matrix.profiles import Profiles
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import file_name, quoted

Loader = Callable[[Path], Source]


def read_folder(name: str, request: Request, load: Loader) -> Profiles:
    listing = list_files(name)
    own = request.records and Path(request.records.name).resolve()
    files = [file for file in listing.files if file.resolve() != own] or listing.files
    each = replace(request, clues=Clues((), request.clues.features, COLUMNS), one_sample=True)
    source = load(files[0])
    first = _read_one(source, each)
    if request.names_only:
        return first
    # The name of a sample's file is as good as its id.
    named = re.compile(rf"(^|(?<=of |in )){re.escape(file_name(first.name))}")
    notes = [replace(note, message=named.sub("a sample's file", note.message, 1)) for note in first.notes]
    sheet = _gdc_sheet(name, listing, request, load)
    samples = gdc.samples_of(files, sheet) if sheet else _ids_from_paths(files, request.clues)
    limits.check_shape(name, len(files), len(first.features))

    values = np.empty((len(files), len(first.features)))
    values[0] = first.values[0]
    template = None if request.decimal == "," else Template(source, first)
    each = replace(each, clues=Clues((), set(first.features), COLUMNS))
    for i, file in enumerate(files[1:], 1):
        quick = template.read(file) if template else None
        values[i] = _in_order(_read_one(load(file), each), first) if quick is None else quick

    origin = file_name(sheet.name) if sheet else "their names"
    message = f"{counted(len(files), 'file')} were merged by gene, with ids from {origin}."
    notes.insert(0, Notice("files_merged", f"{message}\n{files[0]} is '{samples[0]}'."))
    if listing.skipped:
        kinds = naming(dict.fromkeys(file.name for file in listing.skipped), "Files")
        message = f"The folder has {counted(len(listing.skipped), 'other file')}, which were not read.{kinds}"
        notes.append(Notice("files_skipped", message))
    annotations = pd.DataFrame()
    if sheet and sheet is not request.records:
        annotations = sheet.by_id(str(sheet.id_column)).loc[samples]
        notes += sheet.notes + _not_downloaded(sheet, samples)
    return Profiles(name, values, samples, first.features, annotations, notes=notes)


def _read_one(source: Source, request: Request) -> Profiles:
    if "count_column" not in source.format.options:
        raise InputError(
            f"{source.name} is {source.format.kind}, not the table of one sample.\n"
            "Name that file alone, or choose the files with a glob in quotes, such as 'counts/*.tsv'."
        )
    profiles = source.as_matrix(request)
    if len(profiles.samples) != 1:
        raise InputError(f"{source.name} holds several samples.\nName that file alone.")
    return profiles


def _in_order(other: Profiles, first: Profiles) -> NDArray[np.float64]:
    """One file's values in the order of the first file's genes."""
    measures = [profiles.count_column[1] if profiles.count_column else "" for profiles in (first, other)]
    if len(set(map(measure_of, measures)) - {None}) > 1:
        raise InputError(
            f"{first.name} has its values in '{measures[0]}', and {other.name} in '{measures[1]}'.\n"
            "Merge the files of one program and one unit: choose them with a glob in quotes."
        )
    if other.features == first.features:
        return other.values[0]
    ours, theirs = Counter(first.features), Counter(other.features)
    if ours != theirs:
        parts = [("lacks", ours - theirs), ("adds", theirs - ours)]
        shown = " and ".join(f"{verb} {counted(len(g), 'gene')} ({quoted(g, 3)})" for verb, g in parts if g)
        raise InputError(
            f"Beside {first.name}, {other.name} {shown}.\nCopy again a file that is cut short. Count all "
            "samples against one annotation, and leave out any file that is no sample."
        )
    wanted, given = (np.argsort(profiles.features, kind="stable") for profiles in (first, other))
    return other.values[0, given[np.argsort(wanted)]]


def _gdc_sheet(name: str, listing: Listing, request: Request, load: Loader) -> Records | None:
    if request.records and gdc.is_sample_sheet(request.records):
        return request.records
    if len(listing.gdc_sheets) > 1:
        raise InputError(
            f"{name} has several GDC sample sheets: {name_some(listing.gdc_sheets)}.\n"
            "Keep one, or give the right one as --samples."
        )
    for path in listing.gdc_sheets:
        if not gdc.is_sample_sheet(records := load(path).as_sheet(Request())):
            raise InputError(
                f"{path} lacks one of the columns File ID, File Name, Case ID and Sample ID.\n"
                "Download it again."
            )
        return gdc.tidy(records)
    return None


def _not_downloaded(sheet: Records, samples: list[str]) -> list[Notice]:
    absent = sorted(set(sheet.frame[sheet.id_column]) - set(samples))
    message = (
        f"{file_name(sheet.name)} lists {counted(len(absent), 'sample')} with no file in the folder. "
        "Check that the download is whole."
    )
    return [Notice("files_absent", message + naming(absent))] if absent else []


def _ids_from_paths(files: list[Path], clues: Clues) -> list[str]:
    paths = [file.absolute() for file in files]
    stems = [file_stem(path.name) for path in paths]
    ids = ids_from_paths(stems, [path.parts for path in paths], clues)
    # Whole file names differ for a1.txt and a1.txt.gz, which are one sample twice.
    keys: list[object] = [(path.parent, stem) for path, stem in zip(paths, stems, strict=True)]
    keys = keys if ids else list(stems)
    key, count = Counter(keys).most_common(1)[0]
    if not ids or count > 1:
        alike = [file for file, own in zip(files, keys, strict=True) if own == key]
        raise InputError(
            f"These files would have the same sample id: {name_some(alike)}.\n"
            "Keep one file for each sample, named after it, or choose the files with a glob in quotes."
        )
    return ids
