"""What a study's methods return."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from cohortsplit.results import Part, Shown


class ShownDict(Shown, dict[str, Any]):
    """A dict of stored results. A notebook shows their summary, in place of thousands of genes and ids."""

    _summary: Sequence[Part] = ("Results",)

    @classmethod
    def of(cls, stored: Mapping[str, Any], summary: Iterable[Part]) -> Self:
        found = cls(stored)
        found._summary = list(summary)
        return found

    def _parts(self) -> Iterable[Part]:
        return [*self._summary, f"This is a dict, with the keys {', '.join(map(str, self))}."]

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython's plain text, which a notebook stores beside the HTML."""
        lines = (
            [part] if isinstance(part, str) else map(" | ".join, self._cut(part)) for part in self._parts()
        )
        printer.text("\n".join(line for some in lines for line in some))
