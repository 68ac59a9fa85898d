"""Every kind of outcome, and one that the package does not know, goes through every command."""

import shlex
from pathlib import Path

import pytest

import cohortsplit as cs
from cohortsplit.cli.commands import app
from cohortsplit.outcomes.kinds import KINDS
from cohortsplit.study.demo import DEMOS
from tests.claims.reading import Report, says
from tests.outcomes import test_competing as competing
from tests.outcomes import test_toy_kind as toy
from tests.studies import (
    DEATHS,
    DOSES,
    SUBTYPES,
    attempt,
    command,
    dose_cohort,
    files,
    predictions,
    record,
    side,
    small_cohort,
    subtype_cohort,
    survival_cohort,
)
from tests.support import quick_only

# The cohort, its declaration, a quick model, and the headline's key.
CASES = {
    "two_classes": (
        lambda: small_cohort(150, 30),
        ["--outcome", "relapse", "--positive", "yes"],
        "ccp",
        "auc",
    ),
    "several_classes": (lambda: subtype_cohort((60, 50, 40), 30), SUBTYPES, "nsc", "balanced_accuracy"),
    "survival": (lambda: survival_cohort(150, 30, effect=2), DEATHS, "ccp", "c_index"),
    "competing_risks": (lambda: competing.cohort(150, effect=2), competing.BY_LEVEL, "ccp", "c_index"),
    "continuous": (lambda: dose_cohort(150, 30, effect=3), DOSES, "ridge", "r2"),
    "dose": (lambda: toy.cohort(150), ["--outcome", "dose"], "line", "r"),
}
FOLDS = ["--cv-folds", 3, "--cv-repeats", 1]


def test_no_kind_is_left_out():
    assert {name.replace("-", "_") for name in DEMOS} | {toy.Dose.name} == set(CASES) > set(KINDS)


@pytest.mark.usefixtures("without_figures", "with_few_resamples")
@pytest.mark.parametrize("name", quick_only(CASES, 0))
def test_it_goes_through_every_command(name, tmp_path, monkeypatch):
    if name == toy.Dose.name:
        toy.plug_in(monkeypatch)
    monkeypatch.chdir(tmp_path)
    cohort, declaration, model, key = CASES[name]
    (sheet, X), used, study = cohort(), set(), Path("study")
    sheet["site"] = [f"S{row % 3}" for row in range(len(sheet))]
    own, other = files(Path("in"), sheet[:110], X[:110]), files(Path("other"), sheet[110:], X[110:])

    def do(*words, out=study):
        used.add(words[0])
        command(*words, "--out", out)

    def headline(folder):
        return record(folder, "score")["classifiers"][model][key]["estimate"]

    do("check", *own, *declaration)
    do("plan", "--classifier", model, "--n-splits", 6)
    do("recruit", "--classifier", model)
    do("split", "--balance", "er", "--train", 70)
    training = ["--classifier", model, "--clinical", "er,age", *FOLDS]
    do("train", *training, "--site", "site", "--permutations", 19)
    for stage in ("seal", "predict", "score"):
        do(stage)
    do("validate", "--name", "other", *other)
    do("train", "--all-samples")
    do("export")
    do("predict", "--models", study / "final-models", *other[2:], out="new")
    do("adapt", "--models", study / "final-models", *other[2:], out="lab")
    do("predict", "--models", "lab/models", *other[2:], out="patients")
    do("run", *own, *declaration, *training, "--split", study / "split.csv", out="again")

    kind = "survival" if name == "competing_risks" else name
    chance = cs.load_model(study / "models" / model).kind.headline.chance
    assert {record(study, stage)["kind"] for stage in ("train", "score")} == {kind}
    assert list(predictions(study, model).index) == side(study, "test")
    for folder in ("new", "patients"):
        assert list(predictions(Path(folder), model).index) == list(X.index[110:])
    assert record(study, "train")["permutation"]["p_value"] == pytest.approx(0.05)
    assert min(headline(study), headline(study / "validation" / "other")) > chance + 0.2
    assert says(Report(study).classed("headline"), "40 held-out samples", f"{headline(study):.2f}")
    assert headline("again") == pytest.approx(first := headline(study))

    # The analysts follow the hand-off, and the broker scores what they send.
    monkeypatch.chdir(study / "handoff")
    for line in Path("README.md").read_text().splitlines():
        if line.startswith("cohortsplit "):
            command(*shlex.split(line)[1:])
    monkeypatch.chdir(tmp_path)
    do("score", "--predictions", study / "handoff/analysis/predictions.csv", "--force")
    assert headline(study) == pytest.approx(first)

    compared = attempt("compare", *own, *declaration, "--classifier", model, *FOLDS, "--out", "pairs")
    assert compared.status == 0 if name == "two_classes" else "experiment on two classes" in compared.err
    if name != toy.Dose.name:
        monkeypatch.setattr("cohortsplit.study.demo.N_GENES", 300)
        do("demo", "--kind", name, "--classifier", model, "--n-splits", 2, *FOLDS, out="demo")
        assert headline("demo") > chance
    # `simulate` reads no outcome.
    assert used | {"compare", "demo", "simulate"} == {word for word in app if not word.startswith("-")}
