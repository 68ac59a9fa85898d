"""The model-based method."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.special import ndtr

from benchmarks.dobbin_simon import GRID, beside_table_one
from cohortsplit import InputError, simulate_split
from cohortsplit.classifiers import CompoundCovariate
from cohortsplit.outcomes.binary.auc import auc_interval
from cohortsplit.planning.simulated.replicates import optimal_alpha, separation
from tests.support import quick_only, reference

SMALL = {"n_informative": 5, "effect": 1.0, "n_genes": 200, "n_replicates": 100}


def test_expected_accuracy_and_best_alpha_match_mkmisc():
    for case in reference("dobbin2007")["optimal_alpha"]:
        model = (case["n"] // 2, case["n"] // 2), case["m"], case["std_fc"], case["p"]
        assert ndtr(separation(0.001, *model)) == pytest.approx(case["pcc_at_alpha_0.001"], abs=1e-10)
        assert ndtr(separation(optimal_alpha(*model), *model)) == pytest.approx(case["pcc_R"], abs=1e-4)


@pytest.mark.extended
@pytest.mark.parametrize(
    ("correlation", "given"), quick_only([(0, False), (0.6, False), (-0.2, False), (0.6, True)], 1)
)
def test_the_accuracy_is_that_of_the_real_classifier_on_real_draws(correlation, given):
    covariance = block_diag(*[(1 - correlation) * np.eye(4) + correlation] * 10)
    genes = {"covariance": 9 * covariance} if given else {"correlation": correlation, "block_size": 4}
    curve = simulate_split(
        60, n_informative=4, effect=1.0, n_genes=40, positive_share=1 / 3, n_replicates=2000, **genes
    ).curve
    at, rng, errors = list(curve.n_train).index(30), np.random.default_rng(0), []
    y, root = np.arange(1530) % 3 == 0, np.linalg.cholesky(covariance)
    for _ in range(300):
        X = rng.normal(size=(len(y), 40)) @ root.T + np.outer(y, np.arange(40) < 4)
        model = CompoundCovariate(curve.alpha[at], probability=False).fit(X[:30], y[:30])
        errors.append(np.mean(model.predict(X[30:]) != y[30:]))
    assert curve.error[at] == pytest.approx(np.mean(errors), abs=4 * np.std(errors) / np.sqrt(300))
    test_noise = np.mean(errors) * (1 - np.mean(errors)) / 1500
    # The variance of 300 skewed draws is good to about a sixth.
    assert curve.accuracy_variance[at] == pytest.approx(np.var(errors) - test_noise, rel=0.5)


def test_the_three_parts_follow_their_definitions():
    result = simulate_split(100, **SMALL)
    curve = result.to_frame()
    assert curve["n_train"].tolist() == list(range(10, 100, 10))
    assert np.allclose(curve["squared_bias"], (curve["error"] - 1 + result.full_accuracy) ** 2)
    mean_of_products = curve["error"] * (1 - curve["error"]) - curve["accuracy_variance"] * 99 / 100
    assert np.allclose(curve["binomial_variance"], mean_of_products / (100 - curve["n_train"]))
    assert np.allclose(
        curve["mse"], curve[["accuracy_variance", "binomial_variance", "squared_bias"]].sum(axis=1)
    )
    assert result.optimal_n_train == curve["n_train"][curve["mse"].idxmin()]


def test_a_flat_optimum_is_labelled_as_in_the_paper():
    result = simulate_split(100, **SMALL | {"n_informative": 50, "effect": 2.0})
    assert result.optimal_label == f"{result.flat_from}+"
    assert result.flat_from <= 20


def test_the_expected_auc_and_its_width_are_those_of_normal_scores():
    result = simulate_split(400, n_informative=1, effect=1.5, n_genes=1, n_replicates=20)
    assert result.full_auc == pytest.approx(ndtr(1.5 / np.sqrt(2)), abs=1e-6)
    y, rng = np.arange(400 - result.recommended_n_train) % 2, np.random.default_rng(0)
    tests = [auc_interval(y, rng.normal(1.5 * y), np.arange(len(y))) for _ in range(50)]
    assert result.auc_interval_width == pytest.approx(np.mean([t.high - t.low for t in tests]), rel=0.05)


def test_verdicts():
    grid = simulate_split([50, 100], **SMALL | {"effect": [0.1, 1.0]}).to_frame()
    assert grid["verdict"].tolist() == ["too_small", "too_small", "no_signal", "split"]


def test_one_seed_gives_one_answer_for_any_workers():
    one, two, other = (simulate_split(60, **SMALL, rng=s, n_jobs=n) for s, n in ((1, 1), (1, 2), (2, 1)))
    assert one.to_dict() == two.to_dict() != other.to_dict()


def test_the_grid_is_drawn_with_a_cell_and_a_point_for_each_scenario():
    grid = simulate_split([60, 80], **SMALL | {"effect": [0.5, 1.0, 2.0]})
    assert sum(len(axes.texts) for axes in grid.plot("table").axes) == 6
    assert grid.plot().axes[0].lines[0].get_ydata().tolist() == grid.to_frame()["excess_rmse_1/2"].tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_informative": 201}, "There cannot be 201 informative genes among 200 genes"),
        ({"correlation": -0.5}, "gives a covariance that is not positive definite"),
        ({"correlation": 1}, "Give a --correlation above -0.0526 and below 1"),
        ({"covariance": np.ones((200, 200))}, "The covariance is not positive definite"),
        ({"covariance": np.tri(200)}, "The covariance is not symmetric"),
        ({"covariance": np.eye(9)}, "The covariance is for 9 genes, but --n-genes is 200"),
        ({"positive_share": 0.01}, "leaves 1 sample of 100 in one class"),
        ({"effect": np.nan}, "The effect is nan"),
        ({"n_replicates": 1}, "Give a whole number from 2 up"),
    ],
)
def test_impossible_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        simulate_split(100, **SMALL | options)


@pytest.mark.slow
def test_table_1_of_the_paper():
    cells = beside_table_one(simulate_split(**GRID))
    assert len(cells) == 36
    assert (cells["Excess RMSE"] < 0.01).all()
    assert (cells["Gap"] <= np.where(cells["Samples"] == 200, 1.5, 6.5)).all()
