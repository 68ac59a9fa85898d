"""The report's command makes the same study."""

import html
import re
import shutil
from pathlib import Path

import pytest

from tests.studies import QUICK, command, predictions, results, side, small_cohort, write_inputs


def repeated(folder, source=None):
    """Run what the report says."""
    page = html.unescape((folder / "report.html").read_text(encoding="utf-8"))
    words = re.search(r"To repeat the study: cohortsplit (.*? FOLDER)\.", page)[1].split()
    given = {"study.toml": source or folder / "study.toml", "FOLDER": folder.with_name("again")}
    command(*(given.get(word, word) for word in words))
    return given["FOLDER"]


@pytest.fixture
def other(tmp_path):
    return write_inputs(
        tmp_path / "other", *(part.rename(lambda s: f"b{s}") for part in small_cohort(seed=5))
    )


@pytest.mark.extended
def test_a_study_of_train_and_validate_gets_no_split_and_keeps_its_validation(inputs, other, tmp_path):
    command("train", *inputs, *QUICK, "--out", out := tmp_path / "study")
    command("validate", "--name", "oslo", *other, "--align", "genes", "--out", out)
    (alone := tmp_path / "alone").mkdir()
    again = repeated(out, shutil.copy(out / "study.toml", alone))

    assert results(again) == results(out)


@pytest.mark.extended
def test_every_other_stage_is_repeated_and_no_more(inputs, tmp_path):
    out = ["--out", tmp_path / "study"]
    command("simulate", "--n-samples", 40, "--informative", 5, "--effect", 1, "--n-genes", 50,
            "--n-replicates", 5, *out)  # fmt: skip
    command("recruit", *inputs, *out)
    command("split", "--balance", "er", *out)
    for words in (
        ["seal"],
        ["train", *QUICK],
        ["predict"],
        ["score"],
        ["train", "--all-samples"],
        ["compare"],
    ):
        command(*words, *out)
    first, second = results(out[1]), results(repeated(out[1]))

    assert second.keys() == first.keys()
    assert {name for name in first if first[name] != second[name]} <= {"score.json"}  # its count of looks


def test_a_plan_made_after_the_split_does_not_move_it(inputs, tmp_path):
    out = tmp_path / "study"
    for words in (["split", *inputs], ["plan", "--n-splits", 10], ["train", *QUICK]):
        command(*words, "--out", out)

    assert side(repeated(out), "test") == side(out, "test")


def test_a_split_that_was_placed_in_the_folder_is_used_again(inputs, tmp_path):
    (out := tmp_path / "placed").mkdir()
    command("split", *inputs, "--train", 30, "--seed", 8, "--out", tmp_path / "elsewhere")
    shutil.copy(tmp_path / "elsewhere/split.csv", out)
    command("train", *inputs, *QUICK, "--out", out)
    command("predict", "--out", out)

    assert predictions(repeated(out), "ccp").equals(predictions(out, "ccp"))


def test_a_stage_that_is_out_of_date_is_not_repeated(study, other):
    command("predict", "--expression", other[3], "--force", "--out", study)
    again = repeated(study)

    assert predictions(again, "ccp").equals(predictions(study, "ccp"))
    assert not (again / "score.json").exists()


def test_a_study_that_is_only_begun_is_carried_on(inputs, tmp_path):
    command("split", *inputs, "--train", 40, "--out", tmp_path / "begun")
    command("run", "--config", tmp_path / "begun/study.toml", *QUICK, "--out", tmp_path / "whole")

    assert (tmp_path / "whole/score.json").is_file()


def test_a_study_of_format_2_is_repeated_with_its_validation(tmp_path):
    old = shutil.copytree(Path(__file__).parent / "format_2/two_classes", tmp_path / "old")
    command("run", "--config", old / "study.toml", "--out", tmp_path / "again")

    assert results(tmp_path / "again").keys() >= results(old).keys()
    assert side(tmp_path / "again", "test") == side(old, "test")


def test_the_report_names_an_estimators_file_but_not_its_folder(inputs, tmp_path):
    source = "from sklearn.naive_bayes import GaussianNB\n\ndef make():\n    return GaussianNB()\n"
    (tmp_path / "mine.py").write_text(source)
    command(
        "train", *inputs, *QUICK, "--estimator", f"nb={tmp_path}/mine.py:make", "--out", tmp_path / "study"
    )

    for name in ("report.html", "report_files/settings.csv"):
        text = (tmp_path / "study" / name).read_text(encoding="utf-8")
        assert "nb=mine.py:make" in text
        assert str(tmp_path) not in text


def test_a_setting_added_at_the_end_of_the_file_counts(study):
    with (study / "study.toml").open("a") as stream:
        stream.write("prevalence = 0.1\n")

    assert "At a prevalence of 10%" in command("score", "--out", study).out
