"""The user's own estimator as a predictor. It is fitted again, since storing it would take a pickle."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats
from cohortsplit.errors import InputError
from cohortsplit.evaluation.recipe import Recipe
from cohortsplit.models.predictor import Predictor
from cohortsplit.options.settings import Settings
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.outcomes.target import Predicted
from cohortsplit.preprocess.step import Sheet
from cohortsplit.preprocess.transformer import Preprocessor
from cohortsplit.saved_state import State
from cohortsplit.study.fitting.estimators import by_name, describe, how_to_give
from cohortsplit.study.models.saved import SavedModel
from cohortsplit.study.sides import checked_sides
from cohortsplit.study.store.formats import digest
from cohortsplit.study.store.settings_file import NAME
from cohortsplit.study.workspace import Workspace

_N_CHECKED, _SAME_LINK = 20, 1e-4


@dataclass(frozen=True, eq=False)
class Own(Predictor):
    """How to make the estimator again, and its `OutcomeKind.link` for the first training samples.

    ``training`` is the digest of all of them. New data need every gene, whichever it selects.
    """

    tag = "own"
    not_adaptable = (
        "A user's own estimator is never stored, so it cannot be adapted.\nName another model's folder."
    )

    name: str
    source: str
    code: str
    seed: int
    max_genes: int | None
    first_links: Floats
    training: str | None = None
    features: Sequence[str] = ()
    estimator: Any = None

    @classmethod
    def of(
        cls,
        name: str,
        fitted: Any,
        X: pd.DataFrame,
        values: pd.DataFrame,
        kind: OutcomeKind,
        settings: Settings,
    ) -> Self:
        """``values`` are the training matrix ``X`` after the steps."""
        source, code = by_name(settings.estimator)[name], by_name(settings.estimator_code)[name]
        checks = _first_links(fitted, values, kind), _digest(X)
        return cls(name, source, code, settings.seed, settings.max_genes, *checks, list(X.columns), fitted)

    def predict(self, X: pd.DataFrame, samples: Sheet, kind: OutcomeKind) -> Predicted:
        return kind.predict(self.estimator, X)

    @property
    def genes(self) -> list[str]:
        return list(self.features)

    @property
    def lacks(self) -> str | None:
        if self.estimator is not None:
            return None
        return (
            f"The model '{self.name}' is the user's own estimator, which is never stored. It is refitted "
            f"from the study's training samples when it is to predict.\nTo `cohortsplit predict` or "
            f"`validate`, {how_to_give(self.name, self.source)}."
        )

    def for_sharing(self, kind: OutcomeKind) -> Self:
        file_name = re.split(r"[/\\]", self.source)[-1]
        return replace(self, source=file_name, code="", first_links=np.empty(0), training=None)

    def state(self) -> State:
        return {name: value for name, value in vars(self).items() if name not in ("features", "estimator")}

    @classmethod
    def restore(cls, state: State, kind: OutcomeKind, features: Sequence[str]) -> Self:
        return cls(**state, features=features)


def refitted(model: SavedModel, estimator: Any, work: Workspace) -> SavedModel:
    """The model as `train` made it, from the same samples and seed, or an error if it comes out otherwise."""
    own, kind, trained_on = model.predictor, model.kind, model.trained_on
    assert isinstance(own, Own) and trained_on.folder
    if not own.code:
        raise InputError(
            f"The estimator '{model.name}' is refitted from its study's inputs and private/ folder, which "
            "are not at hand.\nName the models folder inside the study with --models."
        )
    if (code := describe(estimator)) != own.code:
        raise InputError(
            f"The estimator '{model.name}' is now {code}, but the one that was trained is {own.code}.\n"
            "Give that one, or train again with --force."
        )
    home = trained_on.folder.parent.parent
    is_here = home == work.folder.resolve() and not work.settings.models
    if not (is_here or (home / NAME).is_file()):
        raise InputError(
            f"The estimator '{model.name}' is refitted from its study's inputs, and {home} holds no study.\n"
            "Name the models folder inside the study with --models."
        )
    study = replace(work, expected={}) if is_here else Workspace.open(home)
    cohort = study.cohort()
    if sides := checked_sides(study, cohort):
        cohort = cohort.subset(
            sides.train if len(sides.train) == model.n_train else [*sides.train, *sides.test]
        )
    X = cohort.X.reindex(columns=trained_on.features)
    if _digest(X) != (own.training or trained_on.digest):
        raise InputError(
            f"The estimator '{model.name}' is refitted from the inputs of {home}, and those have changed.\n"
            "Restore them, or train again with --force."
        )
    truth = truth_of(X, cohort.y, cohort.groups, kind)
    values = model.steps.transform_genes(X, np.arange(X.shape[1]), cohort.samples)
    fitted = Recipe(max_genes=own.max_genes, own={own.name: estimator}).estimator(own.name, kind)
    y, learned_from = truth.target.for_fit_within(truth.within(cohort.batches).batches), values
    if model.steps.corrects_batches:
        learned_from = Preprocessor(model.steps.steps_, cohort.samples, kind).fit_transform(X, y)
    fitted.set_params(random_state=own.seed).fit(learned_from, y, truth.groups)
    if not np.allclose(_first_links(fitted, values, kind), own.first_links, rtol=_SAME_LINK, atol=_SAME_LINK):
        raise InputError(
            f"Refitted, the estimator '{model.name}' is not the model that was trained: its code or a "
            "library has changed, or it draws random numbers without a random_state.\nMend that, and train "
            "again with --force."
        )
    return replace(model, predictor=replace(own, estimator=fitted))


def _first_links(fitted: Any, values: pd.DataFrame, kind: OutcomeKind) -> Floats:
    return kind.link(kind.predict(fitted, values.iloc[:_N_CHECKED]))


def _digest(X: pd.DataFrame) -> str:
    """Equal for the same samples with the same values."""
    return digest(np.ascontiguousarray(X).tobytes() + json.dumps(list(X.index)).encode())[:16]
