"""The default model in a whole study."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import cohortsplit as cs
from tests.claims.reading import Report
from tests.studies import command, predictions, record, small_cohort, write_inputs

pytestmark = pytest.mark.usefixtures("without_figures")


@pytest.mark.extended
def test_the_formula_gives_the_predictions_with_ranks_batches_patients_and_a_cap(tmp_path):
    sheet, X = small_cohort(120, 60, effect=1.2)
    visit = sheet.groupby("relapse").cumcount() // 2
    sheet["patient"], sheet["lab"] = sheet["relapse"] + visit.astype(str), np.where(visit % 2, "a", "b")
    X[sheet["lab"] == "a"] += np.random.default_rng(0).normal(size=60)
    options = ["--transform", "rank", "--batch", "lab", "--group", "patient", "--max-genes", 8]
    models, out = ["--classifier", "blend,ccp", "--cv-folds", 3, "--cv-repeats", 1], tmp_path / "study"
    command("run", *write_inputs(tmp_path, sheet, X), *options, *models, "--train", 80, "--out", out)

    rows, steps = predictions(out, "blend"), cs.load_model(out / "models/blend").steps
    values = steps.transform_genes(X.loc[rows.index], np.arange(60), sheet.loc[rows.index])
    weights = pd.read_csv(out / "models/blend/signature.csv", index_col="term")["weight"]
    by_hand = values.assign(**{"(intercept)": 1.0})[weights.index] @ weights
    np.testing.assert_allclose(expit(by_hand), rows["probability"], atol=1e-9)
    assert len(weights) <= 8 + 1
    assert record(out, "train")["primary"] == record(out, "final-models")["primary"] == "blend"
    assert record(out, "score")["classifiers"]["blend"]["auc"]["estimate"] > 0.8
    assert "stable" in set(Report(out).table("features-blend")["Stable"])


def test_without_a_cap_it_keeps_noise_in_every_fold_and_so_no_gene_is_called_stable(tmp_path):
    inputs = write_inputs(tmp_path, *small_cohort(40, 20, effect=0))
    command("train", *inputs, "--classifier", "blend", "--cv-folds", 2, "--cv-repeats", 1, "--out", tmp_path)
    genes = Report(tmp_path).table("features-blend")
    assert (genes["Folds that chose it"] == 1).any()
    assert "stable" not in set(genes["Stable"])
