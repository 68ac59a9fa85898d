"""Whole studies with `--competing`."""

import shlex
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import cohortsplit as cs
from tests.claims.reading import Report, says
from tests.studies import command, files, predictions, record, refusal, side, survival_cohort, table
from tests.support import quick_only

pytestmark = pytest.mark.usefixtures("without_figures", "with_few_resamples")
QUICK = ["--classifier", "ccp", "--cv-folds", 3, "--cv-repeats", 1]
EVENT = ["--positive", 1, "--time", "months", "--horizon", 60]
BY_LEVEL = ["--outcome", "status", *EVENT, "--competing", 2]
BY_COLUMN = ["--outcome", "dss", *EVENT, "--competing", "os=1"]


def cohort(n_samples=200, seed=0, **signal):
    """Other causes take the old. ``status`` tells the causes apart, and so do ``dss`` and ``os``."""
    sheet, X = survival_cohort(n_samples, 12, seed=seed, **signal)
    other = 70 * np.random.default_rng(seed + 9).exponential(np.exp((60 - sheet["age"]) / 10))
    status = np.where(other < sheet["months"], 2, sheet.pop("dead") - 1)
    months = np.minimum(sheet["months"], other).round(2)
    sheet = sheet.assign(status=status, dss=(status == 1) * 1, os=(status > 0) * 1, months=months)
    return [frame.rename(lambda name: f"s{seed}{name}") for frame in (sheet, X)]


def aalen_johansen(sheet, horizon=60):
    free, risk = 1.0, 0.0
    for time in np.unique(sheet["months"][sheet["months"] <= horizon]):
        now, at_risk = sheet["status"][sheet["months"] == time], (sheet["months"] >= time).sum()
        risk, free = risk + free * (now == 1).sum() / at_risk, free * (1 - (now > 0).sum() / at_risk)
    return risk


@pytest.fixture(scope="module")
def whole(tmp_path_factory, without_figures):
    folder, (sheet, X) = tmp_path_factory.mktemp("causes"), cohort()
    options = [*files(folder, sheet, X), "--train", "1/2", "--clinical", "age", *QUICK]
    for name, outcome in (("level", BY_LEVEL), ("column", BY_COLUMN)):
        command("run", *options, *outcome, "--out", folder / name)
    return SimpleNamespace(folder=folder, out=folder / "level", sheet=sheet, X=X, options=options)


@pytest.fixture(params=quick_only(["level", "column"], 1))
def study(whole, tmp_path, request):
    return shutil.copytree(whole.folder, tmp_path / "copy") / request.param


def read(tmp_path, sheet, **options):
    sheet.to_csv(tmp_path / "sheet.csv")
    return cs.read_cohort(tmp_path / "sheet.csv", **{"positive": "1", "time": "months"} | options)


def said(cohort):
    return {notice.code: notice.message for notice in (*cohort.warnings, *cohort.notes)}


def test_both_forms_read_one_outcome(whole, tmp_path):
    by_level = read(tmp_path, whole.sheet, outcome="status", competing=2)
    by_column = read(tmp_path, whole.sheet, outcome="dss", competing=" OS = 1.0")

    assert by_level.y["competing"].tolist() == (whole.sheet["status"] == 2).tolist()
    pd.testing.assert_frame_equal(by_level.y, by_column.y)
    assert not said(by_level) | said(by_column)


def test_the_split_balances_each_cause_and_its_times(whole):
    train, test = (whole.sheet.loc[side(whole.out, name)].groupby("status") for name in ("train", "test"))
    assert (train.size() - test.size()).abs().max() <= 1
    assert ((train["months"].mean() - test["months"].mean()).abs() < train["months"].std() / 10).all()


def test_observed_risks_are_aalen_johansens_and_every_model_is_near_them(whole):
    rows, score = predictions(whole.out, "ccp"), record(whole.out, "score")
    test, report = whole.sheet.loc[rows.index], Report(whole.out)
    observed, lead = aalen_johansen(test), score["classifiers"]["ccp"]

    assert lead["observed_expected"]["estimate"] == pytest.approx(observed / rows["probability"].mean())
    assert report.table("risk-groups", "Risk group").loc["high", "Event by 60 months"] == pytest.approx(
        aalen_johansen(test[rows["predicted"] == "high"]),
        abs=0.0051,  # The table is rounded.
    )
    for model in (lead, score["clinical"]["test"], score["added_value"]["test"]):
        assert model["expected_risk"] == pytest.approx(observed, abs=0.05)
    assert says(report.section("test"), "subdistribution hazard ratio", "Gray’s test")
    assert "A Fine-Gray regression on age" in report.section("summary") + report.section("test")
    assert "Aalen-Johansen curves" in report.section("summary")
    assert not any(words in report.section("test") for words in ("Kaplan", "log-rank", "as censoring"))


