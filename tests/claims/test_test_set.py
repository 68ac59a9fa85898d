"""What is said about the test set, given predictions whose merit is known."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.claims.reading import (
    Report,
    auc,
    auc_difference,
    cells,
    limits,
    proportions,
    redrawn,
    rounded,
    says,
    shown,
    triple,
)
from tests.studies import command, record

CLINICAL_VERDICTS = ("expression beat", "did worse than", "not shown to differ")


def cohort():
    """60 training and 90 test samples. ``marker`` rises with relapse, and ``turncoat`` only in training."""
    rng = np.random.default_rng(0)
    y, test = np.arange(150) % 5 < 2, np.arange(150) >= 60
    sheet = pd.DataFrame(index=pd.Index([f"s{i}" for i in range(150)], name="sample_id"))
    sheet["relapse"] = np.where(y, "yes", "no")
    sheet["site"] = rng.choice(["north", "south", None], 150, p=[0.55, 0.3, 0.15])
    sheet["age"] = rng.normal(60, 10, 150).round(1) + 8 * test
    sheet["marker"] = rng.normal(1.5 * y).round(3)
    sheet["turncoat"] = rng.normal(np.where(test, -1.5, 1.5) * y).round(3)
    sheet["good"] = expit(rng.normal(1.4 * y - 0.2)).round(4)
    sheet["poor"] = rng.uniform(size=150).round(4)
    return sheet, test


def scored(folder, classifiers, *options):
    """Score columns of the sheet as another program's predictions."""
    sheet, test = cohort()
    sheet.to_csv(folder / "samples.csv")
    pd.Series(np.where(test, "test", "train"), sheet.index, name="set").to_csv(folder / "sides.csv")
    long = sheet[test][classifiers].melt(var_name="classifier", value_name="probability", ignore_index=False)
    long.sample(frac=1, random_state=0).to_csv(folder / "team.csv")
    files = ["--samples", folder / "samples.csv", "--split", folder / "sides.csv"]
    classes = ["--outcome", "relapse", "--positive", "yes"]
    printed = command(
        "score", *files, *classes, "--predictions", folder / "team.csv", *options, "--out", folder
    )
    rows = sheet[test]
    return SimpleNamespace(
        report=Report(folder), out=printed.out, sheet=sheet, rows=rows, y=rows["relapse"] == "yes"
    )


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    options = ["--primary", "good", "--balance", "site,age", "--clinical", "turncoat", "--prevalence", 0.05]
    return scored(tmp_path_factory.mktemp("good"), ["poor", "good"], *options)


def test_the_table_has_each_classifiers_own_figures(good):
    table = good.report.table("test", "Classifier")
    for name, label in (("good", "good (primary)"), ("poor", "poor")):
        row, expected = table.loc[label], proportions(good.y, good.rows[name] > 0.5)
        assert row["AUC"] == rounded(auc(good.y, good.rows[name]))
        assert row["AUC low"] < row["AUC"] < row["AUC high"]
        for title, figures in expected.items():
            assert cells(row, title) == rounded(figures)
        printed = shown([*cells(row, "AUC"), *expected["Sensitivity"], *expected["Specificity"]])
        assert says(good.out, label, *printed)
        assert says(good.report.section("test"), label, *printed)
    assert says(good.out, "Classifier", "AUC", "Sensitivity", "Specificity")
    assert says(good.report.classed("lead"), "good") and not says(good.report.classed("lead"), "poor")
    assert says(good.report.text, "Only the primary", "answer")


def test_the_headline_and_tiles_are_the_primarys(good):
    figure = shown(cells(good.report.table("test", "Classifier").loc["good (primary)"], "AUC"))
    assert says(good.report.classed("headline"), 90, "apart", "AUC", *figure)
    assert says(good.out, 90, "apart", "AUC", *figure)
    summary, expected = good.report.section("summary"), proportions(good.y, good.rows["good"] > 0.5)
    assert says(summary, "AUC", *figure, "0.5 is chance")
    assert says(summary, "Sensitivity", *shown(expected["Sensitivity"], ".0%"), "‘yes’")
    assert says(summary, "Specificity", *shown(expected["Specificity"], ".0%"), "‘no’")
    assert says(summary, "primary classifier is good")
    assert says(good.report.text, "relapse: yes against no")
    assert says(good.report.section("test"), "90 samples", 36, "‘yes’")
    assert "patients" not in good.report.section("test")


