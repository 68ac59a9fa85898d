"""R's results on inputs with tied times, times of zero and tied scores: see tests/reference/survival.R."""

import numpy as np
import pandas as pd
import pytest

from cohortsplit.models.survival.score_test import score_tests
from cohortsplit.outcomes.survival import calibration, concordance, horizon, inference
from cohortsplit.outcomes.survival.cox import baseline_hazard, fit_cox
from cohortsplit.outcomes.survival.kaplan_meier import kaplan_meier, median_follow_up
from cohortsplit.outcomes.survival.times import as_times
from tests.support import reference

R = reference("survival")
DATA = {name: np.array(values) for name, values in R["data"].items()}
TIMES, X, HORIZON = as_times(pd.DataFrame(DATA)), np.array(R["x"]), R["horizon"]
RISK, PROBABILITY, HIGH, EACH = DATA["risk"], DATA["probability"], DATA["high"] == 1, np.arange(len(X))


def same(value):
    """R stops its Newton steps at a relative change of 1e-9 in the likelihood."""
    return pytest.approx(np.array(value, dtype=float), rel=1e-6, abs=1e-12)


def test_the_inputs_are_awkward():
    for rows in (TIMES.event, ~TIMES.event):
        assert {0, HORIZON} <= set(TIMES.time[rows])
    assert len(set(RISK)) < len(RISK) / 2


def test_concordance_and_its_standard_error():
    pairs = {"harrell": concordance.harrell_pairs(TIMES), "uno": concordance.uno_pairs(TIMES, HORIZON)}
    for name in pairs:
        ranking = pairs[name].ranked_by(RISK)
        assert [ranking.share, ranking.standard_error(EACH)] == same([R[name]["c"], R[name]["se"]])
    assert pairs["harrell"].ranked_by(RISK).standard_error(DATA["patient"]) == same(R["clustered_se"])


def test_a_difference_of_concordances():
    difference, _ = concordance.c_difference(TIMES, RISK, DATA["other"], EACH)
    assert difference.estimate == same(R["difference"]["c"])
    # The full jackknife and Student's t each add about 2% to R's interval.
    assert 1 < (difference.high - difference.estimate) / (1.96 * R["difference"]["se"]) < 1.05


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_cox_regression(ties):
    fit, expected = fit_cox(TIMES, X, ties=ties), R[ties]
    assert fit.finite
    assert fit.coef == same(expected["coef"])
    assert fit.likelihood.value == same(expected["loglik"])
    assert fit.covariance == same(expected["covariance"])
    assert fit.robust_covariance(DATA["patient"]) == same(expected["robust"])
    assert fit_cox(TIMES, X[:, 1:], ties=ties, offset=X[:, 0]).coef == same(expected["offset_coef"])
    assert fit_cox(TIMES, X, ties=ties, ridge=5).coef == same(expected["ridge_coef"])


def test_baseline_hazard():
    steps, log_hazard = baseline_hazard(TIMES, X @ R["breslow"]["coef"])
    assert np.exp(log_hazard) == same(pd.Series(R["baseline"]["hazard"], R["baseline"]["time"])[steps])


def test_a_fitted_cumulative_hazard_and_its_variance():
    middle, variance = fit_cox(TIMES, X, ties="breslow").log_cumulative_hazard(X, X[:3])
    assert np.exp(middle) == same(R["last_hazard"]["hazard"])
    assert np.exp(middle) * np.sqrt(variance) == same(R["last_hazard"]["se"])


def test_kaplan_meier_and_follow_up():
    curve = kaplan_meier(TIMES)
    for name, expected in R["km"].items():
        assert getattr(curve, name) == same(expected)
    assert median_follow_up(TIMES) == R["follow_up"]


def test_hazard_ratio_and_tests():
    ratio = inference.hazard_ratio(TIMES, HIGH, EACH)
    assert [ratio.estimate, ratio.low, ratio.high] == same(R["hazard_ratio"])
    assert inference.log_rank_p(TIMES, HIGH, EACH) == same(R["logrank_p"])
    assert inference.proportional_hazards_p(TIMES, RISK, EACH) == same(R["ph_p"])
    assert inference.added_value_p(TIMES, DATA["other"], RISK, EACH) == same(R["added_p"])


def test_auc_and_brier_at_the_horizon():
    assert horizon.auc_at(TIMES, PROBABILITY, HORIZON) == same(R["auc"])
    briers = [horizon.null_brier(TIMES, HORIZON), horizon.brier_at(TIMES, PROBABILITY, HORIZON)]
    assert briers == same(R["brier"])
    # Ours holds the AUC's weights fixed, and the two linearise the censoring curve differently at ties.
    error = horizon.horizon_pairs(TIMES, HORIZON).ranked_by(PROBABILITY).standard_error(EACH)
    assert error == pytest.approx(R["auc_se"], rel=0.02)
    assert horizon.brier_error(TIMES, PROBABILITY, HORIZON, EACH) == pytest.approx(R["brier_se"][1], rel=0.02)


def test_calibration_and_net_benefit():
    slope = calibration.calibration_slope(TIMES, PROBABILITY, HORIZON, EACH)
    assert [slope.estimate, (slope.high - slope.estimate) / 1.959964] == same([R["slope"], R["slope_se"]])
    ratio = calibration.observed_expected(TIMES, PROBABILITY, HORIZON, EACH).estimate
    assert ratio == same((1 - R["km"]["survival"][R["km"]["time"].index(HORIZON)]) / PROBABILITY.mean())
    benefit, risk = calibration.net_benefit(TIMES, PROBABILITY, HORIZON), R["treated_risk"]
    expected = np.mean(PROBABILITY > 0.4) * (risk - (1 - risk) * 0.4 / 0.6)
    assert benefit.model[benefit.threshold == 0.4] == same([expected])
    curve = calibration.calibration_curve(TIMES, PROBABILITY, HORIZON, EACH)
    assert curve.observed[np.isclose(curve.predicted, np.median(PROBABILITY))] == same(
        [R["smooth_at_median"]]
    )


def test_the_score_test_of_each_gene():
    assert score_tests(X, TIMES)[0] ** 2 == same(R["score_chisq"])
