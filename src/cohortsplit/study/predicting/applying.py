"""Find a study's models and the samples to predict, and apply the one to the other."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats
from cohortsplit.data.gene_versions import under_names
from cohortsplit.errors import InputError, Notice, name_some
from cohortsplit.options.settings import MATRIX_READING, Settings
from cohortsplit.outcomes.target import Predicted
from cohortsplit.parallel import map_on_started
from cohortsplit.readers import read_matrix, read_sheet
from cohortsplit.records.scoring import Covers, Transfer
from cohortsplit.study.fitting.estimators import COMBINED
from cohortsplit.study.models.files import load_model, load_models
from cohortsplit.study.models.refitting import refitted
from cohortsplit.study.models.saved import SavedModel, by_training, ranking_of
from cohortsplit.study.models.transfer import transfer_notices
from cohortsplit.study.predicting.withholding import Withholding, withholding, without_withheld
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
        if called is None or len(self.models[0]._kind.calls) != 2 or not given.any():
            return None
        return int(called[given].sum())

    def csv(self, seen: Mapping[str, str]) -> bytes:
        """Samples that trained the models are marked, so that a copy of the file still says so."""
        marks = {SEEN_COLUMN: [seen.get(sample, "") for sample in self.ids]} if seen else {}
        kind, primary = self.models[0]._kind, {model.name for model in self.models if model.primary}
        parts = []
        for name, predicted in self.predicted.items():
            columns = kind.tabulate(predicted, "true" if name in primary else "false")
            if self.n_withheld:
                reasons = self.withheld[name].reasons
                columns = without_withheld(columns, reasons, self.ranking[name], self.cutoffs[name])
            parts.append(pd.DataFrame({"sample_id": self.ids, "classifier": name} | columns | marks))
        table = pd.concat(parts)
        return csv_file(list(table.columns), table.itertuples(index=False))


def read_models(work: Workspace) -> list[SavedModel]:
    """The models that ``--models`` names, or else the study's own. A lone model is primary."""
    if work.settings.models is None:
        require_current(work, stage_named("train"))
    folder = work.settings.models or work.folder / "models"
    models = work.read(lambda: load_models(folder, [work.folder]), "models")
    if len({type(model._kind) for model in models}) > 1:
        raise InputError(
            f"The models in {folder} are for different kinds of outcome.\nName the folder of one."
        )
    models = [
        refitted(model, work.estimators[model.name], work)
        if model._own and model.name in work.estimators
        else model
        for model in models
    ]
    return [replace(models[0], primary=True)] if len(models) == 1 else models


def samples_to_predict(work: Workspace, model: SavedModel) -> Samples:
    """Another matrix if one was named, else the test set, else all of the study's own matrix."""
    settings, genes = work.settings, list(model._features)
    reading = {name: getattr(settings, f"new_{name}") for name in MATRIX_READING}
    if matrix := work.read_file(
        "new_expression", lambda path: read_matrix(path, feature_ids=genes, **reading)
    ):
        X, renamed = under_names(matrix.X, genes)
        return Samples(X, "new_matrix", None, (*matrix.notes, *renamed), matrix.warnings)
    if settings.expression is None:
        raise InputError("There is no matrix to predict from.\nGive one with --expression.")
    cohort = work.cohort()
    if sides := checked_sides(work, cohort):
        X, renamed = under_names(cohort.X.loc[sides.test], genes)
        return Samples(X, "test_set", cohort.groups, tuple(renamed))
    path, reading = settings.expression, settings.pick(MATRIX_READING)
    own = work.read(lambda: read_matrix(path, feature_ids=genes, **reading), "expression")
    X, renamed = under_names(own.X, genes)
    return Samples(X, "own_matrix" if settings.models else "training_set", cohort.groups, tuple(renamed))


def is_training_matrix(work: Workspace, model: SavedModel) -> bool:
    """Whether the samples to predict come from the very file that the model was trained from."""
    assert model._folder
    given = work.sha256(work.paths("new_expression") or work.paths("expression"))
    with suppress(InputError):
        record = Workspace(model._folder.parent.parent).record(stage_named("train"))
        return record is not None and record.provenance.inputs.get("expression") == given
    return False


def apply_models(
    models: Sequence[SavedModel], X: pd.DataFrame, settings: Settings, *, is_own: bool = False
) -> Applied:
    """No label is read here. ``is_own`` says that the samples are of the training matrix."""
    idle = [model for model in models if model._lacks and not model.primary]
    models = [model for model in models if model not in idle] or models
    how = settings.align, settings.missing_genes
    results = dict(map_on_started(lambda model: (model.name, model._apply(X, *how)), models, threads=True))
    transfer, withheld = {}, {}
    for alike in by_training(models):  # Such models get one verdict, so that their rows agree.
        found = alike[0]._mismatch(X)
        left = (
            replace(found, other_scale=False, moved=False, rescaled=False)
            if settings.align == "genes"
            else found
        )
        answer = withholding(left, X.index, settings.accept, is_own=is_own)
        for model in alike:
            own = results[model.name].transfer
            shift = own.shift and replace(own.shift, moved=found.moved, rescaled=found.rescaled)
            transfer[model.name], withheld[model.name] = replace(own, shift=shift), answer
    notes, warnings = transfer_notices(transfer, next(iter(transfer)))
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
        [*mismatches, *warnings, *_left_out(idle)],
    )


def _left_out(idle: Sequence[SavedModel]) -> Iterator[Notice]:
    if own := [model.name for model in idle if model._own]:
        message = f"{name_some(own)} made no predictions: a user's own model needs --estimator each time."
        yield Notice("estimator_not_given", message)
    if private := [model.name for model in idle if not model._own]:
        message = (
            f"{name_some(private)} made no predictions: such a model is made of its training samples, which "
            "stay in its study's private/ folder, and that is not at hand."
        )
        yield Notice("estimator_not_given", message)


def with_combined(applied: Applied, work: Workspace) -> Applied:
    """The same predictions and the combined model's, if ``--clinical-sheet`` is given."""
    sheet = work.read_file("clinical_sheet", lambda path: read_sheet(path, known_ids=list(applied.ids)))
    if sheet is None:
        return applied
    assert applied.models[0]._folder
    if not (folder := applied.models[0]._folder.parent / COMBINED).is_dir():
        raise InputError(
            f"--clinical-sheet is for the combined model, and {folder.parent} has none.\n"
            "Train with --clinical, or leave the sheet out."
        )
    combined = load_model(folder)
    if (genes := applied.predicted.get(combined._genes.name)) is None:
        raise InputError(
            f"The combined model builds on {combined._genes.name}.\nName {folder.parent} with --models."
        )
    predicted, under = combined._apply(genes, applied.ids, sheet.frame), combined._genes
    return replace(
        applied,
        predicted={**applied.predicted, COMBINED: predicted},
        ranking={**applied.ranking, COMBINED: ranking_of(under._kind, predicted)},
        cutoffs={**applied.cutoffs, COMBINED: combined._regression.cutoff},
        withheld={**applied.withheld, COMBINED: applied.withheld[under.name]},
    )
