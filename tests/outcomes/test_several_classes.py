import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics
from sklearn.linear_model import RidgeClassifier

import cohortsplit as cs
from tests.claims.reading import Report, cells, redrawn, rounded, says, share, triple
from tests.studies import (
    SUBTYPES,
    codes,
    command,
    files,
    predictions,
    record,
    refusal,
    side,
    small_cohort,
    subtype_cohort,
    table,
)
from tests.support import quick_only

pytestmark = pytest.mark.usefixtures("without_figures")
FOLDS = ["--cv-folds", 3, "--cv-repeats", 1]
NAMES = ["basal", "her2", "lumA"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory, without_figures):
    out, (sheet, X) = tmp_path_factory.mktemp("subtypes") / "study", subtype_cohort((48, 36, 24), effect=0.9)
    options = ["--train", "1/2", "--primary", "enet", "--clinical", "er,age", *FOLDS]
    command("run", *files(out / "inputs", sheet, X), *SUBTYPES, *options, "--out", out)
    rows = predictions(out, "enet")
    truth, lead = sheet["subtype"][rows.index], record(out, "score")["classifiers"]["enet"]
    return SimpleNamespace(out=out, sheet=sheet, X=X, rows=rows, truth=truth, lead=lead, report=Report(out))


@pytest.fixture
def study(whole, tmp_path):
    return shutil.copytree(whole.out, tmp_path / "study")


def test_the_files_have_the_documented_shape(whole):
    columns = ["sample_id", "classifier", "predicted", "primary", *(f"probability_{name}" for name in NAMES)]
    trained = record(whole.out, "train")["classifiers"]

    assert list(table(whole.out / "predictions.csv")) == columns
    assert list(trained) == ["blend", "nsc", "svm", "forest", "enet"]
    assert {"balanced_accuracy", "accuracy", "auc", "log_loss"} <= trained["svm"]["cv"].keys()


def test_the_figures_are_scikit_learns(whole):
    truth, called, chances = whole.truth, whole.rows["predicted"], whole.rows.filter(like="probability_")
    expected = {
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, called),
        "accuracy": metrics.accuracy_score(truth, called),
        "auc": metrics.roc_auc_score(truth, chances, multi_class="ovr"),
        "log_loss": metrics.log_loss(truth, chances),
    }
    direct = cs.score_predictions(truth, chances.iloc[::-1, ::-1])

    assert 0.5 < expected["balanced_accuracy"] < 0.98
    for key, value in expected.items():
        assert whole.lead[key]["estimate"] == pytest.approx(value) == direct[key].estimate
        assert whole.lead[key]["low"] < value < whole.lead[key]["high"]
    assert whole.lead["confusion"] == pd.crosstab(truth, called).to_dict("index")


def test_the_report_gives_each_class_and_the_commonest_confusion(whole):
    truth, called, by_class = whole.truth, whole.rows["predicted"], whole.report.table("per-class", "Class")
    (true, wrong), count = next(
        iter(pd.concat([truth, called], axis=1)[truth != called].value_counts().items())
    )
    found = (truth == called).groupby(truth).mean()

    for name in NAMES:
        assert cells(by_class.loc[name], "Sensitivity") == rounded(share(called[truth == name] == name))
        assert cells(by_class.loc[name], "PPV") == rounded(share(truth[called == name] == name))
    assert f"{count} of {(truth == true).sum()} ‘{true}’ called ‘{wrong}’" in whole.report.section("test")
    assert says(whole.report.section("summary"), "worst on", f"‘{found.idxmin()}’")
    assert says(whole.report.section("summary"), f"called {(truth == called).sum()} of the 54")
    assert says(
        whole.report.classed("headline"), "balanced accuracy", f"{found.mean():.2f}", "guessing gets 0.33"
    )
    assert whole.report.table("confusion", "True class").loc[true, f"Called {wrong}"] == count


