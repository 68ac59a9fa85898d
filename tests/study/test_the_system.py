"""Limits of memory, caches and file systems, and requests that cannot be met."""

import errno
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path, PosixPath

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, permutation_test_score

from cohortsplit import CohortWarning, InputError, classifiers, regression, survival
from cohortsplit.outcomes.classes import Classes
from cohortsplit.outcomes.multiclass.metrics import shuffled_p_value
from cohortsplit.outcomes.target import Predicted
from cohortsplit.study.store.folder import claimed
from cohortsplit.study.workspace import Workspace
from tests import studies
from tests.studies import QUICK, codes, command, files, predictions, record, refusal, small_cohort

pytestmark = pytest.mark.usefixtures("without_figures")
posix = pytest.mark.skipif(sys.platform == "win32", reason="imitates another system from a POSIX one")


def test_classes_that_no_split_leaves_trainable_are_refused_before_planning(tmp_path):
    sheet, X = small_cohort(150, 10)
    inputs = files(tmp_path, sheet.assign(kind=[f"c{i % 50}" for i in range(150)]), X)
    message = refusal("run", *inputs, "--outcome", "kind", "--classes", "all", "--out", tmp_path / "study")
    assert message.startswith("The cohort is too small to hold out even one patient of each class.")
    assert not (tmp_path / "study").exists()


def test_a_small_panel_has_genes_for_a_class_that_is_hard_to_tell():
    rng, y = np.random.default_rng(0), np.resize([0, 0, 1, 1, 2, 2, 3], 700)
    X = rng.normal(size=(700, 120)) + (y[:, None] == np.arange(120) // 30) * np.repeat([2, 2, 2, 0], 30)
    X[:, 90:] += 1.0 * (y[:, None] == 3)
    model = classifiers.PenalizedLogistic(max_genes=12, n_folds=3, random_state=0).fit(X[:210], y[:210])
    assert len(model.selected_features_) <= 12
    assert sum(int(gene[1:]) >= 90 for gene in model.selected_features_) >= 2
    assert roc_auc_score(y[210:] == 3, model.decision_function(X[210:])[:, 3]) > 0.8


def test_our_predictions_keep_their_provenance_beside_another_programs(tmp_path):
    study, other = tmp_path / "study", tmp_path / "other.csv"
    inputs = studies.write_inputs(tmp_path, *small_cohort(45, 10))
    command("run", *inputs, *QUICK[2:], "--classifier", "ccp", "--train", "2/3", "--out", study)
    predictions(study, "ccp")[["probability"]].round(1).to_csv(other)
    both = ["score", "--predictions", study / "predictions.csv", other, "--out", study]
    command(*both)
    assert record(study, "score")["training_check"]["doubt"] is None
    assert "rival_unchecked" in codes(record(study, "score"))
    command(*both, "--primary", "other", "--accept", "primary_changed")
    assert "training_unchecked" in codes(record(study, "score"))


@pytest.mark.extended
def test_the_shuffles_of_a_large_test_set_are_made_in_blocks():
    rng, n = np.random.default_rng(0), 2000
    called = Predicted(np.zeros((n, 3)), rng.integers(3, size=n))
    tracemalloc.start()
    shuffled_p_value(Classes(np.arange(n) % 3, np.arange(3)), called, np.arange(n))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


@pytest.mark.parametrize(
    ("model", "cohort", "outcome"),
    [
        (classifiers.PenalizedLogistic(0.05), small_cohort, "relapse"),
        (survival.PenalizedCox(0.05, n_folds=2), studies.survival_cohort, ["dead", "months"]),
        (regression.PenalizedLinear(0.05, n_folds=2), studies.dose_cohort, "dose"),
    ],
)
def test_every_kind_of_estimator_works_in_scikit_learns_permutation_test(model, cohort, outcome):
    sheet, X = cohort(60, 6)
    y = bare = sheet[outcome]
    if y.ndim == 2:
        y = pd.DataFrame({"event": y["dead"] == 2, "time": y["months"]})
        bare = np.asarray(y.to_records(index=False))
    model.set_params(random_state=0)
    expected = permutation_test_score(model, X, np.asarray(bare), cv=KFold(2), n_permutations=3)
    with pytest.warns(CohortWarning, match="paired with it by position"):
        found = permutation_test_score(model, X, y, cv=KFold(2), n_permutations=3)
    assert list(found[1]) == list(expected[1])
    with pytest.raises(InputError, match="lacks 1 sample"):
        model.fit(X[1:], y[:-1])


@posix
def test_a_folders_hash_does_not_follow_how_the_system_orders_paths(tmp_path, monkeypatch):
    for name in ("a.txt", "B.txt"):
        (tmp_path / name).write_text(name)
    here = Workspace(tmp_path).sha256([tmp_path])
    monkeypatch.setattr(PosixPath, "__lt__", lambda one, other: str(one).lower() < str(other).lower())
    assert Workspace(tmp_path).sha256([tmp_path]) == here


@posix
@pytest.mark.filterwarnings("ignore:flock not supported")
def test_without_locks_a_dead_jobs_marker_is_explained(tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", no_locks)
    (tmp_path / ".lock").write_text("4242\nnode17\n")
    with pytest.raises(InputError, match="has no locks"), claimed(tmp_path):
        pass


@pytest.mark.extended
def test_a_cache_that_is_damaged_or_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "job.py").write_text(
        "from pathlib import Path\n"
        "from numba.core.caching import IndexDataCacheFile\n"
        "from cohortsplit.jit import compiled\n"
        "def twice(x): return 2 * x\n"
        "def full(*_): raise OSError(28, 'No space left on device')\n"
        "for pattern in ('none', '*.nbi', '*.nbc'):\n"
        "    for path in Path('cache').rglob(pattern): path.write_bytes(b'')\n"
        "    assert compiled(twice)(2) == 4\n"
        "    assert (again := compiled(twice))(2) == 4 and again.stats.cache_hits\n"
        "IndexDataCacheFile._save_data = full\n"
        "assert compiled(twice)(1.5) == 3\n"
    )
    env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.run([sys.executable, Path("job.py")], cwd=tmp_path, env=env, check=True)
