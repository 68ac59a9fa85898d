"""Open a file, unpack it, and tell its format from its content."""

import bz2
import gzip
import io
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd
from charset_normalizer import from_bytes

from cohortsplit.errors import InputError
from cohortsplit.readers import limits
from cohortsplit.readers.text.grid import UNIT, Table, empty

if TYPE_CHECKING:
    from cohortsplit.readers.matrix.profiles import Profiles
    from cohortsplit.readers.request import Request
    from cohortsplit.readers.sheet.records import Records

FilePath = str | os.PathLike[str]
Input: TypeAlias = FilePath | pd.DataFrame  # or an AnnData, whose package is optional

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

    def data(self) -> bytes:
        """All the bytes of a binary format."""
        if isinstance(self.binary, Path):
            limits.check_bytes(self.name, self.binary.stat().st_size)
            return self.binary.read_bytes()
        return self.binary.getvalue() if self.binary else b""


@dataclass(frozen=True)
class Format:
    """How to know a format, and how to read it. One that has no reader is only recognised.

    A binary format starts with ``magic``, and ``confirm`` tells apart those that start alike. A text format's
    first three lines match ``head``. ``options`` are the fields of a `Request` that only some formats obey.
    """

    kind: str
    magic: bytes | None = None
    confirm: Callable[[Source], bool] | None = None
    head: str | None = None
    matrix: "Callable[[Source, Request], Profiles] | None" = None
    sheet: "Callable[[Source, Request], Records] | None" = None
    table: "Callable[[Source, Request], Table] | None" = None
    rows: "Callable[[Source], tuple[list[str], str | None]] | None" = None
    platforms: "Callable[[Source], dict[str, Table]] | None" = None
    options: tuple[str, ...] = ()
    positional: bool = False  # it has no ids, so it is read after the matrix
    stray_returns: bool = False  # a carriage return inside a line is not a line end


def open_source(path: FilePath, formats: Sequence[Format]) -> Source:
    """Open a file as the first of the formats that fits it."""
    name = os.fspath(path)
    with _access_reported(name), Path(path).open("rb") as file:
        if Path(path).is_file() and (source := _as_binary(name, file.peek(1024), Path(path), formats)):
            return source
        data = _unpack(name, file)
    if source := _as_binary(name, data, io.BytesIO(data), formats):
        return source
    text = _decode(name, data)
    del data  # a large matrix should not be held as bytes, text and lines at once
    found = _text_format(text, formats)
    return Source(name, found, _split_lines(name, text, found.stray_returns))


def _text_format(text: str, formats: Sequence[Format]) -> Format:
    start = re.match(r"(?:\s*[\r\n])?((?:[^\r\n]*(?:\r*\n|\r)?){3})", text)
    head = re.sub(r"\r*\n|\r", "\n", start[1] if start else "")
    return next(f for f in formats if f.head is not None and re.match(f.head, head, re.MULTILINE))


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


def _as_binary(
    name: str, start: bytes, binary: Path | io.BytesIO, formats: Sequence[Format]
) -> Source | None:
    for candidate in formats:
        if candidate.magic and re.match(candidate.magic, start):
            source = Source(name, candidate, binary=binary)
            if not (candidate.matrix or candidate.sheet):
                raise InputError(
                    f"{name} is {candidate.kind}, which cohortsplit does not read.\nSave the table as CSV."
                )
            if candidate.confirm is None or candidate.confirm(source):
                return source
    return None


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


def _split_lines(name: str, text: str, stray_returns: bool) -> list[str]:
    lines = text.split("\n", limits.MAX_LINES)
    limits.check_count(name, len(lines) - 1 + lines[-1].count("\n"), limits.MAX_LINES, "lines")
    if "\r" not in text:
        return lines
    if stray_returns and len(lines) > 2:
        return [line.rstrip("\r").replace("\r", " ") for line in lines]
    limits.check_count(name, text.count("\r"), limits.MAX_LINES, "lines")
    lines.reverse()  # taken off one by one, so that the file is not held a third time
    return [part for _ in range(len(lines)) for part in lines.pop().rstrip("\r").split("\r")]


@contextmanager
def damage_reported(name: str, kind: str) -> Iterator[None]:
    """Report whatever another library raises on a damaged binary file as bad input."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except MemoryError:
        raise InputError(f"Memory ran out while reading {name}.\n{limits.LESS_MEMORY}") from None
    except BaseException as error:  # a panic in a Rust library is not an Exception
        raise InputError(
            f"{name} cannot be read as {kind} ({error}).\nCopy it again, or save it as CSV."
        ) from error


def missing_extra(name: str, kind: str, extra: str) -> InputError:
    return InputError(
        f"{name} is {kind}, which needs the '{extra}' extra.\nInstall it: pip install 'cohortsplit[{extra}]'"
    )
