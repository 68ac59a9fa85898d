"""Figures of a model's performance."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from cohortsplit.plots.style import (
    BLUE,
    GREY,
    INK,
    SKY,
    literal,
    new_figure,
    tidy,
)
from cohortsplit.results import Estimate

STABLE = 0.8  # the share of folds that must choose a gene for it to be called stable


def plot_metrics(estimates: Mapping[str, Estimate], *, label: str) -> Figure:
    """The metrics of one result."""
    figure = new_figure(2.8)
    axes = tidy(figure.add_subplot())
    draw_intervals(axes, list(estimates.values()), color=BLUE, marker="o")
    name_rows(axes, list(estimates))
    left, right = axes.get_xlim()
    axes.set(xlim=(min(-0.02, left), max(1.02, right)), xlabel=label)
    return figure


def plot_selection_frequency(frequency: Mapping[str, float], *, n_shown: int = 20) -> Figure:
    """The genes or pathways that the most folds chose."""
    shown = sorted(frequency, key=lambda name: -frequency[name])[:n_shown]
    figure = new_figure(1.1 + 0.22 * max(len(shown), 2))
    axes = tidy(figure.add_subplot())
    colours = [BLUE if frequency[name] >= STABLE else GREY for name in shown]
    axes.barh(range(len(shown)), [frequency[name] for name in shown], height=0.65, color=colours)
    axes.axvline(STABLE, color=INK, linestyle=":", linewidth=1)
    name_rows(axes, [literal(name, 34) for name in shown])
    axes.set(xlim=(0, 1), xlabel="Share of folds that chose it")
    axes.set_xticks([0, 0.5, 1])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    if not shown:
        axes.set_title("No features were selected", fontsize=10)
    elif len(shown) < len(frequency):
        always = sum(share == 1 for share in frequency.values())
        title = f"The top {len(shown)} of {len(frequency):,} ever chosen\nChosen in every fold: {always:,}"
        axes.set_title(title, fontsize=10)
    return figure


def plot_permutations(null: NDArray[np.float64], observed: float, p_value: float, label: str) -> Figure:
    """The cross-validated figure on permuted labels and on the true ones."""
    figure = new_figure(3.0)
    axes = tidy(figure.add_subplot())
    least = float(np.nanmin([*null, observed, 0]))
    axes.hist(
        null, 50, range=(least, 1), color=SKY, edgecolor="white", label=f"Permuted labels ({len(null):,})"
    )
    axes.axvline(observed, color=INK, linewidth=2, label=f"True labels, p = {p_value:.2g}")
    axes.set_xlim(max(min(*null, observed, 0.35) - 0.05, least - 0.02), 1.02)
    axes.set(xlabel=label, ylabel="Permutations")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def unit_square(figure: Figure, xlabel: str, ylabel: str) -> Axes:
    """Axes from 0 to 1, with their diagonal."""
    axes = tidy(figure.add_subplot())
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel=xlabel, ylabel=ylabel, aspect="equal")
    return axes


def limits(estimates: Sequence[Estimate | None]) -> NDArray[np.float64]:
    """Rows of estimates, lower limits and upper limits, with NaN for what is undefined or absent."""
    return np.array([astuple(one) if one else [np.nan] * 3 for one in estimates], float).reshape(-1, 3).T


def draw_intervals(
    axes: Axes, estimates: Sequence[Estimate | None], *, offset: float = 0.0, **look: Any
) -> None:
    """A point and a line for each estimate, one row below another."""
    middle, low, high = limits(estimates)
    rows = np.arange(len(estimates)) + offset
    axes.hlines(rows, low, high, color=look["color"], linewidth=1.4)
    axes.plot(middle, rows, linestyle="none", markersize=5.5, **look)
    axes.grid(axis="x", color=GREY, alpha=0.2)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Label the rows from the top down."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 1) - 0.4, -0.6)
