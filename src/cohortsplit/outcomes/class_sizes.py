"""Classes that are too small or too unequal."""

from collections.abc import Iterator

from cohortsplit.data.cohort import Cohort, natural_key
from cohortsplit.errors import Notice, counted, name_some
from cohortsplit.outcomes.numbers import numeric_advice

SMALL_CLASS = 15  # A third of it is five test samples, and 5 of 5 right has an interval from 0.48 to 1.
UNEQUAL = 4


def class_counts(cohort: Cohort) -> dict[str, int]:
    """Each class's number of samples, by name. None for numbers that were not declared as classes."""
    if cohort.labels is None or (cohort.kind is None and numeric_advice(cohort.labels)):
        return {}
    counts = cohort.labels.value_counts()
    return {
        str(level): int(counts[level]) for level in sorted(counts.index, key=natural_key) if counts[level]
    }


def class_warnings(cohort: Cohort) -> Iterator[Notice]:
    """Warn of one class, small classes and unequal ones. A class's size is its number of patients."""
    counts, labels = class_counts(cohort), cohort.labels
    if labels is not None and (advice := numeric_advice(labels)):
        yield Notice(
            "looks_numeric", f"'{cohort.outcome}' holds {labels.nunique():,} different numbers. {advice}"
        )
    if labels is None or not counts:
        return
    if len(counts) == 1:
        yield Notice(
            "one_class",
            f"Every sample has '{cohort.outcome}' = {next(iter(counts))}, so there is nothing to tell apart. "
            "Name another column with --outcome.",
        )
        return
    sizes, unit = counts, "sample"
    if cohort.groups is not None:
        patients = cohort.groups.groupby(labels.astype(str))
        sizes, unit = (patients.nunique() + patients.size() - patients.count()).to_dict(), "patient"
    if small := [f"{name} ({counted(sizes[name], unit)})" for name in counts if sizes[name] < SMALL_CLASS]:
        yield Notice(
            "classes_too_small",
            f"'{cohort.outcome}' has fewer than {SMALL_CLASS} {unit}s in {name_some(small)}. A test set "
            "would hold too few of them to measure a classifier. Add samples, pool levels, or rely on "
            "cross-validation.",
        )
    least, most = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    if counts[most] >= UNEQUAL * counts[least]:
        yield Notice(
            "classes_unequal",
            f"'{cohort.outcome}' has {counts[most]:,} {most} to {counts[least]:,} {least}. Classifiers and "
            "accuracy both favour the larger class, so judge by AUC, sensitivity and specificity. "
            "--undersample makes the classes equal.",
        )
