"""A forecast promises no more than its test set can give."""

import numpy as np
import pytest

import cohortsplit as cs
from tests.claims.reading import Report, says
from tests.studies import SUBTYPES, command, files, record, subtype_cohort

pytestmark = pytest.mark.usefixtures("without_figures")


@pytest.mark.parametrize(("effect", "verdict"), [(0.5, "no_signal"), (1.0, "split")])
def test_a_simulated_model_must_beat_calling_the_larger_class(effect, verdict):
    design = cs.simulate_split(
        120, n_informative=20, effect=effect, n_genes=5000, positive_share=0.3, n_replicates=20
    )
    assert design.full_auc > 0.65
    assert design.verdict == verdict
    assert says(design.advice, "all alike", "0.70") == (design.recommended_n_train == 80) == (effect == 0.5)


def test_a_grid_gives_the_auc_of_the_test_set_whose_width_it_gives(tmp_path):
    model = ["--n-samples", 100, "--informative", 10, "--effect", "0.6,1", "--n-genes", 500]
    command("simulate", *model, "--n-replicates", 20, "--out", tmp_path)
    rows, scenarios = Report(tmp_path).table("scenarios"), record(tmp_path, "simulation")["scenarios"]
    assert list(rows["Test AUC"]) == [round(one["expected_auc"]["estimate"], 2) for one in scenarios]
    assert rows["Test AUC"][0] < rows["AUC"][0]


def test_a_plan_expects_the_wide_limits_of_a_small_class_that_is_never_missed(tmp_path):
    inputs = files(tmp_path / "data", *subtype_cohort((50, 30, 7), effect=5))
    printed = command("plan", *inputs, *SUBTYPES, "--n-splits", 20, "--out", tmp_path).out
    plan = record(tmp_path, "plan")
    y = np.repeat(range(3), list(plan["test_counts"].values()))
    perfect = cs.score_predictions(y, np.eye(3)[y]).balanced_accuracy
    expected = plan["performance"]["balanced_accuracy"]["expected"]
    assert expected["estimate"] > 0.99
    assert expected["low"] == pytest.approx(perfect.low, abs=0.02)
    assert plan["by_stand_in"] and "Its accuracy" not in printed
