"""Declarations of survival that would give other events or times than the user means."""

import re
from collections.abc import Iterator

import pandas as pd
import scipy

from cohortsplit.errors import Notice, counted, naming
from cohortsplit.outcomes.column_names import is_event, is_follow_up, words_of
from cohortsplit.outcomes.declaration import OutcomeSheet
from cohortsplit.outcomes.survival.units import conversion, unit_of

_NO_EVENT = re.compile(r".*\b(cnsr|cens|censor\w*)\b.*|(.* )?(alive|living|free|survived)( flag| ind)?")
_YES = {"1", "yes", "y", "true", "t"}
_DEATH = re.compile(r"\b(death|dead|died|deceased|vital|os)\b")
_FILLERS = {"days", "weeks", "months", "years", "time", "to", "of", "status", "event", "date"}
_UNEVEN_GAPS, _FALSE_ALARMS = 0.15, 0.001


def censoring_as_event(column: str, event: str, censored: str) -> Iterator[Notice]:
    """CDISC's CNSR is 1 for the patients who did *not* have the event."""
    flags_it = _NO_EVENT.fullmatch(words_of(column)) and event.casefold() in _YES
    if flags_it or _NO_EVENT.fullmatch(words_of(event)):
        yield Notice(
            "censoring_as_event",
            f"'{column}' = {event} looks like censoring, but --positive makes it the event, which would turn "
            f"every figure round. If the event is '{censored}', give that as --positive.",
            "stop",
        )


def gaps_follow_status(sheet: OutcomeSheet, events: pd.Series, times: pd.Series) -> Iterator[Notice]:
    """Samples without a time are left out, which is harmless only if status has no part in it."""
    gaps = times.isna()
    if not (gaps.any() and events.nunique() == 2):
        return
    shares = gaps.groupby(events).mean()
    lacking = events == shares.idxmax()
    p_value = scipy.stats.fisher_exact(pd.crosstab(events, gaps)).pvalue
    if shares.max() < 1 and (shares.max() - shares.min() < _UNEVEN_GAPS or p_value > _FALSE_ALARMS):
        return
    fillers = [one.name for one in _other_times(sheet, times) if one[gaps & lacking].notna().mean() > 0.5]
    both = [times.name, *(fillers[:1] or ["OTHER"])]
    yield Notice(
        "times_missing",
        f"'{times.name}' is empty for {(gaps & lacking).sum():,} of the {lacking.sum():,} "
        f"{'samples with the event' if shares.idxmax() else 'censored samples'}, and leaving them out would "
        "distort every risk. If another column has their times, name both, the event's first: --time "
        f"{','.join(map(str, both[:: -1 if shares.idxmax() else 1]))}.",
        "stop",
    )


def other_event_times(
    sheet: OutcomeSheet, event: str, events: pd.Series, times: pd.Series
) -> Iterator[Notice]:
    """A column that says when this very event happened must agree with ``--time``."""
    ours = f"{words_of(sheet.labels.name)} {words_of(event)}"
    for other in _other_times(sheet, times):
        words, filled = words_of(other.name), other.notna()
        if not (filled.any() and events[filled].mean() > 0.9 and not events.all()):
            continue
        same_event = set(words.split()) & set(ours.split()) - _FILLERS
        deaths = _DEATH.search(words) and (_DEATH.search(ours) or not is_event(ours))
        units = unit_of(str(other.name)), unit_of(str(times.name))
        theirs = other * (conversion(f"{units[0]}:{units[1]}") if all(units) else 1)
        rounding = 0.05 * times + min(1, 0.05 * times.max())
        if (same_event or deaths) and (differ := events & ((theirs - times).abs() > rounding)).any():
            yield Notice(
                "times_disagree",
                f"For {counted(int(differ.sum()), 'sample')} with the event, '{other.name}' gives another "
                f"time than '{times.name}'. If it is the time of the event, name it first: --time "
                f"{','.join(dict.fromkeys([str(other.name), *str(times.name).split(',')]))}."
                + naming(times.index[differ]),
                "stop",
            )
            return


def _other_times(sheet: OutcomeSheet, times: pd.Series) -> Iterator[pd.Series]:
    """The sheet's other columns of follow-up, for the same samples."""
    for name in sheet.columns:
        if name not in (times.name, sheet.labels.name) and is_follow_up(name, sheet.labels.name):
            column = sheet.typed(name, "--time")
            if pd.api.types.is_numeric_dtype(column) and column.nunique() > 2:
                yield column.loc[times.index].astype(float)
