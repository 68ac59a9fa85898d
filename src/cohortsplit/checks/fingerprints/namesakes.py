"""Whether an id that two cohorts share names one person, or both merely count 1, 2, 3."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cohortsplit.arrays import Flags

Hashes = NDArray[np.uint64]

# One short number, with any text around it. Longer numbers are accessions, which no two cohorts share.
_SERIAL = re.compile(r"\D*0{0,8}[0-9]{1,4}\D*")
_MOST = 0.25  # A training set may be under half of its cohort.


def hashed(salt: bytes, names: Iterable[str]) -> Hashes:
    """A salted 64-bit hash of each name."""
    digests = (
        hashlib.blake2b(name.encode(errors="backslashreplace"), digest_size=8, key=salt) for name in names
    )
    return np.frombuffer(b"".join(digest.digest() for digest in digests), "<u8").astype(np.uint64)


def are_known(salt: bytes, names: Iterable[str], known: Hashes) -> Flags:
    """Whether each name's hash is among the ``known``."""
    return np.isin(hashed(salt, names), known, kind="sort")  # NumPy 2.0's look-up table overflows.


@dataclass(frozen=True, eq=False)
class Namesakes:
    """For each new id: whether the training set has it too, and whether that may be chance."""

    shared: Flags
    serial: Flags
    doubtful: Flags


def find_namesakes(salt: bytes, known: Hashes, ids: Sequence[str]) -> Namesakes:
    """Look up ``ids`` among the ``known`` hashes. An empty id is unknown, and matches nothing.

    Two cohorts that each count from 1 share most of the smaller one's numbers, and one register does not.
    """
    shared = are_known(salt, ids, known) & np.array([bool(name) for name in ids], dtype=bool)
    serial = np.array([bool(_SERIAL.fullmatch(name)) for name in ids], dtype=bool)
    mostly = len(set(np.array(ids, dtype=object)[shared])) >= _MOST * min(len(set(ids) - {""}), len(known))
    return Namesakes(shared, serial, shared & serial & mostly)
