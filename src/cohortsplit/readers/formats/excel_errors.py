"""Cells of an xlsx worksheet whose formula failed or was never computed. calamine gives both as empty."""

import io
import re
import zipfile
from dataclasses import dataclass
from xml.etree import ElementTree

from cohortsplit.errors import Notice, name_some
from cohortsplit.readers.text.cells import file_name

_SUSPECT = re.compile(rb"""t=["']e["']|<(\w+:)?f[ />]""")


@dataclass(frozen=True)
class FailedCell:
    """A cell such as B7, and its error, which is empty if no value was stored."""

    place: str
    error: str

    @property
    def row(self) -> int:
        return int(re.sub(r"\D", "", self.place)) - 1

    @property
    def column(self) -> int:
        return column_number(re.sub(r"\d", "", self.place)) - 1


def column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**i for i, letter in enumerate(reversed(letters)))


def failed_cells(xml: bytes) -> list[FailedCell]:
    if not _SUSPECT.search(xml):
        return []
    found = []
    for _, row in ElementTree.iterparse(io.BytesIO(xml)):
        if not row.tag.endswith("}row"):
            continue
        for cell in row:
            place, kind, value = cell.get("r"), cell.get("t"), cell.findtext("{*}v")
            # A formula whose result is the empty text has a value.
            computed = value or (kind == "str" and value is not None) or cell.find("{*}is") is not None
            if place and (kind == "e" or (cell.find("{*}f") is not None and not computed)):
                found.append(FailedCell(place, value or ""))
        row.clear()
    return found


def name_failed(file: str, cells: list[FailedCell]) -> list[Notice]:
    found, file = [], file_name(file)
    # #N/A is Excel's way to say that a value is missing.
    if errors := [f"{cell.place} ({cell.error})" for cell in cells if cell.error not in ("", "#N/A")]:
        message = (
            f"Formulas of {file} failed, so these cells have no value: {name_some(errors)}. Correct them."
        )
        found.append(Notice("read_as_missing", message))
    if empty := [cell.place for cell in cells if not cell.error]:
        message = (
            f"{file} has formulas with no stored value, which count as missing: {name_some(empty)}. "
            "Open it in Excel and save it, so that they are computed."
        )
        found.append(Notice("read_as_missing", message))
    return found


def worksheet_xml(data: bytes, worksheet: str) -> bytes:
    """The named worksheet's part of an xlsx file; nothing for any other kind of workbook."""
    if not data.startswith(b"PK"):
        return b""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name.lower(): name for name in archive.namelist()}
        if "xl/workbook.xml" not in members:
            return b""
        book, links = (
            ElementTree.fromstring(archive.read(members[name]))
            for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
        )
        sheet = next(sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == worksheet)
        key = next(value for name, value in sheet.items() if name.endswith("}id"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
        return archive.read(members["xl/" + target.lower().lstrip("/").removeprefix("xl/")])
