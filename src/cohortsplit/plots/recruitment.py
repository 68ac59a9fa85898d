"""The figure of advice on recruiting. It takes the result's ``to_dict()``."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from cohortsplit.plots.style import BLUE, GREY, ORANGE, new_figure, tidy


def plot_recruitment(result: Mapping[str, Any]) -> Figure:
    """The metric to expect at each training size, with its 90% interval."""
    order = np.argsort(result["curve"]["n_train"])
    sizes, estimate, low, high = (
        np.asarray(result["curve"][name])[order] for name in ("n_train", "estimate", "low", "high")
    )
    figure = new_figure(3.9)
    axes = tidy(figure.add_subplot())
    axes.plot(sizes, estimate, "o-", color=BLUE, linewidth=2, markersize=4, label="Forecast")
    axes.vlines(sizes, low, high, color=BLUE, alpha=0.35, linewidth=1)
    axes.fill_between(sizes, low, high, color=BLUE, alpha=0.15, linewidth=0, label="90% interval")
    axes.plot(
        result["n_pilot"],
        result["pilot"],
        "D",
        color=ORANGE,
        label=f"The pilot: {result['pilot']:{result['spec']}}",
    )
    if result["n_train"] is not None:
        label = f"Within {result['within']:g} of the plateau: {result['n_train']:,}"
        axes.axvline(result["n_train"], color=GREY, linestyle="--", label=label)
    axes.set(xlabel="Training samples (log scale)", ylabel=f"Expected {result['noun']}", xscale="log")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:,.0f}")
    axes.minorticks_off()
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure
