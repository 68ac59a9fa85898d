"""Figures of a grid of simulations. Each takes the grid's ``to_dict()``."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from cohortsplit.plots.style import BLUE, GREY, INK, ORANGE, WIDTH, new_figure, tidy


def plot_shares(grid: Mapping[str, Any]) -> Figure:
    """What training on a half and on two thirds costs in each scenario, as in Dobbin & Simon's Figure 3."""
    scenarios = grid["scenarios"]
    accuracy = [100 * scenario["full_accuracy"] for scenario in scenarios]
    half, two_thirds = (
        [scenario["excess_rmse"][share] for scenario in scenarios] for share in ("1/2", "2/3")
    )
    figure = new_figure(3.9)
    axes = tidy(figure.add_subplot())
    axes.vlines(accuracy, half, two_thirds, color=GREY, linewidth=0.6)
    axes.plot(
        accuracy, half, "o", color=ORANGE, markerfacecolor="none", markeredgewidth=1.5, label="Train on 1/2"
    )
    axes.plot(accuracy, two_thirds, "^", color=BLUE, label="Train on 2/3")
    axes.axvspan(48, 60, color=GREY, alpha=0.18, linewidth=0, label="Under 60%")
    axes.set(
        xlabel="Accuracy when trained on all samples (%)", ylabel="RMSE above the optimum", xlim=(48, 102)
    )
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def plot_table(grid: Mapping[str, Any]) -> Figure:
    """The best training size and the full-cohort accuracy of each scenario, as in their Table 1."""
    cells = {(s["n_samples"], s["n_informative"], s["effect"]): s for s in grid["scenarios"]}
    cohorts, counts, effects = (list(dict.fromkeys(values)) for values in zip(*cells, strict=True))
    figure = new_figure(
        0.4 + len(cohorts) * (0.65 + 0.45 * len(counts)), width=max(WIDTH, 0.7 * len(effects) + 1)
    )
    for n_samples, axes in zip(cohorts, figure.subplots(len(cohorts), squeeze=False)[:, 0], strict=True):
        rows = [[cells[n_samples, count, effect] for effect in effects] for count in counts]
        accuracy = np.array([[cell["full_accuracy"] for cell in row] for row in rows])
        axes.pcolormesh(accuracy, cmap="Blues", vmin=0.5, vmax=1.6, edgecolors="white", linewidth=2)
        for (row, column), value in np.ndenumerate(accuracy):
            shown = ">99%" if value >= 0.995 else f"{value:.0%}"
            text = f"{rows[row][column]['optimal_label']}\n({shown})"
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=INK)
        axes.set_xticks(np.arange(len(effects)) + 0.5, [f"{effect:g}" for effect in effects])
        axes.set_yticks(np.arange(len(counts)) + 0.5, [f"{count:,}" for count in counts])
        axes.set_title(f"{n_samples:,} samples: best training size (accuracy)", fontsize=10, loc="left")
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    figure.supxlabel("Effect, in standard deviations", fontsize=10)
    figure.supylabel("Informative genes", fontsize=10)
    return figure
