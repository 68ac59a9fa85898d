"""Figures and models under competing risks, where the truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.base import BaseEstimator

import cohortsplit as cs
from cohortsplit.models.catalogue import SURVIVAL
from cohortsplit.models.survival.foreign import ForeignRisk
from cohortsplit.outcomes.binary.logistic import fit_logistic
from cohortsplit.outcomes.held_out_sets import HeldOutSets
from cohortsplit.outcomes.survival.censoring import Censoring, completed
from cohortsplit.outcomes.survival.concordance import harrell_c, uno_c
from cohortsplit.outcomes.survival.cox import fit_cox, martingale_residuals, risk_sets
from cohortsplit.outcomes.survival.kind import Survival
from cohortsplit.outcomes.survival.metrics import HarrellC
from cohortsplit.outcomes.survival.score import score_risks
from cohortsplit.outcomes.survival.times import Times, as_times
from cohortsplit.outcomes.target import Predicted
from cohortsplit.results import plain_fields
from tests.survival.cohorts import compete, follow, incidence


def drawn(n_samples, seed=0, *, tied=False):
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=n_samples)
    times = compete(risk, 0.5 * risk, rng)
    return (replace(times, time=times.time.round(1)) if tied else times), risk


class LeastSquares(BaseEstimator):
    """Knows nothing of competing events, and keeps what it was given."""

    def fit(self, X, y):
        self.y_ = y
        self.coef_ = np.linalg.lstsq(X, martingale_residuals(as_times(y[["event", "time"]])))[0]
        return self

    def predict(self, X):
        return X @ self.coef_


def test_both_concordances_are_sums_over_wolberss_pairs():
    times, risk = drawn(80, tied=True)
    risk, time, followed = risk.round(1), times.time, Censoring(times).before(times.time)
    right = (np.sign(risk[:, None] - risk) + 1) / 2
    outlived = times.event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~times.event))
    earlier = times.event[:, None] & times.competing & (time[:, None] > time)
    weights = (outlived / followed[:, None] + earlier / followed) * ((time <= 0.8) / followed)[:, None]

    assert harrell_c(times, risk) == pytest.approx(right[outlived | earlier].mean())
    assert uno_c(times, risk, 0.8) == pytest.approx(np.average(right, weights=weights))


def test_without_a_competing_event_every_figure_is_plain_survivals():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=90)
    times = follow(risk, rng)
    options = {"probability": incidence(risk, -9, 1), "high": risk > 0, "patients": np.arange(90) // 2}
    plain, declared = (
        plain_fields(score_risks(replace(times, competing=one), risk, horizon=1, **options))
        for one in (None, np.zeros(90, dtype=bool))
    )
    for curve in declared["curves"].values():
        assert not any(curve["competing"])
        curve["competing"] = None
    assert declared == plain


def test_without_censoring_a_competing_event_is_one_that_never_comes():
    rng = np.random.default_rng(1)
    risk = rng.normal(size=90)
    times = compete(risk, np.zeros(90), rng, longest=1e9)
    never = Times(times.event, np.where(times.competing, 1e3, times.time))
    options = {"probability": incidence(risk, 0, 0.5), "high": risk > 0, "patients": np.arange(90)}
    ours, theirs = (score_risks(one, risk, horizon=0.5, **options) for one in (times, never))

    for key in ("c_index", "uno_c", "auc", "brier", "observed_expected", "specificity"):
        assert vars(ours[key]) == pytest.approx(vars(theirs[key])), key
    assert ours.net_benefit.model == pytest.approx(theirs.net_benefit.model)
    log_odds = np.column_stack([np.ones(90), logit(options["probability"])])
    by_horizon = fit_logistic(times.event & (times.time <= 0.5), log_odds, firth=True)
    assert ours.calibration_slope.estimate == pytest.approx(by_horizon.coefficients[1])


def test_true_incidences_are_calibrated_and_those_that_ignore_other_causes_are_not():
    times, risk = drawn(4000)
    true, naive = (
        score_risks(times, risk, probability=incidence(risk, other, 1), horizon=1, patients=np.arange(4000))
        for other in (0.5 * risk, -99)
    )
    assert true.observed_expected.low < 1 < true.observed_expected.high
    assert true.calibration_slope.low < 1 < true.calibration_slope.high
    assert true.calibration.observed == pytest.approx(true.calibration.predicted, abs=0.03)
    assert naive.observed_expected.high < 0.75


def test_completed_times_give_fine_and_grays_coefficient_in_each_batch():
    times, risk = drawn(3000)
    batches = np.arange(3000) % 2
    times = replace(times, time=times.time * (1 + 9 * batches), batches=batches)
    plain, exact = completed(times), fit_cox(times, risk, batches=batches)
    error = np.sqrt(exact.covariance[0, 0])

    assert np.array_equal(plain.time[~times.competing], times.time[~times.competing])
    assert (plain.time >= times.time).all()
    assert plain.time[batches == 0].max() == times.time[batches == 0].max()
    assert fit_cox(plain, risk, batches=batches).coef == pytest.approx(exact.coef, abs=error / 2)
    assert fit_cox(Times(times.event, times.time), risk, batches=batches).coef > exact.coef + 5 * error


def test_martingale_residuals_give_the_score():
    times, risk = drawn(60, tied=True)
    sets, step = risk_sets(times, "breslow", None), 1e-6 * risk[:, None]
    slope = (sets.log_likelihood(step) - sets.log_likelihood(-step))[0] / 2e-6
    assert martingale_residuals(times) @ risk == pytest.approx(slope, rel=1e-5)


@pytest.mark.parametrize("name", [*SURVIVAL, "own"])
def test_every_model_predicts_the_cumulative_incidence(name):
    times, risk = drawn(1500)
    X = risk[:, None] * [1, -1, 0, 0] + np.random.default_rng(1).normal(size=(1500, 4)) / 2
    model = ForeignRisk(LeastSquares()) if name == "own" else SURVIVAL[name].estimator()
    model.set_params(random_state=0, n_folds=3).fit(X, times.frame(None))

    # The observed incidence has a standard error of 0.014. Censoring the other cause would add 0.2.
    assert model.predict_risk(X, 1).mean() == pytest.approx(incidence(risk, 0.5 * risk, 1).mean(), abs=0.04)
    assert name != "own" or list(model.estimator_.y_) == ["event", "time"]


@pytest.mark.parametrize("name", SURVIVAL)
def test_a_gene_that_hastens_the_other_cause_lowers_the_risk(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 4))
    y = compete(np.zeros(500), 1.5 * X[:, 0], rng).frame(None)
    model = SURVIVAL[name].estimator().set_params(random_state=0, n_folds=3).fit(X, y)
    assert np.corrcoef(model.predict(X), X[:, 0])[0, 1] < -0.5


def test_a_plan_has_a_stratum_for_the_other_causes_and_ranks_as_the_test_set_does():
    times, risk = drawn(120)
    X = risk[:, None] + np.random.default_rng(1).normal(size=(120, 10))
    target = Survival().target(times.frame(None), 120, None)
    plan = cs.plan_split(X, times.frame(None), rng=0)

    assert target.stratification.counts.tolist() == [times.censored.sum(), times.n_events, times.n_competing]
    assert 0 < plan.recommended_n_train < 120
    sets = HeldOutSets(target, np.arange(120), None, np.ones((1, 1, 120), bool), Predicted(risk[None, None]))
    assert HarrellC("c", "C").on_sets(sets)[0][0, 0] == pytest.approx(harrell_c(times, risk))


def test_a_status_of_three_codes_is_told_where_the_third_goes():
    with pytest.raises(cs.InputError, match="in a column 'competing'"):
        as_times(pd.DataFrame({"event": [0, 1, 2], "time": [1, 2, 3]}))
    both = as_times(pd.DataFrame({"event": [0, 1, 0], "time": [1, 2, 3], "competing": [0, 1, 1]}))
    assert both.competing.tolist() == [False, False, True]
