"""How the user declares an outcome, and what reading it from a sheet gives."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import pandas as pd

from cohortsplit.errors import Notice


@dataclass(frozen=True)
class Declaration:
    """The options that say what the outcome is. Its kind follows from them, and never from the data."""

    outcome: str | None = None
    positive: Any = None
    negative: Any = None
    classes: Any = None
    time: str | None = None
    horizon: float | None = None
    numeric: bool | None = None
    competing: Any = None


class OutcomeSheet(Protocol):
    """The sheet's rows that have a value for the outcome, by sample id."""

    @property
    def labels(self) -> pd.Series:
        """The outcome column, with one spelling for each level."""

    @property
    def levels(self) -> list[str]:
        """Its levels, sorted."""

    @property
    def columns(self) -> list[str]:
        """The names of all the sheet's columns."""

    def find_levels(self, wanted: object, option: str) -> list[str]:
        """The levels that the user means by one name or a list, or an error that lists them all."""

    def has_level(self, wanted: object) -> bool:
        """Whether any of these names is a level."""

    def other(self, column: str, option: str, named: object) -> "OutcomeSheet":
        """The same rows by another column, less those with no value in it. ``named`` levels are values."""

    def text(self, column: str, option: str) -> pd.Series:
        """Another column's cells as the file has them, and NaN where one is missing."""

    def typed(self, column: str, option: str) -> pd.Series:
        """Another column as numbers or dates, if all its cells are, and else as levels."""


@dataclass
class Reading:
    """A kind of outcome, the ``y`` of the samples that have one, and why each other sample is left out."""

    kind: Any = None  # an OutcomeKind
    y: pd.Series | pd.DataFrame | None = None
    excluded: dict[str, str] = field(default_factory=dict)
    notes: list[Notice] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    columns: dict[str, pd.Series] = field(default_factory=dict)  # made from several, for the sheet
