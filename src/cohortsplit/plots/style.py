"""The look that all figures share."""

import re
from io import BytesIO

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart. Pair each colour with a marker or dash.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY, INK = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#8A8F98", "#1F2328",
)  # fmt: skip
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, INK)
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
DASHES = ("-", "--", "-.", ":")

# Narrow enough that 10-point text stays legible when a phone shrinks the figure to its width.
WIDTH = 5.6

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class _ShownFigure(Figure):
    """A notebook draws plain figures only once pyplot has been used. This one draws itself."""

    def _repr_png_(self) -> bytes:
        picture = BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def new_figure(height: float = 3.6, *, width: float = WIDTH) -> Figure:
    """An empty figure, outside pyplot's global state. Sizes are in inches."""
    return _ShownFigure(figsize=(width, height), layout="constrained")


def tidy(axes: Axes) -> Axes:
    """Drop the top and right edges and lighten the rest."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(color=GREY)
    axes.set_axisbelow(True)
    return axes


def printable(text: str) -> str:
    """With control characters spelled out, as ``\\x07``: no font has them, and XML cannot hold them."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], re.sub(r"\r\n|[\r\t]", " ", text))


def literal(text: object, limit: int = 40) -> str:
    """Users' text as Matplotlib must be given it to show it as typed, cut to ``limit`` characters."""
    shown = printable(str(text))
    if len(shown) > limit:
        shown = shown[: limit - 1] + "…"
    # A legend leaves out labels that start with an underscore, so those get a space in front.
    return (" " if shown.startswith("_") else "") + shown.replace("$", r"\$")
