"""What a report calls the sheet's columns and their levels."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Labels:
    """``entries`` are ``COLUMN=TEXT`` or ``COLUMN.LEVEL=TEXT``, and the last for each counts.

    Examples
    --------
    >>> labels = Labels(("dead=Death", "dead.1=Died"), outcome_column="Dead")
    >>> labels.outcome, labels.of_class("1"), labels.level("dead", "0"), labels.column("age")
    ('Death', 'Died', '0', 'age')
    """

    entries: tuple[str, ...] = ()
    outcome_column: str = ""

    @property
    def outcome(self) -> str:
        return self.column(self.outcome_column)

    def column(self, name: str) -> str:
        return self._text(name) or name

    def level(self, column: str, level: str) -> str:
        """Also of a class that pools several levels: ``a or b``, ``not a``."""
        if text := self._text(f"{column}.{level}"):
            return text
        if level.startswith("not "):
            return f"not {self.level(column, level.removeprefix('not '))}"
        return " or ".join(self._text(f"{column}.{one}") or one for one in level.split(" or "))

    def of_class(self, name: str) -> str:
        """A level of the outcome."""
        return self.level(self.outcome_column, name)

    def _text(self, key: str) -> str:
        start = f"{key}="
        found = [one for one in self.entries if one[: len(start)].casefold() == start.casefold()]
        # `Age` and `age` may be two columns.
        found = [one for one in found if one.startswith(start)] or found
        return found[-1][len(start) :] if found else ""


def as_entries(labels: Mapping[str, str]) -> tuple[str, ...]:
    """A file's labels by column, without those that would not tell two columns apart."""
    counts = Counter(text or name for name, text in labels.items())
    return tuple(f"{name}={text}" for name, text in labels.items() if text and counts[text] == 1)
