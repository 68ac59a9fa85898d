"""Run stages: keep what is finished, replace nothing unasked, and store each result in one step."""

from collections.abc import Callable
from pathlib import Path

from cohortsplit.errors import InputError
from cohortsplit.parallel import observer
from cohortsplit.report import draw_report
from cohortsplit.results import plain
from cohortsplit.study import provenance, settings_file
from cohortsplit.study.contents import gather_contents
from cohortsplit.study.design import check, only_lists_columns, plan, simulate, split, try_split
from cohortsplit.study.folder import write_together
from cohortsplit.study.formats import Record, json_file, parse_record
from cohortsplit.study.predicting import predict
from cohortsplit.study.scoring import score
from cohortsplit.study.sealing import seal
from cohortsplit.study.stages import STAGES
from cohortsplit.study.training import compare, refit, train, try_training
from cohortsplit.study.workspace import Product, Workspace

_MAKERS: dict[str, Callable[[Workspace], Product]] = {
    maker.__name__: maker
    for maker in (simulate, check, plan, split, seal, train, predict, score, refit, compare)
}


def execute(work: Workspace, stage: str, *, force: bool) -> Record:
    """Run one stage, unless the folder already holds the very result that is asked for."""
    finished = None if force or stage == "score" else _finished(work, stage)
    return _make(work, stage, latest=work) if finished is None else _keep(stage, finished)


def run_all(work: Workspace, *, force: bool) -> dict[str, Record]:
    """Run a whole study. Whatever can be refused is refused before anything is written."""
    work.two_class_cohort()
    stages = ["check", "plan", "split", "train", "predict", "score"]
    if work.settings.train or work.settings.split:
        stages.remove("plan")
    if work.settings.split:
        stages.remove("split")
    views = {stage: work.changed(**work.pins.get(stage, {})) for stage in stages}
    finished = {} if force else _finished_stages(views)
    if "split" in views and "split" not in finished:
        try_split(views["split"])
    if "train" not in finished:
        try_training(views["train"])

    records: dict[str, Record] = {}
    try:
        for stage, view in views.items():
            # A stage that was redone may have changed what the later ones rest on.
            kept = stage in finished and provenance.status(view, stage).current
            records[stage] = _keep(stage, finished[stage]) if kept else _make(view, stage, latest=work)
    except InputError:
        if records:
            redraw(work)
        raise
    redraw(work)
    return records


def redraw(work: Workspace) -> Path:
    """Draw the report from what the folder holds now."""
    contents, path = gather_contents(work), work.folder / "report.html"
    write_together(work.folder, draw_report(contents))
    observer.get().report_drawn(path, contents.alarms)
    return path


def _finished_stages(views: dict[str, Workspace]) -> dict[str, Record]:
    finished = {}
    for stage, view in views.items():
        try:
            if record := _finished(view, stage):
                finished[stage] = record
        except _FinishedError:
            # A check decides nothing, and a second look at the test set is logged instead of refused.
            if stage not in ("check", "score"):
                raise
    return finished


class _FinishedError(InputError):
    """Going on would replace a finished result."""


def _finished(work: Workspace, stage: str) -> Record | None:
    """The stored result if it is the one asked for, or None if there is nothing to lose. Else an error."""
    found = provenance.status(work, stage)
    name = STAGES[stage].record
    if found.stale:
        problem = f"{name} in {work.folder} is out of date (stale): {found.stale}."
    elif found.record is None:
        in_the_way = [product for product in STAGES[stage].products if (work.folder / product).exists()]
        if not in_the_way:
            return None
        problem = f"{work.folder} already holds {in_the_way[0]}."
    elif difference := provenance.difference(work, stage, found.record):
        problem = f"{work.folder} already holds a finished {name}, made another way: {difference}."
    else:
        return found.record
    if stage == "check" and only_lists_columns(found.record):
        return None
    raise _FinishedError(f"{problem}\nAdd --force to replace it, or choose another --out.")


def _keep(stage: str, record: Record) -> Record:
    observer.get().stage_done(stage, record, kept=True)
    return record


def _make(work: Workspace, stage: str, *, latest: Workspace) -> Record:
    provenance.status(work, stage)  # Even --force must not replace a result of a newer format.
    product = _MAKERS[stage](work)
    content = json_file({**product.record, "provenance": provenance.stamp(work, stage, product)})
    record = parse_record(content, work.folder / STAGES[stage].record)
    settings = settings_file.settings_text(latest.settings, _pins(latest, stage, record), work.folder)
    write_together(
        work.folder, {**product.files, STAGES[stage].record: content, settings_file.NAME: settings}
    )
    observer.get().stage_done(stage, record, kept=False)
    return record


def _pins(work: Workspace, new_stage: str, new_record: Record) -> settings_file.Pins:
    """For each stage, the choices it was made with that differ from the latest ones."""
    pins = {}
    for stage in STAGES.values():
        found = (
            provenance.Status(new_record) if stage.name == new_stage else provenance.status(work, stage.name)
        )
        if found.record is None:
            pins[stage.name] = work.pins.get(stage.name, {})
        elif found.current:
            made_with, latest = (
                found.record["provenance"]["settings"],
                plain(work.settings.pick(stage.choices)),
            )
            pins[stage.name] = {
                k: made_with[k] for k in stage.choices if made_with.get(k, latest[k]) != latest[k]
            }
    return pins
