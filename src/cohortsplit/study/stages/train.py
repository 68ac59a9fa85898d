"""Nested cross-validation and the final models. Nothing here sees a test sample's label or expression."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from cohortsplit.data.cohort import COHORT
from cohortsplit.errors import InputError, Notice, counted
from cohortsplit.evaluation.cross_validation import CVResult, cross_validate
from cohortsplit.evaluation.final_models import Trained, train_models
from cohortsplit.evaluation.fitting import Work
from cohortsplit.evaluation.panel_sizes import panel_sizes
from cohortsplit.evaluation.permutation import permutation_test
from cohortsplit.evaluation.sites import leave_sites_out
from cohortsplit.outcomes.kinds import training_truth
from cohortsplit.outcomes.truth import Truth
from cohortsplit.readers import find_column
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
from cohortsplit.study.fitting.description import describe_model, with_sites
from cohortsplit.study.fitting.request import (
    BEST,
    Training,
    cutoff_rule,
    fixed_primary,
    new_transformer,
    read_training,
)
from cohortsplit.study.models.files import combined_files, model_files, saved_models
from cohortsplit.study.models.saved import SavedModel
from cohortsplit.study.models.signature import worked_formula
from cohortsplit.study.sides import Sides, checked_sides
from cohortsplit.study.stages import stage_named
from cohortsplit.study.stages.stage import Product, Stage
from cohortsplit.study.workspace import Workspace


class Train(Stage[TrainRecord]):
    record_type = TrainRecord
    products = ("models",)

    def make(self, work: Workspace) -> Product[TrainRecord]:
        settings, (whole, fixed) = work.settings, _read(work)
        sides = checked_sides(work, whole.cohort)
        ids = whole.cohort.X.index if sides is None else sides.train
        counts: dict[str, Any] = {"n_folds": settings.cv_folds, "n_repeats": settings.cv_repeats}
        trained = train_models(
            whole.work_on(ids), protocol=settings.protocol, rng=settings.seed, n_jobs=work.n_jobs, **counts
        )
        training = whole.on(ids)
        fits, ranked = training.work(), _ranked(trained, training)
        primary = fixed or ranked[0]
        models = saved_models(trained, training, primary)

        record = _record(training, sides, trained, models, [primary, *ranked], is_fixed=bool(fixed))
        record = _with_sites(record, training, fits)
        record = _with_permutations(
            record, training, fits.only([fixed] if fixed else [n for n in trained if n in ranked])
        )
        record = _with_panel_sizes(record, training, fits)
        files = model_files(models, "models")
        if settings.clinical:
            record = replace(record, clinical=_clinical_cv(work, training, record.lead.cv))
            combined = fit_regression(work, training.cohort, record.kind, record.lead.out_of_fold)
            files |= combined_files(combined, models[primary], "models")
        return Product(replace(record, warnings=tuple(dict.fromkeys(record.warnings))), files)

    def rehearse(self, work: Workspace) -> None:
        training = _read(work)[0]
        X = training.cohort.X
        truth = training_truth(X, training.cohort.y, training.cohort.groups, training.declared)
        if stage_named("plan").is_wanted(work.settings):
            _require_some_split(truth)
        if X.isna().to_numpy().any():
            new_transformer(work.settings, training.cohort).fit(X)

    def implied(self, record: TrainRecord) -> dict[str, Any]:
        built_in = [name for name, entry in record.classifiers.items() if not entry.own]
        return {"classifier": built_in} | ({"primary": BEST} if record.picked_the_best else {})

    def summary(self, record: TrainRecord) -> Lines:
        yield from exclusions(record.excluded)
        if record.gene_sets:
            yield matched(record.gene_sets)
        if record.across_cohorts:
            yield f"The cross-validated headline is that of {record.primary} in a cohort left out."
            yield across_sites(record)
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
        if record.lead.sites and not record.across_cohorts:
            yield across_sites(record)
        if record.permutation:
            yield against_chance(record.permutation, record)


def _read(work: Workspace) -> tuple[Training, str | None]:
    """The checked options, and the primary model if it is fixed in advance."""
    training = read_training(work)
    primary = fixed_primary(work.settings, training.declared)
    if primary and primary not in training.names:
        raise InputError(
            f"--primary is '{primary}', which is not being trained.\n"
            f"Choose from {', '.join(training.names)}, or give {BEST} for the best in cross-validation."
        )
    clinical_columns(work, training.declared)
    _site_column(training)
    cutoff_rule(work.settings)
    return training, primary


def _require_some_split(truth: Truth) -> None:
    """Refuse, before a plan is made, a cohort that the smallest of test sets would leave untrainable."""
    strata = truth.target.stratification
    if strata.measures:
        return
    # The test set takes all that one patient has in each stratum.
    first = np.unique(strata.codes, return_index=True)[1]
    rest = np.flatnonzero(
        truth.patients != truth.patients[first][np.unique(strata.codes, return_inverse=True)[1]]
    )
    try:
        truth.kind.require_trainable(truth.target.take(rest), truth.patients[rest])
    except InputError as error:
        raise InputError(
            f"The cohort is too small to hold out even one patient of each class. {error}"
        ) from None


def _ranked(trained: Mapping[str, Trained], training: Training) -> list[str]:
    """The models that may be primary, best first: under ``--max-genes``, those that keep to it."""
    key, uncapped = training.declared.headline.key, training.uncapped
    figures = {name: np.nan_to_num(one.cv[key].estimate, nan=-np.inf) for name, one in trained.items()}
    return sorted([name for name in trained if name not in uncapped] or trained, key=lambda n: -figures[n])


def _record(
    training: Training,
    sides: Sides | None,
    trained: Mapping[str, Trained],
    models: Mapping[str, SavedModel],
    ranked: Sequence[str],
    *,
    is_fixed: bool,
) -> TrainRecord:
    """What every training tells. ``ranked`` starts with the primary."""
    cohort, truth, lead = training.cohort, training.truth, trained[ranked[0]]
    of_folds = (warning for one in trained.values() for warning in one.cv.warnings)
    fixed_by = "option" if training.settings.primary else "default"
    return TrainRecord(
        kind=truth.kind,
        primary=ranked[0],
        primary_by="only" if len(trained) == 1 else fixed_by if is_fixed else f"cv_{truth.kind.headline.key}",
        on="all_samples" if sides is None else "training_set",
        n_samples=len(cohort.X),
        n_positive=truth.target.n_positive,
        n_features=cohort.X.shape[1],
        classifiers={name: describe_model(trained[name], models[name], training) for name in trained},
        batch=cohort.batch,
        cohorts=list(cohort.cohorts),
        offsets_removed=training.recipe.transformer.corrects_batches,
        n_patients=None if cohort.groups is None else cohort.groups.nunique(),
        gene_sets=_gene_set_counts(training),
        permutation=None,
        clinical=None,
        fold_details=truth.kind.fold_details(truth.target, lead.folds[: lead.cv.n_folds], truth.patients),
        samples=list(cohort.X.index),
        formula=next(filter(None, (worked_formula(models[name]) for name in ranked)), None),
        excluded={} if sides else dict(cohort.excluded),
        notes=(*(() if sides else cohort.notes), *training.notes),
        warnings=(
            *(sides or cohort).warnings,
            *of_folds,
            *_beyond_the_cap(training),
            *_blind_to_patients(training),
        ),
    )


def _site_column(training: Training) -> str | None:
    site = training.settings.site
    if site is None and training.cohort.cohorts:
        return COHORT if training.cohort.samples[COHORT].nunique() > 1 else None
    return None if site is None else find_column(training.cohort.samples, site, option="--site")


def _with_sites(record: TrainRecord, training: Training, fits: Work) -> TrainRecord:
    if (site := _site_column(training)) is None:
        return record
    found = leave_sites_out(
        fits, training.cohort.samples[site], rng=training.settings.seed, n_jobs=training.n_jobs
    )
    described = {name: with_sites(model, name, found) for name, model in record.classifiers.items()}
    return replace(
        record,
        site=site,
        sites_centred=found.centred,
        classifiers=described,
        warnings=(*record.warnings, *found.warnings),
    )


def _with_permutations(record: TrainRecord, training: Training, candidates: Work) -> TrainRecord:
    if not (settings := training.settings).permutations:
        return record
    counts: dict[str, Any] = {"n_permutations": settings.permutations, "n_folds": settings.cv_folds}
    found = permutation_test(candidates, rng=settings.seed, n_jobs=training.n_jobs, **counts)
    return replace(record, permutation=found, warnings=(*record.warnings, *found.warnings))


def _with_panel_sizes(record: TrainRecord, training: Training, fits: Work) -> TrainRecord:
    if not (cap := training.settings.max_genes) or record.primary in training.uncapped:
        return record
    how: dict[str, Any] = {
        "n_folds": record.lead.cv.n_folds,
        "rng": training.settings.seed,
        "n_jobs": training.n_jobs,
    }
    return replace(record, panel_sizes=panel_sizes(fits, record.primary, max_genes=cap, **how))


def _gene_set_counts(training: Training) -> GeneSetCounts | None:
    match = training.match
    return GeneSetCounts(*(getattr(match, part.name) for part in fields(GeneSetCounts))) if match else None


def _beyond_the_cap(training: Training) -> Iterator[Notice]:
    if names := training.uncapped:
        message = f"{listed(names)} cannot keep to --max-genes, and may use any number of genes."
        yield Notice("max_genes_ignored", message)
    steps = (training.recipe.pipeline(name, training.declared)[0] for name in training.names)
    if training.settings.max_genes and any(one.needs_all_genes for one in steps):
        yield Notice(
            "panel_needs_all_genes",
            "Ranks, median-centring and log-CPM depend on every gene, so new samples need them all, however "
            "small the panel. For an assay of a few genes, give --housekeeping.",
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
    options: dict[str, Any] = {"rng": work.settings.seed, "cutoff": training.recipe.cutoff}
    return ClinicalCV(
        columns, cross_validate(sheet, truth, baseline, like.n_folds, like.n_repeats, **options)
    )
