"""Two classes from a sheet's column, or from a caller's labels."""

from typing import Any

import numpy as np

from cohortsplit.arrays import Flags, Ints
from cohortsplit.errors import InputError, Notice, name_some
from cohortsplit.outcomes.columns import Columns
from cohortsplit.outcomes.declaration import Declaration, OutcomeSheet, Reading

REST = "rest"


def means_rest(negative: object, sheet: OutcomeSheet) -> bool:
    """Whether ``--negative`` stands for every level that is not named otherwise."""
    return str(negative).strip().lower() == REST and REST not in map(str.lower, sheet.levels)


def read_two_classes(sheet: OutcomeSheet, declaration: Declaration) -> tuple[str, str, Reading]:
    """The positive class, the negative one, and ``y`` as 1 and 0."""
    labels, reading, wanted = sheet.labels, Reading(), declaration.negative
    positives = sheet.find_levels(declaration.positive, "--positive")
    negatives = [level for level in sheet.levels if level not in positives]
    positive = " or ".join(positives)
    if wanted is not None and not means_rest(wanted, sheet):
        negatives = sheet.find_levels(wanted, "--negative")
        negative = " or ".join(negatives)
        if both := [level for level in negatives if level in positives]:
            raise InputError(f"--positive and --negative are both '{both[0]}'.\nName two different levels.")
        for sample, level in labels[~labels.isin([*positives, *negatives])].items():
            reading.excluded[str(sample)] = (
                f"'{labels.name}' is '{level}', neither the positive nor the negative class"
            )
    elif not negatives:
        raise InputError(
            f"Every sample has '{positive}' for '{labels.name}', and a study needs two classes.\n"
            "Check --outcome, and that the samples of the other class are in both files."
        )
    else:
        negative = negatives[0] if len(negatives) == 1 else f"not {positive}"
    if wanted is None and len(negatives) > 1:
        message = (
            f"Besides '{positive}', '{labels.name}' has the levels {name_some(map(repr, negatives), 10)}, "
            "which may not all be negative. Name those that are with --negative A,B, which leaves out the "
            "others, or give --negative rest. --positive takes a list too."
        )
        reading.warnings.append(Notice("levels_pooled", message, "stop"))
    reading.y = labels.drop(list(reading.excluded)).isin(positives).astype(np.int64)
    return positive, negative, reading


def read_classes(columns: Columns, positive: Any) -> tuple[Ints, Flags | None, list[Notice]]:
    """The labels as 0 and 1, and whether ``predicted`` calls each sample positive."""
    y, predicted = columns.values["y"], columns.values.get("predicted")
    levels, notices = set(y.tolist()), []
    calls = set() if predicted is None else set(predicted.tolist())
    if positive is None and levels <= {0, 1}:
        positive = 1
    elif positive is None and len(levels) == 2 and len({isinstance(level, str) for level in levels}) == 1:
        positive = max(levels)
        message = (
            f"{positive!r} was taken as the positive class because it sorts last. Name it with positive=."
        )
        notices.append(Notice("positive_assumed", message))
    elif positive is None or len(levels | {positive}) > 2:
        raise InputError(
            f"The positive class is not known: y holds {name_some(map(repr, sorted(levels, key=str)))}.\n"
            "Name it with positive=."
        )
    labels = (y.astype(object) == positive).astype(np.intp)
    if predicted is None:
        return labels, None, notices
    if len(levels | calls | {positive}) <= 2:
        return labels, predicted.astype(object) == positive, notices
    if calls <= {0, 1} and not levels & {0, 1}:
        return labels, predicted.astype(bool), notices
    raise InputError(
        f"predicted holds {name_some(sorted(calls, key=str))}, but y holds "
        f"{name_some(sorted(levels, key=str))}.\nUse y's classes."
    )
