from dataclasses import astuple

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from cohortsplit.outcomes.binary.calibration import calibration_curve, calibration_summary
from cohortsplit.outcomes.binary.figures import plot_calibration_curve, plot_decision_curves
from cohortsplit.outcomes.binary.net_benefit import decision_curve
from tests.support import reference

R = reference("rms")
Y, RISK, ALONE = np.array(R["y"]), expit(R["score"]), np.arange(len(R["y"]))
AWKWARD = {
    "constant": ([0, 1] * 10, [0.3] * 20),
    "separated": ([0] * 10 + [1] * 10, np.linspace(0.01, 0.99, 20)),
    "sure and right": ([0, 1] * 10, [0.0, 1.0] * 10),
    "sure and sometimes wrong": ([0, 1, 1, 0, 1] * 6, [0.0, 1.0, 1.0, 0.0, 0.0, 1.0] * 5),
    "all zero": ([0, 1] * 5, [0.0] * 10),
    "one class": ([1] * 5, np.linspace(0.2, 0.8, 5)),
    "empty": ([], []),
}


def test_slope_and_intercepts_match_r():
    result = calibration_summary(Y, RISK, ALONE)
    joint = [astuple(result.joint_intercept), astuple(result.slope)]

    assert [row[0] for row in joint] == pytest.approx(list(R["val_prob"].values()), abs=1e-5)
    np.testing.assert_allclose([row[1:] for row in joint], R["joint_limits"], atol=1e-6)
    assert astuple(result.intercept) == pytest.approx(R["in_the_large"], abs=1e-6)
    limits = np.array(stats.binomtest(Y.sum(), len(Y)).proportion_ci())
    assert astuple(result.observed_expected) == pytest.approx(np.r_[Y.mean(), limits] / RISK.mean())


def test_repeated_patients_get_robcovs_error():
    slope = calibration_summary(Y, RISK, np.array(R["patient"])).slope
    error = (slope.high - slope.estimate) / stats.t.ppf(0.975, 49) / np.sqrt(50 / 48)
    plain_error = np.diff(R["joint_limits"][1])[0] / 2 / stats.norm.ppf(0.975) / np.sqrt(50 / 48)
    copies = calibration_summary(Y.repeat(3), RISK.repeat(3), ALONE.repeat(3)).slope

    assert error == pytest.approx(max(R["clustered_slope_se"], plain_error), abs=1e-5)
    assert copies.high - copies.low > 0.9 * np.diff(R["joint_limits"][1])[0]


def test_the_curve_is_close_to_rms_restricted_cubic_spline():
    curve = calibration_curve(Y, RISK, ALONE)
    observed = np.interp(R["curve"]["at"], curve.predicted, curve.observed)

    np.testing.assert_allclose(observed, R["curve"]["observed"], atol=0.03)  # rms has no penalty.
    assert (curve.negative_counts.sum(), curve.positive_counts.sum()) == tuple(np.bincount(Y))


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_predictions_give_nan_or_sound_figures(case):
    y, risk = np.array(AWKWARD[case][0], dtype=int), np.array(AWKWARD[case][1], dtype=float)
    result, curve = (make(y, risk, np.arange(len(y))) for make in (calibration_summary, calibration_curve))

    assert np.isnan(result.slope.estimate) == (case != "sure and sometimes wrong")
    assert np.isnan(result.intercept.estimate) == (case in ("one class", "empty"))
    assert np.all((curve.low >= 0) & (curve.low < curve.observed) & (curve.observed < curve.high))
    assert len(plot_calibration_curve(curve).axes) == 2
    assert len(plot_decision_curves({"a": decision_curve(y, risk)}).axes[0].lines) == 3


@pytest.mark.slow
@pytest.mark.parametrize(("n_patients", "n_each"), [(40, 1), (150, 1), (40, 3)])
def test_the_intervals_cover_a_calibrated_models_values(n_patients, n_each):
    rng, patients, held = np.random.default_rng(0), np.arange(n_patients).repeat(n_each), []
    for _ in range(1000):
        risk = expit(rng.normal(-0.5, 1.3, n_patients))
        result = calibration_summary((rng.random(n_patients) < risk)[patients] * 1, risk[patients], patients)
        truths = [(result.slope, 1), (result.intercept, 0), (result.observed_expected, 1)]
        held.append([one.low <= truth <= one.high for one, truth in truths])

    assert np.mean(held, axis=0).min() >= 0.93


def test_net_benefit_follows_its_definition():
    curve = decision_curve(Y, RISK)

    for t, model, everyone in zip(curve.thresholds, curve.model, curve.treat_all, strict=True):
        gains = np.where(Y == 1, 1, -t / (1 - t))
        assert (model, everyone) == pytest.approx((np.mean(gains * (t <= RISK)), gains.mean()))
    assert decision_curve(Y, RISK, thresholds=[0.1], prevalence=0.1).treat_all == pytest.approx(0)
