"""Check a matrix, its labels and its patients once, and line them up."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError, name_some
from cohortsplit.outcomes.classes import class_codes
from cohortsplit.resampling.alignment import first_index, patient_numbers, per_sample


@dataclass(frozen=True, eq=False)
class Labels:
    """Per row of X: ``y``, a place in ``classes``, and ``groups``, patients numbered from 0.

    Of two classes, ``classes[1]`` is positive.
    """

    y: Ints
    classes: NDArray[Any]
    groups: Ints | None


def check_labels(X: Any, y: Any, groups: Any = None) -> Labels:
    """Line ``y`` and ``groups`` up with the rows of ``X``, whose values are not looked at."""
    if y is None:
        raise InputError(
            "A classifier requires y to be passed, but the target y is None.\n"
            "A cohort has labels once it is read with an outcome and its positive level."
        )
    ids, n_samples = first_index(X, y), X.shape[0] if hasattr(X, "shape") else len(X)
    classes, codes = class_codes(per_sample(y, "y", n_samples, ids))
    if len(classes) < 2:
        raise InputError(f"y has only one class: {name_some(classes)}.\nA classifier needs samples of two.")
    return Labels(codes, classes, patient_numbers(groups, n_samples, ids))


def check_weights(sample_weight: Any, X: Any, y: Any, labels: Labels) -> Floats | None:
    """Line the samples' weights up with the rows of ``X``, if there are any."""
    if sample_weight is None:
        return None
    given = per_sample(sample_weight, "sample_weight", len(labels.y), first_index(X, y))
    weights = np.array(pd.to_numeric(given, errors="coerce"), dtype=float)
    if (wrong := ~np.isfinite(weights) | (weights < 0)).any():
        raise InputError(
            f"sample_weight holds {name_some(pd.unique(given[wrong]))}.\nGive finite numbers from 0 up."
        )
    if (empty := np.bincount(labels.y, weights) == 0).any():
        raise InputError(
            f"sample_weight is zero for a whole class: {name_some(labels.classes[empty])}.\n"
            "Give each class some weight, or leave its samples out."
        )
    return weights
