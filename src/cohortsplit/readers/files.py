"""Open a file, unpack it, and tell its format from its content."""

import bz2
import gzip
import importlib
import io
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import pandas as pd
from charset_normalizer import from_bytes

from cohortsplit.errors import InputError, Notice
from cohortsplit.readers import limits
from cohortsplit.readers.matrix.profiles import Profiles
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.records import Records
from cohortsplit.readers.text.grid import UNIT, Table, empty

FilePath = str | os.PathLike[str]
Input: TypeAlias = FilePath | pd.DataFrame  # or an AnnData, whose package is optional
_Read = TypeVar("_Read", Profiles, Records)

_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}


@dataclass
class Source:
    """An opened input: the lines of a text format, or the path or bytes of a binary one."""

    name: str
    format: "Format"
    lines: list[str] = field(default_factory=list)
    binary: Path | io.BytesIO | None = None
    notes: list[Notice] = field(default_factory=list)

    def data(self) -> bytes:
        """All the bytes of a binary format."""
        return (
            self.binary.getvalue()
            if isinstance(self.binary, io.BytesIO)
            else read_bytes(Path(self.binary or ""))
        )

    def note(self, code: str, message: str) -> None:
        self.notes.append(Notice(code, message))

    def as_matrix(self, request: Request) -> Profiles:
        request = replace(request, header_flag="--expression-header-row")
        return self._read(self.format.matrix, request, "holds only classes.\nPass it as --samples.")

    def as_sheet(self, request: Request) -> Records:
        request = replace(request, of_samples=True)
        return self._read(
            self.format.sheet, request, "does not describe its samples.\nPass it as --expression."
        )

    def _read(
        self, reader: "Callable[[Source, Request], _Read] | None", request: Request, lack: str
    ) -> _Read:
        if reader is None:
            raise InputError(f"{self.name} is {self.format.kind}, which {lack}")
        request.check(self.name, self.format.kind, self.format.options)
        found: _Read = reader(self, request)
        found.notes = [*self.notes, *found.notes]
        return found


@dataclass(frozen=True)
class Format:
    """How to know a format, and how to read it. One that has no reader is only recognised.

    A binary format starts with ``magic``. A text format's first three lines match ``head``. ``options`` are
    the fields of a `Request` that only some formats obey.
    """

    kind: str
    magic: bytes | None = None
    head: str | None = None
    matrix: Callable[[Source, Request], Profiles] | None = None
    sheet: Callable[[Source, Request], Records] | None = None
    table: Callable[[Source, Request], Table] | None = None
    rows: Callable[[Source], tuple[list[str], str | None]] | None = None
    platforms: Callable[[Source], dict[str, Table]] | None = None
    options: tuple[str, ...] = ()
    positional: bool = False  # it has no ids, so it is read after the matrix
    stray_returns: bool = False  # a carriage return inside a line is not a line end


def open_source(path: FilePath, formats: Sequence[Format]) -> Source:
    """Open a file as the first of the formats that fits it."""
    name = os.fspath(path)
    with _access_reported(name), Path(path).open("rb") as file:
        if Path(path).is_file() and (found := _binary_format(name, file.peek(1024), formats)):
            return Source(name, found, binary=Path(path))
        data = _unpack(name, file)
    if found := _binary_format(name, data, formats):
        return Source(name, found, binary=io.BytesIO(data))
    text = _decode(name, data)
    del data  # a large matrix should not be held as bytes, text and lines at once
    start = re.match(r"(?:\s*[\r\n])?((?:[^\r\n]*(?:\r*\n|\r)?){3})", text)
    head = re.sub(r"\r*\n|\r", "\n", start[1] if start else "")
    found = next(f for f in formats if f.head is not None and re.match(f.head, head, re.MULTILINE))
    lines, n_returns = text.split("\n", limits.MAX_LINES), text.count("\r") if "\r" in text else 0
    del text
    limits.check_count(
        name, max(len(lines) - 1 + lines[-1].count("\n"), n_returns), limits.MAX_LINES, "lines"
    )
    if n_returns and found.stray_returns and len(lines) > 2:
        lines = [line.rstrip("\r").replace("\r", " ") for line in lines]
    elif n_returns:
        lines = [part for line in lines for part in line.rstrip("\r").split("\r")]
    return Source(name, found, lines)


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked."""
    with _access_reported(str(path)), path.open("rb") as file:
        return _unpack(str(path), file)


@contextmanager
def _access_reported(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"There is no file {name}.\nCheck the path and its spelling.") from None
    except IsADirectoryError:
        raise InputError(f"{name} is a folder.\nName the file inside it.") from None
    except OSError as error:
        raise InputError(
            f"{name} cannot be read: {error.strerror}.\nCheck the path and its rights."
        ) from None


def _binary_format(name: str, start: bytes, formats: Sequence[Format]) -> Format | None:
    found = next((one for one in formats if one.magic and re.match(one.magic, start)), None)
    if found and not (found.matrix or found.sheet):
        raise InputError(f"{name} is {found.kind}, which cohortsplit does not read.\nSave the table as CSV.")
    return found


def _unpack(name: str, file: io.BufferedReader) -> bytes:
    size = os.fstat(file.fileno()).st_size
    limits.check_bytes(name, size)
    unpacker = next((found for magic, found in _UNPACKERS.items() if re.match(magic, file.peek(16))), None)
    if unpacker is None:
        return file.read(size) + file.read()  # asking for the size spares a copy; a pipe has none
    packed, unpacked = io.BytesIO(file.read()), io.BytesIO()
    try:
        with unpacker(packed) as stream:
            while chunk := stream.read(2**22):
                unpacked.write(chunk)
                limits.check_packing(name, packed.tell(), unpacked.tell())
    except (OSError, EOFError, zlib.error, lzma.LZMAError):
        raise InputError(
            f"{name} is a compressed file that is cut short or damaged.\nDownload or copy it again."
        ) from None
    return unpacked.getvalue()


def _decode(name: str, data: bytes) -> str:
    # A table is not prose, so the library's scores for "mess" and language would only mislead it.
    match = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252.\nSave it as CSV in UTF-8.")
    text = str(match)
    if not text or text.isspace():
        raise empty(name)
    if text[:4096].count("\0") > max(2, len(text[:4096]) // 4):
        raise InputError(f"{name} is not a text table, or is UTF-16 with no mark.\nSave it as CSV in UTF-8.")
    return text.replace(UNIT, "") if UNIT in text else text


@contextmanager
def damage_reported(source: Source) -> Iterator[None]:
    """Report whatever another library raises on a damaged binary file as bad input."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except MemoryError:
        raise InputError(f"Memory ran out while reading {source.name}.\n{limits.LESS_MEMORY}") from None
    except BaseException as error:  # a panic in a Rust library is not an Exception
        raise InputError(
            f"{source.name} cannot be read as {source.format.kind} ({error}).\nCopy it again, or save it as "
            "CSV."
        ) from error


def import_extra(source: Source, module: str, extra: str) -> Any:
    """A library that only some formats need."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        raise InputError(
            f"{source.name} is {source.format.kind}, which needs the '{extra}' extra.\n"
            f"Install it: pip install 'cohortsplit[{extra}]'"
        ) from None
