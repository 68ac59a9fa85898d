"""Figures as journals ask for them: as wide as a column, in one size of type, with their fonts embedded."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from itertools import combinations
from pathlib import Path

import matplotlib.style
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from PIL import Image

from cohortsplit.report.blocks import Picture

DPI, POINTS = 300, 8
COLUMNS_MM = (85, 114, 174)  # one column, one and a half, and two
_ON_SCREEN = 10  # the size of type that figures are laid out for
_ASKED_FOR = ("Arial", "Liberation Sans")  # Journals name the first, and the second has its shapes.
_ALWAYS_THERE = "DejaVu Sans"


@dataclass(frozen=True)
class Artwork:
    """One figure in three formats. ``lacking`` are its characters that no installed font has."""

    pdf: bytes
    tiff: bytes
    png: bytes
    lacking: str


def artwork(picture: Picture) -> Artwork:
    """At the narrowest column that holds its text, whatever the user's Matplotlib settings."""
    installed = font_manager.get_font_names()
    usual = [*[name for name in _ASKED_FOR if name in installed][:1], _ALWAYS_THERE]
    style = {"font.family": usual, "font.size": POINTS, "axes.titlesize": POINTS, "pdf.fonttype": 42}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        # What is lacking is said once for all figures, and a layout that fails is tried again wider.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not|constrained_layout")
        for millimetres in COLUMNS_MM:
            figure = picture.draw()
            fonts, lacking = _set_type(figure, usual)
            _resize(figure, millimetres / 25.4)
            if _holds_its_text(figure):
                break
        figure.set_layout_engine("none")
        if not all(map(_is_truetype, fonts)):
            matplotlib.rcParams["pdf.fonttype"] = 3  # Type 42 of any other kind of font makes a faulty PDF.
        pdf, tiff, png = BytesIO(), BytesIO(), BytesIO()
        figure.savefig(pdf, format="pdf", metadata=dict.fromkeys(("Creator", "Producer", "CreationDate")))
        figure.savefig(drawn := BytesIO(), format="tiff", dpi=DPI, facecolor="white")
    with Image.open(drawn) as transparent:
        image = transparent.convert("RGB")  # Journals refuse an alpha channel.
    image.save(tiff, format="tiff", dpi=(DPI, DPI), compression="tiff_lzw")
    image.save(png, format="png", dpi=(DPI, DPI))
    return Artwork(pdf.getvalue(), tiff.getvalue(), png.getvalue(), lacking)


def _set_type(figure: Figure, usual: list[str]) -> tuple[list[str], str]:
    """Give all text one size. Returns the further fonts that it took, and the characters that none has."""
    texts = figure.findobj(Text)
    lacking = {character for text in texts for character in text.get_text() if not character.isspace()}
    for name in usual:
        lacking -= _characters(font_manager.findfont(name), lacking)
    fonts = []
    for path in _other_fonts() if lacking else ():
        with suppress(OSError, RuntimeError):  # A font may be damaged, or made of bitmaps.
            if found := _characters(path, lacking):
                font_manager.fontManager.addfont(path)  # Matplotlib's own list misses those newly installed.
                fonts.append(path)
                lacking -= found
    families = [*usual, *(FT2Font(path).family_name for path in fonts)]
    for text in texts:
        text.set(fontfamily=families, fontsize=POINTS)
    return fonts, "".join(sorted(lacking))


def _is_truetype(font: str) -> bool:
    """A font file begins with the names of its tables."""
    with Path(font).open("rb") as stream:
        return b"glyf" in stream.read(1024)


def _characters(font: str, wanted: set[str]) -> set[str]:
    face = FT2Font(font)
    return {character for character in wanted if face.get_char_index(ord(character))}


def _other_fonts() -> list[str]:
    """The system's, sans-serif first. Its last resort has every character, as a box."""
    names = {path: Path(path).name.lower() for path in font_manager.findSystemFonts()}
    real = (path for path, name in names.items() if not name.startswith("lastresort"))
    return sorted(real, key=lambda path: ("sans" not in names[path], names[path]))


def _resize(figure: Figure, inches: float) -> None:
    """Rows of text keep their spacing, and a square plot its shape."""
    width, height = figure.get_size_inches()
    scale = POINTS / _ON_SCREEN
    if any(axes.get_aspect() != "auto" for axes in figure.axes):
        height += min(inches / scale - width, 0)
    figure.set_size_inches(inches, height * scale)


def _holds_its_text(figure: Figure) -> bool:
    """Whether no text is cut off or overlaps another, and the plots keep half of the width."""
    figure.draw_without_rendering()
    drawn = (text for text in figure.findobj(Text) if text.get_text() and not text.stale)
    boxes = [(text.get_bbox_patch() or text).get_window_extent() for text in drawn if text.get_visible()]
    # Tick labels may count as stale although they were drawn.
    rulers = [
        axis.get_tightbbox() for axes in figure.axes if axes.axison for axis in (axes.xaxis, axes.yaxis)
    ]
    return (
        all(box.x0 > -1 and box.x1 < figure.bbox.x1 + 1 for box in (*boxes, *filter(None, rulers)))
        and not any(one.padded(2, -1).overlaps(other.padded(2, -1)) for one, other in combinations(boxes, 2))
        and sum(axes.get_position().width for axes in figure.axes) >= 0.5
    )
