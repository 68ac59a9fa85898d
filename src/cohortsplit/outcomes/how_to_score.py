"""The part of a kind of outcome that measures how good predictions are."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.errors import Notice
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.scored import Scored
from cohortsplit.outcomes.target import HeldOut, Predicted
from cohortsplit.outcomes.wald import Wald


@dataclass(frozen=True, eq=False)
class FoldDetails:
    """What a kind keeps of the primary model's out-of-fold predictions, for the report."""


class HowToScore(ABC):
    """A kind writes `metrics` and `score`, and names its ``score_type``."""

    score_type: ClassVar[type[Scored]]
    fold_details_type: ClassVar[type[FoldDetails] | None] = None

    @property
    @abstractmethod
    def metrics(self) -> tuple[Metric, ...]:
        """What cross-validation and a test set report: the headline first, and two more that matter most."""

    @property
    def headline(self) -> Metric:
        """The metric that leads the report and picks the primary model."""
        return self.metrics[0]

    @property
    def leading(self) -> tuple[Metric, ...]:
        return self.metrics[:3]

    @property
    def planned(self) -> tuple[Metric, ...]:
        """What every plan describes. It is for the first, unless ``--metric`` names another."""
        return (self.headline,)

    @property
    def offered(self) -> dict[str, Metric]:
        """What ``--metric`` may name, by key."""
        return {metric.key: metric for metric in (*self.planned, *self.metrics)}

    @abstractmethod
    def score(
        self, target: Any, predicted: Predicted, patients: Ints, *, prevalence: float | None = None
    ) -> Scored:
        """Everything that a test set shows about one model, as a ``score_type``."""

    def score_given(self, y: Any, scores: Any, **options: Any) -> Scored:
        """`score_predictions` for this kind."""
        raise NotImplementedError

    def score_within(
        self, pooled: Any, target: Any, predicted: Predicted, patients: Ints, batches: Ints
    ) -> dict[str, Any]:
        """The fields of a score that change within batches, besides its metrics and its p-value."""
        return {}

    def batch_cautions(self, target: Any, batches: Ints) -> list[Notice]:
        """What a defined headline figure within these batches leaves out."""
        return []

    def fold_details(self, target: Any, folds: Sequence[HeldOut], patients: Ints) -> FoldDetails | None:
        """A ``fold_details_type``, from the folds of one repeat."""
        return None

    def directions(self, X: Floats, target: Any) -> list[str] | None:
        """How each of these genes goes with the outcome, in a word."""
        return None

    def link(self, predicted: Predicted) -> Floats:
        """The predictions as columns of a regression, such as log odds."""
        return predicted.score.reshape(len(predicted.score), -1)

    def linear_score(self, predicted: Predicted) -> Floats:
        """A kind's one score on the scale of its regression: the score itself, unless it is a probability."""
        is_probability = (
            predicted.probability is not None and (predicted.score == predicted.probability).all()
        )
        return self.link(predicted)[:, 0] if is_probability else predicted.score

    def from_link(self, link: Floats) -> Predicted:
        """The reverse of `link`, as far as the headline metric needs."""
        return Predicted(link[:, 0])

    def coefficient(self, target: Any, columns: Floats, patients: Ints, batches: Ints | None) -> Wald:
        """The last column's, in the kind's regression on all of them within batches."""
        return Wald()

    def risk_groups(self, predicted: Predicted) -> dict[str, Flags]:
        """Who is low and who is high, by a cut that was fixed in training. Empty if there is none."""
        return (
            {}
            if predicted.called is None
            else {"low": predicted.is_called(0), "high": predicted.is_called(1)}
        )

    def added_value_p(self, target: Any, clinical: Floats, link: Floats, patients: Ints) -> float:
        """The likelihood-ratio test of adding a model's `link` to the clinical columns."""
        return math.nan

    def added_value_p_within(
        self, target: Any, clinical: Floats, link: Floats, patients: Ints, batches: Ints
    ) -> float:
        """The same with an intercept for each batch. A batch with one outcome says nothing."""
        rows = np.flatnonzero(pd.Series(target.identities).groupby(batches).transform("nunique") > 1)
        if not len(rows):
            return math.nan
        columns = np.hstack([clinical[rows], batches[rows, None] == np.unique(batches[rows])])
        return self.added_value_p(target.take(rows), columns, link[rows], patients[rows])
