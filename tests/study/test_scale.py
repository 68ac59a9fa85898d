"""Where a new sample starts to count as on another scale."""

import numpy as np
import pandas as pd
import pytest

from cohortsplit.study.models.scale import TrainingScale


def alternating(n_genes, mean):
    """Every gene has this mean, and an sd of exactly 1."""
    return pd.DataFrame(mean + np.tile([[1.0], [-1.0]], (10, n_genes)))


def mismatch(training, new):
    scale = TrainingScale.measure(training.to_numpy(float), np.zeros(len(training), dtype=int))
    return scale.mismatch(new.to_numpy(float), np.arange(3))


def is_flagged(training, value):
    new = pd.DataFrame(value, ["a", "b", "c"], training.columns)
    return mismatch(training, new).other_scale


@pytest.mark.parametrize(("n_genes", "limit"), [(30, 2), (29, 5)])
def test_a_shift_counts_beyond_two_sds_or_five_for_a_small_panel(n_genes, limit):
    training = alternating(n_genes, 100)
    assert [is_flagged(training, 100.0 - limit - more) for more in (0, 0.01)] == [False, True]


def test_centred_data_in_other_units_are_told_by_their_size():
    assert [is_flagged(alternating(30, 0), size) for size in (0.44, 0.46)] == [True, False]


def test_the_limits_leave_room_for_the_training_sets_own_extremes():
    training = alternating(30, 0).mul([5] * 2 + [0.2] * 18, axis=0)
    assert not any(is_flagged(training, value) for value in (6.2, 0.17))
    assert all(is_flagged(training, value) for value in (6.3, 0.15))


def test_a_sample_is_odd_only_beyond_every_training_sample():
    training = pd.concat([alternating(30, 0)] * 10, ignore_index=True)
    new = pd.concat([training[:9], 4 * training[:1]])
    assert list(np.flatnonzero(mismatch(training, new).odd)) == [9]

    training.iloc[0] *= 4
    assert not mismatch(training, new).odd.any()
