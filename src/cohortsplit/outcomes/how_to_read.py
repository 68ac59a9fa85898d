"""The part of a kind of outcome that reads it: from a sheet, or from a caller's ``y``."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, Ints
from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import InputError, Notice
from cohortsplit.outcomes.declaration import Declaration, OutcomeSheet, Reading
from cohortsplit.outcomes.target import Target


class HowToRead(ABC):
    """A kind writes `is_declared`, `read`, `recognise` and `target`."""

    title: ClassVar[str]  # as in "--cutoff has no meaning for several classes"

    # From a sheet

    @classmethod
    @abstractmethod
    def is_declared(cls, declaration: Declaration) -> bool:
        """Whether the options ask for this kind."""

    @classmethod
    @abstractmethod
    def read(cls, sheet: OutcomeSheet, declaration: Declaration) -> Reading:
        """The outcome of each sample."""

    def label(self, y: Any) -> pd.Series:
        """Each sample's stratum by name, from the ``y`` that `read` gave."""
        strata = self.target(y, len(y), None).stratification
        return pd.Series(np.array(strata.names)[strata.codes], y.index)

    def column(self, y: Any) -> pd.Series:
        """The outcome's column as a sheet holds it, so that `declaration` reads this ``y`` from it."""
        return y

    @property
    def sides(self) -> tuple[str | None, str | None]:
        """What ``--negative`` and ``--positive`` name, where they name anything."""
        return None, None

    def declaration(self, outcome: str) -> Declaration:
        """The options that declare this outcome for any part of the same sheet."""
        return Declaration(outcome)

    @property
    def other_columns(self) -> dict[str, str]:
        """The outcome's columns besides ``--outcome``, by the options that name them."""
        return {}

    def check(self, cohort: Cohort) -> Iterable[Notice]:
        """What about the outcome endangers a study."""
        return ()

    def as_numbers(self, y: Any) -> Floats:
        """Columns whose means differ between two sets of samples if their outcomes do."""
        return indicators(self.label(y))

    def facts(self, y: Any) -> dict[str, float]:
        """What `check` tells of the outcome, besides the size of each stratum."""
        return {}

    # From Python

    @classmethod
    @abstractmethod
    def recognise(cls, y: Any, scores: Any = None) -> Self | None:
        """The kind that a caller's ``y``, with the scores that it came with, is of, if it is this one."""

    @abstractmethod
    def target(self, y: Any, n_samples: int, ids: pd.Index | None) -> Target:
        """Check ``y``, and line it up with the samples."""

    def settled(self, training: Any) -> Self:
        """The same kind, with whatever it leaves to the data decided by the training samples' `Target`."""
        return self

    def with_baseline(self, samples: Any) -> Self:
        """The same kind, for a model whose level was set by this `Target`, and so earns no credit for it."""
        return self

    def without_training(self) -> Self:
        """The same kind, where the scored samples must settle it because no training sample is known."""
        return self

    def as_planned(self, y: Any) -> Any:
        """The kind by which a plan reads this ``y``."""
        return self

    def require_trainable(self, target: Any, patients: Ints) -> None:  # noqa: B027 (optional)
        """Refuse outcomes that no model can be cross-validated on, and say what to do."""

    def rarest_stratum(self, target: Any) -> tuple[str, str]:
        """For a message: what to call the rarest stratum, and all of them."""
        return "The smaller class", "both classes"

    # For frozen models

    def as_declared(self, other: object) -> Self:
        """The same kind, with whatever another cohort's options may ask of a frozen model."""
        return self

    def unlike_training(self, cohort: Cohort) -> Iterable[Notice]:
        """The stops for another cohort whose outcome may not mean what the training set's did."""
        return ()

    def receive(self, cohort: Cohort, convert_time: str | None = None) -> Reading:
        """A cohort's outcome in the terms of models that were trained for this one."""
        if type(cohort.kind) is not type(self):
            theirs = "not declared" if cohort.kind is None else f"declared as {cohort.kind.title}"
            raise InputError(
                f"The models were trained for {self.title}, but the outcome here is {theirs}.\n"
                "Give the options that declare it as it was for training."
            )
        return Reading(self, cohort.y)


def indicators(labels: pd.Series) -> Floats:
    """A column of 0 and 1 for each class."""
    return pd.get_dummies(labels).to_numpy(float)
