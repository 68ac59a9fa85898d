"""A model's folder: its steps, its predictor, its formula, and what it knows of its training set."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from cohortsplit.checks.fingerprints.record import Fingerprints
from cohortsplit.checks.patients import known_patients
from cohortsplit.checks.shift import GeneSummary
from cohortsplit.data.expression import Expression
from cohortsplit.errors import InputError, name_some
from cohortsplit.evaluation.final_models import Fitted
from cohortsplit.models.catalogue import family
from cohortsplit.models.predictor import BuiltIn, Predictor, from_tagged, predictor_of, tagged_state
from cohortsplit.outcomes.kinds import KINDS
from cohortsplit.parallel import map_on_started
from cohortsplit.preprocess.registry import STEPS
from cohortsplit.preprocess.soft_log import SoftLog
from cohortsplit.preprocess.transformer import Preprocessor
from cohortsplit.records.base import from_plain, stored_kind
from cohortsplit.records.scoring import Adaptation, LockedCutoff
from cohortsplit.records.training import TrainRecord
from cohortsplit.saved_state import UnknownTagError, registered, restored, state_of
from cohortsplit.study.adapting.adapted import Adapted
from cohortsplit.study.adapting.class_mix import TrainingClasses
from cohortsplit.study.adapting.lab_steps import looks_unlogged
from cohortsplit.study.fitting.estimators import COMBINED
from cohortsplit.study.fitting.request import Training
from cohortsplit.study.models.combined import Combined, CombinedModel, Regression
from cohortsplit.study.models.older_formats import upgraded_model
from cohortsplit.study.models.own import Own
from cohortsplit.study.models.saved import SavedModel, TrainedOn
from cohortsplit.study.models.scale import TrainingScale
from cohortsplit.study.models.signature import signature_file, signature_of, worked_formula
from cohortsplit.study.models.storage import ARRAYS, as_damage, read_state, state_files
from cohortsplit.study.store.formats import digest

PREDICTORS: dict[str, type[Predictor]] = {made.tag: made for made in (BuiltIn, Own, Combined, Adapted)}

_PRINTS = ("fingerprints", "reference")
_RECORD, _COMBINED_RECORD = "model.json", "combined.json"


def saved_models(fitted: Mapping[str, Fitted], training: Training, primary: str) -> dict[str, SavedModel]:
    """The fitted pipelines as they will be stored. Those on the order of genes have fewer steps."""
    order_only = [name for name, one in fitted.items() if _ignores_units(one.model)]
    parts = {True: order_only, False: [name for name in fitted if name not in order_only]}
    models: dict[str, SavedModel] = {}
    for on_ranks, names in parts.items():
        if names:
            models |= _with_same_steps({name: fitted[name] for name in names}, training, primary, on_ranks)
    return {name: models[name] for name in fitted}


def _ignores_units(pipeline: Any) -> bool:
    return bool(getattr(pipeline[-1], "reads_order", False) and pipeline[0].ignores_units)


def _with_same_steps(
    fitted: Mapping[str, Fitted], training: Training, primary: str, on_ranks: bool
) -> dict[str, SavedModel]:
    cohort, settings, kind = training.cohort, training.settings, training.truth.kind
    X, steps = cohort.X, next(iter(fitted.values())).model[0]
    values = steps.transform(X)
    scale = TrainingScale.measure(
        (values if steps.normalises else X).to_numpy(float), training.truth.target.strata, on_ranks=on_ranks
    )
    # A digest of the samples themselves would confirm a guess of them. This one adds nothing to the model.
    same_training = digest(scale.genes.mean.tobytes() + scale.genes.sd.tobytes())[:16]
    predictors = {
        name: Own.of(name, one.model[-1], X, values, kind, settings)
        if name in training.own
        else predictor_of(name, one.model[-1])
        for name, one in fitted.items()
    }
    panels = [X.columns[X.columns.isin(predictor.genes)] for predictor in predictors.values()]
    classes = _classes(values, training, scale, is_of_values=steps.normalises or not steps.steps_)
    models = {}
    for name, panel, prints in zip(
        fitted, panels, Fingerprints.of_each(X, known_patients(cohort), panels), strict=True
    ):
        summary, cutoff = GeneSummary.of(values.to_numpy()[:, X.columns.isin(panel)]), fitted[name].cutoff
        known = TrainedOn(
            len(X),
            X.columns,
            scale,
            summary,
            prints,
            same_training,
            cohort.outcome,
            cohort.group,
            classes=classes,
        )
        locked = None if cutoff is None else LockedCutoff(str(training.recipe.cutoff), cutoff)
        models[name] = SavedModel(name, name == primary, kind, steps, predictors[name], locked, known)
    return models


def _classes(
    values: pd.DataFrame, training: Training, scale: TrainingScale, *, is_of_values: bool
) -> TrainingClasses:
    """Of the training matrix after the steps, which ``scale`` may already summarise."""
    array, truth = values.to_numpy(float), training.truth
    if scale.on_ranks and looks_unlogged(GeneSummary.of(array)):
        array = SoftLog().transform(Expression(array), None)
    if scale.on_ranks or not is_of_values:
        scale = TrainingScale.measure(array, truth.target.strata)
    return TrainingClasses.measure(scale.genes, array, truth.target.strata, truth.patients)


def model_files(models: Mapping[str, SavedModel], folder: str) -> dict[str, bytes]:
    """Every model's files, by their names under ``folder`` and ``private/folder``."""
    each = map_on_started(lambda name: _files(models[name], f"{folder}/{name}"), list(models), threads=True)
    return {path: content for files in each for path, content in files.items()}


