"""What a pilot says about a larger study."""

import json

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

import cohortsplit as cs
from cohortsplit.planning import plan_recruitment
from tests.planning.cohorts import several_classes, survival
from tests.support import simulate


def correlated(n_samples, seed=0, shift=1.3):
    """Forty genes follow one factor, which the class shifts, as in real tissue."""
    rng, y = np.random.default_rng(seed), np.arange(n_samples) % 2
    X = rng.normal(size=(n_samples, 200))
    X[:, :40] += 0.6 * (rng.normal(size=n_samples) + shift * y)[:, None]
    return X, y


@pytest.fixture(scope="module")
def advice():
    return plan_recruitment(*correlated(100))


def test_the_sizes_follow_from_the_curve(advice):
    curve = advice.curve
    assert (np.diff(curve.estimate) >= 0).all()
    assert ((curve.low < curve.estimate) & (curve.estimate < curve.high)).all()
    around = plan_recruitment(*correlated(100), sizes=[advice.n_train - 10, advice.n_train]).curve.estimate
    assert around[0] < advice.plateau - 0.02 <= around[1] == advice.expected
    assert advice.n_total == advice.n_train + advice.n_test == sum(advice.total_counts.values())
    assert advice.verdict.startswith(f"Recruit {advice.n_total}: ")
    assert f"needs {advice.n_total} samples" in advice.paragraph
    assert advice.plot().axes[0].lines[0].get_ydata().tolist() == curve.estimate.tolist()
    json.dumps(advice.to_dict(), allow_nan=False)


def test_the_tuned_constant_is_the_one_that_was_benchmarked(advice):
    """If this fails on purpose, run the recruitment benchmark again."""
    assert (advice.plateau, advice.curve.low[-1]) == pytest.approx((0.859162, 0.767398), rel=1e-4)


def test_half_the_width_takes_four_times_the_test_set(advice):
    assert plan_recruitment(*correlated(100), half_width=0.025).n_test == pytest.approx(
        4 * advice.n_test, rel=0.03
    )


@pytest.mark.slow
def test_intervals_cover_and_test_sets_give_the_asked_width():
    model = cs.classifiers.CompoundCovariate(0.001).fit(*correlated(400, seed=100))
    X, y = correlated(5000, seed=101)
    scores = model.predict_proba(X)[:, 1]
    truth = cs.score_predictions(y, scores).auc.estimate
    pilots = [plan_recruitment(*correlated(100, seed), sizes=400) for seed in range(15)]
    # At a true 90%, fewer than 11 of 15 has a chance of 1%.
    assert sum(one.curve.low[0] <= truth <= one.curve.high[0] for one in pilots) >= 11
    tests = [cs.score_predictions(y[-one.n_test :], scores[-one.n_test :]).auc for one in pilots]
    assert np.median([(test.high - test.low) / 2 for test in tests]) == pytest.approx(0.05, rel=0.15)


def test_a_pilot_of_noise_cannot_tell():
    advice = plan_recruitment(*simulate(80, 200, effect=0))
    assert "this pilot cannot tell" in advice.verdict
    assert (advice.n_train, advice.n_total, advice.warnings[0].code) == (None, None, "pilot_cannot_tell")
    assert (advice.curve.low == 0.5).all()


def test_survival_needs_events():
    X, y = survival()
    advice = plan_recruitment(X, y)
    assert advice.metric == "c_index"
    assert advice.n_events == pytest.approx(y["event"].mean() * advice.n_test, abs=1)
    assert f"with {advice.n_events} events" in advice.verdict


@pytest.mark.extended
def test_several_classes_get_one_answer_for_any_workers():
    one, two = (plan_recruitment(*several_classes(42, 12), classifier=GaussianNB(), n_jobs=n) for n in (1, 2))
    assert one.to_dict() == two.to_dict()
    assert (one.metric, one.n_events, len(one.test_counts)) == ("balanced_accuracy", None, 3)


@pytest.mark.parametrize("metric", ["auc", "accuracy", "balanced_accuracy"])
def test_a_perfect_pilot_promises_no_perfection(metric):
    advice = plan_recruitment(*simulate(40, 50, effect=10), metric=metric)
    assert advice.pilot == 1 > advice.plateau
    assert (advice.curve.low < 0.95).all()
    assert 20 < advice.n_test < 200


@pytest.mark.parametrize(
    ("n_samples", "options", "message"),
    [
        (60, {"within": 0}, r"\(--within\) is 0. Give a number from 0.001 up"),
        (60, {"half_width": 5}, r"\(--half-width\) is 5"),
        (60, {"sizes": []}, "Give one or more"),
        (60, {"sizes": [200, 0.5]}, r"A training size \(--sizes\) is 0.5"),
        (60, {"sizes": [200, 6]}, "the pilot was resampled from 10 up"),
        (60, {"metric": "c_index"}, "There is no metric 'c_index' for two classes"),
        (12, {}, "A pilot of 12 samples has no learning curve"),
    ],
)
def test_impossible_settings_are_refused(n_samples, options, message):
    with pytest.raises(cs.InputError, match=message):
        plan_recruitment(*simulate(n_samples, 20), **options)
