"""No route to a score lets a training sample pass as held out. The genes are noise, which models memorise."""

import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tests.claims.reading import Report, says
from tests.studies import codes, command, files, record, refusal, side, small_cohort, table, write_inputs
from tests.study.test_format_1 import STORED
from tests.support import quick_only

MODEL = ["--classifier", "ccp", "--cv-folds", 3, "--cv-repeats", 1]
OUTCOME = ["--outcome", "relapse", "--positive", "yes"]


@pytest.fixture(scope="module")
def _noise(tmp_path_factory):
    out, (sheet, X) = tmp_path_factory.mktemp("noise") / "study", small_cohort(60, 300, effect=0)
    sheet["patient"] = [f"pt-{7919 * (i + 20):06d}" for i in range(60)]
    inputs = write_inputs(out / "inputs", sheet, X)
    command("run", *inputs, "--group", "patient", "--train", "2/3", *MODEL, "--out", out)
    command("train", "--all-samples", "--out", out)
    return out, sheet, X


@pytest.fixture
def noise(_noise, tmp_path):
    out, sheet, X = _noise
    copy = shutil.copytree(out, tmp_path / "study")
    return SimpleNamespace(out=copy, sheet=sheet, X=X, train=side(out, "train"), test=side(out, "test"))


def predict_then_score(models, sheet, X, folder):
    _, samples, _, matrix = files(folder / "in", sheet, X)
    command("predict", "--models", models, "--expression", matrix, "--out", folder)
    return "score", "--samples", samples, *OUTCOME, "--out", folder


def disguised(sheet, X):
    order, names = (
        np.random.default_rng(0).permutation(len(X)),
        pd.Index([f"n{i}" for i in range(len(X))], name="id"),
    )
    return sheet.iloc[order].drop(columns="patient").set_axis(names), (X.iloc[order] + 2).round(2).set_axis(
        names
    )


@pytest.mark.parametrize("disguise", quick_only([lambda *frames: frames, disguised], 1))
def test_the_training_matrix_is_refused(noise, tmp_path, disguise):
    frames = disguise(noise.sheet.loc[noise.train], noise.X.loc[noise.train])
    assert "seen 40 samples in training" in refusal(
        *predict_then_score(noise.out / "models", *frames, tmp_path / "p")
    )
    assert "seen_in_training" in refusal(
        "validate", "--name", "v", *files(tmp_path, *frames), "--out", noise.out
    )
    assert not (tmp_path / "p" / "score.json").exists()


def test_seen_samples_are_named_and_left_out(noise, tmp_path):
    command(*predict_then_score(noise.out / "models", noise.sheet, noise.X, tmp_path / "p"))
    result, report = record(tmp_path / "p", "score"), Report(tmp_path / "p")

    assert result["classifiers"]["ccp"]["auc"] == record(noise.out, "score")["classifiers"]["ccp"]["auc"]
    assert report.table("not-scored")["Samples"].astype(int).sum() == len(noise.train)
    assert says(report.classed("headline"), "20 held-out samples")
    assert says(report.section("methods"), "left out 40 test samples")
    assert report.section("summary").count("seen_in_training") == 1


def test_a_copy_of_the_predictions_still_marks_them(noise, tmp_path):
    score = predict_then_score(noise.out / "models", noise.sheet, noise.X, tmp_path / "p")
    copy = shutil.copy(tmp_path / "p" / "predictions.csv", tmp_path / "sent.csv")
    command(*score[:-1], tmp_path / "q", "--predictions", copy)

    assert record(tmp_path / "q", "score")["n_samples"] == 20
    assert "held-out" not in Report(tmp_path / "q").classed("headline")


def test_the_refitted_model_has_seen_the_test_set(noise):
    command("predict", "--models", noise.out / "final-models", "--force", "--out", noise.out)
    assert "seen 20 samples in training" in refusal("score", "--force", "--out", noise.out)


