"""File systems that refuse, and estimators that bring their own randomness."""

import errno
import os
from pathlib import Path

import pytest
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier

import cohortsplit as cs
from tests.studies import command, refusal, side, small_cohort, write_inputs
from tests.support import simulate


@pytest.fixture
def split(tmp_path):
    return ["split", *write_inputs(tmp_path, *small_cohort()), "--out", tmp_path / "study"]


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_gets_advice_that_fits(split, tmp_path, monkeypatch, code):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    assert refusal(*split).startswith(f"Cannot lock {tmp_path / 'study' / '.lock'}: this file system has no")


def test_a_denied_rename_names_the_file_and_loses_nothing(split, tmp_path, monkeypatch):
    command(*split)
    study, replace = tmp_path / "study", Path.replace

    def held_open(source, target):
        if target.name == "split.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", held_open)
        message = refusal(*split, "--train", 30, "--force")
    assert message.startswith(f"Cannot replace {study / 'split.csv'}: Access is denied.")
    cs.Study(study).report()
    assert len(side(study, "train")) == 30


@pytest.mark.extended
def test_a_plan_for_a_search_with_shuffled_folds_is_the_same_twice():
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3]}, cv=KFold(2, shuffle=True))
    X, y = simulate(60, 20, effect=0.6)
    first, second = (cs.plan_split(X, y, classifier=search, n_splits=2, rng=0).to_dict() for _ in range(2))
    assert first == second
