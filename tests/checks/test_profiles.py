from itertools import combinations

import numpy as np
import pytest

from cohortsplit import ExpressionTransformer
from tests.checks.cohorts import arrays, cohort_of, pairs_in, warned

COPIES = {
    "exact": lambda row, noise: row,
    "noisy": lambda row, noise: row + 0.2 * noise,
    "rounded": lambda row, noise: row.round(1),
    "shifted and stretched": lambda row, noise: 3 * row - 20,
    "unlogged": lambda row, noise: 2 ** (row + 0.1 * noise),
    "with gaps": lambda row, noise: row.mask(noise > 1.5),
}


@pytest.mark.parametrize("copy", COPIES)
def test_one_specimen_under_two_ids_is_found(copy):
    X = arrays()
    X.loc["S0031"] = COPIES[copy](X.loc["S0004"], np.random.default_rng(1).normal(size=300))

    assert pairs_in(X) == {("S0004", "S0031")}


@pytest.mark.parametrize("shape", [(3, 300), (6, 300), (40, 30), (600, 40), (40, 4000)])
def test_strangers_raise_no_warning_however_well_their_arrays_correlate(shape):
    X = arrays(*shape)

    assert np.corrcoef(X.iloc[:2])[0, 1] > 0.95
    assert warned(cohort_of(X)) == {}


def test_members_of_a_tight_subtype_are_not_duplicates():
    X = arrays()
    X.iloc[:8] += np.random.default_rng(1).normal(0, 2, 300)

    assert pairs_in(X) == set()


def test_duplicates_are_found_when_every_sample_has_two_copies():
    X = arrays(300)
    X.iloc[:] = np.repeat(X.to_numpy()[:100], 3, axis=0) + np.random.default_rng(1).normal(0, 0.1, X.shape)

    assert pairs_in(X) == {(a, b) for i in range(0, 300, 3) for a, b in combinations(X.index[i : i + 3], 2)}


def test_a_few_genes_still_show_identical_rows():
    X = arrays(n_genes=8)
    X.iloc[9] = X.iloc[2]

    assert pairs_in(X) == {("S0002", "S0009")}


def test_equal_rows_of_a_few_codes_are_chance():
    assert pairs_in((arrays(200, 6) % 1 > 0.5).astype(float)) == set()


def test_the_pairs_of_a_sample_copied_many_times_grow_only_with_the_copies():
    X = arrays(200)
    X.iloc[:100] = X.iloc[0].to_numpy()
    pairs = pairs_in(X)

    assert {name for pair in pairs for name in pair} == set(X.index[:100])
    assert len(pairs) <= 500


def test_duplicates_in_different_classes_are_named_as_such():
    X = arrays()
    X.iloc[1] = X.iloc[0]

    assert warned(cohort_of(X, outcome="relapse", relapse=["no", "yes"] * 20)) == {
        "near_duplicates": (
            "Profiles are nearly the same in 1 pair of samples, with different outcomes. Such "
            "copies count as one patient, and no figure has one in training and another in testing.\n"
            "Pairs: S0000 and S0001 (r = 1.00)."
        ),
    }


def test_duplicates_that_a_group_keeps_together_are_no_danger():
    X = arrays()
    X.iloc[1] = X.iloc[0]

    assert warned(cohort_of(X, group="patient", patient=np.arange(40) // 2)) == {}


FAILURES = {
    "scrambled": lambda row, rng: rng.permutation(row),
    "noisy": lambda row, rng: row + rng.normal(0, 1.2, len(row)),
    "dim": lambda row, rng: row - 2,
    "unlogged": lambda row, rng: 2**row,
    "blank": lambda row, rng: 0 * row,
}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failed_array_is_named_and_nothing_else(failure):
    X = arrays()
    X.loc["S0000"] = FAILURES[failure](X.loc["S0000"].to_numpy(), np.random.default_rng(1))
    found = warned(cohort_of(X))

    assert list(found) == [*["mixed_scales"] * (failure == "unlogged"), "outlying_samples"]
    assert found["outlying_samples"].startswith("The median profile is unusually far from 1 sample.")
    assert "\nSamples: S0000 (" in found["outlying_samples"]


def test_a_level_that_the_transform_removes_makes_no_outlier():
    X = arrays()
    X.iloc[0] -= 2
    counts = (2**X).round()

    assert warned(cohort_of(X), transformer=ExpressionTransformer(median_center=True)) == {}
    assert warned(cohort_of(counts), transformer=ExpressionTransformer("logcpm")) == {}
