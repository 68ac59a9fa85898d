"""MaxQuant's proteinGroups.txt, where the samples' intensities stand among many other columns."""

import re

import numpy as np

from cohortsplit.errors import Notice, counted
from cohortsplit.readers.matrix.column_roles import Columnar
from cohortsplit.readers.matrix.profiles import Profiles, place
from cohortsplit.readers.request import Request
from cohortsplit.readers.text.cells import file_name, is_missing, letters

_IDS = ("genenames", "majorityproteinids", "proteinids")
_FLAGS = ("reverse", "contaminant", "potentialcontaminant", "onlyidentifiedbysite")
_MEASURES = ("LFQ intensity", "Reporter intensity corrected", "Intensity")


def read_protein_groups(table: Columnar, request: Request) -> Profiles | None:
    """None unless the table has MaxQuant's ids and intensities."""
    header, clues = table.header, request.clues
    if not any(name.lower().endswith("ids") for name in header):
        return None
    keys = [letters(name) for name in header]
    prefixes = {measure: measure.replace(" ", "[ ._]") + "[ ._](?=.)" for measure in _MEASURES}
    found = {
        measure: [j for j, name in enumerate(header) if re.match(prefix, name, re.IGNORECASE)]
        for measure, prefix in prefixes.items()
    }
    measure = next((measure for measure in _MEASURES if found[measure]), None)
    if measure is None or set(keys).isdisjoint(_IDS[1:]):
        return None

    labels = table.columns([keys.index(key) for key in _IDS if key in keys])
    named = [next((cell for cell in row if not is_missing(cell)), "") for row in zip(*labels, strict=True)]
    genes = max([named, *labels], key=clues.like_features)
    columns = found[measure]
    full = [header[j] for j in columns]
    short = [re.sub(prefixes[measure], "", name, count=1, flags=re.IGNORECASE) for name in full]
    samples = max(short, full, key=clues.like_samples)
    values = table.values(columns, lambda i, j: place(genes[i], samples[j]), request.decimal)
    flagged = np.zeros(len(genes), bool)
    for marks in table.columns([j for j, key in enumerate(keys) if key in _FLAGS]):
        flagged |= np.array(marks) == "+"
    message = (
        f"Of {file_name(table.name)}, the columns '{measure}' were read, with 0 as not measured. Flagged as "
        "decoys, contaminants or identified only by site, and set aside: "
        f"{counted(int(flagged.sum()), 'row')}."
    )
    return Profiles(
        table.name,
        np.where(values == 0, np.nan, values)[~flagged].T,
        samples,
        [gene for gene, is_flagged in zip(genes, flagged, strict=True) if not is_flagged],
        notes=[*table.notes, Notice("columns_set_aside", message)],
    )
