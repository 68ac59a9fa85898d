"""A new intercept and slope for a frozen model, from a few labelled samples of another lab."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy
from scipy.special import expit, log_softmax, softmax

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError, name_some
from cohortsplit.outcomes.cutoffs import CutoffRule
from cohortsplit.outcomes.target import Predicted

FEWEST_EVENTS, FEWEST_FOR_SLOPE = 2, 5
# The slope has a normal prior around 1, and stays above 0 so that the model's ranking is kept.
SLOPE_SD, LEAST_SLOPE = 0.5, 0.01
_INTERCEPT_SD = 3.0  # It keeps the intercept finite where the classes do not overlap.


@dataclass(frozen=True, eq=False)
class Recalibration:
    """``intercept + slope * ranking``, where ``ranking`` is a predictor's, and its formula's sum.

    A kind names its subclass, which writes `fit` and `apply`. ``slope`` is 1 if the events were too few.
    """

    intercept: Floats
    slope: float

    @classmethod
    def fit(cls, kind: Any, target: Any, predicted: Predicted, ranking: Floats, patients: Ints) -> Self:
        """Raises an `InputError` if the outcomes cannot even give an intercept."""
        raise InputError(f"A model of {kind.title} cannot be recalibrated.\nAdapt it without labels.")

    def apply(self, predicted: Predicted, ranking: Floats) -> Predicted:
        raise NotImplementedError

    def ranking(self, ranking: Floats) -> Floats:
        return self.intercept + self.slope * ranking

    def formula(self, formula: pd.DataFrame) -> pd.DataFrame:
        """The last row is the intercept's."""
        formula = formula * self.slope
        formula.iloc[-1] += self.intercept
        return formula

    def constants(self, constants: dict[str, float]) -> dict[str, float]:
        return constants

    def cutoff(
        self, kind: Any, rule: CutoffRule | None, target: Any, predicted: Predicted, patients: Ints
    ) -> tuple[CutoffRule, float] | None:
        """The rule, met anew on the recalibrated predictions."""
        return None if rule is None else (rule, kind.choose_cutoff(rule, target, predicted, patients))


class LogOdds(Recalibration):
    """Multinomial logistic recalibration: an intercept for each class, and one slope."""

    @classmethod
    def fit(cls, kind: Any, target: Any, predicted: Predicted, ranking: Floats, patients: Ints) -> Self:
        sizes = np.array(target.patients_by_class(patients))
        if rare := [repr(name) for name, size in zip(kind.calls, sizes, strict=True) if size < FEWEST_EVENTS]:
            raise InputError(
                f"Recalibration needs {FEWEST_EVENTS} patients of each class, and the reference has fewer of "
                f"{name_some(rare)}.\nAdd some, or adapt without labels."
            )
        members, weights = np.eye(len(sizes))[target.codes], 1 / np.bincount(patients)[patients]

        def loss(line: Floats) -> tuple[float, Floats]:
            logs = log_softmax(line[1:] + line[0] * ranking, axis=1)
            errors = weights[:, None] * (np.exp(logs) - members)
            prior = np.r_[(line[0] - 1) / SLOPE_SD**2, 2 * line[1:] / _INTERCEPT_SD**2]
            value = -weights @ np.sum(members * logs, axis=1) + prior @ np.r_[line[0] - 1, line[1:]] / 2
            return value, np.r_[np.sum(errors * ranking), errors.sum(axis=0)] + prior

        slopes = (LEAST_SLOPE, None) if np.sort(sizes)[-2] >= FEWEST_FOR_SLOPE else (1, 1)
        start, free = np.r_[1.0, np.zeros(len(sizes))], [(None, None)] * len(sizes)
        line = scipy.optimize.minimize(
            loss, start, jac=True, method="L-BFGS-B", bounds=[slopes, *free], tol=1e-12
        ).x
        return cls(line[1:], float(line[0]))

    def apply(self, predicted: Predicted, ranking: Floats) -> Predicted:
        probability = softmax(log_odds := self.ranking(ranking), axis=1)
        return Predicted(probability, log_odds.argmax(axis=1), probability)


class Logistic(Recalibration):
    """The same for two classes, whose ranking is the log odds of the second."""

    @classmethod
    def fit(cls, kind: Any, target: Any, predicted: Predicted, ranking: Floats, patients: Ints) -> Self:
        both = LogOdds.fit(kind, target, predicted, np.outer(ranking, [0, 1]), patients)
        return cls(np.diff(both.intercept), both.slope)

    def apply(self, predicted: Predicted, ranking: Floats) -> Predicted:
        probability = expit(log_odds := self.ranking(ranking))
        return replace(
            predicted, score=probability, called=(log_odds > 0).astype(np.intp), probability=probability
        )

    def cutoff(
        self, kind: Any, rule: CutoffRule | None, target: Any, predicted: Predicted, patients: Ints
    ) -> tuple[CutoffRule, float] | None:
        """Youden's by default, as for two normal classes: a search over so few samples would follow chance.

        At 0.5, a model that is calibrated to a lab where one class is rare would hardly ever call it.
        """
        if rule and rule.kind != "youden":
            return super().cutoff(kind, rule, target, predicted, patients)
        log_odds = kind.link(predicted)[:, 0]
        return CutoffRule("youden"), float(
            expit(np.mean([log_odds[target.codes == k].mean() for k in (0, 1)]))
        )
