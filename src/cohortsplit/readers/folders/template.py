"""A program writes every sample's file alike, so what was worked out for the first serves the rest."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from cohortsplit.readers.files import Source, read_bytes
from cohortsplit.readers.matrix.profiles import Profiles
from cohortsplit.readers.text.delimited import filled_rows, find_delimiter
from cohortsplit.readers.text.grid import cells_of


class Template:
    """Reads a file that has the first file's header, and its genes on the same lines, and no other file.

    It reads none unless it gives for the first file exactly what the full reader gave.
    """

    def __init__(self, source: Source, first: Profiles) -> None:
        self._frame = None
        if not source.lines or first.count_column is None:
            return
        self._n_above = top = first.feature_lines[0] - 1
        self._rows, self._whole = np.array(first.feature_lines) - 1 - top, _are_whole(first.values)
        self._delimiter = find_delimiter(filled_rows(source.lines[top : top + 24]))
        # The first gene may have been renamed, and Arrow may not cut the lines as the full reader did.
        with suppress(ValueError, LookupError):
            gene = cells_of(source.lines[top], self._delimiter).index(first.features[0])
            self._types = {f"f{gene}": pa.binary(), f"f{first.count_column[0]}": pa.float64()}
            frame, values = self._parse(Path(source.name))
            self._frame = frame if np.array_equal(values, first.values[0]) else None

    def read(self, path: Path) -> NDArray[np.float64] | None:
        if self._frame is None:
            return None
        try:
            frame, values = self._parse(path)
        except (ValueError, LookupError):
            return None
        # Among whole counts, 1.520 may be over a thousand, which is for the full reader to settle.
        plain = np.isfinite(values).all() and (not self._whole or _are_whole(values))
        return values if plain and frame == self._frame else None

    def _parse(self, path: Path) -> tuple[Any, NDArray[np.float64]]:
        """What must be the same in every file (the lines above, and the genes), and the values."""
        *above, body = read_bytes(path).split(b"\n", self._n_above)
        genes, values = pyarrow.csv.read_csv(
            pa.py_buffer(body),
            pyarrow.csv.ReadOptions(use_threads=False, autogenerate_column_names=True),
            pyarrow.csv.ParseOptions(delimiter=self._delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=self._types, include_columns=list(self._types)),
        ).columns
        return (list(map(self._alike, above)), genes), values.to_numpy()[self._rows]

    def _alike(self, line: bytes) -> bytes:
        """What a line above the genes has in common from file to file: all of it, if it is the header."""
        start = line.split(self._delimiter.encode())[0]
        return b"#" if line.startswith(b"# ") else start if start.startswith(b"N_") else line


def _are_whole(values: NDArray[np.float64]) -> bool:
    return bool((values == values.round()).all())
