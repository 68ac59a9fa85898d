"""The quick and frugal ways to an answer give that of the plain way."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from scipy.stats import rankdata

from cohortsplit.checks.fingerprints.sketch import normal_scores
from cohortsplit.data.expression import Expression
from cohortsplit.errors import InputError
from cohortsplit.evaluation.fitting import Part, Table
from cohortsplit.models.classification.several import in_turn
from cohortsplit.models.ranking.moderated_t import falling


def test_a_part_of_a_table_gives_fits_and_workers_only_its_own_rows():
    X = pd.DataFrame(np.arange(12.0).reshape(4, 3), ["a", "held out", "c", "d"], ["g1", "g2", "g3"])
    part = Part(Table.of(X), np.array([0, 2, 3]))
    sent = pickle.dumps(part)
    assert b"held out" not in sent
    assert X.to_numpy()[1].tobytes() not in sent
    for table in (part, pickle.loads(sent)):
        pd.testing.assert_frame_equal(table.rows(np.array([1, 2])), X.loc[["c", "d"]])


@pytest.mark.parametrize("axis", [0, 1])
def test_normal_scores_share_ties_and_pass_over_gaps(axis):
    values = np.random.default_rng(0).choice([np.nan, -1, 0, 0.5, 2, 3], size=(20, 30))
    values[3], values[:, 4] = np.nan, np.nan
    counts = np.maximum((~np.isnan(values)).sum(axis=axis, keepdims=True), 1)
    shares = (rankdata(values, axis=axis, nan_policy="omit") - 0.5) / counts
    np.testing.assert_array_equal(normal_scores(values, axis), ndtri(np.nan_to_num(shares, nan=0.5)))


def test_falling_is_a_stable_sort_with_gaps_last():
    merit = np.random.default_rng(0).choice([np.nan, -1, 0, 2, np.inf], size=500)
    np.testing.assert_array_equal(falling(merit), np.argsort(-merit, kind="stable"))


def test_classes_take_turns_and_ties_keep_their_order():
    merit = np.random.default_rng(0).integers(9, size=(3, 200)).astype(float)
    turns = rankdata(-merit, "ordinal", axis=1).min(axis=0)
    np.testing.assert_array_equal(in_turn(merit), np.lexsort((-merit.max(axis=0), turns)))


def test_the_limit_on_size_is_for_each_value_and_not_their_sum():
    Expression(np.full((3, 3), 9e29)).require_finite()
    with pytest.raises(InputError, match="1 value beyond"):
        Expression(np.array([[1.0, -1e200]])).require_finite()
