"""A model beside its rivals."""

from collections.abc import Callable, Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cohortsplit.plots.performance import draw_intervals, name_rows
from cohortsplit.plots.style import BLUE, INK, SKY, literal, new_figure, tidy
from cohortsplit.results import Estimate


def plot_rivals(
    groups: Mapping[str, Mapping[str, Estimate]],
    *,
    label: str,
    null: float | None,
    text: Callable[[Estimate], str],
) -> Figure:
    """A forest plot with a row for each estimate, under its group's name if there are several groups."""
    rows: list[tuple[str, Estimate | None]] = []
    for title, estimates in groups.items():
        rows += [(title, None)] * (len(groups) > 1) + list(estimates.items())
    figure = new_figure(1.0 + 0.28 * len(rows))
    axes = tidy(figure.add_subplot())
    draw_intervals(axes, [estimate for _, estimate in rows], color=BLUE, marker="s")
    if null is not None:
        axes.axvline(null, color=INK, linestyle=":", linewidth=1)
    name_rows(axes, [literal(name, 24) for name, _ in rows])
    axes.tick_params(axis="y", length=0)
    for (_, estimate), tick in zip(rows, axes.get_yticklabels(), strict=True):
        if estimate is None:
            tick.set_fontweight("bold")
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.set_xlabel(label)
    figures = axes.secondary_yaxis("right")
    figures.set_yticks(range(len(rows)), ["" if one is None else text(one) for _, one in rows])
    figures.tick_params(length=0)
    figures.spines["right"].set_visible(False)
    return figure


def plot_random_signatures(
    figures: Sequence[float], ours: float, *, label: str, chance: float | None
) -> Figure:
    """A histogram of the random signatures' figures, with a line at the primary model's."""
    figure = new_figure(2.8)
    axes = tidy(figure.add_subplot())
    ends = [*figures, ours, ours if chance is None else chance]
    span = min(ends) - 0.01, max(ends) + 0.01
    axes.hist(figures, 30, range=span, color=SKY, edgecolor="white", label=f"Random ({len(figures):,})")
    axes.axvline(ours, color=INK, linewidth=2, label="Primary model")
    if chance is not None:
        axes.axvline(chance, color=INK, linestyle=":", linewidth=1)
    axes.set(xlabel=label, ylabel="Signatures")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure
