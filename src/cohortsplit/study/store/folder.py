"""A folder that one command uses at a time, and whose files change together or not at all."""

import errno
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from cohortsplit.errors import InputError

_LOCK, _DRAFT, _READY, _REMOVE = ".lock", ".cohortsplit-draft", ".cohortsplit-ready", ".remove"
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Lock the folder, and finish or discard whatever a killed command was writing there."""
    is_new = not folder.exists()
    lock = FileLock(folder / _LOCK, timeout=0)
    with _explaining_failure(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if not _may_lock(folder / _LOCK):
            raise InputError(
                f"{folder} already holds a {_LOCK} that is not cohortsplit's.\n"
                "Rename or move it, or choose another --out."
            )
        try:
            lock.acquire()
        except Timeout:
            if (marker := folder / _LOCK).is_file() and _has_no_locks(folder):
                raise InputError(
                    f"{marker} says that a command is working in {folder}. This file system has no locks, so "
                    "a job that was killed leaves the same mark.\nIf no command is at work there, on any "
                    f"machine, delete {marker} and run again."
                ) from None
            raise InputError(
                f"Another command is working in {folder}.\nWait for it to finish, or choose another --out."
            ) from None
        except (NotImplementedError, OSError) as error:
            if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
                raise
            raise InputError(
                f"Cannot lock {folder / _LOCK}: this file system has no locks, which keep two commands from "
                "mixing their results.\nGive --out a folder on a local disk, and copy it here afterwards."
            ) from None
    try:
        with _explaining_failure(folder):
            _settle(folder)
        yield
    finally:
        unused = is_new and {entry.name for entry in folder.iterdir()} <= {_LOCK}
        lock.release()
        if unused:
            with suppress(OSError):
                (folder / _LOCK).unlink(missing_ok=True)
                folder.rmdir()


def _has_no_locks(folder: Path) -> bool:
    """There filelock goes by a marker alone, and cannot tell whether another machine's job is alive."""
    if sys.platform != "win32":
        import fcntl

        with tempfile.TemporaryFile(dir=folder) as probe:
            try:
                fcntl.flock(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:
                return error.errno in _NO_LOCKS
    return False


def _may_lock(path: Path) -> bool:
    """Locking may empty the file. Ours is empty already, or begins with the id of a process."""
    if path.is_symlink() or path.is_dir():
        return False
    return not (path.exists() and path.stat().st_size) or bool(re.match(rb"\d+\r?\n.", path.read_bytes()))


def write_together(folder: Path, files: Mapping[str, bytes], *, remove: Iterable[str] = ()) -> None:
    """Write and remove files by relative name, all or none, even if the disk fills or the process is killed.

    They are first written in full in a draft folder. Renaming that commits them: only removals and renames
    remain, and the next command completes those if this one cannot.
    """
    draft = folder / _DRAFT
    files = {**files, _REMOVE: json.dumps(sorted(remove)).encode()}
    with _explaining_failure(folder):
        try:
            for name, content in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                with (draft / name).open("wb") as stream:
                    stream.write(content)
                    stream.flush()
                    os.fsync(stream.fileno())
            draft.rename(folder / _READY)
        finally:
            _settle(folder)


def _settle(folder: Path) -> None:
    """The old files go before any new one comes, so that a killed command never leaves a mixture."""
    shutil.rmtree(folder / _DRAFT, ignore_errors=True)
    if not (ready := folder / _READY).exists():
        return
    if (ready / _REMOVE).exists():
        for name in json.loads((ready / _REMOVE).read_bytes()):
            _remove(folder, Path(name))
        (ready / _REMOVE).unlink()
    # A JSON record vouches for the other files of its stage, so it appears after them.
    new = (path for path in ready.rglob("*") if path.is_file())
    for entry in sorted(new, key=lambda path: (path.suffix == ".json", -len(path.parts), path)):
        target = folder / entry.relative_to(ready)
        with _explaining_denial(target, ready):
            target.parent.mkdir(parents=True, exist_ok=True)
            entry.replace(target)
    shutil.rmtree(ready)


def _remove(folder: Path, name: Path) -> None:
    """Also the folders that this leaves empty. Nothing is removed through a link, or outside the study."""
    if not name.is_absolute() and (folder / name).resolve() == folder.resolve() / name:
        with _explaining_denial(folder / name, folder / _READY):
            (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in list(name.parents)[:-1]:
                (folder / parent).rmdir()


@contextmanager
def _explaining_denial(target: Path, ready: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise InputError(
            f"Cannot replace {target}: {error.strerror}. The new result is safe in {ready}.\nClose the "
            "program that has the file open, such as Excel or a sync client, and run any command on "
            "this study: it puts the result in place."
        ) from None


@contextmanager
def _explaining_failure(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write in {folder}: {error.strerror or error}. Finished results are unharmed.\n"
            "Free some space, or give --out a folder that you can write to, and run the command again."
        ) from None
