"""Random against balanced splitting."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from cohortsplit.data.labels import Labels
from cohortsplit.errors import counted
from cohortsplit.report.blocks import Block, Cell, Heading, Interval, Number, Picture, Section, Table
from cohortsplit.report.contents import Contents
from cohortsplit.report.wording import listed, side_of_zero, with_interval, within_batches
from cohortsplit.results import METRICS

if TYPE_CHECKING:
    from cohortsplit.comparison.result import Comparison, OverPairs

_METHODS = ("random", "balanced")
_KINDS = ("predicted", "actual")


def comparison(contents: Contents) -> Section | None:
    if not contents.compare:
        return None
    record = contents.compare.result
    blocks: list[Block] = [
        f"{experiment(record, contents.labels)} Predicted performance is nested cross-validation on the "
        "training set, and actual performance is the trained model’s on the test set."
    ]
    if record.over_pairs:
        caption = "What balancing changed, averaged over the classifiers and the pairs of splits."
        blocks += [
            compared(record),
            over_pairs_table(record.over_pairs),
            Picture("comparison-pairs", caption, record.plot_over_pairs),
            Heading("The first pair of splits"),
        ]
    caption = "Predicted (bars) and actual (stems) performance of each classifier on each split."
    blocks += [
        _counts_table(record, contents.labels),
        Picture("comparison", caption, record.plot),
        wilcoxon_table(record),
        _performance_table(record),
    ]
    return Section("comparison", "Random against balanced splitting", blocks)


def experiment(record: "Comparison", labels: Labels | None = None) -> str:
    """What was compared."""
    left_out = (
        f"Undersampling left out {counted(len(record.excluded), 'sample')}. " if record.excluded else ""
    )
    return left_out + (
        f"The same {record.n_samples:,} samples were split at random and balanced, into "
        f"{record.n_train:,} for training and {record.n_test:,} for testing "
        f"({counted(record.n_pairs, 'pair')} of splits), and run through {listed(record.classifiers)}."
        + f" Every figure is{within_batches(record.batch, labels)}."
        * bool(record.batch)
    )


def compared(record: "Comparison") -> str:
    """What the comparison shows about the AUC."""
    if not record.over_pairs:
        difference = Number(record.wilcoxon["auc"].mean_difference, "+.3f")
        return (
            f"In one pair of splits, balancing changed the mean test AUC by {difference}. "
            "One pair cannot tell the method from luck: repeat it with --repeats 30."
        )
    actual, gap = record.over_pairs["auc"].actual.difference, record.over_pairs["auc"].gap.difference
    level = ("lowered", "did not clearly change", "raised")[side_of_zero(actual) + 1]
    distance = ("narrowed", "did not clearly change", "widened")[side_of_zero(gap) + 1]
    return (
        f"Over {record.n_pairs:,} pairs of splits, balancing {level} the test AUC: "
        f"{with_interval(actual, '+.3f')}. It {distance} the gap between cross-validated and test AUC: "
        f"{with_interval(gap, '+.3f')}."
    )


def over_pairs_table(over_pairs: Mapping[str, "OverPairs"]) -> Table:
    """Mean test performance under each kind of split, and the differences with their intervals."""
    rows: list[list[Cell]] = []
    for metric, title in METRICS.items():
        actual, gap = over_pairs[metric].actual, over_pairs[metric].gap
        means = (Number(getattr(actual, method), ".3f") for method in _METHODS)
        rows.append([title, *means, *(Interval(part.difference, "+.3f") for part in (actual, gap))])
    header = ("Metric", "Random", "Balanced", "Difference", "Difference in |predicted − actual|")
    caption = "Mean test performance. Differences are balanced minus random, with 95% intervals."
    return Table("comparison-pairs", caption, header, rows)


def wilcoxon_table(record: "Comparison") -> Table:
    """The first pair's signed-rank test for each metric."""
    rows: list[list[Cell]] = [
        [title, Number(test.mean_difference, "+.3f"), Number(test.p_value, ".3f")]
        for metric, title in METRICS.items()
        for test in [record.wilcoxon[metric]]
    ]
    caption = (
        "Test performance, balanced minus random, paired by classifier. The p-values are descriptive: the "
        "classifiers share one test set, so a lucky split moves them all."
    )
    return Table("comparison-wilcoxon", caption, ("Metric", "Mean difference", "Wilcoxon p"), rows)


def _counts_table(record: "Comparison", labels: Labels) -> Table:
    sides = {"train": "training", "test": "test", "difference": "difference"}
    rows: list[list[Cell]] = [
        [
            labels.column(row.column),
            labels.level(row.column, row.level),
            *(
                Number(getattr(counts, side), ".4g")
                for counts in (row.random, row.balanced)
                for side in sides
            ),
        ]
        for row in record.table
    ]
    header = (
        "Variable",
        "Level",
        *(f"{m.capitalize()}: {side}" for m in _METHODS for side in sides.values()),
    )
    caption = (
        "Samples in each set, under each kind of split. The difference is training less test, so a perfect "
        "split has none only if the sets are of one size."
    )
    return Table("comparison-counts", caption, header, rows)


def _performance_table(record: "Comparison") -> Table:
    rows: list[list[Cell]] = [
        [name, method, kind, *(Interval(getattr(record.performance[method][name], kind)[m]) for m in METRICS)]
        for name in record.classifiers
        for method in _METHODS
        for kind in _KINDS
    ]
    header = ("Classifier", "Split", "Performance", *METRICS.values())
    return Table("comparison-performance", "Every figure, with its 95% interval.", header, rows, folded=True)
