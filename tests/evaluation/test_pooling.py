from dataclasses import astuple

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

from cohortsplit.evaluation.pooling import pool
from cohortsplit.outcomes.binary.kind import TwoClasses
from cohortsplit.outcomes.intervals import UNDEFINED, clopper_pearson
from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.outcomes.metric import Precision
from cohortsplit.outcomes.target import Predicted
from cohortsplit.report.figures import plot_forest
from cohortsplit.report.sections.validation import spread
from cohortsplit.results import Estimate
from tests.studies import QUICK, command, record, small_cohort, write_inputs
from tests.support import reference

R = reference("rms")["pooling"]


def members(effects, variances):
    return [
        (Estimate(effect, effect - 0.1, effect + 0.1), Precision(variance, 1 / variance))
        for effect, variance in zip(effects, variances, strict=True)
    ]


def site(rng, auc, n_samples):
    """The estimate and the precision of a test set with this true AUC."""
    y = (np.arange(n_samples) % 5 < 2).astype(int)
    truth, predicted = truth_of(y, y), Predicted(rng.normal(np.sqrt(2) * stats.norm.ppf(auc) * y))
    return truth.tested(truth.kind.headline, predicted), truth.precision(truth.kind.headline, predicted)


def test_the_summary_is_reml_with_hartung_and_knapps_interval():
    pooled = pool(members(R["effect"], R["variance"]), (-np.inf, np.inf))
    mean, low, high = R["summary"]
    error = max(
        (high - low) / 2 / stats.t.ppf(0.975, 5), np.sum(1 / np.add(R["variance"], R["tau"] ** 2)) ** -0.5
    )

    assert pooled.tau == pytest.approx(R["tau"], abs=1e-6)
    assert astuple(pooled.summary) == pytest.approx([mean, *stats.t.interval(0.95, 5, mean, error)])
    expected = stats.t.interval(0.95, 4, mean, np.hypot(error, R["tau"]))
    assert astuple(pooled.prediction)[1:] == pytest.approx(expected)


def test_equal_variances_have_a_closed_form():
    pooled = pool(members([0, 1, 2], [0.25] * 3), (-np.inf, np.inf))

    assert (pooled.tau**2, pooled.i_squared) == pytest.approx((0.75, 0.75))


def test_cohorts_that_agree_exactly_still_get_an_interval():
    pooled = pool(members([0.8] * 4, [0.0016] * 4))

    assert (pooled.tau, pooled.i_squared) == (0, 0)
    assert pooled.summary.low == pytest.approx(expit(np.log(4) - 0.02 / 0.16 * stats.t.ppf(0.975, 3)))


@pytest.mark.parametrize("aucs", [(0.78, 0.8), (0.6, 0.9), (0.7, 0.75, 0.85)])
def test_two_or_three_cohorts_get_the_posteriors_intervals(aucs):
    variances = np.array([0.001, 0.002, 0.0005])[: len(aucs)]
    pooled = pool(members(aucs, variances))
    mean = pooled.summary.estimate
    rng, slope = np.random.default_rng(0), 1 / (mean * (1 - mean))
    # Importance sampling from the prior itself, on the logit scale about the mean.
    taus, means, new = (
        np.abs(rng.normal(0, 0.5, 400_000)),
        *rng.uniform(-3, 3, (1, 400_000)),
        rng.normal(size=400_000),
    )
    sds = np.sqrt(variances * slope**2 + taus[:, None] ** 2)
    weights = stats.norm.pdf((np.array(aucs) - mean) * slope, means[:, None], sds).prod(axis=1)

    assert pooled.has_prior
    for limits, draws in [(pooled.summary, means), (pooled.prediction, means + taus * new)][: len(aucs) - 1]:
        inside = np.abs(draws) < logit(limits.high) - logit(mean)
        assert np.average(inside, weights=weights) == pytest.approx(0.95, abs=0.003)


def test_undefined_members_are_counted_and_perfect_ones_are_kept():
    two, perfect = members([0.7, 0.8], [0.01, 0.01]), (clopper_pearson(1, 20), Precision(0, 100))
    unknown = [(one, Precision.read(one, 20)) for one in (UNDEFINED, Estimate(0.7, np.nan, np.nan))]
    pooled = pool([*two, *unknown])

    assert (pooled.n_pooled, pooled.n_left_out) == (2, 2)
    said = spread(pooled, TwoClasses().headline, "cohort")
    assert "leaves out 2 cohorts" in said and "moderate differences were assumed" in said
    assert np.isnan([pooled.prediction.low, pool([]).summary.estimate]).all()
    assert pool([*two, perfect]).summary.estimate == pytest.approx(2.5 / 3)
    assert pool([perfect] * 3).summary == clopper_pearson(1, 300)
    assert pool([unknown[0], two[0]]).summary == two[0][0]


@pytest.mark.slow
def test_ten_sites_with_a_high_auc_are_pooled_without_bias():
    rng = np.random.default_rng(0)
    found = np.array([astuple(pool([site(rng, 0.9, 30) for _ in range(10)]).summary) for _ in range(100)])

    assert found[:, 0].mean() == pytest.approx(0.9, abs=0.006)  # three standard errors
    assert np.mean((found[:, 1] < 0.9) & (found[:, 2] > 0.9)) >= 0.93


@pytest.mark.extended
def test_a_study_pools_equal_sites_to_their_mean(tmp_path):
    sheet, X = small_cohort(200, 30, effect=0)
    y = np.arange(200) // 10 % 2
    sheet = sheet.assign(relapse=np.where(y, "yes", "no"), centre=np.arange(200) % 10)
    X.iloc[:, :4] += 0.95 * y[:, None]
    inputs = write_inputs(tmp_path, sheet, X.round(3))
    command("train", *inputs, *QUICK, "--classifier", "ccp", "--site", "centre", "--out", tmp_path / "s")
    trained = record(tmp_path / "s", "train")["classifiers"]["ccp"]
    mean = np.mean([one["auc"]["estimate"] for one in trained["sites"].values()])

    assert mean > 0.85
    assert trained["sites_pooled"]["auc"]["estimate"] == pytest.approx(mean)


def test_the_forest_plot_names_each_row_and_gives_its_figures():
    sites = {"A": Estimate(0.8, 0.7, 0.9), "B": Estimate(0.999, 0.997, 0.9999), "C": UNDEFINED}
    axes = plot_forest(sites, pool((one, Precision.read(one, 30)) for one in sites.values())).axes[0]
    figures = [label.get_text() for label in axes.child_axes[0].get_yticklabels()]

    assert [label.get_text() for label in axes.get_yticklabels()] == ["A", "B", "C", "Summary"]
    assert figures[:3] == ["0.80 (0.70 to 0.90)", "0.999 (0.997 to 1.000)", "not defined"]