def test_the_markers_are_the_genes_that_were_raised(whole):
    markers = whole.report.table("markers", "Class")["Higher"]
    for first, name in ((0, "lumA"), (5, "basal"), (10, "her2")):
        assert first <= int(markers[name][1:5]) < first + 5


@pytest.mark.parametrize(("confidence", "way"), [(0.999, "too high"), (0.35, "too low")])
def test_the_summary_says_when_the_probabilities_are_off(study, confidence, way):
    report = redrawn(study, "score", {"classifiers/enet/confidence": confidence})
    assert f"probabilities are {way}" in report.section("summary")


def test_the_summary_says_when_a_class_is_overstated(whole, study):
    shown = whole.report.table("class-shares", "Class").loc["her2"]
    report = redrawn(study, "score", {"classifiers/enet/per_class/her2/expected": 0.6})

    assert shown["Mean probability"] == rounded(whole.rows["probability_her2"].mean())
    assert "overstates" not in whole.report.section("summary")
    assert says(
        report.section("summary"), "overstates ‘her2’", "60%", f"{(whole.truth == 'her2').mean():.0%}"
    )


@pytest.mark.parametrize("name", ["blend", "nsc", "svm", "enet"])
def test_the_signature_gives_the_probabilities(whole, name):
    weights = pd.read_csv(whole.out / "models" / name / "signature.csv").pivot(index="term", columns="class")[
        "weight"
    ]
    rows = predictions(whole.out, name)
    values = whole.X.loc[rows.index].assign(**{"(intercept)": 1.0})[weights.index]
    np.testing.assert_allclose(
        softmax(values @ weights[NAMES], axis=1), rows.filter(like="probability_"), atol=1e-9
    )


def test_saved_models_give_the_same_for_one_patient(whole):
    model, patient = cs.load_model(whole.out / "models"), whole.rows.iloc[3]
    assert model.classes == tuple(NAMES)
    assert list(model.predict(whole.X.loc[patient.name])) == [patient["predicted"]]
    assert model.predict_proba(whole.X.loc[patient.name])[0] == pytest.approx(list(patient.iloc[-3:]))


def test_genes_add_to_clinical_columns_that_are_noise(whole):
    added = record(whole.out, "score")["added_value"]
    assert added["p_value"] < 0.001
    assert added["difference"]["low"] > 0


@pytest.mark.extended
@pytest.mark.parametrize("order", quick_only([["no", "yes"], ["yes", "no"]], 1))
def test_two_classes_agree_however_they_are_declared(tmp_path, order):
    inputs = [*files(tmp_path, *small_cohort(60, 30)), "--outcome", "relapse", "--classifier", "enet,nsc"]
    for out, declared in (("a", ["--classes", ",".join(order)]), ("b", ["--positive", order[1]])):
        command("run", *inputs, *declared, "--train", "2/3", *FOLDS, "--out", tmp_path / out)
    for name in ("enet", "nsc"):
        several, two = predictions(tmp_path / "a", name), predictions(tmp_path / "b", name)
        pd.testing.assert_series_equal(
            several[f"probability_{order[1]}"], two["probability"], check_names=False
        )


@pytest.mark.extended
def test_the_hand_off_goes_round(study, tmp_path, monkeypatch):
    command("seal", "--out", study)
    words = next(
        line for line in (study / "handoff" / "README.md").read_text().splitlines() if " train " in line
    )
    monkeypatch.chdir(study / "handoff")
    command(*words.split()[1:], "--classifier", "enet")
    command("predict", "--expression", "test_expression.csv.gz", "--out", "analysis")
    before = record(study, "score")
    command("score", "--predictions", "analysis/predictions.csv", "--out", study)

    after = record(study, "score")
    assert after["classifiers"]["enet"]["log_loss"] == pytest.approx(
        before["classifiers"]["enet"]["log_loss"]
    )
    assert after["added_value"]["difference"] == pytest.approx(before["added_value"]["difference"])


