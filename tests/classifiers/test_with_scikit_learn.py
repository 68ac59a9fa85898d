"""Our classifiers and splitters inside scikit-learn's tools, and its tools inside our cross-validation."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as Lda
from sklearn.ensemble import AdaBoostClassifier, StackingClassifier
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    TunedThresholdClassifierCV,
    cross_val_score,
    permutation_test_score,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from cohortsplit import BalancedKFold, CohortWarning
from cohortsplit.classifiers import ShrunkenCentroids
from cohortsplit.resampling.estimators import accepts_groups, fit_with_groups, seeded
from tests.support import simulate

X, Y = simulate(40, 6, effect=2)
PATIENTS = np.arange(40) // 2
OURS = ShrunkenCentroids(n_inner_folds=2)
COVARIATES = pd.DataFrame({"er": np.arange(40) % 3}, X.index)
WRAPPERS = {
    "search": lambda cv: GridSearchCV(OURS, {"max_genes": [3]}, cv=cv),
    "elimination": lambda cv: RFECV(Lda(), step=3, cv=cv),
    "logistic": lambda cv: LogisticRegressionCV(cv=cv),
    "calibration": lambda cv: CalibratedClassifierCV(OURS, cv=cv),
    "threshold": lambda cv: TunedThresholdClassifierCV(OURS, thresholds=3, cv=cv),
    "stack": lambda cv: StackingClassifier([("lda", Lda())], cv=cv),
    "pipeline": lambda cv: make_pipeline(RFECV(Lda(), step=3, cv=cv), OURS),
    "nested": lambda cv: GridSearchCV(CalibratedClassifierCV(OURS, cv=cv), {"ensemble": [True]}, cv=cv),
    "no routing": lambda cv: GridSearchCV(AdaBoostClassifier(), {"n_estimators": [2]}, cv=cv),
}
# LogisticRegressionCV announces changes to its own defaults.
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning:sklearn.linear_model")


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("name", WRAPPERS)
def test_patients_reach_every_fold(name, routing, monkeypatch):
    original, given = ShrunkenCentroids._fit, []

    def spy(self, training):
        given.append(training.groups is not None)
        original(self, training)

    monkeypatch.setattr(ShrunkenCentroids, "_fit", spy)
    model = seeded(WRAPPERS[name](GroupKFold(2)), 0)  # This splitter refuses to work without the patients.
    with sklearn.config_context(enable_metadata_routing=routing):
        assert accepts_groups(model)
        assert fit_with_groups(model, X, Y, PATIENTS).score(X, Y) > 0.8
    assert all(given)
    assert given or name in ("elimination", "logistic", "stack", "no routing")


@pytest.mark.parametrize("name", WRAPPERS)
def test_folds_that_ignore_patients_are_owned_up_to(name):
    model = seeded(WRAPPERS[name](2), 0)
    assert not accepts_groups(model)
    assert fit_with_groups(model, X, Y, PATIENTS).score(X, Y) > 0.8


def test_a_search_that_swaps_steps_fits_and_is_owned_up_to():
    search = GridSearchCV(Pipeline([("last", OURS)]), {"last": [OURS, Lda()]}, cv=GroupKFold(2))
    assert not accepts_groups(search)
    assert np.isfinite(fit_with_groups(search, X, Y, PATIENTS).cv_results_["mean_test_score"]).all()


def test_a_stack_of_ours_fits_and_is_owned_up_to():
    stack = StackingClassifier([("ours", OURS), ("lda", Lda())], cv=GroupKFold(2))
    assert not accepts_groups(stack)
    assert fit_with_groups(stack, X, Y, PATIENTS).score(X, Y) > 0.8


def test_a_routed_pipeline_needs_no_request():
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(StandardScaler(), OURS)
        assert cross_val_score(model, X, Y, cv=GroupKFold(2), params={"groups": PATIENTS}).min() > 0.8
        assert fit_with_groups(seeded(model, 0), X, Y, PATIENTS).score(X, Y) > 0.8


@pytest.mark.parametrize("name", ["elimination", "logistic", "pipeline"])
def test_covariates_are_found_for_a_subset_that_the_estimator_makes_an_array_of(name):
    model = seeded(WRAPPERS[name](BalancedKFold(2, covariates=COVARIATES)), 0)
    assert fit_with_groups(model, X[10:], Y[10:].to_numpy(), None).score(X, Y) > 0.8


def test_the_labels_ids_find_the_covariates_of_an_array():
    cv = BalancedKFold(2, covariates=COVARIATES[::-1])
    for (_, one), (_, other) in zip(
        cv.split(X[10:].to_numpy(), Y[10:]), cv.split(X[10:], Y[10:]), strict=True
    ):
        assert np.array_equal(one, other)


@pytest.mark.parametrize("ids", [X.index, pd.RangeIndex(40)])
def test_a_permutation_test_is_the_same_for_a_series_and_an_array(ids):
    frame, y = X.set_axis(ids), Y.set_axis(ids)
    test = partial(permutation_test_score, OURS, frame, cv=BalancedKFold(2), n_permutations=5)
    with pytest.warns(CohortWarning, match="paired with it by position"):
        results = [test(y), test(y.to_numpy())]
    assert np.array_equal(results[0][1], results[1][1])
    assert results[0][2] == 1 / 6


def test_a_splitter_says_when_it_pairs_the_labels_by_position():
    with pytest.warns(CohortWarning, match="y is not in the order of X, and is paired with it by position"):
        folds = list(BalancedKFold(2).split(X, Y[::-1]))
    assert np.array_equal(folds, list(BalancedKFold(2).split(X, Y[::-1].to_numpy())))
