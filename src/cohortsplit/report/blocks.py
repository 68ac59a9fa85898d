"""The pieces that a section of the report is made of. The template lays them out and computes nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from cohortsplit.report.contents import Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UNDEFINED = "–"


@dataclass(frozen=True)
class Number:
    """A number that the page rounds and the CSV keeps whole."""

    value: float | None
    spec: str = ".2f"

    def __str__(self) -> str:
        if self.value is None:
            return UNDEFINED
        text = format(self.value, self.spec)
        return text.lstrip("+-") if not text.strip("+-0.%") else text


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval: one cell on the page, three in the CSV."""

    limits: Record | None
    spec: str = ".2f"

    @property
    def numbers(self) -> list[Number]:
        return [Number((self.limits or {}).get(key), self.spec) for key in ("estimate", "low", "high")]

    @property
    def span(self) -> str:
        _, low, high = self.numbers
        return "" if low.value is None else f"{low} to {high}"

    def __str__(self) -> str:
        return f"{self.numbers[0]} ({self.span})" if self.span else str(self.numbers[0])


Cell: TypeAlias = str | int | Number | Interval


@dataclass(frozen=True)
class Table:
    """``name`` names the CSV file. A ``folded`` table opens on a click, and ``lead`` is a row to stress."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    lead: int | None = None
    folded: bool = False
    most_rows: int = 120


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    draw: Callable[[], "Figure"]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]
    numbered: bool = False


Block: TypeAlias = str | Heading | Table | Picture | Bullets


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block]
