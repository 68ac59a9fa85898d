"""Notice a time to an event that has been turned into yes or no."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import Notice
from cohortsplit.outcomes.column_names import is_event, is_follow_up_time, words_of
from cohortsplit.outcomes.survival.units import unit_of

_FEWEST_VALUES = 6
_UNSPECIFIC = {"status", "outcome", "case", "failure", "prognosis"}
# Of the pairs of a negative and a positive sample, the share in which the negative one left follow-up first.
# Some are too many for an event. For an outcome of another name, only most of them show that it is one.
_SOME, _MOST = 0.1, 0.7
_FALSE_ALARMS = 0.001


def censored_as_negative(cohort: Cohort) -> Iterator[Notice]:
    """No stop if the times belong to another column, or if the negatives were followed for long enough."""
    sheet = cohort.samples
    if cohort.y is None:
        return
    other_event = any(is_event(name) and sheet[name].nunique() < _FEWEST_VALUES for name in sheet)
    own_event = any(map(is_event, (cohort.outcome, cohort.positive, cohort.negative))) or (
        words_of(cohort.outcome) in _UNSPECIFIC and not other_event
    )
    times = {
        name: column
        for name, column in sheet.items()
        if pd.api.types.is_numeric_dtype(column)
        and column.nunique() >= _FEWEST_VALUES
        and column.min() >= 0
        and is_follow_up_time(name, cohort.outcome)
    }
    sides = [{name for name in times if times[name][cohort.y == y].notna().mean() > 0.5} for y in (1, 0)]
    # A column that only the positives have is when the event happened, whatever else there is.
    pairs = [(name, other) for name in sorted(sides[0] - sides[1]) for other in sorted(sides[1])]
    pairs = [pair for pair in pairs if unit_of(pair[0]) == unit_of(pair[1])]
    pairs += [(name, name) for name in sorted(sides[0] & sides[1])]
    if not pairs or (other_event and not own_event):
        return
    tests = {
        pair: _left_first(times[pair[0]][cohort.y == 1], times[pair[1]][cohort.y == 0]) for pair in pairs
    }
    pair = min(tests, key=tests.__getitem__)
    share, p_value = tests[pair]
    if share >= _SOME if own_event else share >= _MOST and p_value < _FALSE_ALARMS:
        last = times[pair[0]][cohort.y == 1].quantile(0.9)
        early = times[pair[1]][cohort.y == 0] < last
        yield Notice(
            "censored_as_negative",
            f"'{cohort.outcome}' looks like an event, and by '{pair[1]}' {early.sum():,} of the "
            f"{len(early):,} '{cohort.negative}' samples left follow-up while others were still having it. "
            "As two classes they would count as negative, and a model could learn who was recruited late. "
            f"Model the time to the event, with --time {','.join(dict.fromkeys(pair))}.",
            "stop",
        )


def _left_first(positives: pd.Series, negatives: pd.Series) -> tuple[float, float]:
    """The share of pairs, and the one-sided p of the rank-sum test that it is over a half."""
    ours, theirs = positives.dropna().to_numpy(), np.sort(negatives.dropna().to_numpy())
    share = np.searchsorted(theirs, ours).mean() / len(theirs)
    sd = np.sqrt((len(ours) + len(theirs) + 1) / (12 * len(ours) * len(theirs)))
    return float(share), float(special.ndtr((0.5 - share) / sd))
