"""A model's folder: its transforms, its estimator, its formula, and what it knows of its training set."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from cohortsplit.checks.fingerprints.record import Fingerprints
from cohortsplit.checks.shift import GeneSummary
from cohortsplit.errors import InputError, name_some
from cohortsplit.evaluation.own import OwnModel
from cohortsplit.models.catalogue import family
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import KINDS
from cohortsplit.parallel import map_on_started
from cohortsplit.preprocess.transformer import ExpressionTransformer
from cohortsplit.records.base import from_plain, stored_kind
from cohortsplit.records.scoring import LockedCutoff
from cohortsplit.records.training import TrainRecord
from cohortsplit.study.fitting.estimators import COMBINED, by_name
from cohortsplit.study.fitting.request import Training, cutoff_rule
from cohortsplit.study.models.combined import COMBINED_RECORD, load_combined
from cohortsplit.study.models.private import FINGERPRINTS, divided_files, made_whole
from cohortsplit.study.models.saved import OwnSource, SavedModel
from cohortsplit.study.models.scale import TrainingScale
from cohortsplit.study.models.signature import signature_file, signature_of, worked_formula
from cohortsplit.study.models.storage import (
    ARRAYS,
    as_damage,
    put_together,
    take_apart,
    unpacked,
)
from cohortsplit.study.store.formats import Stored, digest

_RECORD = "model.json"
N_CHECKED = 20  # training samples on which a refitted estimator must repeat its predictions


def saved_models(
    pipelines: Mapping[str, Pipeline], cutoffs: Mapping[str, float | None], training: Training, primary: str
) -> dict[str, SavedModel]:
    """The fitted pipelines as they will be stored. All have the same fitted transforms."""
    cohort, settings, kind = training.cohort, training.settings, training.truth.kind
    X, transformer = cohort.X, pipelines[primary][0]
    scale, transformed = (
        TrainingScale.measure(X, transformer, training.truth.target.strata),
        transformer.transform(X),
    )
    sources, code = by_name(settings.estimator), by_name(settings.estimator_code)
    # A digest of the samples themselves would confirm a guess of them. This one adds nothing to the model.
    models, same_training = {}, digest(scale.genes.mean.tobytes() + scale.genes.sd.tobytes())[:16]
    panels = [X.columns[pipeline[-1].support_] for pipeline in pipelines.values()]
    prints = Fingerprints.of_each(X, cohort.groups, panels)
    for (name, pipeline), fingerprints in zip(pipelines.items(), prints, strict=True):
        panel, cutoff, own = pipeline[-1].support_, cutoffs[name], None
        if name in training.own:
            links = kind.link(kind.predict(pipeline[-1], transformed.iloc[:N_CHECKED]))
            own = OwnSource(
                sources[name], code[name], settings.seed, settings.max_genes, links, training_digest(X)
            )
        models[name] = SavedModel(
            *(name, name == primary, len(X), kind, pipeline, X.columns, scale),
            _summary=GeneSummary.of(np.asarray(transformed)[:, panel]),
            _fingerprints=fingerprints,
            _training=same_training,
            _outcome=cohort.outcome,
            _group=cohort.group,
            _cutoff=None if cutoff is None else LockedCutoff(str(cutoff_rule(settings)), cutoff),
            _own=own,
        )
    return models


def training_digest(X: pd.DataFrame) -> str:
    """Equal for the same samples with the same values."""
    return digest(np.ascontiguousarray(X).tobytes() + json.dumps(list(X.index)).encode())[:16]


def model_files(models: Mapping[str, SavedModel], folder: str) -> dict[str, bytes]:
    """Every model's files, by their names under ``folder`` and ``private/folder``."""
    each = map_on_started(lambda name: _files(models[name], f"{folder}/{name}"), list(models), threads=True)
    return {path: content for files in each for path, content in files.items()}


