"""The pieces that a section of the report is made of. The template lays them out and computes nothing."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import TYPE_CHECKING, TypeAlias

from cohortsplit.results import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UNDEFINED = "–"


@dataclass(frozen=True)
class Number:
    """A number, and how every renderer rounds it."""

    value: float | None
    spec: str = ".2f"

    @property
    def is_defined(self) -> bool:
        return self.value is not None and not math.isnan(self.value)

    @property
    def rounded(self) -> str:
        """The digits that are shown, as a program reads them: 0.27 for 27%."""
        text = str(self).replace(",", "").removeprefix("+")
        return (
            f"{Decimal(text[:-1]).scaleb(-2):f}"
            if text.endswith("%") and math.isfinite(self.value or 0)
            else text
        )

    def __str__(self) -> str:
        if not self.is_defined:
            return UNDEFINED
        text = format(self.value, self.spec)
        return text.lstrip("+-") if not text.strip("+-0.%") else text


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval: one cell on the page, three in the CSV."""

    limits: Estimate | None
    spec: str = ".2f"

    @property
    def numbers(self) -> list[Number]:
        """With up to three more digits to keep unequal limits apart. Closer ones differ by rounding alone."""
        values = (one.estimate, one.low, one.high) if (one := self.limits) else (math.nan,) * 3
        for extra in range(4):
            spec = re.sub(r"(?<=\.)\d+", lambda digits: str(int(digits[0]) + extra), self.spec)  # noqa: B023
            numbers = [Number(value, spec) for value in values]
            if not values[1] < values[2] or str(numbers[1]) != str(numbers[2]):
                return numbers
        return [Number(value, self.spec) for value in (values[0], None, None)]

    @property
    def span(self) -> str:
        _, low, high = self.numbers
        return f"{low} to {high}" if low.is_defined or high.is_defined else ""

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
    number: str = ""  # such as "Table 2", once the report is in order


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    draw: Callable[[], "Figure"]
    number: str = ""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]
    numbered: bool = False


@dataclass(frozen=True)
class Details:
    """Blocks that open on a click."""

    summary: str
    blocks: Sequence["Block"]


Block: TypeAlias = str | Heading | Table | Picture | Bullets | Details
Lines: TypeAlias = Iterator[str | Table]  # for the terminal


@dataclass(frozen=True)
class Section:
    """A ``folded`` one shows only its title, and opens on a click."""

    anchor: str
    title: str
    blocks: Sequence[Block]
    folded: bool = False


def unfolded(blocks: Sequence[Block]) -> Iterator[Block]:
    """Every block, also those inside others."""
    for block in blocks:
        yield from unfolded(block.blocks) if isinstance(block, Details) else [block]


def changed(blocks: Sequence[Block], change: Callable[[Block], Block | None]) -> list[Block]:
    """The blocks after ``change``, also those inside others. None drops a block."""
    found = (
        replace(block, blocks=changed(block.blocks, change)) if isinstance(block, Details) else change(block)
        for block in blocks
    )
    return [block for block in found if block is not None]
