"""Fit a user's estimator again, since storing it would take a pickle."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from cohortsplit.errors import InputError
from cohortsplit.evaluation.own import OwnModel, describe
from cohortsplit.evaluation.training import capped
from cohortsplit.models.catalogue import family
from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.study.models.files import N_CHECKED, training_digest
from cohortsplit.study.models.saved import SavedModel
from cohortsplit.study.sides import checked_sides
from cohortsplit.study.store.settings_file import NAME
from cohortsplit.study.workspace import Workspace

_SAME_LINK = 1e-4


def refitted(model: SavedModel, estimator: Any, work: Workspace) -> SavedModel:
    """The model as `train` made it, from the same samples and seed, or an error if it comes out otherwise."""
    own, kind = model._own, model._kind
    assert own and model._folder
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
    home = model._folder.parent.parent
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
    X = cohort.X.reindex(columns=model._features)
    if training_digest(X) != (own.training or model._training):
        raise InputError(
            f"The estimator '{model.name}' is refitted from the inputs of {home}, and those have changed.\n"
            "Restore them, or train again with --force."
        )
    truth, transformer = truth_of(X, cohort.y, cohort.groups, kind), model._pipeline[0]
    values = transformer.transform(X)
    fitted = OwnModel(family(kind).adapt(capped(estimator, own.max_genes)), own.seed)
    fitted.fit(values, truth.target.for_fit(), truth.groups)
    links = kind.link(kind.predict(fitted, values.iloc[:N_CHECKED]))
    if not np.allclose(links, own.first_links, rtol=_SAME_LINK, atol=_SAME_LINK):
        raise InputError(
            f"Refitted, the estimator '{model.name}' is not the model that was trained: its code or a "
            "library has changed, or it draws random numbers without a random_state.\nMend that, and train "
            "again with --force."
        )
    return replace(model, _pipeline=Pipeline([("transform", transformer), ("classify", fitted)]))
