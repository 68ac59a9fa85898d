"""Figures of a risk score's performance, drawn from the parts of a `SurvivalScore`."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from cohortsplit.outcomes.survival.calibration import CalibrationCurve, NetBenefit
from cohortsplit.outcomes.survival.horizon import AucOverTime
from cohortsplit.outcomes.survival.kaplan_meier import Curve
from cohortsplit.plots.style import BLUE, GREY, INK, RED, literal, new_figure, tidy

_WIDTH = 5.0
_GROUPS = {"low": "Low risk", "high": "High risk", "all": "All"}
# More marks of censoring than this would hide the curve.
_MOST_MARKS = 150


def plot_kaplan_meier(
    curves: Mapping[str, Curve], *, horizon: float | None = None, time_label: str = "Time"
) -> Figure:
    """Each group's curve and 95% band, above a table of the numbers at risk.

    With competing events the curves rise, as the cumulative incidence of the event and of those.
    """
    rising = any(curve.competing is not None for curve in curves.values())
    table_height = 0.25 * len(curves)
    figure = new_figure(3.9 + table_height, width=_WIDTH)
    axes, table = figure.subplots(2, sharex=True, height_ratios=(2.8, table_height))
    end = max(float(curve.time[-1]) for curve in curves.values()) or 1.0
    ticks = [
        tick for tick in MaxNLocator(6, steps=[1, 2, 2.5, 3, 5, 10]).tick_values(0, end) if 0 <= tick <= end
    ]
    names = [_GROUPS.get(name) or literal(name, 12) for name in curves]
    for row, (name, curve) in enumerate(curves.items()):
        colour, dash = (RED, "--") if name == "high" or (row and name != "low") else (BLUE, "-")
        time = np.r_[0, curve.time]
        survival, high = np.r_[1, curve.survival], np.r_[1, curve.high]
        low = np.r_[max(1 - curve.risk_by(-1).high, curve.low[0]), curve.low]
        if rising:
            survival, low, high = 1 - survival, 1 - high, 1 - low
            axes.step(time, np.r_[0, curve.competing_risk], ":", where="post", color=colour, linewidth=1.2)
        axes.fill_between(time, low, high, step="post", color=colour, alpha=0.15, linewidth=0)
        label = f"{names[row]}: {curve.events.sum():,} of {curve.at_risk[0]:,}"
        axes.step(time, survival, dash, where="post", color=colour, linewidth=1.8, label=label)
        if np.count_nonzero(marked := curve.censored > 0) <= _MOST_MARKS:
            axes.plot(curve.time[marked], survival[1:][marked], "|", color=colour, markersize=5, alpha=0.7)
        for tick, count in zip(
            ticks, np.r_[curve.at_risk, 0][np.searchsorted(curve.time, ticks)], strict=True
        ):
            table.text(tick, row, f"{count:,}", ha="center", va="center")
    _mark_horizon(tidy(axes), horizon, end)
    if rising:
        axes.plot([], [], ":", color=INK, linewidth=1.2, label="Competing events")
    top = min(max(axes.dataLim.y1, 0.1) * 1.05, 1.03) if rising else 1.03
    axes.set(xlim=(-0.06 * end, 1.04 * end), ylim=(0, top), xticks=ticks, xlabel=literal(time_label))
    axes.set_ylabel(f"{'Cumulative incidence' if rising else 'Free of the event'} (95% band)")
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.tick_params(labelbottom=True)
    table.set_title("Number at risk", loc="left", fontsize=10, pad=3)
    table.set_yticks(range(len(curves)), names)
    table.set_ylim(len(curves) - 0.5, -0.5)
    table.tick_params(length=0, labelbottom=False)
    table.spines[:].set_visible(False)
    figure.legend(
        loc="outside upper center", ncols=2, frameon=False, title="Events, of the samples in each group"
    )
    return figure


def plot_auc_over_time(auc: AucOverTime, *, horizon: float | None = None, time_label: str = "Time") -> Figure:
    """How well the score tells who has had the event by each time from who has not."""
    figure = new_figure(3.2, width=_WIDTH)
    axes = tidy(figure.add_subplot())
    axes.axhline(0.5, color=GREY, linewidth=0.8)
    axes.set(ylim=(max(auc.low.min(initial=0.45) - 0.05, 0), 1.01), xlabel=literal(time_label))
    axes.set_ylabel("AUC (95% band); chance is 0.5")
    if not len(auc.time):
        axes.set_title("Too few events, or too few without one, at any time", fontsize=10)
        return figure
    axes.fill_between(auc.time, auc.low, auc.high, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(auc.time, auc.auc, "o-", color=BLUE, markersize=3)
    _mark_horizon(axes, horizon, auc.time[-1])
    axes.set_xlim(left=0)
    return figure


def plot_risk_calibration(curve: CalibrationCurve, *, by: str) -> Figure:
    """The observed against the predicted risk, with ticks that show where the predictions lie."""
    figure = new_figure(4.4, width=_WIDTH)
    axes = tidy(figure.add_subplot())
    top = min(1.1 * max(*curve.predicted, *curve.observed, 0.05), 1.0) if len(curve.predicted) else 1.0
    axes.plot([0, 1], [0, 1], ":", color=INK, linewidth=1, label="Perfect")
    axes.fill_between(curve.predicted, curve.low, curve.high, color=BLUE, alpha=0.15, linewidth=0)
    if len(curve.predicted) == 1:
        axes.vlines(curve.predicted, curve.low, curve.high, color=BLUE)
    axes.plot(
        curve.predicted, curve.observed, "o" if len(curve.predicted) == 1 else "-", color=BLUE, label="Model"
    )
    axes.plot(
        curve.predicted, np.full(len(curve.predicted), 0.015 * top), "|", color=GREY, label="Predictions"
    )
    axes.set(xlim=(0, top), ylim=(0, top), aspect="equal")
    axes.set(xlabel=f"Predicted risk {by}", ylabel="Observed risk (95% band)")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    if len(curve.predicted):
        figure.legend(loc="outside upper center", ncols=3, frameon=False)
    else:
        axes.set_title("Too few events by the horizon for a curve", fontsize=10)
    return figure


def plot_net_benefit(benefit: NetBenefit, *, by: str) -> Figure:
    """The decision curve: treating by the model, against treating all and treating none."""
    figure = new_figure(3.4, width=_WIDTH)
    axes = tidy(figure.add_subplot())
    axes.plot(benefit.threshold, benefit.model, color=BLUE, linewidth=2, label="By the model", zorder=3)
    axes.plot(benefit.threshold, benefit.treat_all, "--", color=RED, linewidth=1.2, label="Treat all")
    axes.axhline(0, color=INK, linestyle=":", linewidth=1, label="Treat none")
    top = float(np.nanmax([*benefit.model, *benefit.treat_all, 0.02]))
    last = benefit.threshold[(benefit.model != 0) | (benefit.treat_all > 0)].max(initial=0.1)
    axes.set(xlim=(0, min(last + 0.05, 1)), ylim=(-0.25 * top, 1.1 * top), ylabel="Net benefit per patient")
    axes.set_xlabel(f"Risk {by} above which one would treat")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def _mark_horizon(axes: Axes, horizon: float | None, end: float) -> None:
    if horizon is not None and horizon <= end:
        axes.axvline(horizon, color=GREY, linestyle=":", linewidth=1)
        axes.annotate(
            "horizon", (horizon, 1), xycoords=axes.get_xaxis_transform(), ha="center", va="bottom", color=INK
        )
