"""Blocks as the paragraphs, tables and pictures of a Word file, in Word's own styles."""

import zipfile
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import cache
from io import BytesIO
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Emu, Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph
from rich.cells import cell_len

from cohortsplit.plots.style import printable
from cohortsplit.report.blocks import Cell, Interval, Table

_PAGE, _MARGIN = (210, 297), 22  # millimetres
_ROOM, _TALLEST = _PAGE[0] - 2 * _MARGIN, 215
_EM, _PADDING, _LONGEST_WORD = 3.175, 3.4, 24  # in a table: millimetres, millimetres, letters
_FONT = "Times New Roman"
# Size, space before and space after, in points.
_STYLES = {
    "Normal": (11, 0, 8),
    "Title": (18, 0, 12),
    "Heading 1": (14, 18, 6),
    "Heading 2": (12, 14, 4),
    "Heading 3": (11, 10, 4),
    "Heading 4": (11, 8, 4),
    "Caption": (10, 6, 6),
    "Bibliography": (10, 0, 4),
    "Table Text": (9, 1.5, 1.5),
}
_RULE = 'w:val="single" w:sz="6" w:space="0" w:color="000000"'
# A rule above, below and under the header, as journals set tables.
_TABLE_STYLE = f"""<w:style {nsdecls("w")} w:type="table" w:customStyle="1" w:styleId="Journal">
<w:name w:val="Journal"/><w:basedOn w:val="TableNormal"/>
<w:tblPr><w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders>
<w:tblCellMar><w:left w:w="85" w:type="dxa"/><w:right w:w="85" w:type="dxa"/></w:tblCellMar></w:tblPr>
<w:tblStylePr w:type="firstRow"><w:tcPr><w:tcBorders><w:bottom {_RULE}/></w:tcBorders></w:tcPr></w:tblStylePr>
</w:style>"""


class WordFile:
    """A document that is written from top to bottom. Text goes in as text, and is never read as markup."""

    def __init__(self, title: str) -> None:
        self._document = document = docx.Document()
        page = document.sections[0]
        page.page_width, page.page_height = map(Mm, _PAGE)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(_MARGIN)
        page.footer.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
        _field(page.footer.paragraphs[0], "PAGE", "1")
        _set_styles(document.styles)
        _disown(document)
        document.add_heading(printable(title), 0)

    def heading(self, text: str, level: int, *, new_page: bool = False) -> None:
        self._document.add_heading(printable(text), level).paragraph_format.page_break_before = new_page

    def paragraph(self, text: str, *, lead: str = "", style: str | None = None) -> None:
        """``lead`` goes first, in bold."""
        paragraph = self._document.add_paragraph(style=style)
        if lead:
            paragraph.add_run(printable(lead) + " " * bool(text)).bold = True
        paragraph.add_run(printable(text))

    def items(self, items: Sequence[str], *, numbered: bool = False) -> None:
        """Numbers are typed out, since the text cites them."""
        for number, item in enumerate(items, start=1):
            if numbered:
                self.paragraph(f"[{number}] {item}", style="Bibliography")
            else:
                self.paragraph(item, style="List Bullet")

    def picture(self, png: bytes, number: int, caption: str) -> None:
        """At its size in print, unless the page is smaller, and with its legend below."""
        paragraph = self._document.add_paragraph()
        paragraph.alignment, paragraph.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
        shape = paragraph.add_run().add_picture(BytesIO(png))
        scale = min(1, Mm(_ROOM) / shape.width, Mm(_TALLEST) / shape.height)
        shape.width, shape.height = Emu(round(shape.width * scale)), Emu(round(shape.height * scale))
        paragraph._p.xpath(".//wp:docPr")[0].set("descr", printable(caption))
        self._caption("Figure", number, caption).paragraph_format.space_after = Pt(14)

    def table(self, table: Table, number: int) -> None:
        """Under its caption. The columns that do not fit go on below, beside the rows' names again."""
        self._caption("Table", number, table.caption).paragraph_format.keep_with_next = True
        rows = [table.header, *table.rows]
        columns = [[_text(cell, " ") for cell in column] for column in zip(*rows, strict=True)]
        if sum(max(_widest(one[1:]), _narrowest(one, False)) for one in columns) > _ROOM:
            # Intervals go under their estimates.
            columns = [[_text(cell, "\n") for cell in column] for column in zip(*rows, strict=True)]
        is_number = [any(not isinstance(row[i], str) for row in table.rows) for i in range(len(columns))]
        least = [_narrowest(column, whole) for column, whole in zip(columns, is_number, strict=True)]
        for part in _parts(least, 2 if is_number[:2] == [False, False] else 1):
            shown = [columns[i] for i in part]
            widths = _widths([least[i] for i in part], [_widest(column) for column in shown])
            self._grid(shown, widths, [is_number[i] for i in part], table.lead)

    def content(self) -> bytes:
        """The same document always gives the same bytes, which do not tell when it was made."""
        dated, undated = BytesIO(), BytesIO()
        self._document.save(dated)
        with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated, "w") as target:
            for name in source.namelist():
                target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
        return undated.getvalue()

    def _caption(self, series: str, number: int, text: str) -> Paragraph:
        """The number is a field, so that Word can refer to it, and count again after a cut."""
        paragraph = self._document.add_paragraph(f"{series} ", "Caption")
        _field(paragraph, f"SEQ {series} \\* ARABIC", str(number))
        paragraph.add_run(". ")
        for run in paragraph.runs:
            run.bold = True
        paragraph.add_run(printable(text))
        paragraph.paragraph_format.keep_together = True
        return paragraph

    def _grid(
        self, columns: list[list[str]], widths: list[float], is_number: list[bool], lead: int | None
    ) -> None:
        grid = self._document.add_table(0, len(columns), "Journal")
        grid.autofit, n_rows = False, len(columns[0])
        for column, width in zip(grid.columns, widths, strict=True):
            column.width = Mm(width)

        @cache  # A row is far quicker to copy than to build.
        def blank(is_header: bool, is_bold: bool, stays_with_next: bool) -> Any:
            row = grid.add_row()
            for flag in ("w:cantSplit", "w:tblHeader")[: 1 + is_header]:
                row._tr.get_or_add_trPr().append(OxmlElement(flag))
            for cell, right in zip(row.cells, is_number, strict=True):
                paragraph = cell.paragraphs[0]
                paragraph._p.style = "TableText"  # The public setter searches all styles.
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if right else None
                paragraph.paragraph_format.keep_with_next = stays_with_next
                paragraph.add_run().bold = is_bold
            grid._tbl.remove(row._tr)
            return row._tr

        for i, texts in enumerate(zip(*columns, strict=True)):
            row = deepcopy(blank(i == 0, i == 0 or i - 1 == lead, i < n_rows - 1 and (n_rows <= 20 or i < 3)))
            grid._tbl.append(row)
            for run, text in zip(list(row.iter(qn("w:r"))), texts, strict=True):
                run.text = text
        self._document.add_paragraph(style="Table Text")  # Word joins two tables that touch.


