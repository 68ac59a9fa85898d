"""A few patients with samples of both classes are held out as often as any other."""

import numpy as np
import pytest

from cohortsplit.planning.resampled.nested_splits import NestedSplit, Patients


@pytest.mark.parametrize("n_both", [1, 3, 30])
def test_they_do_not_fill_the_small_test_sets(n_both):
    y, patients = np.arange(200) % 2, np.arange(200)
    patients[: 2 * n_both] //= 2
    strata = Patients.of(y, np.unique(patients, return_inverse=True)[1])
    splits = [NestedSplit(strata, np.array([190]), np.random.default_rng(seed)) for seed in range(300)]
    held_out = np.mean([~split.train[0] for split in splits], axis=0)
    assert held_out[: 2 * n_both].mean() == pytest.approx(0.05, abs=0.04)
