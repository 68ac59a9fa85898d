"""The default estimator, and when it stops."""

import numpy as np
import pytest
from scipy.special import expit, ndtri
from scipy.stats import mannwhitneyu
from sklearn.base import BaseEstimator, ClassifierMixin

import cohortsplit as cs
from cohortsplit.outcomes.binary.auc import mann_whitney_p
from cohortsplit.parallel import child_seeds
from cohortsplit.planning import advice
from cohortsplit.planning.resampled.inputs import Inputs
from cohortsplit.planning.resampled.stability import Stability
from tests.planning.cohorts import survival
from tests.support import simulate

X, Y = simulate(100, 200, effect=0.7)


class NoisyGene(ClassifierMixin, BaseEstimator):
    """The first gene, plus noise that is new in each split."""

    def __init__(self, noise=0.0, random_state=None):
        self.noise, self.random_state = noise, random_state

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return X[:, 0] - 0.35 + self.noise * np.random.default_rng(self.random_state).normal(size=len(X))

    def predict(self, X):
        return (self.decision_function(X) > 0) * 1


@pytest.mark.parametrize("share", [0, 0.5, 0.8])
def test_instability_is_the_share_of_a_scores_variance_that_is_noise(share):
    gene = X.iloc[:, 0]
    noise = (gene - gene.groupby(Y).transform("mean")).std() * np.sqrt(share / (1 - share))
    inputs = Inputs.of(X.to_numpy(), Y, None, NoisyGene(noise))
    experiment, _ = inputs.experiment([], child_seeds(0, 2), 1)
    splits = Stability(experiment.run(range(20), 1), experiment)
    # A test set's own class means add about 2/50 at half the cohort.
    assert splits.instability()[:5] == pytest.approx(share, abs=0.05)


def test_the_tuned_constants_are_those_that_were_benchmarked():
    """If this fails on purpose, run the real_genes and regret benchmarks again."""
    plan = cs.plan_split(X, Y, n_splits=50)
    found = plan.curve.accuracy_variance[4], plan.curve.squared_bias[4], plan.rmse, plan.cv_rmse
    assert found == pytest.approx((0.000907249, 0.00628976, 0.0923397, 0.0548554), rel=1e-4)


def test_a_plan_for_survival_never_says_that_more_patients_add_nothing():
    plan = cs.plan_split(*survival(600, 20), classifier="blend", n_splits=10)
    curve, n_train = plan.curve, plan.recommended_n_train
    # The constants are those of the real_genes benchmark, and at this size the gain is one standard error.
    error = np.sqrt(curve.binomial_variance * (600 - curve.n_train) / 600)
    assert 0 < np.interp(300, curve.n_train, curve.squared_bias) ** 0.5 == pytest.approx(error[0])
    assert 300 <= n_train <= 360


def test_a_large_cohorts_tiny_last_test_set_does_not_set_the_full_figure():
    # The sizes end at 600 of 610. Every model is the first gene, so the curve is flat.
    data, y = simulate(610, 5, n_informative=1, effect=1.0)
    plans = [cs.plan_split(data.iloc[:, :1], y, metric="auc", n_splits=10, rng=seed) for seed in range(6)]
    # Ten test sets of 10 have an error of 0.05, and all those of under 15% together one of 0.01.
    assert [plan.full for plan in plans] == pytest.approx([plans[0].auc] * 6, abs=0.03)


def test_a_stable_model_needs_fewer_training_samples_than_one_still_learning():
    common = np.random.default_rng(0).normal(size=(200, 1))
    noise, y = simulate(200, 500, effect=0)
    stable = noise.to_numpy() + (common + 1.5 * y.to_numpy()[:, None])
    learning = simulate(200, 500, n_informative=30, effect=0.45)[0]
    early, late = (cs.plan_split(data, y, n_splits=50).recommended_n_train for data in (stable, learning))
    assert early <= 80 and late >= 120


def test_a_two_class_plan_shows_both_metrics_whichever_it_is_for():
    by_accuracy, by_auc = (cs.plan_split(X, Y, metric=metric, n_splits=50) for metric in ("accuracy", "auc"))
    assert by_auc.full_accuracy == by_accuracy.full_accuracy < by_accuracy.performance["auc"].full
    assert by_auc.curve.raw_error == pytest.approx(1 - by_accuracy.curve.raw_auc)
    expected = by_auc.performance["auc"].expected
    assert by_auc.interval_width == expected.high - expected.low
    assert f"Expect a test AUC near {expected.estimate:.2f}" in by_auc.advice
    assert by_auc.cv_rmse < by_auc.rmse
    assert f"about {by_auc.cv_rmse:.3f}" in by_auc.price
    assert [axes.get_ylabel() for axes in by_auc.plot("performance").axes] == ["Test AUC", "Test accuracy"]


def test_drawing_stops_once_settled_with_the_plan_of_that_many_splits():
    plan = cs.plan_split(X, Y)
    assert (plan.settled, plan.n_splits < 1000) == (True, True)
    assert plan.to_dict() == cs.plan_split(X, Y, n_splits=plan.n_splits).to_dict()


def test_an_unsettled_plan_draws_more_alike_for_any_workers(monkeypatch):
    monkeypatch.setattr(advice, "_SETTLED_SPREAD", 0)
    one, two = (cs.plan_split(X.iloc[:60, :20], Y[:60], n_jobs=n_jobs) for n_jobs in (1, 2))
    assert (one.n_splits, one.settled) == (1000, False)
    assert one.to_dict() == two.to_dict()


def test_the_p_value_of_an_expected_auc_is_mann_whitneys():
    rng = np.random.default_rng(0)
    test = mannwhitneyu(rng.normal(1, size=7), rng.normal(size=12), method="exact")
    assert mann_whitney_p(test.statistic / 84, 12, 7) == pytest.approx(test.pvalue)
    assert mann_whitney_p(1, 5, 5) == pytest.approx(2 / 252)


def test_a_test_set_can_show_the_expected_result_or_is_warned_of():
    warned = []
    for seed, effect in enumerate([0.7, 0.8, 0.9, 1.0, 1.2, 2.0] * 2):
        plan = cs.plan_split(*simulate(60, 200, effect=effect, seed=seed), n_splits=50)
        if plan.verdict == "split":
            p_value = mann_whitney_p(plan.performance["auc"].expected.estimate, *plan.test_counts.values())
            warned.append("test_too_small" in [warning.code for warning in plan.warnings])
            assert warned[-1] == (p_value >= 0.05)
    assert set(warned) == {False, True}


@pytest.mark.slow
@pytest.mark.parametrize("effect", [0.7, 1.0, 1.5])
def test_the_expected_interval_is_as_wide_as_a_test_sets(effect):
    plan = cs.plan_split(*simulate(120, 100, effect=effect, share=0.35), metric="auc", n_splits=50)
    expected, rng = plan.performance["auc"].expected, np.random.default_rng(0)
    y = np.repeat([0, 1], list(plan.test_counts.values()))
    shift = np.sqrt(2) * ndtri(min(expected.estimate, 1 - 1e-9))
    tests = [cs.score_predictions(y, expit(rng.normal(shift * (y - 0.5)))).auc for _ in range(60)]
    assert plan.interval_width == pytest.approx(np.mean([one.high - one.low for one in tests]), rel=0.15)
