"""The figures for a continuous outcome, against their definitions and where the truth is known."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from cohortsplit.outcomes.continuous.inference import added_value_p
from cohortsplit.outcomes.continuous.kind import Continuous
from cohortsplit.outcomes.continuous.score import Agreement
from cohortsplit.outcomes.continuous.values import Values
from cohortsplit.outcomes.target import Predicted
from cohortsplit.outcomes.truth import Truth


def draw(n=80, seed=0):
    rng = np.random.default_rng(seed)
    predicted = rng.normal(size=n)
    return 5 + predicted + rng.normal(size=n), 5 + predicted


def truth(y, groups=None, batches=None, mean=5.0):
    return Truth(Continuous(mean, 1.0), Values(y), groups, batches)


def limits(score):
    return score.to_frame().to_numpy()


def test_the_figures_are_the_textbook_ones():
    y, predicted = draw()
    score = truth(y, mean=4.0).score(Predicted(predicted))
    assert score.r2.estimate == pytest.approx(1 - np.sum((y - predicted) ** 2) / np.sum((y - 4) ** 2))
    assert score.own_r2 == pytest.approx(r2_score(y, predicted))
    assert score.rmse.estimate == pytest.approx(root_mean_squared_error(y, predicted))
    assert score.mae.estimate == pytest.approx(mean_absolute_error(y, predicted))
    assert score.correlation.estimate == pytest.approx(stats.pearsonr(y, predicted)[0])
    assert score.calibration_slope.estimate == pytest.approx(stats.linregress(predicted, y).slope)
    assert (score.bias.low, score.bias.high) == pytest.approx(
        stats.ttest_rel(predicted, y).confidence_interval()
    )


@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_the_unit_changes_only_the_errors(factor):
    y, predicted = draw()
    plain = truth(y).score(Predicted(predicted))
    other = truth(factor * y, mean=5 * factor).score(Predicted(factor * predicted))
    assert limits(other) / np.c_[[1, factor, 1, factor, 1]] == pytest.approx(limits(plain))
    assert other.p_value == pytest.approx(plain.p_value)


def test_copies_of_a_patient_count_once():
    y, predicted = draw(40)
    patients = np.repeat(np.arange(40), 3)
    once = truth(y).score(Predicted(predicted))
    thrice = truth(y[patients], patients).score(Predicted(predicted[patients]))
    assert limits(thrice) == pytest.approx(limits(once))
    assert thrice.agreement.observed == pytest.approx(once.agreement.observed)


def test_the_test_against_chance_agrees_with_the_interval():
    sides = set()
    for seed in range(60):
        y, predicted = draw(30, seed)
        score = truth(y).score(Predicted(5 + (predicted - 5) * (seed % 3 - 1 or 0.3)))
        sides.add(side := int(score.r2.low > 0) - int(score.r2.high < 0))
        assert (score.p_value < 0.05) == bool(side)
    assert sides == {-1, 0, 1}


def test_the_training_mean_is_at_chance_and_the_truth_is_perfect():
    y, _ = draw()
    flat, perfect = (truth(y).score(Predicted(values)) for values in (np.full(80, 5 + 1e-15), y))
    assert (flat.r2.estimate, flat.p_value) == pytest.approx((0, 1), abs=1e-4)
    assert np.isnan([flat.correlation.estimate, flat.calibration_slope.estimate]).all()
    assert (perfect.r2.estimate, perfect.rmse.estimate, perfect.correlation.estimate) == pytest.approx(
        (1, 0, 1)
    )


@pytest.mark.parametrize("n", [1, 2])
def test_one_or_two_samples_have_no_intervals(n):
    y, predicted = draw(n)
    score = truth(y).score(Predicted(predicted))
    assert np.isnan(limits(score)[:, 1:]).all()
    assert np.isnan(score.p_value)
    assert not len(score.agreement.predicted)


def test_a_model_that_knows_only_the_batch_explains_nothing_within_batches():
    (y, predicted), batches = draw(), np.arange(80) % 4
    judge = truth(y + 3.1 * batches, batches=batches, mean=9.65)
    only_batch, real = (judge.score(Predicted(base + 3.1 * batches)) for base in (5, predicted))
    assert only_batch.pooled.r2.low > 0.7
    assert (only_batch.r2.estimate, only_batch.p_value) == pytest.approx((0, 1), abs=1e-4)
    assert only_batch.rmse == only_batch.pooled.rmse
    assert real.r2.estimate == pytest.approx(r2_score(y, predicted), abs=0.05)
    assert real.p_value < 0.05


@pytest.mark.parametrize("batches", [None, np.arange(200) % 5])
def test_the_paired_difference_tells_a_better_model_from_an_equal_one(batches):
    y, predicted = draw(200)
    judge, good, poor = truth(y, batches=batches), Predicted(predicted), Predicted(predicted[::-1])
    found, r2 = judge.compared(good, poor), judge.kind.headline
    expected = judge.tested(r2, good).estimate - judge.tested(r2, poor).estimate
    assert found.difference.estimate == pytest.approx(expected)
    assert 0 < found.difference.low < expected < found.difference.high
    assert found.p_value == pytest.approx(judge.compared(poor, good).p_value)
    assert judge.compared(good, good).p_value == 1


def test_added_value_goes_to_genes_that_say_more_than_the_clinical_columns():
    (y, predicted), patients = draw(), np.arange(80)
    noise = np.random.default_rng(1).normal(size=(80, 2))
    assert added_value_p(y, noise, predicted, patients) < 1e-4
    assert added_value_p(y, noise, -predicted, patients) == 1
    assert added_value_p(y, np.c_[noise, 3 * predicted], predicted, patients) == 1
    assert np.isnan(added_value_p(y[:8], noise[:8], predicted[:8], patients[:8]))


def test_influences_give_the_variance():
    for metric in Continuous(5.0, 1.0).metrics:
        values = [metric.value(Values(y), Predicted(p)) for y, p in (draw(200, seed) for seed in range(200))]
        y, predicted = draw(20_000)
        error = 10 * np.linalg.norm(metric.influence(Values(y), Predicted(predicted)))
        assert error == pytest.approx(np.std(values), 0.15)


@pytest.mark.parametrize("n", [5, 9, 10, 33, 400])
def test_every_group_of_a_figure_has_five_patients_and_shows_none_of_them(n):
    y, predicted = draw(n)
    groups = Agreement.of(y, predicted, np.arange(n))
    shown = np.r_[groups.predicted, groups.observed.ravel(), groups.residuals.ravel()]
    assert groups.n_patients.min() >= 5
    assert groups.n_patients.sum() == n
    assert np.abs(shown[:, None] - np.r_[y, predicted, y - predicted]).min() > 1e-7
