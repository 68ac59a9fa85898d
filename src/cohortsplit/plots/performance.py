"""Figures of a model's performance."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from cohortsplit.plots.style import (
    BLUE,
    COLOURS,
    DASHES,
    GREY,
    INK,
    MARKERS,
    RED,
    SKY,
    literal,
    new_figure,
    tidy,
)
from cohortsplit.results import Estimate

if TYPE_CHECKING:
    from cohortsplit.evaluation.panel_sizes import PanelSize
    from cohortsplit.evaluation.permutation import PermutationResult
    from cohortsplit.outcomes.binary.score import Score
    from cohortsplit.outcomes.metric import Metric
    from cohortsplit.outcomes.scored import Measured

STABLE = 0.8  # the share of folds that must choose a gene for it to be called stable


def plot_roc(scores: Mapping[str, "Score"], *, primary: str | None = None) -> Figure:
    """Each classifier's ROC curve, with a marker at its own cut."""
    figure = new_figure(4.3 + 0.22 * ((len(scores) + 1) // 2), width=5.0)
    axes = unit_square(figure, "1 − specificity", "Sensitivity")
    styles = zip(cycle(COLOURS), cycle(DASHES), cycle(MARKERS), strict=False)
    for name in sorted(scores, key=lambda name: name != primary):
        score, (colour, dash, marker) = scores[name], next(styles)
        leads = name == primary or len(scores) == 1
        look: dict[str, Any] = {
            "color": colour,
            "linewidth": 2.4 if leads else 1.2,
            "zorder": 3 if leads else 2,
        }
        auc, sensitivity, specificity = _limits([score.auc, score.sensitivity, score.specificity])[0]
        axes.plot(score.roc.false_positive_rate, score.roc.true_positive_rate, dash, **look)
        label = f"{literal(name, 18)}: " + ("no AUC" if np.isnan(auc) else f"AUC {auc:.2f}")
        axes.plot(
            1 - specificity, sensitivity, linestyle=dash, marker=marker, markersize=8,
            markeredgecolor="white", label=label, **{**look, "zorder": 5 if leads else 4},
        )  # fmt: skip
    if scores:
        title = "Within batches" if any(score.pooled for score in scores.values()) else None
        figure.legend(loc="outside lower center", ncols=2, frameon=False, handlelength=3, title=title)
    return figure


def plot_metrics(result: "Measured", metrics: Sequence["Metric"], *, label: str) -> Figure:
    """The metrics of one result."""
    figure = new_figure(2.8)
    axes = tidy(figure.add_subplot())
    draw_intervals(axes, [result[metric.key] for metric in metrics], color=BLUE, marker="o")
    name_rows(axes, [metric.title for metric in metrics])
    axes.set(xlim=(-0.02, max(1.02, axes.get_xlim()[1])), xlabel=label)
    return figure


def plot_cv_and_test(
    cv: Mapping[str, "Measured"],
    test: Mapping[str, "Measured"] | None,
    metrics: Sequence["Metric"],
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
        axes.set_xlim(max(min(axes.get_xlim()[0], 0.45), -0.04), 1.04)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[2, 5, 10]))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_title(metric.title, fontsize=10)
    name_rows(panels[0], [literal(name, 18) for name in names])
    for name, label in zip(names, panels[0].get_yticklabels(), strict=True):
        label.set_fontweight("bold" if name == primary else "normal")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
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


def plot_panel_sizes(sizes: Sequence["PanelSize"], metric: "Metric", *, chosen: int) -> Figure:
    """The cross-validated figure under each cap on the number of genes."""
    figure = new_figure(3.2)
    axes = tidy(figure.add_subplot())
    (middle, low, high), places = _limits([size.headline for size in sizes]), np.arange(len(sizes))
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


def plot_permutations(result: "PermutationResult", metric: str) -> Figure:
    """The cross-validated figure on permuted labels and on the true ones."""
    figure = new_figure(3.0)
    axes = tidy(figure.add_subplot())
    null, observed, n_classifiers = result.null, result.observed, len(result.classifiers)
    axes.hist(null, 50, range=(0, 1), color=SKY, edgecolor="white", label=f"Permuted labels ({len(null):,})")
    axes.axvline(observed, color=INK, linewidth=2, label=f"True labels, p = {result.p_value:.2g}")
    axes.set_xlim(max(min(*null, observed, 0.35) - 0.05, -0.02), 1.02)
    axes.set_xlabel(
        f"Cross-validated {metric}" + (f", best of {n_classifiers} classifiers" if n_classifiers > 1 else "")
    )
    axes.set_ylabel("Permutations")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def unit_square(figure: Figure, xlabel: str, ylabel: str) -> Axes:
    """Axes from 0 to 1, with their diagonal."""
    axes = tidy(figure.add_subplot())
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel=xlabel, ylabel=ylabel, aspect="equal")
    return axes


def _limits(estimates: Sequence[Estimate | None]) -> NDArray[np.float64]:
    """Rows of estimates, lower limits and upper limits, with NaN for what is undefined or absent."""
    return np.array([astuple(one) if one else [np.nan] * 3 for one in estimates], float).reshape(-1, 3).T


def draw_intervals(
    axes: Axes, estimates: Sequence[Estimate | None], *, offset: float = 0.0, **look: Any
) -> None:
    """A point and a line for each estimate, one row below another."""
    middle, low, high = _limits(estimates)
    rows = np.arange(len(estimates)) + offset
    axes.hlines(rows, low, high, color=look["color"], linewidth=1.4)
    axes.plot(middle, rows, linestyle="none", markersize=5.5, **look)
    axes.grid(axis="x", color=GREY, alpha=0.2)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Label the rows from the top down."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 1) - 0.4, -0.6)
