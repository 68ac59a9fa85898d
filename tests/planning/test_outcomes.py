"""Plans for the AUC, for several classes and for survival."""

import json

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import cohortsplit as cs
from cohortsplit.classifiers import ShrunkenCentroids
from cohortsplit.outcomes.binary.auc import placement_variance, placements
from cohortsplit.outcomes.held_out_sets import HeldOutSets
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.survival.concordance import harrell_pairs
from cohortsplit.outcomes.survival.times import as_times
from cohortsplit.outcomes.target import Predicted
from cohortsplit.planning.resampled.centroid_path import CentroidPath
from cohortsplit.planning.resampled.cox_sums import cox_scores
from cohortsplit.planning.resampled.experiment import _variances
from cohortsplit.planning.resampled.inputs import Inputs
from cohortsplit.survival import CoxCompoundCovariate
from tests.planning.cohorts import several_classes, survival
from tests.support import quick_only, simulate


class PlainCentroids(ShrunkenCentroids):
    """A plan calls a subclass's own ``fit``."""


class PlainCox(CoxCompoundCovariate):
    """Likewise."""


class EarlyEvents(BaseEstimator):
    """A user's survival model: the genes' covariance with an early event."""

    def fit(self, X, y):
        early = np.asarray(y["event"]) & (np.asarray(y["time"]) <= np.median(y["time"]))
        self.weights_ = (early - early.mean()) @ X
        return self

    def predict(self, X):
        return X @ self.weights_


def held_out(key, X, y, called, scores, test):
    """A metric and its influence values on one test set, as a plan takes them."""
    truth, predicted = Inputs.of(X, y, None, None).truth, Predicted(scores[None, None], called[None, None])
    sets = HeldOutSets(truth.target, truth.patients, None, test[None, None], predicted)
    return truth.kind.offered[key].on_sets(sets)


def test_the_c_index_and_its_variance_are_those_of_a_test_set():
    (X, y), rng = survival(), np.random.default_rng(0)
    scores, test = X[:, 0].round(), rng.random(100) < 0.6
    value, influences = held_out("c_index", X, y, scores, scores, test)
    ranking = harrell_pairs(as_times(y[test])).ranked_by(scores[test])
    assert value.item() == pytest.approx(ranking.share)
    error = ranking.standard_error(np.arange(test.sum()))
    assert np.linalg.norm(influences) == pytest.approx(error)


def test_the_aucs_variance_is_delongs():
    X, y = (part.to_numpy() for part in simulate(50, 20, share=0.3))
    scores, everyone = X[:, 0].round(), np.arange(50)
    _, influences = held_out("auc", X, y, scores, scores, np.ones(50, dtype=bool))
    variances = _variances(influences, np.bincount(y)[None, None], y, everyone)
    assert variances[0, 0] == pytest.approx(50 * placement_variance(y, placements(y, scores), everyone))


def test_balanced_accuracy_is_scikit_learns():
    (X, y), rng = several_classes(), np.random.default_rng(0)
    called, test = X[:, [0, 3, 6]].argmax(axis=1), rng.random(90) < 0.5
    expected = balanced_accuracy_score(y[test], np.unique(y)[called[test]])
    assert held_out("balanced_accuracy", X, y, called, X[:, 0], test)[0].item() == pytest.approx(expected)


@pytest.mark.parametrize("alpha", [1e-12, 0.01, 1])
def test_risk_sums_give_the_cox_models_scores_on_awkward_genes(alpha):
    X, y = survival(61, 150)
    train = np.arange(61) < np.array([[9], [30], [47]])
    X[:, 20], X[:, 140], X[:30, 70] = 7.1, X[:, 140] + 1e6, 0.3
    for rows, fast in zip(train, cox_scores(X, as_times(y), train, alpha), strict=True):
        plain = CoxCompoundCovariate(alpha).fit(X[rows], y[rows]).predict(X)
        np.testing.assert_allclose(
            (fast - fast.mean()) / fast.std(), (plain - plain.mean()) / plain.std(), atol=1e-6
        )


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_the_centroid_path_gives_the_models_scores_on_awkward_genes(n_classes, seed):
    X, names = several_classes(effect=0.8, seed=seed)
    y, rows, test = np.unique(names, return_inverse=True)[1] % n_classes, np.arange(50), np.arange(50, 90)
    X[:, 20], X[:, 21], X[1:, 22] = 7.1, X[:, 21] + 1e6, 0.3
    X[:, 23] = y if seed == 3 else 0
    fast = CentroidPath(X, y, ShrunkenCentroids()).scores(rows, None, test)
    plain = ShrunkenCentroids().fit(X[rows], y[rows]).decision_function(X[test])
    np.testing.assert_allclose(fast[:, 1] - fast[:, 0] if n_classes == 2 else fast, plain, atol=1e-6)


