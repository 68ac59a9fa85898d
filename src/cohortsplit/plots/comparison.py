"""Figures of random against balanced splitting."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cohortsplit.plots.performance import draw_intervals, name_rows
from cohortsplit.plots.style import BLUE, GREY, INK, SKY, literal, new_figure, tidy
from cohortsplit.results import METRICS, Estimate


def plot_comparison(names: Sequence[str], figures: Mapping[tuple[str, str], np.ndarray]) -> Figure:
    """Thakur et al.'s Figure 1, for the first pair of splits: bars for predicted, stems for actual.

    ``figures`` has, for each method and metric, the classifiers' predicted figures and their actual ones.
    """
    figure = new_figure(8.0)
    panels = figure.subplots(len(METRICS), 2, sharex=True, sharey=True)
    for row, (metric, title) in zip(panels, METRICS.items(), strict=True):
        for axes, method in zip(row, ("random", "balanced"), strict=True):
            _bars_and_stems(tidy(axes), *figures[method, metric])
        row[0].set_ylabel(title)
    for top, bottom, title in zip(panels[0], panels[-1], ("Random split", "Balanced split"), strict=True):
        top.set_title(title, fontsize=11)
        labels = [literal(name, 12) for name in names]
        bottom.set_xticks(range(len(names)), labels, rotation=45, ha="right", rotation_mode="anchor")
    handles, labels = panels[0, 0].get_legend_handles_labels()
    figure.legend(handles[::-1], labels[::-1], loc="outside upper center", ncols=2, frameon=False)
    return figure


def plot_over_pairs(differences: Mapping[str, Sequence[Estimate]], n_pairs: int) -> Figure:
    """Balanced minus random over all pairs: in test performance, and in its gap from the predicted."""
    figure = new_figure(3.3)
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    titles = {
        "actual": "Test performance\n(above 0: balanced is better)",
        "gap": "|Predicted − actual|\n(below 0: balanced is better)",
    }
    for axes, (key, title) in zip(panels, titles.items(), strict=True):
        tidy(axes).axvline(0, color=INK, linewidth=0.8)
        draw_intervals(axes, differences[key], color=BLUE, marker="o")
        axes.set_title(title, fontsize=10)
    reach = max(np.abs(panels[0].get_xlim()))
    panels[0].set_xlim(-reach, reach)
    panels[0].xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], symmetric=True))
    name_rows(panels[0], list(METRICS.values()))
    figure.supxlabel(f"Balanced minus random: mean of {n_pairs:,} pairs, 95% interval", fontsize=10)
    return figure


def _bars_and_stems(axes: Axes, predicted: np.ndarray, actual: np.ndarray) -> None:
    places = np.arange(len(predicted))
    axes.bar(places, predicted, width=0.7, color=SKY, label="Predicted (cross-validation)")
    axes.vlines(places, 0, actual, color=INK, linewidth=1.2)
    axes.plot(places, actual, "o", color=INK, markersize=4.5, label="Actual (test set)")
    for place in places[np.isnan(predicted + actual)]:
        axes.text(place, 0.03, "undefined", rotation=90, ha="right", fontsize=8)
    axes.set(xlim=(-0.6, len(places) - 0.4), ylim=(0, 1.06), yticks=[0, 0.5, 1])
    axes.grid(axis="y", color=GREY, alpha=0.3)
