"""``--random-signatures``: the primary model among random panels, trained alike."""

import shutil

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from cohortsplit.study.scoring import random_signatures
from tests.rivals.test_published import QUICK, n_looks
from tests.studies import (
    DEATHS,
    DOSES,
    command,
    dose_cohort,
    files,
    record,
    side,
    small_cohort,
    survival_cohort,
    write_inputs,
)
from tests.support import quick_only

pytestmark = pytest.mark.usefixtures("without_figures")
SHEET, X = small_cohort(120, 200, effect=1.2)
SMALL = [*QUICK, "--max-genes", 5]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random") / "study"
    command("run", *write_inputs(folder / "in", SHEET, X), *SMALL, "--random-signatures", 19, "--out", folder)
    return folder


def test_a_few_true_genes_stand_out_in_the_one_look(finished):
    score, size = (
        record(finished, "score"),
        len(record(finished, "train")["classifiers"]["ccp"]["selected_features"]),
    )
    found = score["random_signatures"]

    assert max(found["figures"]) < score["classifiers"]["ccp"]["auc"]["estimate"]
    assert (found["p_value"], found["median"], found["n_genes"]) == (0.05, found["figures"][9], size)
    assert "stood out from random genes: it beat 19 of 19" in (finished / "report.html").read_text("utf-8")
    assert n_looks(finished) == 1


def test_where_every_gene_tells_the_outcome_none_stands_out(tmp_path):
    shared = (SHEET["relapse"] == "yes") * 1.5 + np.random.default_rng(0).normal(size=len(X))
    inputs = write_inputs(tmp_path, SHEET, small_cohort(120, 200, effect=0)[1].add(3 * shared, axis=0))
    printed = command("run", *inputs, *SMALL, "--random-signatures", 19, "--out", tmp_path / "s")
    test = side(tmp_path / "s", "test")

    assert record(tmp_path / "s", "score")["random_signatures"]["median"] == pytest.approx(
        roc_auc_score(SHEET["relapse"][test], shared[test]), abs=0.03
    )
    assert "was not shown to stand out" in printed.out


def test_a_later_score_draws_the_same_panels_from_training_alone(finished, tmp_path, monkeypatch):
    study, given = shutil.copytree(finished, tmp_path / "study"), []
    real = random_signatures.predict_from_random_panels

    def watched(work, new, **options):
        given.append((list(work.X.index), list(new.index)))
        return real(work, new, **options)

    monkeypatch.setattr(random_signatures, "predict_from_random_panels", watched)
    command("score", "--random-signatures", 4, "--out", study)
    first, second = (record(one, "score")["random_signatures"]["figures"] for one in (finished, study))

    assert set(second) < set(first)
    assert given == [(side(study, "train"), side(study, "test"))]
    assert n_looks(study) == 2


@pytest.mark.extended
def test_two_workers_give_the_same(finished, tmp_path):
    from cohortsplit import Study

    study = shutil.copytree(finished, tmp_path / "study")

    assert (
        Study(study, n_jobs=2).score()["random_signatures"] == record(finished, "score")["random_signatures"]
    )


@pytest.mark.extended
@pytest.mark.parametrize(
    ("cohort", "outcome", "metric"),
    quick_only([(survival_cohort, DEATHS, "c_index"), (dose_cohort, DOSES, "r2")], 0),
)
def test_a_panel_of_every_gene_is_the_primary_again(tmp_path, cohort, outcome, metric):
    """So the steps, the batches and the metric are the same on both sides."""
    sheet, X = cohort()
    sheet["plate"] = np.arange(len(sheet)) % 2
    inputs = files(tmp_path, sheet, 2 ** (X.iloc[:, :12].add(2 * sheet["plate"], axis=0) + 8))
    options = [*QUICK[:4], *QUICK[6:], "--classifier", "ridge", "--transform", "log2", "--batch", "plate"]
    printed = command("run", *inputs, *outcome, *options, "--random-signatures", 3, "--out", tmp_path / "s")
    score = record(tmp_path / "s", "score")

    assert score["random_signatures"]["median"] == pytest.approx(
        score["classifiers"]["ridge"][metric]["estimate"], abs=0.02
    )
    assert "so this says little" in printed.out
