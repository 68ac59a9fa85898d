import numpy as np
import pytest

from cohortsplit import ExpressionTransformer, read_cohort
from tests.checks.cohorts import pairs_in, warned
from tests.support import quick_only

CONFOUNDED = "outcome_is_batch"
# The outcome, the transform, and a text that each warning holds.
COHORTS = {
    "golub": ("class", "log2", {CONFOUNDED: "of 'source'"}),
    "rosenwald": ("class", "none", {}),
    "wang_286x300": ("relapse", "none", {}),
    "wang_121x966": ("relapse", "none", {}),
    "nki": ("metastasis", "none", {}),
    "scanb": ("er_status", "none", {}),
    "montpick_counts": ("population", "logcpm", {CONFOUNDED: "of 'study'"}),
    "khan_srbct": (
        "class",
        "none",
        {
            "near_duplicates": "EWS-T13 and TEST-21",
            "classes_too_small": "non-SRBCT",
            "classes_unequal": "non-SRBCT",
            "outlying_samples": "TEST-7",
        },
    ),
}


@pytest.mark.extended
@pytest.mark.parametrize("name", quick_only(COHORTS, 6))
def test_a_real_cohort_raises_its_known_warnings_and_planted_copies_are_found(real_data, name):
    outcome, method, expected = COHORTS[name]
    folder = real_data / "cohorts" / name
    cohort = read_cohort(folder / "samples.csv", folder / "expression.csv.gz", outcome=outcome)
    found = warned(cohort, transformer=ExpressionTransformer(method, floor=10 if method == "log2" else None))

    assert list(found) == list(expected)
    assert all(text in found[code] for code, text in expected.items())

    X, rng = cohort.X.copy(), np.random.default_rng(0)
    rows = X.to_numpy()
    noise = rng.normal(size=X.shape[1])
    noisy = rows[1] + 0.25 * rows.std(axis=0) * noise if method == "none" else rows[1] * np.exp(0.15 * noise)
    X.iloc[-3:] = np.array([rows[0], noisy, 10 * rows[2] + 3])

    assert pairs_in(X) >= set(zip(X.index[:3], X.index[-3:], strict=True))


@pytest.mark.extended
def test_a_patient_column_with_a_letter_for_each_specimen_is_mended(real_data):
    path = real_data / "formats" / "geo" / "GSE14520-GPL571_series_matrix.txt.gz"

    for group in (None, "Individual"):
        assert "03-212," in warned(read_cohort(expression=path, group=group))["repeated_patients"]
