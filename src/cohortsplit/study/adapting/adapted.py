"""A predictor behind a fixed change of units for each gene, and perhaps before a new calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats
from cohortsplit.checks.shift import GeneSummary
from cohortsplit.models.predictor import Predictor
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.recalibration import Recalibration
from cohortsplit.outcomes.target import Predicted
from cohortsplit.preprocess.step import Sheet
from cohortsplit.saved_state import State


@dataclass(frozen=True, eq=False)
class Adapted(Predictor):
    """``offset + factor * value`` takes a ``panel`` gene from the lab's units to the training set's."""

    tag = "adapted"

    original: Predictor
    panel: list[str]
    offset: Floats
    factor: Floats
    calibration: Recalibration | None = None

    @classmethod
    def between(cls, original: Predictor, panel: pd.Index, ours: GeneSummary, theirs: GeneSummary) -> Self:
        """A gene that does not vary in the lab stays at its training mean."""
        factor = ours.sd / np.where(theirs.sd > 0, theirs.sd, np.inf)
        return cls(original, list(panel), ours.mean - factor * theirs.mean, factor)

    def predict(self, X: pd.DataFrame, samples: Sheet, kind: OutcomeKind) -> Predicted:
        if self.calibration is None:
            return self.original.predict(self._converted(X), samples, kind)
        return self.calibration.apply(*self.uncalibrated(X, samples, kind))

    def uncalibrated(self, X: pd.DataFrame, samples: Sheet, kind: OutcomeKind) -> tuple[Predicted, Floats]:
        """The original's predictions and ranking."""
        predicted = self.original.predict(X := self._converted(X), samples, kind)
        return predicted, self.original.ranking(X, predicted, kind)

    def ranking(self, X: pd.DataFrame, predicted: Predicted, kind: OutcomeKind) -> Floats:
        if self.calibration is None:
            return self.original.ranking(self._converted(X), predicted, kind)
        return self.calibration.ranking(self.uncalibrated(X, None, kind)[1])

    def formula(self) -> pd.DataFrame | None:
        """In the lab's units."""
        if (formula := self.original.formula()) is None:
            return None
        places, weights = pd.Index(self.panel).get_indexer(formula.index[:-1]), formula.to_numpy(float)
        rows = [weights[:-1] * self.factor[places, None], weights[-1] + self.offset[places] @ weights[:-1]]
        formula = pd.DataFrame(np.vstack(rows), formula.index, formula.columns)
        return self.calibration.formula(formula) if self.calibration else formula

    def constants(self, kind: OutcomeKind) -> dict[str, float]:
        constants = self.original.constants(kind)
        return self.calibration.constants(constants) if self.calibration else constants

    def state(self) -> State:
        return {**vars(self), "calibration": self.calibration and vars(self.calibration)}

    @classmethod
    def restore(cls, state: State, kind: OutcomeKind, features: Sequence[str]) -> Self:
        calibration = state["calibration"] and kind.recalibration(**state["calibration"])
        return cls(**{**state, "calibration": calibration})

    def _converted(self, X: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(self.offset + self.factor * X[self.panel].to_numpy(float), X.index, self.panel)
