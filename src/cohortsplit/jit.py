"""Compile inner loops with Numba."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numba.extending import intrinsic

Loop = TypeVar("Loop", bound=Callable[..., Any])


def _package_hash() -> str:
    """Machine code holds the functions and constants that its loop uses, whichever file they are in."""
    root, found = Path(__file__).parent, hashlib.sha256()
    for path in sorted(root.rglob("*.py")):
        with suppress(OSError):  # such as an editor's lock file
            found.update(path.relative_to(root).as_posix().encode() + b"\0" + path.read_bytes())
    return found.hexdigest()[:12]


_PACKAGE = _package_hash()


class _QuickCache(FunctionCache):
    """Loads machine code without first importing the compiler's tables, a fifth of a quick command's time.

    Of what they set up, finished code needs only the allocator, unless it hashes text, which no loop does.
    Numba checks only a loop's own file, so the cache's file names hold a hash of the whole package.
    """

    def __init__(self, loop: Any) -> None:
        super().__init__(loop)
        name, stamp = f"{self._impl.filename_base}.{_PACKAGE}", self._impl.locator.get_source_stamp()
        self._cache_file = IndexDataCacheFile(self.cache_path, name, stamp)

    def save_overload(self, sig: Any, data: Any) -> None:
        """Also remove the code of this loop that other versions of the package left."""
        loop = self._impl.filename_base.rpartition("-")[0]  # without its line, which may have moved
        with suppress(Exception):  # A cache that cannot be written or mended only costs time.
            super().save_overload(sig, data)
            for path in Path(self.cache_path).glob(f"{loop}-*.nb[ic]"):
                if _PACKAGE not in path.name:
                    path.unlink()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """None, so that the loop is compiled again, if its cache is damaged."""
        with suppress(Exception):
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        with suppress(Exception):  # Under another Numba, its own way.
            return super().load_overload(sig, target_context)
        with suppress(OSError):
            self.flush()
        return None


def compiled(loop: Loop, **options: Any) -> Loop:
    """Compile on first call, release the GIL, and cache the machine code where a folder is writable."""
    dispatcher = numba.njit(loop, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    with suppress(RuntimeError):  # Numba found no writable cache folder.
        dispatcher._cache = _QuickCache(loop)
    return cast(Loop, dispatcher)


def vectorized(loop: Loop) -> Loop:
    """As ``compiled``, but free to reorder sums, which lets them run in vector registers."""
    return compiled(loop, fastmath={"reassoc", "contract", "nsz"})


def inlined(loop: Loop) -> Loop:
    """As ``compiled``, for a loop so short that calling it would cost a good part of its time."""
    return compiled(loop, forceinline=True)


def _count_trailing_zeros(typing_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))

    return word(word), emit


# The place of an integer's lowest set bit, in one instruction. Only compiled code can call it.
lowest_bit: Callable[[np.uint64], np.uint64] = intrinsic(_count_trailing_zeros)


@compiled
def aligned_zeros(n_rows: int, n_columns: int, dtype: Any) -> np.ndarray:
    """Zeros that start on a 64-byte cache line. Vector loads that straddle two lines are slower."""
    spare = np.zeros(n_rows * n_columns + 64, dtype)
    first = (64 - np.intp(spare.ctypes.data % 64)) // spare.itemsize
    return spare[first : first + n_rows * n_columns].reshape(n_rows, n_columns)
