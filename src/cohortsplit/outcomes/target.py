"""One cohort's outcome, and a model's predictions of it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.errors import InputError

# Nearer to 0 or 1 than this, a probability is moved in before its logarithm is taken.
LEAST_PROBABILITY = 1e-8
# The same where a plan compares scores between models: a vote of 0 or 1 must not outweigh all the others.
LEAST_VOTE = 1e-3


@dataclass(frozen=True, eq=False)
class Stratification:
    """What a split balances: each sample's place in ``names``, and ``measures``, which are continuous.

    A measure's key follows the outcome's name in tables. With measures, the strata are bins and not classes.
    If one stratum alone carries the information, ``informative`` is its place, and ``unit`` its plural.
    """

    codes: Ints
    names: tuple[str, ...]
    measures: dict[str, Floats] = field(default_factory=dict)
    informative: int | None = None
    unit: str = ""

    @property
    def needed(self) -> list[int]:
        """The strata that both sides of a split must have."""
        return list(range(len(self.names))) if self.informative is None else [self.informative]

    @property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.names))

    @property
    def rare_share(self) -> float:
        """The share of the samples that are in the rarest stratum that is needed."""
        return float(self.counts[self.needed].min() / len(self.codes))

    def patient_counts(self, patients: Ints) -> list[int]:
        """How many patients have a sample in each stratum."""
        return [len(np.unique(patients[self.codes == code])) for code in range(len(self.names))]

    def apportion(self, n_samples: int) -> dict[str, int]:
        """How many of so many samples to expect in each stratum."""
        bounds = np.round(np.cumsum(self.counts) * n_samples / len(self.codes))
        return dict(zip(self.names, np.diff(bounds, prepend=0).astype(int).tolist(), strict=True))


class Target(ABC):
    """The checked outcome of each sample, in the order of the matrix's rows."""

    @property
    @abstractmethod
    def strata(self) -> Ints:
        """What folds keep in proportion, numbered from 0."""

    @property
    def stratification(self) -> Stratification:
        """What splits and plans balance."""
        return Stratification(self.strata, tuple(f"stratum {k + 1}" for k in range(self.strata.max() + 1)))

    @abstractmethod
    def take(self, rows: Ints) -> Self:
        """The outcomes of these rows."""

    @abstractmethod
    def for_fit(self) -> Any:
        """The ``y`` that an estimator's ``fit`` is given."""

    def for_fit_within(self, batches: Ints | None) -> Any:
        """The same with each sample's batch, for an outcome whose models can be stratified."""
        return self.for_fit()

    def for_foreign_fit(self, estimator: Any, ids: pd.Index | None) -> Any:
        """The same in the form that another library's estimator takes."""
        return self.for_fit()

    def require_variation(self) -> None:
        """Refuse outcomes of which no two can be compared."""
        if not np.ptp(self.identities):
            raise InputError("Every sample has the same outcome.\nName another column with --outcome.")

    @property
    def identities(self) -> Ints:
        """Numbers that are equal where two samples have the very same outcome."""
        return self.strata

    @property
    def n_positive(self) -> int | None:
        """How many samples have what ``--positive`` names, if it names anything."""
        return None

    def __len__(self) -> int:
        return len(self.strata)

    def uniform_patients(self, patients: Ints) -> Flags:
        """For each patient, whether all their samples have one outcome."""
        identities, first = self.identities, np.unique(patients, return_index=True)[1]
        return np.bincount(patients, identities != identities[first][patients]) == 0

    def permuted(self, patients: Ints, rng: np.random.Generator, batches: Ints | None = None) -> Self:
        """Labels permuted between patients, and among the samples of a patient whose outcomes differ.

        No label leaves its batch: a patient in several batches trades only with others who are in the same.
        """
        uniform, donor = self.uniform_patients(patients), np.unique(patients, return_index=True)[1]
        batches = np.zeros(len(self), dtype=np.intp) if batches is None else batches
        is_in = np.zeros((len(donor), batches.max() + 1), dtype=bool)
        is_in[patients, batches] = True
        blocks = np.unique(is_in, axis=0, return_inverse=True)[1].ravel()
        for block in np.unique(blocks[uniform]):
            members = uniform & (blocks == block)
            donor[members] = rng.permutation(donor[members])
        within = np.empty(len(self), dtype=np.intp)
        within[np.lexsort((batches, patients))] = np.lexsort((rng.random(len(self)), batches, patients))
        return self.take(np.where(uniform[patients], donor[patients], within))


@dataclass(frozen=True, eq=False)
class Predicted:
    """A model's answer for each sample. Arrays have a row for each sample, and maybe a column for each class.

    ``score`` ranks the samples. ``called`` is a position in the kind's ``calls``. A bare score from another
    program comes without the other two.
    """

    score: Floats
    called: Ints | None = None
    probability: Floats | None = None

    def is_called(self, call: int) -> Flags:
        return np.asarray(self.called) == call

    @property
    def arrays(self) -> dict[str, Any]:
        """The fields that are filled, a subclass's too."""
        return {name: values for name, values in vars(self).items() if values is not None}

    def take(self, rows: Any) -> Self:
        return type(self)(**{name: values[rows] for name, values in self.arrays.items()})

    @staticmethod
    def joined(parts: Sequence["Predicted"], axis: int = 0) -> "Predicted":
        """One part's samples after another's."""
        names = [name for name in parts[0].arrays if all(name in part.arrays for part in parts)]
        return type(parts[0])(
            **{name: np.concatenate([vars(part)[name] for part in parts], axis) for name in names}
        )


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A fit's predictions for the rows that it did not see, and the features that it chose."""

    rows: Ints
    predicted: Predicted
    selected: Sequence[str] | None = None

    @classmethod
    def pooled(cls, folds: Sequence["HeldOut"]) -> "HeldOut":
        """The predictions of several folds as one."""
        rows = np.concatenate([fold.rows for fold in folds])
        return cls(rows, Predicted.joined([fold.predicted for fold in folds]))
