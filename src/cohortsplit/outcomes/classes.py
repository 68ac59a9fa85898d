"""An outcome that is one class for each sample."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError, name_some
from cohortsplit.outcomes.target import Stratification, Target


@dataclass(frozen=True, eq=False)
class Classes(Target):
    """Each sample's position in ``names``, which are the labels as the caller gave them."""

    codes: Ints
    names: NDArray[Any]

    @property
    def strata(self) -> Ints:
        return self.codes

    @property
    def stratification(self) -> Stratification:
        return Stratification(self.codes, tuple(map(str, self.names)))

    def require_variation(self) -> None:
        if not np.ptp(self.codes):
            raise InputError(
                f"y has only one class: {self.for_fit()[0]}.\nA classifier needs samples of two."
            )

    def take(self, rows: Ints) -> Self:
        return type(self)(self.codes[rows], self.names)

    def for_fit(self) -> NDArray[Any]:
        return self.names[self.codes]

    def patients_by_class(self, patients: Ints) -> list[int]:
        return self.stratification.patient_counts(patients)


def class_codes(y: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The sorted classes, and each sample's position among them."""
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
    return classes, codes


def finite(margins: Any) -> Floats:
    return np.nan_to_num(np.asarray(margins, dtype=float), posinf=1e100, neginf=-1e100)


def called_codes(model: Any, X: Any) -> Ints:
    """A classifier's own calls, as positions in its ``classes_``."""
    predicted = np.ravel(model.predict(X))
    if not hasattr(model, "classes_"):
        raise InputError(
            f"It predicted {name_some(np.unique(predicted))}, and has no classes_.\n"
            "Pass a classifier, whose predict returns classes."
        )
    return pd.Index(model.classes_).get_indexer(predicted)
