"""Figures as SVG, and tables as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
import warnings

import matplotlib.style
from matplotlib.backends.backend_svg import FigureCanvasSVG

from cohortsplit.report.blocks import Cell, Interval, Number, Picture, Table

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")


def svg_file(picture: Picture) -> str:
    """The same picture always gives the same text, whatever the user's Matplotlib settings."""
    text = io.StringIO()
    style = {"svg.fonttype": "none", "svg.hashsalt": picture.name}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        # Text stays text in the SVG, so the reader's own fonts supply scripts that Matplotlib's lack.
        warnings.filterwarnings("ignore", "(Glyph .* missing from|Matplotlib currently does not support)")
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        FigureCanvasSVG(picture.draw()).print_svg(text, metadata=metadata)  # `savefig` would draw it twice.
    return text.getvalue()


def inline_svg(svg: str) -> str:
    """The same picture as an element of a page: no prologue, and no ids that other figures share."""
    root, rest = svg[svg.index("<svg") :].split(">", 1)
    return re.sub(r' xmlns(:\w+)?="[^"]*"', "", root) + ">" + re.sub(r'<g id="[^"]*"', "<g", rest)


def csv_file(table: Table) -> str:
    """All rows, rounded as shown. Text that a spreadsheet would take for a formula gets an apostrophe."""
    wide = [any(isinstance(row[i], Interval) for row in table.rows) for i in range(len(table.header))]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    header = (
        [name, f"{name} low", f"{name} high"] if three else [name]
        for name, three in zip(table.header, wide, strict=True)
    )
    writer.writerow(_value(name) for names in header for name in names)
    for row in table.rows:
        writer.writerow(
            _value(part) for cell, three in zip(row, wide, strict=True) for part in _parts(cell, three)
        )
    return text.getvalue()


def _parts(cell: Cell, three: bool) -> list[Cell]:
    if isinstance(cell, Interval):
        return list(cell.numbers)
    return [cell, "", ""] if three else [cell]


def _value(cell: Cell) -> object:
    if isinstance(cell, Number):
        return cell.rounded if cell.is_defined else None
    return f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell
