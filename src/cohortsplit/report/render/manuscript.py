"""The report in a paper's order: summary, methods, results, references, an appendix, and the checklist."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from cohortsplit.errors import Notice, name_some
from cohortsplit.models.catalogue import family
from cohortsplit.report.blocks import (
    Block,
    Bullets,
    Details,
    Heading,
    Interval,
    Picture,
    Section,
    Table,
    changed,
    unfolded,
)
from cohortsplit.report.contents import Contents
from cohortsplit.report.outline import Outline, outline
from cohortsplit.report.page import FOLDER as REPORT_FILES
from cohortsplit.report.render.artwork import artwork
from cohortsplit.report.render.word import WordFile
from cohortsplit.report.sections.validation import prefix_of

DOCUMENT = "manuscript.docx"
_CHECKLIST = "tripod-ai"
# A point for each patient, or percentiles from the lowest to the highest: a vector file gives them back.
_MARKS_EACH_PATIENT = ("plan-scaling", "balance-distributions")


@dataclass(frozen=True)
class _Part:
    title: str
    sections: Sequence[Section]
    new_page: bool = False


def draw_manuscript(contents: Contents) -> tuple[dict[str, bytes], list[Notice]]:
    """The Word file and each figure's files, by name, and what is amiss with them."""
    report, pages = _for_print(outline(contents), contents), _Pages()
    answer = report.answer
    word = WordFile(answer.title)
    word.heading("Summary", 1)
    for caveat in answer.before:
        word.paragraph(caveat.text, lead=caveat.lead)
    word.paragraph(answer.headline)
    for caveat in answer.after:
        word.paragraph(caveat.text, lead=caveat.lead)
    word.items([f"{tile.label}: {tile.value.numbers[0]}{_span(tile.value)}" for tile in answer.tiles])
    for question, text in answer.paragraphs:
        word.paragraph(text, lead=f"{question}.")
    for notice in answer.warnings:
        word.paragraph(notice.shared, lead="Warning.")
    pages.write(word, [answer.picture] if answer.picture else [])
    for part in _parts(report.sections, _short_names(contents)):
        if shown := [section for section in part.sections if section.blocks]:
            word.heading(part.title, 1, new_page=part.new_page)
        for section in shown:
            if section.title:
                word.heading(section.title, 2)
            pages.write(word, section.blocks)
    return {DOCUMENT: word.content(), **pages.files}, list(_missing_font(pages.lacking))


def _for_print(report: Outline, contents: Contents) -> Outline:
    """Readers of a paper skip about, so each legend names its samples, and each section gives its answer."""

    def legend(block: Block, is_test: bool) -> Block | None:
        if not isinstance(block, Table | Picture):
            return block
        if block.name in _MARKS_EACH_PATIENT:
            return None
        sets = [
            (one.name, one) for one in contents.validations if block.name.startswith(prefix_of(one, contents))
        ]
        tested = [("Test set", contents.score)] if is_test and contents.score else []
        whose = [f"{name}, n = {one.n_samples:,}." for name, one in sets or tested]
        return replace(block, caption=" ".join([block.caption, *whose]))

    found = []
    for section in report.sections:
        said = [text for question, text in report.answer.paragraphs if question == section.title]
        blocks = changed(section.blocks, partial(legend, is_test=section.anchor == "test"))
        found.append(replace(section, blocks=[*(said if not section.folded else ()), *blocks]))
    picture = report.answer.picture and legend(report.answer.picture, True)
    return Outline(replace(report.answer, picture=picture if isinstance(picture, Picture) else None), found)


def _short_names(contents: Contents) -> list[Block]:
    if not (record := contents.train or contents.score):
        return []
    known = family(record.kind).models
    names = [f"{name}, {known[name].title}" for name in record.classifiers if name in known]
    return [f"Abbreviations: {'; '.join(names)}."] if names else []


def _parts(found: Sequence[Section], opening: Sequence[Block]) -> list[_Part]:
    """What the page shows open is a result, as is cross-validation. The rest goes to the appendix."""
    methods: list[Block] = []
    samples, results, appendix, checklist = [], [], [], []
    for section in found:
        blocks = list(section.blocks)
        if section.anchor == "methods":
            methods = blocks
        elif section.anchor == "manuscript":
            checklist = [one for one in unfolded(blocks) if isinstance(one, Table) and one.name == _CHECKLIST]
            rest = changed(
                blocks, lambda one: None if isinstance(one, Table) and one.name == _CHECKLIST else one
            )
            samples = [
                Section("", one.summary, one.blocks) if isinstance(one, Details) else Section("", "", [one])
                for one in rest
            ]
        else:
            is_aside = section.folded and section.anchor != "cross-validation"
            aside = [block for block in blocks if is_aside or _is_folded(block)]
            results.append(replace(section, blocks=[block for block in blocks if block not in aside]))
            appendix.append(replace(section, blocks=aside))
    references = [block for block in methods if isinstance(block, Bullets) and block.numbered]
    return [
        _Part("Methods", [Section("", "", [block for block in methods if block not in references])]),
        _Part("Results", [Section("", "", opening), *samples, *results]),
        _Part("References", [Section("", "", [one]) for one in references if one.items]),
        _Part("Appendix", appendix, new_page=True),
        _Part("TRIPOD+AI checklist", [Section("", "", checklist)], new_page=True),
    ]


def _span(value: Interval) -> str:
    return f" (95% CI {value.span})" if value.span else ""


def _is_folded(block: Block) -> bool:
    return isinstance(block, Details) or (isinstance(block, Table) and block.folded)


class _Pages:
    """Numbers the tables and figures as they are written, and keeps each figure's files."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.lacking: dict[int, str] = {}
        self._tables, self._figures = count(1), count(1)

    def write(self, word: WordFile, blocks: Sequence[Block], level: int = 3) -> None:
        """What has a heading of its own goes last, or it would seem to head what follows too."""
        for block in sorted(blocks, key=lambda block: isinstance(block, Details)):
            if isinstance(block, str):
                word.paragraph(block)
            elif isinstance(block, Heading):
                word.heading(block.text, level)
            elif isinstance(block, Bullets):
                word.items(block.items, numbered=block.numbered)
            elif isinstance(block, Details):
                word.heading(block.summary, level)
                self.write(word, block.blocks, 4)
            elif isinstance(block, Table):
                word.table(_shortened(block), next(self._tables))
            else:
                number, art = next(self._figures), artwork(block)
                word.picture(art.png, number, block.caption)
                self.files |= {f"figure-{number}.pdf": art.pdf, f"figure-{number}.tiff": art.tiff}
                self.lacking |= {number: art.lacking} if art.lacking else {}


def _shortened(table: Table) -> Table:
    if len(table.rows) <= table.most_rows:
        return table
    rest = f"The first {table.most_rows} of the {len(table.rows):,} rows in {REPORT_FILES}/{table.name}.csv."
    return replace(table, caption=f"{table.caption} {rest}", rows=table.rows[: table.most_rows])


def _missing_font(lacking: dict[int, str]) -> Iterator[Notice]:
    if lacking:
        characters = name_some(sorted(set("".join(lacking.values()))))
        yield Notice(
            "missing_font",
            f"No installed font has {characters}, so these show as boxes in "
            f"figure{'s' * (len(lacking) > 1)} {', '.join(map(str, lacking))}.\nInstall a font that has them "
            "(Noto Sans CJK for Chinese, Japanese and Korean, or the Noto Sans of another script), and "
            "export again. The Word file’s own text needs none.",
        )
