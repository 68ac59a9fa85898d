"""`plan`, `recruit` and `simulate` in a study folder."""

import shutil

import numpy as np
import pytest

import cohortsplit as cs
from cohortsplit.study.stages import plan as plan_stage
from tests.claims.reading import Report, rounded, says
from tests.studies import command, record, refusal, side, small_cohort, write_inputs
from tests.study.test_format_1 import STORED
from tests.support import quick_only

pytestmark = pytest.mark.usefixtures("without_figures")
ONE_MODEL = ["--cv-folds", 2, "--cv-repeats", 1, "--classifier"]


@pytest.fixture
def inputs(tmp_path):
    return write_inputs(tmp_path / "data", *small_cohort(90, 60))


def test_a_plan_is_for_the_metric_asked_and_states_the_price(tmp_path, inputs):
    printed = command("plan", *inputs, "--metric", "auc", "--out", tmp_path)
    plan = record(tmp_path, "plan")
    assert (plan["metric"], plan["variance"], plan["legend"]) == ("auc", "stability", ["no", "yes"])
    auc, accuracy = (plan["performance"][key]["expected"] for key in ("auc", "accuracy"))
    for text in (printed.out, Report(tmp_path).section("plan")):
        assert says(text, "AUC near", *(f"{auc[name]:.2f}" for name in ("estimate", "low", "high")))
        assert says(text, f"accuracy should be near {accuracy['estimate']:.2f}")
        assert says(text, f"{plan['rmse']:.3f}", "cross-validation", f"{plan['cv_rmse']:.3f}")
    assert "--metric was auc" in refusal("plan", "--metric", "accuracy", "--out", tmp_path)
    assert "no metric 'c_index'" in refusal("plan", "--metric", "c_index", "--force", "--out", tmp_path)


@pytest.mark.usefixtures("with_figures")
def test_recruit_stores_and_shows_what_the_function_gives(tmp_path, inputs):
    printed = command("recruit", *inputs, "--sizes", "200,400", "--half-width", 0.08, "--out", tmp_path)
    stored, report = record(tmp_path, "recruit"), Report(tmp_path)
    cohort = cs.read_cohort(inputs[1], inputs[3], outcome="relapse", positive="yes")
    direct = cs.plan_recruitment(
        cohort.X, cohort.y, classifier="blend", sizes=[200, 400], half_width=0.08
    ).to_dict()
    for key in ("curve", "n_train", "n_test", "n_total", "verdict"):
        assert stored[key] == direct[key]
    assert report.classed("headline").startswith(stored["verdict"])
    assert says(printed.out, f"Recruit {stored['n_total']}")
    assert stored["paragraph"] in report.section("recruit")
    assert says(report.section("recruit"), f"{stored['n_test']} test", f"yes: {stored['n_events']}")
    table = report.table("recruit-forecast", "Training samples")
    assert table["From"].to_dict() == rounded(dict(zip([200, 400], direct["curve"]["low"], strict=True)))
    assert cs.Study(tmp_path).recruit() == stored


def test_a_pilot_of_noise_says_that_it_cannot_tell(tmp_path):
    printed = command("recruit", *write_inputs(tmp_path, *small_cohort(effect=0)), "--out", tmp_path)
    assert printed.out.count("this pilot cannot tell") + printed.err.count("this pilot cannot tell") == 1
    assert "this pilot cannot tell" in Report(tmp_path).classed("headline")
    assert record(tmp_path, "recruit")["n_total"] is None


def test_recruiting_after_the_split_is_a_look(tmp_path, inputs):
    command("split", *inputs, "--out", tmp_path)
    command("recruit", "--out", tmp_path)
    assert says(Report(tmp_path).text, "recruitment", "after the split")


@pytest.mark.parametrize(("n_train", "n_test"), quick_only([(84, 0), (0, 70), (82, 8)], 2))
def test_keep_lists_outrank_the_plan(tmp_path, inputs, n_train, n_test):
    ids, lists = list(small_cohort(90, 60)[0].index), []
    for option, kept in (("--keep-train", ids[:n_train]), ("--keep-test", ids[90 - n_test :])):
        if kept:
            (tmp_path / option[2:]).write_text("\n".join(kept))
            lists += [option, tmp_path / option[2:]]
    command("run", *inputs, *lists, *ONE_MODEL, "ccp", "--out", tmp_path)
    assert side(tmp_path, "train") == ids[: n_train or 90 - n_test]
    planned, report = record(tmp_path, "plan")["recommended_n_train"], Report(tmp_path)
    assert says(report.section("summary"), f"recommends {planned}")
    assert says(report.section("plan"), f"split itself trains on {n_train or 90 - n_test}")


def test_the_plan_says_why_the_headline_is_another_figure(tmp_path, inputs):
    command("run", *inputs, *ONE_MODEL, "nsc", "--plan-classifier", "ccp", "--out", tmp_path)
    auc = record(tmp_path, "score")["classifiers"]["nsc"]["auc"]["estimate"]
    text = Report(tmp_path).section("plan")
    assert says(text, "study’s result", f"AUC {auc:.2f}", "another model", "nsc")
    assert "split itself" not in text


