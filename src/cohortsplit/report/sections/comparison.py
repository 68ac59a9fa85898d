"""Random against balanced splitting."""

from functools import partial

from cohortsplit.errors import counted
from cohortsplit.plots.comparison import plot_comparison, plot_over_pairs
from cohortsplit.report.answer import compared
from cohortsplit.report.blocks import Block, Cell, Heading, Interval, Number, Picture, Section, Table
from cohortsplit.report.contents import Contents, Record
from cohortsplit.report.wording import listed
from cohortsplit.results import METRICS

_METHODS = ("random", "balanced")
_KINDS = ("predicted", "actual")


def comparison(contents: Contents) -> Section | None:
    if not (record := contents.get("compare")):
        return None
    blocks: list[Block] = [
        f"{experiment(record)} Predicted performance is nested cross-validation on the training set, and "
        "actual performance is the final model’s on the test set."
    ]
    if record["over_pairs"]:
        caption = "What balancing changed, averaged over the classifiers and the pairs of splits."
        blocks += [
            compared(record),
            over_pairs_table(record),
            Picture("comparison-pairs", caption, partial(plot_over_pairs, record)),
            Heading("The first pair of splits"),
        ]
    caption = "Predicted (bars) and actual (stems) performance of each classifier on each split."
    blocks += [
        _counts_table(record),
        Picture("comparison", caption, partial(plot_comparison, record)),
        wilcoxon_table(record),
        _performance_table(record),
    ]
    return Section("comparison", "Random against balanced splitting", blocks)


def experiment(record: Record) -> str:
    """What was compared."""
    left_out = (
        f"Undersampling left out {counted(len(record['excluded']), 'sample')}. " if record["excluded"] else ""
    )
    return left_out + (
        f"The same {record['n_samples']:,} samples were split at random and balanced, into "
        f"{record['n_train']:,} for training and {record['n_test']:,} for testing "
        f"({counted(record['n_pairs'], 'pair')} of splits), and run through {listed(record['classifiers'])}."
    )


def over_pairs_table(record: Record) -> Table:
    """Mean test performance under each kind of split, and the differences with their intervals."""
    rows: list[list[Cell]] = []
    for metric, title in METRICS.items():
        actual, gap = (record["over_pairs"][metric][key] for key in ("actual", "gap"))
        means = (Number(actual[method], ".3f") for method in _METHODS)
        rows.append([title, *means, *(Interval(part["difference"], "+.3f") for part in (actual, gap))])
    header = ("Metric", "Random", "Balanced", "Difference", "Difference in |predicted − actual|")
    caption = "Mean test performance. Differences are balanced minus random, with 95% intervals."
    return Table("comparison-pairs", caption, header, rows)


def wilcoxon_table(record: Record) -> Table:
    """The first pair's signed-rank test for each metric."""
    rows: list[list[Cell]] = [
        [title, Number(test["mean_difference"], "+.3f"), Number(test["p_value"], ".3f")]
        for metric, title in METRICS.items()
        for test in [record["wilcoxon"][metric]]
    ]
    caption = (
        "Test performance, balanced minus random, paired by classifier. The p-values are descriptive: the "
        "classifiers share one test set, so a lucky split moves them all."
    )
    return Table("comparison-wilcoxon", caption, ("Metric", "Mean difference", "Wilcoxon p"), rows)


def _counts_table(record: Record) -> Table:
    sides = {"train": "training", "test": "test", "difference": "difference"}
    rows: list[list[Cell]] = [
        [row["column"], row["level"], *(Number(row[m][side], ".4g") for m in _METHODS for side in sides)]
        for row in record["table"]
    ]
    header = (
        "Variable",
        "Level",
        *(f"{m.capitalize()}: {side}" for m in _METHODS for side in sides.values()),
    )
    return Table("comparison-counts", "Samples in each set, under each kind of split.", header, rows)


def _performance_table(record: Record) -> Table:
    rows: list[list[Cell]] = [
        [name, method, kind, *(Interval(record["performance"][method][name][kind][m]) for m in METRICS)]
        for name in record["classifiers"]
        for method in _METHODS
        for kind in _KINDS
    ]
    header = ("Classifier", "Split", "Performance", *METRICS.values())
    return Table("comparison-performance", "Every figure, with its 95% interval.", header, rows, folded=True)
