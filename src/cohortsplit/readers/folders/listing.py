"""Which files of a folder or a glob hold samples. This goes by their names alone, and opens none."""

import glob
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from cohortsplit.errors import InputError, name_some
from cohortsplit.readers import limits
from cohortsplit.readers.files import FilePath

_PACKED = r"(\.(gz|bz2|xz))?$"
# The names that each program gives its tables. Where it writes two, the one of genes comes first.
_PROGRAMS = {
    "GDC": (r"\.rna_seq\.(augmented_)?star_gene_counts\.tsv",),
    "STAR": (r"ReadsPerGene\.out\.tab",),
    "Salmon": (r"quant\.genes\.sf", r"quant\.sf"),
    "RSEM": (r"\.genes\.results(\.txt)?", r"\.isoforms\.results(\.txt)?"),
    "kallisto": (r"abundance\.tsv",),
}
_GDC_SHEET = re.compile(rf"gdc_sample_sheet.*\.(tsv|txt|csv){_PACKED}", re.IGNORECASE)
_NO_SAMPLE = re.compile(
    r"(readme|(gdc_)?manifest|md5sums?)\b.*|gdc_manifest_.*|(annotations|filelist)\.txt|thumbs\.db|desktop\.ini"
    r"|(samples?|sample_?sheet|sample_?info|clinical|metadata|coldata|pheno(type)?s?)\.(csv|tsv|txt|xlsx?)"
    r"|.*series_matrix.*|.*\.(log|out|err|json|html?|pdf|png|md|md5|summary|parcel|bam|bai|sam|cram|h5|tar|zip"
    rf"|sh|py|r|toml|ya?ml|f(ast)?q){_PACKED}",
    re.IGNORECASE,
)
_MOST_ENTRIES = 20 * limits.MAX_SAMPLES


@dataclass(frozen=True)
class Listing:
    files: list[Path]
    gdc_sheets: list[Path]
    skipped: list[Path]


def names_several(path: FilePath) -> bool:
    """Whether this is a folder or a glob. A file whose own name has brackets or a star is that file."""
    return Path(path).is_dir() or (bool(re.search(r"[*?[]", os.fspath(path))) and not Path(path).exists())


def list_files(name: str) -> Listing:
    is_folder = Path(name).is_dir()
    base = Path(*takewhile(lambda part: not re.search(r"[*?[]", part), Path(name).parts))
    tops = [name] if is_folder else glob.glob(name, recursive=True)  # noqa: PTH207
    # Paths are text until they are counted, which is ten times faster.
    found = {file for top in tops for file in (_walk(name, top) if os.path.isdir(top) else [top])}  # noqa: PTH112
    found |= {
        str(f) for f in ([] if is_folder else base.glob("gdc_sample_sheet*")) if _GDC_SHEET.match(f.name)
    }
    names = {file: file.rpartition(os.sep)[2].lower() for file in found}
    sheets = {file for file in found if _GDC_SHEET.match(names[file])}
    names = {file: own for file, own in names.items() if file not in sheets}
    files = _by_program(name, names) or [file for file, own in names.items() if not _NO_SAMPLE.fullmatch(own)]
    if not files:
        raise InputError(
            f"{name} is a folder with no table of a sample in it.\nUnpack any archive there, or name a file."
            if is_folder
            else f"No table of a sample matches {name}.\nCheck the path and its spelling."
        )
    limits.check_count(name, len(files), limits.MAX_SAMPLES, "files")
    return Listing(*(in_order(map(Path, some)) for some in (files, sheets, names.keys() - files)))


def in_order(paths: Iterable[Path]) -> list[Path]:
    """Sorted alike on every system. Windows' paths compare without their letter case."""
    return sorted(set(paths), key=lambda path: path.parts)


def _walk(name: str, folder: str) -> list[str]:
    """The files below a folder, but for hidden ones and studies. Linked folders are followed, once each."""
    files, seen = [], set()
    for root, folders, names in os.walk(folder, followlinks=True):
        again = (real := Path(root).resolve()) in seen or ("study.toml" in names and root != folder)
        seen.add(real)
        folders[:] = [] if again else sorted(f for f in folders if not f.startswith((".", "__MACOSX")))
        files += [] if again else [root + os.sep + file for file in names if not file.startswith((".", "~$"))]
        limits.check_count(name, len(files), _MOST_ENTRIES, "files")
    return files


def _by_program(name: str, names: dict[str, str]) -> list[str]:
    found = {}
    for program, patterns in _PROGRAMS.items():
        searches = (re.compile(pattern.lower() + _PACKED).search for pattern in patterns)
        kinds = ([file for file, own in names.items() if search(own)] for search in searches)
        if matching := next(filter(None, kinds), None):
            found[program] = matching
    if len(found) > 1:
        shown = name_some(f"{program} ({Path(min(matching))})" for program, matching in found.items())
        raise InputError(
            f"{name} holds the tables of several programs: {shown}.\n"
            "Choose one with a glob in quotes, such as 'counts/*/quant.sf'."
        )
    return next(iter(found.values()), [])
