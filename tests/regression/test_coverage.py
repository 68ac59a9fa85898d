"""Intervals and tests for a continuous outcome hold their levels, by simulation."""

import numpy as np
import pytest

from benchmarks.continuous import COHORTS, MODELS, coverage, false_alarms, held, on_noise, read
from benchmarks.harness import Skipped
from cohortsplit import nested_cv

pytestmark = pytest.mark.slow
SKEWED = "exponential, skew 2"


@pytest.mark.parametrize("errors", ["normal", "log-normal, skew 1.8", SKEWED])
@pytest.mark.parametrize("n", [30, 100])
@pytest.mark.parametrize("r2", [0.1, 0.7])
def test_the_intervals_of_r2_and_rmse_cover(errors, n, r2):
    assert coverage(errors, n, r2)[0].min() >= 0.93


@pytest.mark.parametrize(
    "options", [{"copies": 3}, {"batches": np.arange(40) % 8}], ids=["patients", "batches"]
)
def test_they_cover_with_repeated_patients_and_within_batches(options):
    assert coverage(SKEWED, 40, 0.5, **options)[0].min() >= 0.93


@pytest.mark.parametrize("n", [30, 100])
def test_the_tests_keep_their_size(n):
    """The limits are the levels plus three standard errors of the simulation."""
    assert (false_alarms(SKEWED, n) < [0.036, 0.065, 0.036]).all()


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("errors", ["normal", SKEWED])
def test_prediction_intervals_hold_nine_in_ten(name, errors):
    assert 0.87 <= held(MODELS[name], errors, 60, 40) <= 0.93


@pytest.mark.parametrize("name", MODELS)
def test_cross_validation_finds_nothing_in_noise(name):
    mean, claimed = on_noise(MODELS[name], 10)
    assert mean <= 0
    assert claimed <= 0.1


@pytest.mark.parametrize(("name", "outcome", "glmnet"), COHORTS)
def test_the_elastic_net_is_as_good_as_glmnets(name, outcome, glmnet):
    try:
        X, y = read(name, outcome)
    except Skipped as reason:
        pytest.skip(str(reason))
    assert nested_cv(X, y, classifier="enet", n_repeats=3).r2.estimate > glmnet - 0.05
