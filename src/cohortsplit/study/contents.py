"""Gather what the folder holds for the report, leaving out whatever is out of date."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cohortsplit.errors import InputError, Notice
from cohortsplit.options.settings import COHORT_FILES, OPTIONS
from cohortsplit.records import RECORDS
from cohortsplit.records.base import Record
from cohortsplit.report.contents import Contents, InputFile
from cohortsplit.report.privacy import without_patients
from cohortsplit.study.labelling import labelled, labels_of
from cohortsplit.study.stages import stage_named
from cohortsplit.study.stages.stage import Stage
from cohortsplit.study.store.provenance import status
from cohortsplit.study.workspace import Workspace


def gather_contents(work: Workspace) -> Contents:
    """The study as it stands."""
    found = {stage: status(work, stage) for stage in map(stage_named, filter(work.holds, RECORDS))}
    records: dict[str, Any] = {stage.name: state.current for stage, state in found.items() if state.current}
    if (train := records.get("train")) and train.formula and train.formula.sample is not None:
        from cohortsplit.study.models.files import on_training_mean

        records["train"] = on_training_mean(train, work.folder)
    if work.validations:
        from cohortsplit.study.stages.validate import stored_validations

        others = {stage: status(work, stage) for stage in stored_validations(work)}
        records["validations"] = [state.current for state in others.values() if state.current]
        found.update(others.items())
    stale = {
        stage: state.stale
        for stage, state in found.items()
        if state.stale and not (state.record and stage.is_draft(state.record))
    }
    validations = records.pop("validations", [])
    labels = labels_of(work, [*records.values(), *validations])
    records = {stage: labelled(record, labels) for stage, record in records.items()}
    records["validations"] = [labelled(record, labels) for record in validations]
    contents = Contents(**records, labels=labels, looks=work.looks(), simulated=work.settings.simulated)
    contents.alarms = [*_out_of_date(stale), *_unanswered(work, contents)]
    contents.inputs = _inputs(work, contents.records.values())
    for one in contents.validations:
        theirs = _inputs(work.changed(samples="", expression="").changed(**work.validations[one.name]), [one])
        contents.inputs += [replace(file, title=f"{one.name}: {file.title}") for file in theirs]
    return without_patients(contents)


def _out_of_date(stale: dict[Stage[Any], str]) -> list[Notice]:
    by_reason: dict[str, list[Stage[Any]]] = {}
    for stage, reason in stale.items():
        by_reason.setdefault(reason, []).append(stage)
    notices = []
    for reason, stages in by_reason.items():
        message = (
            f"Out of date (stale), because {reason}: {', '.join(stage.file for stage in stages)}. "
            f"The report leaves {'it' if len(stages) == 1 else 'them'} out until redone with --force."
        )
        notices.append(
            Notice("out_of_date", " ".join([message, *(s.if_stale for s in stages if s.if_stale)]))
        )
    return notices


def _unanswered(work: Workspace, contents: Contents) -> list[Notice]:
    """The dangers to figures that were made before dangers were answered, as far as they can be found."""
    old = [one for one in (contents.train, contents.score) if one and not one.provenance.audited]
    found = [notice for one in contents.records.values() for notice in one.warnings] if old else []
    with suppress(InputError):  # Without the inputs, what was warned of at the time has to do.
        found = list(_unmended(work, lambda one: one.audit().dangers)) if old else []
    for stage, record in zip(_current_validations(work), contents.validations, strict=True):
        if not record.provenance.audited:
            theirs = record.warnings
            with suppress(InputError):
                theirs = (*_unmended(stage.view(work), stage.dangers), *theirs)
            found += [replace(notice, message=f"{record.name}: {notice.message}") for notice in theirs]
    return list({n.shared: replace(n, answer="unanswered") for n in found if n.answer}.values())


def _unmended(work: Workspace, dangers: Callable[[Workspace], Sequence[Notice]]) -> Sequence[Notice]:
    """A mend says what it did, and to these figures nothing was done."""
    found = dangers(work)
    while mends := {one.code for one in found if one.answer == "mend"} - set(work.settings.accept):
        found = dangers(work := work.changed(accept=(*work.settings.accept, *mends)))
    return found


def _current_validations(work: Workspace) -> list[Stage[Any]]:
    if not work.validations:
        return []
    from cohortsplit.study.stages.validate import stored_validations

    return [stage for stage in stored_validations(work) if status(work, stage).current]


def _inputs(work: Workspace, records: Iterable[Record]) -> list[InputFile]:
    """The hashes of a folder of models or of samples, or of several teams' files, stay in the records."""
    hashes = {role: value for one in records for role, value in one.provenance.inputs.items()}
    return [
        InputFile(option.title.removeprefix("the "), path.name, own)
        for role, option in OPTIONS.items()
        if role not in ("models", "original_models", "predictions")
        and (value := hashes.get(role))
        and len(paths := work.paths(role)) == len(value.split())
        and (len(paths) == 1 or role in (*COHORT_FILES, "signature"))
        for path, own in zip(paths, value.split(), strict=True)
        if role == "gene_map" or path != work.settings.gene_map
    ]
