"""A simulated study of each kind as formats 2 and 3 store it. Never regenerate them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cohortsplit as cs
from tests.studies import command, predictions, record, results, side, table
from tests.support import quick_only

HERE = Path(__file__).parent
STUDIES = sorted(path.relative_to(HERE).as_posix() for path in HERE.glob("format_[23]/*"))


@pytest.fixture(params=STUDIES)
def original(request):
    return HERE / request.param


@pytest.fixture
def stored(original, tmp_path):
    return shutil.copytree(original, tmp_path / original.name)


def models(study):
    return list(record(study, "train")["classifiers"])


def assert_same_predictions(now, then, name):
    expected = predictions(then, name).drop(columns="primary")
    found = predictions(now, name).loc[expected.index, expected.columns]

    assert len(expected) >= 10
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=1e-9)


def test_the_models_give_the_stored_predictions(stored, tmp_path):
    matrix, out = stored / "inputs" / "expression.csv", tmp_path / "again"
    # A model with batches' offsets must be told each sample's batch.
    has_batch = record(stored, "train")["provenance"]["settings"].get("batch")
    sheet = ["--clinical-sheet", stored / "inputs" / "samples.csv"] if has_batch else []
    command("predict", "--models", stored / "models", "--expression", matrix, *sheet, "--out", out)

    for name in models(stored):
        assert_same_predictions(out, stored, name)


@pytest.mark.parametrize("format", [2, 3])
def test_the_models_still_know_a_renamed_copy_of_their_training_samples(format, tmp_path):
    study = HERE / f"format_{format}" / "two_classes"
    X = pd.read_csv(study / "inputs" / "expression.csv", index_col="sample_id")
    X.rename(index=lambda name: f"copy-{name[3:6]}").to_csv(tmp_path / "copy.csv")
    command("predict", "--models", study / "models", "--expression", tmp_path / "copy.csv", "--out", tmp_path)

    rows = table(tmp_path / "predictions.csv")
    trained = {f"copy-{name[3:6]}" for name in side(study, "train")}
    assert set(rows["sample_id"][rows["seen_in_training"] != ""]) == trained


@pytest.mark.parametrize("study", sorted(HERE.glob("format_3/*")), ids=lambda path: path.name)
def test_an_adapted_model_gives_the_stored_predictions(study, tmp_path):
    matrix, adapted = study / "inputs" / "other" / "expression.csv", study / "adapted"
    command("predict", "--models", adapted / "models", "--expression", matrix, "--out", tmp_path)

    assert_same_predictions(tmp_path, adapted / "predicted", record(study, "train")["primary"])


def test_the_refitted_model_opens(stored):
    model = cs.load_model(stored / "final-models" / record(stored, "train")["primary"])

    assert model.n_train == len(table(stored / "split.csv"))


def test_the_report_holds_every_stage(stored):
    page = cs.Study(stored).report().read_text(encoding="utf-8")

    stages = set(table(stored / "report_files" / "settings.csv")["Stage"])
    assert stages >= {"check", "plan", "split", "train", "predict", "score", "refit"}
    assert ("recruit" in stages) == (stored / "recruit.json").exists()
    assert "samples of other" in page


@pytest.mark.parametrize("original", quick_only(STUDIES, 1, 2, 4), indirect=True)
def test_running_again_keeps_every_result(stored):
    before = results(stored)
    n_stages = 6 if record(stored, "score")["format"] == 2 else 7  # Format 2's `run` ended with the score.
    assert command("run", "--out", stored).out.count("already done") == n_stages
    assert results(stored) == before


@pytest.mark.parametrize("original", quick_only(STUDIES, 1, 2, 4), indirect=True)
def test_validating_again_gives_the_stored_figures(stored, original):
    command("validate", "--name", "other", "--force", "--out", stored)

    now, then = (folder / "validation" / "other" for folder in (stored, original))
    for name in models(stored):
        assert_same_predictions(now, then, name)
    combined = [record(folder, "score")["added_value"]["difference"]["estimate"] for folder in (now, then)]
    np.testing.assert_allclose(*combined, rtol=0, atol=1e-9)
