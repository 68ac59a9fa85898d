"""Frozen models for another lab, from that lab's reference samples."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from cohortsplit.checks.patients import known_patients
from cohortsplit.data.gene_versions import under_names
from cohortsplit.errors import InputError, Notice, name_some, past_stops
from cohortsplit.options.settings import MATRIX_READING, OUTCOME
from cohortsplit.readers import read_matrix
from cohortsplit.records.adapting import AdaptRecord
from cohortsplit.report.blocks import Lines
from cohortsplit.report.sections.adaptation import adaptation_lines
from cohortsplit.report.sections.cohort import exclusions
from cohortsplit.study.fitting.estimators import COMBINED
from cohortsplit.study.models.files import load_models, model_files
from cohortsplit.study.models.saved import SavedModel
from cohortsplit.study.models.signature import worked_formula
from cohortsplit.study.predicting.final_model import passed_over
from cohortsplit.study.scoring.judging import other_levels, received
from cohortsplit.study.scoring.seen import check_against_training, seen_notice, unchecked_notices
from cohortsplit.study.stages.stage import Product, Stage
from cohortsplit.study.workspace import Workspace, column_like


class Adapt(Stage[AdaptRecord]):
    record_type = AdaptRecord
    products = ("models",)

    def dangers(self, work: Workspace) -> Sequence[Notice]:
        if not _has_labels(work):
            return ()
        lead = _models(work)[0][0]
        declared = _declared(work, lead)
        cohort = declared.as_read()
        is_stated = work.settings.positive or work.settings.negative
        return [
            *declared.audit(replace(cohort, group=_group(declared, lead))).dangers,
            *lead.kind.unlike_training(cohort),
            *(() if is_stated else other_levels(cohort, lead.kind, None)),
        ]

    def make(self, work: Workspace) -> Product[AdaptRecord]:
        work.require("expression")
        settings, (models, left_out) = work.settings, _models(work)
        lead, genes = models[0], list(models[0].trained_on.features)
        y, patients, excluded = None, None, {}
        if _has_labels(work):
            declared = _declared(work, lead)
            lead.kind.as_declared(declared.kind())
            whole = declared.audit(replace(declared.as_read(), group=_group(declared, lead))).cohort
            X, renamed = under_names(whole.X, genes)
            found = check_against_training(models, X, known_patients(whole))
            unseen = whole.subset(list(X.index.difference(list(found.seen), sort=False)))
            if found.seen:
                left_out.append(seen_notice(found.seen, "They are left out of the reference."))
                if unseen.samples.empty:
                    raise InputError(f"{left_out[-1].message}\nGive samples of the other lab.")
            cohort = received(unseen, lead.kind, lead.trained_on.outcome, settings.convert_time)
            X, patients = X.loc[cohort.samples.index], cohort.groups
            y = lead.kind.target(cohort.y, len(X), X.index)
            notes, excluded = (*whole.notes, *renamed, *cohort.notes), {**whole.excluded, **cohort.excluded}
            warnings = [*whole.warnings, *cohort.warnings, *unchecked_notices(found)]
        else:
            path, reading = settings.expression, settings.pick(MATRIX_READING)
            assert path
            matrix = work.read(lambda: read_matrix(path, feature_ids=genes, **reading), "expression")
            X, renamed = under_names(matrix.X, genes)
            notes, warnings = (*matrix.notes, *renamed), [one for one in matrix.warnings if not one.answer]
            warnings += past_stops((one for one in matrix.warnings if one.answer), settings.accept)
        adapted = {}
        for model in models:
            adapted[model.name], own = model.adapted(
                X,
                y,
                patients,
                transform=settings.lab_transform,
                floor=settings.lab_floor,
                impute=settings.lab_impute,
                cutoff=settings.lab_cutoff,
                missing_genes=settings.missing_genes,
                accept=settings.accept,
                seed=settings.seed,
            )
            warnings += own
        record = AdaptRecord(
            kind=adapted[lead.name].kind,
            primary=lead.name,
            classifiers={name: one.adaptation for name, one in adapted.items() if one.adaptation},
            cutoff=adapted[lead.name].locked,
            formula=worked_formula(adapted[lead.name]),
            excluded=excluded,
            notes=(*notes, *passed_over(models)),
            warnings=(*warnings, *left_out),
        )
        return Product(record, model_files(adapted, "models"))

    def summary(self, record: AdaptRecord) -> Lines:
        yield from exclusions(record.excluded)
        yield from adaptation_lines(record)
        yield "The adapted models are in models/, for `predict --models` and `validate --models`."


def _has_labels(work: Workspace) -> bool:
    return bool(work.settings.samples or work.settings.outcome)


def _declared(work: Workspace, lead: SavedModel) -> Workspace:
    """The outcome's options are the model's, unless they are given."""
    theirs = vars(lead.kind.declaration(lead.trained_on.outcome or ""))
    given = work.settings.pick(OUTCOME)
    inherited = {name: theirs.get(name) for name in OUTCOME if not given[name]}
    if inherited.get("classes"):
        inherited["classes"] = "all"  # One that the model lacks is then reported, and left out.
    return work.changed(**inherited)


def _group(work: Workspace, lead: SavedModel) -> str | None:
    """The study's patient column serves here too, if this sheet has it in full."""
    cohort = work.as_read()
    column = cohort.group or column_like(cohort, lead.trained_on.group)
    return column if column and pd.notna(cohort.samples[column]).all() else cohort.group


def _models(work: Workspace) -> tuple[list[SavedModel], list[Notice]]:
    """Those that can be adapted, the primary first, and what there is to say of the others."""
    if (folder := work.settings.original_models) is None:
        raise InputError(
            "--models is not set.\nName the folder of the models to adapt, such as study/models."
        )
    found = work.read(lambda: load_models(folder), "original_models")
    found.sort(key=lambda model: not model.primary)
    if len(found) > 1 and not found[0].primary:
        raise InputError(f"None of the models in {folder} is primary.\nName one's folder with --models.")
    if len({type(model.kind) for model in found}) > 1:
        raise InputError(
            f"The models in {folder} are for different kinds of outcome.\nName the folder of one."
        )
    models = [replace(found[0], primary=True), *(model for model in found[1:] if not model.predictor.lacks)]
    idle = [model.name for model in found[1:] if model.predictor.lacks]
    assert found[0].trained_on.folder
    idle += [COMBINED] * (len(found) > 1 and (found[0].trained_on.folder.parent / COMBINED).is_dir())
    message = (
        f"{name_some(idle)} could not be adapted. That holds for a user's own estimator, for the combined "
        "model, and for one that lacks its study's private/ folder."
    )
    return models, [Notice("not_adapted", message)] if idle else []
