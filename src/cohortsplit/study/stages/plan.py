"""The best training size for the samples that will be split."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import InputError, Notice
from cohortsplit.evaluation.recipe import capped
from cohortsplit.models.catalogue import CLASSIFIERS, family, find_entry
from cohortsplit.options.settings import Settings
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.planning import plan_split, planning_classifier
from cohortsplit.planning.resampled.inputs import nearest_fast
from cohortsplit.planning.resampled.learners import BLENDS
from cohortsplit.records.looks import Look
from cohortsplit.records.planning import PlanRecord
from cohortsplit.report.blocks import Lines
from cohortsplit.report.sections.planning import plan_lines
from cohortsplit.study.fitting.estimators import by_name
from cohortsplit.study.fitting.request import (
    BEST,
    fixed_primary,
    matched_gene_sets,
    new_transformer,
    own_estimators,
)
from cohortsplit.study.stages.split import samples_to_split
from cohortsplit.study.stages.stage import Product, Stage
from cohortsplit.study.workspace import Workspace

# These choose the model to plan for. A finished plan stands when they change, and so does its test set.
OF_THE_PRIMARY = ("primary", "classifier", "max_genes")
_AFTER_THE_SPLIT = Notice(
    "planned_after_split",
    "This reads every sample's label, and the study already has a test set, so it counts as a look at it.",
)


class Plan(Stage[PlanRecord]):
    record_type = PlanRecord
    outlasts = OF_THE_PRIMARY

    def make(self, work: Workspace) -> Product[PlanRecord]:
        settings, (whole, kind) = work.settings, work.modelled_cohort()
        cohort = samples_to_split(work, whole)
        asked, metric = settings.plan_classifier, settings.metric or kind.headline.key
        if settings.variance == "bootstrap":  # the paper's method, with its classifier and its metric
            asked, metric = asked or family(kind).planned, settings.metric or kind.planned[0].key
        models, arguments = planning_arguments(work, cohort, kind, asked)
        result = plan_split(**arguments, metric=metric, **settings.pick(("n_splits", "variance", "df")))
        looks, warnings = reading_every_label(work, self.name, cohort)
        counts = by_own_names(result.test_counts, cohort, kind)
        record = PlanRecord(
            result=replace(result, test_counts=counts),
            kind=kind,
            **models,
            batch=cohort.batch,
            legend=tuple(counts),
            warnings=(*result.warnings, *warnings),
        )
        return Product(record, looks=looks)

    def is_wanted(self, settings: Settings) -> bool:
        return not (settings.train or settings.split or settings.hold_out)

    def unused(self, settings: Settings) -> Iterable[str]:
        yield from unused_by_model(settings)
        if not (settings.undersample or settings.per_class):
            yield from ("keep_train", "keep_test")

    def implied(self, record: PlanRecord) -> dict[str, Any]:
        plan = record.result
        return {"plan_classifier": record.model, "metric": plan.metric, "n_splits": plan.n_splits}

    def summary(self, record: PlanRecord) -> Lines:
        yield from plan_lines(record)


def planning_arguments(
    work: Workspace, cohort: Cohort, kind: OutcomeKind, asked: str | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The record's fields for the model, which unless ``asked`` follows the primary, and the arguments."""
    settings = work.settings
    name, in_place_of = (asked, None) if asked else _model(settings, kind)
    if "," in name:
        raise InputError(
            f"A plan is for one classifier, not for {name}.\nName one, or leave it out for the primary."
        )
    if (classifier := own_estimators(work, kind, [name]).get(name)) is None:
        sets = matched_gene_sets(work, cohort, name).sets if find_entry(name, kind).needs_gene_sets else None
        classifier = planning_classifier(name, kind, seed=settings.seed, gene_sets=sets)
        classifier = capped(classifier, settings.max_genes if name in BLENDS else None)
    steps = new_transformer(settings, cohort)
    return {"model": name, "in_place_of": in_place_of}, {
        # Steps that treat each sample alone are applied once, rather than in each of thousands of fits.
        **({"X": cohort.X, "preprocess": steps} if steps.learns else {"X": steps.fit_transform(cohort.X)}),
        "kind": kind,
        "y": cohort.y,
        "classifier": classifier,
        "groups": cohort.groups,
        "batches": cohort.batches,
        "rng": settings.seed,
        "n_jobs": work.n_jobs,
    }


def _model(settings: Settings, kind: OutcomeKind) -> tuple[str, str | None]:
    """The model to plan for, and the primary if that is another: ``best`` if it is yet to be chosen."""
    primary = fixed_primary(settings, kind)
    rivals = (
        [primary]
        if primary
        else [*(settings.classifier or family(kind).models), *by_name(settings.estimator)]
    )
    name = nearest_fast(rivals, kind, is_capped=bool(settings.max_genes))
    return name, None if rivals == [name] else rivals[0] if len(rivals) == 1 else BEST


def unused_by_model(settings: Settings) -> tuple[str, ...]:
    entry = CLASSIFIERS.get(settings.plan_classifier or "")
    return () if entry and entry.needs_gene_sets else ("gene_sets", "gene_map")


def by_own_names(counts: dict[str, int], cohort: Cohort, kind: OutcomeKind) -> dict[str, int]:
    """Planning names a class by its value in ``y``, which may be a code for the sheet's level."""
    names = dict(zip(map(str, np.asarray(cohort.y)), kind.label(cohort.y), strict=True))
    return {names.get(name, name): count for name, count in counts.items()}


def reading_every_label(work: Workspace, command: str, cohort: Cohort) -> tuple[list[Look], list[Notice]]:
    """A look and its warning, if the study has a test set that this command is not about to draw anew."""
    if not work.paths("split") or "split" in work.coming:
        return [], []
    return [Look(command=command, n_samples=len(cohort.samples))], [_AFTER_THE_SPLIT]
