"""The ROC curve, the calibration curve and the decision curve."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from cohortsplit.outcomes.binary.calibration import Calibration, CalibrationCurve
from cohortsplit.outcomes.binary.net_benefit import DecisionCurve
from cohortsplit.outcomes.binary.roc import Roc
from cohortsplit.outcomes.scored import Scored
from cohortsplit.plots.performance import limits, unit_square
from cohortsplit.plots.style import BLUE, COLOURS, DASHES, GREY, INK, MARKERS, RED, literal, new_figure, tidy


def plot_calibration_bins(calibration: Calibration) -> Figure:
    """The share of positives in each bin against its mean probability."""
    figure = new_figure(4.2, width=5.0)
    axes = unit_square(figure, "Mean predicted probability", "Observed share of positives (95% interval)")
    axes.vlines(calibration.predicted, calibration.low, calibration.high, color=BLUE, linewidth=1.2)
    axes.plot(calibration.predicted, calibration.observed, "o", color=BLUE)
    fewest, most = min(calibration.count), max(calibration.count)
    sizes = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
    axes.set_title(f"Samples in each point: {sizes}", fontsize=10)
    return figure


def plot_calibration_curve(
    curve: CalibrationCurve,
    *,
    sides: tuple[str, str] = ("Negative", "Positive"),
    labels: tuple[str, str] = ("Predicted risk", "Observed share of positives"),
) -> Figure:
    """Observed against predicted risk, above the predictions' spread on each of the ``sides``."""
    figure = new_figure(5.0, width=5.0)
    axes, spread = map(tidy, figure.subplots(2, sharex=True, height_ratios=[4, 1]))
    predicted, observed, low, high = curve.predicted, curve.observed, curve.low, curve.high
    axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1, label="Ideal")
    if len(predicted):
        axes.plot(predicted, observed, color=BLUE, linewidth=2.2, label="Observed")
        axes.fill_between(predicted, low, high, color=BLUE, alpha=0.18, linewidth=0, label="95% band")
        figure.legend(loc="outside upper center", ncols=3, frameon=False)
    else:
        axes.set_title("Too few patients, or distinct risks, for a curve", fontsize=10)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), ylabel=labels[1])
    positive, negative = curve.positive_counts, curve.negative_counts
    edges, tallest = np.linspace(0, 1, len(positive) + 1), max(*positive, *negative, 1)
    spread.stairs(positive, edges, fill=True, color=RED)
    spread.stairs(-negative, edges, fill=True, color=GREY)
    spread.axhline(0, color=INK, linewidth=0.5)
    spread.set_yticks([-tallest / 2, tallest / 2], [literal(side, 12) for side in sides])
    spread.tick_params(axis="y", length=0)
    spread.set(ylim=(-tallest, tallest), xlabel=literal(labels[0], 52))
    return figure


def plot_decision_curves(curves: Mapping[str, DecisionCurve], *, primary: str | None = None) -> Figure:
    """Net benefit, beside treating all or none."""
    figure = new_figure(3.4 + 0.22 * ((len(curves) + 4) // 3))
    axes, top = tidy(figure.add_subplot()), 0.05
    names = sorted(curves, key=lambda name: name != primary)
    for name, colour, dash in zip(names, cycle(COLOURS), cycle(DASHES), strict=False):
        thresholds, model, everyone = curves[name].thresholds, curves[name].model, curves[name].treat_all
        width = 2.4 if name == primary or len(curves) == 1 else 1.3
        axes.plot(thresholds, model, dash, color=colour, linewidth=width, label=literal(name, 18), zorder=3)
        top = np.nanmax([top, *model, *everyone])
    if curves:
        axes.plot(thresholds, everyone, color=GREY, linewidth=1.2, label="Treat all")
    axes.axhline(0, color=INK, linewidth=0.8, label="Treat none")
    axes.set(xlim=(0, 1), ylim=(-0.2 * top, 1.08 * top), ylabel="Net benefit")
    axes.set_xlabel("Risk at which one would treat")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def plot_roc(scores: Mapping[str, Scored], rocs: Mapping[str, Roc], *, primary: str | None = None) -> Figure:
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
        auc, sensitivity, specificity = limits([score[key] for key in ("auc", "sensitivity", "specificity")])[
            0
        ]
        axes.plot(rocs[name].false_positive_rate, rocs[name].true_positive_rate, dash, **look)
        label = f"{literal(name, 18)}: " + ("no AUC" if np.isnan(auc) else f"AUC {auc:.2f}")
        axes.plot(
            1 - specificity, sensitivity, linestyle=dash, marker=marker, markersize=8,
            markeredgecolor="white", label=label, **{**look, "zorder": 5 if leads else 4},
        )  # fmt: skip
    if scores:
        title = "Within batches" if any(score.pooled for score in scores.values()) else None
        figure.legend(loc="outside lower center", ncols=2, frameon=False, handlelength=3, title=title)
    return figure
