"""A survival model's checked outcome, and its inner folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cohortsplit.arrays import Ints
from cohortsplit.errors import InputError
from cohortsplit.outcomes.survival.times import Times, as_times, event_strata
from cohortsplit.resampling.alignment import first_index, patient_numbers
from cohortsplit.resampling.folds import Folds, inner_folds


@dataclass(frozen=True, eq=False)
class Training:
    """Per row of X: the outcome and the patient. There are no folds if a single patient had the event."""

    times: Times
    groups: Ints | None
    folds: Folds

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any, n_folds: int, rng: np.random.Generator) -> "Training":
        """Line ``y`` and ``groups`` up with the rows of ``X``, whose values are not looked at."""
        ids, n_samples = first_index(X, y), np.shape(X)[0]
        times, patients = as_times(y, n_samples, ids), patient_numbers(groups, n_samples, ids)
        if not times.n_events:
            raise InputError(
                "No training sample had the event, so there is nothing to learn from.\n"
                "Check which value is the event (--positive), or train on more of the cohort."
            )
        return cls(
            times, patients, inner_folds(event_strata(times, patients, n_folds), patients, n_folds, rng)
        )
