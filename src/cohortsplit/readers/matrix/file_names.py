"""Samples that are named after their files: in a folder, or in the header that featureCounts writes."""

import os
import re
from collections.abc import Sequence

from cohortsplit.errors import Notice
from cohortsplit.readers.matrix.orientation import Clues
from cohortsplit.readers.text.cells import clean, file_name

_EXTENSION = re.compile(r"\.(bam|sam|cram|cel(\.gz)?)$", re.IGNORECASE)
_STEPS = re.compile(r"[._]?(Aligned\.|sorted\b|dedup\b|markdup\b).*")


def ids_from_paths(stems: list[str], paths: Sequence[Sequence[str]], clues: Clues) -> list[str] | None:
    """Of the forms of the paths' parts that keep the samples apart, the one that the sheet knows best."""
    names, folders, above = ([parts[-depth:][0] for parts in paths] for depth in (1, 2, 3))
    forms = [
        stems,
        folders,
        above,
        *map(_without_shared_ending, (stems, folders)),
        [name.split(".")[0] for name in names],
        names,
        [re.sub(r"^(GSM\d+)[_.].*", r"\1", stem) for stem in stems],
        [re.sub(r"^GSM\d+[_.]", "", stem) for stem in stems],
    ]
    forms = [list(map(clean, form)) for form in forms]
    forms = [form for form in forms if all(form) and len(set(form)) == len(paths)]
    return max(forms, key=clues.like_samples, default=None)


def shorten_file_names(file: str, names: list[str], clues: Clues) -> tuple[list[str], list[Notice]]:
    """A header's names, without the folders and endings that the sheet does not know."""
    if not all(map(_EXTENSION.search, names)) or any(map(clues.knows, names)):
        return names, []
    paths = [re.split(r"[/\\]", _EXTENSION.sub("", name)) for name in names]
    if not (short := ids_from_paths([_STEPS.sub("", parts[-1]) for parts in paths], paths, clues)):
        return names, []
    message = f"The samples of {file_name(file)} are named after their files.\n'{names[0]}' is '{short[0]}'."
    return short, [Notice("ids_from_paths", message)]


def _without_shared_ending(names: list[str]) -> list[str]:
    """``A_trimmed_R1`` and ``B_trimmed_R1`` become ``A`` and ``B``."""
    shared = os.path.commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071
    ending = re.search(r"[._-].*", shared)
    return [name.removesuffix(ending[0]) for name in names] if ending else names
