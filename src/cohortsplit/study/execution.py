"""Run stages: keep what is finished, replace nothing unasked, and store each result in one step."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from cohortsplit.arrays import return_freed_memory
from cohortsplit.errors import InputError
from cohortsplit.parallel import observer
from cohortsplit.records import RECORDS
from cohortsplit.records.base import Record
from cohortsplit.report import Contents, draw_report
from cohortsplit.report.render.notebook import answer_parts, summary_parts
from cohortsplit.results import plain
from cohortsplit.study.contents import gather_contents
from cohortsplit.study.labelling import is_relabelled, labelled, labels_of, with_the_sheets
from cohortsplit.study.repeating import recipe, stage_key
from cohortsplit.study.shown import ShownDict
from cohortsplit.study.stages import stage_named
from cohortsplit.study.stages.stage import Stage
from cohortsplit.study.store import provenance, settings_file
from cohortsplit.study.store.folder import write_together
from cohortsplit.study.store.formats import Stored, json_file, read_record
from cohortsplit.study.store.looks import with_looks
from cohortsplit.study.store.ownership import PAGE, Place, report_place, stage_place
from cohortsplit.study.workspace import Workspace

_WHOLE_STUDY = ("check", "plan", "split", "train", "predict", "score")


def execute(work: Workspace, stage: Stage[Any], *, force: bool) -> Stored:
    """Run one stage, unless the folder already holds the very result that is asked for."""
    _place(work, stage)
    finished = None if force or stage.needs_no_force(work) else _finished(work, stage)
    if finished is None and not force and is_relabelled(work):  # New labels alone must not cost a look.
        with suppress(_FinishedError):
            finished = _finished(work, stage)
    return _make(work, stage, latest=work) if finished is None else _done(work, stage, finished, kept=True)


def run_all(work: Workspace, stages: Sequence[Stage[Any]] = (), *, force: bool) -> dict[str, Stored]:
    """Run these stages, or a whole study. Whatever can be refused is refused before anything is written."""
    if not stages:
        work.modelled_cohort()
        stages = [stage for stage in map(stage_named, _WHOLE_STUDY) if stage.is_wanted(work.settings)]
        if _ends_with_refit(work, force=force):
            stages.append(stage_named("refit"))
            # The recipe is the one that was trained, whatever later commands were given.
            pinned = {**work.pins.get("train", {}), **({} if force else work.pins.get("refit", {}))}
            work = replace(work, pins={**work.pins, "refit": pinned})
    for stage in stages:
        _place(work, stage)
    views = {stage: work.changed(**work.pins.get(stage.name, {})) for stage in stages}
    finished = {} if force else _finished_stages(views)
    to_do = [stage for stage in stages if stage not in finished]
    for stage in to_do:
        stage.answered(stage.view(views[stage]))
    for stage in to_do:
        stage.rehearse(views[stage])

    records: dict[str, Stored] = {}
    try:
        for stage, view in views.items():
            # A stage that was redone may have changed what the later ones rest on.
            if stage in finished and provenance.status(view, stage).current:
                records[stage_key(stage)] = _done(view, stage, finished[stage], kept=True)
            else:
                coming = replace(view, coming=tuple(other.name for other in to_do))
                records[stage_key(stage)] = _make(coming, stage, latest=work)
    except InputError:
        if records:
            redraw(work)
        raise
    return ShownDict.of(records, answer_parts(redraw(work)))


def _ends_with_refit(work: Workspace, *, force: bool) -> bool:
    """A broker's test labels go into no model unasked, and an earlier release's results stand as they are."""
    scored = None if force else provenance.status(work, stage_named("score")).current
    return not work.holds("seal") and (scored is None or scored.provenance.audited)


def redraw(work: Workspace) -> Contents:
    """Draw the report from what the folder holds now, and return that."""
    _store_labels(work)
    contents, path = gather_contents(work), work.folder / PAGE
    files = draw_report(contents)
    report_place(work.folder).write(files)
    observer.get().report_drawn(path, contents.alarms)
    return contents


def _store_labels(work: Workspace) -> None:
    """Labels can change with no stage made. The other settings then stay as they are stored."""
    if is_relabelled(work):
        stored = work.under(settings_file.read_settings(work.folder / settings_file.NAME))
        settings = replace(stored.settings, label=work.settings.label)
        text = settings_file.settings_text(
            settings, stored.pins, stored.validations, recipe(stored), work.folder
        )
        write_together(work.folder, {**settings_file.users_copy(work.folder), settings_file.NAME: text})


def _place(work: Workspace, stage: Stage[Any]) -> Place:
    """Where the stage writes. It is an error if a file of the user's is in the way."""
    return stage_place(work.folder, stage.file, stage.products, kept=[settings_file.NAME])


