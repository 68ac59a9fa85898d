"""Whole studies of a continuous outcome."""

import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import BayesianRidge, Ridge

import cohortsplit as cs
from cohortsplit.plots.balance import plot_differences
from cohortsplit.plots.performance import plot_permutations
from cohortsplit.regression import RegressionForest
from cohortsplit.report.figures import plot_cv_and_test
from tests.claims.reading import Report, limits, redrawn, says
from tests.studies import (
    DOSES,
    attempt,
    codes,
    command,
    dose_cohort,
    files,
    predictions,
    record,
    refusal,
    side,
    table,
)
from tests.support import quick_only

pytestmark = pytest.mark.usefixtures("without_figures")
FOLDS = ["--cv-folds", 3, "--cv-repeats", 1]
QUICK = [*DOSES, "--classifier", "ridge", "--train", "2/3", *FOLDS]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder, (sheet, X) = tmp_path_factory.mktemp("doses"), dose_cohort(240)
    out, options = (
        folder / "study",
        ["--classifier", "enet,ridge", "--primary", "enet", "--clinical", "er,age"],
    )
    command(
        "run",
        *files(out / "inputs", sheet[:180], X[:180]),
        *DOSES,
        *options,
        "--train",
        100,
        *FOLDS,
        "--out",
        out,
    )
    train, test = (sheet["dose"][side(out, name)] for name in ("train", "test"))
    return SimpleNamespace(out=out, X=X, train=train, test=test, other=(sheet[180:], X[180:]))


@pytest.fixture
def study(whole, tmp_path):
    return shutil.copytree(whole.out, tmp_path / "study")


def run(folder, sheet, X, *options):
    return attempt("run", *files(folder, sheet, X), *QUICK, *options, "--out", folder / "study")


def r2(y, predicted, mean):
    return 1 - np.sum((y - predicted) ** 2) / np.sum((y - mean) ** 2)


def test_the_scores_follow_from_the_predictions_and_the_training_mean(whole):
    rows, y = predictions(whole.out, "enet"), whole.test
    score = record(whole.out, "score")["classifiers"]["enet"]
    assert list(rows.columns) == ["classifier", "predicted", "low", "high", "primary"]
    assert score["r2"]["estimate"] == pytest.approx(r2(y, rows["predicted"], whole.train.mean()))
    assert score["rmse"]["estimate"] == pytest.approx(np.sqrt(np.mean((y - rows["predicted"]) ** 2)))
    assert score["coverage"]["estimate"] == pytest.approx(y.between(rows["low"], rows["high"]).mean())
    assert score["r2"]["low"] > 0.2


def test_the_split_balances_the_whole_distribution(whole):
    shares = [0.1, 0.25, 0.5, 0.75, 0.9]
    assert np.abs(whole.train.quantile(shares) - whole.test.quantile(shares)).max() < 0.15 * whole.train.std()
    assert whole.train.mean() == pytest.approx(whole.test.mean(), abs=0.03 * whole.train.std())


def test_the_signature_and_the_saved_model_give_the_predictions(whole):
    rows, model = predictions(whole.out, "enet"), cs.load_model(whole.out / "models" / "enet")
    weights = pd.read_csv(whole.out / "models/enet/signature.csv", index_col="term")["weight"]
    X, constants = whole.X.loc[rows.index], record(whole.out, "train")["formula"]["constants"]
    sums = (X[weights.index[:-1]] @ weights[:-1] + weights["(intercept)"]).to_numpy()
    assert sums == pytest.approx(rows["predicted"].to_numpy())
    assert sums + constants["low"] == pytest.approx(rows["low"].to_numpy())
    assert np.asarray(model.predict(X)) == pytest.approx(sums)
    assert np.asarray(model.predict_interval(X)) == pytest.approx(rows[["low", "high"]].to_numpy())


def test_the_genes_add_to_useless_clinical_columns_but_not_to_their_own_cause(whole, tmp_path):
    assert says(Report(whole.out).text, "The genes do add to those columns")
    sheet, X = dose_cohort(150)
    sheet["load"] = (X.iloc[:, :5].mean(axis=1)).round(3)
    assert run(tmp_path, sheet, X, "--clinical", "load").status == 0
    assert says(Report(tmp_path / "study").text, "The genes were not shown to add")


