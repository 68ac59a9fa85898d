"""`run` ends with the primary on all samples, made as the scored model was, and says which fit is which."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cohortsplit as cs
from tests.studies import (
    QUICK,
    codes,
    command,
    files,
    predictions,
    record,
    refusal,
    results,
    side,
    small_cohort,
    write_inputs,
)


def page(study):
    return " ".join((study / "report.html").read_text(encoding="utf-8").split())


@pytest.fixture
def other(tmp_path):
    """The matrix and the options of other patients from the same population."""
    sheet, X = small_cohort(40, seed=5)
    X = (X - X.mean() + small_cohort()[1].mean()).round(3)
    sheet, X = (table.rename(index=lambda name: f"new-{name}") for table in (sheet, X))
    return X, ["--name", "other", *files(tmp_path / "other", sheet, X)]


def test_run_ends_with_the_final_model_whose_formula_the_report_gives(study):
    final, score = record(study, "final-models"), record(study, "score")
    name, tested = score["primary"], score["classifiers"][score["primary"]]["auc"]
    weight = min(score["n_samples"] / 72 / 2, 0.25)
    shown = pd.read_csv(study / "report_files" / "signature.csv").set_index("Term")["Weight"]
    weights = pd.read_csv(study / "final-models" / name / "signature.csv").set_index("term")["weight"]

    assert final["n_samples"] == cs.load_model(study / "final-models").n_train == 72
    assert final["expected"] == pytest.approx(
        {k: weight * tested[k] + (1 - weight) * final["cv"][k] for k in tested}
    )
    np.testing.assert_allclose(shown[weights.index], weights, rtol=1e-4)
    assert "This is the final model, fitted on all 72" in page(study) and "after a look" not in page(study)
    assert command("run", "--out", study).out.count("already done") == 7


@pytest.mark.extended
def test_validate_scores_the_final_model_unless_the_first_fit_is_named(study, other, tmp_path):
    (X, options), name, found = other, record(study, "score")["primary"], study / "validation" / "other"
    for folder, chosen in (("models", ["--models", study / "models"]), ("final-models", [])):
        command("validate", *options, *chosen, "--force", "--out", study)
        model = cs.load_model(study / folder)
        np.testing.assert_allclose(predictions(found, name)["probability"], model.predict_proba(X)[:, 1])
        assert record(found, "score")["n_train"] == model.n_train
    assert set(record(found, "score")["classifiers"]) == {"ccp", "nsc"}
    assert "In other the primary is the final model, fitted on all 72 samples" in page(study)

    for folder, n_notes in (("models", 1), ("final-models", 0)):
        printed = command("predict", "--models", study / folder, *options[-2:], "--out", tmp_path / folder)
        assert printed.out.count("For the final model") == n_notes


@pytest.mark.extended
def test_a_primary_changed_after_the_look_outdates_the_final_model_and_its_validation(study, other):
    second = ({"ccp", "nsc"} - {record(study, "score")["primary"]}).pop()
    command("validate", *other[1], "--out", study)
    command("score", "--primary", second, "--accept", "primary_changed", "--out", study)
    assert f"is now {second}: final-models.json, validation/other/score.json" in page(study)

    command("train", "--all-samples", "--out", study)
    assert [path.name for path in (study / "final-models").iterdir()] == [second]
    assert "settled after a look at the test set" in page(study)
    assert "the final model has changed: validation/other/score.json" in page(study)


@pytest.mark.extended
def test_a_validation_that_came_before_the_refit_stands_and_is_repeated_as_it_was(inputs, other, tmp_path):
    study, again = tmp_path / "study", tmp_path / "again"
    for words in (["split", *inputs], ["train", *QUICK], ["predict"], ["score"], ["validate", *other[1]]):
        command(*words, "--out", study)
    command("train", "--all-samples", "--out", study)
    command("run", "--config", study / "study.toml", "--out", again)

    assert f"In other the primary is a fit on {len(side(study, 'train'))} samples" in page(study)
    for name in ("final-models.json", "validation/other/predictions.csv"):
        assert results(again)[name] == results(study)[name]


@pytest.mark.extended
def test_the_clinical_models_have_the_final_models_samples(inputs, other, tmp_path):
    study, options = tmp_path / "study", other[1]
    command("run", *inputs, "--train", 36, *QUICK, "--clinical", "er,age", "--out", study)
    command("validate", *options, "--out", study)
    command("train", *inputs, *QUICK, "--clinical", "er,age", "--out", tmp_path / "everyone")
    command("validate", *options, "--out", tmp_path / "everyone")
    ours, theirs = (record(one / "validation" / "other", "score") for one in (study, tmp_path / "everyone"))
    combined = cs.load_model(study / "final-models" / "combined")

    assert ours["clinical"]["test"] == theirs["clinical"]["test"]
    assert (
        combined.n_train == 72 and ours["added_value"]["test"] and "no_clinical_baseline" not in codes(ours)
    )
    command("train", "--all-samples", "--clinical", "", "--force", "--out", study)
    assert not (study / "final-models" / "combined").exists()


def test_a_held_out_site_is_not_joined_with_folds_that_mix_the_sites(tmp_path):
    sheet, X = small_cohort()
    inputs = write_inputs(tmp_path, sheet.assign(site=list("ABC") * 24), X)
    command("run", *inputs, "--hold-out", "site=C", *QUICK, "--out", tmp_path / "study")
    final = record(tmp_path / "study", "final-models")

    assert final["n_samples"] == 72 and final["expected"] == final["test"]["auc"]


@pytest.mark.extended
def test_a_brokers_study_and_an_earlier_releases_are_refitted_only_when_asked(inputs, tmp_path):
    broker, old = tmp_path / "broker", tmp_path / "old"
    command("split", *inputs, "--train", 36, "--out", broker)
    command("seal", "--out", broker)
    shutil.copytree(
        Path(__file__).parent / "format_2" / "two_classes", old, ignore=shutil.ignore_patterns("final-*")
    )
    for study, options in ((broker, QUICK), (old, [])):
        command("run", *options, "--out", study)
        assert not list(study.glob("final-models*"))
        command("train", "--all-samples", "--out", study)
        assert record(study, "final-models")["expected"]["low"] > 0


def test_a_users_file_in_the_final_models_place_stops_run_before_any_work(inputs, tmp_path):
    (tmp_path / "final-models.json").write_text("mine")

    assert "already holds final-models.json" in refusal("run", *inputs, *QUICK, "--out", tmp_path)
    assert not (tmp_path / "looks.jsonl").exists()


@pytest.mark.extended
def test_a_refit_under_another_recipe_than_the_analysts_is_refused(tmp_path):
    broker, analysts, (sheet, X) = tmp_path / "broker", tmp_path / "analysts", small_cohort()
    inputs, genes = write_inputs(tmp_path, sheet, X), tmp_path / "genes.txt"
    genes.write_text("\n".join(X.columns[:20]))
    recipe = ["--median-center", "--genes-in", genes]
    command("split", *inputs, "--out", broker)
    command("train", *inputs, "--split", broker / "split.csv", *recipe, *QUICK, "--out", analysts)
    command("predict", "--out", analysts)
    command("score", "--predictions", analysts / "predictions.csv", "--out", broker)

    assert refusal("train", "--all-samples", "--out", broker).endswith("Give --median-center.")
    assert "another --genes-in" in refusal("train", "--all-samples", "--median-center", "--out", broker)
    command("train", "--all-samples", *recipe, "--out", broker)
    assert record(broker, "final-models")["n_features"] == 20
