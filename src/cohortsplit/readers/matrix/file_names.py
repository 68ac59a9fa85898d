"""Samples that are named after their files, as featureCounts and the Affymetrix packages name them."""

import re
from collections.abc import Callable

from cohortsplit.errors import Notice
from cohortsplit.readers.matrix.orientation import Clues
from cohortsplit.readers.text.cells import file_name

_EXTENSION = re.compile(r"\.(bam|sam|cram|cel(\.gz)?)$", re.IGNORECASE)
_STEPS = re.compile(r"[._]?(Aligned\.|sorted\b|dedup\b|markdup\b).*")

# Each takes a path's parts, the last without its extension.
_SHORTENINGS: tuple[Callable[[list[str]], str], ...] = (
    lambda parts: _STEPS.sub("", parts[-1]),
    lambda parts: parts[-1],
    lambda parts: re.sub(r"^(GSM\d+)[_.].*", r"\1", parts[-1]),
    lambda parts: parts[-2:][0],
)


def shorten_file_names(file: str, names: list[str], clues: Clues) -> tuple[list[str], list[Notice]]:
    """The form of the names that the sheet knows best, as long as it keeps the samples apart."""
    if not all(map(_EXTENSION.search, names)) or any(map(clues.knows, names)):
        return names, []
    paths = [re.split(r"[/\\]", _EXTENSION.sub("", name)) for name in names]
    forms = [[shorten(parts) for parts in paths] for shorten in _SHORTENINGS]
    forms = [form for form in forms if all(form) and len(set(form)) == len(names)]
    if not forms:
        return names, []
    short = max(forms, key=lambda form: sum(map(clues.knows, form)))
    message = f"The samples of {file_name(file)} are named after their files.\n'{names[0]}' is '{short[0]}'."
    return short, [Notice("ids_from_paths", message)]
