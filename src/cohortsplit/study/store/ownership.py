"""Which files of a folder are ours. No other file is ever replaced or removed.

A record shows by its content that it is ours, and vouches for the files of its stage. The report is replaced
without ``--force``, so its files are ours only as long as they match the checksums written with them. So are
those of ``private/`` and ``manuscript/``.
"""

import csv
import gzip
import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from markupsafe import escape

from cohortsplit.errors import InputError, name_some
from cohortsplit.report.files import inline_svg
from cohortsplit.study.store import looks
from cohortsplit.study.store.folder import write_together
from cohortsplit.study.store.formats import digest, json_file

PAGE, MANUSCRIPT, _FIGURES, _CHECKSUMS = "report.html", "manuscript", "report_files", ".written"
_JSON_OPENING = b'{"format":'
_MODEL_FILES = ("model.json", "combined.json", "arrays.npz", "signature.csv")
_PRIVATE_FILES = ("private.json", "arrays.npz")
_HANDED_OFF = ("README.md", "train_samples.csv", "train_expression.csv.gz", "test_expression.csv.gz")
# How our files begin, by name. One that the user has edited further down is still ours.
_OPENINGS = {
    "split.csv": rb"sample_id,set\b",
    "predictions.csv": rb"sample_id,classifier,",
    "signature.csv": rb"term,weight,",
    "README.md": rb"# Hand-off",
    "train_samples.csv": rb".+,",
    "train_expression.csv.gz": rb"sample_id,",
    "test_expression.csv.gz": rb"sample_id,",
    "README.txt": rb"These data are simulated by `cohortsplit demo`",
    "samples.csv": rb"sample_id,.*\nSIM\d",
    "expression.csv.gz": rb"sample_id,GENE\d",
    "gene_sets.gmt": rb"SIMULATED_SET_",
}
# What a report may hold. Formats 1 and 2 wrote no checksums, and their files are known by these names.
_DRAWN = re.compile(
    r"""(validation-\d+-)?(
    (auc-over-time | balance-(differences|distributions) | calibration | comparison(-pairs)? | confusion
    | cross-validated-curves | cross-validation(-and-test)? | decision-curve | flow | kaplan-meier
    | panel-size | permutations | plan-(performance|scaling) | (plan|simulation)-(error|learning-curve)
    | recruit-forecast | roc | selection-frequency | simulation-(grid|shares) | (sites|validation)-forest
    )\.svg | (added-value | balance-(continuous|counts) | characteristics | class-shares | columns
    | comparison-(counts|pairs|performance|wilcoxon) | confusion | cross-validation | excluded
    | features-(ccp|nsc|svm|forest|gp|combiner|pathifier|enet|superpc) | inputs | looks | markers | not-scored
    | panels | per-class | (plan|simulation)-curve | recruit-forecast | risk-groups | scenarios | settings
    | signature | sites(-pooled)? | subgroups | test | tripod-ai | validation(-characteristics|-genes)?
    )\.csv)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Place:
    """Where one result goes. ``ours`` are the files of the one before it, which give way.

    ``kept`` are ours too, but stay unless they are written anew. ``listed`` gives, for each file of
    checksums, how the names that it covers begin.
    """

    folder: Path
    ours: frozenset[str]
    kept: frozenset[str] = frozenset()
    listed: tuple[tuple[str, str], ...] = ()

    def require_free(self, names: Iterable[str]) -> "Place":
        """Refuse if writing one of these would replace something that is not ours."""
        found = (_obstacle(self.folder, name, name in self.ours or name in self.kept) for name in names)
        if not (theirs := sorted(set(filter(None, found)))):
            return self
        use = " To use that split, give it with --split." if "split.csv" in theirs else ""
        raise InputError(
            f"{self.folder} already holds {name_some(theirs)}. cohortsplit replaces only what it wrote "
            f"itself, even with --force.\nRename or move {'it' if len(theirs) == 1 else 'them'}, or choose "
            f"another --out.{use}"
        )

    def write(self, files: Mapping[str, bytes]) -> None:
        """Put these in the place of the earlier result, all or none."""
        files = dict(files)
        for name, start in self.listed:
            if sums := {one: _checksum(content) for one, content in files.items() if one.startswith(start)}:
                files[name] = json_file({"sha256": sums})
        self.require_free(files)
        write_together(self.folder, files, remove=self.ours)


def report_place(folder: Path) -> Place:
    """The place of the report, once it is known to be free."""
    listing = f"{_FIGURES}/{_CHECKSUMS}"
    own_models = {f"features-{name}.csv" for name in _stored(folder / "train.json").get("classifiers", ())}
    names = [
        f"{_FIGURES}/{path.name}"
        for path in (folder / _FIGURES).glob("*")
        if _DRAWN.fullmatch(path.name) or path.name in own_models
    ]
    sums = _stored(folder / listing).get("sha256", {})
    ours = _unchanged(folder, listing, "report") if sums else _drawn_without_checksums(folder, names)
    place = Place(folder, frozenset(ours), listed=((listing, "report"),))
    return place.require_free([PAGE, listing, *names])


def manuscript_place(folder: Path) -> Place:
    """The place of the manuscript, once it is known that the user has edited none of its files."""
    listing = f"{MANUSCRIPT}/{_CHECKSUMS}"
    ours = _unchanged(folder, listing, f"{MANUSCRIPT}/")
    written = _stored(folder / listing).get("sha256", {}) if ours else {}
    if edited := [name for name in written if name not in ours and (folder / name).is_file()]:
        raise InputError(
            f"{name_some(edited)} in {folder} changed after the export, and cohortsplit never replaces your "
            f"edits, even with --force.\nRename or move {'it' if len(edited) == 1 else 'them'}, and export "
            "again."
        )
    return Place(folder, frozenset(ours), listed=((listing, f"{MANUSCRIPT}/"),)).require_free([listing])


def stage_place(folder: Path, record: str, products: Iterable[str], kept: Iterable[str] = ()) -> Place:
    """The place of a stage's record and other files, once it is known to be free."""
    names, models, others, listed = [record], [], [looks.NAME], []
    if record.startswith("validation/"):
        products = [str(PurePosixPath(record).with_name("predictions.csv"))]
    for product in products:
        if product in ("models", "final-models"):
            models += _found(folder, product, _MODEL_FILES)
            # The checksums' own name stands for the folders, which must be plain ones.
            others += [f"{product}/{_CHECKSUMS}", *_found(folder, f"private/{product}", _PRIVATE_FILES)]
            listed.append((f"private/{product}/{_CHECKSUMS}", f"private/{product}/"))
        else:
            names += [f"handoff/{name}" for name in _HANDED_OFF] if product == "handoff" else [product]
    ours = {name for listing, start in listed for name in _unchanged(folder, listing, start)}
    if is_record(folder / record):
        stored = _stored(folder / record)
        vouched = [*names, *(name for name in models if _was_trained(folder / name, stored))]
        ours |= {name for name in vouched if begins_as_ours(folder / name)}
    log = _read(folder / looks.NAME)
    is_log = not log.strip() or b'{"format": ' in log or is_record(folder / "score.json")
    place = Place(folder, frozenset(ours), frozenset([*kept, *[looks.NAME] * is_log]), tuple(listed))
    return place.require_free([*names, *models, *others, *(listing for listing, _ in listed)])


def is_record(path: Path) -> bool:
    """Whether it is a JSON file of ours, whole or cut short."""
    if not path.is_file():
        return False
    if stored := _stored(path):
        return "format" in stored and not stored.keys().isdisjoint({"provenance", "sha256"})
    start = b"".join(_read(path, 64).split())
    return start.startswith(_JSON_OPENING) or _JSON_OPENING.startswith(start)


def begins_as_ours(path: Path) -> bool:
    """Whether it is a file, and begins as ours of that name do."""
    if path.suffix == ".json":
        return is_record(path)
    start = _read(path, 4096)
    if path.suffix == ".gz":
        with suppress(OSError, EOFError), gzip.open(path) as stream:
            start = stream.read(4096)
    return path.is_file() and re.match(_OPENINGS.get(path.name, b""), start) is not None


def _found(folder: Path, models: str, names: Iterable[str]) -> list[str]:
    paths = (path for name in names for path in (folder / models).glob(f"*/{name}"))
    return [path.relative_to(folder).as_posix() for path in paths]


def _was_trained(file: Path, record: Mapping[str, Any]) -> bool:
    """Whether a model's file is of this record's models. If the record is damaged, the model speaks."""
    name = file.parent.name
    if name == "combined":
        return bool(record.get("clinical")) if record else is_record(file.with_name("combined.json"))
    if record:
        return name in record.get("classifiers", [record.get("primary")])
    return _stored(file.with_name("model.json")).get("classifier") == name


def _unchanged(folder: Path, listing: str, start: str) -> set[str]:
    """A file of checksums, and the files that still match it."""
    if not is_record(folder / listing):
        return set()
    sums = _stored(folder / listing).get("sha256", {})
    inside = (name for name in sums if name.startswith(start) and os.pardir not in Path(name).parts)
    return {listing, *(name for name in inside if _checksum(_read(folder / name)) == sums[name])}


def _drawn_without_checksums(folder: Path, names: list[str]) -> set[str]:
    """Our page, and those of the figures and tables that it shows."""
    page = _text(folder / PAGE)
    if '<footer class="aside">Drawn by cohortsplit ' not in page:
        is_drawn = _text(folder / _FIGURES / "settings.csv").startswith("Stage,Settings\n")
        return set(names) if is_drawn else set()
    shown = {PAGE}
    for name in names:
        text = _text(folder / name)
        with suppress(ValueError, IndexError, csv.Error):
            first = next(csv.reader([text.partition("\n")[0]]))[0].removeprefix("'")
            if (inline_svg(text) if name.endswith(".svg") else f">{escape(first)}</th>") in page:
                shown.add(name)
    return shown


def _obstacle(folder: Path, name: str, is_ours: bool) -> str | None:
    """We make no links, and one may lead into another study."""
    for parent in list(PurePosixPath(name).parents)[-2::-1]:
        if (folder / parent).is_symlink() or (folder / parent).is_file():
            return f"{parent} (not a plain folder)"
    if (folder / name).is_symlink():
        return f"{name} (a link)"
    return name if (folder / name).is_dir() or ((folder / name).exists() and not is_ours) else None


def _checksum(content: bytes) -> str:
    """git may change the ends of lines."""
    return digest(content.replace(b"\r\n", b"\n"))


def _stored(path: Path) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(stored := json.loads(_read(path)), dict):
            return stored
    return {}


def _text(path: Path) -> str:
    return _read(path).decode(errors="replace").replace("\r\n", "\n")


def _read(path: Path, size: int = -1) -> bytes:
    if not path.is_file():
        return b""
    with suppress(OSError), path.open("rb") as stream:
        return stream.read(size)
    return b"unreadable"
