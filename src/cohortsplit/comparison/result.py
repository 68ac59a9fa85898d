"""What a comparison of random and balanced splitting found."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cohortsplit.comparison.paired import Contrast, SignedRank
from cohortsplit.errors import InputError, Notice, counted
from cohortsplit.results import METRICS, Estimate, plain_fields

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METHODS = ("random", "balanced")


@dataclass(frozen=True)
class Counts:
    """A level's counts, or a continuous column's statistic, on the two sides of one split."""

    train: float
    test: float
    difference: float


@dataclass(frozen=True)
class TableRow:
    """A row of Thakur et al.'s Table 1. A continuous column's ``level`` is mean, sd or median."""

    column: str
    level: str
    random: Counts
    balanced: Counts


@dataclass(frozen=True)
class Performance:
    """A classifier on one split, by metric: nested cross-validation's prediction, and the test result."""

    predicted: dict[str, Estimate]
    actual: dict[str, Estimate]
    n_folds: int
    n_repeats: int


@dataclass(frozen=True)
class OverPairs:
    """One metric over all pairs. ``gap`` is the absolute difference of predicted and actual."""

    actual: Contrast
    predicted: Contrast
    gap: Contrast


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Random against balanced splits of the same samples. Differences are balanced minus random.

    Attributes
    ----------
    classifiers : tuple of str
    n_samples, n_train, n_test, n_pairs : int
        ``n_samples`` counts those left after undersampling. The sizes are the first balanced split's.
    excluded : dict
        The reason for each sample that undersampling left out, by id.
    table : tuple of TableRow
        The first pair's covariates on each side.
    performance : dict
        The first pair's Performance, by method and then by classifier.
    wilcoxon : dict of str to SignedRank
        The first pair's actual performance, paired by classifier, for each metric. It is descriptive only:
        the classifiers share one test set, so they are not independent.
    over_pairs : dict of str to OverPairs, or None
        For each metric, if there are several pairs. The intervals cover the luck of splitting these samples,
        not that of sampling patients.
    pairs : dict
        Every estimate: a list over the pairs, by method, classifier, metric and ``predicted`` or ``actual``.
    warnings, notes : tuple of Notice
    batch : str or None
        The cohort's batch column, within whose levels every figure compares samples.
    """

    classifiers: tuple[str, ...]
    n_samples: int
    n_train: int
    n_test: int
    n_pairs: int
    excluded: dict[Any, str]
    table: tuple[TableRow, ...]
    performance: dict[str, dict[str, Performance]]
    wilcoxon: dict[str, SignedRank]
    over_pairs: dict[str, OverPairs] | None
    pairs: dict[str, dict[str, dict[str, dict[str, list[float]]]]]
    warnings: tuple[Notice, ...]
    notes: tuple[Notice, ...]
    batch: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields as strict JSON holds them."""
        return plain_fields(self)

    def to_frame(self) -> pd.DataFrame:
        """A row for each pair, method, classifier and metric, with ``predicted`` and ``actual``."""
        rows = [
            (pair + 1, method, name, metric, values["predicted"][pair], values["actual"][pair])
            for pair in range(self.n_pairs)
            for method in METHODS
            for name in self.classifiers
            for metric, values in self.pairs[method][name].items()
        ]
        return pd.DataFrame(rows, columns=["pair", "method", "classifier", "metric", "predicted", "actual"])

    def plot(self) -> "Figure":
        """Thakur et al.'s Figure 1 for the first pair: bars for predicted, stems for actual."""
        from cohortsplit.plots.comparison import plot_comparison

        figures = {
            (method, metric): np.array(
                [
                    (own[name].predicted[metric].estimate, own[name].actual[metric].estimate)
                    for name in self.classifiers
                ]
            ).T
            for method, own in self.performance.items()
            for metric in METRICS
        }
        return plot_comparison(self.classifiers, figures)

    def plot_over_pairs(self) -> "Figure":
        """The mean differences over all pairs, with their intervals."""
        from cohortsplit.plots.comparison import plot_over_pairs

        if self.over_pairs is None:
            raise InputError("There is only one pair of splits.\nAsk for more with n_pairs (--repeats).")
        over = [self.over_pairs[metric] for metric in METRICS]
        differences = {key: [getattr(one, key).difference for one in over] for key in ("actual", "gap")}
        return plot_over_pairs(differences, self.n_pairs)

    def __repr__(self) -> str:
        head = (
            f"Balanced minus random test performance: {counted(self.n_pairs, 'pair')} of splits, "
            f"{self.n_train:,} train and {self.n_test:,} test, mean of {', '.join(self.classifiers)}"
        )
        if self.over_pairs is None:
            texts = {
                metric: f"{test.mean_difference:+.3f} (descriptive Wilcoxon p = {test.p_value:.3g})"
                for metric, test in self.wilcoxon.items()
            }
        else:
            texts = {metric: repr(over.actual.difference) for metric, over in self.over_pairs.items()}
        rows = (f"  {title:<12}{texts[metric]}" for metric, title in METRICS.items())
        return "\n".join([head, *rows, *(f"  Warning: {notice.message}" for notice in self.warnings)])
