"""Units of time: notice that another cohort uses another, and convert it."""

import math

from cohortsplit.errors import InputError
from cohortsplit.outcomes.column_names import words_of

_DAYS = {"day": 1.0, "week": 7.0, "month": 365.25 / 12, "year": 365.25}
# Cohorts in one unit differ up to about fourfold in their follow-up, and the nearest usual units twelvefold.
MOST_RATIO = 6


def conversion(text: str) -> float:
    """What ``--convert-time`` multiplies by.

    Examples
    --------
    >>> conversion("years:months"), conversion("0.5")
    (12.0, 0.5)
    """
    units = [_DAYS.get(unit.strip().lower().removesuffix("s")) for unit in text.split(":")]
    if len(units) == 2 and units[0] and units[1]:
        return units[0] / units[1]
    try:
        factor = float(text)
    except ValueError:
        factor = math.nan
    if not 0 < factor < math.inf:
        raise InputError(
            f"--convert-time is '{text}'.\nGive this sheet's unit and the training set's, as days:months (or "
            "weeks, or years), or a number to multiply the times by."
        )
    return factor


def require_same_unit(column: str, usual: float, trained_column: str, trained_usual: float) -> None:
    """``usual`` is the time that nine in ten of a cohort's times stay under."""
    if not (usual > 0 and trained_usual > 0):
        return
    apart, units = math.log(usual / trained_usual), (unit_of(column), unit_of(trained_column))
    by_name = math.log(_DAYS[units[0]] / _DAYS[units[1]]) if units[0] and units[1] else 0.0
    if abs(apart) > math.log(MOST_RATIO) or by_name:
        guess = f"{units[0]}s:{units[1]}s" if by_name else "days:months" if apart > 0 else "years:months"
        raise InputError(
            f"'{column}' looks to be in another unit than the training set's '{trained_column}': nine in ten "
            f"of its times are under {usual:.4g}, against {trained_usual:.4g}. Risks by the horizon would be "
            f"judged at the wrong time.\nName this sheet's unit and the training set's, as --convert-time "
            f"{guess}. If they are the same, say so with --convert-time 1."
        )


def unit_of(column: str) -> str | None:
    """The unit that a column's name states, if it states one."""
    return next(
        (unit for word in words_of(column).split() if (unit := word.removesuffix("s")) in _DAYS), None
    )