def test_another_split_is_scored_only_where_the_model_is_blind(noise, tmp_path):
    second = tmp_path / "second"
    command("split", "--config", noise.out / "study.toml", "--seed", 5, "--out", second)
    command("predict", "--models", noise.out / "models", "--out", second)
    command("score", "--out", second)

    blind = set(side(second, "test")) - set(noise.train)
    assert 0 < len(blind) == record(second, "score")["n_samples"] < 20


def test_a_model_of_all_samples_cannot_answer_the_hand_off(noise, tmp_path):
    command("seal", "--out", noise.out)
    sealed = noise.out / "handoff" / "test_expression.csv.gz"
    command(
        "predict", "--models", noise.out / "final-models", "--expression", sealed, "--out", tmp_path / "a"
    )
    assert "seen 20" in refusal(
        "score", "--predictions", tmp_path / "a" / "predictions.csv", "--out", noise.out
    )


def test_a_new_sample_of_a_training_patient_is_left_out(noise, tmp_path):
    sheet, X = (frame.rename(lambda name: f"x{name}") for frame in small_cohort(30, 300, effect=0, seed=3))
    sheet["patient"] = [*noise.sheet["patient"][noise.train[:4]], *(f"other-{i}" for i in range(26))]
    printed = command("validate", "--name", "v", *files(tmp_path, sheet, X), "--out", noise.out)
    assert "each is another sample of a training patient" in printed.out + printed.err
    assert record(noise.out / "validation" / "v", "score")["training_check"]["seen"] == dict.fromkeys(
        X.index[:4], "patient"
    )


def test_strangers_who_are_numbered_alike_are_not_accused(tmp_path):
    first, second = (
        [frame.set_axis(pd.RangeIndex(1, 51, name="id")) for frame in small_cohort(50, 300, seed=seed)]
        for seed in (1, 7)
    )
    command("train", *write_inputs(tmp_path / "a", *first), *MODEL, "--out", tmp_path)
    command("validate", "--name", "b", *files(tmp_path / "b", *second), "--out", tmp_path)
    assert record(tmp_path / "validation" / "b", "score")["training_check"] == {"seen": {}, "doubt": None}


def test_a_model_names_no_sample_or_patient(noise):
    folder = noise.out / "models" / "ccp"
    with np.load(folder / "arrays.npz") as arrays:
        content = (folder / "model.json").read_bytes() + b"".join(a.tobytes() for a in arrays.values())
    assert not [name for name in [*noise.X.index, *noise.sheet["patient"]] if name.encode() in content]


def test_a_format_1_model_is_checked_by_its_study_or_not_called_held_out(tmp_path):
    sheet, X = (
        pd.read_csv(STORED / "inputs" / f"{name}.csv", index_col=0) for name in ("samples", "expression")
    )
    declared = record(STORED, "score")["provenance"]["settings"]
    outcome = ["--outcome", declared["outcome"], "--positive", declared["positive"]]
    alone = shutil.copytree(STORED / "models" / "nsc", tmp_path / "alone")
    for models, out in ((STORED / "models" / "nsc", tmp_path / "a"), (alone, tmp_path / "b")):
        command(*predict_then_score(models, sheet, X, out)[:3], *outcome, "--out", out)

    assert record(tmp_path / "a", "score")["n_samples"] == 18
    assert "training_unchecked" in codes(record(tmp_path / "b", "score"))
    assert "held-out" not in Report(tmp_path / "b").section("summary")
    assert "could not be checked" in Report(tmp_path / "b").classed("headline")


def test_a_result_never_takes_the_hash_of_a_file_that_replaced_its_input(noise, monkeypatch):
    from cohortsplit.study.stages import train

    def replace_then_train(*arguments, real=train.train_models, **options):
        (noise.X + 1).to_csv(noise.out / "inputs" / "expression.csv")
        return real(*arguments, **options)

    before = record(noise.out, "train")["provenance"]["inputs"]
    monkeypatch.setattr(train, "train_models", replace_then_train)
    command("train", "--force", "--out", noise.out)

    assert record(noise.out, "train")["provenance"]["inputs"] == before
    assert "the expression matrix has changed" in refusal("predict", "--force", "--out", noise.out)


