"""Events and times from a sheet's columns."""

import pandas as pd

from cohortsplit.errors import InputError, name_some
from cohortsplit.outcomes.binary.labels import read_two_classes
from cohortsplit.outcomes.column_names import split_at_commas
from cohortsplit.outcomes.declaration import Declaration, OutcomeSheet, Reading
from cohortsplit.outcomes.numbers import read_numbers
from cohortsplit.outcomes.survival.dangers import censoring_as_event, gaps_follow_status, other_event_times
from cohortsplit.outcomes.survival.units import unit_of


def read_follow_up(sheet: OutcomeSheet, declaration: Declaration) -> tuple[str, str, str, Reading]:
    """The event's level, the censored level, the time column's own name, and ``y``."""
    if declaration.positive is None:
        raise InputError(
            f"The event is never guessed, and '{sheet.labels.name}' has the levels "
            f"{name_some(map(repr, sheet.levels), 12)}.\nName the one that means the event with --positive."
        )
    event, censored, reading = _events(sheet, declaration)
    assert reading.y is not None
    names = split_at_commas(str(declaration.time), sheet.columns) or [str(declaration.time)]
    columns = [_times(sheet, name, reading.y.index) for name in names]
    times, events = _first_filled(columns), reading.y == 1
    if sheet.labels.name in (column.name for column in columns):
        raise InputError("--time and --outcome name the same column.\nGive the event's column as --outcome.")
    if times.isna().all():
        raise InputError(f"No sample has a value for '{times.name}'.\nFill it in, or name another --time.")
    reading.warnings += [
        *censoring_as_event(str(sheet.labels.name), event, censored),
        *gaps_follow_status(sheet, events, times),
        *other_event_times(sheet, event, events, times),
    ]
    reading.excluded |= dict.fromkeys(times.index[times.isna()], f"no value for '{times.name}'")
    reading.y = pd.DataFrame({"event": events, "time": times}).dropna()
    reading.columns = {str(times.name): times} if len(columns) > 1 else {}
    return event, censored, str(times.name), reading


def _events(sheet: OutcomeSheet, declaration: Declaration) -> tuple[str, str, Reading]:
    levels = sheet.find_levels(declaration.positive, "--positive")
    if set(levels) == set(sheet.levels):
        return (event := " or ".join(levels)), f"not {event}", Reading(y=pd.Series(1, sheet.labels.index))
    return read_two_classes(sheet, declaration, "censored")


def _first_filled(columns: list[pd.Series]) -> pd.Series:
    names = [str(column.name) for column in columns]
    if len(set(map(unit_of, names)) - {None}) > 1:
        raise InputError(
            f"--time names {name_some(map(repr, names))}, which seem to be in different units.\n"
            "Put them in one unit in the sheet."
        )
    return pd.concat(columns, axis=1).bfill(axis=1).iloc[:, 0].rename(",".join(names))


def _times(sheet: OutcomeSheet, column: str, ids: pd.Index) -> pd.Series:
    typed = sheet.typed(column, "--time")
    if pd.api.types.is_datetime64_any_dtype(typed):
        raise InputError(
            f"--time '{typed.name}' holds dates.\nAdd a column of the time from the start of follow-up (such "
            "as diagnosis) to the event or the last contact, in days, months or years, and name that."
        )
    advice = "Give each time as one number from 0 up, in one unit, or leave its cell empty."
    return read_numbers(sheet, column, "--time", ids, advice, signed=False)
