"""What we tell users when their input is wrong or risky."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

# The word before a notice, by its answer.
LEADS = {None: "Warning", "mend": "Mended", "stop": "Stop", "accepted": "Accepted", "unanswered": "Danger"}


class InputError(ValueError):
    """Bad input or an impossible request. The message names the cause and the next step."""


class CohortWarning(UserWarning):
    """Something that does not stop the work but may change how its result should be read."""


@dataclass(frozen=True)
class Notice:
    """A danger or a note that a result keeps. Scripts may rely on ``code``, but not on ``message``.

    The message's first line names no sample, patient or folder, and is all that the report prints. A danger
    that is more than a warning has an ``answer``: "mend", "stop", "accepted" under ``--accept``, or
    "unanswered" in a result of format 1 or 2.
    """

    code: str
    message: str
    answer: str | None = None

    @property
    def shared(self) -> str:
        """What may be shown to those who must not see the patients."""
        return self.message.partition("\n")[0]

    def to_dict(self) -> dict[str, str]:
        return {key: value for key, value in vars(self).items() if value is not None}


def past_stops(stops: Iterable[Notice], accepted: Collection[str]) -> list[Notice]:
    """The stops, marked as accepted. If any is not, all such are raised at once."""
    stops = list(stops)
    if unanswered := [stop for stop in stops if stop.code not in accepted]:
        listing = "\n".join(f"{' '.join(stop.message.splitlines())} [{stop.code}]" for stop in unanswered)
        codes = ",".join(dict.fromkeys(stop.code for stop in unanswered))
        raise InputError(f"{listing}\nTo go on as things are, add --accept {codes}. The report will say so.")
    return [replace(stop, answer="accepted") for stop in stops]


def naming(items: Iterable[object], what: str = "Samples") -> str:
    """The last line of a notice, which names samples or patients and so stays out of the report."""
    return f"\n{what}: {name_some(items)}."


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
