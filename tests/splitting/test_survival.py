"""Splits of a survival outcome."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.sheets import simulate_survival, survival_gap, unfairness
from cohortsplit import InputError, balanced_split

TABLE = simulate_survival(150, seed=1)


def codes(notices):
    return [notice.code for notice in notices]


@pytest.mark.slow
def test_the_curves_lie_closer_than_when_only_events_are_stratified():
    time, event = TABLE.frame["time"].to_numpy(), TABLE.frame["y"].to_numpy() == 1
    assert (time == 0).any()
    gaps = {}
    # Random splits vary far more, so their mean needs more of them.
    for method, n_seeds in (("balanced", 6), ("random", 60)):
        splits = [TABLE.split(time="time", method=method, rng=seed) for seed in range(n_seeds)]
        assert {(split.n_train, event[split.train].sum()) for split in splits} == {(100, 50)}
        gaps[method] = np.mean([survival_gap(time, event, TABLE.mark(s.train)) for s in splits], axis=0)
    assert (gaps["balanced"] < gaps["random"] * [0.5, 0.1]).all()


def test_the_evidence_has_a_row_for_each_kind_of_time():
    split = balanced_split(TABLE.frame, outcome="y", time="time", balance=["m0", "time"])
    assert (split.time, split.types, split.warnings) == ("time", {"m0": "continuous"}, ())
    assert split.balance_table()["column"].unique().tolist() == ["y", "time (y = 0)", "time (y = 1)", "m0"]
    deaths = TABLE.frame.iloc[split.test].query("y == 1")["time"]
    assert (split.continuous[1].test.n, split.continuous[1].test.mean) == (25, pytest.approx(deaths.mean()))


def test_the_figures_tell_the_two_times_apart_under_long_names():
    frame = TABLE.frame.rename(columns={"y": "overall_survival_event", "time": "overall_survival_days"})
    split = balanced_split(frame, outcome="overall_survival_event", time="overall_survival_days")
    rows = [label.get_text() for label in split.plot().axes[0].get_yticklabels()]
    assert [row[-3:] for row in rows[2:]] == ["= 0", "= 1"]
    assert ["= 1" in axes.get_title("left") for axes in split.plot_distributions().axes] == [False, True]


def test_the_labels_and_the_order_of_rows_change_nothing():
    other = TABLE.frame.assign(y=TABLE.frame["y"].map({0: "living", 1: "dead"})).iloc[::-1]
    first, second = (balanced_split(frame, outcome="y", time="time") for frame in (TABLE.frame, other))
    assert first.assignment.to_dict() == second.assignment.to_dict()


@pytest.mark.parametrize("method", ["balanced", "strata", "random"])
@pytest.mark.parametrize("n_censored", [0, 1, 2])
def test_few_or_no_samples_may_be_censored(n_censored, method):
    split = simulate_survival(30, n_censored / 30).split(time="time", method=method)
    assert split.n_train == 20
    assert abs(split.levels[0].train - split.levels[0].expected) < 1
    assert codes(split.warnings) == (["class_on_one_side"] if n_censored == 1 else [])


def test_every_censored_sample_may_be_kept_on_one_side():
    table = simulate_survival(30, 0.1)
    censored = table.frame.index[table.frame["y"] == 0]
    split = table.split(time="time", keep_train=censored)
    assert (split.n_train, set(split.assignment[censored])) == (20, {"train"})


def test_patients_stay_whole_and_kept_samples_stay_put():
    frame = TABLE.frame.assign(patient=np.arange(150) // 2)
    split = balanced_split(frame, outcome="y", time="time", group="patient", keep_test=["S0"])
    assert split.assignment.groupby(frame["patient"]).nunique().max() == 1
    assert (split.assignment["S1"], split.n_fixed) == ("test", 2)


def test_strata_cut_each_kind_of_time_at_its_median():
    medians = TABLE.frame.groupby("y")["time"].median()
    split = balanced_split(TABLE.frame, outcome="y", time="time", method="strata")
    assert split.cuts == {"time (y = 0)": medians[0], "time (y = 1)": medians[1]}


def test_a_sample_without_a_time_is_excluded_and_named():
    frame = TABLE.frame.copy()
    frame.loc["S3", "time"] = frame.loc["S4", "y"] = np.nan
    split = balanced_split(frame, outcome="y", time="time", method="random")
    assert split.excluded == {"S3": "no value for 'time'", "S4": "no value for 'y'"}
    assert split.warnings[1].message == "Excluded 1 sample with no value for 'time'.\nSamples: S3."


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (
            {"t": [-1, "lost", np.inf, 0, 1, 2]},
            {},
            "'t' (--time) is not a number from 0 up for 3 samples: 0 (-1), 1 (lost), 2 (inf).\n"
            "Correct these times, or empty them to exclude the samples.",
        ),
        (
            {"t": pd.date_range("2020-01-01", periods=6)},
            {},
            "'t' (--time) holds dates.\n"
            "Give the time from each patient's entry to the event or the last contact, as a number.",
        ),
        ({"t": None}, {}, "No sample has a value for both 'y' and 't'.\nName the follow-up with --time."),
        (
            {"y": [0, 1, 2, 3, 0, 1]},
            {},
            "With --time, 'y' must tell events from censoring, but it has 4 levels: 0, 1, 2, 3.\n"
            "Pool them into censoring, the event and any competing event.",
        ),
        (
            {},
            {"undersample": True},
            "Drawing as many events as censored samples would distort every survival curve.\n"
            "With --time, leave out --undersample and --per-class.",
        ),
    ],
)
def test_what_is_no_survival_outcome_is_refused(columns, options, message):
    with pytest.raises(InputError) as refusal:
        balanced_split(pd.DataFrame({"y": [0, 1] * 3, "t": 1.0, **columns}), outcome="y", time="t", **options)
    assert str(refusal.value) == message


@pytest.mark.slow
def test_every_sample_has_the_same_chance_even_the_last_to_die():
    table = simulate_survival(60, seed=2)
    table.frame.loc["S0", ["y", "time"]] = 1, 100
    trained = [table.mark(table.split(time="time", train_size=43, rng=seed).train) for seed in range(200)]
    spread, worst = unfairness(trained, 43 / 60)
    # The spread of 60 fair frequencies has a standard error of 0.09.
    assert spread < 1.3
    assert worst < 4.5
