"""A sample whose values a model would have to make up gets no answer."""

import numpy as np
import pytest

import cohortsplit as cs
from tests.studies import codes, command, predictions, record, side, small_cohort, write_inputs

pytestmark = pytest.mark.usefixtures("without_figures")
TRAIN = ["--impute", "--classifier", "ccp", "--cv-folds", 2, "--cv-repeats", 1]


def test_a_new_sample_that_lacks_most_of_the_model_is_withheld(tmp_path):
    sheet, X = small_cohort(100, 60, effect=1.5)
    command("train", *write_inputs(tmp_path, sheet[:80], X[:80]), *TRAIN, "--out", tmp_path / "study")
    model, new = cs.load_model(tmp_path / "study/models"), X[80:].copy()
    new.loc[new.index[0], model.panel[1:]] = np.nan
    new.loc[new.index[1], model.panel[0]] = np.nan
    new.loc[new.index[2], new.columns.difference(model.panel)] = np.nan
    new.to_csv(tmp_path / "new.csv")
    predict = ["predict", "--models", tmp_path / "study/models", "--expression", tmp_path / "new.csv"]

    assert "1 sample under ccp" in command(*predict, "--out", tmp_path / "safe").err
    rows = predictions(tmp_path / "safe", "ccp").loc[new.index]
    assert rows["probability"].isna().tolist() == [True] + [False] * 19
    assert rows["withheld"].iloc[0] == "mostly_missing"
    command(*predict, "--accept", "mostly_missing", "--out", tmp_path / "bold")
    assert predictions(tmp_path / "bold", "ccp")["probability"].notna().all()
    with pytest.warns(cs.CohortWarning, match="over half of the model"):
        model.predict(new)
    model.predict(new[1:])


def test_such_samples_of_the_test_set_are_scored_with_a_warning(tmp_path):
    (sheet, X), out = small_cohort(80, 60, effect=1.5), tmp_path / "study"
    command("split", *write_inputs(tmp_path, sheet, X), "--out", out)
    X.loc[side(out, "test")[:3], X.columns[:10]] = np.nan
    inputs = write_inputs(tmp_path / "gaps", sheet, X)
    command("run", *inputs, *TRAIN, "--split", out / "split.csv", "--out", out := tmp_path / "again")
    assert "mostly_missing" in codes(record(out, "predictions"))
    assert record(out, "score")["n_samples"] == predictions(out, "ccp")["probability"].count()
    assert "3 samples under ccp" in (out / "report.html").read_text(encoding="utf-8")
