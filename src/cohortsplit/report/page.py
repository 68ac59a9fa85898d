"""Put the sections together."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from cohortsplit.parallel import map_on_started
from cohortsplit.report.blocks import Picture, Table
from cohortsplit.report.contents import Contents
from cohortsplit.report.files import csv_file, inline_svg, svg_file
from cohortsplit.report.outline import outline
from cohortsplit.version import __version__

FOLDER = "report_files"


def draw_report(contents: Contents) -> dict[str, bytes]:
    """The page and its companions, by their names in the study folder. The page needs none of them."""
    report = outline(contents)
    blocks = report.blocks
    drawn = iter(map_on_started(svg_file, [block for block in blocks if isinstance(block, Picture)]))
    files, pictures = {}, {}
    for block in blocks:
        if isinstance(block, Picture):
            files[f"{FOLDER}/{block.name}.svg"] = svg = next(drawn)
            pictures[block.name] = Markup(inline_svg(svg))  # Matplotlib has escaped the text inside.
        elif isinstance(block, Table):
            files[f"{FOLDER}/{block.name}.csv"] = csv_file(block)
    files["report.html"] = _template().render(
        answer=report.answer,
        sections=report.sections,
        pictures=pictures,
        folder=FOLDER,
        version=__version__,
    )
    return {name: text.encode() for name, text in files.items()}


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("cohortsplit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda value: type(value).__name__
    environment.filters["prose"] = _prose
    return environment.get_template("report.html")


def _prose(text: str) -> Markup:
    """Escaped, with the commands that it quotes in backticks set as code."""
    return Markup(re.sub(r"`((?:cohortsplit )?[a-z]+(?: --[a-z-]+)*)`", r"<kbd>\1</kbd>", str(escape(text))))
