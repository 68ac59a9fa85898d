"""Match the sample ids of a sheet to those of a matrix, and say why they do not match."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice

from cohortsplit.data.cohort import natural_key
from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.readers.barcodes import beginnings, id_key
from cohortsplit.readers.text.cells import quoted

_RESERVED = {"if", "else", "repeat", "while", "function", "for", "next", "break", "in"} | {
    "TRUE", "FALSE", "NULL", "Inf", "NaN", "NA",
}  # fmt: skip
_MEASURE = re.compile(r"(?:\b|_)(?:read)?(count|tpm|fpkm|rpkm|cpm|intensity|ibaq)s?(?=\b|_)", re.IGNORECASE)


def r_name(name: str) -> str:
    """What R's ``make.names`` does to a column name: ``7-T`` becomes ``X7.T``."""
    if not re.match(r"[^\W\d_]|\.(?!\d)", name):
        name = "X" + name
    return re.sub(r"[^\w.]", ".", name) + ("." if name in _RESERVED else "")


def loose(names: Iterable[str]) -> set[str]:
    """Ids without what R and Excel change in them. For finding an axis or a column, never for joining."""
    return {re.sub(r"^x(?=[\d\W_])|[\W_]+", "", name.casefold()).lstrip("0") or "0" for name in names if name}


def match_samples(
    sheet: Sequence[str], matrix: Sequence[str], *, rule: str, files: tuple[str, str]
) -> tuple[dict[str, str], list[Notice]]:
    """The matrix's id for each id of the sheet that it has."""
    pairs = {name: name for name in set(sheet) & set(matrix)}
    notes = []
    if rule == "r":
        _refuse_collisions(sheet, files[0])
        _refuse_collisions(matrix, files[1])
    rewritten = _pair_rest(sheet, matrix, pairs, r_name)
    if rewritten and rule != "r":
        raise InputError(
            f"R seems to have rewritten {counted(len(rewritten), 'sample id')}: {_show(rewritten)} "
            f"(in {files[0]} and {files[1]}).\n"
            "Pass --match-ids r to apply the same rewriting before matching."
        )
    if rewritten:
        pairs |= rewritten
        message = f"{counted(len(rewritten), 'id')} matched as R rewrites them.\nIds: {_show(rewritten)}."
        notes.append(Notice("ids_rewritten", message))
    if recased := _pair_rest(sheet, matrix, pairs, str.casefold):
        pairs |= recased
        message = f"{counted(len(recased), 'id')} matched in another letter case.\nIds: {_show(recased)}."
        notes.append(Notice("ids_recased", message))
    if unpadded := _pair_rest(sheet, matrix, pairs, lambda name: name.lstrip("0")):
        raise InputError(
            f"{counted(len(unpadded), 'sample id')} of {files[0]} and {files[1]} differ only in "
            f"leading zeros: {_show(unpadded)}.\n"
            "Excel drops such zeros. Ids are text, so write them alike in both files."
        )
    if 2 * len(pairs) < min(len(sheet), len(matrix)):
        raise _little_overlap(sheet, matrix, pairs, files)
    return pairs, notes


def _by_key(names: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return groups


def _pair_rest(
    sheet: Sequence[str], matrix: Sequence[str], pairs: dict[str, str], key: Callable[[str], str]
) -> dict[str, str]:
    """Pair the ids still unmatched that share a key. Each id of the matrix is given out at most once."""
    ours, theirs = _by_key(set(sheet) - set(pairs), key), _by_key(set(matrix) - set(pairs.values()), key)
    single = key is str.casefold  # the other keys lead to an error, or have had their collisions refused
    return {
        min(names): min(theirs[shared])
        for shared, names in ours.items()
        if shared in theirs and not (single and len(names) + len(theirs[shared]) > 2)
    }


def _show(pairs: dict[str, str]) -> str:
    return name_some(f"'{name}' and '{pairs[name]}'" for name in sorted(pairs, key=natural_key))


def _refuse_collisions(names: Sequence[str], file: str) -> None:
    for rewritten, group in sorted(_by_key(names, r_name).items()):
        if len(group) > 1:
            raise InputError(
                f"--match-ids r cannot tell {quoted(sorted(group))} of {file} apart: R writes each as "
                f"'{rewritten}'.\nExport the matrix again with check.names = FALSE, or rename these samples."
            )


def some_ids(names: Collection[str]) -> str:
    return quoted(sorted(names, key=natural_key))


def _little_overlap(
    sheet: Sequence[str], matrix: Sequence[str], pairs: dict[str, str], files: tuple[str, str]
) -> InputError:
    ours, theirs = set(sheet) - set(pairs), set(matrix) - set(pairs.values())
    shared = f"only {counted(len(pairs), 'sample id')}" if pairs else "no sample id"
    advice = "Name the sheet's id column with --id, or write the ids alike in both files."
    keys = set(map(id_key, ours))
    extended = {key for name in theirs for key in islice(beginnings(name), 1, None) if key in keys}
    measures = {word.lower() for name in theirs for word in _MEASURE.findall(name)}
    if len(measures) > 1:
        advice = (
            f"The matrix seems to hold several measures of each sample: {quoted(sorted(measures))}. Keep the "
            "columns of one, named by the sample's id alone."
        )
    elif 2 * len(extended) > min(len(ours), len(theirs) / 2):
        advice = "The sheet seems to list patients, and the matrix their samples. Pass --match-ids patient."
    return InputError(
        f"{files[0]} and {files[1]} share {shared}.\nOnly in the sheet: {some_ids(ours)}.\n"
        f"Only in the matrix: {some_ids(theirs)}.\n{advice}"
    )
