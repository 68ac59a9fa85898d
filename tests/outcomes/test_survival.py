import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator

import cohortsplit as cs
from tests.claims.reading import Report, limits, redrawn, rounded, says
from tests.studies import (
    DEATHS,
    codes,
    command,
    files,
    predictions,
    record,
    refusal,
    side,
    snapshot,
    survival_cohort,
    table,
)
from tests.support import quick_only

pytestmark = pytest.mark.usefixtures("without_figures")
FOLDS = ["--cv-folds", 3, "--cv-repeats", 1]
MODELS = ["blend", "ccp", "superpc", "enet"]


def concordance(sheet, risk):
    time, event, risk = sheet["months"].to_numpy(), sheet["dead"].to_numpy() == 2, np.asarray(risk)
    pairs = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    return ((np.sign(risk[:, None] - risk) + 1) / 2)[pairs].mean()


def risk_by(sheet, horizon):
    return stats.ecdf(stats.CensoredData.right_censored(sheet["months"], sheet["dead"] == 1)).cdf.evaluate(
        horizon
    )


@pytest.fixture(scope="module")
def whole(tmp_path_factory, without_figures):
    out, (sheet, X) = tmp_path_factory.mktemp("deaths") / "study", survival_cohort(150)
    options = ["--train", "1/2", "--primary", "enet", "--clinical", "er,age", *FOLDS]
    printed = command("run", *files(out / "inputs", sheet, X), *DEATHS, *options, "--out", out).out
    rows, lead = predictions(out, "enet"), record(out, "score")["classifiers"]["enet"]
    return SimpleNamespace(
        out=out,
        sheet=sheet,
        X=X,
        rows=rows,
        test=sheet.loc[rows.index],
        lead=lead,
        report=Report(out),
        printed=printed,
    )


@pytest.fixture
def study(whole, tmp_path):
    return shutil.copytree(whole.out, tmp_path / "study")


@pytest.fixture
def other():
    return [frame.rename(lambda name: f"o{name}") for frame in survival_cohort(80, seed=4)]


def test_the_files_have_the_documented_shape(whole):
    columns = ["sample_id", "classifier", "risk_score", "probability", "predicted", "primary"]
    trained = record(whole.out, "train")["classifiers"]

    assert list(table(whole.out / "predictions.csv")) == columns
    assert list(trained) == MODELS
    assert {"c_index", "uno_c", "auc", "brier"} <= trained["ccp"]["cv"].keys()
    assert {"calibration_slope", "observed_expected", "hazard_ratio"} <= whole.lead.keys()
    assert says(whole.printed, "events by 60 months")


def test_check_gives_the_events_and_the_reverse_kaplan_meier_median(whole):
    sheet = whole.sheet
    reverse = stats.ecdf(stats.CensoredData.right_censored(sheet["months"], sheet["dead"] == 2)).sf
    median, n_events = reverse.quantiles[reverse.probabilities <= 0.5][0], (sheet["dead"] == 2).sum()

    assert says(whole.printed, f"{n_events} events")
    assert says(whole.report.section("cohort"), "median follow-up", f"{median:g} months")
    assert codes(record(whole.out, "check")) == []


def test_the_summary_tells_what_the_predictions_show(whole):
    c, summary = concordance(whole.test, whole.rows["risk_score"]), whole.report.section("summary")
    high, low = (risk_by(whole.test[whole.rows["predicted"] == group], 60) for group in ("high", "low"))

    assert whole.lead["c_index"]["estimate"] == pytest.approx(c)
    assert whole.lead["hazard_ratio"]["low"] > 1
    assert says(summary, "75 held-out samples", "ranked patients by risk", "C-index", f"{c:.2f}")
    assert says(summary, "By 60 months", f"{high:.0%}", "high-risk", f"{low:.0%}", "low-risk")
    assert "Chance could explain that difference" not in summary
    assert whole.report.table("risk-groups", "Risk group").loc["high", "Event by 60 months"] == rounded(high)
    assert whole.lead["observed_expected"]["estimate"] == pytest.approx(
        risk_by(whole.test, 60) / whole.rows["probability"].mean()
    )
    assert "ompeting" not in whole.report.section("methods")  # Nothing competes with death.


