"""The classifiers against stored R output. tests/reference/README.md gives each call and tolerance."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.special import expit

from cohortsplit.classifiers import CompoundCovariate, GaussianProcess, ReliefSVM, ShrunkenCentroids
from cohortsplit.models.classification.base import TrainingSet
from cohortsplit.models.classification.discriminant import fit_lda
from cohortsplit.models.classification.gaussian_process import kernel, laplace_mode
from cohortsplit.models.classification.nu_svm import fit_nu_svm
from cohortsplit.models.classification.shrunken_centroids import Centroids, held_out_log_odds
from cohortsplit.models.classification.tuning import count_errors, log_loss
from cohortsplit.models.ranking.moments import class_moments
from tests.support import reference, reference_input

X, LABELS, NEW, _ = reference_input("two_class")
VALUES, Y = X.to_numpy(), (LABELS == "B").to_numpy(dtype=int)
PAMR = reference("pamr")["two_class"]


def assert_within(actual, expected, tolerance):
    assert_allclose(actual, expected, atol=tolerance, rtol=0)


def first_genes(fit, scaled):
    train, new = VALUES[:, : fit["n_genes"]], NEW.to_numpy()[:, : fit["n_genes"]]
    mean, sd = (train.mean(axis=0), train.std(axis=0, ddof=1)) if scaled else (0, 1)
    return (train - mean) / sd, (new - mean) / sd


def test_pooled_t_matches_r():
    assert_within(class_moments(VALUES, Y).t, reference("ccp")["t"], 1e-9)


@pytest.mark.parametrize("fit", reference("ccp")["fits"])
def test_compound_covariate_matches_lps(fit):
    model = CompoundCovariate(alpha=fit["alpha"]).fit(X, LABELS)
    assert sorted(model.selected_features_) == fit["genes"]
    assert_within(-model.intercept_, fit["cut"], 1e-9)
    assert_within(model.decision_function(NEW), np.array(fit["score"]) - fit["cut"], 1e-9)
    assert list(model.predict(NEW)) == fit["class"]


@pytest.mark.parametrize("fit", PAMR["at"])
def test_shrunken_centroids_match_pamr(fit):
    model = ShrunkenCentroids(threshold=fit["threshold"]).fit(X, LABELS)
    assert sorted(model.selected_features_) == np.ravel(fit["genes"]).tolist()
    assert_within(model.predict_proba(NEW), fit["posterior"], 1e-9)
    assert list(model.predict(NEW)) == fit["class"]


def test_priors_enter_the_log_odds_as_in_pamr():
    log_odds = ShrunkenCentroids(threshold=1).fit(X, LABELS).decision_function(NEW) - np.log(16 / 24)
    assert_within(expit(log_odds), np.array(PAMR["uniform_prior_threshold_1"])[:, 1], 1e-9)


def test_threshold_path_matches_pamr():
    moments = class_moments(VALUES, Y)
    centroids = Centroids.of(moments, moments.counts)
    assert_within(centroids.scale, PAMR["sd_plus_s0"], 1e-9)
    assert_within(centroids.errors, PAMR["m_k"], 1e-9)
    assert_within(centroids.path(), PAMR["threshold"], 1e-9)
    assert [len(centroids.shrink(step)[0]) for step in centroids.path()] == [*PAMR["n_genes"][:-1], 0]


def test_cross_validation_along_the_path_matches_pamr():
    training = TrainingSet(VALUES, Y, None, 5, np.random.default_rng(0))
    rows = np.arange(len(Y))
    vars(training)["folds"] = [(np.delete(rows, fold), rows[fold]) for fold in PAMR["cv"]["folds_0based"]]
    log_odds = held_out_log_odds(training, np.array(PAMR["threshold"]))
    assert_within(count_errors(log_odds, Y) / len(Y), PAMR["cv"]["error"], 1e-9)
    assert_within(-log_loss(log_odds, Y), PAMR["cv"]["loglik"], 1e-9)


@pytest.mark.parametrize("fit", reference("nusvc")["fits"])
def test_nu_svm_matches_e1071(fit):
    train, new = first_genes(fit, fit["scale"])
    plane = fit_nu_svm(train, Y, 0.5, tolerance=fit["tolerance"])
    assert_within(plane.score(new), fit["decision_B_positive"], 1e-5 if fit["tolerance"] == 1e-8 else 1e-2)


def test_svm_estimator_on_a_fixed_panel_matches_e1071():
    fit = reference("nusvc")["fits"][2]
    model = ReliefSVM(10, alpha=1, intensity_filter=False).fit(X.iloc[:, :10], LABELS)
    assert_within(model.decision_function(NEW), fit["decision_B_positive"], 1e-2)
    assert list(model.predict(NEW)) == fit["class"]


@pytest.mark.parametrize("fit", reference("gausspr")["two_class"])
def test_gaussian_process_matches_kernlab(fit):
    length, size = (2 * fit["sigma"]) ** -0.5, fit["n_genes"]
    if fit["scaled"]:
        model = GaussianProcess(size, length_scale=length).fit(X.iloc[:, :size], LABELS)
        probability = model.predict_proba(NEW)[:, 1]
    else:
        train, new = first_genes(fit, scaled=False)
        weights = laplace_mode(kernel(cdist(train, train, "sqeuclidean"), length), Y)
        probability = expit(kernel(cdist(new, train, "sqeuclidean"), length) @ weights)
    assert_within(probability, np.array(fit["prob"])[:, 1], 1e-7 if fit["tol"] == 1e-10 else 5e-4)


@pytest.mark.parametrize("case", ["two_class", "two_class_uniform"])
def test_unshrunken_lda_matches_mass(case):
    fit = reference("lda")[case]
    train, new = first_genes(fit, scaled=False)
    weights, intercept = fit_lda(train, Y, 0.0)
    change_of_prior = np.log(fit["prior"][1] / fit["prior"][0]) - np.log(16 / 24)
    assert_within(expit(new @ weights + intercept + change_of_prior), np.array(fit["posterior"])[:, 1], 1e-9)
