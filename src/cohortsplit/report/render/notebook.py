"""A study's answer, or a stage's summary, cut short for the output of a notebook's cell."""

from collections.abc import Iterator, Sequence

from cohortsplit.errors import Notice
from cohortsplit.report.answer import summarise
from cohortsplit.report.blocks import Lines, Table
from cohortsplit.report.contents import Contents
from cohortsplit.results import Part, in_brief


def answer_parts(contents: Contents) -> Iterator[Part]:
    """The top of the report, with all that qualifies it. Like the report, it names no sample."""
    answer = summarise(contents)
    yield answer.title
    yield from (f"{one.lead} {one.text}".strip() for one in answer.before)
    yield answer.headline
    yield from (f"{one.lead} {one.text}".strip() for one in answer.after)
    if tiles := answer.tiles:
        yield [[tile.label for tile in tiles], [str(tile.value) for tile in tiles]]
    yield from in_brief(answer.warnings)
    yield "The rest is in report.html."


def summary_parts(title: str, lines: Lines, notices: Sequence[Notice]) -> Iterator[Part]:
    """What the terminal prints of a stage."""
    yield title
    for line in lines:
        yield [line.header, *([*map(str, row)] for row in line.rows)] if isinstance(line, Table) else line
    yield from in_brief(notices)
