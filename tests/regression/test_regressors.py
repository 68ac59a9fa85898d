"""The models of a continuous outcome, and their prediction intervals."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from cohortsplit.errors import InputError
from cohortsplit.models.linear import Gaussian, elastic_net
from cohortsplit.models.regression.base import Training
from cohortsplit.models.regression.foreign import ForeignRegressor, with_intervals
from cohortsplit.models.regression.ridge import LinearRegression
from cohortsplit.regression import ComponentRegression, PenalizedLinear, RegressionForest, RidgeRegression
from cohortsplit.saved_state import check_saved

MODELS = {
    "enet": PenalizedLinear(random_state=0),
    "ridge": RidgeRegression(),
    "superpc": ComponentRegression(),
    "forest": RegressionForest(n_trees=25, n_tuning_trees=4, n_folds=3),
}
every_model = pytest.mark.parametrize("model", [*map(clone, MODELS.values())], ids=MODELS)


def draw(n_samples, n_genes=60, *, effect=1.5, seed=0, skewed=False):
    """The first five genes share a factor, which moves the outcome."""
    rng = np.random.default_rng(seed)
    factor, X = rng.normal(size=n_samples), rng.normal(size=(n_samples, n_genes))
    X[:, :5] += 1.5 * factor[:, None]
    errors = rng.exponential(size=n_samples) if skewed else rng.normal(size=n_samples)
    return X + 8, 20 + effect * factor + errors


@parametrize_with_checks([*map(clone, MODELS.values()), LinearRegression()])
def test_scikit_learn_check_passes(estimator, check):
    check(estimator)


@every_model
def test_it_finds_the_signal_and_loses_little_on_noise(model):
    for effect, least in ((1.5, 0.45), (0, -0.15)):
        X, y = draw(600, effect=effect)
        assert model.fit(X[:100], y[:100]).score(X[100:], y[100:]) > least
        check_saved(model)


@every_model
@pytest.mark.parametrize(("factor", "shift"), [(1e6, 3e9), (1e-9, 0)])
def test_the_outcomes_unit_changes_nothing(model, factor, shift):
    X, y = draw(50)
    plain, other = clone(model).fit(X, y), clone(model).fit(X, factor * y + shift)
    assert other.selected_features_ == plain.selected_features_
    assert (other.predict_interval(X) - shift) / factor == pytest.approx(plain.predict_interval(X), abs=1e-3)


@every_model
def test_max_genes_is_kept_to(model):
    X, y = draw(80)
    model = clone(model).set_params(max_genes=3).fit(X, y)
    assert 0 < len(model.support_) <= 3
    assert set(model.support_) < set(range(5))
    panel = pd.DataFrame(X).add_prefix("g")
    assert model.fit(panel, y).predict(panel[model.selected_features_]) == pytest.approx(model.predict(panel))


@pytest.mark.parametrize(
    "model", [*map(clone, MODELS.values()), ForeignRegressor(KNeighborsRegressor(1))], ids=str
)
def test_copies_of_a_patient_do_not_narrow_the_intervals(model):
    X, y = draw(40, effect=0)
    patients = np.repeat(np.arange(40), 4)
    width = np.ptp(model.fit(X[patients], y[patients], groups=patients).margins_)
    assert width > 2.5  # For normal errors of sd 1 it is 3.3.
    assert np.ptp(model.fit(X[patients], y[patients]).margins_) < width


def test_inner_folds_keep_patients_whole():
    X, y = draw(60)
    patients = np.arange(60) % 17
    folds = Training.of(X, y, patients, 10, np.random.default_rng(0)).folds
    assert sorted(np.concatenate([held_out for _, held_out in folds])) == list(range(60))
    assert not any(set(patients[train]) & set(patients[held_out]) for train, held_out in folds)


@every_model
@pytest.mark.parametrize("n_samples", [1, 3, 30])
def test_a_constant_outcome_or_constant_genes_give_the_mean(model, n_samples):
    X, y = draw(n_samples)
    assert model.fit(X, np.full(n_samples, 0.1)).predict(X) == pytest.approx(0.1)
    assert model.fit(0 * X + 0.1, y).predict(X) == pytest.approx(y.mean())


@every_model
def test_text_in_the_outcome_is_refused(model):
    with pytest.raises(InputError) as error:
        model.fit(np.eye(4), [1.5, "<0.1", 2, 3])
    assert (
        str(error.value) == "y is text or infinity for row 1: <0.1.\nGive one finite number for each sample."
    )


@pytest.mark.parametrize("n_genes", [8, 200])
def test_ridge_is_scikit_learns_and_leaves_out_patients_exactly(n_genes):
    X, y = draw(30, n_genes)
    Z, patients = (X - X.mean(axis=0)) / X.std(axis=0), np.arange(30) % 22
    theirs, held_out = Ridge(alpha=0.7 * 30), np.empty(30)
    for patient in range(22):
        own = patients == patient
        held_out[own] = theirs.fit(Z[~own], y[~own]).predict(Z[own])

    model = RidgeRegression(0.7).fit(X, y, groups=patients)

    assert model.predict(X) == pytest.approx(theirs.fit(Z, y).predict(Z))
    assert model._fit(X, Training(y, patients, [], None)) == pytest.approx(held_out)


def test_supervised_components_are_a_regression_on_the_best_genes_components():
    X, y = draw(60)
    model = ComponentRegression(n_genes=8, n_components=2).fit(X, y)
    best = np.argsort(-np.abs(np.corrcoef(X.T, y)[-1, :-1]))[:8]
    components = np.linalg.svd(X[:, best] - X[:, best].mean(axis=0), full_matrices=False)[0][:, :2]
    assert model.selected_features_ == [f"x{j}" for j in best]
    assert np.corrcoef(components @ components.T @ y, model.predict(X))[0, 1] == pytest.approx(1)


def test_the_forest_follows_a_bend_that_a_line_cannot():
    X = np.random.default_rng(0).normal(size=(400, 5))
    y = np.abs(X[:, 0] + 0.5)
    forest, line = (clone(MODELS[name]).fit(X[:200], y[:200]) for name in ("forest", "enet"))
    assert forest.score(X[200:], y[200:]) > 0.7 > 0.5 > line.score(X[200:], y[200:])


def test_no_leaf_is_of_one_patient_however_many_samples_they_have():
    X, y = draw(30)
    y[:] = np.arange(30) == 0
    patients = np.repeat(np.arange(30), 8)
    model = RegressionForest(n_trees=200, n_tuning_trees=4).fit(X[patients], y[patients], groups=patients)
    leaves = model.leaf_votes_[model.split_genes_ < 0]
    # A leaf without that patient is at -1/30, and one of that patient alone would be at 29/30.
    assert 1 < leaves.max() / -leaves.min() < 20


@every_model
def test_no_margin_is_one_patients_error(model):
    X, y = draw(39)
    errors = y - model.fit(X, y)._fit(X, Training.of(X, y, None, model.n_folds, model._generator()))
    assert np.abs(errors[:, None] - model.margins_).min() > 1e-5


def test_skewed_errors_give_a_lopsided_interval():
    low, high = RidgeRegression().fit(*draw(400, 5, effect=0, skewed=True)).margins_
    assert (low, high) == pytest.approx((-0.95, 2.0), abs=0.35)


def test_another_librarys_regressor_gets_intervals_and_a_classifier_is_refused():
    X, y = draw(1200, 10)
    model = with_intervals(Ridge()).fit(X[:200], y[:200])
    low, high = model.predict_interval(X[200:]).T
    assert model.predict(X) == pytest.approx(Ridge().fit(X[:200], y[:200]).predict(X))
    assert np.mean((low < y[200:]) & (y[200:] < high)) == pytest.approx(0.9, abs=0.05)
    assert with_intervals(MODELS["enet"]) is MODELS["enet"]
    with pytest.raises(InputError, match="LogisticRegression is a classifier"):
        with_intervals(LogisticRegression())


@pytest.mark.parametrize("seed", range(6))
def test_long_strides_find_as_good_a_penalty_as_the_whole_path(seed):
    X, y = draw(60, 200, effect=seed / 2, seed=seed)
    folds = Training.of(X, y, None, 10, np.random.default_rng(seed)).folds
    quick, whole = (
        elastic_net(X, Gaussian(y), l1_ratio=0.5, folds=folds, stop_early=s) for s in (True, False)
    )
    assert len(quick.penalties) < 45
    assert quick.deviance.min() == pytest.approx(whole.deviance.min(), 0.005)
    assert np.mean((y - quick.held_out[:, 0]) ** 2) == pytest.approx(quick.deviance.min())
