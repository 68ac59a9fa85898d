"""`predict` gives no probability or call for data that are not measured as the training set was."""

import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import cohortsplit as cs
from tests.studies import (
    DEATHS,
    SUBTYPES,
    codes,
    command,
    files,
    predictions,
    record,
    refusal,
    small_cohort,
    subtype_cohort,
    survival_cohort,
    table,
)
from tests.study.test_formats import HERE
from tests.support import quick_only

RELAPSE = ["--outcome", "relapse", "--positive", "yes"]
MODEL = ["--classifier", "ccp", "--cv-folds", 2, "--cv-repeats", 1]
KINDS = {
    "two_classes": (lambda: small_cohort(200, 80), [*RELAPSE], [*MODEL, "--cutoff", "sensitivity=0.95"]),
    "several_classes": (
        lambda: subtype_cohort((80, 70, 50), 80),
        SUBTYPES,
        ["--classifier", "nsc", *MODEL[2:]],
    ),
    "survival": (lambda: survival_cohort(200, 80), DEATHS, [*MODEL, "--cutoff", "0.3"]),
}


@pytest.fixture(scope="module", params=KINDS)
def trained(request, tmp_path_factory):
    """Models of 100 patients, and 100 more from the same platform."""
    folder, (cohort, outcome, options) = tmp_path_factory.mktemp("trained"), KINDS[request.param]
    sheet, X = cohort()
    inputs = files(folder / "study" / "inputs", sheet[:100], X[:100])
    command("train", *inputs, *outcome, *options, "--clinical", "age", "--out", folder / "study")
    return SimpleNamespace(out=folder / "study", sheet=sheet[100:], X=X[100:], outcome=outcome)


def predict(study, X, folder, *options, run=command):
    folder.mkdir(exist_ok=True)
    X.to_csv(folder / "new.csv")
    said = run(
        "predict", "--models", study / "models", "--expression", folder / "new.csv", *options, "--out", folder
    )
    return table(folder / "predictions.csv") if run is command else said


def given(rows):
    """Which rows have a probability or a call."""
    return (rows.filter(regex="^probability|^predicted") != "").any(axis=1)


@pytest.mark.parametrize(
    "rescale", quick_only([lambda X: 2**X, lambda X: X * np.log10(2), lambda X: 100 * X], 0)
)
@pytest.mark.parametrize("n_samples", [1, 100])
def test_other_units_are_a_stop_that_can_be_accepted(trained, rescale, n_samples, tmp_path):
    X = rescale(trained.X[:n_samples])
    assert "--accept other_scale" in predict(trained.out, X, tmp_path, run=refusal)
    assert not (tmp_path / "predictions.csv").exists()

    assert given(predict(trained.out, X, tmp_path, "--accept", "other_scale")).all()
    assert record(tmp_path, "predictions")["warnings"][0]["answer"] == "accepted"


@pytest.mark.parametrize(
    "sds", quick_only([0.7, -3, np.resize([0.8, -0.8], 80)], 0), ids=["up", "far down", "both ways"]
)
def test_a_shifted_cohort_keeps_only_its_ranking(trained, sds, tmp_path):
    sheet = ["--clinical-sheet", files(tmp_path, trained.sheet, trained.X)[1]]
    plain = predict(trained.out, trained.X, tmp_path / "plain", *sheet)
    rows = predict(trained.out, trained.X + sds * trained.X.std(), tmp_path / "moved", *sheet)

    assert given(plain).all() and "withheld" not in plain
    assert not given(rows).any() and set(rows["withheld"]) == {"cohort_shifted"}
    assert record(tmp_path / "moved", "predictions")["n_called_positive"] is None
    for column in plain.filter(regex="^probability")[:100]:
        score = rows[column.replace("probability", "score")][:100].astype(float)
        assert spearmanr(score, plain[column][:100].astype(float)).statistic > 0.9


@pytest.mark.parametrize("option", [["--accept", "cohort_shifted"], ["--align", "genes"]])
def test_accepting_or_aligning_gives_the_calls(trained, option, tmp_path):
    assert given(predict(trained.out, trained.X + 0.7, tmp_path, *option)).all()


def test_one_sample_on_another_scale_is_withheld_alone(trained, tmp_path):
    X = trained.X[:12].copy()
    X.iloc[4] = 2 ** X.iloc[4]
    rows, (warning,) = predict(trained.out, X, tmp_path), record(tmp_path, "predictions")["warnings"]

    assert list(rows["withheld"]) == [""] * 4 + ["other_scale"] + [""] * 7
    assert list(given(rows)) == list(rows["withheld"] == "")
    assert [X.index[4] in line for line in warning["message"].splitlines()] == [False, True]


