"""Gather what the folder holds for the report, leaving out whatever is out of date."""

from contextlib import suppress

from cohortsplit.errors import InputError, Notice, counted, name_some
from cohortsplit.report.contents import Contents, InputFile
from cohortsplit.results import plain
from cohortsplit.study.design import only_lists_columns
from cohortsplit.study.formats import Record
from cohortsplit.study.looks import read_looks
from cohortsplit.study.provenance import INPUT_TITLES, status
from cohortsplit.study.sides import read_assignment
from cohortsplit.study.stages import STAGES
from cohortsplit.study.workspace import Workspace

# The hashes of a folder of models, or of several teams' files, stay in the JSON records.
_SINGLE_FILES = [role for role in INPUT_TITLES if role not in ("models", "predictions")]


def gather_contents(work: Workspace) -> Contents:
    """The study as it stands."""
    found = {stage: status(work, stage) for stage in STAGES}
    records = {stage: state.current for stage, state in found.items() if state.current}
    stale = {stage: state.stale for stage, state in found.items() if state.stale}
    if only_lists_columns(found["check"].record):
        stale.pop("check", None)
    return Contents(
        records=records,
        alarms=plain([*_out_of_date(stale), *_duplicates_across_split(work, records.get("check"))]),
        looks=read_looks(work.folder),
        inputs=_inputs(work, records),
        simulated=work.settings.simulated,
    )


def _out_of_date(stale: dict[str, str]) -> list[Notice]:
    by_reason: dict[str, list[str]] = {}
    for stage, reason in stale.items():
        by_reason.setdefault(reason, []).append(stage)
    notices = []
    for reason, stages in by_reason.items():
        message = (
            f"Out of date (stale), because {reason}: {', '.join(STAGES[stage].record for stage in stages)}. "
            f"The report leaves {'it' if len(stages) == 1 else 'them'} out until redone with --force."
        )
        if "split" in stages:
            message += " The assignment in split.csv still stands."
        notices.append(Notice("out_of_date", message))
    return notices


def _duplicates_across_split(work: Workspace, check: Record | None) -> list[Notice]:
    sets = None
    if check and check["near_duplicates"]:
        with suppress(InputError):  # The stages that need the split say what is wrong with it.
            sets = read_assignment(work)
    if check is None or sets is None:
        return []
    pairs = [(pair["first"], pair["second"]) for pair in check["near_duplicates"]]
    if not (across := [f"{a} and {b}" for a, b in pairs if {sets.get(a), sets.get(b)} == {"train", "test"}]):
        return []
    message = (
        f"Near-duplicate profiles lie on opposite sides of the split ({counted(len(across), 'pair')}): "
        f"{name_some(across)}. A classifier has in effect seen those test samples, so the test result may "
        "flatter. Remove one of each pair, or give both one patient id and split again with --group."
    )
    return [Notice("duplicates_across_split", message)]


def _inputs(work: Workspace, records: dict[str, Record]) -> list[InputFile]:
    hashes = {
        role: value for record in records.values() for role, value in record["provenance"]["inputs"].items()
    }
    return [
        InputFile(INPUT_TITLES[role].removeprefix("the "), paths[0].name, hashes[role])
        for role in _SINGLE_FILES
        if hashes.get(role) and (paths := work.paths(role))
    ]
