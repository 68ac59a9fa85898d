"""GenePattern's CLS: one class for each sample, by position. It holds no ids."""

import re
from difflib import SequenceMatcher

import pandas as pd

from cohortsplit.data.cohort import natural_key
from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.readers.files import Source
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.cells import clean, file_name, fold, quoted

_CASE = re.compile(
    r".*(\+|pos|positive)|yes|true|cases?|tumou?r|cancer|carcinoma|malignant|diseased?|affected|dead|deceased"
    r"|mut(ant|ated)?|treated|relapsed?"
)
_CONTROL = re.compile(
    r".*(-|neg|negative)|no|false|controls?|ctrl|normal|healthy|benign|unaffected|alive|living|wt|wild.?type"
    r"|untreated|(non|no[-_]).+"
)


def read_cls(source: Source, request: Request) -> Records:
    """Give the classes to the matrix's samples, in its file's own order; else number them."""
    samples = request.samples
    labels, warnings = _labels(source)
    if samples is not None and len(samples) != len(labels):
        raise InputError(
            f"{source.name} has {counted(len(labels), 'label')}, but the matrix has "
            f"{counted(len(samples), 'sample')}.\n"
            "A CLS file is matched by position: use the one made for this matrix."
        )
    ids = [str(i + 1) for i in range(len(labels))] if samples is None else list(samples)
    how = "are numbered from 1" if samples is None else "were matched by position, in the matrix file's order"
    message = f"A CLS file has no ids, so the labels of {file_name(source.name)} {how}."
    note = Notice("matched_by_position", message)
    frame = pd.DataFrame({"sample_id": ids, "class": labels}, dtype=object)
    return Records(source.name, frame, notes=[note], warnings=warnings, id_column="sample_id")


def _labels(source: Source) -> tuple[list[str], list[Notice]]:
    first, *rest = [line.strip() for line in source.lines if line.strip()]
    if first.startswith("#numeric"):
        raise InputError(
            f"{source.name} holds numbers, not classes.\nUse a categorical CLS file or a sample sheet."
        )
    n_samples, n_classes = first.split()[:2]
    names = [clean(name) for name in rest[0].lstrip("#").split()] if rest else []
    labels = [clean(label) for line in rest[1:] for label in line.split()]
    if (str(len(labels)), str(len(set(names)))) != (n_samples, n_classes) or not labels:
        raise InputError(
            f"{source.name} says that it has {n_samples[:20]} samples in {n_classes[:20]} classes, "
            f"but it has {counted(len(labels), 'label')} and {counted(len(set(names)), 'class name')}.\n"
            "Copy it again if it is cut short, or correct its first line."
        )
    used = list(dict.fromkeys(labels))
    if set(used) <= set(names):
        return labels, []
    by_name = {fold(name): name for name in names}
    if len(by_name) == len(set(names)) and all(fold(label) in by_name for label in used):
        return [by_name[fold(label)] for label in labels], []
    by_number = {str(i): name for i, name in enumerate(names)}
    by_appearance = dict(zip(used, names, strict=False))
    if set(used) <= set(by_number):
        meaning = by_number
    elif len(used) == len(names) and set(used).isdisjoint(names):
        meaning = by_appearance
        _refuse_crossed(source.name, meaning)
    else:
        raise InputError(
            f"{source.name} names the classes {quoted(names)}, but its labels are {quoted(used)}.\n"
            "Write each label as a class name, or as its number from 0."
        )
    warnings, file = [], file_name(source.name)
    if all(map(str.isdecimal, used)) and used != sorted(used, key=natural_key):
        # GenePattern goes by a label's number, and GSEA by its first appearance.
        pairs = name_some(f"{label} as '{meaning[label]}'" for label in used)
        message = (
            f"The labels of {file} do not appear in order, and programs differ on what that means. "
            f"They were read so: {pairs}. To be sure, write the class names in place of the numbers."
        )
        warnings.append(Notice("cls_order", message, "stop"))
    elif sum(not label.isdecimal() and not _likeness(label, meaning[label]) for label in used) > 1:
        pairs = name_some(f"'{label}' as '{meaning[label]}'" for label in used)
        message = (
            f"The labels of {file} are not its class names, so they were read by their order of "
            f"appearance: {pairs}. If that is wrong, write the class names as the labels."
        )
        warnings.append(Notice("cls_order", message, "stop"))
    return [meaning[label] for label in labels], warnings


def _refuse_crossed(file: str, meaning: dict[str, str]) -> None:
    """The format gives the first label the first name, even where it is short for another."""
    for label, name in meaning.items():
        nearest = max(meaning.values(), key=lambda other: _likeness(label, other))
        if _sense(label) * _sense(name) < 0:
            nearest = max(meaning.values(), key=lambda other: _sense(label) * _sense(other))
        if not label.isdecimal() and _fit(label, nearest) > _fit(label, name):
            raise InputError(
                f"By the order of the classes in {file}, the label '{label}' means '{name}', but it reads "
                f"as '{nearest}'.\nWrite the class names as the labels, or put the names on the second line "
                "in the order in which their labels first appear."
            )


def _fit(label: str, name: str) -> tuple[int, float]:
    return _sense(label) * _sense(name), _likeness(label, name)


def _sense(word: str) -> int:
    """1 for a word for cases, -1 for one for controls, and 0 for any other."""
    return -1 if _CONTROL.fullmatch(fold(word)) else 1 if _CASE.fullmatch(fold(word)) else 0


def _likeness(label: str, name: str) -> float:
    """From 0 to 1: how well a label would do as a short form or another spelling of a name."""
    label, name = fold(label)[:60], fold(name)[:60]
    label = {"+": "pos", "-": "neg"}.get(label, label) if label not in name else label
    shorter, longer = sorted((label, name), key=len)
    within = shorter in longer and (len(shorter) > 2 or not shorter.isalpha())
    initials = "".join(word[:1] for word in re.split(r"[\W_]+", name))
    related = label[:1] == name[:1] or within or label in initials
    return SequenceMatcher(None, label, name).ratio() if related else 0.0