@pytest.mark.parametrize(
    ("data", "fast", "plain"),
    [
        (several_classes(60), ShrunkenCentroids(), PlainCentroids()),
        (survival(60), CoxCompoundCovariate(0.001), PlainCox(0.001)),
    ],
)
def test_shared_work_gives_the_plain_estimators_plan(data, fast, plain):
    one, other = (
        cs.plan_split(*data, classifier=c, n_splits=3, groups=np.arange(60) // 2) for c in (fast, plain)
    )
    np.testing.assert_allclose(one.to_frame(), other.to_frame(), atol=1e-7)


@pytest.mark.parametrize("classifier", quick_only([None, GaussianNB()], 0))
def test_several_classes_are_planned_for_balanced_accuracy(classifier):
    X, y = several_classes()
    plan = cs.plan_split(X, y, classifier=classifier, n_splits=10)
    assert (plan.metric, plan.verdict, plan.classes) == (
        "balanced_accuracy",
        "split",
        ("basal", "her2", "luminal"),
    )
    model = ShrunkenCentroids() if classifier is None else classifier
    splits = StratifiedShuffleSplit(30, train_size=plan.recommended_n_train, random_state=0)
    direct = cross_val_score(model, X, y, cv=splits, scoring="balanced_accuracy").mean()
    # A split's figure has an sd near 0.08, so this is about two and a half standard errors.
    assert plan.performance["balanced_accuracy"].expected.estimate == pytest.approx(direct, abs=0.07)
    assert sum(plan.test_counts.values()) == 90 - plan.recommended_n_train
    assert len(plan.plot("scaling").axes[0].collections) == 3
    json.dumps(plan.to_dict(), allow_nan=False)


@pytest.mark.parametrize("classifier", [None, "ccp", EarlyEvents()])
def test_survival_is_planned_for_the_c_index(classifier):
    X, y = survival()
    plan = cs.plan_split(X, y, classifier=classifier, n_splits=10)
    assert (plan.metric, plan.verdict) == ("c_index", "split")
    assert plan.performance["c_index"].full > 0.65
    assert plan.test_counts["event"] == pytest.approx(
        y["event"].mean() * (100 - plan.recommended_n_train), abs=1
    )
    assert plan.to_dict()["full_accuracy"] is None
    assert plan.plot("learning_curve").axes[0].get_ylabel() == "1 − C-index"
    assert (
        cs.plan_split(X, as_times(y).structured(), classifier=classifier, n_splits=10).to_dict()
        == plan.to_dict()
    )


def test_a_survival_test_sets_information_is_its_events():
    cohorts = [survival(200, effect=0, follow_up=follow_up) for follow_up in (1e9, 0.2)]
    many, few = (cs.plan_split(*cohort, n_splits=25) for cohort in cohorts)
    assert many.test_counts["censored"] == 0
    many_at_those = np.interp(few.curve.n_train, many.curve.n_train, many.curve.binomial_variance)
    assert (few.curve.binomial_variance > 2 * many_at_those).all()


@pytest.mark.slow
@pytest.mark.parametrize("cohort", [several_classes, survival])
def test_noise_seldom_shows_signal(cohort):
    model = GaussianNB() if cohort is several_classes else None
    plans = [cs.plan_split(*cohort(60, 20, 0, seed), classifier=model, n_splits=4) for seed in range(10)]
    assert [plan.verdict for plan in plans].count("no_signal") >= 8


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (
            survival(),
            {"metric": "ppv"},
            "no metric 'ppv' for survival. Choose from c_index, auc, uno_c, brier.",
        ),
        (several_classes(), {"variance": "bootstrap"}, "is for the accuracy of two classes alone"),
        (simulate(), {"variance": "bootstrap", "metric": "auc"}, "is for the accuracy of two classes alone"),
        (survival(follow_up=1e-9), {}, "No sample was followed beyond another's event"),
    ],
)
def test_what_does_not_suit_the_outcome_is_refused(data, options, message):
    with pytest.raises(cs.InputError, match=message):
        cs.plan_split(*data, **options)


