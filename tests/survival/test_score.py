import io
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohortsplit.outcomes.survival import concordance, cross_validated, horizon, inference
from cohortsplit.outcomes.survival import figures as plots
from cohortsplit.outcomes.survival.cox import fit_cox
from cohortsplit.outcomes.survival.score import score_risks
from cohortsplit.outcomes.survival.times import Times
from tests.survival.cohorts import follow

RNG = np.random.default_rng(0)
RISK = RNG.normal(size=120).round(1)
TIMES, EACH = follow(RISK, RNG), np.arange(120)


def scored(times=TIMES, risk=RISK, rows=EACH, patients=None, horizon=1.0):
    risk, patients = risk[rows], np.arange(len(rows)) if patients is None else patients
    probability = -np.expm1(-np.exp(risk))
    return score_risks(
        times.take(rows), risk, probability=probability, high=risk > 0, horizon=horizon, patients=patients
    )


def codes(score):
    return [notice.code for notice in score.warnings]


def width(estimate):
    return estimate.high - estimate.low


def test_the_order_of_rows_changes_nothing():
    order = np.random.default_rng(1).permutation(120)
    assert scored(rows=order, patients=order // 2).to_dict() == scored(patients=EACH // 2).to_dict()


def test_copies_of_a_patient_add_no_certainty():
    once, thrice = scored(), scored(rows=EACH.repeat(3), patients=EACH.repeat(3))
    for name in (
        "c_index",
        "uno_c",
        "auc",
        "brier",
        "hazard_ratio",
        "calibration_slope",
        "observed_expected",
    ):
        assert 0.98 < width(getattr(thrice, name)) / width(getattr(once, name)) < 1.1, name
    assert thrice.log_rank_p > once.log_rank_p / 2
    assert (thrice.n_samples, thrice.n_patients) == (360, 120)
    copied = cross_validated.cv_harrell(0.7, TIMES.take(EACH.repeat(3)), EACH.repeat(3), 5)
    assert width(copied) == pytest.approx(width(cross_validated.cv_harrell(0.7, TIMES, EACH, 5)))


def test_a_bare_score_gets_no_groups_and_no_calibration():
    score = score_risks(TIMES, RISK, horizon=1.0, patients=EACH)
    assert list(score.curves) == ["all"]
    assert np.isnan([score.hazard_ratio.estimate, score.log_rank_p, score.brier.estimate]).all()
    assert (score.calibration, score.net_benefit, score.c_index) == (None, None, scored().c_index)


def test_a_perfect_or_constant_score_still_has_an_interval():
    perfect, constant = scored(risk=-TIMES.time), scored(risk=np.zeros(120))
    assert perfect.c_index.estimate == perfect.uno_c.estimate == perfect.auc.estimate == 1
    n_in_pairs = np.sum(TIMES.time >= TIMES.time[TIMES.event].min())
    assert perfect.c_index.low == pytest.approx(0.025 ** (1 / (n_in_pairs // 2)))
    assert constant.c_index.low < 0.45 < constant.c_index.estimate == 0.5 < 0.55 < constant.c_index.high
    assert codes(constant) == ["constant_risk"]
    assert scored(risk=-RISK).c_index.estimate == pytest.approx(1 - scored().c_index.estimate)


def test_past_follow_up_only_the_figures_at_the_horizon_are_lost():
    score = scored(horizon=99.0)
    lost = (score.uno_c, score.auc, score.brier, score.calibration_slope)
    assert np.isnan([one.estimate for one in lost]).all()
    assert score.c_index == scored().c_index
    assert "horizon_past_follow_up" in codes(score)


def test_a_study_may_close_at_the_horizon():
    closed = Times(TIMES.event & (TIMES.time <= 1), np.minimum(TIMES.time, 1))
    for name in ("uno_c", "auc", "brier"):
        assert getattr(scored(closed), name).estimate == pytest.approx(getattr(scored(), name).estimate)


def test_a_group_without_events_bounds_the_hazard_ratio_on_one_side():
    times = Times(TIMES.event & (RISK > 0), TIMES.time)
    score = scored(times)
    assert not fit_cox(times, RISK > 0).finite
    assert math.isnan(score.hazard_ratio.estimate) and score.hazard_ratio.low > 10
    assert inference.hazard_ratio(times, RISK <= 0, EACH).high == pytest.approx(1 / score.hazard_ratio.low)
    assert score.log_rank_p < 1e-6 and "no_hazard_ratio" in codes(score)


def test_a_score_adds_nothing_to_itself():
    assert inference.added_value_p(TIMES, RISK, 3 * RISK + 1, EACH) == pytest.approx(1, abs=1e-5)
    assert inference.added_value_p(TIMES, np.zeros(120), RISK, EACH) < 1e-6


def test_cut_offs_without_censoring_are_order_statistics():
    times, risk = Times(np.ones(18, dtype=bool), np.arange(18.0)), np.r_[11:20, 1:10].astype(float)
    assert horizon.risk_cutoff(times, risk, 8.5, "sensitivity", 0.75) == pytest.approx(12.5)
    assert horizon.risk_cutoff(times, risk, 8.5, "specificity", 0.8) == pytest.approx(8)
    assert horizon.risk_cutoff(times, risk, 8.5, "youden") == 10
    assert math.isnan(horizon.risk_cutoff(times, risk, 99, "youden"))


ROWS = st.tuples(st.booleans(), st.integers(0, 4), st.integers(-2, 2), st.integers(0, 9))


@given(st.lists(ROWS, min_size=1, max_size=14), st.sampled_from([0.0, 2.0, 4.0, 9.0, math.nan]))
def test_any_small_test_set_is_scored_and_agrees_with_counting_pairs(rows, at):
    event, time, risk, patients = np.array(rows).T
    times, risk = Times(event == 1, time.astype(float)), risk.astype(float)
    score = scored(times, risk, np.arange(len(rows)), patients, at)
    json.dumps(score.to_dict(), allow_nan=False)
    for one in (score.c_index, score.uno_c, score.auc, score.brier):
        assert math.isnan(one.low) or (one.low <= one.estimate <= one.high and width(one) > 0)
    assert math.isnan(score.brier.low) == math.isnan(score.brier.estimate)
    compared = [(a[3], b[3]) for a in rows for b in rows if a[0] and (a[1], b[0]) < (b[1], 1)]
    rests_on_one = min(len({pair[role] for pair in compared}) for role in (0, 1)) < 2
    assert math.isnan(score.c_index.low) == rests_on_one
    pairs = [
        (np.sign(a[2] - b[2]) + 1) / 2
        for a in rows
        for b in rows
        if a[0] and (a[1], False) < (b[1], not b[0])
    ]
    assert concordance.harrell_c(times, risk) == pytest.approx(np.mean(pairs or math.nan), nan_ok=True)
    assert not inference.added_value_p(times, risk, patients, patients) > 1


def test_the_table_gives_the_numbers_at_risk():
    curves, table = scored().plot().axes
    expected = [
        np.sum(TIMES.time[rows] >= tick) for rows in (RISK <= 0, RISK > 0) for tick in curves.get_xticks()
    ]
    assert [int(text.get_text()) for text in table.texts] == expected


@pytest.mark.parametrize("times", [TIMES, Times(np.zeros(120, dtype=bool), np.zeros(120))])
def test_the_figures_draw_with_and_without_events(times):
    score = scored(times)
    for figure in (
        plots.plot_kaplan_meier(score.curves, horizon=1, time_label="$years_{"),
        plots.plot_auc_over_time(score.auc_over_time, horizon=1),
        plots.plot_risk_calibration(score.calibration, by="by 5 years"),
        plots.plot_net_benefit(score.net_benefit, by="by 5 years"),
    ):
        figure.savefig(picture := io.StringIO(), format="svg")
        assert "</svg>" in picture.getvalue()
