"""A folder that one command uses at a time, and whose files change together or not at all."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from cohortsplit.errors import InputError

_LOCK, _DRAFT, _READY, _REPLACED = ".lock", ".draft", ".ready", ".replaced"

# New files join these folders. Any other folder is replaced whole.
_ADDED_TO = ("broker", "inputs")


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Lock the folder, and finish or discard whatever a killed command was writing there."""
    is_new = not folder.exists()
    lock = FileLock(folder / _LOCK, timeout=0)
    with _explaining_failure(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"Another command is working in {folder}.\nWait for it to finish, or choose another --out."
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


def write_together(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write files by their relative names, all or none, even if the disk fills or the process is killed.

    They are first written in full under ``.draft``. Renaming that to ``.ready`` commits them: only renames
    remain, and the next command completes those if this one cannot.
    """
    draft = folder / _DRAFT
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
    ready, replaced = folder / _READY, folder / _REPLACED
    shutil.rmtree(folder / _DRAFT, ignore_errors=True)
    if ready.exists():
        # A JSON record vouches for the other files of its stage, so it appears after them.
        for entry in sorted(ready.iterdir(), key=lambda entry: (entry.suffix == ".json", entry.name)):
            target = folder / entry.name
            if entry.name in _ADDED_TO and target.is_dir():
                for file in sorted(entry.iterdir()):
                    file.replace(target / file.name)
                entry.rmdir()
                continue
            if entry.is_dir() and target.exists():
                replaced.mkdir(exist_ok=True)
                target.rename(replaced / entry.name)
            entry.replace(target)
        ready.rmdir()
    shutil.rmtree(replaced, ignore_errors=True)


@contextmanager
def _explaining_failure(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write in {folder}: {error.strerror or error}. Finished results are unharmed.\n"
            "Free some space, or give --out a folder that you can write to, and run the command again."
        ) from None