@pytest.mark.extended
def test_a_withheld_file_scores_as_the_cohort_validates(trained, tmp_path):
    study, X = shutil.copytree(trained.out, tmp_path / "study"), trained.X + 0.7
    inputs = files(tmp_path, trained.sheet, X)
    command("validate", "--name", "v", *inputs, "--out", study)
    predict(study, X, tmp_path / "p")
    sent = shutil.copy(tmp_path / "p" / "predictions.csv", tmp_path / "sent.csv")
    command("score", *inputs[:2], *trained.outcome, "--out", tmp_path / "p")
    command("score", *inputs[:2], *trained.outcome, "--predictions", sent, "--out", tmp_path / "q")

    validated = record(study / "validation" / "v", "score")
    assert not given(table(study / "validation" / "v" / "predictions.csv")).any()
    expected = validated["classifiers"][validated["primary"]]
    for scored in (record(tmp_path / name, "score") for name in "pq"):
        found = scored["classifiers"][scored["primary"]]
        for key in expected.keys() & {"c_index", "log_loss", "accuracy"}:
            assert found[key] == pytest.approx(expected[key])
        assert "cohort_shifted" in codes(scored)


def test_validate_measures_unlogged_values_but_withholds_them(trained, tmp_path):
    study = shutil.copytree(trained.out, tmp_path / "study")
    command("validate", "--name", "v", *files(tmp_path, trained.sheet, 2**trained.X), "--out", study)
    assert set(table(study / "validation" / "v" / "predictions.csv")["withheld"]) == {"other_scale"}


def test_python_warns_of_a_shift_and_of_nothing_else(trained):
    model = cs.load_model(trained.out)
    model.predict(trained.X)
    with pytest.warns(cs.CohortWarning, match="shifted"):
        model.predict_proba(trained.X + 0.7)


@pytest.mark.parametrize(("n_genes", "n_informative"), quick_only([(6, 6), (40, 40), (200, 10)], 2))
def test_one_rare_class_with_a_strong_signal_is_no_shift(n_genes, n_informative, tmp_path):
    sheet, X = small_cohort(600, n_genes, effect=0)
    sheet["relapse"] = np.where(np.arange(600) % 8 == 0, "yes", "no")
    X.iloc[::8, :n_informative] += 5
    command("train", *files(tmp_path, sheet[:120], X[:120]), *RELAPSE, *MODEL, "--out", tmp_path / "study")
    model = cs.load_model(tmp_path / "study")

    for level, new in X[120:].groupby(sheet["relapse"]):
        assert set(predict(tmp_path / "study", new, tmp_path / level)["predicted"]) == {level}
        model.predict(new[model.genes])  # A warning would fail the test.
        model.predict(new.iloc[0])


def test_a_studys_own_samples_are_never_withheld(tmp_path):
    sheet, X = small_cohort(90, 60)
    sheet["site"] = np.resize(["a", "b", "c"], 90)
    X[sheet["site"] == "c"] += 1
    X.iloc[[0, 2]] += 4  # one odd sample on each side
    study, inputs = tmp_path / "study", files(tmp_path, sheet, X)
    command("run", *inputs, *RELAPSE, *MODEL, "--hold-out", "site=c", "--out", study)
    command("predict", "--models", study / "models", *inputs[2:], "--out", tmp_path / "all")

    assert predictions(study, "ccp")["probability"].notna().all()
    assert codes(record(study, "predictions")) == ["cohort_shifted"]
    assert record(study, "score")["transfer"]["shift"]["moved"]
    assert given(table(tmp_path / "all" / "predictions.csv")).all()
    assert "other_scale" not in codes(record(tmp_path / "all", "predictions"))


@pytest.mark.parametrize("kind", quick_only(KINDS, 0))
def test_a_hand_off_whose_test_site_is_shifted_is_scored(kind, tmp_path):
    (cohort, outcome, model), broker, analysts = KINDS[kind], tmp_path / "broker", tmp_path / "analysts"
    sheet, X = cohort()
    sheet["site"] = np.resize(["a", "b", "c"], len(X))
    X[sheet["site"] == "c"] += 1
    command("split", *files(tmp_path, sheet, X), *outcome, "--hold-out", "site=c", "--out", broker)
    command("seal", *model[len(MODEL) :], "--out", broker)
    sent = [broker / "handoff" / name for name in ("train_samples.csv", "train_expression.csv.gz")]
    command("train", "--samples", sent[0], "--expression", sent[1], *outcome, *model, "--out", analysts)
    command("predict", "--expression", broker / "handoff" / "test_expression.csv.gz", "--out", analysts)
    returned = shutil.copy(analysts / "predictions.csv", tmp_path / "returned.csv")
    command("score", "--predictions", returned, "--out", broker)

    assert not given(table(returned)).any()
    scored = record(broker, "score")
    lead = scored["classifiers"][scored["primary"]]
    assert lead.get("c_index", lead["auc"])["low"] > 0.5


def test_a_model_of_no_genes_needs_none(tmp_path):
    sheet, X = small_cohort(60, 40, effect=0, seed=1)
    command(
        "train", *files(tmp_path, sheet, X), *RELAPSE, *MODEL[2:], "--classifier", "enet", "--out", tmp_path
    )
    model = cs.load_model(tmp_path)
    assert model.genes == []
    assert len(model.predict(X[[]])) == 60


def test_a_format_2_model_finds_a_shift_too(tmp_path):
    X = pd.read_csv(HERE / "format_2" / "survival" / "inputs" / "expression.csv", index_col=0)
    assert not given(predict(HERE / "format_2" / "survival", X + 1.5 * X.std(), tmp_path)).any()