def _files(model: SavedModel, folder: str) -> dict[str, bytes]:
    kind, known = model.kind, model.trained_on
    assert known.panel
    shared = {
        "classifier": model.name,
        **kind.for_sharing().to_dict(),
        "outcome": known.outcome,
        "group": known.group,
        "primary": model.primary,
        "n_train": known.n_samples,
        "training": known.digest,
        "scale": known.scale.state(),
        "panel": {"mean": known.panel.mean, "sd": known.panel.sd},
        "steps": [{"step_type": step.tag, **state_of(step)} for step in model.steps.steps_],
        "predictor": tagged_state(model.predictor.for_sharing(kind)),
        "cutoff": model.locked,
        "strata": known.classes and known.classes.state(),
        "adaptation": model.adaptation,
        "features": list(known.features),
    }
    private = {"predictor": tagged_state(model.predictor)}
    private |= {name: prints.arrays() for name in _PRINTS if (prints := getattr(known, name))}
    files, signature = state_files(shared, folder, _RECORD, kind.to_dict() | private), signature_of(model)
    return files if signature is None else files | {f"{folder}/signature.csv": signature_file(signature)}


def _load(folder: Path, studies: Sequence[Path] = ()) -> SavedModel:
    """The reverse of `_files`."""
    stored = read_state(folder, _RECORD, [folder.resolve().parent.parent, *studies])
    with as_damage(folder):
        if stored.get("kind") not in KINDS or (kind := stored_kind(stored)) is None:
            raise UnknownTagError(stored["classifier"])
        state = upgraded_model(stored)
        features, n_train, cutoff = state["features"], state["n_train"], state.get("cutoff")
        steps = [restored(registered(STEPS, step["step_type"]), step, features) for step in state["steps"]]
        adaptation = state.get("adaptation") and from_plain(state["adaptation"], Adaptation)
        n_summarised = adaptation.n_reference if adaptation else n_train
        prints, reference = (
            Fingerprints.from_arrays(state[name]) if name in state else None for name in _PRINTS
        )
        known = TrainedOn(
            n_train,
            pd.Index(features),
            TrainingScale.restored(state["scale"], n_summarised),
            GeneSummary(**state["panel"], n=n_summarised) if "panel" in state else None,
            prints,
            state.get("training"),
            state.get("outcome"),
            state.get("group"),
            folder.resolve(),
            TrainingClasses.restored(state["strata"], n_train) if state.get("strata") else None,
            reference,
            adaptation,
        )
        return SavedModel(
            state["classifier"],
            state["primary"],
            kind,
            Preprocessor.of_fitted(steps, features),
            from_tagged(state["predictor"], PREDICTORS, kind, features),
            cutoff and from_plain(cutoff, LockedCutoff),
            known,
        )