def _files(model: SavedModel, folder: str) -> dict[str, bytes]:
    assert model._summary
    arrays: dict[str, Any] = {
        **model._scale.arrays(),
        "panel.mean": model._summary.mean,
        "panel.sd": model._summary.sd,
    }
    steps = model._pipeline.steps[: 1 if model._own else 2]
    record = {
        "classifier": model.name,
        **model._kind.to_dict(),
        "outcome": model._outcome,
        "group": model._group,
        "primary": model.primary,
        "n_train": model.n_train,
        "training": model._training,
        "cutoff": model._cutoff,
        "own": model._own,
        "scale": model._scale.limits,
        "fitted_classes": getattr(model._pipeline[-1], "classes_", None),
        **{step: take_apart(estimator, step, arrays) for step, estimator in steps},
        "features": list(model._features),
    }
    files, signature = divided_files(model, record, arrays, folder, _RECORD), signature_of(model)
    return files if signature is None else files | {f"{folder}/signature.csv": signature_file(signature)}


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
    if (combined := load_combined(folder := Path(path).expanduser(), _load)) is not None:
        return combined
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
    if (path / COMBINED_RECORD).is_file():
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
    return sorted(models, key=lambda m: [*family(m._kind).models, m.name].index(m.name))


def on_training_mean(record: TrainRecord, study: Path) -> TrainRecord:
    """The record with its formula worked anew from the model, if format 2 worked it on a patient."""
    if record.formula and record.formula.sample is not None:
        with suppress(InputError):
            return replace(record, formula=worked_formula(_load(study / "models" / record.formula.model)))
    return record


def _load(folder: Path, studies: Sequence[Path] = ()) -> SavedModel:
    record, arrays = made_whole(*unpacked(folder, _RECORD), [folder.resolve().parent.parent, *studies])
    kind = stored_kind(record) if record.get("kind") in KINDS else None
    if kind is None or not (record.get("own") or record["classifier"] in family(kind).models):
        raise InputError(
            f"The model in {folder} is a '{record['classifier']}', which this release does not know.\n"
            "Upgrade cohortsplit to open it."
        )
    with as_damage(folder):
        return _rebuild(record, kind, arrays, folder)


def _rebuild(record: Stored, kind: OutcomeKind, arrays: dict[str, Any], folder: Path) -> SavedModel:
    features, own, cutoff = record["features"], record.get("own"), record.get("cutoff")
    if own:
        estimator = OwnModel()
        estimator.support_ = np.arange(len(features))
    else:
        made = family(kind).models[record["classifier"]].estimator
        whole = all(f"classify.{name}" in arrays for name in made()._private)
        estimator = put_together(made, "classify", record, arrays, features, whole=whole)
    transformer = put_together(ExpressionTransformer, "transform", record, arrays, features)
    pipeline = Pipeline([("transform", transformer), ("classify", estimator)])
    scale = TrainingScale.restored(arrays, record["scale"], record["n_train"])
    prints = {key.removeprefix(FINGERPRINTS): a for key, a in arrays.items() if key.startswith(FINGERPRINTS)}
    return SavedModel(
        record["classifier"],
        record["primary"],
        record["n_train"],
        kind,
        pipeline,
        _features=pd.Index(features),
        _scale=scale,
        _summary=_panel_summary(pipeline, scale, arrays, record["n_train"]),
        _fingerprints=Fingerprints.from_arrays(prints) if prints else None,
        _folder=folder.resolve(),
        _training=record.get("training"),
        _outcome=record.get("outcome"),
        _group=record.get("group"),
        _cutoff=cutoff and from_plain(cutoff, LockedCutoff),
        _own=own and from_plain(own, OwnSource),
    )


def _panel_summary(
    pipeline: Pipeline, scale: TrainingScale, arrays: Stored, n_train: int
) -> GeneSummary | None:
    """Format 1 has only the scale, which serves unless it was measured before a transform."""
    transformer, panel = pipeline[0], pipeline[-1].support_
    if "panel.mean" in arrays:
        mean, sd = (arrays[f"panel.{name}"].reshape(panel.shape) for name in ("mean", "sd"))
        return GeneSummary(mean, sd, n_train)
    if transformer.needs_all_genes or (transformer.method == "none" and transformer.floor is None):
        return GeneSummary(scale.genes.mean[panel], scale.genes.sd[panel], n_train)
    return None
