"""Where a new sample starts to count as on another scale."""

import numpy as np
import pandas as pd
import pytest

from cohortsplit import ExpressionTransformer
from cohortsplit.study.models.scale import TrainingScale

AS_GIVEN = ExpressionTransformer()


def alternating(n_genes, mean):
    """Every gene has this mean, and an sd of exactly 1."""
    return pd.DataFrame(mean + np.tile([[1.0], [-1.0]], (10, n_genes)))


def is_flagged(training, value):
    new = pd.DataFrame(value, ["new"], training.columns)
    return TrainingScale.measure(training, AS_GIVEN).mismatch(new, AS_GIVEN) is not None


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


def test_the_warning_gives_the_samples_their_distance_and_their_size():
    new = pd.DataFrame([[10.0] * 30, [30.0] * 30], ["near", "far"])
    notice = TrainingScale.measure(alternating(30, 10), AS_GIVEN).mismatch(new, AS_GIVEN)

    assert notice.message == (
        "The expression of 1 of 2 samples looks to be on another scale than the training data: far. Their "
        "genes typically lie 20 standard deviations from the training mean, at 3 times the magnitude. Do not "
        "trust these predictions until you have checked that the matrix has the training matrix's units, "
        "logarithm and normalisation."
    )
