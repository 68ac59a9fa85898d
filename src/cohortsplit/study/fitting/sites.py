"""``--site``: its column, and what leaving out each site adds to the models' records."""

from collections.abc import Mapping
from dataclasses import replace

from cohortsplit.errors import Notice
from cohortsplit.evaluation.sites import LeftOutSites, leave_sites_out
from cohortsplit.readers import find_column
from cohortsplit.records.training import AtSite, OverSites, TrainedModel
from cohortsplit.study.fitting.request import Training


def site_column(training: Training) -> str | None:
    site = training.settings.site
    return None if site is None else find_column(training.cohort.samples, site, option="--site")


def with_sites(
    models: Mapping[str, TrainedModel], training: Training
) -> tuple[dict[str, TrainedModel], list[Notice]]:
    """The same records with each site's figures, if sites were asked for, and the warnings."""
    if (site := site_column(training)) is None:
        return dict(models), []
    cohort = training.cohort
    left_out = leave_sites_out(cohort.X, cohort.y, list(models), cohort.samples[site], **training.options)
    return {name: _with_sites(model, name, left_out) for name, model in models.items()}, left_out.warnings


def _with_sites(model: TrainedModel, name: str, left_out: LeftOutSites) -> TrainedModel:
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
