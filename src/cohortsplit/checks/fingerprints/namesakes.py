"""Whether an id that two cohorts share names one person, or both merely count 1, 2, 3."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom

from cohortsplit.arrays import Flags

Hashes = NDArray[np.uint64]

# One short number, with any text around it. Longer numbers are accessions, which no two cohorts share.
_SERIAL = re.compile(r"(\D*)(0{0,8}[0-9]{1,4})(\D*)")
_MOST_NUMBERS = 200_000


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
    """For each new id: whether the training set has it too, and whether it is a serial number.

    ``recounted`` says that the new serial numbers run over the training set's as a fresh count would.
    """

    shared: Flags
    serial: Flags
    recounted: bool

    @property
    def doubtful(self) -> Flags:
        """Shared ids that may be chance."""
        return self.shared & self.serial & self.recounted


def find_namesakes(salt: bytes, known: Hashes, ids: Sequence[str]) -> Namesakes:
    """Look up ``ids`` among the ``known`` hashes. An empty id is unknown, and matches nothing."""
    shared = are_known(salt, ids, known) & np.array([bool(name) for name in ids], dtype=bool)
    parts = [_SERIAL.fullmatch(name) for name in ids]
    serial = np.array([part is not None for part in parts], dtype=bool)
    series: dict[tuple[str, str], set[str]] = defaultdict(set)
    for part in filter(None, parts):
        series[part[1], part[3]].add(part[2])
    colliding = {(part[1], part[3]) for part, both in zip(parts, shared, strict=True) if part and both}
    trained: list[bool] = []
    present: list[bool] = []
    for before, after in sorted(colliding):
        digits = series[before, after]
        numbers, width = set(map(int, digits)), min(map(len, digits))
        # A count starts just after a round number: 1, 101 or 1001.
        run = range(min(numbers) // 100 * 100, max(numbers) + 1)
        trained.extend(are_known(salt, (f"{before}{i:0{width}}{after}" for i in run), known))
        present.extend(i in numbers for i in run)
        if len(trained) > _MOST_NUMBERS:
            break
    return Namesakes(shared, serial, _recounted(np.array(trained, dtype=bool), np.array(present, dtype=bool)))


def _recounted(trained: Flags, present: Flags) -> bool:
    """A fresh count takes training numbers as readily as others. The same register mostly avoids them."""
    n_both = int(np.sum(trained & present))
    if not n_both or n_both < (0.2 if n_both >= 5 else 0.8) * trained.sum():
        return False
    return bool(hypergeom.cdf(n_both, len(trained), trained.sum(), present.sum()) > 1e-3)
