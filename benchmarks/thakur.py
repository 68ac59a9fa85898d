"""Thakur et al.'s comparison of random and balanced splitting, on a subset of their cohort's probes."""

from dataclasses import astuple

import numpy as np

from benchmarks.harness import RESULTS, real_data, table
from cohortsplit import read_cohort, read_gene_map, read_gene_sets
from cohortsplit.comparison.experiment import compare_splits
from cohortsplit.comparison.result import METHODS, Comparison
from cohortsplit.evaluation.recipe import Recipe
from cohortsplit.models.catalogue import CLASSIFIERS
from cohortsplit.models.pathways.gene_sets import match_gene_sets
from cohortsplit.results import METRICS, Estimate

BALANCE = ["er", "age", "grade", "t_stage"]
PAPER_P = {
    "auc": 0.0313,
    "sensitivity": 0.0313,
    "specificity": 0.4375,
    "accuracy": 0.0313,
    "ppv": 0.0625,
    "npv": 0.0313,
}


def signed(estimate: Estimate) -> str:
    return f"{estimate.estimate:+.3f} ({estimate.low:+.3f} to {estimate.high:+.3f})"


def verdict(result: Comparison, kind: str, above: str, below: str) -> str:
    """Which metrics' intervals lie on either side of zero."""
    differences = {
        title: getattr(result.over_pairs[metric], kind).difference for metric, title in METRICS.items()
    }
    sides = {
        above: [title for title, difference in differences.items() if difference.low > 0],
        below: [title for title, difference in differences.items() if difference.high < 0],
    }
    found = [f"{word} in {', '.join(titles)}" for word, titles in sides.items() if titles]
    n_unclear = len(METRICS) - sum(map(len, sides.values()))
    unclear = [f"no clear difference in {n_unclear} of {len(METRICS)} metrics"] if n_unclear else []
    return "; ".join([f"AUC {signed(differences['AUC'])}", *found, *unclear])


def claims(result: Comparison) -> str:
    return table(
        ["The paper's claim, from one pair", f"Balanced minus random over {result.n_pairs} pairs"],
        [
            ["Balancing improves test performance", verdict(result, "actual", "higher", "lower")],
            [
                "Balancing improves cross-validated performance",
                verdict(result, "predicted", "higher", "lower"),
            ],
            ["Balancing narrows the gap between the two", verdict(result, "gap", "wider", "narrower")],
        ],
    )


def over_pairs(result: Comparison) -> str:
    header = [
        "Metric",
        "Test, random",
        "Test, balanced",
        "Difference",
        "Gap, random",
        "Gap, balanced",
        "Difference",
    ]
    rows = []
    for metric, title in METRICS.items():
        both = result.over_pairs[metric].actual, result.over_pairs[metric].gap
        cells = [(f"{one.random:.3f}", f"{one.balanced:.3f}", signed(one.difference)) for one in both]
        rows.append([title, *cells[0], *cells[1]])
    return table(header, rows)


def unanimous(result: Comparison) -> str:
    """How often one pair gives what the paper saw: every classifier better on the same side."""
    random, balanced = (
        np.array([figures["auc"]["actual"] for figures in result.pairs[method].values()])
        for method in METHODS
    )
    gains = balanced - random
    return (
        "In one pair, the classifiers' mean difference in test AUC ran from "
        f"{gains.mean(axis=0).min():+.3f} to {gains.mean(axis=0).max():+.3f}. Every classifier did better "
        f"on the balanced split in {(gains > 0).all(axis=0).sum()} of {result.n_pairs} pairs, and on the "
        f"random split in {(gains < 0).all(axis=0).sum()}. Such agreement is what gives the paper's p = "
        "0.0313."
    )


def table_one(result: Comparison) -> str:
    header = [
        f"{method.capitalize()}: {side}" for method in METHODS for side in ("train", "test", "difference")
    ]
    rows = [
        [
            row.column,
            row.level,
            *(f"{round(value, 1) + 0:g}" for value in astuple(row.random) + astuple(row.balanced)),
        ]
        for row in result.table
    ]
    return table(["Column", "Level", *header], rows)


def wilcoxon(result: Comparison) -> str:
    rows = [
        [METRICS[metric], f"{test.mean_difference:+.3f}", f"{test.p_value:.4f}", PAPER_P[metric]]
        for metric, test in result.wilcoxon.items()
    ]
    return table(["Metric", "Balanced minus random, test set", "Wilcoxon p", "The paper's p"], rows)


def measure(n_pairs: int = 50, n_jobs: int = -1) -> str:
    folder, sets = real_data() / "cohorts" / "wang_286x300", real_data() / "genesets"
    cohort = read_cohort(
        folder / "samples.csv", folder / "expression.csv.gz", outcome="relapse", positive="relapse"
    )
    match = match_gene_sets(
        read_gene_sets(sets / "ReactomePathways.gmt"),
        cohort.X.columns,
        read_gene_map(sets / "GPL96_HG-U133A_probe_to_symbol.csv"),
    )
    result = compare_splits(
        cohort,
        [name for name, entry in CLASSIFIERS.items() if entry.by_default],
        balance=BALANCE,
        per_class=100,
        train_size="1/2",
        recipe=Recipe(gene_sets=match.sets),
        n_pairs=n_pairs,
        n_jobs=n_jobs,
    )
    result.plot().savefig(RESULTS / "thakur_one_pair.png", dpi=110)
    result.plot_over_pairs().savefig(RESULTS / "thakur_over_pairs.png", dpi=110)
    return f"""## Random against balanced splitting

`compare --per-class 100 --train 1/2 --balance {",".join(BALANCE)} --repeats {n_pairs}` on the
{len(cohort.X)} patients of Wang et al. (2005), with seed 0. The classifiers are
{", ".join(result.classifiers)}, under one repeat of 5 folds. The pathway classifiers use the
{match.n_sets_matched} Reactome sets that have a probe.

This is the paper's cohort and design, but not its data in full. This copy has {cohort.X.shape[1]} probes,
no PR or menopause status, and no stage for {cohort.samples["t_stage"].isna().sum()} patients. Grade is
balanced as well. The comparison is repeated [on draws from METABRIC](thakur_metabric.md).

{claims(result)}

A difference is clear if its 95% interval excludes 0, with no allowance for looking at 18 of them. The
intervals cover the luck of splitting these {result.n_samples} samples, not that of sampling other patients.

### Over {n_pairs} pairs

Figures are means over classifiers and pairs. The gap is the absolute difference of the cross-validated and
the test figure.

{over_pairs(result)}

![Mean differences with their intervals](thakur_over_pairs.png)

{unanimous(result)}

### The first pair

As the paper's Table 1:

{table_one(result)}

As its Figure 1:

![Cross-validated performance as bars, and test performance as stems](thakur_one_pair.png)

The Wilcoxon tests pair the classifiers. They are descriptive, because the classifiers share one test set.

{wilcoxon(result)}
"""
