"""The splits, the compiled path, and the learning curve."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from cohortsplit import plan_split
from cohortsplit.classifiers import CompoundCovariate
from cohortsplit.outcomes.held_out_pairs import held_out_auc
from cohortsplit.planning.advice import training_sizes
from cohortsplit.planning.resampled.learning_curve import choose_df, fit_learning_curve
from cohortsplit.planning.resampled.nested_splits import NestedSplit, Patients
from cohortsplit.planning.resampled.running_sums import compound_scores
from tests.support import simulate

SIZES = np.arange(10, 100, 10)


class Plain(CompoundCovariate):
    """A subclass is not recognised as having running sums, so a plan calls its ``fit``."""


@pytest.mark.parametrize("variance", ["stability", "bootstrap"])
@pytest.mark.parametrize("grouped", [False, True])
def test_the_fast_path_gives_the_plain_estimators_plan(variance, grouped):
    X, y = simulate(60, 300, share=0.4)
    options = {"n_splits": 6, "variance": variance, "groups": np.arange(60) // 2 if grouped else None}
    fast, plain = (plan_split(X, y, classifier=c(alpha=0.001), **options) for c in (CompoundCovariate, Plain))
    assert (fast.classifier, plain.classifier) == ("compound covariate predictor (alpha = 0.001)", "Plain")
    np.testing.assert_allclose(fast.to_frame(), plain.to_frame(), atol=1e-12)


@pytest.mark.parametrize("alpha", [1e-9, 0.01, 1])
def test_running_sums_give_the_plain_scores_on_awkward_genes(alpha):
    frame, labels = simulate(40, 150)
    X, y = frame.to_numpy(copy=True), labels.to_numpy()
    X[:, 20], X[:, 140] = 7.1, X[:, 140] + 1e6
    train = NestedSplit(Patients.of(y, None), np.array([8, 20, 33]), np.random.default_rng(0)).train
    scores = compound_scores(X, y, train[None].astype(np.int8), alpha, nested=True)[0]
    for rows, fast in zip(train, scores, strict=True):
        plain = CompoundCovariate(alpha, probability=False).fit(X[rows], y[rows]).decision_function(X)
        np.testing.assert_allclose(fast, plain, atol=1e-6)


def test_training_sets_are_nested_stratified_and_of_the_stated_size():
    y = (np.arange(100) < 30).astype(int)
    train = NestedSplit(Patients.of(y, None), SIZES, np.random.default_rng(0)).train
    assert train.sum(axis=1).tolist() == SIZES.tolist()
    assert (train @ y).tolist() == (SIZES * 3 // 10).tolist()
    assert (train[:-1] <= train[1:]).all()


def test_patients_stay_whole_in_splits_and_in_their_bootstraps():
    rng = np.random.default_rng(0)
    y, patients = np.arange(100) // 2 % 2, np.arange(100) // 2
    split = NestedSplit(Patients.of(y, patients), SIZES, rng)
    copies = split.resample(rng)
    assert (split.train[:, ::2] == split.train[:, 1::2]).all()
    assert (copies[:, ::2] == copies[:, 1::2]).all()
    assert ((copies * split.train).sum(axis=1) == split.train.sum(axis=1)).all()


def test_the_auc_of_held_out_scores_counts_ties_as_half():
    rng = np.random.default_rng(0)
    y, scores, test = np.arange(40) % 2, rng.integers(5, size=40), rng.random(40) < 0.6
    auc = held_out_auc(scores[None, None], test[None, None], y, np.bincount(y[test])[:, None, None])
    assert auc.item() == pytest.approx(roc_auc_score(y[test], scores[test]))


def test_sizes_are_in_tens_finer_for_small_cohorts_and_at_most_30():
    assert training_sizes(240).tolist() == list(range(10, 231, 10))
    assert training_sizes(72).tolist() == list(range(10, 61, 5))
    assert all(20 <= len(training_sizes(n)) <= 30 for n in (300, 1000, 2400, 20_000))


def test_a_falling_curve_gets_a_spline_and_a_rising_one_an_isotonic_fit():
    line = fit_learning_curve(SIZES, 0.4 - SIZES / 500, 100, 4)
    assert (line.smoother, line.full_error) == ("spline", pytest.approx(0.2))
    valley = fit_learning_curve(SIZES, 0.2 + (SIZES - 60) ** 2 / 1e4, 100, 4)
    assert valley.smoother == "isotonic"
    assert (np.diff(valley.error) <= 0).all()


def test_a_sharper_bend_gets_more_degrees_of_freedom():
    noise = np.full(len(SIZES), 0.001)
    assert choose_df(SIZES, 0.4 - SIZES / 500, noise) == 3
    assert choose_df(SIZES, 0.1 + np.exp(-SIZES / 10), noise) > 4
