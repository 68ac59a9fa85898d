"""A cohort's outcome as planning needs it: strata to split by, and what an estimator is given."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.arrays import Flags, Ints
from cohortsplit.errors import InputError
from cohortsplit.models.classification.inputs import check_labels
from cohortsplit.models.survival.foreign import ForeignRisk
from cohortsplit.outcomes.pairs import Pairs
from cohortsplit.outcomes.stratified import called_classes, ranked_pairs
from cohortsplit.outcomes.survival.concordance import harrell_pairs
from cohortsplit.outcomes.survival.times import Times, as_times
from cohortsplit.resampling.alignment import first_index, patient_numbers


@dataclass(frozen=True, eq=False)
class Outcome:
    """``strata`` numbers each sample's place in ``levels``. Those in ``needed`` must be on both sides.

    A ``case`` should score above every sample of a later ``stage``, which covers the AUC and Harrell's C.
    """

    strata: Ints
    needed: tuple[int, ...]
    levels: NDArray[Any]
    y: Any
    groups: Ints | None
    case: Flags
    stage: Ints
    batches: Ints | None = None

    def worth(self, key: str) -> float:
        """The effective sample size that scoring would give this metric within batches, on all samples."""
        assert self.batches is not None
        if key not in self._worths:
            strata, patients, batches = self.strata, self.patients, self.batches
            if key.endswith(
                "accuracy"
            ):  # The calls are those of a model that has learned each batch's classes.
                balanced = key != "accuracy"
                figure = called_classes(strata, strata, len(self.names), patients, batches, balanced=balanced)
            else:
                figure = ranked_pairs(self._pairs, np.zeros(len(strata)), patients, batches)
            self._worths[key] = figure.size
        return self._worths[key]

    @cached_property
    def _worths(self) -> dict[str, float]:
        return {}

    def _pairs(self, rows: Ints) -> Pairs:
        return Pairs(self.stage[rows], self.case[rows].astype(float), np.ones(len(rows)))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(map(str, self.levels))

    @property
    def counts(self) -> Ints:
        return np.bincount(self.strata, minlength=len(self.names))

    @property
    def patients(self) -> Ints:
        return np.arange(len(self.strata)) if self.groups is None else self.groups

    @cached_property
    def patient_counts(self) -> list[int]:
        """How many patients have a sample in each stratum."""
        return [len(np.unique(self.patients[self.strata == code])) for code in range(len(self.names))]

    @property
    def n_rare(self) -> int:
        """The patients of the rarest stratum that is needed."""
        return min(self.patient_counts[code] for code in self.needed)

    @property
    def rare_share(self) -> float:
        return float(self.counts[list(self.needed)].min() / len(self.strata))

    @cached_property
    def times(self) -> Times:
        return as_times(self.y)

    def apportion(self, n_samples: int) -> dict[str, int]:
        """How many of so many samples to expect in each stratum."""
        bounds = np.round(np.cumsum(self.counts) * n_samples / len(self.strata))
        return dict(zip(self.names, np.diff(bounds, prepend=0).astype(int).tolist(), strict=True))

    def for_fit(self, rows: Ints) -> Any:
        """These rows of ``y``, as an estimator is given them."""
        return self.y.iloc[rows] if isinstance(self.y, pd.DataFrame) else self.y[rows]


def class_outcome(X: Any, y: Any, groups: Any, estimator: Any) -> Outcome:
    labels = check_labels(X, y, groups, several=True)
    levels, case = labels.classes, labels.y == 1
    needed = tuple(range(len(levels)))
    return Outcome(labels.y, needed, levels, levels[labels.y], labels.groups, case, (~case).astype(np.intp))


def survival_outcome(X: Any, y: Any, groups: Any, estimator: Any) -> Outcome:
    ids: pd.Index | None = first_index(X, y)
    times, patients = as_times(y, len(X), ids), patient_numbers(groups, len(X), ids)
    strata, stage = times.event.astype(np.intp), harrell_pairs(times).stage
    if not (strata.any() and stage[times.event].min() < stage.max()):
        raise InputError(
            "No sample was followed beyond another's event, so there is no C-index to plan for.\n"
            "Check which value is the event (--positive), and the times."
        )
    given = ForeignRisk(estimator)._outcome(y, times, first_index(X))
    return Outcome(strata, (1,), np.array(["censored", "event"]), given, patients, times.event, stage)
