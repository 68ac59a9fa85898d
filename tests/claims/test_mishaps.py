"""Each mishap is said, or is refused in the words that are stored and loses nothing.

After a change that is meant, run ``make transcripts`` and read the difference.
"""

import re
import shutil
from pathlib import Path

import pytest

from tests.claims.mishaps import REFUSED, SAID
from tests.claims.transcribing import (
    COHORT,
    FOLDS,
    RELAPSE,
    REWRITE,
    STORED,
    VARYING,
    sentences,
    write_cohorts,
)
from tests.studies import command, refusal, small_cohort, snapshot


@pytest.fixture(scope="module")
def _finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mishaps")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_cohorts(*small_cohort(170, 60, effect=0.8))
        options = f"--train 53 --classifier ccp,nsc --primary ccp --clinical age {FOLDS}"
        command(*f"run {COHORT} {RELAPSE} {options}".split())
    return folder


@pytest.fixture(scope="module")
def usual(_finished):
    return set(sentences(_finished / "study"))


@pytest.fixture(autouse=True)
def _in_a_copy(_finished, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(_finished, tmp_path / "copy"))


def take(steps):
    for step in steps:
        step() if callable(step) else command(*step.split())


def assert_as_stored(name, text):
    path = STORED / "refused.txt"
    blocks = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", path.read_text(encoding="utf-8"), re.MULTILINE))
    found = VARYING.sub("…", text.replace(str(Path.cwd()), ".")).strip() + "\n\n"
    if REWRITE:
        blocks[name] = found
        kept = (f"## {key}\n{blocks[key]}" for key in REFUSED if key in blocks)
        path.write_text("".join(kept), encoding="utf-8")
    assert found == blocks[name]


def results_here():
    return {
        name: content for name, content in snapshot(Path()).items() if not re.search("report|lock|toml", name)
    }


@pytest.mark.parametrize("name", REFUSED)
def test_a_mistake_is_refused_with_its_cause_and_nothing_is_lost(name):
    *steps, last = REFUSED[name]
    take(steps)
    before = results_here()
    message = refusal(*last.split(), "--quiet")

    assert results_here() == before
    assert_as_stored(name, message)


@pytest.mark.extended
@pytest.mark.parametrize("name", SAID)
def test_what_is_unusual_is_said(name, usual):
    words, *steps, last = SAID[name]
    take(steps)
    printed = command(*last.split(), "--quiet")
    reported = dict.fromkeys(sentences(Path("new" if "--out new" in last else "study")))
    text = "\n".join([printed.out + printed.err, *(one for one in reported if one not in usual)])

    assert words in text
