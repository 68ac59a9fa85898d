"""Find a study's models and the samples to predict, and apply the one to the other."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats
from cohortsplit.data.gene_versions import under_names
from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.options.settings import MATRIX_READING, Settings
from cohortsplit.outcomes.target import Predicted
from cohortsplit.parallel import map_on_started
from cohortsplit.preprocess.step import Sheet
from cohortsplit.readers import read_matrix
from cohortsplit.records.scoring import Covers, Transfer
from cohortsplit.study.fitting.estimators import COMBINED
from cohortsplit.study.models.files import load_combined, load_models
from cohortsplit.study.models.own import Own, refitted
from cohortsplit.study.models.saved import Application, SavedModel, by_training
from cohortsplit.study.predicting.withholding import Withholding, for_gaps, withholding, without_withheld
from cohortsplit.study.sides import checked_sides
from cohortsplit.study.stages import stage_named
from cohortsplit.study.store.formats import csv_file
from cohortsplit.study.store.provenance import require_current
from cohortsplit.study.workspace import Workspace

SEEN_COLUMN = "seen_in_training"


@dataclass(frozen=True, eq=False)
class Samples:
    X: pd.DataFrame
    covers: Covers
    patients: pd.Series | None = None
    sheet: Sheet = None
    notes: tuple[Notice, ...] = ()
    warnings: tuple[Notice, ...] = ()


@dataclass(frozen=True, eq=False)
class Applied:
    """Each model's predictions, and how well its genes carried over to these samples."""

    models: Sequence[SavedModel]
    ids: pd.Index
    predicted: dict[str, Predicted]
    ranking: dict[str, Floats]
    cutoffs: dict[str, float | None]
    withheld: dict[str, Withholding]
    transfer: dict[str, Transfer]
    notes: list[Notice]
    warnings: list[Notice]

    @property
    def stops(self) -> list[Notice]:
        """What keeps `predict` from going on. With outcomes to measure the models by, nothing does."""
        return list(dict.fromkeys(stop for one in self.withheld.values() for stop in one.stops))

    @property
    def n_withheld(self) -> int:
        return int(np.any([one.reasons != "" for one in self.withheld.values()], axis=0).sum())

    def n_called_positive(self, name: str) -> int | None:
        called, given = self.predicted[name].called, (self.withheld[name].reasons == "").to_numpy()
        if called is None or (positive := self.models[0].kind.positive_call) is None or not given.any():
            return None
        return int(np.sum(called[given] == positive))

    def csv(self, seen: Mapping[str, str]) -> bytes:
        """Samples that trained the models are marked, so that a copy of the file still says so."""
        marks = {SEEN_COLUMN: [seen.get(sample, "") for sample in self.ids]} if seen else {}
        kind, primary = self.models[0].kind, {model.name for model in self.models if model.primary}
        parts = []
        for name, predicted in self.predicted.items():
            columns = kind.tabulate(predicted, "true" if name in primary else "false")
            if self.n_withheld:
                reasons = self.withheld[name].reasons
                columns = without_withheld(kind, columns, reasons, self.ranking[name], self.cutoffs[name])
            parts.append(pd.DataFrame({"sample_id": self.ids, "classifier": name} | columns | marks))
        table = pd.concat(parts)
        return csv_file(list(table.columns), table.itertuples(index=False))


def read_models(work: Workspace) -> list[SavedModel]:
    """The models that ``--models`` names, or else the study's own. A lone model is primary."""
    if work.settings.models is None:
        require_current(work, stage_named("train"))
    folder = work.settings.models or work.folder / "models"
    models = work.read(lambda: load_models(folder, [work.folder]), "models")
    if len({type(model.kind) for model in models}) > 1:
        raise InputError(
            f"The models in {folder} are for different kinds of outcome.\nName the folder of one."
        )
    models = [
        refitted(model, work.estimators[model.name], work)
        if isinstance(model.predictor, Own) and model.name in work.estimators
        else model
        for model in models
    ]
    return [replace(models[0], primary=True)] if len(models) == 1 else models


def samples_to_predict(work: Workspace, model: SavedModel) -> Samples:
    """Another matrix if one was named, else the test set, else all of the study's own matrix."""
    settings, genes = work.settings, list(model.trained_on.features)
    reading = {name: getattr(settings, f"new_{name}") for name in MATRIX_READING}
    if matrix := work.read_file(
        "new_expression", lambda path: read_matrix(path, feature_ids=genes, **reading)
    ):
        X, renamed = under_names(matrix.X, genes)
        return Samples(X, "new_matrix", None, None, (*matrix.notes, *renamed), matrix.warnings)
    if not work.paths("expression"):
        raise InputError("There is no matrix to predict from.\nGive one with --expression.")
    cohort = work.cohort()
    if sides := checked_sides(work, cohort):
        X, renamed = under_names(cohort.X.loc[sides.test], genes)
        return Samples(X, "test_set", cohort.groups, cohort.samples, tuple(renamed))
    if settings.expression is None:  # Several cohorts have no one file.
        X, renamed = under_names(cohort.X, genes)
        covers: Covers = "own_matrix" if settings.models else "training_set"
        return Samples(X, covers, cohort.groups, cohort.samples, tuple(renamed))
    path, reading = settings.expression, settings.pick(MATRIX_READING)
    own = work.read(lambda: read_matrix(path, feature_ids=genes, **reading), "expression")
    X, renamed = under_names(own.X, genes)
    return Samples(
        X, "own_matrix" if settings.models else "training_set", cohort.groups, cohort.samples, tuple(renamed)
    )


