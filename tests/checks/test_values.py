import numpy as np
import pytest

from cohortsplit import ExpressionTransformer, check_cohort
from tests.checks.cohorts import arrays, cohort_of, warned

LOGS = arrays()
MATRICES = {
    "logs": LOGS,
    "log ratios": LOGS - LOGS.mean(),
    "ratios": 2 ** (LOGS - LOGS.mean()),
    "intensities": 2**LOGS,
    "less background": 2**LOGS - 40,
    "counts": (2 ** (LOGS - 5)).round(),
}


@pytest.mark.parametrize(
    ("matrix", "method", "floor", "code", "advice"),
    [
        ("logs", "log2", None, "looks_logged", "use --transform none."),
        ("logs", "logcpm", None, "looks_logged", "use --transform none."),
        ("log ratios", "log2", 0.1, "looks_logged", "use --transform none."),
        ("counts", "none", None, "looks_unlogged", "Give --transform logcpm,"),
        ("counts", "log2", None, "needs_floor", "use --transform logcpm."),
        ("intensities", "none", None, "looks_unlogged", "Give --transform log2,"),
        ("less background", "none", None, "looks_unlogged", "Give --transform log2 with a positive --floor,"),
        ("less background", "log2", None, "needs_floor", "give a positive --floor."),
        ("less background", "logcpm", None, "not_counts", "use --transform log2 with a positive --floor."),
    ],
)
def test_a_scale_that_disagrees_with_the_transform_gets_the_remedy(matrix, method, floor, code, advice):
    found = warned(cohort_of(MATRICES[matrix]), transformer=ExpressionTransformer(method, floor=floor))

    assert list(found) == [code]
    assert advice in found[code]


@pytest.mark.parametrize(
    ("matrix", "method", "floor"),
    [
        ("logs", "none", None),
        ("log ratios", "none", None),
        ("ratios", "log2", None),
        ("intensities", "log2", None),
        ("less background", "log2", 10),
        ("counts", "logcpm", None),
    ],
)
def test_the_right_transform_raises_nothing(matrix, method, floor):
    assert warned(cohort_of(MATRICES[matrix]), transformer=ExpressionTransformer(method, floor=floor)) == {}


def test_gaps_are_located_with_the_worst_first_and_the_matrix_is_untouched():
    X = arrays()
    X.iloc[7, [3, 5]] = np.nan
    X.iloc[2, 5] = np.inf
    before = X.copy()

    assert warned(cohort_of(X)) == {
        "missing_values": (
            "The matrix lacks 3 values, in 2 genes (g0005, g0003) and 2 samples. "
            "Classifiers refuse gaps. Remove those genes or samples, or fill the gaps with --impute.\n"
            "Samples: S0007, S0002."
        ),
    }
    assert X.equals(before)


def test_gaps_that_will_be_imputed_and_constant_genes_are_only_noted():
    X = arrays().assign(g0002=0.0, g0009=7.0)
    X.iloc[:, 0] = X.iloc[1] = np.nan
    result = check_cohort(cohort_of(X), transformer=ExpressionTransformer(impute=True))

    assert (result.warnings, [note.code for note in result.notes]) == (
        (),
        ["missing_values", "constant_genes"],
    )
    assert result.notes[1].message == (
        "Every sample has the same value in 2 of 300 genes: g0002, g0009. The models ignore such genes."
    )


def test_a_matrix_read_in_several_blocks_gives_the_same_warnings(monkeypatch):
    X = arrays().assign(g0299=1.0)
    X.iloc[3] = X.iloc[8]
    X.iloc[5, [0, 150]] = np.nan
    whole = warned(cohort_of(X))
    monkeypatch.setattr("cohortsplit.checks.survey._BLOCK_CELLS", 280)
    monkeypatch.setattr("cohortsplit.checks.duplicates._BLOCK_ROWS", 7)

    assert list(whole) == ["near_duplicates", "missing_values"]
    assert warned(cohort_of(X)) == whole
