"""Print users' text as typed: no markup is read into it, and it cannot send codes to the terminal."""

import re
import sys
from collections.abc import Sequence
from typing import TextIO

from rich.cells import cell_len
from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(text: str = "", *, style: str | None = None) -> None:
    """Print a result."""
    _print(sys.stdout, text, style)


def complain(text: str, *, style: str = "red") -> None:
    """Print an error or a warning."""
    _print(sys.stderr, text, style)


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print aligned columns. Nothing is cut to the terminal's width, so piped output stays whole."""
    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    for i, row in enumerate([header, *rows]):
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        say("  " + "  ".join(cells).rstrip(), style=None if i else "dim")


def _print(stream: TextIO, text: str, style: str | None) -> None:
    visible = _CONTROL.sub(lambda match: repr(match.group())[1:-1], text)
    encoding = stream.encoding or "utf-8"
    Console(file=stream).out(
        visible.encode(encoding, "backslashreplace").decode(encoding), style=style, highlight=False
    )
