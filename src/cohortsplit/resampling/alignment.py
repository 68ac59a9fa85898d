"""The one rule by which labels, patients and predictions are lined up with samples."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.arrays import Flags, Ints
from cohortsplit.errors import CohortWarning, InputError, counted, name_some


def first_index(*data: Any) -> pd.Index | None:
    """The ids of the first of these that has any."""
    return next((item.index for item in data if isinstance(item, pd.DataFrame | pd.Series)), None)


def aligned(values: Any, name: str, ids: pd.Index | None, *, lookup: bool = False) -> Any:
    """``values`` in the order of ``ids``: by id where both sides have ids, and else as they come.

    A ``lookup`` table is declared to be keyed by id, so it may cover more samples. Otherwise an index of
    0, 1, 2 and so on is most likely row numbers, which say nothing about who is who, and reorders nothing.
    """
    if ids is None or not isinstance(values, pd.DataFrame | pd.Series) or values.index.equals(ids):
        return values
    own = values.index
    if len(repeated := own[own.duplicated()].unique()):
        problem = f"repeats {name_some(repeated)}"
    elif len(absent := ids[~ids.isin(own)]):
        problem = f"lacks {counted(len(absent), 'sample')}: {name_some(absent)}"
    elif lookup:
        return values.loc[ids]
    elif len(extra := own[~own.isin(ids)]):
        problem = f"has {counted(len(extra), 'id')} too many: {name_some(extra)}"
    elif len(own) != len(ids) or any(index.equals(pd.RangeIndex(len(index))) for index in (own, ids)):
        problem = "is in another order than the samples', and may be row numbers"
    else:
        return values.loc[ids]
    raise InputError(
        f"The index of {name} {problem}.\n"
        f"Index both by the same sample ids, or pass {name}.to_numpy() if the rows are already in order."
    )


def as_paired(y: Any, X: Any) -> Any:
    """``y`` for an estimator's ``fit``: by position if it is a fold of labels shuffled with their ids.

    scikit-learn takes the rows of a fold by position. The two sides then share only some ids, in another
    order, so no join is possible. That is what ``permutation_test_score`` wants, and otherwise a mistake.
    """
    if (ids := first_index(X)) is None or (own := first_index(y)) is None or len(own) != len(ids):
        return y
    ours, theirs = ids[ids.isin(own)], own[own.isin(ids)]
    if len(ours) == len(ids) or ours.equals(theirs) or not own.is_unique:
        return y
    warn_of_positions()
    return y.set_axis(ids)


def warn_of_positions() -> None:
    message = (
        "y is not in the order of X, and is paired with it by position, as scikit-learn does.\n"
        "That is right in permutation_test_score. Anywhere else, pass y.loc[X.index]."
    )
    warnings.warn(message, CohortWarning, stacklevel=3)


def name_rows(rows: Flags, ids: pd.Index | None) -> str:
    """The first few of these samples, for a message."""
    return name_some([f"row {row}" for row in np.flatnonzero(rows)] if ids is None else ids[rows])


def per_sample(values: Any, name: str, n_samples: int, ids: pd.Index | None) -> NDArray[Any]:
    """One value for each sample, in the samples' order, with none missing."""
    array = np.asarray(aligned(values, name, ids))
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        given = np.asarray(values, dtype=object)
        array = given if pd.isna(given).any() else array  # NumPy would have made a class called "nan".
    if array.ndim == 2 and array.shape[1] == 1:
        from sklearn.utils import column_or_1d  # Slow to load, and a split needs nothing else of it.

        array = column_or_1d(array, warn=True)
    if array.shape != (n_samples,):
        raise InputError(
            f"{name} has shape {array.shape}, for {counted(n_samples, 'sample')}.\n"
            "Give one value for each sample."
        )
    if (missing := pd.isna(array)).any():
        raise InputError(
            f"{name} is missing (NaN) for {missing.sum():,} of {counted(n_samples, 'sample')}: "
            f"{name_rows(missing, ids)}.\nFill it in, or leave those samples out."
        )
    return array


def patient_numbers(groups: Any, n_samples: int, ids: pd.Index | None) -> Ints | None:
    """Each sample's patient, numbered from 0, if patients were given."""
    return None if groups is None else pd.factorize(per_sample(groups, "groups", n_samples, ids))[0]
