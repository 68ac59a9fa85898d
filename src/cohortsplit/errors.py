"""What we tell users when their input is wrong or risky."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any


class InputError(ValueError):
    """Bad input or an impossible request. The message names the cause and the next step."""


class CohortWarning(UserWarning):
    """Something that does not stop the work but may change how its result should be read."""


@dataclass(frozen=True)
class Notice:
    """A warning or a note that a result keeps. Scripts may rely on ``code``, but not on ``message``."""

    code: str
    message: str


def name_some(items: Iterable[object], limit: int = 5) -> str:
    """List the first few offenders: ``P014, P102, P233 and 4 more``."""
    names = [str(item) for item in items]
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Write ``1 sample`` or ``1,200 samples``."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def require_count(value: Any, what: str, least: int) -> int:
    """The value as an int, if it is a whole number from ``least`` up."""
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole or value < least:
        raise InputError(f"{what} is {value}. Give a whole number from {least} up.")
    return int(value)
