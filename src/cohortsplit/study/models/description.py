"""What ``train.json`` tells of one model."""

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.evaluation.training import Trained
from cohortsplit.outcomes.target import HeldOut
from cohortsplit.records.training import TrainedModel
from cohortsplit.results import plain
from cohortsplit.study.fitting.request import Training
from cohortsplit.study.models.saved import SavedModel
from cohortsplit.study.models.signature import direction, signature_of


def describe_model(trained: Trained, model: SavedModel, training: Training) -> TrainedModel:
    final, kind, signature = trained.model[-1], model._kind, signature_of(model)
    selected = list(final.selected_features_ or ())
    if signature is not None and signature.shape[1] == 1 and selected == list(signature.index[:-1]):
        directions: list[str] | None = [direction(weight) for weight in signature.iloc[:-1, 0]]
    else:
        directions = _directions_alone(selected, model, training)
    return TrainedModel(
        trained.cv,
        selected,
        plain(final.tuning_),
        directions,
        cutoff=kind.usual_cutoff if trained.cutoff is None else trained.cutoff,
        is_linear=signature is not None,
        own=model._own.code if model._own else None,
        out_of_fold=_mean_link(trained, model),
        pooled=trained.cv.pooled,
    )


def _directions_alone(selected: list[str], model: SavedModel, training: Training) -> list[str] | None:
    """How each gene, or the mean of each pathway's genes, goes with the outcome in the training set."""
    values, sets = (
        model._pipeline[0].transform(training.cohort.X),
        training.match.sets if training.match else {},
    )
    members = [[name] if name in values else list(sets.get(name, ())) for name in selected]
    if not (members and all(members)):  # A user's estimator may select features of its own making.
        return None
    means = np.column_stack([values[genes].to_numpy().mean(axis=1) for genes in members])
    return model._kind.directions(means, training.truth.target)


def _mean_link(trained: Trained, model: SavedModel) -> Floats:
    held = HeldOut.pooled(trained.folds)
    links = model._kind.link(held.predicted)
    return np.column_stack([np.bincount(held.rows, column) for column in links.T]) / trained.cv.n_repeats
