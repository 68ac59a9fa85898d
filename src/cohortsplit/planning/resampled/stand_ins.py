"""`QuickBlend` as a learner: what each outcome gives it to fit, and the calls that follow."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.outcomes.binary.kind import Binary
from cohortsplit.outcomes.classes import Classes
from cohortsplit.outcomes.continuous.values import Values
from cohortsplit.outcomes.survival.cox import martingale_residuals
from cohortsplit.outcomes.survival.metrics import FollowUp
from cohortsplit.outcomes.target import Predicted, Target
from cohortsplit.planning.resampled.learner import Answer, Learner
from cohortsplit.planning.resampled.quick_blend import QuickBlend
from cohortsplit.preprocess.batch_offsets import FEWEST_PATIENTS


@dataclass(frozen=True, eq=False)
class StandIn(Learner):
    """For a continuous outcome. It corrects any ``batches`` itself. It takes no bootstrap."""

    X: Any
    target: Any
    selects: bool
    max_genes: int | None
    batches: Ints | None = None
    is_compiled, batch, stands_in = True, 10, True

    def predict(self, train: Flags, copies: Ints | None, seeds: list[int]) -> Answer:
        fitted = self._model.fitted(train, self._responses(train) * train[:, :, None])
        return self._answer(np.moveaxis(fitted, 2, 3))

    @cached_property
    def _model(self) -> QuickBlend:
        batches = np.zeros(len(self.X), np.intp) if self.batches is None else self.batches
        pooled = np.where(np.bincount(batches)[batches] < FEWEST_PATIENTS, -1, batches)
        codes = np.unique(pooled, return_inverse=True)[1]
        return QuickBlend.of(np.asarray(self.X), codes, self.selects, self.max_genes)

    def _responses(self, train: Flags) -> Floats:
        """Samples are the last axis, and responses the one before."""
        return np.asarray(self.target.values[None])

    def _answer(self, fitted: Floats) -> Answer:
        """From the fitted responses, which are now the last axis."""
        return Predicted(fitted[..., 0]), fitted[..., 0]


class TwoClassStandIn(StandIn):
    def _responses(self, train: Flags) -> Floats:
        return np.asarray(self.target.codes[None] - 0.5)

    def _answer(self, fitted: Floats) -> Answer:
        margins = fitted[..., 0]
        return Predicted(margins, (margins > 0).view(np.int8)), margins


class ClassStandIn(StandIn):
    """Each class is scored in its own sds, so that a rare one is called too."""

    def _responses(self, train: Flags) -> Floats:
        members = (self.target.codes == np.arange(len(self.target.names))[:, None]) & train[:, :, None]
        shares = members.sum(axis=3, keepdims=True) / train.sum(axis=2)[..., None, None]
        return np.asarray((members - shares) / np.sqrt(np.maximum(shares * (1 - shares), 1e-12)))

    def _answer(self, fitted: Floats) -> Answer:
        return Predicted(fitted, fitted.argmax(axis=3)), fitted - fitted.mean(axis=3, keepdims=True)


class RiskStandIn(StandIn):
    def _responses(self, train: Flags) -> Floats:
        residuals = np.zeros(train.shape)
        for cell in np.ndindex(train.shape[:2]):
            rows = np.flatnonzero(train[cell])
            residuals[cell][rows] = martingale_residuals(self.target.times.take(rows))
        return residuals[:, :, None]


STAND_INS: dict[type[Target], type[StandIn]] = {
    Values: StandIn,
    Binary: TwoClassStandIn,
    Classes: ClassStandIn,
    FollowUp: RiskStandIn,
}
