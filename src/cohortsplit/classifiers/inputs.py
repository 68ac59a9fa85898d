"""Check a matrix, its labels and its patients once, and line them up."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from cohortsplit.errors import InputError, counted, name_some
from cohortsplit.features.matrix import Expression, Ints, as_expression


@dataclass(frozen=True, eq=False)
class Labels:
    """Per row of X: ``y``, 0 or 1, and ``groups``, patients numbered from 0. ``classes[1]`` is positive."""

    y: Ints
    classes: NDArray[Any]
    groups: Ints | None


def check_labels(X: Any, y: Any, groups: Any = None) -> Labels:
    """Line ``y`` and ``groups`` up with the rows of ``X``, whose values are not looked at."""
    index = next((data.index for data in (X, y) if isinstance(data, pd.DataFrame | pd.Series)), None)
    n_samples = X.shape[0] if hasattr(X, "shape") else len(X)
    classes, codes = _two_classes(_per_sample(y, "y", n_samples, index))
    patients = None if groups is None else pd.factorize(_per_sample(groups, "groups", n_samples, index))[0]
    return Labels(codes, classes, patients)


def check_inputs(
    X: Any, y: Any, groups: Any = None, *, allow_missing: bool = False
) -> tuple[Expression, Labels]:
    """Check that ``X`` holds finite numbers, and line ``y`` and ``groups`` up with it."""
    expression = as_expression(X)
    expression.require_finite(allow_missing=allow_missing)
    return expression, check_labels(X if isinstance(X, pd.DataFrame) else expression.values, y, groups)


def _per_sample(values: Any, name: str, n_samples: int, index: pd.Index | None) -> NDArray[Any]:
    if values is None:
        raise InputError(
            "A classifier requires y to be passed, but the target y is None.\n"
            "A cohort has labels once it is read with an outcome and its positive level."
        )
    if index is not None and isinstance(values, pd.Series | pd.DataFrame):
        values = _align(values, name, index)
    array = np.asarray(values)
    if array.dtype.kind == "U" and isinstance(values, list | tuple) and pd.isna(list(values)).any():
        array = np.asarray(values, dtype=object)  # NumPy would have made a class called "nan".
    if array.ndim == 2 and array.shape[1] == 1:
        array = column_or_1d(array, warn=True)
    if array.shape != (n_samples,):
        raise InputError(
            f"X has {counted(n_samples, 'sample')}, but {name} has shape {array.shape}.\n"
            "Give one value for each row of X."
        )
    if (missing := np.flatnonzero(pd.isna(array))).size:
        samples = [f"row {row}" for row in missing] if index is None else index[missing]
        raise InputError(
            f"{name} is missing (NaN) for {len(missing):,} of {counted(n_samples, 'sample')}: "
            f"{name_some(samples)}.\nFill it in, or leave those samples out."
        )
    return array


def _align(values: Any, name: str, index: pd.Index) -> Any:
    if values.index.equals(index):
        return values
    # Whole numbers may be ids or leftover row numbers, and only the caller knows which.
    named = index.is_unique and values.index.is_unique and not pd.api.types.is_integer_dtype(index)
    if named and len(values) == len(index) and index.isin(values.index).all():
        return values.loc[index]
    raise InputError(
        f"The index of {name} ({name_some(values.index)}) is not that of the samples ({name_some(index)}).\n"
        f"Pass {name}.loc[X.index] to match them by id, or {name}.to_numpy() if the rows are "
        "already in order."
    )


def _two_classes(y: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    if y.dtype.kind == "O" and not all(isinstance(label, str) for label in y):
        if any(isinstance(label, str) for label in y):
            raise InputError(
                f"y mixes text and numbers: {name_some(map(repr, pd.unique(y)))}.\nUse one kind."
            )
        y = np.array(y.tolist())
    classes, codes = np.unique(y, return_inverse=True)
    if y.dtype.kind == "f" and not (np.isfinite(classes) & (classes == np.round(classes))).all():
        raise InputError(
            f"Unknown label type: y is continuous ({name_some(classes)}).\nGive each sample's class."
        )
    if len(classes) > 2:
        raise InputError(
            f"Only binary classification is supported. y has {len(classes):,} classes: "
            f"{name_some(classes)}.\nName the positive one (--positive, or y == level in Python)."
        )
    if len(classes) < 2:
        raise InputError(f"y has only one class: {name_some(classes)}.\nA classifier needs samples of two.")
    return classes, codes
