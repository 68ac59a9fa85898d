"""What a report calls the sheet's columns and their levels."""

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
        return self._text(f"{column}.{level}") or level

    def of_class(self, name: str) -> str:
        """A level of the outcome, or a class that pools several."""
        if text := self._text(f"{self.outcome_column}.{name}"):
            return text
        if name.startswith("not "):
            return f"not {self.of_class(name.removeprefix('not '))}"
        return " or ".join(self.level(self.outcome_column, level) for level in name.split(" or "))

    def _text(self, key: str) -> str:
        start = f"{key}="
        found = [one for one in self.entries if one[: len(start)].casefold() == start.casefold()]
        # `Age` and `age` may be two columns.
        found = [one for one in found if one.startswith(start)] or found
        return found[-1][len(start) :] if found else ""
