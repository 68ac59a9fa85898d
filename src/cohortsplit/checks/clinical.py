"""``--clinical`` columns that would make the comparison with the genes false."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cohortsplit.checks.association import Outcome
from cohortsplit.checks.danger import Case
from cohortsplit.checks.leaks import outcome_in_disguise
from cohortsplit.errors import Notice, counted, name_some, naming
from cohortsplit.outcomes.column_names import is_follow_up
from cohortsplit.outcomes.how_to_read import indicators
from cohortsplit.splitting.columns import as_numbers, column_kind, is_blank

FEWEST_NUMBERS = 6  # Grades 1 to 4 and "x" are levels.
MOST_LEVELS = 20
DETERMINES = 0.95


def unfit_clinical_columns(case: Case) -> Iterator[Notice]:
    """Stop for a baseline that knows the outcome, or that is crippled by a measurement read as levels."""
    cohort = case.cohort
    names = [name for name in case.stated.clinical if name not in cohort.outcome_columns]
    if known := [name for name in names if is_follow_up(name, cohort.outcome) or _is_the_outcome(case, name)]:
        yield Notice(
            "follow_up_in_clinical",
            f"--clinical names {name_some(map(repr, known))}, which looks like the outcome or its follow-up, "
            "so the baseline would know the answer. Name only what is known when a sample is taken.",
            "stop",
        )
    for name in names:
        if name not in case.stated.categorical and column_kind(cohort.samples[name]) == "categorical":
            yield from _measurement_as_levels(cohort.samples[name])


def _is_the_outcome(case: Case, name: str) -> bool:
    column, outcome = case.cohort.samples[name], Outcome.of(case.cohort)
    if column_kind(column) == "continuous":
        return bool(outcome_in_disguise(pd.DataFrame({name: as_numbers(column)}, column.index), case.cohort))
    if outcome is None:
        return False
    if _cuts_the_outcome(column, case.cohort.samples[case.cohort.outcome]):
        return True
    test = Outcome(indicators(case.cohort.labels)[outcome.rows], outcome.rows)
    found = test.association(column)
    return found.is_clear and test.variation(column) < (1 - DETERMINES) * test.variation()


def _cuts_the_outcome(levels: pd.Series, outcome: pd.Series) -> bool:
    """Whether the levels are ranges of a measured outcome, as "responder" may be of a drug response."""
    ranges = pd.Series(as_numbers(outcome), outcome.index).groupby(levels).agg(["min", "max", "nunique"])
    ranges = ranges.dropna().sort_values("min")
    are_apart = (ranges["min"].to_numpy()[1:] >= ranges["max"].to_numpy()[:-1]).all()
    return bool(are_apart and np.count_nonzero(ranges["nunique"] >= FEWEST_NUMBERS) > 1)


def _measurement_as_levels(column: pd.Series) -> Iterator[Notice]:
    cells = column[~is_blank(column)]
    is_text = np.isnan(as_numbers(cells.astype(str).str.replace(",", ".")))
    fix = f"Correct or empty those cells, or give --categorical {column.name} if they are levels."
    if is_text.any() and cells[~is_text].nunique() >= FEWEST_NUMBERS:
        problem = (
            f"holds numbers, but text in {counted(int(is_text.sum()), 'cell')} makes each number a level"
        )
    elif cells.nunique() > max(MOST_LEVELS, len(cells) / 10):
        problem = f"is text with {cells.nunique():,} levels, too many to learn"
    else:
        return
    yield Notice(
        "text_among_numbers",
        f"The --clinical column '{column.name}' {problem}. That cripples the baseline, and flatters the "
        f"genes. {fix}{naming((f'{cell!r} ({sample})' for sample, cell in cells[is_text].items()), 'Cells')}",
        "stop",
    )
