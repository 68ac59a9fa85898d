"""A new baseline hazard and slope for a frozen survival model."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError, counted
from cohortsplit.outcomes.recalibration import FEWEST_EVENTS, LEAST_SLOPE, SLOPE_SD, Recalibration
from cohortsplit.outcomes.survival.cox import baseline_hazard, fit_cox
from cohortsplit.outcomes.target import Predicted

_FEWEST_FOR_SLOPE = 10  # events


@dataclass(frozen=True, eq=False)
class Hazards(Recalibration):
    """The hazard is multiplied by ``exp(intercept + per_score * score)``. Scores and their groups stay."""

    per_score: float

    @classmethod
    def fit(cls, kind: Any, target: Any, predicted: Predicted, ranking: Floats, patients: Ints) -> Self:
        times, score = target.times, predicted.score
        n_early = len(np.unique(patients[times.event & (times.time <= kind.at)]))
        if n_early < FEWEST_EVENTS or times.time.max() < kind.at:
            raise InputError(
                f"Recalibrating risks by {kind.at:g} needs {FEWEST_EVENTS} events by then, and follow-up "
                f"that long. The reference has {counted(n_early, 'such event')}, and its follow-up is "
                f"{'too short' if times.time.max() < kind.at else 'long enough'}.\n"
                "Add patients, or adapt without labels."
            )
        # The model's log cumulative hazard is a line in its score, wherever the risk does not round off.
        link, risk = kind.link(predicted)[:, 0], np.asarray(predicted.probability)
        inner = np.abs(risk - 0.5) < 0.5 - 1e-6
        own, base = 0.0, float(link.mean())
        if len(np.unique(score[inner])) > 1:
            own, base = np.polyfit(score[inner], link[inner], 1)
        slope = 1.0
        if own > 0 and len(np.unique(patients[times.event])) >= _FEWEST_FOR_SLOPE:
            change = fit_cox(times, own * score, ridge=1 / SLOPE_SD**2, offset=own * score).coef[0]
            slope = max(1 + float(change), LEAST_SLOPE)
        steps, log_hazard = baseline_hazard(times, slope * own * score)
        level = log_hazard[np.searchsorted(steps, kind.at, "right") - 1]
        return cls(np.array([level - base]), slope, float((slope - 1) * own))

    def apply(self, predicted: Predicted, ranking: Floats) -> Predicted:
        ratio = np.exp(np.clip(self.intercept + self.per_score * predicted.score, -700, 700))
        return replace(predicted, probability=1 - (1 - np.asarray(predicted.probability)) ** ratio)

    def ranking(self, ranking: Floats) -> Floats:
        return ranking

    def formula(self, formula: pd.DataFrame) -> pd.DataFrame:
        return formula

    def constants(self, constants: dict[str, float]) -> dict[str, float]:
        free = constants["baseline_survival"] ** float(np.exp(self.intercept[0]))
        return {**constants, "baseline_survival": free, "slope": constants["slope"] + self.per_score}