def test_the_patients_table_counts_each_cause(whole, study):
    rows = Report(study).table("characteristics")
    counts = rows[rows["Variable"].isin(["status", "dss"])].iloc[:, -1].str.split().str[0].astype(int)
    assert sorted(counts) == sorted(whole.sheet.loc[side(study, "test"), "status"].value_counts())


@pytest.mark.extended
def test_the_caveat_stands_only_where_other_causes_may_be_censored(whole, tmp_path):
    for outcome, applies in ((["dss"], True), (["status", "--negative", "rest"], True), (["os"], False)):
        out = tmp_path / outcome[0]
        command("train", *whole.options[:4], *QUICK, *EVENT, "--outcome", *outcome, "--out", out)
        assert ("treated as censoring" in Report(out).section("methods")) == applies


@pytest.mark.extended
def test_without_a_competing_event_a_study_is_plain_survivals(whole, tmp_path):
    for name, more in (("plain", []), ("declared", ["--competing", "dss=1"])):
        command("run", *whole.options, "--outcome", "os", *EVENT, *more, "--out", tmp_path / name)
    for name in ("split.csv", "predictions.csv", "report_files/test.csv", "report_files/risk-groups.csv"):
        assert (tmp_path / "plain" / name).read_bytes() == (tmp_path / "declared" / name).read_bytes()


def test_a_third_status_is_a_stop_that_never_offers_to_drop(whole, tmp_path):
    options = ["split", *whole.options[:2], "--outcome", "status", *EVENT, "--out", tmp_path]
    message = refusal(*options)

    assert all(words in message for words in ("--competing 2.", "--negative rest", "[levels_pooled]"))
    assert not any(word in message for word in ("leave", "drop", "exclude"))
    assert "[levels_left_out]" in refusal(*options, "--negative", 0)
    command(*options, "--negative", "0,2")
    assert "excluded" not in set(table(tmp_path / "split.csv")["set"])


@pytest.mark.extended
def test_another_cohort_inherits_the_competing_events(study, tmp_path):
    sheet, X = cohort(150, seed=4)
    options = ["--name", "oslo", *files(tmp_path / "oslo", sheet, X), "--out", study]
    assert "[no_competing_events]" in refusal("validate", *options, "--competing", "", "--negative", "rest")
    command("validate", *options)
    lead = record(study, "validation/oslo/score")["classifiers"]["ccp"]
    assert lead["observed_risk"]["estimate"] == pytest.approx(aalen_johansen(sheet))


def test_adapted_models_give_the_new_labs_incidence(whole, tmp_path):
    study, (sheet, X) = whole.folder / "column", cohort(120, seed=5)
    sheet["months"] = (
        sheet["months"]
        .where(sheet["status"] != 2, sheet["months"] / 4)
        .where(sheet["status"] != 1, sheet["months"] * 1.5)
    )
    command("adapt", "--models", study / "models", *files(tmp_path, sheet, X + 2), "--out", tmp_path / "lab")
    risks = cs.load_model(tmp_path / "lab/models/ccp").predict_proba(X + 2)[:, 1]
    assert np.mean(risks) == pytest.approx(aalen_johansen(sheet), abs=0.02)


@pytest.mark.extended
def test_a_model_that_censored_other_causes_is_recalibrated_to_the_incidence(whole, tmp_path):
    sheet, X = cohort(120, seed=5)
    command("train", *whole.options[:4], *QUICK, *EVENT, "--outcome", "dss", "--out", tmp_path / "plain")
    options = [*files(tmp_path, sheet, X), "--competing", "os=1", "--out", tmp_path / "lab"]
    command("adapt", "--models", tmp_path / "plain/models", *options)
    model = cs.load_model(tmp_path / "lab/models/ccp")

    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(aalen_johansen(sheet), abs=0.02)
    assert "cumulative incidence" in model.kind.description


@pytest.mark.extended
def test_analysts_train_the_same_model_from_the_hand_off(study, monkeypatch):
    command("seal", "--out", study)
    monkeypatch.chdir(study / "handoff")
    readme = (study / "handoff/README.md").read_text()
    train, predict = (shlex.split(line)[1:] for line in readme.splitlines() if line.startswith("cohortsplit"))
    command(*train)
    command(*predict)
    before = record(study, "score")["classifiers"]["ccp"]
    command("score", "--predictions", "analysis/predictions.csv", "--force", "--out", study)
    assert record(study, "score")["classifiers"]["ccp"]["brier"] == pytest.approx(before["brier"])