@pytest.mark.parametrize(
    ("options", "model", "caveat"),
    quick_only(
        [
            (["blend,ccp"], "blend", "for a quicker form of blend."),
            (["blend,ccp", "--primary", "ccp"], "ccp", None),
            (["ccp,nsc"], "ccp", "for ccp, since the primary model is chosen later"),
            (["ccp", "--max-genes", 3], "blend", "since planning for ccp is slow"),
            (["enet"], "blend", "a quicker form of blend, since planning for enet is slow"),
        ],
        0,
        3,
    ),
)
def test_run_plans_for_its_primary_or_says_what_stood_in(tmp_path, options, model, caveat):
    inputs = write_inputs(tmp_path / "data", *small_cohort(70, 20, effect=1.2))
    printed = command("run", *inputs, "--n-splits", 10, *ONE_MODEL, *options, "--out", tmp_path)
    plan = record(tmp_path, "plan")
    assert (plan["model"], plan["metric"], plan["verdict"]) == (model, "auc", "split")
    for text in (printed.out, Report(tmp_path).section("summary"), Report(tmp_path).section("plan")):
        assert says(text, caveat) if caveat else "figures are for " not in text


def test_the_papers_method_has_the_papers_classifier_and_metric(tmp_path, inputs):
    command("plan", *inputs, "--variance", "bootstrap", "--n-splits", 10, "--out", tmp_path)
    plan = record(tmp_path, "plan")
    assert (plan["model"], plan["metric"], plan["in_place_of"]) == ("ccp", "accuracy", None)


@pytest.mark.extended
def test_a_plan_outlasts_a_later_choice_of_models_and_is_repeated_as_it_was_made(tmp_path, inputs):
    first, second = tmp_path / "first", tmp_path / "second"
    command("plan", *inputs, "--n-splits", 10, "--out", first)
    plan = record(first, "plan")
    command("run", *ONE_MODEL, "ccp", "--out", first)
    assert record(first, "plan") == plan
    assert says(Report(first).section("plan"), "another model", "ccp")
    command("run", "--config", first / "study.toml", "--out", second)
    assert record(second, "plan")["curve"] == plan["curve"]


def test_a_simulation_prints_the_auc_and_its_width(tmp_path):
    model = ["--n-samples", 100, "--informative", 5, "--effect", 1, "--n-genes", 80, "--n-replicates", 12]
    printed, stored = command("simulate", *model, "--out", tmp_path), record(tmp_path, "simulation")
    figures = f"{stored['expected_auc']['estimate']:.2f}", f"{stored['auc_interval_width']:.2f} wide"
    assert says(printed.out, "AUC", *figures) and says(Report(tmp_path).text, "AUC", *figures)


def several_classes(sheet, X):
    sheet["type"] = np.where(sheet["relapse"] == "yes", "C", np.where(X.iloc[:, -1].rank() > 45, "A", "B"))
    return ["--outcome", "type", "--classes", "C,A,B"], "balanced_accuracy", sheet["type"]


def survival(sheet, X):
    sheet["years"] = np.where(sheet["relapse"] == "yes", 1, 3) + sheet["age"] / 100
    strata = sheet["relapse"].map({"yes": "event", "no": "censored"})
    return ["--outcome", "relapse", "--positive", "yes", "--time", "years"], "c_index", strata


@pytest.mark.usefixtures("with_figures")
@pytest.mark.parametrize("declare", quick_only([several_classes, survival], 1))
def test_every_kind_of_outcome_is_planned_for_its_headline(tmp_path, declare):
    sheet, X = small_cohort(90, 30, effect=1.5)
    outcome, metric, strata = declare(sheet, X)
    files = write_inputs(tmp_path, sheet, X)[:4]
    command("recruit", *files, *outcome, "--out", tmp_path)
    command("plan", "--n-splits", 10, "--out", tmp_path)
    command("split", "--out", tmp_path)
    plan, recruit = record(tmp_path, "plan"), record(tmp_path, "recruit")
    assert (plan["metric"], recruit["metric"], plan["verdict"]) == (metric, metric, "split")
    assert [plan["legend"][code] for code in plan["scaling"]["label"]] == strata.tolist()
    held_out = strata[side(tmp_path, "test")].value_counts().to_dict()
    assert plan["test_counts"] == pytest.approx(held_out, abs=1)
    assert says(Report(tmp_path).section("summary"), "Resampling showed", recruit["noun"])
    assert "two classes alone" in refusal("plan", "--variance", "bootstrap", "--force", "--out", tmp_path)


def test_a_stored_plan_is_described_by_the_estimator_that_made_it(tmp_path):
    shutil.copytree(STORED, tmp_path / "study")
    cs.Study(tmp_path / "study").report()
    methods = Report(tmp_path / "study").section("methods")
    assert says(methods, "a corrected estimator") and "stability of the fitted models" not in methods


def test_a_plan_gets_the_gaps_and_imputes_them_within_its_splits(tmp_path, monkeypatch):
    sheet, X = small_cohort(60, 30)
    X.iloc[::7, 3], given, plan_split = np.nan, {}, plan_stage.plan_split
    monkeypatch.setattr(plan_stage, "plan_split", lambda **own: given.update(own) or plan_split(**own))
    command(
        "plan",
        *write_inputs(tmp_path / "data", sheet, X),
        "--impute",
        "--n-splits",
        4,
        "--out",
        tmp_path / "s",
    )
    assert given["X"].isna().sum().sum() == 9 and given["preprocess"].learns
    assert record(tmp_path / "s", "plan")["verdict"] == "split"
