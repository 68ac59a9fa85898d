"""The six metrics, as every result that holds them shows them."""

from dataclasses import astuple, dataclass
from typing import Any

import pandas as pd

from cohortsplit.results import METRICS, Estimate, plain_fields


@dataclass(frozen=True, eq=False, repr=False)
class Metrics:
    """AUC and the five metrics of a confusion matrix, each with its 95% interval."""

    auc: Estimate
    sensitivity: Estimate
    specificity: Estimate
    accuracy: Estimate
    ppv: Estimate
    npv: Estimate

    def to_dict(self) -> dict[str, Any]:
        """The fields as strict JSON holds them."""
        return plain_fields(self)

    def to_frame(self) -> pd.DataFrame:
        """A row for each metric: ``estimate``, ``low`` and ``high``."""
        rows = [astuple(getattr(self, metric)) for metric in METRICS]
        return pd.DataFrame(rows, pd.Index(list(METRICS), name="metric"), ["estimate", "low", "high"])

    def _heading(self) -> str:
        return type(self).__name__

    def __repr__(self) -> str:
        rows = (f"  {title:<12}{getattr(self, metric)!r}" for metric, title in METRICS.items())
        warnings = (f"  Warning: {notice.message}" for notice in getattr(self, "warnings", ()))
        return "\n".join([self._heading(), *rows, *warnings])
