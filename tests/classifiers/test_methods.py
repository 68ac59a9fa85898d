"""What is particular to each classifier."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.svm import NuSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from cohortsplit.classifiers import Combiner, CompoundCovariate, Pathifier, ReliefSVM, ShrunkenCentroids
from cohortsplit.errors import InputError
from cohortsplit.models.classification import pathifier, tuning
from cohortsplit.models.classification.base import TrainingSet
from cohortsplit.models.classification.discriminant import eliminate, fit_lda
from cohortsplit.models.classification.growing import grow_trees
from cohortsplit.models.classification.nu_svm import fit_nu_svm
from cohortsplit.models.classification.relief_svm import _most_chosen
from cohortsplit.models.ranking.moments import class_moments
from cohortsplit.models.trees import Trees
from cohortsplit.resampling.folds import stratified_folds
from tests.support import simulate

pathway_classifiers = pytest.mark.parametrize("classifier", [Combiner, Pathifier])


def arrays(*args, **kwargs):
    return (data.to_numpy() for data in simulate(*args, **kwargs))


def test_fold_auc_matches_scikit_learn_with_ties():
    X, y = arrays(30, 12, share=0.3)
    assert_allclose(tuning.auc(X.round(), y), [roc_auc_score(y, column) for column in X.round().T])


def test_later_losses_break_ties_and_then_the_earlier_candidate():
    assert tuning.best(np.array([2, 1, 1, 1]), np.array([0.0, 0.5, 0.3 + 1e-15, 0.3])) == 2


def test_logistic_slope_is_the_best_fit_and_stays_positive():
    X, y = arrays(40, 1, effect=2)
    scores, targets = X[:, 0] - 1, np.where(y, 21 / 22, 1 / 22)
    optimum = minimize_scalar(
        lambda slope: np.sum(np.logaddexp(0, slope * scores) - targets * slope * scores)
    )
    right, wrong, separated = tuning.logistic_slopes(np.column_stack([scores, -scores, 2.0 * y - 1]), y)
    assert right == pytest.approx(optimum.x, rel=1e-5)
    assert 0 < wrong < 0.01
    assert expit(separated) == pytest.approx(21 / 22)


def test_probabilities_keep_the_order_of_extreme_and_tiny_log_odds():
    log_odds = np.array([-1e6, -501, -500, -25, -1e-30, 0, 1e-30, 20, 25, 40, 500, 501, 1e6])
    probability = tuning.probabilities(log_odds)[:, 1]
    assert (np.diff([0, *probability, 1]) > 0).all()
    assert_allclose(probability, expit(log_odds), atol=1e-9, rtol=0)


def test_compound_covariate_without_the_map_needs_no_folds(monkeypatch):
    X, y = simulate()
    expected = CompoundCovariate(0.01).fit(X, y).decision_function(X)
    monkeypatch.delattr(TrainingSet, "folds")
    model = CompoundCovariate(0.01, probability=False).fit(X, y)
    assert np.array_equal(model.decision_function(X), expected)
    assert not hasattr(model, "predict_proba")


def test_compound_covariate_keeps_the_best_gene_when_none_passes():
    X, y = simulate()
    best = X.columns[np.argmax(np.abs(class_moments(X.to_numpy(), y.to_numpy()).t))]
    assert CompoundCovariate(1e-30).fit(X, y).selected_features_ == [best]


@pytest.mark.parametrize("classifier", [CompoundCovariate, ShrunkenCentroids])
def test_among_errorless_candidates_tuning_finds_the_informative_genes(classifier):
    support = set(classifier().fit(*simulate(60, 2000, n_informative=20, effect=3)).support_)
    assert support >= set(range(20))


@pytest.mark.parametrize("classifier", [CompoundCovariate(alpha=0.01), ReliefSVM()])
def test_map_is_timid_on_noise_because_folds_select_anew(classifier):
    spreads = []
    for seed in range(8):
        X, y = simulate(140, 2000, effect=0, seed=seed)
        spreads.append(classifier.fit(X[:40], y[:40]).predict_proba(X[40:])[:, 1].std())
    assert np.mean(spreads) < 0.12


def test_shrunken_centroids_ignore_constant_genes():
    X, y = simulate(40, 20)
    padded = pd.concat([X, (X * 0).add_prefix("zero_"), (X * 0 + 0.1).add_prefix("low_")], axis=1)
    assert_allclose(*(ShrunkenCentroids().fit(data, y).predict_proba(data) for data in (X, padded)))


def test_shrunken_centroids_with_no_gene_left_predict_the_prior():
    X, y = simulate(40, 20, share=0.25)
    assert_allclose(ShrunkenCentroids(99).fit(X, y).predict_proba(X)[:, 1], 0.25)


def test_intensity_filter_drops_dim_genes_but_not_one_bright_in_a_single_class():
    X, y = simulate(60, 40, effect=2)
    X += np.where(np.arange(40) % 2, 10, 4)
    X["g0002"] += 2 * y
    assert list(ReliefSVM(10, alpha=1e-5).fit(X, y).support_) == [1, 2, 3, 5, 7, 9]


def test_intensity_filter_is_waived_on_centred_data_and_when_it_leaves_nothing():
    X, y = simulate(60, 40, effect=2)
    X -= X.mean()
    for data in (X, X - np.where(np.arange(40) < 10, 1.1, 0), X + np.where(np.arange(40) < 10, 2, 10)):
        assert list(ReliefSVM(10, alpha=1e-5).fit(data, y).support_) == list(range(10))


def test_svm_panel_is_ordered_by_how_often_genes_were_chosen():
    rankings = [np.array(genes) for genes in ([3, 1, 0], [3, 1, 2], [2, 1, 3])]
    assert list(_most_chosen(rankings, [2, 2, 2], class_moments(*arrays(10, 5)))) == [1, 3, 2, 0]


def test_genes_chosen_equally_often_go_by_t_and_not_by_column():
    X, y = arrays(30, 2, n_informative=1, effect=3)
    rankings = [np.array([0]), np.array([1])]
    assert list(_most_chosen(rankings, [1, 1], class_moments(X[:, ::-1], y))) == [1, 0]


def test_nu_is_kept_feasible_for_two_cases_and_eight_controls():
    assert ReliefSVM().fit(*simulate(10, 50, share=0.2, effect=3)).tuning_["nu"] < 0.4


@pytest.mark.parametrize("seed", range(10))
def test_svm_follows_the_signal_where_classes_overlap_too_much_for_its_nu(seed):
    X, y = arrays(200, 1, effect=0.6, seed=seed)
    plane = fit_nu_svm(X, y, 0.5)
    assert plane.nu > 0.5
    assert 0 < plane.weights[0] < 10


@pytest.mark.parametrize(("n_classes", "n_genes"), [(2, 1), (2, 30), (4, 30)])
def test_the_trees_are_scikit_learns(n_classes, n_genes):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, n_genes)).round(1), rng.integers(n_classes, size=150)
    X[:, 1::2] = X[:, 1::2] > 1  # Such genes are constant in many nodes.
    outcome, samples = np.eye(n_classes)[y, int(n_classes == 2) :], rng.integers(150, size=(60, 150))
    seeds = np.array([np.random.RandomState(seed).randint(2**31 - 1) for seed in range(60)])
    theirs = [
        DecisionTreeRegressor(max_features="sqrt", random_state=seed).fit(X[rows], outcome[rows])
        for seed, rows in enumerate(samples)
    ]
    ours, new = grow_trees(X, outcome.copy(), samples, seeds), np.vstack([X, X + 0.05])
    for name, array in vars(Trees.of(theirs)).items():
        assert np.array_equal(getattr(ours, name), array), name
    assert_allclose(ours.votes(new), sum(tree.predict(new) for tree in theirs))


@pytest.mark.parametrize("n_genes", [1, 5, 200])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_svm_is_libsvms(n_genes, weighted):
    X, y = arrays(90, n_genes, effect=1.5)
    weights = np.random.default_rng(0).permutation(np.linspace(0.5, 1.5, 90)) if weighted else None
    plane = fit_nu_svm(X, y, 0.5, tolerance=1e-8, weights=weights)
    theirs = NuSVC(nu=plane.nu, kernel="linear", tol=1e-8).fit(X, y, sample_weight=weights)
    assert_allclose(plane.score(X), theirs.decision_function(X), atol=1e-5)


def test_regression_trees_make_the_gini_splits():
    X, y = arrays(200, 8)
    first, second = (
        kind(max_depth=2, random_state=0).fit(X, y).tree_
        for kind in (DecisionTreeClassifier, DecisionTreeRegressor)
    )
    assert np.array_equal(first.threshold, second.threshold)


@pytest.mark.parametrize("seed", range(3))
def test_elimination_matches_refitting_at_every_step(seed):
    X, y = arrays(50, 12, n_informative=4, effect=0.7, seed=seed)
    X = (X + X[:, [5]]) * np.arange(1, 13)
    folds = stratified_folds(y, None, 5, seed)
    left, steps = list(range(12)), []
    while left:
        areas, shares = [], 0
        for train, test in folds:
            weights, _ = fit_lda(X[train][:, left], y[train], 0.5)
            areas.append(roc_auc_score(y[test], X[test][:, left] @ weights))
            squares = (weights * class_moments(X[train][:, left], y[train]).sd) ** 2
            shares += squares / squares.sum()
        steps.append((round(np.mean(areas), 9), -len(left), left.copy()))
        del left[np.argmin(shares)]
    assert sorted(eliminate(X, y, folds, 0.5)) == max(steps)[2]


@pathway_classifiers
def test_probes_positions_and_names_give_one_model(classifier):
    X, y = simulate(40, 12, n_informative=4)
    positions = {"a": [0, 1, 2, 3], "b": [4, 5, 6, 7]}
    by_name = classifier({name: [*X.columns[at], "absent"] for name, at in positions.items()}).fit(X, y)
    symbols = {probe: [f"GENE{j}"] for j, probe in enumerate(X.columns)}
    by_probe = classifier({name: [f"GENE{j}" for j in at] for name, at in positions.items()}, symbols).fit(
        X, y
    )
    by_position = classifier(positions).fit(X.to_numpy(), y)
    assert np.array_equal(by_name.predict_proba(X), by_probe.predict_proba(X))
    assert np.array_equal(by_name.predict_proba(X), by_position.predict_proba(X.to_numpy()))
    assert (by_name.tuning_["n_sets_matched"], by_name.tuning_["n_genes_matched"]) == (2, 8)


@pathway_classifiers
def test_unmatched_gene_sets_show_ids_from_both_sides(classifier):
    with pytest.raises(InputError, match=r"(?s)ESR1.*g0000"):
        classifier({"a": ["ESR1"]}).fit(*simulate(20, 5))


@pathway_classifiers
def test_sets_too_small_for_a_curve_still_classify(classifier):
    X, y = simulate(140, 5, n_informative=2, effect=2)
    model = classifier({"a": X.columns[:2], "b": X.columns[2:3]}).fit(X[:40], y[:40])
    assert model.tuning_.get("n_curves", 0) == 0
    assert roc_auc_score(y[40:], model.decision_function(X[40:])) > 0.9


@pytest.mark.parametrize("effect", [0, 0.6, 1.5])
def test_pathifier_finds_the_best_of_the_whole_grid_without_trying_it_all(effect):
    X, y = simulate(48, 30, effect=effect)
    sets = [np.arange(start, start + 6) for start in range(0, 30, 6)]
    model = Pathifier({str(k): X.columns[at] for k, at in enumerate(sets)}).fit(X, y)
    training = TrainingSet(X.to_numpy(), y.to_numpy(), None, 3, np.random.default_rng(0))
    by_fold = [model._fold_scores(training, sets, *fold) for fold in training.folds]
    grid = [(size, penalty) for size in (1, 2, 5) for penalty in pathifier.PENALTIES]
    lowest = min(grid, key=lambda candidate: pathifier._held_out_loss(training, by_fold, *candidate))
    assert (model.tuning_["n_pathways"], model.tuning_["penalty"]) == lowest


def test_pathifier_fits_curves_to_the_most_promising_sets_only():
    X, y = simulate(40, 100, effect=1.5)
    sets = {f"set{9 - k}": X.columns[10 * k : 10 * k + 10] for k in range(10)}
    model = Pathifier(sets, max_curves=2).fit(X, y)
    assert (model.tuning_["n_curves"], model.selected_features_[0]) == (2, "set9")
