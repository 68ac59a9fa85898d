"""Each danger under other names and sizes, and the honest cohorts that look like it."""

import numpy as np
import pandas as pd
import pytest

from tests.dangers import cohorts
from tests.dangers.cohorts import KINDS, answers, honest, inputs, worse
from tests.studies import command, record, subtype_cohort
from tests.support import quick_only


@pytest.fixture
def checked(tmp_path):
    def check(sheet, X, *options, kind="two classes"):
        command("check", *inputs(tmp_path, sheet, X, kind), *options, "--force")
        return record(tmp_path / "study", "check")

    return check


@pytest.mark.parametrize("column", ["Subject", "donor no", "MRN", "Fallnummer"])
def test_patients_are_found_by_a_name_or_by_their_like_profiles(checked, column):
    found = checked(*cohorts.repeated_patients("two classes", column=column))

    assert answers(found) == {"repeated_patients": "mend"}
    assert found["warnings"][0]["message"].startswith(f"By '{column}'")


def test_a_group_that_keeps_nothing_together_does_not_hide_the_patients(checked):
    sheet, X = cohorts.repeated_patients("two classes")

    assert answers(checked(sheet.assign(tube=range(180)), X, "--group", "tube")) == {
        "repeated_patients": "mend"
    }
    assert answers(checked(sheet, X, "--group", "patient_id")) == {}


def test_many_copies_of_each_specimen_are_found(checked):
    found = checked(*cohorts.copied_specimens("two classes", n=24, times=7))

    assert answers(found) == {"near_duplicates": "mend"}
    assert "(12 patients)" in found["warnings"][1]["message"]


NO_GENES = [
    "label",
    "rfs_months",
    "OS.time",
    "DSS",
    "PFI.time",
    "days_to_death",
    "VitalStatus",
    "ostime",
    "Age",
    "t.rfs",
    "e.dmfs",
    "BCR_time",
    "days_to_last_known_alive",
]
GENES = ["OS9", "DSS1", "EFS", "TTR", "AGER", "DEAD_at", "YY1", "HALLMARK_APOPTOSIS", "CELL_DEATH", "PGR"]


def test_endpoints_are_set_aside_and_genes_of_like_names_are_not(checked):
    (sheet, X), rng = honest("two classes"), np.random.default_rng(0)
    sheet = sheet.assign(
        PGR=rng.uniform(0, 100, 120), KI67=rng.uniform(0, 100, 120), nodes=rng.poisson(2, 120)
    )
    X = X.assign(**{name: rng.normal(8, 1, 120) for name in NO_GENES + GENES})
    found = checked(sheet, X.assign(KI67=np.log(sheet["KI67"]), Nodes=sheet["nodes"]))

    assert found["n_features"] == cohorts.N_GENES + len(GENES)
    assert all(repr(name) in found["warnings"][0]["message"] for name in [*NO_GENES, "KI67", "Nodes"])


def test_one_table_of_endpoints_and_genes_keeps_only_the_genes(tmp_path):
    sheet, X = honest("survival")
    event, time = (sheet["relapse"] == "yes") * 1, sheet["months"]
    endpoints = {
        name + end: value for name in ("OS", "DSS", "PFI") for end, value in (("", event), (".time", time))
    }
    pd.concat([pd.DataFrame(endpoints), X], axis=1).to_csv(tmp_path / "all.csv")
    outcome = ["--outcome", "OS", "--positive", "1", "--time", "OS.time"]
    command("train", "--expression", tmp_path / "all.csv", *outcome, *cohorts.FAST, "--out", tmp_path)

    assert record(tmp_path, "train")["n_features"] == cohorts.N_GENES


@pytest.mark.parametrize(
    ("kind", "feature"),
    [
        ("two classes", lambda sheet: 3.7 - 1.2 * worse(sheet)),
        ("two classes", lambda sheet: np.where(np.arange(120) < 3, ~worse(sheet), worse(sheet)) * 1),
        ("two classes", lambda sheet: np.where(np.arange(120) % 4, worse(sheet), np.nan)),
        ("survival", lambda sheet: (sheet["relapse"] == "no") * 1),
        ("survival", lambda sheet: -np.log(sheet["months"])),
    ],
)
def test_a_feature_that_is_the_outcome_or_its_time_is_a_stop(checked, kind, feature):
    sheet, X = honest(kind)

    assert answers(checked(sheet, X.assign(G77=feature(sheet)), kind=kind)) == {"outcome_in_matrix": "stop"}


def test_a_feature_that_codes_several_classes_is_a_stop(checked):
    sheet, X = subtype_cohort()
    X["g0020"] = pd.factorize(sheet["subtype"])[0]
    found = checked(sheet, X, "--outcome", "subtype", "--classes", "all", kind=None)

    assert answers(found) == {"outcome_in_matrix": "stop"}


