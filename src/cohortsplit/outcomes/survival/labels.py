"""Events and times from a sheet's columns."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.outcomes.binary.labels import means_rest
from cohortsplit.outcomes.column_names import split_at_commas
from cohortsplit.outcomes.declaration import Declaration, OutcomeSheet, Reading
from cohortsplit.outcomes.numbers import read_numbers
from cohortsplit.outcomes.survival import dangers
from cohortsplit.outcomes.survival.units import unit_of


@dataclass(frozen=True, eq=False)
class _Competing:
    """The ``levels`` that ``--competing`` names in the column of ``sheet``, which may be the outcome's."""

    sheet: OutcomeSheet
    levels: list[str]
    is_outcome: bool

    @property
    def rows(self) -> pd.Index:
        return self.sheet.labels.index[self.sheet.labels.isin(self.levels)]

    def levels_of(self, outcome: OutcomeSheet) -> list[str]:
        """The outcome's levels that only these rows have."""
        others = set(outcome.labels[~outcome.labels.index.isin(self.rows)])
        return [level for level in outcome.levels if level not in others]


def read_follow_up(sheet: OutcomeSheet, declaration: Declaration) -> tuple[dict[str, Any], Reading]:
    """The fields of `Survival` that name its levels and columns, and ``y``."""
    if declaration.positive is None:
        raise InputError(
            f"The event is never guessed, and '{sheet.labels.name}' has the levels "
            f"{name_some(map(repr, sheet.levels), 12)}.\nName the one that means the event with --positive."
        )
    positives = sheet.find_levels(declaration.positive, "--positive")
    competing = _competing(sheet, declaration.competing, positives)
    own = [level for level in competing.levels_of(sheet) if level not in positives] if competing else []
    event, (censored, reading) = " or ".join(positives), _censored(sheet, declaration, positives, own)
    events = sheet.labels.drop(list(reading.excluded)).isin(positives)
    names = split_at_commas(str(declaration.time), sheet.columns) or [str(declaration.time)]
    columns = [_times(sheet, name, events.index) for name in names]
    times, outcome = _first_filled(columns), str(sheet.labels.name)
    if outcome in (column.name for column in columns):
        raise InputError("--time and --outcome name the same column.\nGive the event's column as --outcome.")
    if times.isna().all():
        raise InputError(f"No sample has a value for '{times.name}'.\nFill it in, or name another --time.")
    reading.warnings += [
        *dangers.censoring_as_event(outcome, event, censored),
        *dangers.gaps_follow_status(sheet, events, times),
        *dangers.other_event_times(sheet, event, events, times),
    ]
    fields: dict[str, Any] = {"positive": event, "negative": censored, "time": str(times.name)}
    reading.y = pd.DataFrame({"event": events, "time": times})
    if competing:
        reading.y["competing"] = _competed(sheet, competing, events, times, reading)
        fields["competing"] = " or ".join(competing.levels) or str(declaration.competing).rpartition("=")[2]
        fields["competing_column"] = None if competing.is_outcome else str(competing.sheet.labels.name)
    elif dangers.is_any_death(outcome, event, str(times.name)) and len(sheet.levels) <= len(positives) + 1:
        fields["is_any_death"] = True
    elif all(notice.code != "levels_pooled" for notice in reading.warnings):  # That stop says the same.
        reading.warnings += dangers.censored_deaths(sheet, events, times)
    reading.excluded |= dict.fromkeys(times.index[times.isna()], f"no value for '{times.name}'")
    reading.y = reading.y.dropna()
    reading.columns = {str(times.name): times} if len(columns) > 1 else {}
    return fields, reading


def _competing(sheet: OutcomeSheet, wanted: object, positives: list[str]) -> _Competing | None:
    """Without levels if nobody had a competing event, which the others' all being alike tells from a typo."""
    if wanted is None or (str(wanted).casefold() == "none" and not sheet.has_level(wanted)):
        return None
    source, without_event = sheet, sheet.labels.index[~sheet.labels.isin(positives)]
    if isinstance(wanted, str) and not sheet.has_level(wanted):
        column, equals, levels = (part.strip() for part in wanted.partition("="))
        if equals and column and levels:
            try:
                source, wanted = sheet.other(column, "--competing", levels), levels
            except InputError as error:
                raise InputError(
                    f"{error} If this sheet records no such events, give --competing none."
                ) from None
        elif equals or wanted.casefold() in map(str.casefold, sheet.columns):
            raise InputError(
                f"--competing is '{wanted}'.\nGive levels of '{sheet.labels.name}', or another column and "
                f"its level for the competing event, as {column or 'dead'}=1."
            )
    is_outcome = source.labels.name == sheet.labels.name
    if not source.has_level(wanted) and source.labels.reindex(without_event).nunique() < 2:
        return _Competing(source, [], is_outcome)
    found = source.find_levels(wanted, "--competing")
    if is_outcome and (both := [level for level in found if level in positives]):
        raise InputError(f"--positive and --competing are both '{both[0]}'.\nName different levels.")
    return _Competing(source, found, is_outcome)


def _censored(
    sheet: OutcomeSheet, declaration: Declaration, positives: list[str], competing: list[str]
) -> tuple[str, Reading]:
    """The name of the censored level, and what there is to say of the levels that were not named."""
    others = [level for level in sheet.levels if level not in (*positives, *competing)]
    censored, wanted, reading = others, declaration.negative, Reading()
    if wanted is not None and not means_rest(wanted, sheet):
        censored = sheet.find_levels(wanted, "--negative")
        for option, levels in (("--positive", positives), ("--competing", competing)):
            if both := [level for level in censored if level in levels]:
                raise InputError(f"{option} and --negative are both '{both[0]}'.\nName two different levels.")
        name = " or ".join(censored)
    else:
        name = others[0] if len(others) == 1 else f"not {' or '.join([*positives, *competing])}"
    unnamed = [level for level in others if level not in censored]
    for sample, level in sheet.labels[sheet.labels.isin(unnamed)].items():
        reading.excluded[str(sample)] = f"'{sheet.labels.name}' is '{level}', neither the event nor censoring"
    if unnamed or (wanted is None and len(others) > 1):
        reading.warnings.append(dangers.third_level(sheet, others, unnamed, competing))
    return name, reading


def _competed(
    outcome: OutcomeSheet, competing: _Competing, events: pd.Series, times: pd.Series, reading: Reading
) -> pd.Series:
    """Who had a competing event and not the event itself. ``reading`` is told what is in doubt."""
    sheet, competed = competing.sheet, ~events & events.index.isin(competing.rows)
    reading.warnings += dangers.unlikely_competing(sheet, competing.levels)
    if all(notice.code != "times_missing" for notice in reading.warnings):
        others = competed[~events], times[~events]
        reading.warnings += dangers.gaps_follow_status(outcome, *others, "a competing event")
    if not competing.is_outcome:
        reading.warnings += dangers.other_competing_times(sheet, competed, times)
        if n_gaps := int((~events & ~events.index.isin(sheet.labels.index)).sum()):
            message = (
                f"'{sheet.labels.name}' has no value for {counted(n_gaps, 'sample')} without the event. They "
                "count as censored."
            )
            reading.notes.append(Notice("competing_unknown", message))
    return competed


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
