"""Figures that set a study's results side by side: by site, by model, and by size of panel."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cohortsplit.evaluation.panel_sizes import PanelSize
from cohortsplit.evaluation.pooling import Pooled
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.scored import Measured
from cohortsplit.plots.performance import draw_intervals, limits, name_rows
from cohortsplit.plots.style import BLUE, GREY, INK, RED, literal, new_figure, tidy
from cohortsplit.results import Estimate


def plot_forest(
    estimates: Mapping[str, Estimate],
    pooled: Pooled,
    *,
    label: str = "AUC",
    chance: float | None = 0.5,
    unit: str = "cohort",
) -> Figure:
    """A row for each estimate, then the summary and the range for a new ``unit``."""
    names, rows = [literal(name, 18) for name in estimates], [astuple(one) for one in estimates.values()]
    summary, prediction, summarised = astuple(pooled.summary), astuple(pooled.prediction), pooled.n_pooled > 1
    predicted = summarised and not np.isnan(prediction[1])
    figure = new_figure(0.9 + 0.3 * (max(len(rows), 1) + summarised + predicted))
    axes = tidy(figure.add_subplot())
    draw_intervals(axes, list(estimates.values()), color=BLUE, marker="s")
    texts = [_text(*row) for row in rows]
    if summarised:
        (middle, low, high), row = summary, len(names)
        axes.axhline(row - 0.5, color=GREY, linewidth=0.6)
        axes.fill([low, middle, high, middle], [row, row - 0.28, row, row + 0.28], color=INK)
        names.append("Summary")
        texts.append(_text(*summary))
    if predicted:
        axes.plot(prediction[1:], [len(names)] * 2, "|--", color=RED, linewidth=1.4)
        names.append(f"A new {unit}")
        texts.append(f"{prediction[1]:.2f} to {prediction[2]:.2f}")
    if chance is not None:
        axes.axvline(chance, color=GREY, linestyle=":", linewidth=1)
    name_rows(axes, names)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.set_xlabel(f"{label} (95% interval)")
    figures = axes.secondary_yaxis("right")
    figures.set_yticks(range(len(texts)), texts)
    figures.tick_params(length=0)
    figures.spines["right"].set_visible(False)
    if summarised:
        for side in (axes, figures):
            side.get_yticklabels()[len(rows)].set_fontweight("bold")
    return figure


def _text(middle: float, low: float, high: float) -> str:
    if np.isnan(middle):
        return "not defined"
    if np.isnan(low + high):
        return f"{middle:.2f}"
    digits = next((digits for digits in (2, 3, 4) if round(low, digits) != round(high, digits)), 2)
    return f"{middle:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def plot_cv_and_test(
    cv: Mapping[str, Measured],
    test: Mapping[str, Measured] | None,
    metrics: Sequence[Metric],
    *,
    primary: str | None = None,
) -> Figure:
    """Cross-validated beside test performance, by model."""
    series = [
        (cv, {"color": BLUE, "marker": "o", "markerfacecolor": "white", "label": "Cross-validated"}),
        (test or {}, {"color": RED, "marker": "s", "label": "Test set"}),
    ]
    names, series = list({**cv, **(test or {})}), [(results, look) for results, look in series if results]
    figure = new_figure(1.2 + 0.42 * len(names))
    panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    for axes, metric in zip(panels, metrics, strict=True):
        for position, (results, look) in enumerate(series):
            estimates = [results[name][metric.key] if name in results else None for name in names]
            draw_intervals(tidy(axes), estimates, offset=0.32 * (position - (len(series) - 1) / 2), **look)
        if metric.chance is not None:
            axes.axvline(metric.chance, color=GREY, linestyle=":", linewidth=1)
        if not metric.is_loss:  # Up to the best possible, from a little under chance or the lowest limit.
            axes.set_xlim(max(min(axes.get_xlim()[0], 0.45), metric.bounds[0] - 0.04), metric.best + 0.04)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[2, 5, 10]))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_title(metric.title, fontsize=10)
    name_rows(panels[0], [literal(name, 18) for name in names])
    for name, label in zip(names, panels[0].get_yticklabels(), strict=True):
        label.set_fontweight("bold" if name == primary else "normal")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return figure


def plot_panel_sizes(sizes: Sequence[PanelSize], metric: Metric, *, chosen: int) -> Figure:
    """The cross-validated figure under each cap on the number of genes."""
    figure = new_figure(3.2)
    axes = tidy(figure.add_subplot())
    (middle, low, high), places = limits([size.headline for size in sizes]), np.arange(len(sizes))
    axes.vlines(places, low, high, color=BLUE, linewidth=1.2)
    axes.plot(places, middle, "o-", color=BLUE, markerfacecolor="white")
    own = [size.max_genes for size in sizes].index(chosen)
    axes.plot(own, middle[own], "s", color=RED, markersize=9, label="This study’s cap")
    if metric.chance is not None:
        axes.axhline(metric.chance, color=GREY, linestyle=":", linewidth=1)
    axes.set_xticks(places, [f"{size.max_genes or 'none'}\n({size.n_genes:,.0f})" for size in sizes])
    axes.set(
        xlabel="Cap on the panel (genes used in the median fold)", ylabel=f"{metric.title} (95% interval)"
    )
    figure.legend(loc="outside upper center", frameon=False)
    return figure