def test_a_plan_after_the_split_is_a_look(tmp_path):
    command("split", *write_inputs(tmp_path / "in", *small_cohort()), "--out", tmp_path)
    assert "has not been looked at" in Report(tmp_path).text
    command("plan", "--n-splits", 20, "--out", tmp_path)

    assert "planned_after_split" in codes(record(tmp_path, "plan"))
    assert says(Report(tmp_path).text, "has been looked at once")


@pytest.mark.parametrize("route", ["--config", "--split"])
def test_a_study_that_draws_on_a_scored_one_carries_its_looks(noise, tmp_path, route):
    inputs = [
        *files(tmp_path / "in", noise.sheet, noise.X),
        *OUTCOME,
        *MODEL,
        "--split",
        noise.out / "split.csv",
    ]
    given = ["--config", noise.out / "study.toml"] if route == "--config" else inputs
    for _ in range(2):
        command("run", *given, "--out", tmp_path / "again")

    assert record(tmp_path / "again", "score")["look"] == 2
    assert says(Report(tmp_path / "again").section("looks"), "includes 1 made in ‘study’")
    assert len(table(tmp_path / "again" / "report_files" / "looks.csv")) == 2


def test_a_study_of_other_patients_under_the_same_settings_starts_with_no_look(noise, tmp_path):
    sheet, X = small_cohort(60, 300, effect=0, seed=5)
    others = files(tmp_path / "in", sheet.assign(patient=sheet.index), X)
    command("run", "--config", noise.out / "study.toml", *others, "--out", tmp_path / "other")

    assert record(tmp_path / "other", "score")["look"] == 1


def test_another_outcome_column_is_warned_of(noise, tmp_path):
    sheet = noise.sheet.loc[noise.test].rename(columns={"relapse": "her2"})
    score = predict_then_score(noise.out / "models", sheet, noise.X.loc[noise.test], tmp_path / "p")
    command(*score[:3], "--outcome", "her2", *score[5:])
    assert "other_outcome" in codes(record(tmp_path / "p", "score"))


def test_ten_right_of_ten_beats_chance(tmp_path):
    command(
        "run",
        *write_inputs(tmp_path / "in", *small_cohort(60, effect=3)),
        "--train",
        50,
        *MODEL,
        "--out",
        tmp_path,
    )
    assert says(Report(tmp_path).classed("headline"), "10 held-out samples", "apart better than chance")


def test_sides_that_were_all_fixed_are_not_called_random(tmp_path):
    sheet, X = small_cohort()
    (tmp_path / "ids.txt").write_text("\n".join(sheet.index[:24]))
    command(
        "split",
        *write_inputs(tmp_path / "in", sheet, X),
        "--keep-test",
        tmp_path / "ids.txt",
        "--out",
        tmp_path,
    )
    assert "at random" not in Report(tmp_path).text
    assert "divided by the analyst" in Report(tmp_path).section("methods")


@pytest.mark.extended
def test_the_wang_pair_is_caught_under_other_ids(real_data, tmp_path):
    large, small = (real_data / "cohorts" / name for name in ("wang_286x300", "wang_121x966"))
    inputs = ["--samples", large / "samples.csv", "--expression", large / "expression.csv.gz"]
    genes = ["--genes-in", small / "expression.csv.gz"]
    command(
        "train", *inputs, "--outcome", "relapse", "--positive", "relapse", *genes, *MODEL, "--out", tmp_path
    )
    sheet, X = (
        pd.read_csv(small / name, index_col="sample_id") for name in ("samples.csv", "expression.csv.gz")
    )
    names = {name: f"n{i}" for i, name in enumerate(sheet.index)}
    renamed = files(tmp_path / "in", sheet.rename(names), X.rename(names))
    assert "seen_in_training" in refusal("validate", "--name", "w", *renamed, "--out", tmp_path)
