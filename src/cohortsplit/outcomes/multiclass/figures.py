"""The confusion matrix as a picture."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from cohortsplit.plots.style import BLUE, GREY, INK, RED, literal, new_figure


def plot_confusion(confusion: Mapping[str, Mapping[str, int]], labels: Sequence[str] = ()) -> Figure:
    """Counts by true and called class. A cell is shaded by its share of its row: blue if right, else red."""
    names = [literal(name, 22) for name in labels or confusion]
    counts, size = np.array([list(row.values()) for row in confusion.values()]), len(names)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    colours = np.where(np.eye(size, dtype=bool)[..., None], to_rgba(BLUE), to_rgba(RED))
    colours[..., 3] = np.where(counts > 0, 0.12 + 0.88 * shares, 0)
    figure = new_figure(min(2.4 + 0.4 * size, 5.4), width=5.0)
    axes, font = figure.add_subplot(), min(11, 150 / size)
    axes.pcolormesh(colours, edgecolors="white", linewidth=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.6 else INK if count else GREY
        axes.text(column + 0.5, row + 0.5, f"{count:,}", ha="center", va="center", color=colour, size=font)
    middles, font = np.arange(size) + 0.5, min(10, font)
    axes.set_xticks(middles, names, rotation=40, ha="right", rotation_mode="anchor", size=font)
    axes.set_yticks(middles, names, size=font)
    axes.set(xlabel="Called", ylabel="True class", ylim=(size, 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