@pytest.mark.parametrize(
    ("changes", "section", "words"),
    [
        ({"c_index": limits(0.62, 0.54, 0.7), "p_value": 0.01}, "summary", "only weakly"),
        ({"c_index": limits(0.58, 0.48, 0.7), "p_value": 0.1}, "summary", "not shown to beat chance"),
        ({"log_rank_p": 0.2}, "summary", "Chance could explain that difference"),
        ({"expected_risk": 0.9, "observed_expected": limits(0.5, 0.4, 0.6)}, "summary", "risks are too high"),
        ({"expected_risk": 0.1, "observed_expected": limits(4, 3, 5)}, "summary", "risks are too low"),
        ({"proportional_hazards_p": 0.01}, "test", "Its effect changes over time"),
        ({"proportional_hazards_p": 0.3}, "test", "Its effect was not shown to change"),
    ],
)
def test_a_weak_result_reads_as_weak(study, changes, section, words):
    report = redrawn(study, "score", {f"classifiers/enet/{key}": value for key, value in changes.items()})
    assert words in report.section(section)


@pytest.mark.parametrize("name", MODELS)
def test_the_signature_gives_the_risk_score(whole, name):
    weights = pd.read_csv(whole.out / "models" / name / "signature.csv", index_col="term")["weight"]
    rows = predictions(whole.out, name)
    values = whole.X.loc[rows.index].assign(**{"(intercept)": 1.0})[weights.index]

    np.testing.assert_allclose(values @ weights, rows["risk_score"], atol=1e-9)
    assert weights.index[0] < "g0005"
    assert record(whole.out, "train")["classifiers"][name]["directions"][0] == "up"


def test_the_reports_formula_gives_the_risk_and_the_group(whole):
    constants = record(whole.out, "train")["formula"]["constants"]
    free, slope, cut = (constants[key] for key in ("baseline_survival", "slope", "cut"))

    np.testing.assert_allclose(
        1 - free ** np.exp(slope * whole.rows["risk_score"]), whole.rows["probability"]
    )
    assert ((whole.rows["risk_score"] > cut) == (whole.rows["predicted"] == "high")).all()

    final = record(whole.out, "final-models")["formula"]["constants"]
    free, slope, cut = (final[key] for key in ("baseline_survival", "slope", "cut"))
    assert says(whole.report.section("signature"), f"1 − {free:.6g}", f"exp({slope:.6g}", f"above {cut:.5g}")


def test_a_saved_model_scores_one_patient(whole):
    model, row = cs.load_model(whole.out / "models"), whole.rows.iloc[2]
    patient = whole.X.loc[row.name, model.genes]
    assert [model.predict(patient)[0], model.predict_proba(patient)[0, 1]] == [
        row["risk_score"],
        row["probability"],
    ]


def test_test_outcomes_change_no_model_and_no_prediction(whole, tmp_path):
    sheet, test = whole.sheet.copy(), whole.test.index
    sheet.loc[test, ["dead", "months"]] = np.column_stack(
        [3 - whole.test["dead"], 900 - whole.test["months"]]
    )
    options = ["--split", whole.out / "split.csv", "--primary", "enet", "--clinical", "er,age", *FOLDS]
    command("train", *files(tmp_path / "in", sheet, whole.X), *DEATHS, *options, "--out", tmp_path)
    command("predict", "--out", tmp_path)

    assert snapshot(tmp_path / "models") == snapshot(whole.out / "models")
    assert (tmp_path / "predictions.csv").read_bytes() == (whole.out / "predictions.csv").read_bytes()


def test_the_hand_off_holds_no_test_time(study, whole):
    command("seal", "--out", study)
    readme = (study / "handoff" / "README.md").read_text()

    assert list(table(study / "handoff" / "train_samples.csv")["sample_id"]) == side(study, "train")
    assert list(table(study / "handoff" / "test_expression.csv.gz")) == ["sample_id", *whole.X]
    assert "--positive 2 --time months --horizon 60.0" in readme


