"""Declarations of survival that would give other events or times than the user means."""

import re
import shlex
from collections.abc import Iterator

import pandas as pd
import scipy

from cohortsplit.arrays import Flags
from cohortsplit.errors import InputError, Notice, counted, name_some, naming
from cohortsplit.outcomes.column_names import is_event, is_follow_up, stem_of, words_of
from cohortsplit.outcomes.declaration import OutcomeSheet
from cohortsplit.outcomes.survival.units import conversion, unit_of

_NO_EVENT = re.compile(r".*\b(cnsr|cens|censor\w*)\b.*|(.* )?(alive|living|free|survived)( flag| ind)?")
_YES = {"1", "yes", "y", "true", "t"}
_NO = {"0", "no", "n", "false", "f", "none"}
_DEATH = re.compile(r"\b(death|dead|died|deceased|vital|os)\b")
_FILLERS = {"days", "weeks", "months", "years", "time", "to", "of", "status", "event", "date"}
# A name with any other word, as in cancer_death or dss, may stand for one cause of death alone.
_ANY_CAUSE = {"overall", "survival", "all", "any", "cause", "is", "flag", "ind", "patient", *_FILLERS, *_YES}
_UNEVEN_GAPS, _FALSE_ALARMS = 0.15, 0.001
_COMMON = 0.05  # With fewer of the samples, a competing event overstates a risk by about a point at most.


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


def third_level(sheet: OutcomeSheet, others: list[str], left_out: list[str], competing: list[str]) -> Notice:
    """Only the user knows which of the ``others``, the levels besides the events, are censoring."""
    column = sheet.labels.name
    likely = left_out or [level for level in others if not _means_no_event(str(column), level)]
    example = shlex.quote(",".join([*competing, *likely])) if 0 < len(likely) < len(others) else "LEVEL"
    problem = (
        f"--negative leaves out the samples whose '{column}' is {name_some(map(repr, left_out), 10)}, and "
        "leaving patients out for what became of them distorts every risk."
        if left_out
        else f"Besides the events, '{column}' has the levels {name_some(map(repr, others), 10)}, which may "
        "not all be censoring."
    )
    return Notice(
        "levels_left_out" if left_out else "levels_pooled",
        f"{problem} If a level rules the event out, as death from another cause does, name it: --competing "
        f"{example}. To censor all those patients, give --negative rest. --positive takes a list too.",
        "stop",
    )


def unlikely_competing(sheet: OutcomeSheet, levels: list[str]) -> Iterator[Notice]:
    """Stops for ``--competing``, which names these levels of the sheet's column."""
    column = str(sheet.labels.name)
    if not levels:
        yield Notice(
            "no_competing_events",
            f"No sample has the level of '{column}' that --competing names. If this sheet counts such "
            "patients as censored, its risks are too high: name the column that tells them apart, as "
            "--competing COLUMN=LEVEL.",
            "stop",
        )
    for level in levels:
        if _means_no_event(column, level):
            yield Notice(
                "censoring_as_event",
                f"'{column}' = {level} looks like censoring, but --competing makes it an event, which would "
                "make every risk too low. Name the level that rules the event out, such as another death.",
                "stop",
            )


def cohort_without_competing(cohorts: pd.Series, competed: Flags) -> Iterator[Notice]:
    """Of the samples without the event: a joined cohort that has none of the others' competing events."""
    for name, size in cohorts.value_counts().sort_index().items():
        by_chance = scipy.stats.hypergeom.pmf(0, len(cohorts), competed.sum(), size)
        if not competed[cohorts == name].any() and by_chance < _FALSE_ALARMS:
            yield Notice(
                "no_competing_events",
                f"In {name}, none of the {size:,} samples without the event had a competing one, against "
                f"{competed.sum():,} of {len(cohorts) - size:,} elsewhere. If its sheet counts such patients "
                "as censored, every risk is too high. Mark them there as the other sheets do.",
                "stop",
            )


def _means_no_event(column: str, level: str) -> bool:
    """In a column such as CNSR or alive that is 1, and in any other it is 0."""
    flags = _YES if _NO_EVENT.fullmatch(words_of(column)) else _NO
    return level.casefold() in flags or bool(_NO_EVENT.fullmatch(words_of(level)))


