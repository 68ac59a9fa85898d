"""Summarise the sheet's columns, so that the user can choose an outcome and covariates."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortsplit.data.cohort import natural_key
from cohortsplit.splitting.columns import MISSING, column_kind, read_factor, read_measure

SHOWN_LEVELS = 8


@dataclass(frozen=True)
class ColumnSummary:
    """A column's inferred type, with its commonest levels or its range. Dates are ISO text."""

    name: str
    kind: str
    n_missing: int
    levels: Mapping[str, int]
    n_levels: int
    low: float | str | None = None
    high: float | str | None = None


def summarise_column(column: pd.Series) -> ColumnSummary:
    """Describe a column as the split would read it."""
    name = str(column.name)
    if column_kind(column) == "categorical":
        factor = read_factor(name, column)
        counts = dict(zip(factor.labels, factor.totals.tolist(), strict=True))
        n_missing = counts.pop(MISSING, 0)
        commonest = sorted(counts, key=lambda level: (-counts[level], natural_key(level)))[:SHOWN_LEVELS]
        levels = {level: counts[level] for level in sorted(commonest, key=natural_key)}
        return ColumnSummary(name, "categorical", n_missing, levels, len(counts))
    measure = read_measure(name, column)
    low, high = (
        str(np.datetime64(int(np.floor(end)), "D")) if measure.is_date else float(end)
        for end in (np.nanmin(measure.values), np.nanmax(measure.values))
    )
    return ColumnSummary(name, "continuous", int((~measure.observed).sum()), {}, 0, low, high)
