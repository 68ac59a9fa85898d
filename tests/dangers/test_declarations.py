"""Options that would quietly mean something else than the user does."""

import shutil

import numpy as np
import pandas as pd
import pytest

import cohortsplit as cs
from tests.dangers.cohorts import FAST, answers, honest, inputs, worse
from tests.studies import DEATHS, command, files, record, refusal, side, survival_cohort, table
from tests.support import quick_only

LEVELS = ["yes", "yes - distant", "no", "lost to follow-up"]


@pytest.fixture
def four_levels(tmp_path):
    sheet, X = honest("two classes")
    return inputs(tmp_path, sheet.assign(relapse=np.repeat(LEVELS, [30, 20, 60, 10])), X, kind=None)


def test_further_levels_stop_until_the_negatives_are_named(four_levels):
    assert refusal("run", *four_levels, "--outcome", "relapse", "--positive", "yes") == (
        "Besides 'yes', 'relapse' has the levels 'lost to follow-up', 'no', 'yes - distant', which may not "
        "all be negative. Name those that are with --negative A,B, which leaves out the others, or give "
        "--negative rest. --positive takes a list too. [levels_pooled]\n"
        "To go on as things are, add --accept levels_pooled. The report will say so."
    )


@pytest.mark.parametrize(
    ("positive", "negative", "classes"),
    [
        ("yes,Yes - distant", "no", {"no": 60, "yes or yes - distant": 50}),
        ("yes", "rest", {"not yes": 90, "yes": 30}),
        ("yes", "no, lost to follow-up", {"no or lost to follow-up": 70, "yes": 30}),
    ],
)
def test_levels_can_be_listed_and_reach_the_analysts_as_two(
    four_levels, tmp_path, positive, negative, classes
):
    study = tmp_path / "study"
    command("check", *four_levels, "--outcome", "relapse", "--positive", positive, "--negative", negative)
    command("split", "--out", study)
    command("seal", "--out", study)

    assert (record(study, "check")["classes"], answers(record(study, "check"))) == (classes, {})
    assert set(table(study / "handoff" / "train_samples.csv")["relapse"]) == set(classes)


def test_python_takes_lists_of_levels_whose_names_may_hold_commas(tmp_path):
    pd.DataFrame({"id": list("abcd"), "y": ["yes, local", "yes, distant", "no", "rest"]}).to_csv(
        path := tmp_path / "s.csv", index=False
    )
    options = {"outcome": "y", "positive": ["yes, local", "yes, distant"], "negative": "rest"}

    assert cs.read_cohort(path, **options).y.to_dict() == {"a": 1, "b": 1, "d": 0}
    assert sum(cs.Study(tmp_path / "study").check(samples=path, **options)["classes"].values()) == 3


def test_text_in_a_clinical_measurement_stops_and_names_the_cell(tmp_path):
    sheet, X = honest("two classes")
    sheet["age"] = [">89", *sheet["age"].round().astype(int)[1:]]
    options = inputs(tmp_path, sheet, X)

    assert "Cells: '>89' (kqz000wv). [text_among_numbers]" in refusal("run", *options, "--clinical", "age")
    command("train", *options, *FAST)


@pytest.mark.parametrize(
    "column", ["rfs_months", "dead", "days_to_last_follow_up", "fu_months", "last_contact_days", "x1"]
)
def test_follow_up_is_no_clinical_baseline(tmp_path, column):
    sheet, X = honest("two classes")
    times = sheet["age"] - 20 + 80 * ~worse(sheet)
    sheet[column] = times if "_" in column else worse(sheet) * 1

    assert f"names '{column}', which looks like the outcome or its follow-up" in refusal(
        "run", *inputs(tmp_path, sheet, X), "--clinical", f"age,{column}"
    )


def test_what_is_known_at_diagnosis_is_a_baseline(tmp_path):
    sheet, X = honest("survival")
    sheet = sheet.assign(node_metastasis=np.arange(120) % 2, age_in_years=sheet["age"])
    command(
        "train", *inputs(tmp_path, sheet, X, "survival"), "--clinical", "node_metastasis,age_in_years", *FAST
    )

    assert answers(record(tmp_path / "study", "train")) == {}


def as_the_gdc_has_it(last_visit):
    """The dead have a day of death, and their last visit is ``last_visit`` times that."""
    sheet, X = survival_cohort()
    dead, days = sheet["dead"] == 2, (30 * sheet["months"]).round() + 30
    columns = {
        "vital_status": np.where(dead, "Dead", "Alive"),
        "days_to_death": days.where(dead),
        "days_to_last_follow_up": days.mask(dead, (last_visit * days).round()),
    }
    return pd.DataFrame(columns), X, days


GDC = ["--outcome", "vital_status", "--positive", "dead", "--time"]
BOTH = "days_to_death,days_to_last_follow_up"


@pytest.mark.parametrize(
    ("time", "last_visit", "code"),
    [
        ("days_to_death", np.nan, "times_missing"),
        ("days_to_last_follow_up", np.nan, "times_missing"),
        ("days_to_last_follow_up", 0.6, "times_disagree"),
        ("days_to_last_follow_up,days_to_death", 0.6, "times_disagree"),
    ],
)
def test_one_of_two_time_columns_is_a_stop_that_offers_both(tmp_path, time, last_visit, code):
    options = inputs(tmp_path, *as_the_gdc_has_it(last_visit)[:2], kind=None)
    message = refusal("run", *options, *GDC, time)

    assert f"--time {BOTH}." in message
    assert f"[{code}]" in message


