"""What calamine does not tell of an xlsx worksheet: its extent before loading, and its failed formulas."""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from cohortsplit.errors import InputError
from cohortsplit.readers import limits

_FILLED_CELL = re.compile(rb"""r=["']([A-Z]{1,7})([0-9]{1,12})["'][^<>/]{0,200}>""")
_SUSPECT = re.compile(rb"""t=["']e["']|<(\w+:)?f[ />]""")


def worksheet_parts(name: str, data: bytes) -> dict[str, str]:
    """The member of the archive that holds each worksheet. Any zip archive but an xlsx is refused."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {member.lower(): member for member in archive.namelist()}
        index = next((part[3:] for part in members if re.fullmatch(r"xl/workbook\d*\.xml", part)), None)
        if index is None:
            # The size of an ods or xlsb worksheet shows only once its memory is spent.
            raise InputError(
                f"{name} is a workbook in a format that is not read.\nSave it as .xlsx."
                if members.keys() & {"content.xml", "xl/workbook.bin"}
                else f"{name} is a zip archive, not a workbook.\nUnpack it, and name the file inside."
            )
        limits.check_packing(name, len(data), sum(member.file_size for member in archive.infolist()))
        book, links = (
            ElementTree.fromstring(archive.read(members[part]))
            for part in (f"xl/{index}", f"xl/_rels/{index}.rels")
        )
    targets = {
        link.get("Id"): link.attrib["Target"].lower().lstrip("/").removeprefix("xl/") for link in links
    }
    return {
        sheet.attrib["name"]: members.get("xl/" + targets.get(value, ""), "")
        for sheet in book.iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def extents(xml: bytes) -> Iterator[tuple[int, int]]:
    """The last filled row and column so far, piece by piece, so that a large worksheet is refused early."""
    n_rows = n_columns = 0
    for start in range(0, len(xml), 2**22):
        if cells := _FILLED_CELL.findall(xml, start, start + 2**22 + 256):
            columns, rows = map(set, zip(*cells, strict=True))
            n_columns = max(n_columns, *(_column_number(letters.decode()) for letters in columns))
            n_rows = max(n_rows, *map(int, rows))
            yield n_rows, n_columns


def failed_cells(xml: bytes) -> dict[str, str]:
    """The error in each cell, such as B7, whose formula failed. It is empty if no value was stored."""
    found = {}
    for _, row in ElementTree.iterparse(io.BytesIO(xml)) if _SUSPECT.search(xml) else ():
        if not row.tag.endswith("}row"):
            continue
        for cell in row:
            place, kind, value = cell.get("r"), cell.get("t"), cell.findtext("{*}v")
            # A formula whose result is the empty text has a value.
            computed = value or (kind == "str" and value is not None) or cell.find("{*}is") is not None
            if place and (kind == "e" or (cell.find("{*}f") is not None and not computed)):
                found[place] = value or ""
        row.clear()
    return found


def position(place: str) -> tuple[int, int]:
    """The row and column of a cell such as B7, from 0."""
    letters = place.rstrip("0123456789")
    return int(place[len(letters) :]) - 1, _column_number(letters) - 1


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**i for i, letter in enumerate(reversed(letters)))
