"""More than two classes: the references, small classes, and what two-class estimators say."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score, recall_score

from cohortsplit.classifiers import (
    CompoundCovariate,
    GaussianProcess,
    RandomForest,
    ReliefSVM,
    ShrunkenCentroids,
)
from cohortsplit.errors import CohortWarning, InputError
from cohortsplit.models.classification.base import TrainingSet
from cohortsplit.models.classification.several import balanced_error, in_turn, softmax_slopes
from cohortsplit.models.classification.shrunken_centroids import Centroids, held_out_log_odds
from cohortsplit.models.classification.tuning import probabilities
from cohortsplit.models.ranking.moderated_t import moderated_f
from cohortsplit.models.ranking.moments import ClassSums, class_moments
from cohortsplit.models.ranking.relieff import relieff, relieff_by_class
from cohortsplit.resampling.folds import stratified_folds
from tests.classifiers.test_saved import reloaded
from tests.support import reference, reference_input

X3, LABELS, NEW, _ = reference_input("three_class")
VALUES, Y3 = X3.to_numpy(), np.unique(LABELS, return_inverse=True)[1]
PAMR = reference("pamr")["three_class"]
MODELS = {
    "nsc": ShrunkenCentroids(),
    "svm": ReliefSVM(n_inner_folds=3),
    "forest": RandomForest(n_trees=60, n_tuning_trees=5, n_inner_folds=3),
}
every_model = pytest.mark.parametrize("name", MODELS)


def subtypes(counts, n_genes=60, *, effects=2.0, markers=4, seed=0):
    """Classes A, B, C and so on, each with a few genes of its own."""
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    values = rng.normal(size=(len(codes), n_genes))
    values += (np.arange(n_genes) // markers == codes[:, None]) * np.resize(effects, len(counts))[codes, None]
    X = pd.DataFrame(values).add_prefix("g").add_prefix("S", axis=0)
    return X, pd.Series(np.array(list("ABCDEFG"))[codes], X.index)


def assert_within(actual, expected, tolerance=1e-9):
    assert_allclose(actual, expected, atol=tolerance, rtol=0)


@pytest.fixture(scope="module", params=MODELS)
def fitted(request):
    return clone(MODELS[request.param]).fit(*subtypes([70, 20, 12, 6])), *subtypes([40] * 4, seed=1)


def test_moderated_f_matches_limma():
    test, limma = moderated_f(class_moments(VALUES, Y3), np.arange(100)), reference("limma")["three_class_F"]
    assert_within(test.f, limma["F"], 1e-7)
    assert_within(test.p_of(test.f), limma["p"], 1e-7)


def test_relieff_matches_corelearn_and_is_the_mean_of_the_classes_own_weights():
    for fit in reference("relieff")["three_class"]:
        assert_within(
            relieff(VALUES, Y3, n_neighbors=fit["k"], sigma=fit["sigma"], first_rank=0), fit["weight"]
        )
    by_size = np.bincount(Y3) @ relieff_by_class(VALUES, Y3) / len(Y3)
    assert_within(by_size, reference("relieff_matlab_spec")["three_class"]["weight"])


@pytest.mark.parametrize("fit", PAMR["at"])
def test_shrunken_centroids_match_pamr(fit):
    model = ShrunkenCentroids(threshold=fit["threshold"]).fit(X3, LABELS)
    assert sorted(model.selected_features_) == np.ravel(fit["genes"]).tolist()
    assert_within(model.predict_proba(NEW), fit["posterior"])
    assert list(model.predict(NEW)) == fit["class"]


def test_the_path_and_its_cross_validation_match_pamr():
    training, rows = TrainingSet(VALUES, Y3, None, 5, np.random.default_rng(0)), np.arange(len(Y3))
    vars(training)["folds"] = [(np.delete(rows, fold), rows[fold]) for fold in PAMR["cv"]["folds_0based"]]
    path = Centroids.of(training.sums.whole, np.bincount(Y3)).path()
    scores = held_out_log_odds(training, path)
    assert_within(path, PAMR["threshold"])
    assert_within((scores.argmax(axis=2) != Y3[:, None]).mean(axis=0), PAMR["cv"]["error"])
    assert_within(np.log(softmax(scores, axis=2)[rows, :, Y3]).mean(axis=0), PAMR["cv"]["loglik"])


def test_a_folds_moments_are_those_of_its_own_samples():
    fold = ClassSums(VALUES, Y3).without(np.arange(9))
    assert_within(fold.mean, VALUES[9:].mean(axis=0))
    assert_within(fold.total_sd, VALUES[9:].std(axis=0, ddof=1))


def test_classes_take_turns():
    assert in_turn(np.array([[9.0, 8, 7, 0, 0], [0, 0, 0, 1, 2]])).tolist() == [0, 4, 1, 3, 2]


def test_calling_everyone_the_largest_class_is_no_better_than_chance():
    y = np.repeat([0, 1, 2], [90, 6, 4])
    assert_within(balanced_error(np.eye(3)[np.column_stack([0 * y, y])], y), [2 / 3, 0])


def test_the_slope_that_made_the_labels_is_found():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 1, 4))
    y = (2 * scores[:, 0] + rng.gumbel(size=(4000, 4))).argmax(axis=1)
    assert softmax_slopes(scores, y)[0] == pytest.approx(2, abs=0.15)  # Its sd is about 0.045.


def test_far_tails_keep_their_order_and_stay_within_rounding_of_the_softmax():
    scores = np.outer([20, 23, 30, 100, 1000], np.arange(6) == 0)
    assert (np.diff(probabilities(scores)[:, 0]) > 0).all()
    assert (probabilities(scores) > 0).all()
    assert_within(probabilities(scores), softmax(scores, axis=1))


def test_every_class_is_learned_however_small(fitted):
    model, X, y = fitted
    assert list(model.classes_) == list("ABCD")
    assert recall_score(y, model.predict(X), average=None).min() > 0.6


def test_class_and_probability_come_from_one_score(fitted):
    model, X, _ = fitted
    scores, probability = model.decision_function(X), model.predict_proba(X)
    assert_within(probability, softmax(getattr(model, "slope_", 1) * scores, axis=1))
    assert np.array_equal(model.predict(X), model.classes_[probability.argmax(axis=1)])


def test_a_sample_scores_the_same_to_the_bit_in_any_batch_and_after_saving(fitted):
    model, X, _ = fitted
    alone = np.vstack([model.predict_proba(X.iloc[[row], ::-1]) for row in range(10)])
    assert np.array_equal(alone, model.predict_proba(X)[:10])
    assert np.array_equal(alone, reloaded(model).predict_proba(np.asfortranarray(X))[:10])


@pytest.mark.parametrize("classes", ["AB", "ABC"])
def test_a_saved_model_must_fit_its_classes(fitted, classes):
    with pytest.raises(InputError, match="The saved model is damaged"):
        reloaded(fitted[0], classes_=np.array(list(classes)))


@every_model
def test_an_easy_class_does_not_take_the_whole_panel(name):
    X, y = subtypes([30] * 4, effects=[8, 2, 2, 2], markers=10)
    model = clone(MODELS[name]).set_params(max_genes=8).fit(X, y)
    assert len(set(model.support_ // 10)) >= 3


@every_model
def test_constant_genes_are_dropped_and_a_perfect_marker_is_kept(name):
    X, y = subtypes([12, 8, 6], 10, effects=0)
    nothing = clone(MODELS[name]).fit(X * 0, y)
    assert len(nothing.support_) == 0
    assert np.ptp(reloaded(nothing).predict_proba(X), axis=0).max() == 0
    model = clone(MODELS[name]).fit(X.assign(g0=0.1, g1=0.1 + (y == "C")), y)
    assert model.selected_features_[0] == "g1"
    assert "g0" not in model.selected_features_


@every_model
def test_a_class_of_one_patient_is_named(name):
    X, y = subtypes([12, 12, 3])
    with pytest.warns(CohortWarning) as caught:
        model = clone(MODELS[name]).fit(X, y, np.where(y == "C", "one", y.index))
    assert str(caught[0].message) == (
        f"{type(model).__name__} was not tuned, because an inner fold would lack a class. Too few patients "
        "have C.\nAdd patients, join that class to another, or leave it out."
    )
    assert np.isfinite(model.predict_proba(X)).all()


def test_every_inner_fold_trains_on_every_class_when_patients_have_several():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        y, patients = rng.permutation(np.repeat(range(5), [20, 10, 6, 2, 2])), rng.integers(10, size=40)
        for train, held_out in TrainingSet(np.empty((40, 0)), y, patients, 5, rng).folds:
            assert len(set(y[train])) == 5
            assert set(patients[train]).isdisjoint(patients[held_out])


@pytest.mark.parametrize("kind", [CompoundCovariate, GaussianProcess])
def test_a_two_class_estimator_refuses_by_name(kind):
    with pytest.raises(InputError) as error:
        kind().fit(X3, LABELS)
    assert str(error.value) == (
        f"Only binary classification is supported. {kind.__name__} takes two classes, and y has 3: A, B, C.\n"
        "Name the positive one (--positive, or y == level in Python), or choose a classifier for several "
        "classes."
    )


@pytest.mark.slow
@every_model
@pytest.mark.parametrize("copies", [1, 2])
def test_five_unequal_classes_of_noise_cross_validate_at_chance(name, copies):
    accuracies = []
    for seed in range(12):
        X, y = subtypes([30, 14, 10, 6, 4], 500, effects=0, seed=seed)
        patients = np.arange(64 * copies) // copies
        X = X.to_numpy()[patients] + np.random.default_rng(100 + seed).normal(0, 0.05, (len(patients), 500))
        y = np.unique(y, return_inverse=True)[1][patients]
        called = np.empty_like(y)
        for train, test in stratified_folds(y, patients, 4, seed):
            called[test] = clone(MODELS[name]).fit(X[train], y[train], patients[train]).predict(X[test])
        accuracies.append(balanced_accuracy_score(y, called))
    # One cohort has an sd near 0.06, so this is three standard errors.
    assert np.mean(accuracies) == pytest.approx(0.2, abs=0.05)
