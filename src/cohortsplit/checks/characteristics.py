"""A cohort's clinical columns, as the first table of a paper gives them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cohortsplit.checks.patients import names_patients
from cohortsplit.data.cohort import natural_key
from cohortsplit.splitting.columns import MISSING, column_kind, read_factor

MOST_LEVELS = 12
FEWEST_TO_A_LEVEL = 4  # on average. Rarer levels would print single patients' cells.


@dataclass(frozen=True, eq=False)
class Characteristic:
    """A column's counts by level or, if it is a measurement, its quartiles."""

    column: str
    n_missing: int
    levels: dict[str, int] = field(default_factory=dict)
    quartiles: tuple[float, ...] = ()


def characteristics(sheet: pd.DataFrame, columns: Iterable[str]) -> list[Characteristic]:
    """Those of the columns that are measurements, or have few enough levels to list."""
    found = []
    for name in columns:
        column = sheet[name]
        if names_patients(name) or column.notna().sum() < FEWEST_TO_A_LEVEL:
            continue
        if column_kind(column) == "continuous" and pd.api.types.is_numeric_dtype(column):
            quartiles = tuple(np.nanpercentile(column.to_numpy(float), [25, 50, 75]).tolist())
            found.append(Characteristic(name, int(column.isna().sum()), quartiles=quartiles))
            continue
        factor = read_factor(name, column)
        counts = dict(zip(factor.labels, factor.totals.tolist(), strict=True))
        n_missing = counts.pop(MISSING, 0)
        if len(counts) <= min(MOST_LEVELS, max(2, sum(counts.values()) / FEWEST_TO_A_LEVEL)):
            found.append(
                Characteristic(name, n_missing, {k: counts[k] for k in sorted(counts, key=natural_key)})
            )
    return found