def test_another_programs_bare_scores_are_scored(study, whole, tmp_path):
    risk = (1000 * whole.X.loc[whole.test.index, "g0001"]).rename("risk_score")
    risk.to_csv(tmp_path / "theirs.csv")
    command("score", "--predictions", tmp_path / "theirs.csv", "--primary", "", "--out", study)

    result = record(study, "score")
    assert result["classifiers"]["theirs"]["c_index"]["estimate"] == pytest.approx(
        concordance(whole.test, risk)
    )
    assert result["classifiers"]["theirs"]["hazard_ratio"]["estimate"] is None
    assert result["added_value"]["p_value"] < 0.01
    assert "equal weight" in Report(study).section("test")
    assert "held-out" not in Report(study).classed("headline")


@pytest.mark.extended
@pytest.mark.parametrize(
    ("column", "factor"), quick_only([("months", 365.25 / 12), ("years", 1 / 12), ("time", 1 / 12)], 0)
)
def test_another_unit_of_time_is_caught_and_converted(study, other, tmp_path, column, factor):
    sheet, X = other
    command("validate", "--name", "same", *files(tmp_path / "a", sheet, X), "--out", study)
    converted = sheet.drop(columns="months").assign(**{column: sheet["months"] * factor})
    asked = [
        "validate",
        "--name",
        "b",
        *files(tmp_path / "b", converted, X),
        "--time",
        column,
        "--out",
        study,
    ]
    units = "days:months" if factor > 1 else "years:months"

    assert f"--convert-time {units}" in refusal(*asked)
    command(*asked, "--convert-time", units)
    same, second = (
        record(study / "validation" / name, "score")["classifiers"]["enet"] for name in ("same", "b")
    )
    assert second["brier"] == pytest.approx(same["brier"])


@pytest.mark.extended
def test_a_validation_may_take_another_horizon(study, other, tmp_path):
    asked = ["validate", *files(tmp_path, *other), "--accept", "cohort_shifted", "--out", study]
    command(*asked, "--name", "usual")
    command(*asked, "--name", "early", "--horizon", 24)
    usual, early = (predictions(study / "validation" / name, "enet") for name in ("usual", "early"))

    assert (early["probability"] < usual["probability"]).all()
    assert record(study / "validation" / "early", "score")["classifiers"]["enet"]["horizon"] == 24
    assert "no training patient was followed past" in refusal(*asked, "--name", "late", "--horizon", 500)


@pytest.mark.extended
def test_another_horizon_moves_no_locked_group_and_keeps_the_combined_model_calibrated(
    study, other, tmp_path
):
    command("train", "--cutoff", "sensitivity=0.9", "--classifier", "enet", "--force", "--out", study)
    for name, horizon in (("usual", ""), ("early", 20)):
        command(
            "validate",
            *files(tmp_path, *other),
            "--name",
            name,
            "--horizon",
            horizon,
            "--align",
            "genes",
            "--out",
            study,
        )
    usual, early = (predictions(study / "validation" / name, "enet") for name in ("usual", "early"))
    result = record(study / "validation" / "early", "score")

    assert usual["predicted"].equals(early["predicted"])
    assert result["added_value"]["test"]["expected_risk"] == pytest.approx(
        early["probability"].mean(), rel=0.2
    )


def test_a_remembered_time_is_not_given_to_another_outcome(study):
    asked = ["check", "--outcome", "er", "--positive", "pos", "--force", "--out", study]
    assert refusal(*asked).endswith("If not, give --time ''.")
    command(*asked, "--time", "")
    assert "another cohort's sheet" in refusal(
        "score", "--outcome", "dead", "--positive", 2, "--time", "months", "--convert-time", 2, "--out", study
    )


def test_a_refit_keeps_the_scored_horizon(study):
    command("train", "--all-samples", "--out", study)
    assert "by 60 months, fitted on 150 samples" in repr(cs.load_model(study / "final-models"))


