"""The final model, rivals and adapting, each beside another feature."""

import re
from dataclasses import replace

import pytest

from cohortsplit.report.sections.treatment import verdict
from cohortsplit.study.stages.score import Score
from cohortsplit.study.workspace import Workspace
from tests.studies import (
    codes,
    command,
    files,
    predictions,
    record,
    refusal,
    small_cohort,
    snapshot,
    write_inputs,
)
from tests.support import quick_only

pytestmark = pytest.mark.usefixtures("without_figures")
FOLDS = ["--cv-folds", 2, "--cv-repeats", 1]
SHEET, X = small_cohort(150, 40)


@pytest.fixture
def ours(tmp_path):
    return write_inputs(tmp_path / "ours", SHEET[:80], X[:80])


@pytest.fixture
def theirs(tmp_path):
    return files(tmp_path / "theirs", SHEET[80:], X[80:])


@pytest.fixture
def rival(tmp_path):
    (tmp_path / "rival.csv").write_text("gene,weight\ng0000,1\ng0001,1\n")
    return ["--signature", f"rival={tmp_path / 'rival.csv'}"]


def scored_for_a_broker(folder, inputs, *options):
    broker, analysts = folder / "broker", folder / "analysts"
    command("split", *inputs, "--out", broker)
    command("train", *inputs, "--split", broker / "split.csv", *options, *FOLDS, "--out", analysts)
    command("predict", "--out", analysts)
    command("score", "--predictions", analysts / "predictions.csv", "--out", broker)
    return broker


def test_a_broker_cannot_refit_without_the_analysts_batches(tmp_path, ours):
    broker = scored_for_a_broker(tmp_path, ours, "--classifier", "ccp", "--batch", "er")

    assert "trained with --batch er, and this study" in refusal("train", "--all-samples", "--out", broker)
    assert not (broker / "final-models").exists()


@pytest.mark.extended
def test_run_keeps_the_analysts_result_unless_it_is_forced(tmp_path, ours):
    broker = scored_for_a_broker(tmp_path, ours, "--classifier", "ccp")
    before, own = snapshot(broker, but=("report",)), ["run", "--classifier", "nsc", *FOLDS, "--out", broker]
    command("run", "--out", broker)

    assert "look at the test set again" in refusal(*own)
    assert snapshot(broker, but=("report",)) == before
    command(*own, "--train", "2/3", "--force")
    assert record(broker, "score")["primary"] == "nsc"


def test_a_broker_refits_on_the_genes_that_the_analysts_map_gave(tmp_path, ours):
    for name, shift in (("map", 0), ("other", 10)):
        rows = (f"{probe},S{(place + shift) % 40}\n" for place, probe in enumerate(X))
        (tmp_path / f"{name}.csv").write_text("probe,symbol\n" + "".join(rows))
    (tmp_path / "genes.txt").write_text("\n".join(f"S{place}" for place in range(10)))
    genes = ["--genes-in", tmp_path / "genes.txt", "--gene-map"]
    broker = scored_for_a_broker(tmp_path, ours, "--classifier", "ccp", *genes, tmp_path / "map.csv")
    refit = ["train", "--all-samples", "--out", broker, *genes]

    assert "another --gene-map" in refusal(*refit, tmp_path / "other.csv")
    command(*refit, tmp_path / "map.csv")
    assert set(record(broker, "final-models")["selected_features"]) <= set(X.columns[:10])


def test_a_second_cohort_never_takes_the_place_of_the_one_that_signatures_had(tmp_path, ours, theirs, rival):
    study = tmp_path / "study"
    command("validate", "--name", "a", *ours, *rival, "--out", study)
    before = snapshot(study, but=("report",))

    for more in ([], rival, [*rival, "--force"]):
        assert "a folder of its own" in refusal("validate", "--name", "b", *theirs, *more, "--out", study)
    command("validate", "--name", "a", *ours, "--out", study)
    assert snapshot(study, but=("report",)) == before