@pytest.mark.parametrize("variance", ["stability", "bootstrap"])
def test_a_users_estimator_gets_each_row_under_its_own_id(variance):
    X, y = simulate(60, 8)
    seen = []

    def own_rows(part):
        seen.append(part.equals(X.loc[part.index]))
        return part

    model = make_pipeline(FunctionTransformer(own_rows), GaussianNB())
    cs.plan_split(X, y, classifier=model, n_splits=2, variance=variance)
    assert len(seen) > 30 and all(seen)


@pytest.mark.parametrize("key", ["auc", "accuracy", "balanced_accuracy", "sensitivity"])
def test_influence_values_are_near_the_jackknifes(key):
    X, y = (part.to_numpy() for part in simulate(300, 20, share=0.4))
    truth, predicted = Inputs.of(X, y, None, None).truth, Predicted(X[:, 0], X[:, 0] > X[:, 0].mean())
    metric = truth.kind.offered[key]

    class ValueAlone(Metric):
        value = staticmethod(metric.value)

    own = held_out(key, X, y, predicted.called, predicted.score, np.ones(300, dtype=bool))[1].ravel()
    jackknife = ValueAlone(key, key).influence(truth.target, predicted)
    # A plan's test sets have fixed class sizes, so accuracy's leave out the gap between the classes.
    assert np.corrcoef(own, jackknife)[0, 1] > 0.98
    assert np.linalg.norm(own) == pytest.approx(np.linalg.norm(jackknife), rel=0.03)


@pytest.mark.parametrize(
    ("cohort", "key", "classifier"),
    [
        (lambda: simulate(60, 20, effect=1.0), "ppv", None),
        (lambda: several_classes(60), "log_loss", GaussianNB()),
        (lambda: several_classes(60), "auc", GaussianNB()),
        (lambda: survival(60), "uno_c", None),
        (lambda: survival(60), "brier", None),
    ],
)
def test_any_metric_that_is_scored_can_be_planned_for(cohort, key, classifier):
    plan = cs.plan_split(*cohort(), metric=key, classifier=classifier, n_splits=4)
    own, is_loss = plan.performance[key], key in ("log_loss", "brier")
    assert plan.metric == key and own.expected.low < own.expected.estimate < own.expected.high
    assert own.curve.estimate == pytest.approx(plan.curve.error if is_loss else 1 - plan.curve.error)
    assert (np.diff(plan.curve.error) <= 0).all() and (plan.curve.binomial_variance > 0).all()


def test_a_metric_that_no_test_set_defines_is_refused():
    with pytest.raises(cs.InputError, match="The log loss is undefined on every test set"):
        cs.plan_split(*several_classes(60), metric="log_loss", classifier=RidgeClassifier(), n_splits=2)


@pytest.mark.parametrize("variance", ["stability", "bootstrap"])
def test_held_out_samples_never_reach_the_fit_of_a_step(variance):
    X, y = simulate(60, 8)
    fitted_on, overlaps = [], []

    class Step(FunctionTransformer):
        def fit(self, X, y=None):
            fitted_on.append(set(X.index))
            return super().fit(X)

    class Model(GaussianNB):
        def predict(self, X):
            overlaps.append(len(fitted_on[-1] & set(X.index)))
            return super().predict(X)

    cs.plan_split(X, y, classifier=Model(), preprocess=Step(), n_splits=3, variance=variance)
    assert len(overlaps) > 25 and not any(overlaps)


def test_steps_that_change_nothing_leave_the_plan_as_it_is():
    X, y = simulate(60, 30)
    plain, stepped = (
        cs.plan_split(X, y, n_splits=6, preprocess=one) for one in (None, FunctionTransformer())
    )
    np.testing.assert_allclose(stepped.to_frame(), plain.to_frame(), atol=1e-9)