@pytest.mark.extended
def test_sites_shuffles_and_a_cut_off(tmp_path):
    sheet, X = survival_cohort(150)
    inputs = files(tmp_path / "in", sheet.assign(site=np.resize(list("abc"), 150)), X)
    options = ["--site", "site", "--permutations", 19, "--cutoff", "sensitivity=0.9", "--classifier", "ccp"]
    command("run", *inputs, *DEATHS, *options, *FOLDS, "--train", "2/3", "--out", tmp_path)

    trained, rows = record(tmp_path, "train"), predictions(tmp_path, "ccp")
    model = trained["classifiers"]["ccp"]
    assert list(model["sites"]) == list("abc")
    assert model["sites_pooled"]["c_index"]["estimate"] > 0.65
    assert trained["permutation"]["p_value"] == 0.05
    assert np.mean(trained["permutation"]["null"]) == pytest.approx(0.5, abs=0.04)
    assert ((rows["probability"] > model["cutoff"]) == (rows["predicted"] == "high")).all()
    assert record(tmp_path, "score")["classifiers"]["ccp"]["sensitivity"]["estimate"] > 0.75


def read(tmp_path, times, **options):
    lines = [f"s{i};{'dead' if i % 2 else 'alive'};{time}" for i, time in enumerate(times)]
    (tmp_path / "s.csv").write_text("\n".join(["id;status;t", *lines]))
    return cs.read_cohort(
        tmp_path / "s.csv", **{"outcome": "status", "positive": "dead", "time": "t"} | options
    )


def test_a_time_of_zero_is_kept_and_a_missing_one_excluded(tmp_path):
    cohort = read(tmp_path, ["0", "2,5", "", "NA", "not reported", "7"])
    assert cohort.y.to_dict("list") == {"event": [False, True, True], "time": [0, 2.5, 7]}
    assert cohort.excluded == dict.fromkeys(["s2", "s3", "s4"], "no value for 't'")
    assert "few_events" in [warning.code for warning in cs.check_cohort(cohort).warnings]


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (["1", "-2", "3"], {}, "negative for 1 sample: s1 ('-2')"),
        (["1", "2", "36+"], {}, "not a number for 1 sample: s2 ('36+')"),
        (["1", "inf", "3"], {}, "not a number for 1 sample: s1"),
        (["2019-03-01", "2020-11-30", "2021-01-05"], {}, "holds dates.\nAdd a column of the time from"),
        (["1", "2", "3"], {"positive": None}, "The event is never guessed"),
    ],
)
def test_a_bad_time_is_refused_by_sample(tmp_path, times, options, message):
    with pytest.raises(cs.InputError) as error:
        read(tmp_path, times, **options)
    assert message in str(error.value)


@pytest.mark.parametrize(("outcome", "positive", "warned"), [("dead", "2", True), ("er", "pos", False)])
def test_an_event_taken_as_two_classes_is_warned_of(tmp_path, outcome, positive, warned):
    survival_cohort()[0].to_csv(tmp_path / "s.csv")
    result = cs.check_cohort(cs.read_cohort(tmp_path / "s.csv", outcome=outcome, positive=positive))
    assert ("censored_as_negative" in [warning.code for warning in result.warnings]) == warned


class FirstGene(BaseEstimator):
    def fit(self, X, y):
        self.sign_ = -np.sign(np.corrcoef(X.iloc[:, 0], y["time"])[0, 1])
        return self

    def predict(self, X):
        return self.sign_ * X.iloc[:, 0].to_numpy()


def test_any_risk_score_can_stand_in_with_either_form_of_y(whole):
    y = pd.DataFrame({"event": whole.sheet["dead"] == 2, "time": whole.sheet["months"]})
    frame, array = (
        cs.nested_cv(whole.X, given, classifier=FirstGene()) for given in (y[::-1], y.to_records(False))
    )
    direct = cs.score_predictions(y, whole.X["g0000"][::-1], horizon=36)

    assert frame.to_dict() == array.to_dict()
    assert frame.c_index.estimate == pytest.approx(direct.c_index.estimate, abs=0.03)
    assert direct.c_index.estimate == pytest.approx(concordance(whole.sheet, whole.X["g0000"]))
    assert direct.horizon == 36
