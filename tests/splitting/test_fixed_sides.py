"""Test sets that are not drawn, and designs that leave a side with too little."""

import numpy as np
import pandas as pd
import pytest

from cohortsplit import InputError, balanced_split

SHEET = pd.DataFrame(
    {
        "y": ["case", "control"] * 15,
        "site": np.repeat(["Leeds", "Lund", "Lyon"], 10),
        "batch": np.repeat([1.0, 2.0, 3.0], 10),
        "age": np.arange(30) * 1.5 + 30,
    },
    pd.Index([f"S{i}" for i in range(30)], name="sample_id"),
)


def said(notices):
    return {notice.code: notice.message for notice in notices}


@pytest.mark.parametrize(
    ("column", "typed", "levels"),
    [
        ("site", "Leeds", ("Leeds",)),
        ("site", [" LEEDS", "lund", "Lund"], ("Leeds", "Lund")),
        ("batch", ["1"], ("1",)),
        ("batch", ["1.0", "02"], ("1", "2")),
        ("batch", 1, ("1",)),
    ],
)
def test_exactly_the_levels_are_held_out_however_they_are_typed(column, typed, levels):
    split = balanced_split(SHEET, outcome="y", hold_out=(column, typed))
    assert split.test.tolist() == list(range(10 * len(levels)))
    assert (split.method, split.n_fixed) == ("hold_out", 30)
    assert (split.held_out.column, split.held_out.levels) == (column, levels)
    assert split.to_dict()["held_out"] == {"column": column, "levels": list(levels)}


def test_the_covariates_are_compared_and_no_draw_is_blamed():
    split = balanced_split(
        SHEET, outcome="y", balance=["age", "site"], hold_out=("site", "Lyon"), train_size=20
    )
    assert split.continuous[0].smd == pytest.approx(-22.5 / SHEET["age"].std())
    assert split.max_deviation > 1
    assert split.warnings == ()


def test_a_class_that_a_side_lacks_is_named():
    sheet = SHEET.assign(y=["a"] * 10 + ["b", "c"] * 10)
    warnings = balanced_split(sheet, outcome="y", hold_out=("site", "Leeds")).warnings
    assert [warning.message.split(". ")[0] for warning in warnings] == [
        "The training set has no sample with y = a",
        "The test set has no sample with y = b, c",
    ]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (
            {},
            {"hold_out": ("site", ["Leeds", "York"])},
            "No sample with an outcome has 'York' for 'site' (--hold-out).\nChoose among: Leeds, Lund, Lyon.",
        ),
        (
            {},
            {"hold_out": ("batch", [1, 2, 3])},
            "--hold-out names every level of 'batch', so no sample is left to train.\nName fewer levels.",
        ),
        (
            {},
            {"hold_out": ("y", "case")},
            "--hold-out names 'y', which is the outcome.\nName a column such as the site or the year.",
        ),
        (
            {},
            {"hold_out": ("site", [])},
            "--hold-out is ('site', []).\nGive a column and some of its levels: --hold-out site=A,B, or "
            "hold_out=('site', ['A', 'B']) in Python.",
        ),
        (
            {"site": SHEET["site"].drop("S12")},
            {},
            "'site' (--hold-out) is empty for 1 sample, which could belong to either side: S12.\n"
            "Fill it in, with a level such as 'unknown' if they should train, or remove those samples.",
        ),
        (
            {"site": SHEET["site"].replace("Lund", "leeds")},
            {},
            "'site' (--hold-out) has levels that differ only in spelling: 'Leeds', 'leeds'.\n"
            "Name them all if they are one level, or else rename them.",
        ),
        (
            {"patient": np.arange(30) // 3},
            {"group": "patient"},
            "--hold-out would put 1 patient on both sides: 3.\nRemove their samples from one side, or hold "
            "out their other levels too. If different patients share an id, give each their own in "
            "'patient'.",
        ),
        (
            {"y": ["case"] * 5 + ["control"] * 25},
            {},
            "--hold-out leaves only one class of 'y' to train on: control.\nHold out other levels.",
        ),
        (
            {},
            {"keep_train": ["S1", "S20"]},
            "--keep-train names 1 sample inside the levels of --hold-out: S1.\n"
            "--hold-out fixes every sample's side, so leave out --keep-train.",
        ),
        (
            {},
            {"keep_test": ["S1", "S20"]},
            "--keep-test names 1 sample outside the levels of --hold-out: S20.\n"
            "--hold-out fixes every sample's side, so leave out --keep-test.",
        ),
        (
            {},
            {"train_size": "1/2"},
            "The training size (--train) is 1/2, but --hold-out leaves 20 of 30 samples to train.\n"
            "Leave out --train.",
        ),
        (
            {},
            {"method": "random"},
            "--hold-out fixes every sample's side, so nothing is drawn.\nLeave out --method.",
        ),
    ],
)
def test_a_hold_out_that_cannot_be_met_says_why(columns, options, message):
    with pytest.raises(InputError) as refusal:
        balanced_split(SHEET.assign(**columns), outcome="y", **{"hold_out": ("site", "Leeds"), **options})
    assert str(refusal.value) == message


@pytest.mark.parametrize(
    ("options", "n_test", "n_fixed"),
    [
        ({}, 10, 0),
        ({"keep_test": SHEET.index[:4]}, 10, 4),
        ({"keep_test": SHEET.index[:10]}, 10, 30),
        ({"keep_train": SHEET.index[10:]}, 10, 30),
        ({"keep_test": SHEET.index[:7], "keep_train": SHEET.index[7:]}, 7, 30),
    ],
)
def test_samples_whose_side_was_not_drawn_are_counted(options, n_test, n_fixed):
    split = balanced_split(SHEET, outcome="y", balance="age", **options)
    assert (split.n_test, split.n_fixed) == (n_test, n_fixed)
    assert n_fixed < 30 or split.test.tolist() == list(range(n_test))


def test_sites_given_as_patients_are_pointed_to_hold_out():
    assert said(balanced_split(SHEET, outcome="y", group="site").warnings) == {
        "few_groups": "'site' (--group) has only 3 values: 2 in training and 1 in the test set. Each counts "
        "as one patient, which is too few for folds and intervals. If they are sites or batches, use "
        "--hold-out site=LEVEL and not --group."
    }
    pairs = SHEET.assign(patient=np.arange(30) // 2)
    assert balanced_split(pairs, outcome="y", group="patient").warnings == ()


def test_a_rare_class_among_several_is_named_with_the_choices():
    choices = "Pool such a class with another, leave it out with --classes, or add samples."
    split = balanced_split(SHEET.assign(y=["a"] * 6 + ["b"] * 9 + ["c"] * 15), outcome="y")
    assert said(split.warnings) == {
        "small_test_class": "Fewer than 3 samples are in the test set for 1 class: a (2 of 6). So few say "
        f"almost nothing of a class, yet each class counts equally in the balanced accuracy. {choices}"
    }
    with pytest.raises(InputError) as refusal:
        balanced_split(SHEET.assign(y=["a"] + ["b"] * 14 + ["c"] * 15), outcome="y")
    assert str(refusal.value) == (
        "'y' has 1 class with only one sample, which cannot be on both sides: a.\n"
        f"{choices} Check too that 'y' holds classes."
    )
