"""A study folder with its settings: what a stage reads from."""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

from cohortsplit.checks.audit import Audit, audit, dangers_to
from cohortsplit.checks.danger import Case, Stated
from cohortsplit.data.cohort import COHORT, Cohort
from cohortsplit.errors import InputError, name_some
from cohortsplit.options.option import flag
from cohortsplit.options.settings import (
    COHORT_FILES,
    COVARIATES,
    OPTIONS,
    OUTCOME,
    READING,
    TRANSFORMS,
    Settings,
)
from cohortsplit.outcomes.column_names import split_at_commas
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.numbers import numeric_advice
from cohortsplit.readers import find_column, input_files, limits, read_cohort, read_gene_map
from cohortsplit.readers.cohorts import read_cohorts
from cohortsplit.readers.folders.listing import in_order
from cohortsplit.records import RECORDS
from cohortsplit.records.base import Record
from cohortsplit.records.looks import Look
from cohortsplit.study.store.formats import read_record
from cohortsplit.study.store.looks import not_yet_logged, read_looks
from cohortsplit.study.store.settings_file import NAME, StoredSettings, Tables, read_settings

Read = TypeVar("Read")
Result = TypeVar("Result", bound=Record)

_MEANING = {
    "expression": "the expression matrix",
    "outcome": "the sheet's column that holds the classes",
    "n_samples": "the size of the cohort",
    "informative": "the number of genes that differ between the classes",
    "effect": "their difference in means, in standard deviations",
}


class Recorded(Protocol[Result]):
    """What it takes to find a stage's result in the folder."""

    record_type: type[Result]

    @property
    def file(self) -> str: ...


