"""Compile inner loops with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Loop = TypeVar("Loop", bound=Callable[..., Any])


def compiled(loop: Loop) -> Loop:
    """Compile on first call, release the GIL, and cache the machine code where a folder is writable."""
    try:
        return cast(Loop, numba.njit(loop, cache=True, nogil=True, error_model="numpy"))
    except RuntimeError:  # Numba found no writable cache folder.
        return cast(Loop, numba.njit(loop, nogil=True, error_model="numpy"))