@pytest.mark.parametrize(
    ("figure", "p", "words"),
    [
        ((0.8, 0.7, 0.9), 0.001, "predicted the outcome better than chance:"),
        ((0.3, 0.2, 0.4), 0.001, "predicted the outcome better than chance:"),
        ((0.3, 0.05, 0.5), 0.02, "though perhaps only weakly"),
        ((0.1, 0.02, 0.19), 0.02, "but only weakly"),
        ((0.8, -0.1, 0.9), 0.07, "not shown to beat chance"),
        ((-1.5, -3, -0.4), 0.001, "did worse than chance"),
    ],
)
def test_the_headline_grades_r2(study, figure, p, words):
    changes = {"classifiers/enet/r2": limits(*figure), "classifiers/enet/p_value": p}
    assert words in redrawn(study, "score", changes).classed("headline")


def test_noise_is_not_said_to_beat_chance(tmp_path):
    assert run(tmp_path, *dose_cohort(effect=0), "--permutations", 19).status == 0
    report = Report(tmp_path / "study")
    assert "predicted the outcome" not in report.classed("headline")
    assert says(report.text, "did not clearly beat shuffled labels")


@pytest.fixture(scope="module")
def halves(tmp_path_factory):
    out, (sheet, X) = tmp_path_factory.mktemp("halves"), dose_cohort(600)
    command("split", *files(out / "inputs", sheet, X)[:2], *DOSES, "--train", "1/2", "--out", out)
    return out, sheet


CLAIMS = (
    "too high",
    "too low",
    "too extreme",
    "too close to their average",
    "too narrow here",
    "wider than needed",
    "They agree",
)


@pytest.mark.parametrize(
    ("shift", "stretch", "reach", "claims"),
    [
        (0, 1, 16.5, {"They agree"}),
        (8, 1, 60, {"too high", "wider than needed"}),
        (-8, 2, 5, {"too low", "too extreme", "too narrow here"}),
        (0, 0.5, 21, {"too close to their average"}),
    ],
)
def test_the_words_on_outside_predictions_are_true(halves, tmp_path, shift, stretch, reach, claims):
    out, sheet = shutil.copytree(halves[0], tmp_path / "study"), halves[1]
    expected = 100 + 15 * np.random.default_rng(2).normal(size=600)  # The cohort's own draw.
    predicted = pd.Series(100 + shift + stretch * (expected - 100), sheet.index)
    sent = pd.DataFrame({"predicted": predicted, "low": predicted - reach, "high": predicted + reach})
    sent.loc[side(out, "test")].to_csv(tmp_path / "sent.csv")
    command("score", "--predictions", tmp_path / "sent.csv", "--out", out)

    assert {claim for claim in CLAIMS if claim in Report(out).text} == claims
    train, test = (sheet["dose"][side(out, name)] for name in ("train", "test"))
    found = record(out, "score")["classifiers"]["sent"]["r2"]["estimate"]
    assert found == pytest.approx(r2(test, predicted[test.index], train.mean()))


def test_another_cohort_is_judged_against_the_training_mean(whole, study, tmp_path):
    sheet, X = whole.other
    high = sheet["dose"] > 95
    command("validate", "--name", "high", *files(tmp_path, sheet[high], X[high]), "--out", study)
    folder = study / "validation" / "high"
    y, predicted = sheet["dose"][high], predictions(folder, "enet")["predicted"]
    score = record(folder, "score")["classifiers"]["enet"]
    assert score["r2"]["estimate"] == pytest.approx(r2(y, predicted, np.r_[whole.train, whole.test].mean()))
    assert score["own_r2"] == pytest.approx(r2(y, predicted, y.mean()))
    assert says(Report(study).text, "against their own mean", f"{score['own_r2']:.2f}")
    assert "against their own mean" not in Report(whole.out).text


@pytest.mark.parametrize(
    "convert", quick_only([lambda y: y / 1000, lambda y: 12 * y, np.log2, lambda y: y + 60], 0)
)
def test_a_cohort_in_another_unit_stops(whole, study, tmp_path, convert):
    sheet, X = whole.other
    words = [
        "validate",
        "--name",
        "b",
        *files(tmp_path, sheet.assign(dose=convert(sheet["dose"])), X),
        "--out",
        study,
    ]
    assert "outcome_unit" in refusal(*words)
    command(*words, "--accept", "outcome_unit")


