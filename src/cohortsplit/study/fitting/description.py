"""What ``train.json`` tells of one model."""

from dataclasses import replace

import numpy as np

from cohortsplit.arrays import Floats
from cohortsplit.evaluation.final_models import Trained
from cohortsplit.evaluation.sites import LeftOutSites
from cohortsplit.outcomes.target import HeldOut
from cohortsplit.records.training import AtSite, OverSites, TrainedModel
from cohortsplit.results import plain
from cohortsplit.study.fitting.request import Training
from cohortsplit.study.models.own import Own
from cohortsplit.study.models.saved import SavedModel
from cohortsplit.study.models.signature import direction, signature_of


def describe_model(trained: Trained, model: SavedModel, training: Training) -> TrainedModel:
    final, kind, signature = trained.model[-1], model.kind, signature_of(model)
    selected = list(final.selected_features_ or ())
    if signature is not None and signature.shape[1] == 1 and selected == list(signature.index[:-1]):
        directions: list[str] | None = [direction(weight) for weight in signature.iloc[:-1, 0]]
    elif signature is not None and signature.shape[1] == 1 and model.predictor.formula() is None:
        directions = ["up", "down"] * (len(signature) - 1)
    else:
        directions = _directions_alone(selected, model, training)
    return TrainedModel(
        trained.cv,
        selected,
        plain(final.tuning_),
        directions,
        cutoff=kind.usual_cutoff if trained.cutoff is None else trained.cutoff,
        is_linear=signature is not None,
        own=model.predictor.code if isinstance(model.predictor, Own) else None,
        out_of_fold=mean_link(trained, model),
        pooled=trained.cv.pooled,
    )


def _directions_alone(selected: list[str], model: SavedModel, training: Training) -> list[str] | None:
    """How each gene, or the mean of each pathway's genes, goes with the outcome in the training set."""
    values, sets = model.steps.transform(training.cohort.X), training.recipe.gene_sets or {}
    members = [[name] if name in values else list(sets.get(name, ())) for name in selected]
    if not (members and all(members)):  # A user's estimator may select features of its own making.
        return None
    array, place = values.to_numpy(), values.columns.get_loc
    means = np.column_stack([array[:, list(map(place, genes))].mean(axis=1) for genes in members])
    means = np.where(np.isnan(means), np.nanmean(means, axis=0), means)  # for a model that takes gaps
    return model.kind.directions(means, training.truth.target)


def mean_link(trained: Trained, model: SavedModel) -> Floats:
    """Each sample's out-of-fold `OutcomeKind.link`, averaged over the repeats."""
    held = HeldOut.pooled(trained.folds)
    links = model.kind.link(held.predicted)
    return np.column_stack([np.bincount(held.rows, column) for column in links.T]) / trained.cv.n_repeats


def with_sites(model: TrainedModel, name: str, left_out: LeftOutSites) -> TrainedModel:
    """The same record with each site's figures."""
    own = left_out.estimates[name]
    pooled = {
        key: OverSites(
            mean=one.summary,
            prediction=one.prediction,
            tau=one.tau,
            i_squared=one.i_squared,
            n_sites=one.n_pooled,
        )
        for key, one in left_out.pooled[name].items()
    }
    sites = {site: AtSite(n_samples=left_out.sizes[site], estimates=own[site]) for site in own}
    return replace(model, sites=sites, sites_pooled=pooled)
