"""Figures of a split's balance. Both take the split as a plain dictionary, as it stands in split.json."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cohortsplit.plots.style import BLUE, GREY, INK, ORANGE, literal, new_figure, tidy

MOST_ROWS, MOST_PANELS = 60, 24


def plot_differences(split: Mapping[str, Any]) -> Figure:
    """Each level's and continuous column's standardised difference, over the range of random splits."""
    rows = _difference_rows(split)
    shown = sorted(sorted(range(len(rows)), key=lambda i: -abs(rows[i][1]))[:MOST_ROWS])
    labels, smd, limit = zip(*(rows[i] for i in shown), strict=True)
    figure = new_figure(1.3 + 0.24 * len(shown))
    axes = tidy(figure.subplots())
    y, limits = np.arange(len(shown)), np.array(limit)
    axes.barh(y, 2 * limits, 0.62, -limits, color="#D5D8DD", label="95% of random splits")
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.plot(smd, y, "o", color=BLUE, markeredgecolor=INK, markersize=5.5, label="This split")
    reach = 1.1 * max(0.05, *limit, *map(abs, smd))
    axes.set(xlim=(-reach, reach), ylim=(len(shown) - 0.4, -0.6))
    axes.xaxis.set_major_locator(MaxNLocator(5, symmetric=True))
    axes.set_yticks(y, labels)
    axes.tick_params(axis="y", length=0)
    cut = f"\n(the {len(shown)} largest of {len(rows):,})" if len(shown) < len(rows) else ""
    axes.set_xlabel(f"Standardised difference, training − test{cut}")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def plot_distributions(split: Mapping[str, Any]) -> Figure:
    """Each continuous column's distribution function on both sides. The split must have such a column."""
    columns = split["continuous"]
    shown = sorted(sorted(range(len(columns)), key=lambda i: -(columns[i]["ks"] or 0))[:MOST_PANELS])
    n_across = min(len(shown), 2)
    n_down = math.ceil(len(shown) / n_across)
    figure = new_figure(0.9 + 1.75 * n_down)
    handles = {}
    for position, column in enumerate(columns[i] for i in shown):
        axes = tidy(figure.add_subplot(n_down, n_across, position + 1))
        for side, label, colour, dash in (("train", "Training", BLUE, "-"), ("test", "Test", ORANGE, "--")):
            values = column[side]["percentiles"]
            percent = np.linspace(0, 100, len(values))
            (handles[label],) = axes.step(values, percent, where="post", color=colour, linestyle=dash)
        distance = "" if column["ks"] is None else f" (KS {column['ks']:.3f})"
        axes.set_title(_name(split, column, 18) + distance, fontsize=10, loc="left")
        axes.set(ylim=(-3, 103), yticks=[0, 50, 100])
        axes.xaxis.set_major_locator(MaxNLocator(4))
        if column["is_date"]:
            locator = AutoDateLocator(minticks=2, maxticks=5)
            axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    figure.supylabel("Samples at or below (%)", fontsize=10)
    cut = f"The {len(shown)} least alike of {len(columns):,} columns" if len(shown) < len(columns) else None
    figure.legend(
        handles.values(), handles.keys(), loc="outside upper center", ncols=2, frameon=False, title=cut
    )
    return figure


def _name(split: Mapping[str, Any], column: Mapping[str, Any], limit: int) -> str:
    """A continuous column's name. A survival outcome's two times differ only in the label at the end."""
    if column["column"] in (*split["types"], split["outcome"]):
        return literal(column["column"], limit)
    label = column["column"].removeprefix(f"{split['time']} ({split['outcome']} = ").removesuffix(")")
    end = f" = {literal(label, 10)}"
    return literal(f"Time if {split['outcome']}", max(limit - len(end), 5)) + end


def _difference_rows(split: Mapping[str, Any]) -> list[tuple[str, float, float]]:
    rows = []
    times = [column["column"] for column in split["continuous"] if column["column"] not in split["types"]]
    for name in dict.fromkeys((split["outcome"], *times, *split["types"])):
        for column in split["continuous"]:
            if column["column"] == name and column["smd"] is not None:
                rows.append((_name(split, column, 26), column["smd"], column["random_smd"]))
        for level in split["levels"]:
            # A continuous column's observed row only mirrors its missing one.
            if level["column"] == name and level["level"] != "(observed)":
                label = f"{literal(name, 14)}: {literal(level['level'], 14)}"
                rows.append((label, level["smd"], level["random_smd"]))
    return rows
