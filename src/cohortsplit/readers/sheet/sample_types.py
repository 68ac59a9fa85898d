"""Tumour or normal: a patient's outcome is rarely meant for both."""

import re

import pandas as pd

from cohortsplit.errors import InputError, Notice, counted, naming
from cohortsplit.readers.barcodes import tcga_code, tcga_type
from cohortsplit.readers.text.cells import fold, is_missing, letters, quoted

_ENDING = re.compile(r".*(?:[-._/ ]|\d)(?:(t|tumou?r)|n|normal)\d?", re.IGNORECASE)
_NORMAL = re.compile(r"normal|non[-_ ]?(tumou?r|cancer|malignant)|adjacent|healthy|^n$|^na?t$")
_TUMOUR = re.compile(r"tumou?r|metasta|cancer|carcinoma|malignant|primary|recurren|^t$")
_SUFFIX = re.compile(r"[-._/ ]?(n|normal)\d?$", re.IGNORECASE)
_NAMES_TISSUE = re.compile(r"tissue|specimen|sourcename|sampleclass|material")
_MOST_TYPES = 8


def with_sample_types(text: pd.DataFrame) -> tuple[pd.DataFrame, str | None]:
    """The sheet with a column of sample types, from the ids if it has none, and that column's name."""
    named = (name for key in ("sampletype", "tissuetype") for name in text.columns if letters(name) == key)
    told = (name for name in text.columns if _tells_tissues(name, set(text[name])))
    if column := next(named, None) or next(told, None):
        return text, column
    types, ids = list(map(_type_in_id, text.index)), set(text.index)
    if any(
        kind == "Normal" and _SUFFIX.sub("", name) in ids
        for name, kind in zip(text.index, types, strict=True)
    ):
        types = [kind or "Tumor" for kind in types]  # P1 beside P1_N
    if 2 * sum(map(bool, types)) <= len(types):
        return text, None
    return text.assign(sample_type=pd.Series(types, text.index, dtype=object)), "sample_type"


def _tells_tissues(name: str, cells: set[str]) -> bool:
    """Whether a column says tumour or normal and little else, or is named for tissue and says normal."""
    tissues = (
        [_tissue("", cell) for cell in cells if not is_missing(cell)] if len(cells) <= _MOST_TYPES else []
    )
    if _NAMES_TISSUE.match(letters(name)):
        return "normal" in tissues and len(set(tissues)) > 1
    return {"normal", "tumour"} <= set(tissues) and 2 * tissues.count("") < len(tissues)


def _type_in_id(sample: str) -> str:
    if code := tcga_code(sample):
        return tcga_type(code)
    match = _ENDING.fullmatch(sample)
    return "" if match is None else "Tumor" if match[1] else "Normal"


def _tissue(sample: str, level: str) -> str:
    level = fold(_type_in_id(sample) if tcga_code(sample) else level)
    return "normal" if _NORMAL.search(level) else "tumour" if _TUMOUR.search(level) else ""


def _tissues(levels: pd.Series) -> pd.Series:
    """Where only normal tissue is named as such, the other levels name the tumour, as LUAD does."""
    found = pd.Series([_tissue(sample, level) for sample, level in levels.items()], levels.index, object)
    unnamed = (found == "") & ~levels.map(is_missing).astype(bool)
    return found.mask(unnamed, "tumour") if set(found) == {"normal", ""} else found


def other_types(text: pd.DataFrame, column: str | None, wanted: str) -> dict[str, str]:
    """The reason to leave out each sample that is not of a wanted type."""
    if column is None:
        raise InputError(
            "--sample-type needs TCGA barcodes, or a column that says tumour or normal, and there is "
            "neither.\n"
            "Leave it out."
        )
    tissues = _tissues(text[column])
    answers = {
        sample: {fold(level), tcga_code(sample), tissues[sample]} for sample, level in text[column].items()
    }
    keys = {fold(word).zfill(2) if word.strip().isdecimal() else fold(word) for word in wanted.split(",")}
    keys = {"tumour" if key == "tumor" else key for key in keys} - {""}
    if not keys or keys - set().union(*answers.values()):
        raise InputError(
            f"--sample-type is '{wanted}', but the types are "
            f"{quoted(sorted(set(text[column]) - {''}), 20)}.\n"
            "Name some of these, a TCGA code such as 01, 'tumour' or 'normal'."
        )
    return {
        sample: f"'{column}' is '{text.at[sample, column]}', which --sample-type does not name"
        for sample, own in answers.items()
        if not own & keys
    }


def mixed_types(text: pd.DataFrame, outcome: str | None, labels: pd.Series | None) -> list[Notice]:
    """Stop if normal tissue and tumours share an outcome, which is then the patient's."""
    text, column = with_sample_types(text)
    if column is None or outcome is None:
        return []
    labels = text[outcome] if labels is None else labels
    tissues = _tissues(text[column])
    normal = tissues.index[(tissues == "normal") & labels.isin(labels[tissues == "tumour"])]
    message = (
        f"Among the tumours the cohort has {counted(len(normal), 'sample')} of normal tissue with a tumour's "
        "outcome, so a model could learn who gave normal tissue. Give --sample-type tumour, or --sample-type "
        f"tumour,normal to keep both.{naming(normal)}"
    )
    return [Notice("mixed_sample_types", message, "stop")] if len(normal) and column != outcome else []
