"""What is said about the cohort, the plan and the split."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from tests.claims.reading import Report, redrawn, rounded, says, shown
from tests.studies import command, record, side, small_cohort, write_inputs

CLASSES = ["--outcome", "relapse", "--positive", "yes"]
MODEL = ["--informative", 5, "--n-genes", 80, "--n-replicates", 12]


def split(folder, sheet, *options):
    sheet.to_csv(folder / "samples.csv")
    printed = command("split", "--samples", folder / "samples.csv", *CLASSES, *options, "--out", folder)
    return Report(folder), printed.out, *(sheet.loc[side(folder, name)] for name in ("train", "test"))


def test_what_was_read_is_counted(tmp_path):
    sheet, X = small_cohort(50, 20)
    sheet.iloc[:2, 0] = sheet.iloc[5:8, 1] = None
    printed = command("check", *write_inputs(tmp_path, sheet, X), "--out", tmp_path)
    report, kept = Report(tmp_path), sheet.iloc[2:]
    for text in (printed.out, report.section("cohort")):
        assert says(text, "48 samples", "20 features")
        for level, count in kept["relapse"].value_counts().items():
            assert says(text, "relapse", f"{count} ‘{level}’")
    assert says(report.classed("headline"), "Read 48 samples")
    assert says(printed.out, "Excluded 2 samples", *sheet.index[:2]) and says(
        report.text, "2 samples left out"
    )
    assert report.table("excluded").to_numpy().tolist() == [["no value for 'relapse'", 2]]
    columns = report.table("columns", "Column")
    assert columns.loc[["er", "age"], ["Type", "Missing"]].to_numpy().tolist() == [
        ["categorical", 3],
        ["continuous", 0],
    ]
    assert f"{kept['age'].max():g}" not in report.section("cohort")
    for level, count in kept["er"].value_counts().items():
        assert f"{level} ({count})" in columns.loc["er", "Values"]
    assert "Choose the outcome" not in printed.out


def test_the_balance_tables_describe_the_two_sets(tmp_path):
    sheet = small_cohort(70, 10)[0]
    sheet["day"] = (pd.Timestamp("2015-01-01") + pd.to_timedelta(np.arange(70) * 13, "D")).astype(str)
    report, out, train, test = split(
        tmp_path, sheet, "--balance", "er,age,day", "--method", "random", "--train", 45
    )
    counts, deviations = report.table("balance-counts", "Variable", "Level"), []
    for column in ("relapse", "er"):
        for level, total in sheet[column].value_counts().items():
            a, b = (train[column] == level).sum(), (test[column] == level).sum()
            row = counts.loc[(column, level), ["Training", "Test", "Training %", "Test %"]]
            assert row.tolist() == rounded([a, b, 100 * a / 45, 100 * b / 25], 1)
            assert says(out, column, level, a, b, f"{100 * a / 45:.1f}", f"{100 * b / 25:.1f}")
            deviations.append(abs(a - total * 45 / 70))
    assert record(tmp_path, "split")["max_deviation"] == approx(max(deviations))
    measures, a, b = report.table("balance-continuous", "Variable"), train["age"], test["age"]
    row = measures.loc["age", ["Training mean", "Training SD", "Test mean", "Test SD", "KS"]].astype(float)
    assert shown(row[:4], ".4g") == shown([a.mean(), a.std(), b.mean(), b.std()], ".4g")
    assert row["KS"] == rounded(stats.ks_2samp(a, b).statistic, 3)
    spread = (a.mean() - b.mean()) / measures.loc["age", "SMD"]
    assert spread == approx(sheet["age"].std(), rel=0.1)  # Pooled or overall, the deviation is about this.
    assert measures.loc["day", "Test mean"] == str(pd.to_datetime(test["day"]).mean().round("D").date())
    assert says(out, "er is categorical", "age is continuous")
    for text in (out, report.section("balance")):
        assert says(text, "training set has 45 samples", "test set 25 samples")
    assert says(report.classed("headline"), 45, "training", 25, "testing")
    assert says(report.text, "25 of 70", "held out", 45, "training") and says(
        report.text, "set by the analyst"
    )
    assert says(report.text, "has not been looked at")
    assert says(redrawn(tmp_path, "split", {"max_deviation": 0.99}).text, "within one sample")
    assert says(redrawn(tmp_path, "split", {"max_deviation": 1.0}).text, "least balanced", "1.0 samples")


@pytest.mark.parametrize(
    ("method", "summary", "methods"),
    [
        ("balanced", "balanced on relapse, er and age", "balancing the margins of relapse, er and age"),
        ("strata", "crossed strata of relapse, er and age", "relapse, er and age (age cut at the median)"),
        ("random", "stratified on relapse alone", "stratified on relapse"),
    ],
)
def test_the_method_of_splitting_is_named(tmp_path, method, summary, methods):
    report, *_ = split(tmp_path, small_cohort(60, 10)[0], "--balance", "er,age", "--method", method)
    assert says(report.section("summary"), summary) and says(report.text, "Two thirds", "rule of thumb")
    assert says(report.section("methods"), "training set (n = 40)", "test set (n = 20)", methods)
    for absent in ("patient", "fixed", "equal size", "split left out", "opaque", "Simulated"):
        assert absent not in report.text


def test_undersampling_and_fixed_sides_are_declared(tmp_path):
    sheet = small_cohort(60, 10)[0]
    (tmp_path / "keep.txt").write_text(f"{sheet.index[0]}\n")
    report, out, _, test = split(tmp_path, sheet, "--per-class", 21, "--keep-test", tmp_path / "keep.txt")
    assert sheet.index[0] in test.index
    assert says(report.text, "14 of 42", 28) and says(report.text, "left out 18 more")
    assert says(out, "Excluded 18 samples")
    assert report.table("excluded")["Samples"].sum() == len(side(tmp_path, "excluded"))
    assert says(report.section("summary"), "fixed beforehand")
    assert says(report.section("methods"), "equal size", 42) and says(
        report.section("methods"), "fixed in advance"
    )


def test_patients_are_counted_and_kept_whole(tmp_path):
    sheet, X = small_cohort(60, 12)
    sheet["patient"] = sheet["relapse"] + (sheet.groupby("relapse").cumcount() // 2).astype(str)
    options = [
        "--group",
        "patient",
        "--train",
        "0.6",
        "--classifier",
        "ccp",
        "--cv-folds",
        2,
        "--cv-repeats",
        1,
    ]
    printed = command("run", *write_inputs(tmp_path, sheet, X), *options, "--out", tmp_path)
    report, (train, test) = Report(tmp_path), (sheet["patient"][side(tmp_path, s)] for s in ("train", "test"))
    assert not set(train) & set(test)
    for text in (printed.out, report.text):
        assert says(text, *(f"{len(s)} samples from {s.nunique()} patients" for s in (train, test)))
    assert says(report.section("summary"), "all on one side")
    assert says(report.section("test"), f"{test.nunique()} patients", "intervals allow")
    for words in ("assigned together", "kept together", "several samples per patient"):
        assert says(report.section("methods"), words)


def test_sealing_says_what_the_analysts_get(whole, study):
    printed, report = command("seal", "--out", study), Report(study)
    for text in (printed.out, report.section("balance")):
        assert says(
            text, f"{len(whole.train)} training samples with their labels", f"{len(whole.test)} test profiles"
        )
    assert says(report.section("methods"), "opaque identifiers", "without labels")


def test_the_plan_is_quoted_from_its_curve(whole):
    plan, curve = record(whole.folder, "plan"), whole.report.table("plan-curve", "Training samples")
    assert plan["verdict"] == "split" and plan["recommended_n_train"] == len(whole.train)
    columns = {"Error rate": "error", "A": "accuracy_variance", "V": "binomial_variance", "B": "squared_bias"}
    for title, key in columns.items():
        assert curve[title].tolist() == rounded(plan["curve"][key], 3 if key == "error" else 5)
    assert curve["MSE"].tolist() == rounded(
        sum(np.array(plan["curve"][key]) for key in [*columns.values()][1:]), 5
    )
    best = curve["MSE"].idxmin()
    for text in (whole.out, whole.report.section("plan")):
        assert says(text, f"optimum is {best} training samples")
        assert says(text, f"Train on {len(whole.train)}", len(whole.test))
        assert says(
            text, "accuracy", f"{plan['full_accuracy']:.2f}", "error", f"{curve['MSE'][best] ** 0.5:.3f}"
        )
    assert says(whole.report.classed("lead"), best, f"{curve['MSE'][best]:.5f}")
    assert says(whole.report.section("plan"), "compound covariate", "40 random splits")
    assert says(whole.report.section("summary"), f"{len(whole.test)} of 90", "held out", len(whole.train))
    assert says(whole.report.section("summary"), "Resampling showed", "least error")


def test_the_plan_says_how_sure_it_is_and_what_the_usual_shares_cost(study):
    best = record(study, "plan")["optimal_n_train"]
    unsure = {
        "near_optimal": [21, 63],
        "monte_carlo/optimal_n_train": [32, 54],
        "recommended_n_train": best + 1,
    }
    report = redrawn(study, "plan", {**unsure, "excess_rmse": {"1/2": 0.0123, "2/3": 0.0004}})
    text = report.section("plan")
    assert says(text, "21 to 63", "nearly as good", "another seed", "32 to 54")
    assert says(text, "half would add 0.012", "two thirds would add under 0.001")
    assert says(text, f"advice is {best + 1} rather than the optimum")
    sure = {
        "near_optimal": [best, best],
        "monte_carlo/optimal_n_train": [best, best],
        "recommended_n_train": best,
    }
    text = redrawn(study, "plan", sure).section("plan")
    assert says(text, "would probably agree") and "nearly as good" not in text and "rather than" not in text
    assert says(redrawn(study, "plan", {"monte_carlo/rmse_se": None}).text, "another seed", "anywhere")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"verdict": "too_small"}, ["too few samples", "two thirds"]),
        ({"verdict": "no_signal"}, ["no signal", "a large test set"]),
        ({"verdict": "no_signal", "variance": "bootstrap"}, ["no signal", "two thirds"]),
        ({"verdict": "no_signal", "variance": "corrected"}, ["no signal", "two thirds"]),
        ({"recommended_n_train": 11}, ["recommends 11 for training"]),
        ({"recommended_n_train": 11}, ["an earlier plan"]),
    ],
)
def test_a_size_that_the_plan_did_not_choose_is_not_credited_to_it(study, changes, words):
    summary = redrawn(study, "plan", changes).section("summary")
    assert says(summary, *words) and "Resampling showed" not in summary


def test_a_simulation_states_its_model(tmp_path):
    blocks = ["--correlation", 0.3, "--block-size", 4, "--positive-share", 0.4]
    printed = command("simulate", "--n-samples", 70, "--effect", 1.5, *MODEL, *blocks, "--out", tmp_path)
    report, result = Report(tmp_path), record(tmp_path, "simulation")
    assert says(report.text, "70 samples", "5 informative genes", "1.5 standard deviations")
    assert says(report.text, "80 genes", "correlation of 0.3", "blocks of 4", "40%")
    assert says(report.text, "12 simulated cohorts") and says(report.section("methods"), "12 cohorts")
    assert says(
        report.text, "exact error", report.table("simulation-curve", "Training samples")["Exact MSE"].idxmin()
    )
    assert report.classed("headline") == result["advice"]
    assert says(printed.out, f"optimum is {result['optimal_label']}")


def test_a_grid_has_a_row_for_each_scenario(tmp_path):
    printed = command("simulate", "--n-samples", "60,100", "--effect", "0.8,2", *MODEL, "--out", tmp_path)
    report, scenarios = Report(tmp_path), record(tmp_path, "simulation")["scenarios"]
    table = report.table("scenarios", "Samples", "Effect")
    for s in scenarios:
        row = table.loc[
            (s["n_samples"], s["effect"]),
            ["Informative", "Recommended", "Accuracy", "Cost of 1/2", "Cost of 2/3"],
        ]
        costs = [s["excess_rmse"][share] for share in ("1/2", "2/3")]
        assert row.tolist() == rounded([5, s["recommended_n_train"], s["full_accuracy"], *costs], 3)
        assert says(printed.out, s["n_samples"], 5, s["recommended_n_train"], f"{s['full_accuracy']:.1%}")
    assert table["Accuracy"][60, 0.8] < table["Accuracy"][60, 2]
    shares = table["Recommended"] / table.index.get_level_values("Samples")
    assert says(
        report.classed("headline"), "4 simulated scenarios", f"{shares.min():.0%} to {shares.max():.0%}"
    )
    assert says(report.text, "80 independent genes", "50%")