def is_any_death(column: str, event: str, time: str = "") -> bool:
    """Whether the names say that the event is death from any cause, with which nothing competes."""
    words = f"{words_of(column)} {words_of(event)}"
    return (
        bool(_DEATH.search(f"{words} {words_of(time)}")) and set(_DEATH.sub("", words).split()) <= _ANY_CAUSE
    )


def censored_deaths(sheet: OutcomeSheet, events: pd.Series, times: pd.Series) -> Iterator[Notice]:
    """Warn if another column shows that many of the censored died, at the time of their censoring."""
    for name in sheet.columns:
        if name == sheet.labels.name or not is_any_death(name, ""):
            continue
        try:
            deaths = sheet.other(name, "--competing", None)
        except InputError:  # A column that nobody named must not stop a study.
            continue
        levels = [one for one in deaths.levels if one.casefold() in _YES or _DEATH.search(words_of(one))]
        if len(deaths.levels) != 2 or len(levels) != 1 or {"1", "2"} == set(deaths.levels):
            continue
        died = ~events & (deaths.labels.reindex(events.index) == levels[0])
        if died.mean() >= _COMMON and not any(other_competing_times(deaths, died, times)):
            yield Notice(
                "competing_censored",
                f"By '{name}', {died.sum():,} of the {(~events).sum():,} censored samples are of patients "
                "who died. Censoring them gives the risk in a world without those deaths, which is higher "
                "than the real one. For the real one, give --competing "
                f"{shlex.quote(f'{name}={levels[0]}')}.",
            )
            return


def other_competing_times(sheet: OutcomeSheet, competed: pd.Series, times: pd.Series) -> Iterator[Notice]:
    """The competing event, of the sheet's column, must be what ended follow-up, and not a later one."""
    column = str(sheet.labels.name)
    competed = competed[competed.index.isin(sheet.labels.index)]
    for other in _other_times(sheet, times[competed.index]):
        is_its_time = stem_of(other.name) == stem_of(column) or all(
            _DEATH.search(words_of(name)) for name in (other.name, column)
        )
        if is_its_time and (differ := competed & _differ(other, times[competed.index])).any():
            yield Notice(
                "times_disagree",
                f"For {counted(int(differ.sum()), 'sample')} with the competing event, '{other.name}' gives "
                f"another time than '{times.name}'. A competing event must be what ended follow-up. Add a "
                "column that says which came first, the event, the competing one or the last contact, and "
                "name that with --outcome." + naming(differ.index[differ]),
                "stop",
            )
            return


def gaps_follow_status(
    sheet: OutcomeSheet, events: pd.Series, times: pd.Series, event: str = "the event"
) -> Iterator[Notice]:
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
        f"{f'samples with {event}' if shares.idxmax() else 'censored samples'}, and leaving them out would "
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
        if (same_event or deaths) and (differ := events & _differ(other, times)).any():
            yield Notice(
                "times_disagree",
                f"For {counted(int(differ.sum()), 'sample')} with the event, '{other.name}' gives another "
                f"time than '{times.name}'. If it is the time of the event, name it first: --time "
                f"{','.join(dict.fromkeys([str(other.name), *str(times.name).split(',')]))}."
                + naming(times.index[differ]),
                "stop",
            )
            return


def _differ(other: pd.Series, times: pd.Series) -> pd.Series:
    """Where two columns of times disagree by more than rounding, in the units that their names give."""
    units = unit_of(str(other.name)), unit_of(str(times.name))
    theirs = other * (conversion(f"{units[0]}:{units[1]}") if all(units) else 1)
    return (theirs - times).abs() > 0.05 * times + min(1, 0.05 * times.max())


def _other_times(sheet: OutcomeSheet, times: pd.Series) -> Iterator[pd.Series]:
    """The sheet's other columns of follow-up, for the same samples."""
    for name in sheet.columns:
        if name not in (times.name, sheet.labels.name) and is_follow_up(name, sheet.labels.name):
            column = sheet.typed(name, "--time")
            if pd.api.types.is_numeric_dtype(column) and column.nunique() > 2:
                yield column.loc[times.index].astype(float)