def test_false_positives_and_false_negatives_stand_in_their_own_cells(good):
    counts = pd.crosstab(good.rows["relapse"], np.where(good.rows["good"] > 0.5, "yes", "no"))
    assert len(set(counts.to_numpy().ravel())) == 4
    table = good.report.table("confusion", "True class")
    for truth in ("yes", "no"):
        assert (
            table.loc[truth, ["Called yes", "Called no"]].tolist()
            == counts.loc[truth, ["yes", "no"]].tolist()
        )
        for text in (good.out, good.report.text):
            assert says(text, "Called yes", "Called no")
            assert says(text, truth, *counts.loc[truth, ["yes", "no"]])


def test_accuracy_is_set_against_naming_the_commoner_class(good):
    called, summary = good.rows["good"] > 0.5, good.report.section("summary")
    accuracy = shown(proportions(good.y, called)["Accuracy"], ".0%")
    assert says(summary, (called == good.y).sum(), 90, "correctly", *accuracy)
    assert says(summary, "commoner class would get", 54, "60%")


@pytest.mark.parametrize(("right", "words"), [(55, "would get"), (54, "no worse"), (53, "no worse")])
def test_a_classifier_no_better_than_the_commoner_class_is_called_so(tmp_path, right, words):
    scored(tmp_path, ["poor"])
    counts = {"tp": 20, "fn": 16, "tn": right - 20, "fp": 74 - right}
    report = redrawn(tmp_path, "score", {"classifiers/poor/confusion": counts})
    assert says(report.text, "commoner class", words, 54)
    assert "Only the primary" not in report.text


def test_predictive_values_follow_bayes_rule_at_the_given_prevalence(good):
    expected = proportions(good.y, good.rows["good"] > 0.5)
    found, cleared = 0.05 * expected["Sensitivity"][0], 0.95 * expected["Specificity"][0]
    ppv, npv = shown([found / (found + 0.95 - cleared), cleared / (cleared + 0.05 - found)])
    for text in (good.out, good.report.text):
        assert says(text, "prevalence of 5%", "PPV", ppv, "NPV", npv)


def test_the_brier_score_is_set_against_the_class_shares(good):
    brier = ((good.rows["good"] - good.y) ** 2).mean()
    assert says(good.report.text, "Brier", f"{brier:.3f}", "lower is better", "0.240")


def test_each_subgroup_has_the_figures_of_its_own_samples(good):
    rows, median = good.rows, good.sheet["age"].median()
    members = {
        ("site", "north"): rows["site"] == "north",
        ("site", "south"): rows["site"] == "south",
        ("site", "(missing)"): rows["site"].isna(),
        ("age", f"≤ {median:g}"): rows["age"] <= median,
        ("age", f"> {median:g}"): rows["age"] > median,
    }
    table = good.report.table("subgroups", "Variable", "Subgroup")
    assert list(table.index[:5]) == list(members)
    for key, inside in members.items():
        row, y, probability = table.loc[key], good.y[inside], rows["good"][inside]
        assert (row["Samples"], row["Of which ‘yes’"]) == (len(y), y.sum())
        assert row["AUC"] == rounded(auc(y, probability))
        for title in ("Sensitivity", "Specificity"):
            assert cells(row, title) == rounded(proportions(y, probability > 0.5)[title])


def test_the_clinical_baseline_learns_from_the_training_set_alone(good):
    """One column ranks samples as its coefficient's sign says, and the two sets disagree on that sign."""
    expected = auc(good.y, good.rows["turncoat"])
    assert expected < 0.3
    assert good.report.table("test", "Classifier").loc["clinical baseline", "AUC"] == rounded(expected)
    for text in (good.out, good.report.text):
        assert says(text, "turncoat", "test AUC", f"{expected:.2f}")


@pytest.mark.parametrize(
    ("classifier", "column", "verdict"),
    [
        ("good", "turncoat", "expression beat"),
        ("poor", "marker", "did worse than"),
        ("good", "marker", "not shown to differ"),
    ],
)
def test_the_verdict_on_the_clinical_baseline_goes_the_true_way(tmp_path, classifier, column, verdict):
    found = scored(tmp_path, [classifier], "--clinical", column)
    difference, p = auc_difference(found.y, found.rows[classifier], found.rows[column])
    summary, stated = found.report.section("summary"), "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
    assert [words for words in CLINICAL_VERDICTS if words in summary] == [verdict]
    assert says(summary, verdict, column, f"{difference:+.2f}", stated)
    for text in (found.out, found.report.section("test")):
        assert says(text, "differs", f"{difference:+.2f}", "DeLong", stated)
    assert says(found.report.section("methods"), "logistic regression", column, "fitted on the training set")


