"""A study's final model, beside the fits on its training set."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from cohortsplit.errors import InputError, Notice
from cohortsplit.study.models.saved import SavedModel
from cohortsplit.study.predicting.applying import read_models
from cohortsplit.study.stages import stage_named
from cohortsplit.study.store.provenance import status
from cohortsplit.study.workspace import Workspace

FOLDER = "final-models"


def has_final_model(study: Workspace) -> bool:
    """Whether the study hands one over. An earlier release's refit is used only where it is named."""
    record = status(study, stage_named("refit")).current
    return record is not None and record.expected is not None


def final_model_hash(study: Workspace) -> str | None:
    """What tells one final model from another."""
    return study.sha256(sorted((study.folder / FOLDER).glob("*/model.json")))


def with_final_model(models: Sequence[SavedModel], study: Workspace) -> list[SavedModel]:
    """The same models, with the final one as the primary in place of its fit on the training set.

    If a class was only in the test set, the others lack it, and cannot be scored beside the final one.
    """
    (final,) = read_models(replace(study.changed(models=study.folder / FOLDER), expected={}))
    by_name = {
        model.name: replace(model, primary=False) for model in models if model.classes == final.classes
    }
    return list((by_name | {final.name: final}).values())


def passed_over(models: Sequence[SavedModel]) -> list[Notice]:
    """A note if one of these is a fit on the training set, and its study has refitted it on all samples."""
    for model in models:
        folder = model.trained_on.folder
        if not (
            folder and folder.parent.name == "models" and (folder.parents[1] / FOLDER / model.name).is_dir()
        ):
            continue
        with suppress(InputError):
            if has_final_model(Workspace.open(folder.parents[1])):
                message = (
                    f"This is {model.name} as fitted on the {model.n_train:,} training samples. For the "
                    f"final model, which was fitted on all samples, name the study's {FOLDER}/ with --models."
                )
                return [Notice("not_the_final_model", message)]
    return []
