"""Sheets on which other tools go wrong, and requests that cannot be met."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from cohortsplit import InputError, balanced_split
from cohortsplit.splitting import column_kind


def sheet_of(n_samples=24, **columns):
    columns = {"y": ["case", "control"], **columns}
    values = {name: np.resize(np.array(cells, dtype=object), n_samples) for name, cells in columns.items()}
    return pd.DataFrame(values, pd.Index([f"S{i}" for i in range(n_samples)], name="sample_id"))


def said(notices):
    return {notice.code: notice.message for notice in notices}


@pytest.mark.parametrize("seed", range(5))
def test_one_sample_in_each_crossed_cell_gives_even_margins(seed):
    sheet = pd.DataFrame(product("ab", "+-", ["I", "II"]), columns=["y", "er", "stage"])
    split = balanced_split(sheet, outcome="y", balance=["er", "stage"], train_size=0.5, rng=seed)
    assert [(level.train, level.test) for level in split.levels] == [(2, 2)] * 6


def test_a_level_of_one_is_assigned_and_reported():
    split = balanced_split(sheet_of(stage=["IV"] + ["I"] * 23), outcome="y", balance="stage")
    side = {"train": "training", "test": "test"}[split.assignment["S0"]]
    assert said(split.notes)["level_on_one_side"] == f"On one side only: stage = IV (1 sample, {side})."


def test_rows_with_gaps_are_kept_and_the_gaps_balanced():
    sheet = sheet_of(er=["+", "-", None, "+"], age=[np.nan] * 6 + list(range(40, 76, 2)))
    train = sheet.iloc[balanced_split(sheet, outcome="y", balance=["er", "age"]).train]
    assert (len(train), train["er"].isna().sum(), train["age"].isna().sum()) == (16, 4, 4)


def test_rows_without_an_outcome_are_excluded_and_named():
    split = balanced_split(sheet_of(y=["case", "control"] * 11 + [None, " "]), outcome="y")
    assert split.excluded == dict.fromkeys(["S22", "S23"], "no value for 'y'")
    assert split.to_frame()["set"].tolist()[-2:] == ["excluded"] * 2
    assert said(split.warnings) == {
        "missing_outcome": "Excluded 2 samples with no value for 'y'.\nSamples: S22, S23."
    }


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([61, 47, 55, 70, 38, 52], "continuous"),
        ([1, 2, 3, 3, 2, 1], "categorical"),
        (["1.5", "2.25", "", "7"], "continuous"),
        ([True, False], "categorical"),
        (pd.date_range("2020-01-01", periods=20), "continuous"),
        (pd.Categorical(range(20)), "categorical"),
    ],
)
def test_types_are_inferred(cells, kind):
    assert column_kind(pd.Series(cells)) == kind


def test_inferred_types_are_reported_and_can_be_overridden():
    sheet = sheet_of(age=range(30, 78, 2), grade=[1, 2, 3])
    options = {"outcome": "y", "balance": ["age", "grade"]}
    assert balanced_split(sheet, **options).types == {"age": "continuous", "grade": "categorical"}
    assert balanced_split(sheet, **options, continuous="grade").types["grade"] == "continuous"


@pytest.mark.parametrize("seed", range(10))
def test_two_of_six_patients_held_out_have_both_classes(seed):
    sheet = sheet_of(12, patient=list("ABCDEF"))
    split = balanced_split(sheet, outcome="y", group="patient", train_size=8, rng=seed)
    assert sorted(sheet.iloc[split.test].groupby("patient")["y"].sum()) == ["casecase", "controlcontrol"]


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        ([f"P{i}" for i in range(24)], "covariate_like_id"),
        (range(1001, 1025), "covariate_like_id"),
        (["<5", *np.arange(23) * 1.5], "text_among_numbers"),
        ([np.inf, *np.arange(23) * 1.5], "infinite_values"),
    ],
)
def test_a_doubtful_covariate_gets_a_warning(cells, code):
    assert list(said(balanced_split(sheet_of(x=cells), outcome="y", balance="x").warnings)) == [code]


def test_an_impossible_balance_names_the_levels_that_are_off():
    sheet = sheet_of(4, er=list("++--"), site=list("ABBA"))
    split = balanced_split(sheet, outcome="y", balance=["er", "site"], train_size=2)
    assert split.max_deviation == 1
    assert "has 2 for 1.0 (+1.0)" in said(split.warnings)["levels_off"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"outcome": "rare"},
            "'rare' has 1 class with only one sample, which cannot be on both sides: x.\n"
            "Pool such a class with another or remove it, and check that 'rare' holds classes.",
        ),
        (
            {"group": "y"},
            "'y' has 2 classes with only one patient, which cannot be on both sides: case, control.\n"
            "Pool such a class with another or remove it, and check that 'y' holds classes.",
        ),
        (
            {"train_size": 23},
            "Cannot train on 23 of 24 samples: each class is needed on both sides.\n"
            "Give a training size (--train) from 2 to 22.",
        ),
        (
            {"train_size": 24},
            "The training size (--train) is 24, but there are 24 samples to split.\n"
            "Give a count that leaves samples on both sides, or a share such as 2/3.",
        ),
        (
            {"train_size": 1.5},
            "The training size (--train) is 1.5, which is neither a share between 0 and 1 nor a whole "
            "count.\n"
            "Give a share such as 2/3 or 0.7, or a count such as 150.",
        ),
        ({"balance": "age"}, "There is no column 'age' (--balance).\nChoose among: y, rare, patient."),
        (
            {"keep_train": ["S1"], "keep_test": ["S1"]},
            "Both --keep-train and --keep-test name S1.\nGive each sample one side.",
        ),
        (
            {"keep_train": ["S0"], "keep_test": ["S6"], "group": "patient"},
            "--keep-train and --keep-test put samples of one patient on both sides: A.\n"
            "Give each patient one side.",
        ),
        (
            {"keep_test": ["S99"]},
            "--keep-test names 1 id that the sheet lacks: S99.\n"
            "Use the sheet's sample ids, such as S0, S1, S2.",
        ),
        (
            {"per_class": 13},
            "--per-class is 13, and the smallest class, case, has 12 samples.\n"
            "Give a whole number from 2 up to that class's size.",
        ),
        (
            {"method": "best"},
            "There is no method 'best' (--method).\nChoose among: balanced, strata, random.",
        ),
    ],
)
def test_a_request_that_cannot_be_met_says_what_could(options, message):
    sheet = sheet_of(rare=["x"] + ["z"] * 23, patient=list("ABCDEF"))
    with pytest.raises(InputError) as refusal:
        balanced_split(sheet, **{"outcome": "y", **options})
    assert str(refusal.value) == message
