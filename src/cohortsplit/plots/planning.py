"""Figures of a plan or of one simulation. Each takes the result's ``to_dict()``."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cohortsplit.plots.style import BLUE, COLOURS, GREEN, GREY, INK, ORANGE, PURPLE, literal, new_figure, tidy

_PARTS = (
    ("squared_bias", "Squared bias (B)", ORANGE, "--"),
    ("binomial_variance", "Binomial variance (V)", BLUE, "-."),
    ("accuracy_variance", "Accuracy variance (A)", GREEN, ":"),
)
_MARKERS = "o^sDvPX*"
_ANY_METRIC = {"binomial_variance": "Test set's variance (V)", "accuracy_variance": "Model's variance (A)"}


def plot_decomposition(result: Mapping[str, Any]) -> Figure:
    """The mean squared error and its three parts against the training size."""
    curve = result["curve"]
    sizes, mse = np.asarray(curve["n_train"]), np.asarray(curve["mse"], dtype=float)
    figure = new_figure(4.2)
    axes = _size_axes(figure, result, f"Mean squared error of test {_noun(result)}")
    axes.plot(sizes, mse, color=INK, linewidth=2.2, label="Total (A + V + B)")
    labels = {} if _noun(result) == "accuracy" else _ANY_METRIC
    for name, label, colour, dashes in _PARTS:
        axes.plot(sizes, curve[name], dashes, color=colour, linewidth=1.8, label=labels.get(name, label))
    if "exact_mse" in curve:
        axes.plot(sizes, curve["exact_mse"], "x", color=PURPLE, markersize=5, label="Exact error")
    low, high = result["near_optimal"]
    axes.axvspan(
        low - 0.5, high + 0.5, color=GREY, alpha=0.18, linewidth=0, label=f"Near-optimal: {low}–{high}"
    )
    best = f"Optimum: {result['optimal_n_train']}"
    axes.plot(result["optimal_n_train"], mse.min(), "o", color=INK, markersize=8, label=best, clip_on=False)
    # The bias of the smallest training sets can be hundreds of times the minimum, and would flatten the rest.
    top = min(mse.max(), max(5 * mse.min(), 1.2 * mse[-1], 2e-4))
    axes.set_ylim(0, 1.05 * top or 1e-4)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def plot_learning_curve(result: Mapping[str, Any], title: str = "Error rate") -> Figure:
    """The error rate against the training size, with a plan's points before smoothing."""
    curve, n_samples = result["curve"], result["n_samples"]
    own = result.get("performance", {}).get(result.get("metric"))
    full_error = abs(own["best"] - own["full"]) if own else 1 - result["full_accuracy"]
    spec = ".3f" if not own or own["spec"] == ".2f" else ".3g"
    figure = new_figure(3.8)
    axes = _size_axes(figure, result, title)
    label = "True mean error"
    if "raw_error" in curve:
        label = f"Spline, {result['df']:g} df" if result["smoother"] == "spline" else "Isotonic fit"
        raw = f"Mean of {result['n_splits']:,} splits"
        axes.plot(curve["n_train"], curve["raw_error"], "o", color=INK, markersize=4, label=raw, zorder=3)
    axes.plot(
        [*curve["n_train"], n_samples], [*curve["error"], full_error], color=BLUE, linewidth=2, label=label
    )
    axes.plot(
        n_samples, full_error, "D", color=ORANGE, label=f"All samples: {full_error:{spec}}", clip_on=False
    )
    chosen = result["recommended_n_train"]
    axes.axvline(chosen, color=GREY, linestyle="--", label=f"Recommended: {chosen}")
    axes.set_ylim(0, 1.08 * max(*curve["error"], *curve.get("raw_error", [0])) or 0.01)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def plot_performance(result: Mapping[str, Any]) -> Figure:
    """Each metric that a test set is expected to show, and its 95% interval, against the training size."""
    metrics, chosen = list(result["performance"].values()), result["recommended_n_train"]
    figure = new_figure(1.3 + 2.1 * len(metrics))
    for axes, metric in zip(
        figure.subplots(len(metrics), sharex=True, squeeze=False)[:, 0], metrics, strict=True
    ):
        curve, noun = metric["curve"], metric["noun"]
        tidy(axes).set(ylabel=f"Test {noun}", xlim=(0, result["n_samples"]))
        axes.plot(curve["n_train"], curve["estimate"], color=BLUE, linewidth=2, label="Expected")
        axes.fill_between(
            curve["n_train"],
            curve["low"],
            curve["high"],
            color=BLUE,
            alpha=0.15,
            linewidth=0,
            label="Its 95% interval",
        )
        axes.axvline(chosen, color=GREY, linestyle="--", label=f"Recommended: {chosen}")
    axes.set_xlabel(f"Training samples, of {result['n_samples']:,}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def plot_scaling(result: Mapping[str, Any], classes: Sequence[str] | None = None) -> Figure:
    """The samples by multidimensional scaling. ``classes`` names them in order, the negative one first."""
    scaling = result["scaling"]
    first, second, label = (np.asarray(scaling[name]) for name in ("first", "second", "label"))
    figure = new_figure(4.2)
    axes = tidy(figure.add_subplot())
    for code, name in enumerate(classes or result["classes"]):
        members = label == code
        colour, marker = COLOURS[code % len(COLOURS)], _MARKERS[code % len(_MARKERS)]
        look: dict[str, Any] = {"color": colour} if code else {"facecolors": "none", "edgecolors": colour}
        look |= {"marker": marker, "s": 26 if len(label) <= 500 else 8, "alpha": 0.85}
        axes.scatter(
            first[members], second[members], label=f"{literal(name, 24)} ({members.sum():,})", **look
        )
    axes.set_xlabel(f"First axis ({scaling['explained'][0]:.0%} of variance)")
    axes.set_ylabel(f"Second axis ({scaling['explained'][1]:.0%})")
    axes.set_aspect("equal", adjustable="datalim")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def _noun(result: Mapping[str, Any]) -> str:
    own = result.get("performance", {}).get(result.get("metric"))
    return str(own["noun"]) if own else "accuracy"


def _size_axes(figure: Figure, result: Mapping[str, Any], what: str) -> Axes:
    axes = tidy(figure.add_subplot())
    axes.set(
        xlabel=f"Training samples, of {result['n_samples']:,}", ylabel=what, xlim=(0, result["n_samples"])
    )
    return axes
