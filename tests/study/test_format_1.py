"""A simulated study as format 1 stores it. Every release must open it whole, so never regenerate it."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cohortsplit as cs
from tests.studies import command, record, results, table

STORED = Path(__file__).parent / "format_1"
MODELS = ["ccp", "nsc", "svm", "forest", "gp", "combiner", "pathifier"]
STAGES = ["simulate", "check", "plan", "split", "seal", "train", "predict", "score", "refit", "compare"]


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "study")


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_the_stored_probabilities(name):
    rows = pd.read_csv(STORED / "predictions.csv", index_col="sample_id").query("classifier == @name")
    X = pd.read_csv(STORED / "inputs" / "expression.csv", index_col="sample_id").loc[rows.index]
    model = cs.load_model(STORED / "models" / name)

    assert len(rows) == 18
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], rows["probability"], rtol=0, atol=1e-9)


def test_the_refitted_model_opens():
    assert cs.load_model(STORED / "final-models" / "nsc").n_train == 54


def test_the_report_holds_every_stage(stored):
    page = cs.Study(stored).report().read_text(encoding="utf-8")

    assert list(table(stored / "report_files" / "settings.csv")["Stage"]) == STAGES
    assert "looked at twice" in page


def test_running_again_keeps_every_result(stored):
    before = results(stored)
    assert command("run", "--out", stored).out.count("already done") == 5
    assert results(stored) == before


def test_predictions_on_the_handoff_are_scored_with_its_key(stored, tmp_path):
    sealed = stored / "handoff" / "test_expression.csv.gz"
    command("predict", "--models", stored / "models", "--expression", sealed, "--out", tmp_path / "analysts")
    command("score", "--predictions", tmp_path / "analysts" / "predictions.csv", "--out", stored)

    now, then = (record(folder, "score")["classifiers"] for folder in (stored, STORED))
    for name in MODELS:
        assert now[name]["confusion"] == then[name]["confusion"]
        # Format 1's limits were DeLong's.
        assert now[name]["auc"]["estimate"] == pytest.approx(then[name]["auc"]["estimate"])
