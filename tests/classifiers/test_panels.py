"""A cap on the genes, and a linear model as a table."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.base import clone

from cohortsplit.classifiers import (
    Combiner,
    CompoundCovariate,
    GaussianProcess,
    Pathifier,
    PenalizedLogistic,
    RandomForest,
    ReliefSVM,
    ShrunkenCentroids,
)
from cohortsplit.errors import InputError
from cohortsplit.models.classification import compound_covariate, random_forest, relief_svm
from cohortsplit.models.classification.base import TrainingSet
from cohortsplit.models.classification.shrunken_centroids import Centroids
from tests.classifiers.test_saved import reloaded
from tests.classifiers.test_several_classes import subtypes
from tests.support import simulate

X, Y = simulate(60, 60, n_informative=30)
TWO, FOUR = (X.iloc[:, ::-1] * np.linspace(-3, 3, 60) + 8, Y), subtypes([20, 14, 10, 8], markers=10)
FOREST = RandomForest(n_trees=10, n_tuning_trees=2, n_inner_folds=2)
SVM = ReliefSVM(n_inner_folds=2)
CAPPED = [
    *((model, TWO) for model in (CompoundCovariate(), ShrunkenCentroids(), SVM, FOREST, GaussianProcess())),
    *((model, TWO) for model in (CompoundCovariate(0.1), ShrunkenCentroids(0), ReliefSVM(30))),
    *((model, TWO) for model in (RandomForest(30, n_trees=5), GaussianProcess(30))),
    *((model, FOUR) for model in (ShrunkenCentroids(), SVM, FOREST)),
]


@pytest.mark.parametrize("cap", [1, 7])
@pytest.mark.parametrize(("model", "data"), CAPPED)
def test_a_capped_model_predicts_from_just_its_genes(model, data, cap):
    model = clone(model).set_params(max_genes=cap).fit(*data)
    assert 1 <= len(model.selected_features_) == model.tuning_["n_genes"] <= cap
    panel = data[0][model.selected_features_]
    assert np.array_equal(reloaded(model).predict_proba(panel), model.predict_proba(data[0]))


@pytest.mark.parametrize(("model", "data"), CAPPED)
def test_a_cap_that_is_never_reached_changes_nothing(model, data):
    free, capped = (clone(model).set_params(max_genes=cap).fit(*data) for cap in (None, 1000))
    assert np.array_equal(free.predict_proba(data[0]), capped.predict_proba(data[0]))


@pytest.mark.parametrize(
    ("model", "data", "owner", "step", "n_genes"),
    [
        (CompoundCovariate(), TWO, compound_covariate, "_weights", lambda _, out: len(out[0])),
        (ShrunkenCentroids(), TWO, Centroids, "shrink", lambda _, out: len(out[0])),
        (ShrunkenCentroids(), FOUR, Centroids, "shrink", lambda _, out: len(out[0])),
        (SVM, TWO, relief_svm, "fit_nu_svm", lambda _, out: len(out.weights)),
        (SVM, FOUR, relief_svm, "fit_one_against_rest", lambda _, out: len(out.weights)),
        (FOREST, TWO, random_forest, "grow", lambda given, _: given[0].shape[1]),
        (GaussianProcess(), TWO, TrainingSet, "standardized", lambda _, out: out.shape[1]),
    ],
)
def test_the_inner_folds_are_capped_too(model, data, owner, step, n_genes, monkeypatch):
    original, sizes = getattr(owner, step), []

    def spy(*given):
        sizes.append(n_genes(given, out := original(*given)))
        return out

    monkeypatch.setattr(owner, step, spy)
    clone(model).set_params(max_genes=12).fit(*data)
    assert len(sizes) > 2
    assert max(sizes) == 12


def test_the_cap_keeps_the_best_genes():
    for model in CompoundCovariate(0.1), ShrunkenCentroids(0.5):
        ranked = model.fit(*TWO).selected_features_
        assert model.set_params(max_genes=5).fit(*TWO).selected_features_ == ranked[:5]


@pytest.mark.parametrize("cap", [0, 2.5, "20"])
def test_a_bad_cap_is_refused(cap):
    with pytest.raises(InputError) as error:
        ReliefSVM(max_genes=cap).fit(*TWO)
    assert str(error.value) == (
        f"ReliefSVM's max_genes is {cap!r}. Give a whole number from 1 up, or None for no cap."
    )


@pytest.mark.parametrize(
    ("model", "data"),
    [
        *((model, TWO) for model in (CompoundCovariate(), ShrunkenCentroids(), ShrunkenCentroids(99), SVM)),
        *((model, FOUR) for model in (ShrunkenCentroids(), ShrunkenCentroids(99), SVM)),
        (Combiner({"a": X.columns[:9], "b": X.columns[9:20]}, n_partitions=2), TWO),
    ],
)
def test_the_signature_and_plain_arithmetic_give_the_probabilities(model, data):
    model, new = clone(model).fit(*data), data[0] * 1.1
    table = reloaded(model).signature()
    genes = table.index[:-1]
    sums = new[genes] @ table.loc[genes] + table.loc["(intercept)"]
    assert (table.index.name, table.index[-1]) == ("term", "(intercept)")
    assert isinstance(model, Combiner) or list(genes) == model.selected_features_
    if data is TWO:
        assert list(table.columns) == ["weight"]
        assert_allclose(expit(sums["weight"]), model.predict_proba(new)[:, 1], atol=1e-9, rtol=0)
    else:
        assert list(table.columns) == list("ABCD")
        assert_allclose(softmax(sums, axis=1), model.predict_proba(new), atol=1e-9, rtol=0)


@pytest.mark.parametrize("kind", [RandomForest, GaussianProcess, Pathifier])
def test_a_model_that_is_not_linear_has_no_signature(kind):
    assert not hasattr(kind(), "signature")


@pytest.mark.parametrize("model", [PenalizedLogistic, ShrunkenCentroids])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_small_panels_probabilities_can_be_taken_at_face_value(model, n_classes):
    rng, gaps = np.random.default_rng(0), []
    for _ in range(4):
        y = rng.choice(n_classes, 2150)
        X = rng.normal(size=(len(y), 90)) + 0.9 * (y[:, None] == np.arange(90) // 30)
        chances = model(max_genes=6, random_state=0).fit(X[:150], y[:150]).predict_proba(X[150:])
        gaps.append(np.mean(chances.argmax(axis=1) == y[150:]) - chances.max(axis=1).mean())
    assert abs(np.mean(gaps)) < 0.06