def test_a_true_marker_stays_even_if_it_parts_the_classes(checked):
    sheet, X = honest("two classes")
    found = checked(sheet, X.assign(XIST=worse(sheet) * np.random.default_rng(0).normal(10, 0.6, 120)))

    assert (answers(found), found["n_features"]) == ({}, cohorts.N_GENES + 1)


def test_a_raw_scale_stops_until_a_transform_is_stated(checked):
    sheet, X = cohorts.unequal_depth("two classes")

    assert answers(checked(sheet, X // 8)) == {"looks_unlogged": "stop"}
    assert answers(checked(sheet, X, "--transform", "logcpm")) == {}
    assert answers(checked(sheet, X, "--transform", "log2", "--floor", "1")) == {"looks_like_counts": "stop"}
    assert answers(checked(sheet, X, "--transform", "none")) == {"looks_unlogged": "accepted"}


def test_logged_and_unlogged_samples_together_are_a_stop(checked):
    sheet, X = honest("two classes")

    assert answers(checked(sheet, X.mask(np.tile(worse(sheet), (150, 1)).T, 2**X))) == {
        "mixed_scales": "stop"
    }


@pytest.mark.parametrize("kind", quick_only(KINDS, 0))
@pytest.mark.parametrize(
    ("column", "levels"),
    [
        ("Sequencing Centre", ("Oslo", "Lund")),
        ("scan_date", ("2019-03-01", "2020-07-15")),
        ("x", ("plate 1", "plate 2")),
        ("Charge", ("A", "B")),
        ("set", (0, 1)),
        ("Ort", ("Leeds", "Oslo")),
        ("array_type", ("U133A", "Plus2")),
    ],
)
def test_a_batch_is_found_by_its_name_its_levels_or_its_effect(checked, kind, column, levels):
    found = checked(*cohorts.confounded_batch(kind, column=column, levels=levels), kind=kind)

    assert answers(found) == {"confounded_with_outcome": "mend"}


@pytest.mark.parametrize(
    ("column", "levels"), [("grade", (1, 3)), ("er", ("pos", "neg")), ("tumor_site", "LR")]
)
def test_a_clinical_variable_that_goes_with_the_outcome_is_no_danger(checked, column, levels):
    found = checked(
        *cohorts.confounded_batch("two classes", column=column, levels=list(levels)), "--balance", column
    )

    assert found["warnings"] == []


def test_a_second_batch_column_is_crossed_with_the_first_and_an_order_of_runs_is_cut(checked):
    (sheet, X), rng = honest("two classes", n=400), np.random.default_rng(0)
    sheet["site"] = np.where(worse(sheet) ^ (rng.random(400) < 0.2), "Oslo", "Lund")
    sheet["run_order"] = pd.Series(rng.normal(worse(sheet) * 1.0), sheet.index).rank()
    X += np.outer(sheet["run_order"] / 200, rng.normal(size=cohorts.N_GENES))

    assert "goes with 'site' and 'run_order (in fifths)'" in checked(sheet, X)["warnings"][0]["message"]


@pytest.mark.parametrize("stated", [[], ["--batch", "ward"]])
def test_batches_of_one_class_each_are_a_stop(checked, stated):
    sheet, X = honest("two classes")
    column = {"ward" if stated else "plate": 2 * worse(sheet) + np.arange(120) % 2}

    assert answers(checked(sheet.assign(**column), X, *stated)) == {"outcome_is_batch": "stop"}


def test_a_sheet_that_merely_has_follow_up_goes_on(checked):
    sheet, X = cohorts.late_recruits("two classes")
    sheet["er_status"] = np.resize(["yes", "no"], 120)
    options = ["--outcome", "er_status", "--positive", "yes"]

    assert answers(checked(sheet, X, *options, kind=None)) == {}
    assert answers(checked(sheet.drop(columns="relapse"), X, *options, kind=None)) == {}


def test_an_event_of_any_name_is_known_by_the_short_follow_up_of_the_others(checked):
    sheet, X = cohorts.late_recruits("two classes")
    found = checked(
        sheet.rename(columns={"relapse": "stroke"}), X, "--outcome", "stroke", "--positive", "yes", kind=None
    )

    assert found["warnings"][0]["message"].endswith("with --time follow_up.")


def test_negatives_who_were_followed_long_enough_are_negative(checked):
    sheet, X = honest("two classes")

    assert answers(checked(sheet.assign(follow_up=sheet["age"] - 20 + 40 * ~worse(sheet)), X)) == {}


@pytest.mark.parametrize(
    ("column", "levels"),
    [
        ("sample_type", ("Primary Tumor", "Solid Tissue Normal")),
        ("Gewebe", "TN"),
        ("sample_type", ("LUAD", "Normal")),
        ("tissue", ("HCC", "adjacent liver")),
        ("x", ("cancer", "adjacent")),
    ],
)
def test_normal_tissue_is_found_in_any_column_and_can_be_left_out(checked, column, levels):
    sheet, X = cohorts.normal_tissue("two classes", column=column, levels=list(levels))
    assert answers(checked(sheet, X)) == {"mixed_sample_types": "stop"}

    found = checked(sheet, X, "--sample-type", "tumour")
    assert (answers(found), found["n_samples"]) == ({}, (sheet[column] == levels[0]).sum())


def test_normal_tissue_is_found_by_its_ids(checked):
    sheet, X = honest("two classes")
    ids = pd.Index([f"P{i}" for i in range(100)] + [f"P{i}_N" for i in range(20)], name="sample_id")

    assert answers(checked(sheet.set_axis(ids), X.set_axis(ids)))["mixed_sample_types"] == "stop"


def test_tumour_against_normal_is_a_study_like_any_other(checked):
    sheet, X = honest("two classes")

    assert answers(checked(sheet.assign(tissue=np.where(worse(sheet), "tumour", "normal")), X)) == {}


def test_a_whole_batch_is_no_set_of_outliers(checked):
    sheet, X = honest("two classes", n=200)
    X.iloc[:8] += 6

    assert [one["code"] for one in checked(sheet, X)["warnings"]] == ["outlying_samples"]
    assert checked(sheet.assign(plate=np.arange(200) // 8), X)["warnings"] == []


def test_a_feature_far_off_the_scale_of_the_genes_is_set_aside(checked):
    sheet, X = honest("two classes")
    found = checked(sheet, X.assign(V9=sheet["age"] - 30 + 50 * ~worse(sheet)))

    assert (answers(found), found["n_features"]) == ({"clinical_in_matrix": "mend"}, cohorts.N_GENES)


@pytest.mark.parametrize(
    ("event", "time"),
    [
        ("PFI", "PFI.time"),
        ("fustat", "futime"),
        ("mortality", "fu_months"),
        ("BCR", "BCR_time"),
        ("died", "last_contact"),
    ],
)
def test_an_event_and_its_time_are_known_under_their_usual_names(checked, event, time):
    sheet, X = honest("survival")
    sheet = sheet.rename(columns={"relapse": event, "months": time})
    found = checked(sheet, X, "--outcome", event, "--positive", "yes", kind=None)

    assert found["warnings"][0]["message"].endswith(f"with --time {time}.")


@pytest.mark.parametrize(
    ("outcome", "levels"),
    [
        ("metastasis_at_diagnosis", ("yes", "no")),
        ("response", ("progressive disease", "stable")),
        ("relapse", ("yes", "no")),
    ],
)
def test_a_time_that_belongs_to_another_event_is_no_danger(checked, outcome, levels):
    sheet, X = honest("survival")
    sheet = sheet.rename(columns={"relapse": "os_event", "months": "os_months"})
    sheet[outcome] = np.resize(levels, 120)

    assert answers(checked(sheet, X, "--outcome", outcome, "--positive", levels[0], kind=None)) == {}


@pytest.mark.parametrize("pattern", ["CRUK{:04d}_R{}", "P{:02d}V{}", "{1}_P{0:02d}"])
def test_patients_are_found_in_any_part_of_the_ids(checked, pattern):
    sheet, X, rows = cohorts.repeated("two classes", 0, 20, 6, noise=1.5)
    visits = pd.Series(rows).groupby(rows).cumcount()
    visits = (
        visits.map(dict(enumerate(["pre", "on", "post", "end", "late", "last"])))
        if pattern[0] == "{"
        else visits
    )
    ids = pd.Index(list(map(pattern.format, rows, visits)), name="sample_id")

    assert (
        "several samples of 20 patients"
        in checked(sheet.set_axis(ids), X.set_axis(ids))["warnings"][0]["message"]
    )


def test_codes_that_strangers_share_are_no_patients(checked):
    sheet, X = honest("two classes")
    ids = pd.Index([f"{100 + i // 3}-{i % 3:03d}" for i in range(120)], name="sample_id")
    sheet["well"] = [f"{'ABCDE'[i % 5]}{i % 12:02d}" for i in range(120)]

    assert answers(checked(sheet.set_axis(ids), X.set_axis(ids))) == {}


def test_a_measurement_or_a_diagnosis_named_like_a_batch_is_none(checked):
    sheet, X = honest("two classes")
    measured = np.random.default_rng(0).normal(2.0 * worse(sheet))
    diagnosis = np.where(worse(sheet), "non-responder", "responder")

    assert answers(checked(sheet.assign(lab_ldh=measured, run_distance=measured, cohort=diagnosis), X)) == {}


def test_the_user_can_state_that_there_is_no_batch(checked):
    assert answers(checked(*cohorts.confounded_batch("two classes"), "--batch", "none")) == {}
