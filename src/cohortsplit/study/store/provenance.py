"""Where each result came from, and whether it still holds."""

import platform
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from typing import Any, Generic

from cohortsplit.errors import InputError
from cohortsplit.options.option import flag
from cohortsplit.options.settings import OPTIONS
from cohortsplit.records.base import Provenance, Record
from cohortsplit.results import plain
from cohortsplit.study.stages import stage_named
from cohortsplit.study.stages.stage import Product, Stage
from cohortsplit.study.store.formats import NewerFormatError, digest
from cohortsplit.study.workspace import Result, Workspace
from cohortsplit.version import __version__

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")


@dataclass(frozen=True)
class Status(Generic[Result]):
    """What a folder holds for one stage."""

    record: Result | None = None
    stale: str | None = None  # why it is out of date

    @property
    def current(self) -> Result | None:
        """The result, if there is one that still holds."""
        return None if self.stale else self.record


def request(work: Workspace, stage: Stage[Any]) -> Provenance:
    """The settings and input hashes that the stage would be run with now. Paths are left to study.toml."""
    hashes = {role: work.sha256(work.paths(role)) for role in stage.inputs(work.settings)}
    return Provenance(
        plain(work.settings.pick((*stage.basis, *stage.choices))),
        {role: value for role, value in hashes.items() if value != ""},
        accept=work.settings.accept,
    )


def stamp(asked: Provenance, stage: Stage[Any], product: Product[Any]) -> Provenance:
    """The provenance of a new result, from the request as it stood before any input was read."""
    return replace(
        asked,
        outputs={name: digest(content) for name, content in product.files.items() if name in stage.products},
        follows=product.follows,
        audited=True,
        versions={"cohortsplit": __version__, "python": platform.python_version(), **_libraries()},
    )


@cache
def _libraries() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


def status(work: Workspace, stage: Stage[Result]) -> Status[Result]:
    """Compare a stored result with the files and settings as they are now."""
    try:
        record = work.record(stage)
    except NewerFormatError:
        raise
    except InputError:
        return Status(stale=f"{stage.file} is damaged")
    return Status(record, None if record is None else _why_stale(work, stage, record))


def require_current(work: Workspace, stage: Stage[Result]) -> Result | None:
    """The stage's result or None, but never one that is out of date."""
    found = status(work, stage)
    if found.stale:
        raise InputError(
            f"{stage.file} in {work.folder} is out of date (stale): {found.stale}.\n"
            f"Redo it with `cohortsplit {stage.command} --force`, "
            "or the whole study with `cohortsplit run --force`."
        )
    return found.record


def difference(work: Workspace, stage: Stage[Any], record: Record) -> str | None:
    """How what is asked for now differs from what made ``record``, if it does."""
    asked, recorded = request(work, stage), record.provenance
    for role in {**asked.inputs, **recorded.inputs}:
        if asked.inputs.get(role) != recorded.inputs.get(role):
            return f"{OPTIONS[role].title} is not the same"
    implied = stage.implied(record) | {name: asked.settings[name] for name in stage.outlasts}
    others = {name: value for name, value in asked.settings.items() if (name, value) not in implied.items()}
    return _changed_setting(recorded, others)


def made_with(recorded: Provenance, name: str) -> Any:
    """A setting as it was for a result. One that did not yet exist was at its default."""
    return recorded.settings.get(name, plain(OPTIONS[name].default))


def _why_stale(study: Workspace, stage: Stage[Any], record: Record) -> str | None:
    recorded = record.provenance
    for earlier in recorded.follows:
        if reason := status(study, stage_named(earlier)).stale:
            return reason
    work = stage.view(study)
    for name in stage.products:
        if not (work.folder / name).exists():
            return f"{name} is missing"
    for name, written in recorded.outputs.items():
        if work.sha256([work.folder / name]) != written:
            return f"{name} has been edited"
    inputs = {
        role: then for role, then in recorded.inputs.items() if role not in stage.outlives(recorded.inputs)
    }
    # A result on all samples does not survive a split of them, nor any result a new sheet of patients.
    for role in sorted({"split", "patients"}.intersection(stage.inputs(work.settings))):
        inputs.setdefault(role, "")
    for role, then in inputs.items():
        # An input that has been moved away cannot be checked, and the result stays readable without it.
        if work.sha256(work.paths(role)) not in (then, None):
            return f"{OPTIONS[role].title} has changed"
    changed = _changed_setting(recorded, plain(work.settings.pick(stage.basis)))
    return changed or _answered_otherwise(record, work.settings.accept) or stage.overtaken(study, record)


def _answered_otherwise(record: Record, accept: tuple[str, ...]) -> str | None:
    """Of all accepted codes, a result rests only on those of the dangers that it met."""
    met = {danger.code for danger in record.warnings if danger.answer not in (None, "unanswered")}
    for code in sorted(met & (set(accept) ^ set(record.provenance.accept))):
        return f"--accept {'now names' if code in accept else 'has lost'} {code}"
    return None


def _changed_setting(recorded: Provenance, now: dict[str, Any]) -> str | None:
    for name, value in now.items():
        if (then := made_with(recorded, name)) != value:
            return f"{flag(name.removesuffix('_names'))} was {_shown(then)} and is now {_shown(value)}"
    return None


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if value is None or value == []:
        return "not set"
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
