"""Predictions of a continuous outcome against what was observed. Each mark is a group of patients."""

from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cohortsplit.arrays import Floats, Ints
from cohortsplit.plots.style import BLUE, GREY, SKY, literal, new_figure, tidy


class Groups(Protocol):
    """As `Agreement` has them."""

    @property
    def n_patients(self) -> Ints: ...
    @property
    def predicted(self) -> Floats: ...
    @property
    def observed(self) -> Floats: ...
    @property
    def residuals(self) -> Floats: ...


def plot_agreement(groups: Groups, outcome: str = "") -> Figure:
    """Each group's mean outcome, with its 95% interval, against its mean prediction."""
    figure = new_figure(4.2, width=5.0)
    axes = _axes(figure, groups, outcome, _titled("Observed", outcome, "mean and 95% interval"))
    if len(groups.predicted):
        mean, low, high = groups.observed.T
        ends = [np.nanmin([groups.predicted, mean, low]), np.nanmax([groups.predicted, mean, high])]
        axes.plot(ends, ends, "--", color=GREY, linewidth=1, label="Ideal")
        axes.vlines(groups.predicted, low, high, color=BLUE, linewidth=1.2)
        axes.plot(groups.predicted, mean, "o", color=BLUE)
        axes.legend(loc="lower right", frameon=False)
    return figure


def plot_residuals(groups: Groups, outcome: str = "") -> Figure:
    """The spread of each group's errors, against its mean prediction."""
    figure = new_figure(3.8)
    axes = _axes(figure, groups, outcome, "Observed − predicted")
    if len(x := groups.predicted):
        lowest, low, median, high, highest = groups.residuals.T
        axes.axhline(0, linestyle="--", color=GREY, linewidth=1)
        axes.plot(x, median, "o", color=BLUE, label="Median", zorder=4)
        axes.vlines(x, low, high, color=SKY, linewidth=7, label="Middle 50%", zorder=3)
        axes.vlines(x, lowest, highest, color=BLUE, linewidth=1.2, label="Middle 80%")
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def _axes(figure: Figure, groups: Groups, outcome: str, label: str) -> Axes:
    axes = tidy(figure.add_subplot(xlabel=_titled("Predicted", outcome, "mean of the group"), ylabel=label))
    sizes = " to ".join(f"{size:,}" for size in np.unique(groups.n_patients))
    axes.set_title(f"Patients in each group: {sizes}" if sizes else "Too few patients to show", fontsize=10)
    return axes


def _titled(side: str, outcome: str, detail: str) -> str:
    return f"{side}: {literal(outcome, 34)}\n({detail})" if outcome else f"{side} ({detail})"
