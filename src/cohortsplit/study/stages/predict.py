"""The saved models' predictions for the test samples, or for every sample of another matrix."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from cohortsplit.errors import counted, past_stops
from cohortsplit.options.settings import Settings
from cohortsplit.readers import read_sheet
from cohortsplit.records.scoring import PredictRecord
from cohortsplit.report.blocks import Lines
from cohortsplit.report.sections.scoring import predicted
from cohortsplit.study.predicting.applying import (
    apply_models,
    is_training_matrix,
    read_models,
    samples_to_predict,
    with_combined,
)
from cohortsplit.study.predicting.batches import with_own_batches, without_unknown_batches
from cohortsplit.study.predicting.final_model import passed_over
from cohortsplit.study.scoring.seen import check_against_training, seen_notice, unchecked_notices
from cohortsplit.study.scoring.signatures import with_rivals_rows
from cohortsplit.study.stages import stage_named
from cohortsplit.study.stages.stage import Product, Stage
from cohortsplit.study.store.provenance import difference, status
from cohortsplit.study.workspace import Workspace

_NEW = ("new_matrix", "own_matrix")


class Predict(Stage[PredictRecord]):
    record_type = PredictRecord
    products = ("predictions.csv",)

    def make(self, work: Workspace) -> Product[PredictRecord]:
        models = read_models(work)
        matrix = samples_to_predict(work, models[0])
        given = work.read_file(
            "clinical_sheet", lambda path: read_sheet(path, known_ids=list(matrix.X.index))
        )
        sheet = with_own_batches(given.frame, matrix.sheet, models) if given else matrix.sheet
        is_own = is_training_matrix(work, models[0])
        applied = apply_models(models, matrix.X, sheet, work.settings, is_own=is_own)
        has_own_sheet = is_own and matrix.sheet is not None
        applied = without_unknown_batches(applied, sheet, work.settings.accept, is_own=has_own_sheet)
        of_reading = [notice for notice in matrix.warnings if notice.answer]
        accepted = past_stops([*of_reading, *applied.stops], work.settings.accept)[: len(of_reading)]
        if given and sheet is not None:
            applied = with_combined(applied, matrix.X, sheet, work.settings)
        found = check_against_training(models, matrix.X, matrix.patients)
        warnings = [*accepted, *applied.warnings, *(one for one in matrix.warnings if not one.answer)]
        if found.seen:
            warnings.append(seen_notice(found.seen, "Their predictions flatter, and will not be scored."))
        if not all(model.trained_on.fingerprints for model in models):
            warnings += unchecked_notices(found)
        primary = next((model.name for model in models if model.primary), None)
        written = with_rivals_rows(applied, work) if matrix.covers == "test_set" else applied
        record = PredictRecord(
            kind=models[0].kind,
            outcome=models[0].trained_on.outcome,
            n_samples=len(matrix.X),
            covers=matrix.covers,
            classifiers=list(applied.predicted),
            primary=primary,
            n_called_positive=None if primary is None else applied.n_called_positive(primary),
            n_withheld=applied.n_withheld,
            training_check=found,
            transfer=applied.transfer,
            cutoffs={model.name: model.locked for model in models if model.locked},
            signatures=[name for name in written.predicted if name not in applied.predicted],
            notes=(*matrix.notes, *applied.notes, *passed_over(models if matrix.covers in _NEW else [])),
            warnings=tuple(warnings),
        )
        follows = ("train",) if work.settings.models is None else ()
        return Product(record, {"predictions.csv": written.csv(found.seen)}, follows=follows)

    def unused(self, settings: Settings) -> Iterable[str]:
        return ("expression", "split", "signature") if settings.new_expression else ()

    def outlives(self, inputs: Mapping[str, str | None]) -> Iterable[str]:
        """`score` works the signatures' rows out afresh."""
        return ["signature"]

    def needs_no_force(self, work: Workspace) -> bool:
        """Other signatures leave the models' own rows as they are."""
        if (record := status(work, self).current) is None or not difference(work, self, record):
            return False
        inputs = {role: value for role, value in record.provenance.inputs.items() if role != "signature"}
        without = replace(record, provenance=replace(record.provenance, inputs=inputs))
        return not difference(work.changed(signature=""), self, without)

    def still_serves(self, work: Workspace) -> bool:
        """Once `score` has had the other signatures, writing their rows would only cost a further look."""
        return self.needs_no_force(work) and status(work, stage_named("score")).current is not None

    def summary(self, record: PredictRecord) -> Lines:
        yield predicted(record)
        if record.n_withheld:
            yield f"It has only a score for {counted(record.n_withheld, 'sample')}: see 'withheld'."
