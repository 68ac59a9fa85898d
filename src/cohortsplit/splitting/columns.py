"""Read a sheet's columns as categorical or continuous covariates."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from cohortsplit.errors import InputError, name_some

Kind: TypeAlias = Literal["categorical", "continuous"]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]

MISSING, OBSERVED = "(missing)", "(observed)"
MOST_CODES = 10


@dataclass(frozen=True, eq=False)
class Factor:
    """Each sample's level. Levels are numbered as they first appear, so their spelling changes nothing."""

    name: str
    codes: Ints
    labels: tuple[str, ...]

    @property
    def totals(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.labels))

    def count(self, among: Mask) -> Ints:
        """Each level's number of samples ``among`` those marked."""
        return np.bincount(self.codes[among], minlength=len(self.labels))


@dataclass(frozen=True, eq=False)
class Measure:
    """Each sample's value, NaN where it has none. Dates are days since 1970."""

    name: str
    values: Floats
    is_date: bool = False
    n_infinite: int = 0

    @property
    def observed(self) -> Mask:
        return ~np.isnan(self.values)


Covariate: TypeAlias = Factor | Measure


def column_kind(series: pd.Series) -> Kind:
    """Tell whether a column holds levels or measurements.

    Text, booleans and pandas categoricals are categorical. Numbers and dates are continuous when they take
    more than ten values. With fewer they are categorical if they repeat (two samples to a value, on average)
    or look like codes (whole numbers from 0 to 10).

    Examples
    --------
    >>> import pandas as pd
    >>> column_kind(pd.Series([1, 2, 3, 2])), column_kind(pd.Series([61, 47, 55, 70]))
    ('categorical', 'continuous')
    """
    if isinstance(series.dtype, pd.CategoricalDtype) or types.is_bool_dtype(series):
        return "categorical"
    numbers = as_numbers(series)
    if (np.isnan(numbers) & ~is_blank(series)).any():
        return "categorical"
    finite = numbers[np.isfinite(numbers)]
    distinct = np.unique(finite)
    if len(distinct) > MOST_CODES:
        return "continuous"
    repeats = len(distinct) <= max(2, len(finite) / 2)
    return "categorical" if repeats or np.isin(distinct, range(MOST_CODES + 1)).all() else "continuous"


def is_blank(series: pd.Series) -> Mask:
    """Mark the cells that are missing or hold only spaces."""
    if types.is_numeric_dtype(series):
        return series.isna().to_numpy(copy=True)
    codes, values = pd.factorize(series)
    return np.array([*(isinstance(value, str) and not value.strip() for value in values.tolist()), True])[
        codes
    ]


def as_numbers(series: pd.Series) -> Floats:
    """A column as floats, NaN where a cell is not a number. Dates and durations become days."""
    if holds_dates(series):
        series = pd.to_datetime(series, utc=True) - pd.Timestamp(0, tz="UTC")
    if types.is_timedelta64_dtype(series):
        series = series / pd.Timedelta(days=1)
    if not types.is_numeric_dtype(series):
        series = pd.to_numeric(series.astype(object), errors="coerce")
    return series.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)


def read_factor(name: str, series: pd.Series) -> Factor:
    """A column as levels, of which missing is one."""
    codes, values = pd.factorize(series)
    labels = np.array([*map(level_label, values), MISSING], dtype=object)
    codes, labels = pd.factorize(labels[codes])
    return Factor(name, codes.astype(np.int64), tuple(labels))


def read_measure(name: str, series: pd.Series) -> Measure:
    """A column as measurements. An infinite value counts as missing."""
    values = as_numbers(series)
    if (unreadable := np.isnan(values) & ~is_blank(series)).any():
        raise InputError(
            f"Column '{name}' cannot be continuous: it holds text such as "
            f"{name_some(repr(str(cell)) for cell in series[unreadable].unique())}.\n"
            "Replace the text with numbers or empty cells, or leave the column out of --continuous."
        )
    infinite = np.isinf(values)
    values[infinite] = np.nan
    return Measure(name, values, holds_dates(series), int(infinite.sum()))


def read_covariates(
    frame: pd.DataFrame, names: Iterable[Any], categorical: list[Any], continuous: list[Any]
) -> list[Covariate]:
    """Read the named columns, each as its stated type or else as its inferred one."""
    if both := [name for name in categorical if name in continuous]:
        raise InputError(
            f"Both --categorical and --continuous name {name_some(both)}.\nGive each column one type."
        )
    stated = dict.fromkeys(categorical, "categorical") | dict.fromkeys(continuous, "continuous")
    covariates: list[Covariate] = []
    for name in names:
        kind = stated.get(name) or column_kind(frame[name])
        covariates.append((read_factor if kind == "categorical" else read_measure)(str(name), frame[name]))
    return covariates


def factor_of(covariate: Covariate) -> Factor | None:
    """A covariate's levels. A continuous one has them only if it has gaps: missing and observed."""
    if isinstance(covariate, Factor):
        return covariate
    if covariate.observed.all():
        return None
    codes, seen = pd.factorize(covariate.observed)
    return Factor(covariate.name, codes.astype(np.int64), tuple(OBSERVED if s else MISSING for s in seen))


def standardise(values: Floats) -> Floats:
    """Z-scores on the observed values, with 0 for a gap and for a constant column."""
    observed = ~np.isnan(values)
    scores = np.zeros(len(values))
    seen = values[observed]
    if len(seen) and seen.min() < seen.max():
        seen = seen / np.abs(seen).max()  # Squares of very large values would overflow.
        scores[observed] = (seen - seen.mean()) / seen.std(ddof=1)
    return scores


def holds_dates(series: pd.Series) -> bool:
    """Whether a column's cells are dates."""
    return types.infer_dtype(series) in ("datetime64", "datetime", "date")


def level_label(value: object) -> str:
    """A cell as the name of its level."""
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 1e15:
        return str(int(value))
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return str(value).strip() or MISSING


def require_columns(frame: pd.DataFrame, names: Iterable[Any], option: str) -> None:
    """Refuse a name that is not exactly one column's."""
    for name in names:
        n_found = list(frame.columns).count(name)
        if n_found == 0:
            raise InputError(
                f"There is no column '{name}' ({option}).\nChoose among: {name_some(frame.columns, 30)}."
            )
        if n_found > 1:
            raise InputError(f"{n_found} columns are called '{name}' ({option}).\nGive each its own name.")
