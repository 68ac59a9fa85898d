"""Several classes from a sheet's column."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cohortsplit.errors import InputError, Notice, name_some
from cohortsplit.outcomes.declaration import OutcomeSheet, Reading
from cohortsplit.outcomes.numbers import numeric_advice

MOST_CLASSES = 50


def read_several_classes(sheet: OutcomeSheet, wanted: Any) -> tuple[tuple[str, ...], Reading]:
    """The classes in the order in which they were named, and ``y`` as their own text."""
    labels = sheet.labels
    if isinstance(wanted, str) and wanted.strip().lower() == "all":
        classes = tuple(sheet.levels)
    else:
        classes = tuple(sheet.find_levels(wanted, "--classes"))
    if len(classes) < 2:
        raise InputError(
            f"--classes leaves one class of '{labels.name}', and a study needs two or more.\n"
            f"Its levels are: {name_some(map(repr, sheet.levels), 20)}."
        )
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"'{labels.name}' has {len(classes):,} levels, and the limit is {MOST_CLASSES} classes: "
            f"{name_some(classes)}.\n"
            + (numeric_advice(labels) or "Check --outcome, or name the levels to keep with --classes A,B,C.")
        )
    kept = labels.isin(classes)
    excluded = {
        str(sample): f"'{labels.name}' is '{level}', which is not among --classes"
        for sample, level in labels[~kept].items()
    }
    return classes, Reading(y=labels[kept], excluded=excluded)


def in_known_classes(labels: pd.Series, classes: Sequence[str]) -> Reading:
    """Another cohort's labels as the models spell them. A class that they never saw cannot be scored."""
    known = labels.str.casefold().map({name.casefold(): name for name in classes})
    others = labels[known.isna()]
    reading = Reading(y=known.dropna())
    if len(others):
        reading.excluded = {
            str(s): f"the models never saw the class '{level}'" for s, level in others.items()
        }
        counts = (f"{level} ({count:,})" for level, count in others.value_counts().items())
        message = (
            f"The models never saw {name_some(counts)}, so {len(others):,} of {len(labels):,} samples are "
            f"left out of the figures. In use, each would be wrongly called one of {name_some(classes, 10)}: "
            "predictions.csv shows which."
        )
        reading.warnings.append(Notice("class_not_trained", message))
    return reading