def test_a_new_class_is_reported_and_an_absent_one_moves_chance(study, tmp_path):
    sheet, X = subtype_cohort((20, 20, 0, 7), seed=9)
    other = files(tmp_path, sheet.rename(lambda name: f"o{name}"), X.rename(lambda name: f"o{name}"))
    command("validate", "--name", "other", *other, "--align", "genes", "--out", study)

    result = record(study / "validation" / "other", "score")
    assert result["n_samples"] == 40
    assert set(result["excluded"].values()) == {"the models never saw the class 'normal'"}
    assert {"class_not_trained", "class_not_tested"} <= set(codes(result))
    assert says(Report(study).section("validation"), "40 samples of other", "guessing gets 0.50")


@pytest.mark.extended
def test_shuffled_labels_are_beaten(tmp_path):
    options = ["--classifier", "nsc", "--permutations", 19, *FOLDS, "--out", tmp_path]
    command("train", *files(tmp_path / "in", *subtype_cohort()), *SUBTYPES, *options)
    permutation = record(tmp_path, "train")["permutation"]
    assert permutation["p_value"] == 0.05
    assert np.mean(permutation["null"]) == pytest.approx(1 / 3, abs=0.06)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Name one with --positive, or model them all with --classes all."),
        (["--classes", "all"], "her2 has 2.\nLeave it out with --classes basal,lumA, join it"),
        (["--classes", "lumA,basal", "--classifier", "ccp"], "'ccp' has no form for several classes"),
        (["--classes", "lumA,basal", "--cutoff", "0.3"], "--cutoff has no meaning for several classes."),
        (["--classes", "lumA"], "--classes leaves one class"),
        (["--classes", "lumA,lumB"], "--classes is 'lumB', but no sample has that"),
    ],
)
def test_what_cannot_be_trained_is_refused_by_name(tmp_path, options, message):
    inputs = files(tmp_path, *subtype_cohort((20, 20, 2)))
    assert message in refusal("train", *inputs, "--outcome", "subtype", *options, "--out", tmp_path / "s")


def test_named_classes_keep_their_text_and_exclude_the_rest(tmp_path):
    sheet, _ = subtype_cohort((5, 4, 3))
    sheet.replace("lumA", "luminal, A").to_csv(tmp_path / "s.csv")
    cohort = cs.read_cohort(tmp_path / "s.csv", outcome="subtype", classes="HER2, luminal,A")
    assert cohort.y.value_counts().to_dict() == {"luminal, A": 5, "her2": 3}
    assert len(cohort.excluded) == 4


def test_a_small_class_lowers_the_folds_by_name():
    sheet, X = subtype_cohort((20, 20, 3), effect=4)
    result = cs.nested_cv(X, sheet["subtype"], classifier=RidgeClassifier())
    assert result.n_folds == 3
    assert result.warnings[0].message.startswith("The smallest class, her2, has 3 samples")
    assert result.balanced_accuracy.estimate > 0.85
    assert np.isnan(result.log_loss.estimate)


def test_predictions_that_are_no_probabilities_are_refused(study, tmp_path):
    rows = pd.DataFrame(0.5, pd.Index(side(study, "test"), name="sample_id"), NAMES).add_prefix(
        "probability_"
    )
    rows.to_csv(tmp_path / "p.csv")
    assert "do not add up to 1" in refusal("score", "--predictions", tmp_path / "p.csv", "--out", study)


@pytest.mark.extended
def test_guessing_is_not_shown_to_beat_chance():
    rng = np.random.default_rng(0)
    y = np.repeat(range(4), [5, 8, 20, 40])
    scores = [cs.score_predictions(y, rng.dirichlet(np.ones(4), len(y))) for _ in range(20)]
    assert sum(score.p_value <= 0.05 for score in scores) <= 2
    assert all(
        low <= 0.25 <= high for _, low, high in (triple(s.to_dict()["balanced_accuracy"]) for s in scores)
    )