@dataclass(frozen=True)
class Workspace:
    """The folder and settings of one command. Each input is read and hashed once.

    ``expected`` holds the hashes that the running stage's result will carry, ``coming`` the stages that this
    command is to make, ``stage`` the one at work, and ``repeats`` the study whose settings ``--config`` gave.
    ``estimators`` are the user's own that this very call was given.
    """

    folder: Path
    settings: Settings = field(default_factory=Settings)
    pins: Tables = field(default_factory=dict)
    validations: Tables = field(default_factory=dict)
    n_jobs: int = -1
    expected: Mapping[str, str | None] = field(default_factory=dict)
    coming: tuple[str, ...] = ()
    repeats: Path | None = None
    stage: str = ""
    estimators: Mapping[str, Any] = field(default_factory=dict)
    _cache: dict[tuple[Any, ...], Any] = field(default_factory=dict)

    @classmethod
    def open(cls, folder: Path) -> "Workspace":
        """Another study, only to be read."""
        return cls(folder).under(read_settings(folder / NAME))

    def under(self, stored: StoredSettings) -> "Workspace":
        """The same folder with the settings of a ``study.toml``."""
        settings = Settings().updated(stored.latest)
        return replace(self, settings=settings, pins=stored.pins, validations=stored.validations)

    def changed(self, **given: Any) -> "Workspace":
        """The same folder and inputs under other settings."""
        return replace(self, settings=self.settings.updated(given))

    def require(self, *names: str) -> None:
        """Refuse to go on without these settings."""
        for name in names:
            if getattr(self.settings, name) in (None, ()) and not (
                name == "expression" and self.settings.cohort
            ):
                again = " If the last command stopped, repeat all of it." * (name == "expression")
                raise InputError(
                    f"{flag(name)} is not set for {self.folder}.\nGive it: {_MEANING[name]}.{again}"
                )

    def read(self, reader: Callable[[], Read], *roles: str) -> Read:
        """What ``reader`` makes of these inputs, as long as they are the bytes that the result will name."""
        found = reader()
        for role in roles:
            if role in self.expected and self.sha256(self.paths(role)) != self.expected[role]:
                raise InputError(
                    f"{OPTIONS[role].title.capitalize()} changed while this command was running, so no "
                    "result was stored.\nRun the command again once the file is final."
                )
        return found

    def read_file(self, role: str, reader: Callable[[Path], Read]) -> Read | None:
        """`read`, for an input of one file, if there is one."""
        return next((self.read(partial(reader, path), role) for path in self.paths(role)), None)

    def cohort(self) -> Cohort:
        """The cohort with its dangers mended."""
        return self.audit().cohort

    def audit(self, cohort: Cohort | None = None) -> Audit:
        """The dangers to the stage at work, in the cohort as read or else in this form of it."""
        case, dangers = self.case(cohort), dangers_to(self.stage)
        key = (id(case.cohort.X), case.cohort.group, case.cohort.batch, case.stated, dangers)
        if key not in self._cache:
            self._cache[key] = audit(case, dangers)
        return self._cache[key]

    def case(self, cohort: Cohort | None = None) -> Case:
        """What the checks are given. Another cohort may lack some of the study's columns."""
        cohort = cohort or self.as_read()
        columns: dict[str, Any] = {
            name: tuple(filter(None, (column_like(cohort, one) for one in self._names(name, cohort))))
            for name in ("clinical", "categorical")
        }
        stated = Stated(
            **self.settings.pick((*TRANSFORMS, "accept")), **columns, no_batch=self._has_no_batch(cohort)
        )
        return Case(cohort, stated, self._cache.setdefault((id(cohort.X),), {}))

    def as_read(self) -> Cohort:
        """The sheet and the matrix, joined."""
        options = self.settings.pick((*COHORT_FILES, "group", "id", *READING, *OUTCOME))
        if options["samples"] is None and options["expression"] is None and not self.settings.cohort:
            raise InputError(
                f"No input is set for {self.folder}.\n"
                "Give the sample sheet with --samples and the matrix with --expression, "
                "or name an existing study with --out."
            )
        options["id_column"], roles = options.pop("id"), COHORT_FILES
        hashes = {role: self.expected.get(role) or self.sha256(self.paths(role)) or None for role in roles}
        may_log = "cohort_logged" not in self.settings.accept
        if (key := (*options.items(), *hashes.values(), self.settings.cohort, may_log)) not in self._cache:
            guarded = replace(self, expected={role: value for role, value in hashes.items() if value})
            self._cache[key] = guarded.read(partial(guarded._read_cohort, options, may_log), *roles)
        cohort = self._cache[key]
        if self.settings.batch is None:
            return cohort
        if self._has_no_batch(cohort):
            return replace(cohort, batch=None)
        named = replace(cohort, batch=find_column(cohort.samples, self.settings.batch, option="--batch"))
        if cohort.batch in (None, named.batch):
            return named
        crossed = f"{cohort.batch} x {named.batch}"  # One cohort's plate 1 is not another's.
        return replace(
            cohort.with_column(crossed, cohort.samples[COHORT] + " x " + named.batches), batch=crossed
        )

    def _read_cohort(self, options: Mapping[str, Any], may_log: bool) -> Cohort:
        if not self.settings.cohort:
            return read_cohort(**options)
        shared = {name: value for name, value in options.items() if name not in COHORT_FILES}
        return read_cohorts(self.settings.cohort, self.gene_map, may_log=may_log, **shared)

    def _has_no_batch(self, cohort: Cohort) -> bool:
        return (self.settings.batch or "").lower() == "none" and not column_like(cohort, "none")

    def gene_map(self, features: Iterable[str]) -> dict[str, tuple[str, ...]] | None:
        """The gene map, of the platform that has these features."""
        return self.read_file("gene_map", partial(read_gene_map, features=features))

    def kind(self) -> OutcomeKind:
        """The declared kind of outcome."""
        self.require("outcome")
        if (cohort := self.as_read()).kind is None:
            levels = sorted(set(cohort.samples[cohort.outcome]))
            if advice := numeric_advice(cohort.samples[cohort.outcome]):
                raise InputError(
                    f"The kind of outcome is never guessed, and '{cohort.outcome}' holds {len(levels):,} "
                    f"different numbers.\n{advice}"
                )
            several = ", or model them all with --classes all" if len(levels) > 2 else ""
            raise InputError(
                f"The positive class is never guessed, and '{self.settings.outcome}' has the levels "
                f"{name_some(map(repr, levels), 12)}.\nName one with --positive{several}."
            )
        cohort.kind.refuse_others(vars(self.settings) | {"positive": None})
        return cohort.kind

    def modelled_cohort(self) -> tuple[Cohort, OutcomeKind]:
        """The cohort and its kind of outcome, for stages that need both expression and labels."""
        self.require("expression", "outcome")
        return self.cohort(), self.kind()

    def columns(self, name: str) -> list[str]:
        """The sheet's own names for the columns that a list option such as ``balance`` names."""
        cohort = self.cohort()
        found = (find_column(cohort.samples, one, option=flag(name)) for one in self._names(name, cohort))
        return list(dict.fromkeys(found))

    def _names(self, name: str, cohort: Cohort) -> list[str]:
        """The option was cut at commas, but a column's name may hold some."""
        return split_at_commas(",".join(getattr(self.settings, name)), cohort.samples.columns)

    def covariates(self) -> dict[str, Any]:
        """The columns to balance and their declared types, as `balanced_split` takes them."""
        return {name: self.columns(name) for name in COVARIATES}

    def holds(self, stage: str) -> bool:
        """Whether the folder has a result of that stage, up to date or not."""
        return (self.folder / RECORDS[stage]).is_file()

    def record(self, stage: Recorded[Result]) -> Result | None:
        """A stage's stored result, whether or not it is up to date."""
        if not (path := self.folder / stage.file).is_file():
            return None
        if (key := (path, self._file_hash(path))) not in self._cache:
            self._cache[key] = read_record(path.read_bytes(), path, stage.record_type)
        return self._cache[key]

    def looks(self) -> list[Look]:
        """Every look at these samples' labels, in this folder and in the studies that it draws on."""
        return [*read_looks(self.folder), *self.looks_to_carry()]

    def looks_to_carry(self) -> list[Look]:
        """The looks of the study that this one repeats or takes its split from, which the log still lacks."""
        sources = {self.repeats, self.settings.split and self.settings.split.parent}
        fresh: list[Look] = []
        for source in sorted({folder.resolve() for folder in sources if folder} - {self.folder.resolve()}):
            theirs = [
                replace(look, carried_from=look.carried_from or source.name) for look in read_looks(source)
            ]
            fresh += not_yet_logged(theirs, [*read_looks(self.folder), *fresh])
        return fresh

    def paths(self, role: str) -> list[Path]:
        """The files of an input: the ones that its option names, or else an earlier stage's."""
        named = getattr(self.settings, role)
        if role == "models" or (role == "original_models" and named):
            return in_order((named or self.folder / "models").rglob("model.json"))
        if (cohorts := self.settings.cohort) and role == "samples":
            return [source.sheet for source in cohorts if source.sheet]
        if cohorts and role == "expression":  # The map decides what the joined matrix holds.
            return [*(source.matrix for source in cohorts), *self.paths("gene_map")]
        if role == "signature":
            return [one.path for one in named]
        if named:
            return list(named) if isinstance(named, tuple) else [named]
        own = self.folder / f"{role}.csv"
        return [own] if role in ("split", "predictions") and own.is_file() else []

    def sha256(self, paths: Iterable[Path]) -> str | None:
        """The inputs' hashes, joined by spaces. None if one cannot be read."""
        try:
            return " ".join(self._input_hash(path) for path in paths)
        except (OSError, InputError):
            return None

    def _input_hash(self, path: Path) -> str:
        """A folder or glob has one hash, of its files and of their names, which are the samples' ids."""
        if (files := input_files(path)) == [path]:
            return self._file_hash(path)
        base = os.path.commonpath([file.parent for file in files])
        lines = (f"{self._file_hash(file)}  {file.relative_to(base).as_posix()}\n" for file in files)
        return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()

    def _file_hash(self, path: Path) -> str:
        status = path.stat()
        limits.check_count(str(path), status.st_size, limits.MAX_BYTES, "bytes")
        if (
            key := (path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        ) not in self._cache:
            with path.open("rb") as stream:
                self._cache[key] = hashlib.file_digest(stream, "sha256").hexdigest()
        return self._cache[key]


def column_like(cohort: Cohort, name: str | None) -> str | None:
    """This sheet's spelling of a column's name, if it has the column."""
    with suppress(InputError):
        return None if name is None else find_column(cohort.samples, name, option="")
    return None
