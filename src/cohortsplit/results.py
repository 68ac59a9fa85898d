"""What all results share: estimates with intervals, their plain JSON form, and how a notebook shows them."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from html import escape
from types import NoneType
from typing import Any, TypeAlias

import numpy as np

from cohortsplit.errors import LEADS, Notice

METRICS = {
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "ppv": "PPV",
    "npv": "NPV",
}


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. An undefined number is NaN."""

    estimate: float
    low: float
    high: float

    def __repr__(self) -> str:
        limits = "no interval" if math.isnan(self.low) else f"95% CI {self.low:.3f} to {self.high:.3f}"
        return f"{self.estimate:.3f} ({limits})"


Part: TypeAlias = str | Sequence[Sequence[str]]  # a paragraph, or the rows of a table with its header first
_MOST_ROWS = 12


class Shown:
    """Shows itself in a notebook, from what it already holds."""

    def _parts(self) -> Iterable[Part]:
        """A title, and then a few paragraphs and tables."""
        raise NotImplementedError

    @staticmethod
    def _cut(rows: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
        more = len(rows) - 1 - _MOST_ROWS
        return rows if more <= 1 else [*rows[: 1 + _MOST_ROWS], [f"and {more:,} more"]]

    def _repr_html_(self) -> str:
        title, *parts = self._parts()
        html = f"<p><strong>{escape(str(title))}</strong></p>"
        for part in parts:
            if isinstance(part, str):
                html += f"<p>{escape(part)}</p>"
                continue
            header, *rows = ([escape(cell) for cell in row] for row in self._cut(part))
            body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
            html += f"<table><thead><tr><th>{'</th><th>'.join(header)}</th></tr></thead>{body}</table>"
        # Without these classes, Jupyter would set whatever stands between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def in_brief(notices: Iterable[Notice]) -> Iterator[str]:
    """Each notice's first line, which names no sample."""
    return (f"{LEADS[one.answer]}: {one.shared} [{one.code}]" for one in notices)


def plain(value: Any) -> Any:
    """Turn dataclasses, arrays and NumPy scalars into what strict JSON holds. NaN becomes None."""
    if type(value) in (str, int, bool, NoneType):  # Lists of genes are long.
        return value
    if type(value) is float:
        return value if math.isfinite(value) else None
    if is_dataclass(value):
        return value.to_dict() if hasattr(value, "to_dict") else plain_fields(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def plain_fields(result: Any) -> dict[str, Any]:
    """The plain form of a dataclass's fields, leaving out those that start with an underscore."""
    return {f.name: plain(getattr(result, f.name)) for f in fields(result) if not f.name.startswith("_")}