def combined_files(regression: Regression, genes: SavedModel, folder: str) -> dict[str, bytes]:
    """The combined model's files, which name the gene model's folder beside them in place of a copy."""
    predictor = tagged_state(Combined(genes.predictor, regression).for_sharing(genes.kind))
    del predictor["gene_model"]
    state = {"genes": genes.name, "training": genes.trained_on.digest, "predictor": predictor}
    return state_files(state, f"{folder}/{COMBINED}", _COMBINED_RECORD)


def load_combined(folder: Path, model_named: Callable[[str], SavedModel]) -> CombinedModel:
    """The reverse of `combined_files`."""
    state = read_state(folder, _COMBINED_RECORD)
    genes = model_named(Path(state["genes"]).name)
    with as_damage(folder):
        if genes.trained_on.digest != state["training"]:
            raise ValueError(f"the model {genes.name} beside it is of another training set")
        predictor = {**upgraded_model(state)["predictor"], "gene_model": genes.predictor}
        return CombinedModel.of(genes, from_tagged(predictor, PREDICTORS, genes.kind, ()))


def load_model(path: str | PathLike[str]) -> Any:
    """Open a saved model.

    Parameters
    ----------
    path : path
        One model's folder, such as ``study/models/nsc``. ``study/models`` gives the primary model.

    Returns
    -------
    SavedModel
        With ``predict_proba(X)``, ``predict(X)`` and ``genes``. The methods of ``study/models/combined``
        also take the sample sheet: ``predict_proba(X, samples)``.

    Examples
    --------
    >>> model = cs.load_model("study/models/nsc")  # doctest: +SKIP
    >>> model.predict_proba(new_patients)[:, 1]  # doctest: +SKIP
    """
    if ((folder := Path(path).expanduser()) / _COMBINED_RECORD).is_file():
        return load_combined(folder, lambda name: _load(folder.parent / name))
    models = load_models(folder)
    if len(chosen := [model for model in models if model.primary or len(models) == 1]) != 1:
        raise InputError(
            f"{path} holds several models, and not exactly one is primary.\n"
            f"Name the folder of one: {name_some((model.name for model in models), limit=7)}."
        )
    return chosen[0]


def load_models(path: Path, studies: Sequence[Path] = ()) -> list[SavedModel]:
    """Every model in a model's folder, a folder of those, or a study.

    Their private parts are looked for in the study around them, and in ``studies``.
    """
    if (path / "models").is_dir():
        path = path / "models"
    if (path / _COMBINED_RECORD).is_file():
        raise InputError(
            f"{path} is the combined model, which builds on another.\nName {path.parent} with --models, and "
            "the samples' clinical columns with --clinical-sheet."
        )
    found = {
        file.parent for name in (_RECORD, ARRAYS) for file in (*path.glob(name), *path.glob(f"*/{name}"))
    }
    if not (folders := sorted(folder for folder in found if folder != path / COMBINED)):
        raise InputError(
            f"There is no saved model in {path}.\n"
            "Run `cohortsplit train` first, or name a models folder with --models."
        )
    models = [_load(folder, studies) for folder in folders]
    return sorted(models, key=lambda m: [*family(m.kind).models, m.name].index(m.name))


def on_training_mean(record: TrainRecord, study: Path) -> TrainRecord:
    """The record with its formula worked anew from the model, if format 2 worked it on a patient."""
    if record.formula and record.formula.sample is not None:
        with suppress(InputError):
            return replace(record, formula=worked_formula(_load(study / "models" / record.formula.model)))
    return record
