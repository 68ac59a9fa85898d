"""A study folder with its settings: what a stage reads from."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cohortsplit.cohort import Cohort
from cohortsplit.errors import InputError
from cohortsplit.readers import find_column, read_cohort
from cohortsplit.study.formats import Record, parse_record
from cohortsplit.study.settings import Settings, flag
from cohortsplit.study.settings_file import Pins
from cohortsplit.study.stages import CLASSES, COVARIATES, READING, STAGES

_MEANING = {
    "expression": "the expression matrix",
    "outcome": "the sheet's column that holds the classes",
    "n_samples": "the size of the cohort",
    "informative": "the number of genes that differ between the classes",
    "effect": "their difference in means, in standard deviations",
}


@dataclass(frozen=True)
class Product:
    """What a stage made: the content of its JSON record, and its other files by relative name."""

    record: Record
    files: Mapping[str, bytes] = field(default_factory=dict)
    follows: tuple[str, ...] = ()  # It goes out of date with these stages.


@dataclass(frozen=True)
class Workspace:
    """The folder and settings of one command. Each input is read and hashed once."""

    folder: Path
    settings: Settings
    pins: Pins = field(default_factory=dict)
    n_jobs: int = -1
    _hashes: dict[tuple[Path, int, int], str] = field(default_factory=dict)
    _cohorts: dict[tuple[Any, ...], Cohort] = field(default_factory=dict)

    def changed(self, **given: Any) -> "Workspace":
        """The same folder and inputs under other settings."""
        return replace(self, settings=self.settings.updated(given))

    def require(self, *names: str) -> None:
        """Refuse to go on without these settings."""
        for name in names:
            if getattr(self.settings, name) not in (None, ()):
                continue
            if name == "positive":
                levels = ", ".join(f"'{level}'" for level in sorted(set(self.cohort().labels))[:12])  # type: ignore[arg-type]
                raise InputError(
                    f"The positive class is never guessed, and '{self.settings.outcome}' has the levels "
                    f"{levels}.\nName one with --positive."
                )
            raise InputError(f"{flag(name)} is not set for {self.folder}.\nGive it: {_MEANING[name]}.")

    def cohort(self) -> Cohort:
        """The sheet and the matrix, joined."""
        options = self.settings.pick(("samples", "expression", *READING, *CLASSES))
        if options["samples"] is None and options["expression"] is None:
            raise InputError(
                f"No input is set for {self.folder}.\n"
                "Give the sample sheet with --samples and the matrix with --expression, "
                "or name an existing study with --out."
            )
        if (key := tuple(options.values())) not in self._cohorts:
            options["id_column"] = options.pop("id")
            self._cohorts[key] = read_cohort(**options)
        return self._cohorts[key]

    def two_class_cohort(self) -> Cohort:
        """The cohort, for stages that need expression and a positive class."""
        self.require("expression", "outcome", "positive")
        return self.cohort()

    def columns(self, name: str) -> list[str]:
        """The sheet's own names for the columns that a list option such as ``balance`` names."""
        frame, pieces = self.cohort().samples, list(getattr(self.settings, name))
        # The option was cut at commas, but a column's name may hold some.
        with_commas = {_squeezed(column): column for column in frame.columns if "," in column}
        found = []
        while pieces:
            spans = [n for n in range(2, len(pieces) + 1) if _squeezed(",".join(pieces[:n])) in with_commas]
            if spans:
                found.append(with_commas[_squeezed(",".join(pieces[: spans[-1]]))])
            else:
                found.append(find_column(frame, pieces[0], option=flag(name)))
            del pieces[: spans[-1] if spans else 1]
        return list(dict.fromkeys(found))

    def covariates(self) -> dict[str, Any]:
        """The columns to balance and their declared types, as `balanced_split` takes them."""
        return {name: self.columns(name) for name in COVARIATES}

    def record(self, stage: str) -> Record | None:
        """A stage's stored result, whether or not it is up to date."""
        path = self.folder / STAGES[stage].record
        return parse_record(path.read_bytes(), path) if path.is_file() else None

    def paths(self, role: str) -> list[Path]:
        """The files of an input: the ones that its option names, or else an earlier stage's."""
        named = getattr(self.settings, role)
        if role == "models":
            return sorted(path for path in (named or self.folder / "models").rglob("model.json"))
        if named:
            return list(named) if isinstance(named, tuple) else [named]
        own = self.folder / f"{role}.csv"
        return [own] if role in ("split", "predictions") and own.is_file() else []

    def sha256(self, paths: Iterable[Path]) -> str | None:
        """The files' hashes, joined by spaces. None if one cannot be read."""
        try:
            return " ".join(self._file_hash(path) for path in paths)
        except OSError:
            return None

    def _file_hash(self, path: Path) -> str:
        status = path.stat()
        if (key := (path, status.st_ino, status.st_mtime_ns)) not in self._hashes:
            with path.open("rb") as stream:
                self._hashes[key] = hashlib.file_digest(stream, "sha256").hexdigest()
        return self._hashes[key]


def _squeezed(name: str) -> str:
    return "".join(name.split()).casefold()
