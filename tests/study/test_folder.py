"""Nothing finished is lost, and nothing out of date is mixed in."""

import errno
import os
from pathlib import Path

import pytest
from filelock import FileLock

from tests.studies import RUN, attempt, command, record, refusal, results, snapshot
from tests.support import quick_only


def page(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def n_looks(folder):
    return len((folder / "looks.jsonl").read_text().splitlines())


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def test_the_same_run_again_changes_nothing(study):
    before = snapshot(study)
    outcome = command("run", "--out", study)

    assert outcome.out.count("already done") == 7
    assert snapshot(study, but=["report"]) == {k: v for k, v in before.items() if not k.startswith("report")}


@pytest.mark.parametrize("stage", ["split", "run"])
def test_a_finished_result_is_replaced_only_with_force(study, stage):
    before = snapshot(study)

    assert refusal(stage, "--method", "random", "--out", study) == (
        f"{study} already holds a finished split.json, made another way: --method was balanced and is now "
        "random.\nAdd --force to replace it, or choose another --out."
    )
    assert snapshot(study) == before

    command(stage, "--method", "random", "--force", "--out", study)
    assert (study / "split.csv").read_bytes() != before["split.csv"]


def test_a_file_of_the_users_own_is_not_overwritten(inputs, tmp_path):
    (tmp_path / "split.csv").write_text("mine")

    assert refusal("split", *inputs, "--out", tmp_path).startswith(f"{tmp_path} already holds split.csv.")
    assert (tmp_path / "split.csv").read_text() == "mine"


def test_a_new_split_puts_the_later_stages_out_of_date(study):
    outcome = command("split", "--seed", 3, "--force", "--out", study)

    assert "because the split has changed: train.json, predictions.json, score.json" in outcome.err
    assert "held-out sample" not in page(study)
    assert "train.json in" in refusal("predict", "--force", "--out", study)
    assert "out of date (stale): the split has changed" in refusal("score", "--out", study)
    assert n_looks(study) == 1


@pytest.mark.extended
@pytest.mark.parametrize(
    ("name", "old", "new", "title"),
    quick_only(
        [
            ("samples.csv", ",pos,", ",neg,", "sample sheet"),
            ("expression.csv", ",9.", ",8.", "expression matrix"),
        ],
        1,
    ),
)
def test_a_changed_input_makes_the_stale_stages_say_so(study, name, old, new, title):
    edit(study / "inputs" / name, old, new)

    for stage in ("run", "train", "predict", "score"):
        assert f"out of date (stale): the {title} has changed" in refusal(stage, "--out", study)
    command("check", "--force", "--out", study)
    assert f"because the {title} has changed" in page(study)
    assert "held-out sample" not in page(study)

    command("run", "--force", "--out", study)
    assert "stale" not in page(study)


def test_another_positive_class_does_not_reuse_the_models(study):
    assert "--positive was yes and is now no" in refusal("score", "--positive", "no", "--out", study)


def test_looks_survive_force_and_a_new_split(study):
    first = (study / "looks.jsonl").read_text()
    command("score", "--out", study)
    command("run", "--seed", 4, "--force", "--out", study)

    assert (study / "looks.jsonl").read_text().startswith(first)
    assert n_looks(study) == record(study, "score")["look"] == 3
    assert "looked at 3 times" in page(study)
    assert "2 different test sets" in page(study)


def test_a_second_command_is_turned_away(study):
    before = snapshot(study)
    with FileLock(study / ".lock"):
        message = refusal("run", "--force", "--out", study)

    assert (
        message == f"Another command is working in {study}.\nWait for it to finish, or choose another --out."
    )
    assert snapshot(study) == before


@pytest.mark.parametrize("files_that_fit", [0, 1, 3, 5])
def test_a_full_disk_loses_no_finished_result(study, monkeypatch, files_that_fit):
    before, calls = snapshot(study), iter(range(1000))

    def fsync(_):
        if next(calls) >= files_that_fit:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    message = refusal("train", "--seed", 9, "--force", "--out", study)

    assert message.startswith(
        f"Cannot write in {study}: No space left on device. Finished results are unharmed."
    )
    assert snapshot(study) == before


class Killed(BaseException):
    pass


@pytest.mark.parametrize("renames_done", quick_only([0, 1, 2, 5, 8, 10, 13, 14, 17, 20, 22, 24], 4, 11))
def test_a_run_killed_between_any_two_renames_ends_as_an_uninterrupted_one(
    study, inputs, tmp_path, monkeypatch, renames_done
):
    calls = iter(range(1000))

    def dying(rename):
        def call(*arguments):
            if next(calls) >= renames_done:
                raise Killed
            return rename(*arguments)

        return call

    words = ["run", *inputs, *RUN, "--out", tmp_path / "out"]
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Path, "rename", dying(Path.rename))
        patch.setattr(Path, "replace", dying(Path.replace))
        attempt(*words)
    finished = len(list((tmp_path / "out").glob("*.json")))
    outcome = command(*words)

    assert outcome.out.count("already done") >= finished
    assert results(tmp_path / "out") == results(study)
    assert n_looks(tmp_path / "out") == 1


def test_a_damaged_record_is_named_and_can_be_redone(study):
    before = results(study)
    (study / "train.json").write_text("{")

    assert "train.json is damaged" in refusal("predict", "--out", study)
    command("train", "--force", "--out", study)
    assert results(study) == before


def test_a_result_of_a_newer_format_is_never_replaced(study):
    edit(study / "plan.json", '"format": 3', '"format": 4')

    assert refusal("plan", "--force", "--out", study) == (
        f"{study / 'plan.json'} has format 4, from a newer cohortsplit. This one reads up to format 3.\n"
        "Upgrade cohortsplit to open it."
    )


def test_an_answer_alone_after_a_stop_is_told_to_repeat_the_command(tmp_path):
    assert "repeat all of it" in refusal("run", "--competing", "2", "--out", tmp_path / "new")


def test_a_misspelt_setting_is_refused(study):
    edit(study / "study.toml", "n_splits", "nsplits")

    assert refusal("run", "--out", study) == "There is no setting called 'nsplits'.\nDid you mean 'n_splits'?"