def test_the_first_time_that_is_filled_counts_up_to_the_hand_off(tmp_path):
    (sheet, X, days), study = as_the_gdc_has_it(0.6), tmp_path / "study"
    command("run", *inputs(tmp_path, sheet, X, kind=None), *GDC, BOTH, "--train", "2/3", *FAST)
    command("seal", "--out", study)

    assert answers(record(study, "score")) == {}
    sealed = cs.read_cohort(
        study / "handoff/train_samples.csv", outcome="vital_status", positive="dead", time=BOTH
    )
    assert sealed.y["time"].to_dict() == days[side(study, "train")].to_dict()


def test_a_few_missing_times_and_a_later_death_are_no_danger_to_relapse(tmp_path):
    sheet, X = honest("survival")
    sheet["months_to_death"] = (sheet["months"] + 12).where(worse(sheet))
    sheet.loc[sheet.index[:6], "months"] = np.nan
    command("split", *inputs(tmp_path, sheet, X, "survival"))

    assert answers(record(tmp_path / "study", "split")) == {}


@pytest.mark.parametrize(
    ("column", "censored", "event"),
    [("CNSR", 1, 0), ("CNSR_OS", 1, 0), ("alive", "yes", "no"), ("os", "censored", "died")],
)
def test_censoring_as_the_event_is_a_stop(tmp_path, column, censored, event):
    sheet, X = survival_cohort()
    sheet[column] = np.where(sheet.pop("dead") == 2, event, censored)
    options = [*inputs(tmp_path, sheet, X, kind=None), "--outcome", column, "--time", "months", "--positive"]

    assert "[censoring_as_event]" in refusal("split", *options, censored)
    command("split", *options, event)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder, (sheet, X) = tmp_path_factory.mktemp("finished"), survival_cohort(n_genes=150)
    given = files(folder, sheet.assign(dead=sheet["dead"] - 1), X)
    command("run", *given, *DEATHS[:3], "1", *DEATHS[4:], "--train", "2/3", *FAST, "--out", folder / "study")
    return folder


@pytest.fixture
def study(finished, tmp_path):
    """A copy beside its own inputs, which the original has no more."""
    shutil.copytree(finished, tmp_path / "own")
    settings = tmp_path / "own/study/study.toml"
    settings.write_text(
        "".join(line for line in settings.read_text().splitlines(True) if "written_in" not in line)
    )
    return tmp_path / "own" / "study"


def other_cohort(folder, seed=5):
    sheet, X = survival_cohort(n_genes=150, seed=seed)
    X += survival_cohort(n_genes=150)[1].mean() - X.mean()
    return ["--name", "other", *files(folder, *(one.rename(lambda name: f"o{name}") for one in (sheet, X)))]


def test_an_inherited_positive_stops_where_the_levels_differ(study, tmp_path):
    options = [*other_cohort(tmp_path), "--out", study]
    assert "'dead' has '2' here, which the study's outcome has not" in refusal("validate", *options)
    assert not (study / "validation").exists()

    command("validate", *options, "--positive", "2")
    assert record(study / "validation/other", "score")["classifiers"]["ccp"]["c_index"]["low"] > 0.6


@pytest.mark.extended
def test_other_files_under_a_used_name_need_force(study, tmp_path):
    command("validate", *other_cohort(tmp_path / "a"), "--positive", "2", "--out", study)
    before = record(study / "validation/other", "score")
    again = [*other_cohort(tmp_path / "b", seed=9), "--positive", "2", "--out", study]

    assert "--force" in refusal("validate", *again)
    assert record(study / "validation/other", "score") == before
    command("validate", "--name", "other", "--out", study)
    command("validate", *again, "--force")


@pytest.mark.parametrize("moved", quick_only([False, True], 1))
def test_the_test_set_is_no_other_cohort(study, tmp_path, moved):
    own = [pd.read_csv(study.parent / name, index_col=0) for name in ("samples.csv", "expression.csv")]
    other_cohort(tmp_path)
    new = [pd.read_csv(tmp_path / name, index_col=0) for name in ("samples.csv", "expression.csv")]
    new[0]["dead"] -= 1
    for path in study.parent.glob("*.csv") if moved else ():
        path.unlink()

    same = ["validate", "--name", "again", "--out", study]
    assert "[test_set_in_cohort]" in refusal(*same, *files(tmp_path / "same", *own))
    command(*same, *files(tmp_path / "more", *(pd.concat(pair) for pair in zip(own, new, strict=True))))
    score = record(study / "validation/again", "score")
    assert (score["n_samples"], answers(score)["test_set_in_cohort"]) == (120, "mend")


def test_another_cohort_may_number_its_samples_alike(study, tmp_path):
    for path in study.parent.glob("*.csv"):
        path.unlink()
    given = files(tmp_path, *survival_cohort(n_genes=150, seed=5))
    command("validate", "--name", "other", *given, "--positive", "2", "--out", study)

    assert record(study / "validation/other", "score")["n_samples"] == 120


def test_the_report_prints_no_cell_that_one_patient_has(tmp_path):
    sheet, X = honest("two classes")
    sheet.loc[sheet.index[:2], "comment"] = ["same as kqz050wv", "redo kqz051wv"]
    sheet.loc[sheet.index[3], "relapse"] = "see kqz011wv"
    command("run", *inputs(tmp_path, sheet, X), "--negative", "no", "--train", "1/2", *FAST)

    assert "kqz" not in (tmp_path / "study" / "report.html").read_text("utf-8")