def test_nor_that_of_a_cohort_that_was_only_planned(tmp_path, ours, theirs, rival):
    study = tmp_path / "study"
    command("plan", *ours, "--classifier", "ccp", "--n-splits", 2, "--out", study)
    before = snapshot(study)

    assert "plan.json of other files" in refusal("validate", "--name", "b", *theirs, *rival, "--out", study)
    assert snapshot(study) == before


@pytest.mark.extended
@pytest.mark.parametrize(("models", "said"), quick_only([("ccp", []), ("ccp,nsc", ["nsc"])], 1))
def test_a_validation_names_just_the_models_that_are_not_final(tmp_path, ours, theirs, rival, models, said):
    options = ["--train", "2/3", "--n-splits", 2, "--classifier", models, "--primary", "ccp", *FOLDS]
    command("run", *ours, *options, *rival, "--out", tmp_path / "study")
    printed = command("validate", "--name", "b", *theirs, "--out", tmp_path / "study").out

    assert re.findall(r"training set alone was used for (.*)\.", printed) == said


@pytest.mark.extended
def test_an_adapted_model_says_how_much_of_it_the_platform_lacks(tmp_path, ours):
    fewer = [*files(tmp_path / "fewer", SHEET[80:], X[80:].drop(columns=X.columns[::5]))[2:]]
    fewer += ["--missing-genes", "mean"]
    command("train", *ours, "--classifier", "blend", *FOLDS, "--out", tmp_path / "study")
    command("adapt", "--models", tmp_path / "study/models", *fewer, "--out", tmp_path / "lab")
    lost = []
    for name in ("study", "lab"):
        command("predict", "--models", tmp_path / name / "models", *fewer, "--out", tmp_path / f"by-{name}")
        found = record(tmp_path / f"by-{name}", "predictions")
        assert "genes_missing" in codes(found)
        lost.append(found["transfer"]["blend"]["share_lost"])

    assert lost[0] > 0.1 and lost[1] == pytest.approx(lost[0], abs=0.001)

    adapted = ["predict", "--models", tmp_path / "lab/models", "--out", tmp_path / "plain"]
    command(*adapted, *fewer[:2])
    assert predictions(tmp_path / "plain", "blend").equals(predictions(tmp_path / "by-lab", "blend"))
    fewest = files(tmp_path / "fewest", SHEET[80:], X[80:].drop(columns=[*X.columns[::5], "g0001"]))[2:]
    assert "--missing-genes mean does without" in refusal(*adapted, *fewest, "--force")


@pytest.mark.parametrize("primary", ["best", "ccp"])
def test_a_brokers_refit_says_when_the_analysts_picked_the_best(tmp_path, ours, primary):
    broker = scored_for_a_broker(tmp_path, ours, "--classifier", "ccp,nsc", "--primary", primary)
    printed = command("train", "--all-samples", "--out", broker).out

    for text in (printed, (broker / "report.html").read_text(encoding="utf-8")):
        assert ("The primary was picked" in " ".join(text.split())) == (primary == "best")


def test_a_tiny_test_set_is_not_said_to_need_a_ratio_below_zero(tmp_path, ours):
    options = ["--train", 60, "--classifier", "ccp", *FOLDS, "--treatment", "er=neg"]
    command("run", *ours, *options, "--out", tmp_path / "study")
    scored = Workspace.open(tmp_path / "study").record(Score())
    (said,) = verdict(replace(scored, interaction=replace(scored.interaction, detectable=7.0)), "it")

    assert "below 0.0009 or above 1096.63" in said


@pytest.mark.extended
def test_run_takes_no_further_look_after_score_was_given_a_rival(tmp_path, ours, theirs, rival):
    study = tmp_path / "study"
    command("run", *ours, "--train", 50, "--classifier", "ccp", *FOLDS, "--out", study)
    command("validate", "--name", "b", *theirs, "--out", study)
    assert "because --signature was not set" in command("score", *rival, "--out", study).err
    looks = (study / "looks.jsonl").read_bytes()
    command("run", "--out", study)

    assert (study / "looks.jsonl").read_bytes() == looks
    assert list(record(study, "score")["comparisons"]) == ["rival"]
