"""The stage that applies saved models."""

from dataclasses import replace

import pandas as pd

from cohortsplit.errors import InputError, Notice
from cohortsplit.readers import read_matrix
from cohortsplit.study.formats import csv_file
from cohortsplit.study.model_files import load_models
from cohortsplit.study.models import SavedModel
from cohortsplit.study.provenance import require_current
from cohortsplit.study.sides import checked_sides
from cohortsplit.study.stages import MATRIX_READING
from cohortsplit.study.workspace import Product, Workspace

COLUMNS = ("sample_id", "classifier", "probability", "predicted", "primary")


def predict(work: Workspace) -> Product:
    """Each model's probability for the test samples, or for every sample of another matrix."""
    own_models = work.settings.models is None
    if own_models:
        require_current(work, "train")
    models = load_models(work.settings.models or work.folder / "models")
    if len(models) == 1:
        models = [replace(models[0], primary=True)]
    X, covers, notes, warnings = _samples_to_predict(work, models[0])
    rows, scale_warnings = [], set()
    for model in models:
        probabilities, notice = model._apply(X)
        scale_warnings |= {notice} if notice else set()
        for sample, probability in zip(X.index, probabilities.tolist(), strict=True):
            predicted = model.positive if probability > 0.5 else model.negative
            rows.append((sample, model.name, probability, predicted, "true" if model.primary else "false"))
    primary = next((model for model in models if model.primary), None)
    record = {
        "n_samples": len(X),
        "covers": covers,
        "classifiers": [model.name for model in models],
        "primary": primary and primary.name,
        "positive": models[0].positive,
        "negative": models[0].negative,
        "n_called_positive": primary and sum(row[1] == primary.name and row[2] > 0.5 for row in rows),
        "notes": notes,
        "warnings": [*sorted(scale_warnings, key=str), *warnings],
    }
    return Product(
        record, {"predictions.csv": csv_file(COLUMNS, rows)}, follows=("train",) if own_models else ()
    )


def _samples_to_predict(
    work: Workspace, model: SavedModel
) -> tuple[pd.DataFrame, str, tuple[Notice, ...], tuple[Notice, ...]]:
    settings = work.settings
    if settings.new_expression:
        reading = {name: getattr(settings, f"new_{name}") for name in MATRIX_READING}
        matrix = read_matrix(settings.new_expression, feature_ids=list(model._features), **reading)
        return matrix.X, "new_matrix", matrix.notes, matrix.warnings
    if settings.expression is None:
        raise InputError("There is no matrix to predict from.\nGive one with --expression.")
    cohort = work.cohort()
    if sides := checked_sides(work, cohort):
        return cohort.X.loc[sides.test], "test_set", (), ()
    matrix = read_matrix(
        settings.expression, feature_ids=list(model._features), **settings.pick(MATRIX_READING)
    )
    if settings.models:
        return matrix.X, "own_matrix", (), ()
    message = (
        "The study has no split, so these are the samples that the models were fitted on. Their "
        "predictions say nothing about performance: use the cross-validated figures."
    )
    return matrix.X, "training_set", (), (Notice("predicted_training_set", message),)