def _finished_stages(views: dict[Stage[Any], Workspace]) -> dict[Stage[Any], Record]:
    finished = {}
    for stage, view in views.items():
        try:
            if record := _finished(view, stage):
                finished[stage] = record
        except _FinishedError:
            if not (stage.decides_nothing or stage.needs_no_force(view)):
                raise
    return finished


class _FinishedError(InputError):
    """Going on would replace a finished result."""


def _finished(work: Workspace, stage: Stage[Any]) -> Record | None:
    """The stored result if it is the one asked for, or None if there is nothing to lose. Else an error."""
    found = provenance.status(work, stage)
    if found.stale:
        problem = f"{stage.file} in {work.folder} is out of date (stale): {found.stale}."
    elif found.record is None:
        return None
    elif difference := provenance.difference(stage.view(work), stage, found.record):
        if stage.still_serves(work):
            return found.record
        problem = f"{work.folder} already holds a finished {stage.file}, made another way: {difference}."
    else:
        return found.record
    if found.record is not None and stage.is_draft(found.record):
        return None
    raise _FinishedError(f"{problem}\nAdd --force to replace it, or choose another {stage.beside}.")


def _done(work: Workspace, stage: Stage[Any], record: Record, *, kept: bool) -> Stored:
    record = labelled(record, labels_of(work, [record]))
    observer.get().stage_done(stage, record, kept=kept)
    summary = summary_parts(stage.name.capitalize(), stage.summary(record), record.warnings)
    return ShownDict.of(json.loads((work.folder / stage.file).read_bytes()), summary)


def _make(study: Workspace, stage: Stage[Any], *, latest: Workspace) -> Stored:
    return_freed_memory()
    provenance.status(study, stage)  # Even --force must not replace a result of a newer format.
    work = stage.view(study)
    asked = provenance.request(work, stage)
    work = replace(work, expected=asked.inputs)
    dangers, product = stage.answered(work), stage.make(work)
    warnings = tuple(dict.fromkeys((*dangers, *product.record.warnings)))
    stamp = with_the_sheets(provenance.stamp(asked, stage, product), work)
    content = json_file(replace(product.record, warnings=warnings, provenance=stamp).to_dict())
    record = read_record(content, work.folder / stage.file, stage.record_type)
    text = partial(
        settings_file.settings_text, latest.settings, _pins(latest, stage, record), latest.validations
    )
    made = recipe(latest)
    made["stages"] = list(dict.fromkeys([*made["stages"], stage_key(stage)]))
    files = {
        **product.files,
        **with_looks(work.folder, [*work.looks_to_carry(), *product.looks]),
        **settings_file.users_copy(work.folder),
        stage.file: content,
        settings_file.NAME: text(made, work.folder),
    }
    _place(work, stage).write(files)
    if (now := recipe(latest)) != made:  # The new result may have put others out of date.
        write_together(work.folder, {settings_file.NAME: text(now, work.folder)})
    return _done(work, stage, record, kept=False)


def _pins(work: Workspace, new_stage: Stage[Any], new_record: Record) -> settings_file.Tables:
    """For each stage, the choices it was made with that differ from the latest ones."""
    pins = {}
    for name in RECORDS:
        if name != new_stage.name and not work.holds(name):
            pins[name] = work.pins.get(name, {})
            continue
        stage = stage_named(name)
        if record := new_record if name == new_stage.name else provenance.status(work, stage).current:
            then = {key: provenance.made_with(record.provenance, key) for key in stage.choices}
            latest = plain(work.settings.pick(stage.choices))
            pins[name] = {key: value for key, value in then.items() if value != latest[key]}
    return pins
