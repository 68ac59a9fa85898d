"""A sheet's column as numbers, such as times of follow-up or a continuous outcome."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cohortsplit.errors import InputError, counted, name_some
from cohortsplit.outcomes.declaration import OutcomeSheet

# More different numbers than this, of which one is alone, cannot be meant as classes.
MANY_VALUES = 10


def numeric_advice(labels: Iterable[object]) -> str:
    """The sentence that offers ``--numeric``, if these labels are nearly all numbers, and of many values."""
    counts = pd.Series(list(labels), dtype=object).astype(str).value_counts()
    numbers = pd.to_numeric(counts.index.str.replace(",", ".").str.lstrip("<>="), errors="coerce")
    is_measured = len(counts) > MANY_VALUES and counts.min() == 1 and pd.notna(numbers).mean() >= 0.8
    return "If it is a measurement, declare it with --numeric." if is_measured else ""


def read_numbers(
    sheet: OutcomeSheet, column: str, option: str, ids: pd.Index, advice: str, *, signed: bool
) -> pd.Series:
    """The numbers of these samples, NaN where a cell is empty. Any other cell is refused, with ``advice``."""
    cells, typed = sheet.text(column, option).loc[ids], sheet.typed(column, option).loc[ids]
    if pd.api.types.is_numeric_dtype(typed):
        numbers = typed.astype(float)
    else:
        numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
    faults = {"not a number": cells.notna() & ~np.isfinite(numbers), "negative": (numbers < 0) & (not signed)}
    for fault, wrong in faults.items():
        if wrong.any():
            named = name_some(f"{sample} ('{cell}')" for sample, cell in cells[wrong].items())
            raise InputError(
                f"{option} '{cells.name}' is {fault} for {counted(int(wrong.sum()), 'sample')}: "
                f"{named}.\n{advice}"
            )
    if not pd.api.types.is_numeric_dtype(typed) and cells.str.contains(",").any():
        raise InputError(f"{option} '{cells.name}' has commas that could mean two things.\n{advice}")
    return numbers.rename(cells.name)
