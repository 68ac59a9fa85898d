"""What is said about random against balanced splitting."""

import shutil

import numpy as np
import pytest

from tests.claims.reading import Report, cells, limits, redrawn, rounded, says, shown, triple
from tests.studies import command, record, small_cohort, write_inputs

METRICS = ("AUC", "Sensitivity", "Specificity", "Accuracy")
OPTIONS = ["--balance", "er", "--classifier", "ccp,nsc", "--cv-folds", 2, "--cv-repeats", 1]
UP, DOWN = limits(0.03, 0.01, 0.05), limits(-0.04, -0.06, -0.02)


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    inputs = write_inputs(folder / "inputs", *small_cohort(66, 20, effect=0.6))
    printed = command(
        "compare", *inputs, *OPTIONS, "--per-class", 26, "--train", 30, "--repeats", 3, "--out", folder
    )
    return Report(folder), printed.out, record(folder, "comparison")


def test_the_experiment_is_described(compared):
    report, out, _ = compared
    for text in (out, report.section("comparison")):
        assert says(text, "left out 14 samples")
        assert says(text, "52 samples", "30 for training", "22 for testing", "3 pairs", "ccp and nsc")
    assert says(report.section("methods"), "compared in 3 pairs")
    assert says(report.text, "looked at once") and says(report.text, "reads every label", "once")


def test_differences_are_balanced_minus_random(compared):
    report, out, stored = compared
    table, first = report.table("comparison-pairs", "Metric"), report.table("comparison-wilcoxon", "Metric")
    for title in METRICS:
        actual, predicted = (
            np.array(
                [
                    [own[title.lower()][kind] for own in stored["pairs"][m].values()]
                    for m in ("random", "balanced")
                ]
            )
            for kind in ("actual", "predicted")
        )
        random, balanced = actual.mean(axis=(1, 2))
        row, gaps = table.loc[title], abs(predicted - actual).mean(axis=(1, 2))
        assert row[["Random", "Balanced", "Difference"]].tolist() == rounded(
            [random, balanced, balanced - random], 3
        )
        assert row["Difference in |predicted − actual|"] == rounded(gaps[1] - gaps[0], 3)
        assert first.loc[title, "Mean difference"] == rounded((actual[1] - actual[0])[:, 0].mean(), 3)
        assert says(out, title, *shown([random, balanced], ".3f"))
    for text in (out, report.classed("headline")):
        assert says(text, "3 pairs", "test AUC", *shown(cells(table.loc["AUC"], "Difference"), "+.3f"))


def test_the_first_pairs_tables_keep_the_methods_apart(compared):
    report, _, stored = compared
    table = report.table("comparison-performance", "Split", "Classifier", "Performance")
    assert len(table) == 8
    for (method, name, kind), row in table.iterrows():
        assert cells(row, "AUC") == rounded(triple(stored["performance"][method][name][kind]["auc"]))
        assert row["AUC"] == rounded(stored["pairs"][method][name]["auc"][kind][0])
    counts = report.table("comparison-counts", "Variable", "Level")
    for row in stored["table"]:
        for method in ("random", "balanced"):
            found = counts.loc[
                (row["column"], row["level"]), [f"{method.title()}: {s}" for s in ("training", "test")]
            ]
            assert found.tolist() == [row[method]["train"], row[method]["test"]]
    assert counts.loc["er", ["Balanced: training", "Balanced: test"]].sum().tolist() == [30, 22]


@pytest.mark.parametrize(
    ("actual", "gap", "level", "distance"),
    [
        (UP, DOWN, "raised", "narrowed"),
        (DOWN, UP, "lowered", "widened"),
        (
            limits(0.02, 0.0, 0.04),
            limits(-0.02, -0.04, 0.0),
            "did not clearly change",
            "did not clearly change",
        ),
        (limits(0.02, None, None), UP, "did not clearly change", "widened"),
    ],
)
def test_a_change_is_claimed_only_in_the_direction_of_its_whole_interval(
    compared, tmp_path, actual, gap, level, distance
):
    folder = shutil.copytree(compared[0].folder, tmp_path / "study")
    changes = {"over_pairs/auc/actual/difference": actual, "over_pairs/auc/gap/difference": gap}
    headline = redrawn(folder, "comparison", changes).classed("headline")
    assert says(headline, f"{level} the test AUC", f"{actual['estimate']:+.3f}")
    assert says(headline, f"{distance} the gap", f"{gap['estimate']:+.3f}")


def test_one_pair_claims_nothing_and_counts_as_a_look(study):
    printed, report = command("compare", *OPTIONS, "--repeats", 1, "--out", study), Report(study)
    aucs = {
        method: np.mean([one["actual"]["auc"]["estimate"] for one in models.values()])
        for method, models in record(study, "comparison")["performance"].items()
    }
    assert report.table("comparison-wilcoxon", "Metric").loc["AUC", "Mean difference"] == rounded(
        aucs["balanced"] - aucs["random"], 3
    )
    assert says(printed.out, "One pair cannot tell", "luck")
    assert "raised" not in printed.out and "lowered" not in printed.out and "left out" not in printed.out
    assert says(report.section("summary"), "looked at twice") and says(
        report.text, "reads every label", "once"
    )
