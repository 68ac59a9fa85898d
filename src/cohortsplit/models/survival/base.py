"""What the survival models share: checked inputs, and one weighted sum behind every prediction."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError
from cohortsplit.models.estimator import LinearModel
from cohortsplit.models.survival.absolute_risk import AbsoluteRisk
from cohortsplit.outcomes.survival.times import Times, as_times, event_strata
from cohortsplit.parallel import one_blas_thread
from cohortsplit.resampling.alignment import as_paired, first_index, patient_numbers
from cohortsplit.resampling.folds import Folds, inner_folds
from cohortsplit.saved_state import Layout, require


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
        times = replace(times, batches=y.batches) if isinstance(y, Times) else times
        if not times.n_events:
            raise InputError(
                "No training sample had the event, so there is nothing to learn from.\n"
                "Check which value is the event (--positive), or train on more of the cohort."
            )
        return cls(
            times, patients, inner_folds(event_strata(times, patients, n_folds), patients, n_folds, rng)
        )


class SurvivalModel(AbsoluteRisk, LinearModel):
    """A linear model of the log hazard. A subclass's ``_fit`` calls ``_set_weights`` and fits the risk.

    With competing events that is Fine and Gray's subdistribution hazard, so risks are cumulative incidences.
    Whatever takes ``training.times`` whole allows for them. Code that reads its ``event`` and ``time`` must
    read those of `cohortsplit.outcomes.survival.censoring.completed`.
    """

    _saved: ClassVar[Layout] = {**LinearModel._saved, **AbsoluteRisk._saved_risk}

    n_folds: int

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Select, tune and fit on training samples.

        Parameters
        ----------
        X : array or DataFrame of shape (n_samples, n_genes)
            Expression on a log scale, with no missing values.
        y : DataFrame or structured array of n_samples rows
            The columns ``event`` and ``time``, or two fields as scikit-survival makes them. A third
            column, ``competing``, marks the samples whose follow-up ended in a competing event.
        groups : array or Series of shape (n_samples,), optional
            Each sample's patient. Inner folds keep a patient's samples together.
        """
        self._require_count("n_folds", least=2)
        values, rows = self._start_fit(X)
        training = Training.of(rows, as_paired(y, rows), groups, self.n_folds, self._generator())
        with one_blas_thread:
            self._fit(values, training)
        return self

    def predict(self, X: Any) -> Floats:
        """Each sample's risk score: higher is worse. A frame's genes are matched by name."""
        check_is_fitted(self, "support_")
        if not len(self.support_):  # No gene is needed, so a frame may well have none.
            return np.zeros(np.shape(X)[0])
        return self._scores(X)

    def _fit(self, X: Floats, training: Training) -> None:
        raise NotImplementedError

    def _check_loaded(self) -> None:
        super()._check_loaded()
        require((np.diff(self.event_times_) > 0).all(), "event_times_", "is not in rising order")
        require((np.diff(self.log_hazard_) >= 0).all(), "log_hazard_", "is not in rising order")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