def test_a_shifted_cohort_keeps_only_its_ranking(whole, study, tmp_path):
    sheet, X = whole.other
    inputs, out = files(tmp_path, sheet, X + 2), tmp_path / "new"
    command("predict", "--models", study / "models", *inputs[2:], "--out", out)
    rows = table(out / "predictions.csv").query("classifier == 'enet'")
    assert set(rows[["predicted", "low", "high"]].to_numpy().ravel()) == {""}
    assert set(rows["withheld"]) == {"cohort_shifted"}
    expected = cs.load_model(study / "models" / "enet").predict(X)
    assert np.corrcoef(rows["score"].astype(float), expected)[0, 1] == pytest.approx(1)


@pytest.mark.extended
def test_a_batch_that_carries_the_outcome_earns_nothing(tmp_path):
    sheet, X = dose_cohort(effect=0)
    plate = np.arange(120) % 3
    sheet = sheet.assign(plate=[f"P{k}" for k in plate], dose=sheet["dose"] + 18 * plate)
    assert run(tmp_path, sheet, X + plate[:, None]).status == 0
    score = record(tmp_path / "study", "score")
    assert "confounded_with_outcome" in codes(score)
    assert score["classifiers"]["ridge"]["pooled"]["r2"]["low"] < 0
    assert score["classifiers"]["ridge"]["r2"]["low"] < 0
    assert record(tmp_path / "study", "train")["classifiers"]["ridge"]["cv"]["r2"]["estimate"] < 0.05

    run(tmp_path / "accepted", sheet, X + plate[:, None], "--accept", "confounded_with_outcome")
    assert record(tmp_path / "accepted" / "study", "score")["classifiers"]["ridge"]["r2"]["low"] > 0


def test_repeated_patients_stay_together(tmp_path):
    sheet, X = dose_cohort(effect=0)
    first = np.arange(120) // 2 * 2
    sheet = sheet.assign(patient=[f"pt{k}" for k in first], dose=sheet["dose"].to_numpy()[first])
    assert run(tmp_path, sheet, 0.3 * X + X.to_numpy()[first]).status == 0
    train, test = (set(sheet["patient"][side(tmp_path / "study", name)]) for name in ("train", "test"))
    assert not train & test
    assert record(tmp_path / "study", "train")["classifiers"]["ridge"]["cv"]["r2"]["low"] < 0


@pytest.mark.parametrize("n_samples", [20, 120])
@pytest.mark.parametrize("disguise", [lambda y: y, lambda y: 12 - np.log(y)])
def test_the_outcome_among_the_genes_stops(tmp_path, n_samples, disguise):
    sheet, X = dose_cohort(n_samples)
    assert "outcome_in_matrix" in run(tmp_path, sheet, X.assign(GENE7=disguise(sheet["dose"]) / 10)).err


@pytest.mark.parametrize("column", [lambda y: np.log(y).round(3), lambda y: np.where(y > 110, "high", "low")])
def test_the_outcome_among_the_clinical_columns_stops(tmp_path, column):
    sheet, X = dose_cohort()
    assert (
        "follow_up_in_clinical"
        in run(tmp_path, sheet.assign(need=column(sheet["dose"])), X, "--clinical", "need").err
    )


def test_text_in_the_outcome_is_refused_and_an_empty_cell_is_left_out(tmp_path):
    sheet, X = dose_cohort(40)
    sheet["dose"] = [*["<0.1", "", "NA", "-1", "1", "1.0", "1e-3"], *sheet["dose"][7:]]
    assert refusal("check", *files(tmp_path, sheet, X), *DOSES, "--out", tmp_path / "study") == (
        "--outcome 'dose' is not a number for 1 sample: kqz000wv ('<0.1').\nGive each sample one number, in "
        "one unit. For a value beyond an assay's limit, such as <0.1, write the number that you take it "
        "for: an empty cell would leave out just the extreme samples."
    )
    cohort = cs.read_cohort(*files(tmp_path, sheet[1:], X[1:])[1::2], outcome="dose", numeric=True)
    assert list(cohort.excluded) == ["kqz001wv", "kqz002wv"]
    assert cohort.y[:4].tolist() == [-1, 1, 1, 0.001]


def test_decimal_commas_are_read(tmp_path):
    sheet = dose_cohort(30)[0]
    sheet.to_csv(tmp_path / "sheet.csv", sep=";", decimal=",")
    cohort = cs.read_cohort(tmp_path / "sheet.csv", outcome="dose", numeric=True)
    assert cohort.y.tolist() == sheet["dose"].tolist()


