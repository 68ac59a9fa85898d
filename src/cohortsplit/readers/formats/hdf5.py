"""What h5ad and GCTX share: both are HDF5."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cohortsplit.readers import limits
from cohortsplit.readers.files import Source, damage_reported, missing_extra


@contextmanager
def opened(source: Source, kind: str) -> Iterator[Any]:
    try:
        import h5py
    except ModuleNotFoundError:
        raise missing_extra(source.name, "an HDF5 file (h5ad or GCTX)", "anndata") from None
    with damage_reported(source.name, kind), h5py.File(source.binary, "r") as file:
        yield file


def check_size(name: str, element: Any) -> None:
    """Refuse a data set, or a group of them, that is too large once unpacked."""
    parts = [element]
    if hasattr(element, "visititems"):
        element.visititems(lambda _, part: parts.append(part))
    limits.check_bytes(name, sum(getattr(part, "nbytes", 0) for part in parts))
