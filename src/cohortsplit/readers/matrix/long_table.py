"""A table with a row for each sample and feature, as Olink exports and the tidyverse makes."""

import re

import numpy as np
import pandas as pd

from cohortsplit.errors import InputError, Notice, counted, naming
from cohortsplit.readers import limits
from cohortsplit.readers.matrix.column_roles import Columnar
from cohortsplit.readers.matrix.profiles import Profiles, place
from cohortsplit.readers.request import Request
from cohortsplit.readers.text.cells import file_name, letters
from cohortsplit.readers.text.names import names_genes

# The names that each of the three columns may have, the best first.
_SAMPLE = ("sampleid", "sample(name)?", "(patient|subject)(id)?")
_FEATURE = ("assay", "(gene|protein|feature|analyte|target|probe)(id|name|symbol)?")
_VALUE = ("npx", "value|expr(ession)?|abundance|intensity|counts?|tpm|fpkm")
_OF_ASSAYS = re.compile(r"uniprot|.*lod|missingfreq|panel.*|index|block|count|.*npx|assay.*|normalization")


def read_long_table(table: Columnar, request: Request) -> Profiles | None:
    """None unless the header names samples, features and values, and a sample has several rows."""
    keys = [letters(name) for name in table.header] if len(table.header) < 100 else []
    values_named = (letters(request.count_column),) if request.count_column else _VALUE
    found = [
        next((j for name in names for j, key in enumerate(keys) if re.fullmatch(name, key)), -1)
        for names in (_SAMPLE, _FEATURE, values_named)
    ]
    if -1 in found or request.one_sample:
        return None
    of_samples = [
        j
        for j, key in enumerate(keys)
        if j not in found and key and not (_OF_ASSAYS.fullmatch(key) or names_genes(key))
    ]
    others = [*of_samples, *(j for j, key in enumerate(keys) if key == "assaytype")]
    samples, features, *cells = table.columns([*found[:2], *others])
    if len(set(samples)) == len(samples):
        return None
    about = pd.DataFrame(dict(zip((keys[j] for j in others), cells, strict=True)), range(len(samples)))
    rows = pd.DataFrame({"sample": samples, "feature": features, "assay": about.get("olinkid", "")})
    rows["value"] = table.values(found[2:], lambda i, _: place(features[i], samples[i]), request.decimal)
    rows, notes = _without_controls(table.name, rows, about)

    # Olink measures some proteins on several panels. Each such assay is a repeat of the gene.
    i, ids = pd.factorize(rows["sample"])
    j, assays = pd.MultiIndex.from_frame(rows[["feature", "assay"]]).factorize()
    limits.check_shape(table.name, len(ids), len(assays))
    values = np.full((len(ids), len(assays)), np.nan)
    values[i, j] = rows["value"]
    columns = about.loc[rows.index].groupby(i)
    own = {
        table.header[k]: columns[keys[k]].first().to_numpy()
        for k in of_samples
        if columns[keys[k]].nunique().max() == 1
    }
    names = [table.header[k] for k in found]
    message = (
        f"{file_name(table.name)} has a row for each '{names[0]}' and '{names[1]}'. The values in "
        f"'{names[2]}' were read, and a pair with no row is missing."
    )
    notes = [*table.notes, Notice("long_table", message), *notes]
    annotations = pd.DataFrame(own, dtype=object)
    return Profiles(table.name, values, list(ids), [name for name, _ in assays], annotations, notes=notes)


def _without_controls(
    file: str, rows: pd.DataFrame, about: pd.DataFrame
) -> tuple[pd.DataFrame, list[Notice]]:
    """Olink marks its controls by type. Older exports only repeat their names, on every plate."""
    twice = rows.duplicated(["sample", "feature", "assay"], keep=False)
    control = rows["sample"].isin({name for name in set(rows["sample"][twice]) if _is_control(name)})
    if "olinkid" in about:
        for column in about.columns.intersection(["sampletype", "assaytype"]):
            control |= about[column].isin(set(filter(_is_control, set(about[column]))))
    if len(repeats := rows[twice & ~control]):
        raise InputError(
            f"{file} has several rows for {place(*repeats[['feature', 'sample']].iloc[0])}.\n"
            "Keep one of each, or give replicates their own ids and name the patient with --group."
        )
    message = f"{counted(int(control.sum()), 'row')} of controls in {file_name(file)} were set aside."
    gone = sorted(set(rows["sample"]) - set(rows["sample"][~control]))
    notes = [Notice("rows_set_aside", message + (naming(gone) if gone else ""))]
    return rows[~control], notes if control.any() else []


def _is_control(name: str) -> bool:
    return bool(re.search("control|ctrl", name, re.IGNORECASE))
