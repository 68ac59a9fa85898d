"""Classes that are too small or too unequal, and columns that go with the outcome."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from cohortsplit.cohort import Cohort, natural_key
from cohortsplit.errors import Notice, counted, name_some
from cohortsplit.evaluation.checks.columns import words_of
from cohortsplit.splitting.columns import Ints, column_kind, read_factor, read_measure

SMALL_CLASS = 15  # A third of it is five test samples, and 5 of 5 right has an interval from 0.48 to 1.
UNEQUAL = 4
STRONG, MODERATE = 0.5, 0.3  # Cohen's large and medium effects
FALSE_ALARMS = 0.05
_BATCH = re.compile(
    r"\b(batch|plate|run|lane|flow ?cell|chip|slide|site|cent(re|er)|hospital|lab|laboratory|source|study|cohort"
    r"|series|dataset|platform|instrument|scanner|protocol|kit|lot|operator|technician|date|year)\b"
)


def class_counts(cohort: Cohort) -> dict[str, int]:
    """Each class's number of samples, by name."""
    if cohort.labels is None:
        return {}
    counts = cohort.labels.value_counts()
    return {
        str(level): int(counts[level]) for level in sorted(counts.index, key=natural_key) if counts[level]
    }


def class_warnings(cohort: Cohort) -> Iterator[Notice]:
    """Warn of one class, small classes and unequal ones. A class's size is its number of patients."""
    counts, labels = class_counts(cohort), cohort.labels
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
            f"'{cohort.outcome}' has fewer than {SMALL_CLASS} {unit}s in {name_some(small)}. A test set would hold "
            "too few of them to measure a classifier. Add samples, pool levels, or rely on cross-validation.",
        )
    least, most = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    if counts[most] > UNEQUAL * counts[least]:
        yield Notice(
            "classes_unequal",
            f"'{cohort.outcome}' has {counts[most]:,} {most} to {counts[least]:,} {least}. Always answering "
            f"{most} is right {counts[most] / sum(counts.values()):.0%} of the time, so judge a classifier by "
            "AUC, sensitivity and specificity, not by accuracy. --undersample makes the classes equal.",
        )


def confounding_warning(cohort: Cohort, balance: Sequence[str]) -> Iterator[Notice]:
    """Name the columns that are strongly associated with the outcome, suspected batches first."""
    if cohort.labels is None:
        return
    classes = pd.factorize(cohort.labels, use_na_sentinel=False)[0]
    tested = {
        name: found
        for name, column in cohort.samples.items()
        if name not in (cohort.outcome, cohort.group) and (found := _association(_codes(column), classes))
    }
    confounded = []
    for name, (strength, p_value) in tested.items():
        suspect = name in balance or bool(_BATCH.search(words_of(name)))
        if strength >= (MODERATE if suspect else STRONG) and p_value < FALSE_ALARMS / len(tested):
            confounded.append((not suspect, -round(strength, 2), f"'{name}' ({strength:.2f})"))
    if confounded:
        yield Notice(
            "confounded_with_outcome",
            f"'{cohort.outcome}' is confounded with {name_some((text for *_, text in sorted(confounded)), 10)}, "
            "on a scale from 0 (unrelated) to 1 (determined). No split removes that: a classifier that detects "
            "only such a column also does well on the test set. If it is a batch, a site or a patient trait, "
            "confirm the result within one of its levels or in another cohort. If it follows from the outcome, "
            "keep it out of --clinical.",
        )


def _codes(column: pd.Series) -> Ints:
    """Each sample's level, or its fifth of a continuous column. Missing is a level: gaps can mark a batch."""
    if column_kind(column) == "categorical":
        return read_factor("", column).codes
    measure = read_measure("", column)
    n_bins = int(np.clip(measure.observed.sum() // 8, 2, 5))
    cuts = np.nanquantile(measure.values, np.arange(1, n_bins) / n_bins)
    return np.where(measure.observed, np.searchsorted(cuts, measure.values), n_bins)


def _association(codes: Ints, classes: Ints) -> tuple[float, float] | None:
    """Cramér's V with Bergsma's correction for bias, and the chi-squared p. None if there is nothing to test."""
    codes, classes = (
        np.where(np.bincount(c)[c] > 1, c, -1) for c in (codes, classes)
    )  # Lone samples are pooled.
    n_samples, shape = len(codes), np.array([len(np.unique(codes)), len(np.unique(classes))])
    # Levels of two or three samples are patients, whose samples share an outcome as a matter of course.
    if shape.min() < 2 or shape.max() > max(2, n_samples / 4):
        return None
    test = stats.chi2_contingency(stats.contingency.crosstab(codes, classes).count, correction=False)
    excess = max(test.statistic / n_samples - test.dof / (n_samples - 1), 0)
    most = (shape - (shape - 1) ** 2 / (n_samples - 1)).min() - 1
    return float(np.sqrt(excess / most)), float(test.pvalue)
