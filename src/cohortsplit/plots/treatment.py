"""A treatment's effect along a score."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from cohortsplit.plots.performance import limits
from cohortsplit.plots.style import BLUE, INK, new_figure, tidy
from cohortsplit.results import Estimate


def plot_effect(
    scores: Sequence[float], effects: Sequence[Estimate], *, label: str, is_ratio: bool
) -> Figure:
    """A line in its band, beside the line of no effect. Ratios are on a log scale."""
    figure = new_figure(3.0)
    axes = tidy(figure.add_subplot())
    middle, low, high = limits(effects)
    axes.fill_between(scores, low, high, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(scores, middle, color=BLUE)
    axes.axhline(float(is_ratio), color=INK, linestyle=":", linewidth=1)
    if is_ratio:
        axes.set_yscale("log")
        least, most = axes.get_ylim()
        subs = (1, 2, 5) if most < 300 * least else (1,)
        axes.yaxis.set_major_locator(MaxNLocator(5) if most < 8 * least else LogLocator(subs=subs))
        axes.yaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 5, 10]))
    axes.set(xlabel="Score, in SDs from its mean", ylabel=label)
    return figure