def is_training_matrix(work: Workspace, model: SavedModel) -> bool:
    """Whether the samples to predict come from the very file that the model was trained from."""
    assert model.trained_on.folder
    given = work.sha256(work.paths("new_expression") or work.paths("expression"))
    with suppress(InputError):
        record = Workspace(model.trained_on.folder.parent.parent).record(stage_named("train"))
        return record is not None and record.provenance.inputs.get("expression") == given
    return False


def apply_models(
    models: Sequence[SavedModel], X: pd.DataFrame, sheet: Sheet, settings: Settings, *, is_own: bool = False
) -> Applied:
    """No label is read here. ``is_own`` says that the samples are of the training matrix."""
    idle = [model for model in models if model.predictor.lacks and not model.primary]
    models = [model for model in models if model not in idle] or models
    how = settings.align, settings.missing_genes
    results = dict(
        map_on_started(lambda model: (model.name, model.apply(X, sheet, *how)), models, threads=True)
    )
    transfer, withheld = {}, {}
    for alike in by_training(models):  # Such models get one verdict, so that their rows agree.
        found = alike[0].mismatch(X, sheet)
        left = (
            replace(found, other_scale=False, moved=False, rescaled=False)
            if settings.align == "genes"
            else found
        )
        answer = withholding(left, X.index, settings.accept, alike[0].kind, is_own=is_own)
        for model in alike:
            own = results[model.name].transfer
            shift = own.shift and replace(own.shift, moved=found.moved, rescaled=found.rescaled)
            transfer[model.name], withheld[model.name] = replace(own, shift=shift), answer
    gaps = {name: one.mostly_missing for name, one in results.items()}
    withheld, imputed = for_gaps(withheld, gaps, settings.accept, models[0].kind, is_own=is_own)
    notes, warnings = _transfer_notices({name: results[name] for name in transfer})
    mismatches = dict.fromkeys(notice for one in withheld.values() for notice in one.notices)
    return Applied(
        models,
        X.index,
        {name: result.predicted for name, result in results.items()},
        {name: result.ranking for name, result in results.items()},
        {model.name: model.cutoff for model in models},
        withheld,
        {name: transfer[name] for name in results},
        notes,
        [*mismatches, *imputed, *warnings, *_left_out(idle)],
    )


def _transfer_notices(results: Mapping[str, Application]) -> tuple[list[Notice], list[Notice]]:
    """The notes and the warnings."""
    notes, warnings, transfer = [], [], {name: one.transfer for name, one in results.items()}
    if lost := {name: one for name, one in transfer.items() if one.missing}:
        shares = (
            f"{name} lost {len(one.missing):,} of {counted(one.n_genes, 'gene')}, {one.share_lost:.0%} of "
            "the model"
            for name, one in lost.items()
        )
        genes = dict.fromkeys(gene for one in lost.values() for gene in one.missing)
        message = (
            f"The data lack {name_some(genes)}, so the models did without: {'; '.join(shares)}. "
            "To avoid that, train with --genes-in."
        )
        warnings.append(Notice("genes_missing", message))
    if (n_absent := max(one.n_absent - len(one.transfer.missing) for one in results.values())) > 0:
        message = (
            f"The data lack {counted(n_absent, 'gene')} that only the normalisation reads. It was estimated "
            "from the others, so the values are close to the true ones, but not exact."
        )
        warnings.append(Notice("genes_missing", message))
    if any(one.aligned for one in transfer.values()):
        message = (
            "Each gene's mean and sd in this batch were moved onto the training set's. No label was read, "
            "but a patient's score now depends on the batch, which should have a like mix of patients."
        )
        notes.append(Notice("genes_aligned", message))
    return notes, warnings


def _left_out(idle: Sequence[SavedModel]) -> Iterator[Notice]:
    if own := [model.name for model in idle if isinstance(model.predictor, Own)]:
        message = f"{name_some(own)} made no predictions: a user's own model needs --estimator each time."
        yield Notice("estimator_not_given", message)
    if private := [model.name for model in idle if model.name not in own]:
        message = (
            f"{name_some(private)} made no predictions: such a model is made of its training samples, which "
            "stay in its study's private/ folder, and that is not at hand."
        )
        yield Notice("estimator_not_given", message)


def with_combined(applied: Applied, X: pd.DataFrame, sheet: pd.DataFrame, settings: Settings) -> Applied:
    """The same predictions and the combined model's, for which ``--clinical-sheet`` was given."""
    first, by_name = applied.models[0], {model.name: model for model in applied.models}
    assert first.trained_on.folder
    if not (folder := first.trained_on.folder.parent / COMBINED).is_dir():
        if any(step.columns for step in first.steps.steps_):
            return applied
        raise InputError(
            f"--clinical-sheet is for the combined model, and {folder.parent} has none.\n"
            "Train with --clinical, or leave the sheet out."
        )

    def applied_model(name: str) -> SavedModel:
        if name not in by_name:
            raise InputError(f"The combined model builds on {name}.\nName {folder.parent} with --models.")
        return by_name[name]

    combined = load_combined(folder, applied_model)
    result = combined.apply(X, sheet, settings.align, settings.missing_genes)
    return replace(
        applied,
        predicted={**applied.predicted, COMBINED: result.predicted},
        ranking={**applied.ranking, COMBINED: result.ranking},
        cutoffs={**applied.cutoffs, COMBINED: combined.cutoff},
        withheld={**applied.withheld, COMBINED: applied.withheld[combined.builds_on]},
    )
