"""The stage that opens the test labels."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import InputError, Notice, name_some, past_stops
from cohortsplit.options.settings import Settings
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.readers import read_sheet
from cohortsplit.records.scoring import LockedCutoff, ScoreRecord, TrainingCheck
from cohortsplit.report.blocks import Lines
from cohortsplit.report.sections import random_signatures, rivals, treatment
from cohortsplit.report.sections.scoring import score_lines
from cohortsplit.report.wording import times
from cohortsplit.study.scoring.arms import read_arms
from cohortsplit.study.scoring.judging import Judged, look_at, received, side_by_side
from cohortsplit.study.scoring.keys import already_released, read_keys
from cohortsplit.study.scoring.origins import Origin, check_submissions, origin_of
from cohortsplit.study.scoring.random_signatures import among_random, check_random_signatures
from cohortsplit.study.scoring.seen import together, unseen_ids
from cohortsplit.study.scoring.signatures import apply_signatures, check_signatures, unfit_scale
from cohortsplit.study.scoring.submissions import Submission, choose_primary, read_submissions
from cohortsplit.study.scoring.unsealing import unsealed
from cohortsplit.study.sides import Sides, checked_sides, read_assignment
from cohortsplit.study.stages.predict import Predict
from cohortsplit.study.stages.seal import Seal
from cohortsplit.study.stages.stage import Product, Stage
from cohortsplit.study.store.provenance import require_current, status
from cohortsplit.study.workspace import Workspace


class Score(Stage[ScoreRecord]):
    record_type = ScoreRecord

    def make(self, work: Workspace) -> Product[ScoreRecord]:
        settings, paths, keys = work.settings, work.paths("predictions"), read_keys(work.folder)
        submissions = _without_signatures(work, _read_predictions(work))
        primary = choose_primary(submissions, settings.primary)
        changed, labelled = _primary_changed(work, submissions, primary), _with_id_column(work)
        declared, whole = labelled.kind(), labelled.cohort()
        submissions, sides = unsealed(submissions, keys, checked_sides(work, whole), whole)
        if settings.clinical and not sides.train:
            raise InputError(
                "The --clinical baseline is fitted on a training set, and there is no split.\n"
                "Name one with --split."
            )

        if settings.convert_time and sides.train:
            raise InputError(
                "--convert-time is for another cohort's sheet, and this one also holds the training times.\n"
                "Leave it out."
            )

        origins = {path: origin_of(path, work) for path in paths}
        origin = origins[next(one.path for one in submissions if one.name == primary)]
        released = already_released(keys, sides.test)
        found, unchecked = check_submissions(submissions, origins, whole, sides, not released, primary)
        found = together([TrainingCheck(dict.fromkeys(sides.seen, "patient")), found])
        unseen, cautions = unseen_ids(sides.test, found)
        kind = _kind_to_score(declared, origin, whole, sides)
        test = received(
            whole.subset(unseen), kind, origin.record.outcome if origin else None, settings.convert_time
        )
        truth = truth_of(test.samples, test.y, test.groups, test.kind)
        ours = {path for path, known in origins.items() if known and known.record.kind == kind}
        rule = sealed.provenance.settings.get("cutoff") if (sealed := work.record(Seal())) else None
        rows = {
            one.name: one.on(test.samples.index, ours=one.path in ours, cutoff=rule) for one in submissions
        }
        predicted = {name: one.read(truth.kind) for name, one in rows.items()}
        asked = LockedCutoff(str(rule), math.nan) if rows[primary].asked_for_cutoff else None

        stated = ["horizon_assumed"] * bool(sealed)  # A hand-off states its horizon.
        training, signatures = whole.subset(sides.train), check_signatures(labelled)
        lead = primary.rpartition("/")[2]
        transfer = origin.record.transfer.get(lead) if origin else None
        align = "genes" if transfer and transfer.aligned else "none"
        published, unfair = apply_signatures(
            labelled, signatures, truth.kind, training if sides.train else None, test, align
        )
        arms, accept = read_arms(settings.treatment, whole), (*settings.accept, *stated)
        judged = Judged(test, truth, predicted, primary, accept=accept, rivals=published, arms=arms)
        fields = judged.fields(settings.prevalence)
        trained_in = origin.work if origin and "train" in origin.record.provenance.follows else None
        clinical, doubts = (
            judged.against_clinical(labelled, training, test.samples, trained_in)
            if settings.clinical
            else ({}, [])
        )
        record = ScoreRecord(
            **fields,
            n_train=len(sides.train) or None,
            look=sum(look.cohort is None for look in work.looks()) + 1,
            subgroups=judged.subgroups(labelled, whole.samples),
            **clinical,
            **side_by_side(labelled, training, test),
            cutoff=origin.record.cutoffs.get(lead) if origin else asked,
            training_check=replace(found, seen={s: found.seen[s] for s in sides.test if s in found.seen}),
            transfer=transfer,
            random_signatures=among_random(
                work, judged, align, is_own=bool(trained_in) and _as_predicted(work)
            ),
            excluded=dict(test.excluded),
            notes=(*test.notes, *(note for one in signatures.values() for note in one.notes)),
            warnings=(
                *cautions,
                *unchecked,
                *rows[primary].warnings,
                *sides.warnings,
                *test.warnings,
                *fields["classifiers"][primary].warnings,
                *released,
                *doubts,
                *unfair,
                *(arms.warnings(test.samples.index) if arms else ()),
                *changed,
            ),
        )
        look = look_at(record, self.name, sha256=work.sha256(paths), files=[path.name for path in paths])
        return Product(record, follows=("predict",) if _as_predicted(work) else (), looks=[look])

    def needs_no_force(self, work: Workspace) -> bool:
        return True

    def dangers(self, work: Workspace) -> Sequence[Notice]:
        if not work.paths("expression"):  # Else `run` may be about to make them.
            _require_predictions(work)
        work = _with_id_column(work)
        return [*super().dangers(work), *unfit_scale(work, work.cohort())]

    def rehearse(self, work: Workspace) -> None:
        check_signatures(work)
        check_random_signatures(work)
        read_arms(work.settings.treatment, work.cohort())

    def unused(self, settings: Settings) -> Iterable[str]:
        return ["expression"] if settings.samples and not settings.signature else []

    def summary(self, record: ScoreRecord) -> Lines:
        yield from score_lines(record)
        yield from rivals.verdicts(record, "the test set")
        yield from random_signatures.standing(record)
        yield from treatment.verdict(record, "the test set")
        if record.look > 1:
            yield f"The test set has now been looked at {times(record.look)}."


def _as_predicted(work: Workspace) -> bool:
    """Whether the predictions are the study's own. Once edited, they count as another program's."""
    return (
        not work.settings.predictions and status(work, Predict()).stale != "predictions.csv has been edited"
    )


def _require_predictions(work: Workspace) -> list[Path]:
    if not (paths := work.paths("predictions")):
        raise InputError(
            f"There are no predictions in {work.folder}.\n"
            "Run `cohortsplit predict`, or name a file with --predictions."
        )
    return paths


def _read_predictions(work: Workspace) -> list[Submission]:
    paths = _require_predictions(work)
    if _as_predicted(work):
        made = require_current(work, Predict())
        if made and made.covers == "training_set":
            raise InputError(
                "These predictions are for the samples that the models were fitted on, so their score "
                "would flatter.\nUse the cross-validated figures in train.json, or hold out a test set with "
                "`cohortsplit split`."
            )
    return work.read(lambda: read_submissions(paths), "predictions")


def _without_signatures(work: Workspace, submissions: list[Submission]) -> list[Submission]:
    """The rows that `predict` wrote for signatures give way to those that this scoring is asked for."""
    origins = {path: origin_of(path, work) for path in work.paths("predictions")}
    written = {path: origin.record.signatures if origin else [] for path, origin in origins.items()}
    kept = [one for one in submissions if one.name.rpartition("/")[2] not in written[one.path]]
    if clash := [one.name for one in kept if one.name in work.settings.signature_names]:
        raise InputError(
            f"The predictions hold a classifier called {clash[0]}, as a signature is.\n"
            "Give the signature another name, or remove those rows."
        )
    return kept


def _with_id_column(work: Workspace) -> Workspace:
    """Without a matrix, the sheet's id column is the one that matches the split or the predictions."""
    settings = work.settings
    if settings.id or settings.expression or not settings.samples:
        return work
    sets = read_assignment(work)
    known = list((_read_predictions(work)[0].rows if sets is None else sets).index)
    sheet = read_sheet(settings.samples, known_ids=known, **settings.pick(("sheet", "decimal", "header_row")))
    return work.changed(id=sheet.id_column)


def _kind_to_score(declared: OutcomeKind, origin: Origin | None, whole: Cohort, sides: Sides) -> OutcomeKind:
    """The one that the predictions were made for or, failing that, what the training side settles."""
    if origin:
        return origin.record.kind
    training = whole.subset(sides.train or sides.test)
    return truth_of(
        training.samples, training.y, None, declared if sides.train else declared.without_training()
    ).kind


def _primary_changed(work: Workspace, submissions: Sequence[Submission], primary: str) -> list[Notice]:
    """Before any look the analyst may choose. After one, the choice may be the best of the test results."""
    marked = [submission.name for submission in submissions if submission.primary]
    if not marked or primary in marked or not _follows_a_look(work, primary):
        return []
    message = (
        f"The predictions mark {name_some(marked)} as primary, but --primary names {primary}, after a look "
        "at the test set. The best of several test results is optimistic. Leave --primary out."
    )
    return past_stops([Notice("primary_changed", message, "stop")], work.settings.accept)


def _follows_a_look(work: Workspace, primary: str) -> bool:
    first = next((look for look in work.looks() if look.cohort is None and look.primary), None)
    return first is not None and first.primary != primary
