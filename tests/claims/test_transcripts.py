"""One report's sentences for each kind of outcome, so that none changes unseen.

The other tests here show that the claims are true. After a change that is meant, run
``make transcripts`` and read the difference.
"""

from pathlib import Path

import pytest

from tests.claims.transcribing import (
    COHORT,
    FOLDS,
    LUND,
    OSLO,
    RELAPSE,
    REWRITE,
    STORED,
    VARYING,
    sentences,
    write_cohorts,
)
from tests.studies import command, dose_cohort, small_cohort, subtype_cohort, survival_cohort
from tests.support import quick_only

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
    "continuous": (
        lambda: dose_cohort(210, 60),
        f"run {COHORT} --outcome dose --numeric --balance er --plan-classifier ridge --n-splits 10 {FOLDS} "
        "--classifier ridge,superpc --clinical er,age --max-genes 12 --site site --permutations 9",
        f"validate {OSLO} --batch site",
        f"validate {LUND}",
        "train --all-samples",
    ),
}


@pytest.mark.usefixtures("without_figures")
@pytest.mark.parametrize("name", quick_only(STUDIES, 0))
def test_a_report_reads_as_it_did(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort, *commands = STUDIES[name]
    write_cohorts(*cohort())
    for words in commands:
        command(*words.split(), "--quiet")
    found = [VARYING.sub("…", sentence) for sentence in sentences(Path("study"))]

    stored = STORED / f"{name}.txt"
    if REWRITE:
        stored.write_text("\n".join([*found, ""]), encoding="utf-8")
    assert found == stored.read_text(encoding="utf-8").splitlines()