def _text(cell: Cell, between: str) -> str:
    if isinstance(cell, Interval) and cell.span:
        return f"{cell.numbers[0]}{between}({cell.span})"
    return printable(f"{cell:,}" if isinstance(cell, int) else str(cell))


def _widest(texts: Sequence[str]) -> float:
    """The width of a column in which none of these wraps, even in bold."""
    lines = (line for text in texts for line in text.split("\n"))
    return _PADDING + _EM * max((sum(map(_ems, line)) for line in lines), default=0)


@cache
def _ems(letter: str) -> float:
    """About as wide as in Times."""
    if letter in " .,:;()-‘’fijlt":
        return 0.31
    if letter in "%MWmw…" or cell_len(letter) == 2:
        return 1.0
    return 0.52 if letter.isdigit() else 0.57 if letter.islower() else 0.75


def _narrowest(column: list[str], is_number: bool) -> float:
    """Text may wrap between its words, and numbers not at all."""
    words = [word[:_LONGEST_WORD] for text in column for word in text.split()]
    return max(min(_widest(words), _ROOM / 4), _widest(column[1:]) * is_number)


def _parts(least: list[float], n_names: int) -> Iterator[list[int]]:
    """The columns of each part of a table. Each part begins with those that name the rows."""
    part = list(range(n_names))
    for column in range(n_names, len(least)):
        if len(part) > n_names and sum(least[i] for i in (*part, column)) > _ROOM:
            yield part
            part = list(range(n_names))
        part.append(column)
    yield part


def _widths(least: list[float], most: list[float]) -> list[float]:
    """What is left of the page goes to the columns that would wrap, by how much they would."""
    wanted = [min(max(high - low, 0), _ROOM) for low, high in zip(least, most, strict=True)]
    share = min(1, (_ROOM - sum(least)) / (sum(wanted) or 1))
    return [low + share * more for low, more in zip(least, wanted, strict=True)]


def _field(paragraph: Paragraph, code: str, shown: str) -> None:
    def mark(kind: str) -> None:
        paragraph.add_run()._r.append(OxmlElement("w:fldChar", {qn("w:fldCharType"): kind}))

    mark("begin")
    instruction = OxmlElement("w:instrText")
    instruction.text = code
    paragraph.add_run()._r.append(instruction)
    mark("separate")
    paragraph.add_run(shown)
    mark("end")


def _set_styles(styles: Any) -> None:
    styles.element.append(parse_xml(_TABLE_STYLE))
    for name, (size, before, after) in _STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style = styles[name]
        for themed in style.element.xpath(".//w:rFonts | .//w:pBdr"):
            themed.getparent().remove(themed)
        style.font.name, style.font.size, style.font.color.rgb = _FONT, Pt(size), RGBColor(0, 0, 0)
        style.font.bold = name.startswith(("Title", "Heading"))
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
        style.paragraph_format.line_spacing = 1.25 if name == "Normal" else 1
    hanging = styles["Bibliography"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = Mm(6), Mm(-6)


def _disown(document: Any) -> None:
    """Drop the author, dates and thumbnail of the library's template, and its mode for an old Word."""
    package = document.part.package
    for key, relation in list(package.rels.items()):
        if relation.reltype.endswith("thumbnail"):
            del package.rels[key]
    del document.core_properties._element[:]
    for mode in document.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")
