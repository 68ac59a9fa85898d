"""Spellings of dates in a sample sheet."""

import re
from collections.abc import Collection
from datetime import datetime

from dateutil import parser

_TIME = r"(?:[ T]\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?(?:Z|[-+]\d\d:?\d\d)?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR = r"(?:\d{4}|\d\d)"
_CLEAR = re.compile(
    rf"(?:\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?(?:st|nd|rd|th|\.)?[- /]?{_MONTH}[- /,]{{0,2}}{_YEAR}"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}){_TIME}",
    re.IGNORECASE | re.ASCII,
)
_EITHER_ORDER = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2({_YEAR})({_TIME})", re.IGNORECASE | re.ASCII)


def date_readings(cells: Collection[str]) -> list[dict[str, datetime]]:
    """Each way to read all the cells as dates: none, one, or two if day and month could be swapped."""
    if not all(_CLEAR.fullmatch(cell) or _EITHER_ORDER.fullmatch(cell) for cell in cells):
        return []
    readings: list[dict[str, datetime]] = []
    dotted = all(cell[:3].count(".") for cell in cells)  # nobody writes the month first with dots
    for day_first in (True,) if dotted else (True, False):
        try:
            reading = {cell: _parse(cell, day_first) for cell in cells}
        except (ValueError, OverflowError):
            continue
        if reading not in readings:
            readings.append(reading)
    return readings


def _parse(cell: str, day_first: bool) -> datetime:
    if match := _EITHER_ORDER.fullmatch(cell):
        first, _, second, year, time = match.groups()
        day, month = (first, second) if day_first else (second, first)
        full_year = datetime.strptime(year, "%y" if len(year) == 2 else "%Y").year
        cell = f"{datetime(full_year, int(month), int(day)).date()}{time}"
    date = parser.parse(cell, ignoretz=True)
    if not 1800 <= date.year <= 2200:
        raise ValueError(cell)
    return date