@pytest.mark.parametrize(
    ("change", "found"),
    [
        (lambda y: y, set()),
        (lambda y: y.round().mask(y > 130, 99), set()),
        (lambda y: y.mask(y > 130, -999), {"outcome_codes"}),
        (lambda y: (y / 30).round(), {"few_values"}),
        (lambda y: y.clip(upper=105), {"outcome_at_limit"}),
        (lambda y: np.exp(y / 10), {"skewed_outcome"}),
    ],
)
def test_check_tells_of_an_awkward_outcome(tmp_path, change, found):
    sheet, X = dose_cohort()
    command(
        "check",
        *files(tmp_path, sheet.assign(dose=change(sheet["dose"])), X),
        *DOSES,
        "--out",
        tmp_path / "s",
    )
    assert (
        found
        <= set(codes(record(tmp_path / "s", "check")))
        <= found | ({"skewed_outcome"} if found else set())
    )


@pytest.mark.parametrize(
    "words", [["run"], ["train"], ["plan"], ["split"], ["check"], ["run", "--classes", "all"]]
)
def test_numbers_without_a_declaration_are_offered_numeric(tmp_path, words):
    found = attempt(*words, *files(tmp_path, *dose_cohort(60)), "--outcome", "dose", "--out", tmp_path / "s")
    assert "--numeric" in found.out + found.err
    assert found.status == (0 if words == ["check"] else 2)


def test_classes_are_not_offered_numeric(tmp_path):
    assert "--numeric" not in refusal(
        "run", *files(tmp_path, *dose_cohort(60)), "--outcome", "er", "--out", tmp_path / "s"
    )


@pytest.mark.parametrize(
    "words",
    [
        ["--positive", 1],
        ["--classes", "all"],
        ["--cutoff", 0.5],
        ["--prevalence", 0.1],
        ["--undersample"],
        ["--per-class", 9],
    ],
)
def test_the_options_of_other_outcomes_are_refused(tmp_path, words):
    found = run(tmp_path, *dose_cohort(60), *words)
    assert found.status == 2
    assert words[0] in found.err


def test_an_outcome_that_does_not_vary_is_refused(tmp_path):
    sheet, X = dose_cohort(60)
    assert "Every sample has the same outcome" in run(tmp_path, sheet.assign(dose=2.5), X).err


def test_the_functions_on_arrays_take_floats_for_a_continuous_outcome():
    sheet, X = dose_cohort(90, 20)
    y = sheet["dose"]
    assert cs.nested_cv(X, y, classifier="ridge").r2.low > 0
    assert cs.nested_cv(X, y.round(), classifier=Ridge(30)).rmse.estimate == pytest.approx(12, abs=3)
    assert cs.nested_cv(X, (y > 100).astype(float), classifier="nsc").auc.estimate > 0.6
    assert 20 < cs.plan_split(X, y, classifier="ridge", n_splits=10, rng=0).recommended_n_train < 85
    predicted = 0.5 * y + 52
    assert cs.score_predictions(y, predicted, training_mean=90).r2.estimate == pytest.approx(
        r2(y, predicted, 90)
    )
    score = cs.score_predictions(y, predicted[::-1])
    assert score.r2.estimate == pytest.approx(r2(y, predicted, y.mean()))
    assert [warning.code for warning in score.warnings] == ["own_mean"]


def test_ridge_keeps_every_gene_and_so_none_is_called_stable(whole, tmp_path):
    assert run(tmp_path, *dose_cohort(60)).status == 0
    report = Report(tmp_path / "study")
    assert "chose most often" not in report.text
    assert "stable" not in set(report.table("features-ridge")["Stable"])
    assert "stable" in set(Report(whole.out).table("features-enet")["Stable"])


def test_the_figures_have_room_for_errors_and_for_a_negative_r2(whole):
    sheet, X = dose_cohort(60, effect=0)
    cv = cs.nested_cv(X, sheet["dose"], classifier=Ridge(1e-3))
    panels = plot_cv_and_test({"ridge": cv}, None, cv._kind.leading).axes
    for axes, estimate in zip(panels, (cv.r2, cv.rmse, cv.correlation), strict=True):
        assert axes.get_xlim()[0] < estimate.low < estimate.high < axes.get_xlim()[1]
    bars = plot_permutations(np.array([-0.4, -0.1, 0.05]), 0.3, 0.25, "R²").axes[0].patches
    assert sum(bar.get_height() for bar in bars) == 3
    labels = [
        label.get_text() for label in plot_differences(record(whole.out, "split")).axes[0].get_yticklabels()
    ]
    assert labels == ["dose", *(f"dose: {place} quarter" for place in ("1st", "2nd", "3rd", "4th"))]