@pytest.mark.parametrize(("outcome", "competing"), [("cause", "2,3"), ("dss", "cause=2,3")])
def test_several_causes_are_named_again_by_a_saved_model(whole, tmp_path, outcome, competing):
    sheet = whole.sheet.assign(
        cause=whole.sheet["status"].mask(lambda s: (s == 2) & (whole.sheet["er"] == "pos"), 3)
    )
    first = read(tmp_path, sheet, outcome=outcome, competing=competing)
    again = read(tmp_path, sheet, outcome=outcome, competing=first.kind.declaration(outcome).competing)
    assert again.y["competing"].tolist() == (sheet["status"] == 2).tolist()


@pytest.mark.extended
def test_a_lab_that_records_no_other_causes_is_told_how_to_go_on(whole, tmp_path):
    sheet, X = cohort(60, seed=5)
    options = ["adapt", "--models", whole.folder / "column/models", "--out", tmp_path / "lab"]
    options += files(tmp_path, sheet[["dss", "months"]], X)
    assert "give --competing none" in refusal(*options)
    assert "[no_competing_events]" in refusal(*options, "--competing", "none")
    command(*options, "--competing", "none", "--accept", "no_competing_events")


@pytest.mark.parametrize("has_column", [True, False])
def test_a_joined_cohort_that_censors_other_causes_is_a_stop(whole, tmp_path, has_column):
    sheet, X = cohort(60, seed=5)
    theirs = files(tmp_path, sheet if has_column else sheet[["dss", "months"]], X)
    both = [
        f"--cohort={name}={one[1]},{one[3]}" for name, one in (("leeds", whole.options), ("oslo", theirs))
    ]
    outcome = command("check", *both, *BY_COLUMN, "--out", tmp_path / "joined")
    assert says(outcome.err, "Stop", "In oslo", "none") != has_column


def test_python_balances_a_status_of_three_levels(whole):
    split = cs.balanced_split(whole.sheet, outcome="status", time="months", train_size="1/2")
    assert split.max_deviation < 1


def test_the_competing_column_is_no_predictor(whole, tmp_path):
    options = [*whole.options[:4], *BY_COLUMN, "--clinical", "age,os", "--out", tmp_path]
    assert "names the outcome itself" in refusal("train", *options)


@pytest.mark.extended
def test_batches_and_recruiting(whole, tmp_path):
    command("run", *whole.options, *BY_LEVEL, "--batch", "er", "--out", tmp_path / "within")
    command("recruit", *whole.options[:4], *BY_LEVEL, "--classifier", "ccp", "--out", tmp_path / "grant")
    lead = record(tmp_path / "within", "score")["classifiers"]["ccp"]
    assert lead["log_rank_p"] != lead["pooled"]["log_rank_p"]
    assert "subdistribution hazard ratio, stratified on" in Report(tmp_path / "within").section("test")


@pytest.mark.parametrize(
    ("change", "options", "code"),
    [
        ({}, {"outcome": "status", "competing": "0"}, "censoring_as_event"),
        ({}, {"outcome": "dss", "competing": "os=0"}, "censoring_as_event"),
        ({}, {"outcome": "dss", "competing": "2"}, "no_competing_events"),
        ({}, {"outcome": "dss"}, "competing_censored"),
        ({}, {"outcome": "status", "competing": "os=1"}, None),
        ({"os_months": lambda s: s["months"] + 30}, {"outcome": "dss"}, None),
        (
            {"os_months": lambda s: s["months"] + 30},
            {"outcome": "dss", "competing": "os=1"},
            "times_disagree",
        ),
        (
            {"os": lambda s: s["os"].replace(0, None)},
            {"outcome": "dss", "competing": "os=1"},
            "competing_unknown",
        ),
        (
            {"months": lambda s: s["months"].mask(s["status"] == 2)},
            {"outcome": "status", "competing": 2},
            "times_missing",
        ),
        (
            {"status": lambda s: s["status"].mask(s["age"] > 75, 3)},
            {"outcome": "status", "competing": 2},
            "levels_pooled",
        ),
        (
            {"status": lambda s: s["status"].mask(s["age"] > 75, 3)},
            {"outcome": "status", "competing": [2, 3]},
            None,
        ),
    ],
)
def test_a_doubtful_declaration_is_said(whole, tmp_path, change, options, code):
    assert list(said(read(tmp_path, whole.sheet.assign(**change), **options))) == ([code] if code else [])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"outcome": "status", "competing": "3"}, "Its levels are: '0', '1', '2'"),
        ({"outcome": "dss", "competing": "os=dead"}, "no sample has that for 'os'"),
        ({"outcome": "dss", "competing": "vital=1"}, "no such column"),
        ({"outcome": "dss", "competing": "os="}, "as os=1"),
        ({"outcome": "status", "competing": "2", "negative": "0,2"}, "--competing and --negative are both"),
    ],
)
def test_a_wrong_declaration_is_refused(whole, tmp_path, options, words):
    with pytest.raises(cs.InputError, match=words):
        read(tmp_path, whole.sheet, **options)
