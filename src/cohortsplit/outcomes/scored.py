"""What the results of cross-validation and of a test set share."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass
from typing import Any, ClassVar

import pandas as pd

from cohortsplit.errors import Notice
from cohortsplit.outcomes.metric import Precision
from cohortsplit.results import Estimate, Part, Shown, in_brief, plain_fields


class Measured(Shown):
    """A dataclass with an attribute for each metric, which is an `Estimate`.

    If the metrics are within batches, ``pooled`` gives them over all samples together, by key.
    """

    pooled: Any = None
    warnings: tuple[Notice, ...]

    @property
    def titles(self) -> Mapping[str, str]:
        raise NotImplementedError

    def __getitem__(self, key: str) -> Estimate:
        return getattr(self, key)

    def to_dict(self) -> dict[str, Any]:
        """The fields as strict JSON holds them."""
        return {key: value for key, value in plain_fields(self).items() if value or key != "pooled"}

    def to_frame(self) -> pd.DataFrame:
        """A row for each metric: ``estimate``, ``low`` and ``high``."""
        rows = [astuple(self[key]) for key in self.titles]
        return pd.DataFrame(rows, pd.Index(list(self.titles), name="metric"), ["estimate", "low", "high"])

    def _heading(self) -> str:
        return type(self).__name__

    def _shows(self, key: str) -> bool:
        return True

    def _parts(self) -> Iterator[Part]:
        yield self._heading()
        rows = ([title, repr(self[key])] for key, title in self.titles.items() if self._shows(key))
        yield [["Metric", "Within batches" if self.pooled else "Estimate"], *rows]
        yield from in_brief(self.warnings)

    def __repr__(self) -> str:
        width = max(map(len, self.titles.values())) + 1
        rows = (f"  {title:<{width}}{self[key]!r}" for key, title in self.titles.items() if self._shows(key))
        return "\n".join([self._heading(), *rows, *(f"  Warning: {w.message}" for w in self.warnings)])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _InStudy(Measured):
    """What a study adds to a score. ``precision`` is the headline metric's."""

    pooled: "Scored | None" = None
    precision: Precision | None = None


class Scored(_InStudy):
    """One model on a test set. ``p_value`` is the two-sided test of its headline metric against chance."""

    TITLES: ClassVar[Mapping[str, str]]

    n_samples: int
    p_value: float

    @property
    def titles(self) -> Mapping[str, str]:
        return self.TITLES
