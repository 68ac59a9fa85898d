"""Nested cross-validation and the final models. Nothing here sees a test sample's label or expression."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from cohortsplit.errors import InputError, Notice, counted
from cohortsplit.evaluation.cross_validation import CVResult, cross_validate
from cohortsplit.evaluation.panel_sizes import panel_sizes
from cohortsplit.evaluation.permutation import permutation_test
from cohortsplit.evaluation.training import Trained, train_classifiers
from cohortsplit.outcomes.kinds import training_truth
from cohortsplit.records.training import (
    ClinicalCV,
    GeneSetCounts,
    TrainRecord,
)
from cohortsplit.report.blocks import Lines
from cohortsplit.report.outcomes import wording
from cohortsplit.report.sections.cohort import exclusions
from cohortsplit.report.sections.cross_validation import against_chance, cv_table, locked_cutoff
from cohortsplit.report.sections.genes import matched
from cohortsplit.report.sections.validation import across_sites
from cohortsplit.report.wording import listed, within_batches
from cohortsplit.resampling.estimators import accepts_groups
from cohortsplit.study.fitting.clinical import clinical_columns, fit_regression, new_baseline
from cohortsplit.study.fitting.request import (
    Training,
    cutoff_rule,
    new_transformer,
    read_training,
)
from cohortsplit.study.fitting.sites import site_column, with_sites
from cohortsplit.study.models.combined import combined_files
from cohortsplit.study.models.description import describe_model
from cohortsplit.study.models.files import model_files, saved_models
from cohortsplit.study.models.signature import worked_formula
from cohortsplit.study.sides import checked_sides
from cohortsplit.study.stages.stage import Product, Stage
from cohortsplit.study.workspace import Workspace


class Train(Stage[TrainRecord]):
    record_type = TrainRecord
    products = ("models",)

    def make(self, work: Workspace) -> Product[TrainRecord]:
        settings, (whole, named) = work.settings, _read(work)
        sides = checked_sides(work, whole.cohort)
        training = whole if sides is None else whole.on(sides.train)
        cohort, names, truth = training.cohort, training.names, training.truth
        options: dict[str, Any] = dict(training.options, n_folds=settings.cv_folds)
        trained = train_classifiers(cohort.X, cohort.y, names, n_repeats=settings.cv_repeats, **options)
        candidates, headline = _ranked(trained, training), truth.kind.headline.key
        primary = named or candidates[0]
        lead = trained[primary]

        pipelines = {name: one.model for name, one in trained.items()}
        models = saved_models(
            pipelines, {name: one.cutoff for name, one in trained.items()}, training, primary
        )
        described, of_sites = with_sites(
            {name: describe_model(trained[name], models[name], training) for name in names}, training
        )
        linear = [name for name in (primary, *candidates) if described[name].is_linear]
        permutation, sizes = None, []
        if settings.permutations:
            tested = [named] if named else [name for name in names if name in candidates]
            permutation = permutation_test(
                cohort.X, cohort.y, tested, n_permutations=settings.permutations, **options
            )
        if settings.max_genes and primary not in training.uncapped:
            sizes = panel_sizes(cohort.X, cohort.y, primary, n_folds=lead.cv.n_folds, **training.options)
        of_folds = (warning for one in trained.values() for warning in one.cv.warnings)
        of_models = (*_beyond_the_cap(training), *_blind_to_patients(training))
        warnings = [*(sides or cohort).warnings, *of_folds, *of_models, *of_sites]
        warnings += permutation.warnings if permutation else ()
        record = TrainRecord(
            kind=truth.kind,
            primary=primary,
            primary_by="only" if len(names) == 1 else "option" if named else f"cv_{headline}",
            on="all_samples" if sides is None else "training_set",
            n_samples=len(cohort.X),
            n_positive=truth.target.n_positive,
            n_features=cohort.X.shape[1],
            classifiers=described,
            site=site_column(training),
            batch=cohort.batch,
            n_patients=None if cohort.groups is None else cohort.groups.nunique(),
            gene_sets=_gene_set_counts(training),
            permutation=permutation,
            clinical=_clinical_cv(work, training, lead.cv) if settings.clinical else None,
            fold_details=truth.kind.fold_details(truth.target, lead.folds[: lead.cv.n_folds], truth.patients),
            samples=list(cohort.X.index),
            formula=worked_formula(models[linear[0]]) if linear else None,
            panel_sizes=sizes,
            excluded={} if sides else dict(cohort.excluded),
            notes=(*(() if sides else cohort.notes), *training.notes),
            warnings=tuple(dict.fromkeys(warnings)),
        )
        files = model_files(models, "models")
        if settings.clinical:
            combined = fit_regression(work, cohort, truth.kind, record.lead.out_of_fold)
            files |= combined_files(combined, models[primary], "models")
        return Product(record, files)

    def rehearse(self, work: Workspace) -> None:
        training = _read(work)[0]
        X = training.cohort.X
        training_truth(X, training.cohort.y, training.cohort.groups, training.declared)
        if X.isna().to_numpy().any():
            new_transformer(work.settings).fit(X)

    def summary(self, record: TrainRecord) -> Lines:
        yield from exclusions(record.excluded)
        if record.gene_sets:
            yield matched(record.gene_sets)
        samples = counted(record.n_samples, "sample")
        yield f"Nested cross-validation on {samples}{within_batches(record.batch)}, with 95% intervals:"
        yield cv_table(record, brief=True)
        if record.picked_the_best:
            yield (
                f"The primary's figure is the best of {len(record.classifiers)}, so it is a little "
                "optimistic."
            )
        yield from wording(record.kind).cv_lines(record)
        yield from locked_cutoff(record)
        if record.lead.sites:
            yield across_sites(record)
        if record.permutation:
            yield against_chance(record.permutation, record)


def _read(work: Workspace) -> tuple[Training, str | None]:
    """The checked options, and the primary model if it was named."""
    training = read_training(work)
    primary = work.settings.primary and work.settings.primary.strip().lower()
    if primary and primary not in training.names:
        raise InputError(
            f"--primary is '{primary}', which is not being trained.\nChoose from {', '.join(training.names)}."
        )
    clinical_columns(work, training.declared)
    site_column(training)
    cutoff_rule(work.settings)
    return training, primary


def _ranked(trained: Mapping[str, Trained], training: Training) -> list[str]:
    """The models that may be primary, best first: under ``--max-genes``, those that keep to it."""
    key, uncapped = training.declared.headline.key, training.uncapped
    figures = {name: np.nan_to_num(one.cv[key].estimate, nan=-np.inf) for name, one in trained.items()}
    return sorted([name for name in trained if name not in uncapped] or trained, key=lambda n: -figures[n])


def _gene_set_counts(training: Training) -> GeneSetCounts | None:
    match = training.match
    return GeneSetCounts(*(getattr(match, part.name) for part in fields(GeneSetCounts))) if match else None


def _beyond_the_cap(training: Training) -> Iterator[Notice]:
    if names := training.uncapped:
        message = f"{listed(names)} cannot keep to --max-genes, and may use any number of genes."
        yield Notice("max_genes_ignored", message)
    if training.settings.max_genes and new_transformer(training.settings).needs_all_genes:
        yield Notice(
            "panel_needs_all_genes",
            "Median-centring and log-CPM depend on every gene, so new samples need them all, however small "
            "the panel. For an assay of a few genes, normalise the matrix as the assay will be, and train on "
            "that.",
        )


def _blind_to_patients(training: Training) -> Iterator[Notice]:
    groups = training.cohort.groups
    names = [name for name, estimator in training.own.items() if not accepts_groups(estimator)]
    if names and groups is not None and not groups.is_unique:
        yield Notice(
            "groups_not_passed",
            f"The study's folds keep patients whole, but any tuning inside {listed(names)} is not given the "
            "groups, and may put one patient's samples on both sides.",
        )


def _clinical_cv(work: Workspace, training: Training, like: CVResult) -> ClinicalCV:
    truth, columns = training.truth, work.columns("clinical")
    baseline, sheet = new_baseline(work, training.cohort, truth.kind), training.cohort.samples[columns]
    options = {"rng": work.settings.seed, "cutoff": training.options["cutoff"]}
    return ClinicalCV(
        columns, cross_validate(sheet, truth, baseline, like.n_folds, like.n_repeats, **options)
    )
