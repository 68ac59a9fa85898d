"""Batches that go with the outcome, so that a model which only detects the batch would look good."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from cohortsplit.checks.association import FALSE_ALARMS, Outcome, centred
from cohortsplit.checks.danger import Case, Mend
from cohortsplit.data.cohort import COHORT, Cohort
from cohortsplit.errors import Notice, name_some
from cohortsplit.outcomes.column_names import is_batch, is_clinical, is_follow_up
from cohortsplit.splitting.columns import as_numbers, column_kind, read_factor

MODERATE, STRONG = 0.3, 0.5  # Cohen's medium and large effects
SMALLEST_LEVELS = 4  # samples to a level, on average. Fewer are patients.
SOME_GENES, MANY_GENES = 0.05, 0.3
# Less variation than this, within batches, is about four samples of the rarer class or eight events.
FEWEST_COMPARISONS = 8
_DIAGNOSIS = re.compile(
    r"^(cases?|controls?|healthy|normal|tumou?r|cancer|disease|patients?|[tn])$|responder"
)


def confounded_batches(case: Case) -> Iterator[Mend | Notice]:
    """Compare samples within the batches that go with the outcome, or stop if that leaves no comparison."""
    cohort, outcome = case.cohort, Outcome.of(case.cohort)
    if outcome is None or case.stated.no_batch:
        return
    stated = {cohort.batch: cohort.batches} if cohort.batch else {}
    is_open = not stated or (cohort.cohorts and cohort.batch == COHORT)  # Cohorts may hold batches too.
    found = _confounded(case, outcome, stated) if is_open else stated
    if not found:
        return
    names, batches = " and ".join(f"'{name}'" for name in found), _crossed(list(found.values()))
    if outcome.variation(batches) < min(FEWEST_COMPARISONS, outcome.variation() / 4):
        yield Notice(
            "outcome_is_batch",
            f"'{cohort.outcome}' hardly varies within the levels of {names}, so no figure can tell a model "
            "of the outcome from a model of the batch. Add samples that share a batch and differ in "
            "outcome, or name the true batch column with --batch, which may be 'none'.",
            "stop",
        )
    elif len(found) > len(stated):
        name = " x ".join(map(str, found))
        yield Mend(
            "confounded_with_outcome",
            f"'{cohort.outcome}' goes with {names}, which looks like a batch, so a model could score well by "
            "detecting that alone.",
            "Samples are compared only within its levels.",
            replace(cohort if name in cohort.samples else cohort.with_column(name, batches), batch=name),
        )


def _confounded(case: Case, outcome: Outcome, stated: dict[str, pd.Series]) -> dict[str, pd.Series]:
    """The clearest batch column, then any other that still goes with the outcome within it."""
    columns = _groupings(case.cohort)
    suspects = {
        title: levels
        for name, (title, levels) in columns.items()
        if name not in stated and _may_be_batch(case, outcome, name, title, levels)
    }
    chosen = dict(stated)
    while suspects:
        within = _crossed(list(chosen.values())) if chosen else 0
        tests = {name: outcome.association(levels, within) for name, levels in suspects.items()}
        if not (clear := [name for name, test in tests.items() if test.is_clear]):
            break
        best = min(clear, key=lambda name: (tests[name].p_value, name))
        chosen[best] = suspects.pop(best)
    return chosen


def close_columns(cohort: Cohort) -> Iterator[Notice]:
    """Note the columns that go closely with the outcome, unless their names show that to be natural."""
    if (outcome := Outcome.of(cohort)) is None:
        return
    names = [
        repr(name)
        for name, (_, levels) in _groupings(cohort).items()
        if not (is_clinical(name) or is_batch(name, levels.unique())) and _is_close(outcome, levels)
    ]
    if names and not cohort.batch:
        message = (
            f"'{cohort.outcome}' goes closely with {name_some(names)}. If that is a batch, give --batch."
        )
        yield Notice("goes_with_outcome", message)


def _is_close(outcome: Outcome, levels: pd.Series) -> bool:
    test = outcome.association(levels)
    return test.is_clear and test.strength >= STRONG


def _groupings(cohort: Cohort) -> dict[str, tuple[str, pd.Series]]:
    """The columns that could be batches, each with a title and its levels. Dates and runs are cut in five."""
    found = {}
    for name, column in cohort.samples.items():
        if name in (*cohort.outcome_columns, cohort.group) or is_follow_up(name):
            continue
        factor = read_factor(name, column)
        if len(factor.labels) <= max(2, len(column) / SMALLEST_LEVELS):
            found[name] = name, pd.Series(np.array(factor.labels)[factor.codes], column.index)
        elif column_kind(column) == "continuous":
            fifths = np.ceil(5 * pd.Series(as_numbers(column), column.index).rank(pct=True))
            found[name] = (
                f"{name} (in fifths)",
                fifths.map("{:.0f}/5".format).mask(fifths.isna(), "(missing)"),
            )
    return found


def _may_be_batch(case: Case, outcome: Outcome, name: str, title: str, levels: pd.Series) -> bool:
    """By its name, or by moving many genes among samples of one outcome. A measurement needs some of both."""
    if _names_diagnoses(levels):
        return False
    is_measured = column_kind(case.cohort.samples[name]) == "continuous"
    if is_batch(name, levels.unique()):
        return title == name or _share_moved(case, outcome, levels) >= SOME_GENES
    test = outcome.association(levels)
    suspect = not (is_measured or is_clinical(name)) and test.is_clear and test.strength >= MODERATE
    return suspect and _share_moved(case, outcome, levels) >= MANY_GENES


def _names_diagnoses(levels: pd.Series) -> bool:
    """As a column 'cohort' of responders and non-responders does."""
    return levels.nunique() <= 3 and any(_DIAGNOSIS.search(level.lower()) for level in levels.unique())


def _share_moved(case: Case, outcome: Outcome, levels: pd.Series) -> float:
    if (matrix := case.matrix) is None:
        return 0.0
    labels: pd.Series = case.cohort.labels
    if case.cohort.batch:
        labels = _crossed([labels, case.cohort.batches])
    classes, cells = (
        pd.factorize(one.iloc[outcome.rows], use_na_sentinel=False)[0]
        for one in (labels, _crossed([labels, levels]))
    )
    values = matrix.panel.fillna(matrix.panel.median()).to_numpy()[outcome.rows]
    total, left = (np.sum(centred(values, codes) ** 2, axis=0) for codes in (classes, cells))
    df, n_free = cells.max() - classes.max(), len(cells) - cells.max() - 1
    if not (df and n_free and left.size):
        return 0.0
    ratios = (total - left) / df / np.maximum(left / n_free, 1e-300)
    return float(np.mean(special.fdtrc(df, n_free, ratios) < FALSE_ALARMS))


def _crossed(columns: list[pd.Series]) -> pd.Series:
    first, *others = (column.astype(str).fillna("") for column in columns)
    return first.str.cat(others, sep=" x ") if others else first
