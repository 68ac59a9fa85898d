"""The report in the reader's order: the answer with its figure, the evidence, and then the design."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cohortsplit.report.answer import Answer, largest_validation, summarise
from cohortsplit.report.blocks import Block, Details, Picture, Section, Table, changed, unfolded
from cohortsplit.report.contents import Contents
from cohortsplit.report.sections import sections


@dataclass(frozen=True)
class Outline:
    """What every renderer shows. Tables and pictures in view count from 1, and folded ones from S1."""

    answer: Answer
    sections: list[Section]

    @property
    def blocks(self) -> list[Block]:
        """Every block in order, folded or not."""
        found = [block for section in self.sections for block in unfolded(section.blocks)]
        return [*filter(None, [self.answer.picture]), *found]


def outline(contents: Contents) -> Outline:
    """The result's own picture moves from its section to the answer."""
    found, counts = list(sections(contents)), Counter[str]()
    lead = _own_picture(contents, found)
    answer = replace(summarise(contents), picture=lead and replace(lead, number=_next(counts, "Figure ")))
    ordered = []
    for section in found:
        rest = changed(section.blocks, lambda block: None if block is lead else block)
        ordered.append(replace(section, blocks=_numbered(rest, counts, is_folded=section.folded)))
    return Outline(answer, ordered)


def _own_picture(contents: Contents, found: Sequence[Section]) -> Picture | None:
    """The first picture of the result that the headline gives."""
    anchor, prefix = "test", ""
    if not contents.score and contents.validations:
        from cohortsplit.report.sections.validation import prefix_of

        anchor, prefix = "validation", prefix_of(largest_validation(contents), contents)
    elif not contents.score and contents.train:
        anchor = "sites" if contents.train.across_cohorts else "cross-validation"
    blocks = (block for section in found if section.anchor == anchor for block in unfolded(section.blocks))
    return next((one for one in blocks if isinstance(one, Picture) and one.name.startswith(prefix)), None)


def _numbered(blocks: Sequence[Block], counts: Counter[str], *, is_folded: bool) -> list[Block]:
    """A table that folds by itself is known by its caption, and takes no number."""
    found: list[Block] = []
    for block in blocks:
        if isinstance(block, Details):
            found.append(replace(block, blocks=_numbered(block.blocks, counts, is_folded=True)))
        elif isinstance(block, Picture) or (isinstance(block, Table) and not block.folded):
            series = ("Figure " if isinstance(block, Picture) else "Table ") + "S" * is_folded
            found.append(replace(block, number=_next(counts, series)))
        else:
            found.append(block)
    return found


def _next(counts: Counter[str], series: str) -> str:
    counts[series] += 1
    return f"{series}{counts[series]}"
