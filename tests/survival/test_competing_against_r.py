"""Competing risks against survival, cmprsk and riskRegression, on inputs with ties and times of zero."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import chdtrc, ndtri

from cohortsplit.outcomes.survival.concordance import harrell_pairs
from cohortsplit.outcomes.survival.cox import baseline_hazard, fit_cox
from cohortsplit.outcomes.survival.gray import gray_z
from cohortsplit.outcomes.survival.horizon import auc_at, brier_at, brier_error, null_brier
from cohortsplit.outcomes.survival.inference import log_rank_p
from cohortsplit.outcomes.survival.kaplan_meier import kaplan_meier
from cohortsplit.outcomes.survival.times import Times

R = json.loads((Path(__file__).parents[1] / "reference" / "competing.json").read_text())
DATA, X, HORIZON = {name: np.array(one) for name, one in R["data"].items()}, np.array(R["x"]), R["horizon"]
TIMES = Times(DATA["status"] == 1, DATA["time"].astype(float), competing=DATA["status"] == 2)
HIGH, PATIENTS = DATA["high"] == 1, np.arange(len(X))


def close(value, rel=1e-6):
    return pytest.approx(np.array(value), rel=rel)


def test_cumulative_incidence_is_survfits_and_cumincs():
    curve = kaplan_meier(TIMES)
    assert 1 - curve.survival == close(R["curve"]["event"])
    assert curve.competing_risk == close(R["curve"]["other"])
    assert curve.risk_by(HORIZON).estimate == close(R["incidence"][0])
    log_free = np.log(curve.survival)
    error = -np.log(np.log(curve.low) / log_free) * log_free * curve.survival / ndtri(0.975)
    assert error == close(R["curve"]["se"])


def test_grays_test_is_cumincs():
    assert gray_z(TIMES, HIGH) ** 2 == close(R["gray"])
    assert gray_z(TIMES, HIGH, DATA["batch"]) ** 2 == close(R["gray_within"])
    assert log_rank_p(TIMES, X[:, 2] > 0, PATIENTS) == close(chdtrc(1, R["gray_weak"]))


def test_c_takes_a_competing_event_for_one_that_never_comes():
    ranking = harrell_pairs(TIMES).ranked_by(DATA["risk"])
    assert [ranking.share, ranking.standard_error(PATIENTS)] == close(list(R["harrell"].values()))


def test_auc_and_brier_are_riskregressions():
    risks = DATA["probability"]
    assert auc_at(TIMES, risks, HORIZON) == close(R["auc"])
    assert [null_brier(TIMES, HORIZON), brier_at(TIMES, risks, HORIZON)] == close(R["brier"])
    # The two linearise the censoring curve differently at ties.
    assert brier_error(TIMES, risks, HORIZON, PATIENTS) == close(R["brier_se"][1], 0.02)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_regression_is_finegrays(ties):
    fit = fit_cox(TIMES, X, ties=ties)
    assert fit.coef == close(R[ties]["coef"])
    assert fit.covariance == close(R[ties]["covariance"])
    assert fit.likelihood.value == close(R[ties]["loglik"])


def test_risks_are_finegrays():
    scores = X @ R["breslow"]["coef"]
    steps, log_hazard = baseline_hazard(TIMES, scores)
    assert -np.expm1(-np.exp(log_hazard[steps <= HORIZON][-1] + scores[:3])) == close(R["breslow"]["risks"])
