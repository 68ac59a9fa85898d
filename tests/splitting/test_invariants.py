"""What holds for every sheet."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.sheets import simulate_patients, simulate_table
from cohortsplit import balanced_split
from cohortsplit.splitting import draw_equal_classes

seeds, shares = st.integers(0, 10**6), st.floats(0.3, 0.8)
methods = st.sampled_from(["balanced", "strata", "random"])
tables = st.builds(
    simulate_table,
    st.integers(30, 60),
    st.integers(0, 3),
    st.integers(0, 2),
    n_classes=st.integers(2, 3),
    gaps=st.sampled_from([0.0, 0.3]),
    seed=seeds,
)
patient_tables = st.builds(simulate_patients, st.integers(15, 30), seed=seeds)
few = settings(max_examples=15)


@given(tables, shares, methods, seeds)
def test_the_sets_are_disjoint_complete_and_of_exact_size(table, share, method, seed):
    n_samples = len(table.frame)
    split = table.split(train_size=round(share * n_samples), method=method, rng=seed)
    assert sorted([*split.train, *split.test]) == list(range(n_samples))
    assert len(split.train) == round(share * n_samples)
    assert set(split.assignment.iloc[split.train]) == {"train"}
    assert all(abs(level.train - level.expected) < 1 for level in split.levels if level.column == "y")


@few
@given(patient_tables, shares, methods, seeds)
def test_patients_stay_whole(table, share, method, seed):
    split, frame = table.split(train_size=share, method=method, rng=seed), table.frame
    assert split.n_train + split.n_test == len(frame)
    assert set(frame["patient"].iloc[split.train]).isdisjoint(frame["patient"].iloc[split.test])
    assert frame["y"].iloc[split.train].nunique() == frame["y"].iloc[split.test].nunique() == 2
    assert abs(split.n_train - share * len(frame)) <= 4


@few
@given(tables, methods, seeds)
def test_kept_samples_stay_on_their_side(table, method, seed):
    ids = np.random.default_rng(seed).permutation(table.frame.index)
    split = table.split(train_size=18, keep_train=ids[:3], keep_test=ids[3:6], method=method, rng=seed)
    assert split.assignment[ids[:6]].tolist() == ["train"] * 3 + ["test"] * 3
    assert split.n_train == 18


@few
@given(tables | patient_tables, shares, methods, seeds)
def test_the_order_of_rows_and_columns_changes_nothing(table, share, method, seed):
    def assignment(frame, balance):
        options = {"train_size": share, "group": table.group, "method": method, "rng": seed}
        return balanced_split(frame, outcome="y", balance=balance, **options).assignment.sort_index()

    names = table.categorical + table.continuous
    shuffled = table.frame.sample(frac=1, random_state=seed).iloc[:, ::-1]
    pd.testing.assert_series_equal(assignment(table.frame, names), assignment(shuffled, names[::-1]))


def test_a_kept_sample_takes_its_patient_along():
    table = simulate_patients(20)
    samples = table.frame.index[table.frame["patient"] == table.frame["patient"].mode()[0]]
    split = table.split(keep_test=samples[:1])
    assert set(split.assignment[samples]) == {"test"}
    assert "kept_with_patient" in [note.code for note in split.notes]


@pytest.mark.parametrize(("options", "size"), [({"undersample": True}, 20), ({"per_class": 12}, 12)])
def test_undersampling_excludes_the_rest_with_a_reason(options, size):
    sheet = pd.DataFrame({"y": ["a"] * 20 + ["b"] * 50})
    split = balanced_split(sheet, outcome="y", train_size=0.5, keep_test=[69], rng=3, **options)
    assert [(level.train, level.test) for level in split.levels] == [(size // 2, size // 2)] * 2
    assert len(split.excluded) == 70 - 2 * size
    assert set(split.excluded.values()) == {f"left over after undersampling to {size} of each class"}
    kept = draw_equal_classes(sheet, outcome="y", per_class=size, keep_test=[69], rng=3)
    assert sorted([*split.train, *split.test]) == kept.tolist()
    assert 69 in split.test
