"""The methods paragraph, the provenance tables, and the banners above the answer."""

import hashlib
import json
import re

import pytest

import cohortsplit as cs
from tests.claims.reading import Report, redrawn, says
from tests.studies import command, record, small_cohort, write_inputs

STEPS = (
    "as supplied",
    "floored at 20",
    "log2-transformed",
    "counts per million",
    "median-centred",
    "Missing values",
)


def test_the_methods_give_the_settings_that_were_used(whole):
    methods, n_train, n_test = whole.report.section("methods"), len(whole.train), len(whole.test)
    assert says(
        methods, "planned on all 90", "compound covariate", "40 splits", "stability", f"recommended {n_train}"
    )
    assert says(methods, f"training set (n = {n_train})", f"test set (n = {n_test})")
    assert says(methods, "On the training set", "40 features", "compound covariate", "shrunken centroids")
    assert says(methods, "2 repeats of 3 folds", "within each fold")
    assert says(methods, f"{n_test} test samples", "Clopper-Pearson", "proportions", "AUC")
    assert says(methods, f"cohortsplit {cs.__version__}", "seed 7")
    assert says(methods, "refitted on all 90 samples")
    for absent in (
        "patient",
        "permutation",
        "simulated",
        "bootstrap variance",
        "pairs of splits",
    ):
        assert absent not in methods


def test_each_citation_points_at_its_own_reference(whole):
    _, *lines = whole.report.section("methods").splitlines()
    end = 1 + next(i for i, line in enumerate(lines) if line.startswith("Analyses used"))
    paragraph, references = " ".join(lines[:end]), lines[end:]
    assert end > 4 and max(len(line.split()) for line in lines) < 150
    assert {int(n) for n in re.findall(r"\[(\d+)\]", paragraph)} == set(range(1, len(references) + 1))
    authors = {
        "Dobbin and Simon": "Dobbin",
        "Thakur": "Thakur",
        "centroids": "Tibshirani",
        "Clopper": "Clopper",
    }
    for words, author in authors.items():
        assert references[int(re.search(rf"{words}.*?\[(\d+)\]", paragraph)[1]) - 1].startswith(author)


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ([], ["as supplied"]),
        (["--transform", "log2", "--floor", 20], ["floored at 20", "log2-transformed"]),
        (["--transform", "logcpm"], ["counts per million"]),
        (["--median-center", "--impute"], ["median-centred", "Missing values"]),
    ],
)
def test_the_methods_name_just_the_transforms_that_were_asked_for(tmp_path, options, steps):
    sheet, X = small_cohort(30, 20)
    inputs = write_inputs(tmp_path, sheet, (2**X).round() if "--transform" in options else X)
    command(
        "train",
        *inputs,
        *options,
        "--classifier",
        "ccp",
        "--cv-folds",
        2,
        "--cv-repeats",
        1,
        "--out",
        tmp_path,
    )
    methods = Report(tmp_path).section("methods")
    assert [step for step in STEPS if step in methods] == steps


def test_the_methods_follow_each_stages_own_record(study):
    assert says(redrawn(study, "plan", {"variance": "bootstrap"}).section("methods"), "bootstrap variance")
    methods = redrawn(study, "train", {"classifiers/nsc/cv/n_folds": 5}).section("methods")
    assert says(methods, "predictor: 2 repeats of 3 folds", "centroids: 2 repeats of 5 folds")
    command("split", "--seed", 8, "--force", "--out", study)
    assert says(Report(study).section("methods"), "seeds 7 and 8")


def test_provenance_gives_the_true_hashes_and_settings(whole):
    hashes = whole.report.table("inputs", "File")["SHA-256"]
    for name in ("inputs/samples.csv", "inputs/expression.csv", "split.csv"):
        assert (
            hashes[name.rpartition("/")[2]] == hashlib.sha256((whole.folder / name).read_bytes()).hexdigest()
        )
    settings = whole.report.table("settings", "Stage")["Settings"]
    for words in ("classifier: ccp,nsc", "cv folds: 3", "cv repeats: 2", "seed: 7"):
        assert says(settings["train"], words)
    assert says(settings["split"], "balance: er,age") and "impute" not in settings["train"]


def test_a_sound_study_has_no_banner_and_lists_every_warning(whole):
    assert whole.report.classed("banner") == ""
    stages = ("check", "plan", "split", "train", "predictions", "score")
    messages = {notice["message"] for stage in stages for notice in record(whole.folder, stage)["warnings"]}
    assert messages and all(whole.report.section("warnings").count(message) == 1 for message in messages)
    assert says(
        whole.report.classed("pointer"), "One warning" if len(messages) == 1 else f"{len(messages)} warnings"
    )


@pytest.mark.parametrize(
    ("edited", "reason", "stale", "headline"),
    [
        (
            "predictions.csv",
            "predictions.csv has been edited",
            ["predictions.json", "score.json"],
            "In cross-validation",
        ),
        (
            "inputs/expression.csv",
            "expression matrix has changed",
            ["train.json", "score.json"],
            "assigned to training",
        ),
        (
            "inputs/samples.csv",
            "sample sheet has changed",
            ["split.json", "score.json"],
            "no result that is up to date",
        ),
    ],
)
def test_stale_results_are_named_and_left_out(study, edited, reason, stale, headline):
    (study / edited).write_bytes((study / edited).read_bytes() + b"\n")
    cs.Study(study).report()
    report = Report(study)
    assert says(report.classed("alarm"), "Out of date", reason, *stale)
    assert says(report.classed("headline"), headline)
    assert ("split.csv still stands" in report.classed("alarm")) == ("split.json" in stale)
    assert "confusion matrix" not in report.text and says(report.text, "looked at once")


def test_a_changed_setting_is_quoted_before_and_after(study):
    printed = command("check", "--positive", "no", "--force", "--out", study)
    for text in (printed.err, Report(study).classed("alarm")):
        assert says(text, "--positive was yes and is now no", "train.json")


@pytest.mark.parametrize(
    ("first", "later", "shown"),
    [
        ("classes_too_small", "few_test_samples", "later"),
        ("small_test_class", "classes_too_small", "first"),
        ("test_too_small", "classes_too_small", "first"),
        ("class_on_one_side", "class_not_tested", "first"),
        *((code, code, "later") for code in ("few_events", "one_class", "seen_in_training")),
        ("one_class", "other_scale", "first later"),
    ],
)
def test_of_two_warnings_that_say_one_thing_the_more_telling_is_shown(study, first, later, shown):
    for name in ("check", "plan", "split", "train", "predictions"):
        (study / f"{name}.json").write_text(json.dumps(record(study, name) | {"warnings": []}))
    warnings = [{"code": first, "message": "Said first."}, {"code": later, "message": "Said later."}]
    text = redrawn(study, "score", {"warnings": warnings}).section("warnings")

    assert re.findall(r"Said (\w+)", text) == shown.split()