@pytest.mark.extended
def test_ones_own_regressor_gets_intervals_and_is_refitted_to_predict(tmp_path):
    (sheet, X), out = dose_cohort(), tmp_path / "study"
    own = ["--estimator", "mine=sklearn.linear_model:BayesianRidge"]
    assert run(tmp_path, sheet, X, *own, "--classifier", "mine").status == 0
    command(
        "predict",
        *own,
        "--models",
        out / "models",
        "--expression",
        tmp_path / "expression.csv",
        "--out",
        tmp_path / "new",
    )
    rows, train = predictions(out, "mine"), side(out, "train")
    expected = BayesianRidge().fit(X.loc[train], sheet["dose"][train]).predict(X.loc[rows.index])
    assert rows["predicted"].to_numpy() == pytest.approx(expected)
    assert (rows["high"] - rows["low"]).to_numpy() == pytest.approx(45, abs=12)
    again = predictions(tmp_path / "new", "mine").loc[rows.index]
    assert again[["predicted", "low", "high"]].to_numpy() == pytest.approx(
        rows[["predicted", "low", "high"]].to_numpy()
    )


def test_withheld_predictions_are_scored_by_their_scores(whole, study, tmp_path):
    rows = predictions(study, "enet")
    sent = rows.assign(score=rows["predicted"], predicted="", low="", high="", withheld="cohort_shifted")
    sent.to_csv(tmp_path / "sent.csv")
    command("score", "--predictions", tmp_path / "sent.csv", "--force", "--out", study)
    before, after = (record(folder, "score")["classifiers"]["enet"] for folder in (whole.out, study))
    assert after["r2"] == pytest.approx(before["r2"])
    assert after["coverage"]["estimate"] is None


@pytest.mark.extended
@pytest.mark.usefixtures("with_figures")
def test_the_final_model_and_study_take_numeric(tmp_path, monkeypatch):
    for name in ("n_trees", "n_tuning_trees"):
        monkeypatch.setitem(RegressionForest.__init__.__kwdefaults__, name, 10)
    (sheet, X), out = dose_cohort(), tmp_path / "study"
    samples, expression = files(tmp_path, sheet, X)[1::2]
    options = {
        "classifier": "superpc,forest",
        "max_genes": 3,
        "train": 80,
        "cv_folds": 2,
        "cv_repeats": 1,
        "primary": "forest",
    }
    cs.Study(out).run(samples=samples, expression=expression, outcome="dose", numeric=True, **options)
    command("train", "--all-samples", "--out", out)
    final = cs.load_model(out / "final-models" / "forest")
    assert final.kind.mean == pytest.approx(sheet["dose"].mean())
    assert set(final.genes) < set(X.columns[:5]) and len(final.genes) == 3
    with pytest.raises(cs.InputError, match="gives no probabilities"):
        final.predict_proba(X)


def test_without_training_samples_r2_is_said_to_be_against_the_own_mean(whole, tmp_path):
    (sheet, X), out = dose_cohort(40), tmp_path / "study"
    (predicted := (0.5 * sheet["dose"] + 52).rename("predicted")).to_csv(tmp_path / "sent.csv")
    command(
        "score", *files(tmp_path, sheet, X)[:2], *DOSES, "--predictions", tmp_path / "sent.csv", "--out", out
    )
    found = record(out, "score")["classifiers"]["sent"]["r2"]["estimate"]
    assert found == pytest.approx(r2(sheet["dose"], predicted, sheet["dose"].mean()))
    assert "own_mean" in Report(out).text and "training samples’ mean" not in Report(out).text
    assert "own mean" not in Report(whole.out).text


@pytest.mark.extended
def test_a_whole_study_is_the_same_in_any_unit(tmp_path):
    (sheet, X), found = dose_cohort(75), []
    for unit in (1, 1e-9):
        folder = tmp_path / f"{unit:g}"
        assert run(folder, sheet.assign(dose=sheet["dose"] * unit), X, "--clinical", "age").status == 0
        score = record(folder / "study", "score")
        added = score["added_value"]
        found.append(
            [*score["classifiers"]["ridge"]["r2"].values(), added["p_value"], *added["difference"].values()]
        )
    assert found[1] == pytest.approx(found[0])