@pytest.mark.parametrize(
    ("p", "verdict"),
    [(0.05, "expression beat"), (0.051, "not shown to differ"), (None, "not shown to differ")],
)
def test_beating_the_baseline_takes_the_five_percent_level(study, p, verdict):
    changes = {"clinical/comparison/p_value": p, "clinical/comparison/difference": limits(0.1, 0.0, 0.2)}
    summary = redrawn(study, "score", changes).section("summary")
    assert says(summary, verdict, "er and age", "+0.10", "no p-value" if p is None else f"p = {p}")


@pytest.mark.parametrize(
    ("figures", "words", "doubted", "weak"),
    [
        ((0.90, 0.80, 0.95), "apart better than chance", False, False),
        ((0.80, 0.65, 0.90), "apart better than chance", False, False),
        ((0.69, 0.646, 0.74), "apart better than chance", False, False),
        ((0.80, 0.644, 0.90), "though perhaps only weakly", True, True),
        ((0.60, 0.51, 0.646), "though perhaps only weakly", True, True),
        ((0.60, 0.51, 0.644), "but only weakly", False, True),
        ((0.85, 0.50, 0.95), "not shown to beat chance", False, True),
        ((0.85, None, None), "not shown to beat chance", False, True),
        ((0.35, 0.20, 0.50), "not shown to beat chance", False, True),
        ((0.35, 0.20, 0.49), "worse than chance", False, True),
        ((None, None, None), "undefined", False, True),
    ],
)
def test_the_verdict_follows_the_interval_as_it_is_shown(study, figures, words, doubted, weak):
    primary = record(study, "score")["primary"]
    report = redrawn(
        study,
        "score",
        {f"classifiers/{primary}/auc": limits(*figures), f"classifiers/{primary}/p_value": None},
    )
    headline = report.classed("headline")
    assert says(headline, words, *shown(figure for figure in figures if figure is not None))
    assert ("perhaps" in headline) == doubted
    assert ("only weakly" in headline) == ("weakly" in words)
    assert bool(report.classed("weak")) == weak


def test_the_studys_own_figures_follow_from_its_predictions(whole):
    predictions = pd.read_csv(whole.folder / "predictions.csv", index_col="sample_id")
    table, y = whole.report.table("test", "Classifier"), whole.test["relapse"] == "yes"
    primary = record(whole.folder, "train")["primary"]
    for name in ("ccp", "nsc"):
        own = predictions[predictions["classifier"] == name].loc[y.index]
        row = table.loc[f"{name} (primary)" if name == primary else name]
        assert row["AUC"] == rounded(auc(y, own["probability"]))
        assert row["AUC"] > 0.75
        for title, figures in proportions(y, own["predicted"] == "yes").items():
            assert cells(row, title) == rounded(figures)
    assert says(whole.report.classed("headline"), f"{len(y)} held-out samples")
    assert says(whole.out, "probability of ‘yes’", f"{len(y)} test samples", "ccp and nsc")


def test_every_look_is_counted_and_listed(whole, study, tmp_path):
    assert says(whole.report.section("summary"), "looked at once")
    assert says(whole.report.section("methods"), "scored once")
    assert "after a look" not in whole.report.text and "looked at" not in whole.out
    y = whole.test["relapse"] == "yes"
    (whole.test["age"] / 100).rename("probability").to_csv(tmp_path / "ages.csv")
    printed = command("score", "--predictions", tmp_path / "ages.csv", "--out", study)
    report = Report(study)
    assert says(printed.out, "looked at twice") and says(report.section("summary"), "looked at twice")
    assert says(report.text, "after a look", "optimistic") and "different test sets" not in report.text
    looks = report.table("looks")
    assert looks[["Look", "Source", "Model", "Samples"]].to_numpy().tolist() == [
        [1, "predictions.csv", "ccp", len(y)],
        [1, "predictions.csv", "nsc", len(y)],
        [2, "ages.csv", "ages", len(y)],
    ]
    assert looks["AUC"].iloc[2] == rounded(auc(y, whole.test["age"]))
    assert cells(looks.iloc[0], "AUC") == rounded(
        triple(record(whole.folder, "score")["classifiers"]["ccp"]["auc"])
    )
    assert says(report.section("summary"), "primary classifier is ages")
    assert "against test performance" in whole.report.text and "against test performance" not in report.text

    command("score", "--out", study)
    report = Report(study)
    assert says(report.text, "looked at 3 times") and says(report.section("methods"), "scored 3 times")
    assert "no part in that choice" not in report.text


def test_a_new_split_does_not_wipe_the_count_of_looks(study):
    command("run", "--train", 50, "--classifier", "ccp", "--cv-repeats", 1, "--force", "--out", study)
    summary = Report(study).section("summary")
    assert says(summary, "looked at twice") and says(summary, "2 different test sets")
