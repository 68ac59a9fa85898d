"""The middle of a fitted model: from prepared values to predictions. One predictor may hold others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import pandas as pd

from cohortsplit.arrays import Floats
from cohortsplit.models.catalogue import family
from cohortsplit.models.classification.base import Classifier
from cohortsplit.models.estimator import LinearModel
from cohortsplit.models.pairs import PairVotes
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.target import Predicted
from cohortsplit.preprocess.step import Sheet
from cohortsplit.saved_state import State, registered, restored, state_of

TAG = "predictor_type"


@dataclass(frozen=True, eq=False)
class Predictor:
    """A frozen dataclass, saved as its ``tag`` and its fields: what JSON holds, arrays, and predictors.

    The genes, columns and private parts of those that it holds are its own, unless it says otherwise.
    """

    tag: ClassVar[str]
    not_adaptable: ClassVar[str] = ""  # why `adapt` cannot carry it to another lab, and what to do

    def predict(self, X: pd.DataFrame, samples: Sheet, kind: OutcomeKind) -> Predicted:
        """``X`` has at least its `genes`, after the model's steps. ``samples`` is a sheet, indexed by id."""
        raise NotImplementedError

    def ranking(self, X: pd.DataFrame, predicted: Predicted, kind: OutcomeKind) -> Floats:
        """What is given where probabilities are withheld: the score, or if that is one, its log odds."""
        if predicted.score is not predicted.probability:
            return predicted.score
        return kind.link(predicted).reshape(predicted.score.shape)

    @property
    def genes(self) -> list[str]:
        return list(dict.fromkeys(gene for part in self._parts for gene in part.genes))

    @property
    def lacks(self) -> str | None:
        """Why it cannot predict, and what to do, if it cannot."""
        return next((part.lacks for part in self._parts if part.lacks), None)

    def formula(self) -> pd.DataFrame | None:
        """Its weights as `LinearModel.signature` gives them, if it is linear."""
        return None

    def rules(self) -> pd.DataFrame | None:
        """Its weights as `PairVotes.signature` gives them, if it is a vote of rules."""
        return None

    def vouches_for(self, X: pd.DataFrame) -> bool:
        """Whether its scores of these samples show that it still works, though their genes are shifted."""
        return False

    def constants(self, kind: OutcomeKind) -> dict[str, float]:
        """What its formula takes, besides the weights."""
        return {}

    def for_sharing(self, kind: OutcomeKind) -> Self:
        """The predictor without anything of single patients."""
        return replace(self, **_each_held(vars(self), Predictor, lambda part: part.for_sharing(kind)))

    def state(self) -> State:
        return dict(vars(self))

    @classmethod
    def restore(cls, state: State, kind: OutcomeKind, features: Sequence[str]) -> Self:
        """The reverse of `state`. ``features`` are the training genes."""
        return cls(**state)

    @property
    def _parts(self) -> list["Predictor"]:
        parts: list[Predictor] = []
        _each_held(vars(self), Predictor, parts.append)
        return parts


@dataclass(frozen=True, eq=False)
class BuiltIn(Predictor):
    """A fitted estimator of the catalogue."""

    tag = "built_in"

    name: str
    estimator: Any

    def predict(self, X: pd.DataFrame, samples: Sheet, kind: OutcomeKind) -> Predicted:
        return kind.predict(self.estimator, X)

    def ranking(self, X: pd.DataFrame, predicted: Predicted, kind: OutcomeKind) -> Floats:
        """Under a shift probabilities can all round to 1, and the log odds behind them keep the order."""
        if isinstance(self.estimator, Classifier):
            return self.estimator._log_odds(self.estimator.decision_function(X))
        return super().ranking(X, predicted, kind)

    @property
    def genes(self) -> list[str]:
        return list(self.estimator.feature_names_in_[self.estimator.support_])

    @property
    def lacks(self) -> str | None:
        if all(hasattr(self.estimator, name) for name in self.estimator._private):
            return None
        return (
            f"The {self.name} model is made of its training samples, which stay in its study's private/ "
            "folder, and that is not at hand.\nUse it inside its study, or name another model's folder. "
            "Those who may see the patients can be sent private/ too, to lie beside the models' folder."
        )

    def formula(self) -> pd.DataFrame | None:
        is_linear = isinstance(self.estimator, LinearModel) and self.rules() is None
        return self.estimator.signature() if is_linear else None

    def rules(self) -> pd.DataFrame | None:
        return self.estimator.signature() if isinstance(self.estimator, PairVotes) else None

    def vouches_for(self, X: pd.DataFrame) -> bool:
        return isinstance(self.estimator, PairVotes) and self.estimator._still_divides(X)

    def constants(self, kind: OutcomeKind) -> dict[str, float]:
        return kind.constants(self.estimator)

    def for_sharing(self, kind: OutcomeKind) -> Self:
        return replace(self, estimator=self.estimator._for_sharing(kind))

    def state(self) -> State:
        return {"name": self.name, **state_of(self.estimator)}

    @classmethod
    def restore(cls, state: State, kind: OutcomeKind, features: Sequence[str]) -> Self:
        entry = registered(family(kind).models, state["name"])
        return cls(state["name"], restored(entry.estimator, state, features))


def predictor_of(name: str, estimator: Any) -> Predictor:
    """A fitted estimator of the catalogue as it is saved: itself, unless it has ``as_predictor``."""
    return estimator.as_predictor() if hasattr(estimator, "as_predictor") else BuiltIn(name, estimator)


def tagged_state(predictor: Predictor) -> State:
    """Its state under its tag, and so for those that it holds."""
    return {TAG: predictor.tag, **_each_held(predictor.state(), Predictor, tagged_state)}


def from_tagged(
    state: State, registry: Mapping[str, type[Predictor]], kind: OutcomeKind, features: Sequence[str]
) -> Any:
    """The reverse of `tagged_state`. What has no tag is left as it is."""
    if TAG not in state:
        return state
    own = _each_held(state, dict, lambda held: from_tagged(held, registry, kind, features))
    return registered(registry, own.pop(TAG)).restore(own, kind, features)


def _each_held(fields: State, held: type, change: Callable[[Any], Any]) -> State:
    """The fields, with each value of that type changed, also in a list."""

    def changed(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [changed(item) for item in value]
        return change(value) if isinstance(value, held) else value

    return {name: changed(value) for name, value in fields.items()}
