"""The part of a kind of outcome that applies a model, and writes and reads its predictions."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import Notice
from cohortsplit.outcomes.cutoffs import CutoffRule
from cohortsplit.outcomes.recalibration import Recalibration
from cohortsplit.outcomes.target import Predicted


class PredictionRows(Protocol):
    """One model's rows of a file of predictions, in the order of the samples to be scored."""

    @property
    def path(self) -> Path: ...

    @property
    def ours(self) -> bool:
        """Whether cohortsplit is known to have written the file, for this very kind."""

    @property
    def asked_for_cutoff(self) -> bool:
        """Whether the hand-off that the file answers asked for another cut-off than the usual one."""

    def text(self, column: str) -> pd.Series | None:
        """A column's cells, or None unless the file has one for every sample."""

    def numbers(self, column: str) -> Floats:
        """A column of finite numbers, or an error that names the samples without one."""

    def probabilities(self, column: str) -> Floats:
        """The same, between 0 and 1."""


class HowToPredict(ABC):
    """A kind writes `predict`, `tabulate` and `read_predictions`."""

    # What is withheld where a model cannot stand behind it: in words, and the columns besides probabilities.
    answers: ClassVar[str] = "probabilities and calls"
    answer_columns: ClassVar[tuple[str, ...]] = ("predicted",)
    usual_cutoff: ClassVar[float | None] = None
    positive_call: ClassVar[int | None] = None  # the place in `calls` of a positive or high-risk call
    recalibration: ClassVar[type[Recalibration]] = Recalibration  # for `adapt` with labels

    @property
    def mixed_classes(self) -> Sequence[str]:
        """The names of its target's strata, if those are classes that mean the same in every cohort."""
        return ()

    @property
    def calls(self) -> Sequence[str]:
        """The names of what a sample can be called."""
        return ()

    @abstractmethod
    def predict(self, model: Any, X: Any) -> Predicted:
        """Apply a fitted estimator."""

    def decide(self, model: Any, X: Any) -> tuple[Predicted, Floats]:
        """For a plan's many fits: the scores and calls alone, and the scores on a linear scale."""
        predicted = self.predict(model, X)
        return predicted, predicted.score

    def constants(self, model: Any) -> dict[str, float]:
        """What a linear model's predictions take, besides its weights."""
        return {}

    def present(self, predicted: Predicted) -> Any:
        """What a saved model's ``predict`` returns."""
        return predicted.score if predicted.called is None else np.array(self.calls)[predicted.called]

    @abstractmethod
    def tabulate(self, predicted: Predicted, primary: str) -> dict[str, Any]:
        """The columns of ``predictions.csv`` after ``sample_id,classifier``."""

    @abstractmethod
    def read_predictions(self, rows: PredictionRows) -> Predicted:
        """The reverse of `tabulate`, which also takes the least that another program may give."""

    def vouched_for(self, predicted: Predicted) -> tuple[Predicted, list[Notice]]:
        """Another program's predictions less any part of unknown meaning, and the mend that says so."""
        return predicted, []

    def choose_cutoff(self, rule: CutoffRule, target: Any, out_of_fold: Predicted, patients: Ints) -> float:
        """The probability above which a sample is called positive. NaN if these samples cannot tell."""
        raise NotImplementedError

    def with_cutoff(self, predicted: Predicted, cutoff: float | None) -> Predicted:
        """The same predictions, called by a cut-off that `choose_cutoff` gave."""
        if cutoff is None or predicted.probability is None:
            return predicted
        return replace(predicted, called=(predicted.probability > cutoff).astype(np.intp))
