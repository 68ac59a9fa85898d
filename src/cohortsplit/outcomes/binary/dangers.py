"""Notice a time to an event that has been turned into yes or no."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import Notice
from cohortsplit.outcomes.column_names import is_clinical, is_event, is_follow_up, stem_of, words_of
from cohortsplit.outcomes.survival.units import unit_of

_FEWEST_VALUES = 6
_UNSPECIFIC = {"status", "outcome", "class", "label", "group", "y", "case", "failure", "prognosis"}
# Of the pairs of a negative and a positive sample, the share in which the negative one left follow-up first.
# Some are too many for an event. For an outcome of another name, only most of them show that it is one.
_SOME, _MOST = 0.1, 0.7
_FALSE_ALARMS = 0.001


def censored_as_negative(cohort: Cohort) -> Iterator[Notice]:
    """No stop if the times belong to another column, or if the negatives were followed for long enough."""
    if cohort.y is None or not (pairs := _time_columns(cohort)):
        return
    sheet, positive = cohort.samples, cohort.y == 1
    tests = {pair: _left_first(sheet[pair[0]][positive], sheet[pair[1]][~positive]) for pair in pairs}
    # A column of two values that agrees with the outcome is the outcome again.
    others = [
        name
        for name, column in sheet.items()
        if is_event(name)
        and column.nunique() < _FEWEST_VALUES
        and positive.groupby(column).nunique().max() > 1
    ]
    own = [pair for pair in pairs if stem_of(pair[0]) == stem_of(cohort.outcome)]
    free = own or [pair for pair in pairs if stem_of(pair[0]) not in map(stem_of, others)]
    by_levels = words_of(cohort.outcome) in _UNSPECIFIC and (is_event(cohort.positive) or not others)
    named_event = bool(own) or is_event(cohort.outcome) or by_levels
    pair = min(free or pairs, key=tests.__getitem__)
    share, p_value = tests[pair]
    if named_event and free:
        found = share >= _SOME
    else:
        may_be_event = named_event or not (others or is_clinical(cohort.outcome))
        found = may_be_event and share >= _MOST and p_value < _FALSE_ALARMS
    if found:
        early = sheet[pair[1]][~positive] < sheet[pair[0]][positive].quantile(0.9)
        yield Notice(
            "censored_as_negative",
            f"'{cohort.outcome}' looks like an event, and by '{pair[1]}' {early.sum():,} of the "
            f"{len(early):,} '{cohort.negative}' samples left follow-up while others were still having it. "
            "As two classes they would count as negative, and a model could learn who was recruited late. "
            "Model the time to the event, with --time "
            f"{','.join(dict.fromkeys(pair)) if free else 'COLUMN'}.",
            "stop",
        )


def _time_columns(cohort: Cohort) -> list[tuple[str, str]]:
    """Each pair of columns that may hold the positives' times and the negatives'."""
    times = {
        name: column
        for name, column in cohort.samples.items()
        if pd.api.types.is_numeric_dtype(column)
        and column.nunique() >= _FEWEST_VALUES
        and column.min() >= 0
        and is_follow_up(name, cohort.outcome)
    }
    ours, theirs = (
        {name for name in times if times[name][cohort.y == y].notna().mean() > 0.5} for y in (1, 0)
    )
    apart = [(name, other) for name in sorted(ours - theirs) for other in sorted(theirs)]
    return [
        *(pair for pair in apart if unit_of(pair[0]) == unit_of(pair[1])),
        *((name, name) for name in sorted(ours & theirs)),
    ]


def _left_first(positives: pd.Series, negatives: pd.Series) -> tuple[float, float]:
    """The share of pairs, and the one-sided p of the rank-sum test that it is over a half."""
    ours, theirs = positives.dropna().to_numpy(), np.sort(negatives.dropna().to_numpy())
    share = np.searchsorted(theirs, ours).mean() / len(theirs)
    sd = np.sqrt((len(ours) + len(theirs) + 1) / (12 * len(ours) * len(theirs)))
    return float(share), float(special.ndtr((0.5 - share) / sd))
