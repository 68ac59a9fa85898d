"""Figures are fit for print, and show users' text as typed."""

import re
from io import BytesIO
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text
from PIL import Image

import cohortsplit as cs
from cohortsplit.plots.performance import plot_selection_frequency
from cohortsplit.plots.style import COLOURS
from cohortsplit.report.blocks import Picture
from cohortsplit.report.render import artwork as module
from cohortsplit.report.render.artwork import artwork
from tests.studies import command, small_cohort, write_inputs

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
SEEN_WITHOUT = {
    "red": [
        [0.152286, 1.052583, -0.204868],
        [0.114503, 0.786281, 0.099216],
        [-0.003882, -0.048116, 1.051998],
    ],
    "green": [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.01182, 0.04294, 0.968881]],
}


def printed(*names):
    """A figure with these names on its axis, and its files."""
    drawn = []

    def draw():
        drawn.append(plot_selection_frequency(dict.fromkeys(names, 0.9)))
        return drawn[-1]

    files = artwork(Picture("genes", "", draw))
    return drawn[-1], files


@pytest.mark.parametrize(("name", "millimetres"), [("ESR1", 85), ("W" * 17, 114), ("W" * 30, 174)])
def test_a_figure_takes_the_narrowest_column_that_holds_it(name, millimetres):
    figure, files = printed(name)
    image, page = Image.open(BytesIO(files.tiff)), re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", files.pdf)

    assert (image.mode, image.info["dpi"], image.info["compression"]) == ("RGB", (300, 300), "tiff_lzw")
    assert image.width / 300 * 25.4 == pytest.approx(millimetres, abs=0.1)
    assert float(page[1]) / 72 * 25.4 == pytest.approx(millimetres, abs=0.1)
    assert {text.get_fontsize() for text in figure.findobj(Text) if text.get_text()} == {8}
    assert b"/FontFile2" in files.pdf
    assert not re.search(rb"/Type3|/Subtype /Image", files.pdf)


def test_the_files_have_no_metadata_and_ignore_the_users_settings():
    _, files = printed("ESR1")
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight", "axes.facecolor": "black"}):
        assert printed("ESR1")[1] == files

    assert not re.search(rb"/(Author|Creator|Producer|CreationDate|Title)", files.pdf)
    assert not any(isinstance(tag, str | bytes) for tag in Image.open(BytesIO(files.tiff)).tag_v2.values())
    assert set(Image.open(BytesIO(files.png)).info) == {"dpi"}


def test_users_text_is_drawn_as_typed():
    figure, files = printed("<b>", "$x$", "=1+1", r"$\frac$", "a\x07b", "x")
    labels = figure.axes[0].get_yticklabels()
    widths = [label.get_window_extent().width for label in labels]

    assert files.lacking == ""
    assert [one.get_text() for one in labels] == ["<b>", r"\$x\$", "=1+1", r"\$\frac\$", r"a\x07b", "x"]
    assert widths[1] > 2.5 * widths[-1]  # The dollar signs are there.


def test_another_installed_font_gives_what_the_usual_ones_lack(monkeypatch):
    stix = f"{matplotlib.get_data_path()}/fonts/ttf/STIXGeneral.ttf"
    monkeypatch.setattr(module, "_other_fonts", lambda: [__file__, stix])
    _, files = printed("\N{CIRCLED LATIN CAPITAL LETTER A}")

    assert files.lacking == ""
    assert b"STIXGeneral" in files.pdf
    assert b"/Type3" not in files.pdf


@pytest.mark.extended
def test_a_missing_font_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_other_fonts", list)
    inputs = write_inputs(tmp_path, *small_cohort(n_genes=20))
    command("split", *inputs, "--balance", "er", "--label", "er=受体", "--out", tmp_path)

    with pytest.warns(cs.CohortWarning, match="No installed font has 体, 受, .* figure 1.\n.*Noto Sans CJK"):
        cs.Study(tmp_path).export()


@pytest.mark.parametrize("cones", SEEN_WITHOUT)
def test_the_colours_stay_apart_for_colour_blind_readers(cones):
    def closest(colours):
        linear = np.array([to_rgb(colour) for colour in colours]) ** 2.2
        seen = np.clip(linear @ np.transpose(SEEN_WITHOUT[cones]), 0, 1) ** (1 / 2.2)
        return min(np.linalg.norm(one - other) for one, other in combinations(seen, 2))

    assert closest(COLOURS) > 0.15 > closest(matplotlib.colormaps["tab10"].colors[:7])
