import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from cohortsplit import InputError, check_cohort
from cohortsplit.errors import Notice
from tests.checks.cohorts import arrays, cohort_of, warned

RELAPSE = np.repeat(["no", "yes"], 60)


def agreeing(n_swapped):
    """Two levels that follow the outcome in all but this many samples of each class."""
    return np.repeat(["a", "b", "a", "b"], [60 - n_swapped, n_swapped, n_swapped, 60 - n_swapped])


def test_a_column_of_unknown_meaning_that_goes_with_the_outcome_is_only_noted():
    result = check_cohort(cohort_of(outcome="relapse", relapse=RELAPSE, zone=agreeing(5), grade=agreeing(5)))

    assert result.warnings == ()
    assert [note.message for note in result.notes] == [
        "'relapse' goes closely with 'zone'. If that is a batch, give --batch."
    ]


def test_a_moderate_association_matters_for_a_batch_and_a_slight_one_does_not():
    assert list(warned(cohort_of(outcome="relapse", relapse=RELAPSE, ScanBatch=agreeing(20)))) == [
        "confounded_with_outcome"
    ]
    assert warned(cohort_of(outcome="relapse", relapse=RELAPSE, ScanBatch=agreeing(26))) == {}


@pytest.mark.parametrize("name", ["patient", "PatientID", "subject.id", "Individual", "donor no"])
def test_a_repeated_patient_without_a_group_is_mended(name):
    cohort = cohort_of(**{name: [1, 1, *range(2, 20)]})

    assert warned(cohort) == {
        "repeated_patients": (
            f"By '{name}', there are several samples of 1 patient. They count as one in every interval, "
            "and no figure has a patient in both training and testing.\nPatients: 1."
        ),
    }
    assert warned(replace(cohort, group=name)) == {}


def test_a_group_of_single_samples_is_mended_by_the_ids_that_are_one_patient():
    found = warned(cohort_of(group="patient", patient=["03-212A", "03-212B", "03-356A"]))

    assert found["repeated_patients"].endswith("Patients: 03-212.")


def test_gaps_in_the_patient_column_are_named():
    assert warned(cohort_of(group="who", who=["a", "a", "b", None]))["missing_patients"].endswith("S0003.")


def test_repeated_codes_are_taken_for_patients_in_any_language():
    assert list(warned(cohort_of(患者=[f"P{i // 2:02d}" for i in range(40)]))) == ["repeated_patients"]


def test_a_patients_traits_and_unique_ids_are_no_warning():
    columns = {
        "patient_age": np.arange(40) // 2 + 40,
        "case": [0, 1] * 20,
        "patient": range(40),
        "plate": [f"plate{i % 4}" for i in range(40)],
    }

    assert warned(cohort_of(**columns)) == {}


@pytest.mark.parametrize("pattern", ["P{patient}_{tissue}", "TCGA-A1-00{patient:02d}-{code}A"])
def test_sample_ids_that_differ_only_in_the_specimen_are_a_warning(pattern):
    ids = [pattern.format(patient=i // 2, tissue="NT"[i % 2], code=11 - i % 2) for i in range(40)]

    assert list(warned(cohort_of(arrays().set_axis(ids)))) == ["repeated_patients"]


@pytest.mark.parametrize(
    ("sizes", "codes"),
    [
        ((15, 59), []),
        ((14, 20), ["classes_too_small"]),
        ((15, 60), ["classes_unequal"]),
        ((3, 40), ["classes_too_small", "classes_unequal"]),
        ((0, 40), ["one_class"]),
    ],
)
def test_small_and_unequal_classes(sizes, codes):
    assert list(warned(cohort_of(outcome="y", y=np.repeat(["yes", "no"], sizes)))) == codes


def test_a_class_is_as_small_as_its_number_of_patients():
    cohort = cohort_of(outcome="y", group="who", y=RELAPSE, who=np.r_[0:60, 60 + np.arange(60) // 10])

    assert warned(cohort) == {
        "classes_too_small": (
            "'y' has fewer than 15 patients in yes (6 patients). A test set would hold too few of "
            "them to measure a classifier. Add samples, pool levels, or rely on cross-validation."
        ),
    }


def test_without_an_outcome_the_columns_are_listed_with_types_and_levels():
    cohort = cohort_of(
        er=["+"] * 11 + [None],
        age=[np.nan, *range(41, 52)],
        seen=pd.date_range("2020-01-30", periods=12),
        title=[f"array {i}" for i in range(12)],
    )
    cohort = replace(
        cohort, excluded={"S9": "why"}, notes=(Notice("a", "A."),), warnings=(Notice("b", "B."),)
    )
    levels, numbers = {"kind": "categorical", "low": None, "high": None}, {"levels": {}, "n_levels": 0}
    titles = {f"array {i}": 1 for i in range(8)}

    assert check_cohort(cohort).to_dict() == {
        "n_samples": 12,
        "n_features": 0,
        "classes": {},
        "facts": {},
        "warnings": [{"code": "b", "message": "B."}],
        "notes": [{"code": "a", "message": "A."}],
        "excluded": {"S9": "why"},
        "columns": [
            {"name": "er", "n_missing": 1, "levels": {"+": 11}, "n_levels": 1, **levels},
            {"name": "age", "kind": "continuous", "n_missing": 1, "low": 41, "high": 51, **numbers},
            {"name": "seen", "kind": "continuous", "n_missing": 0, "low": "2020-01-30", "high": "2020-02-10"}
            | numbers,
            {"name": "title", "n_missing": 0, "levels": titles, "n_levels": 12, **levels},
        ],
        "near_duplicates": [],
    }
    assert repr(check_cohort(cohort)) == "CheckResult(12 samples x 0 features, 1 warning)\n  b: B."
    assert check_cohort(cohort).to_frame().to_numpy().tolist() == [["b", "B."]]


def test_an_unknown_column_to_balance_is_refused():
    with pytest.raises(InputError) as error:
        check_cohort(cohort_of(er=["+", "-"]), balance=["ager"])

    assert str(error.value) == "The sheet has no column 'ager' to balance.\nChoose from er."


@given(st.data(), st.integers(1, 14), st.sampled_from([0, 1, 5, 35]))
def test_any_small_cohort_gives_strict_json(data, n_samples, n_genes):
    numbers = st.sampled_from([0.0, 1.0, np.nan, np.inf]) | st.floats(-1e9, 1e9)
    values = data.draw(hnp.arrays(float, (n_samples, n_genes + 1), elements=numbers))
    text = st.lists(st.sampled_from(["a", "b", "P1x", " ", None]), min_size=n_samples, max_size=n_samples)
    cohort = cohort_of(
        pd.DataFrame(values[:, 1:], [f"S{i}" for i in range(n_samples)]),
        outcome="y",
        group=data.draw(st.sampled_from([None, "patient"])),
        y=data.draw(text),
        patient=data.draw(text),
        dose=values[:, 0],
    )

    assert json.loads(json.dumps(check_cohort(cohort).to_dict(), allow_nan=False))["n_samples"] == n_samples
