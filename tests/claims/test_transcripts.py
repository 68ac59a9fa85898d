"""All that a user reads in a few whole studies, so that no word or figure changes unseen.

The other tests here show that the claims are true. After a change that is meant, run
``make transcripts`` and read the difference.
"""

import html
import json
import re
from pathlib import Path

import pytest

import cohortsplit as cs
from tests.claims.reading import Report
from tests.claims.transcribing import (
    COHORT,
    FOLDS,
    LUND,
    OSLO,
    RELAPSE,
    REWRITE,
    STORED,
    VARYING,
    write_cohorts,
)
from tests.studies import attempt, small_cohort, subtype_cohort, survival_cohort

STUDIES = {
    "two_classes": (
        lambda: small_cohort(210, 60, effect=0.7),
        f"run {COHORT} {RELAPSE} --balance er,age --n-splits 20 --classifier ccp,nsc {FOLDS} "
        "--clinical er,age --max-genes 12 --cutoff sensitivity=0.9 --site site --prevalence 0.1",
        f"validate {OSLO}",
        f"validate {LUND} --align genes",
        "train --all-samples",
        "score --force",
    ),
    "several_classes": (
        lambda: subtype_cohort((90, 70, 50), 60, effect=0.8),
        f"run {COHORT} --outcome subtype --classes all --n-splits 10 --classifier nsc {FOLDS} --clinical age "
        "--max-genes 12 --permutations 9",
        f"validate {OSLO}",
        f"validate {LUND}",
    ),
    "survival": (
        lambda: survival_cohort(210, 60, effect=0.9),
        f"run {COHORT} --outcome dead --positive 2 --time months --balance er --n-splits 20 {FOLDS} "
        "--classifier ccp,superpc --clinical er,age --cutoff youden --site site",
        f"validate {OSLO} --horizon 36",
        f"validate {LUND} --missing-genes mean",
    ),
    "sealed_noise": (
        lambda: small_cohort(190, 60, effect=0),
        f"check {COHORT} {RELAPSE} --group patient",
        "split --hold-out site=Turin --seed 3",
        "seal --cutoff specificity=0.8",
        f"train --seed 4 --classifier ccp,nsc {FOLDS} --permutations 19",
        "split --hold-out site=Leeds",
        "predict",
        "score",
        "plan --n-splits 10",
        f"validate --name again {COHORT}",
        "predict --models study/models --expression study/handoff/test_expression.csv.gz --out analysts",
        "score --predictions analysts/predictions.csv --force",
    ),
    "design": (
        lambda: small_cohort(170, 60, effect=0.8),
        "simulate --n-samples 60,120 --informative 5 --effect 1 --n-genes 100 --n-replicates 20",
        f"recruit {COHORT} {RELAPSE} --sizes 200,400",
        "plan --metric auc --n-splits 20",
        "split --balance er,age --undersample",
        "split --balance er,age --undersample --train 2/3",
        f"train --classifier ccp {FOLDS}",
    ),
    "changes_of_mind": (
        lambda: small_cohort(170, 60, effect=0.5),
        f"train {COHORT} {RELAPSE} --classifier ccp {FOLDS} --transform log2 --median-center",
        "predict --expression lund/expression.csv",
        "score",
        "split --train 50 --method strata --balance er",
        "score",
        "run --force",
        "split --seed 1 --force",
        "train --all-samples",
        "run --cutoff 0.4 --genes-in oslo/expression.csv",
        f"validate {LUND}",
        f"validate {LUND} --align genes --force",
    ),
    "comparison": (
        lambda: small_cohort(170, 30, effect=0.8),
        f"compare {COHORT} {RELAPSE} --balance er,age --repeats 3 --classifier ccp,nsc --out study",
    ),
    "demos": (
        lambda: small_cohort(100, 10),
        f"demo --kind Several_Classes --classifier nsc --n-splits 2 {FOLDS} --out classes",
        f"demo --kind survival --classifier ccp --n-splits 4 {FOLDS} --out times",
        "demo --kind continuous",
        *[f"demo --classifier ccp --n-splits 4 {FOLDS} --out study"] * 2,
    ),
}


def labels(picture):
    """A figure as its name and words. Its ticks are Matplotlib's choice."""
    figure, words = picture.draw(), []
    for axes in figure.axes:
        words += [axes.get_title(), axes.get_title("left"), axes.get_xlabel(), axes.get_ylabel()]
        words += axes.get_legend_handles_labels()[1]
    return f"<svg>[{picture.name}: {html.escape(' | '.join(filter(None, words)))}]</svg>"


def in_brief(value):
    """A record to three decimals, with only the start of a long list."""
    if isinstance(value, dict):
        kept = [
            key for key in value if key not in ("versions", "warnings", "scaling") and value[key] is not None
        ]
        return "{" + ", ".join(f"{key}: {in_brief(value[key])}" for key in kept[:24]) + "}"
    if isinstance(value, list):
        return f"{len(value)}[{', '.join(map(in_brief, value[:2]))}]"
    # The nudge keeps an exact half from rounding by its last bit.
    return f"{value + 1e-9:z.3f}" if isinstance(value, float) else str(value)


def stored_files(study):
    for path in sorted(study.rglob("*")):
        if path.suffix in (".toml", ".md"):
            yield f"# {path.as_posix()}\n{path.read_text(encoding='utf-8')}"
        elif path.suffix == ".csv":
            yield f"# {path.as_posix()}: {path.read_text(encoding='utf-8').splitlines()[0]}"
        elif path.suffix == ".json" and path.parent.name not in ("nsc", "superpc"):
            yield f"# {path.as_posix()}: {in_brief(json.loads(path.read_bytes()))}"


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_reads_as_it_did(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort, *commands = STUDIES[name]
    write_cohorts(*cohort())
    parts, study = [], Path("study")
    for words in commands:
        outcome = attempt(*words.split(), "--quiet")
        parts.append(f"$ cohortsplit {words}\n{outcome.out}{outcome.err}")
    monkeypatch.setattr("cohortsplit.report.page.svg_file", labels)
    cs.Study(study).report()
    report = Report(study)
    anchors = re.findall(r' (?:id|href|class)="([^"]*)"', report.markup.partition("<body>")[2])
    parts += [f"# report.html\n{report.text}\n{' '.join(dict.fromkeys(anchors))}\n", *stored_files(study)]
    found = VARYING.sub("…", "\n".join(parts).replace(str(tmp_path), "."))
    stored = STORED / f"{name}.txt"
    if REWRITE:
        stored.write_text(found, encoding="utf-8")

    assert found.splitlines() == stored.read_text(encoding="utf-8").splitlines()
