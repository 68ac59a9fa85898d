"""``--batch`` removes offsets inside each fit, and a model says when it cannot."""

import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import cohortsplit as cs
from cohortsplit.models.linear import Cox, elastic_net
from cohortsplit.models.survival.score_test import score_tests
from cohortsplit.outcomes.survival.cox import Likelihood, fit_cox, risk_sets
from cohortsplit.outcomes.survival.times import Times
from tests.studies import (
    DEATHS,
    DOSES,
    SUBTYPES,
    codes,
    command,
    dose_cohort,
    files,
    predictions,
    record,
    side,
    small_cohort,
    snapshot,
    subtype_cohort,
    survival_cohort,
)

RELAPSE = ["--outcome", "relapse", "--positive", "yes"]
FOLDS = ["--cv-folds", "3", "--cv-repeats", "1"]
KINDS = {
    "two": (lambda: small_cohort(120, 60), [*RELAPSE, "--classifier", "ccp"]),
    "several": (lambda: subtype_cohort((45, 40, 35)), [*SUBTYPES, "--classifier", "nsc"]),
    "continuous": (dose_cohort, [*DOSES, "--classifier", "ridge"]),
    "survival": (survival_cohort, [*DEATHS, "--classifier", "enet"]),
}


def in_labs(sheet, X, agree=0.75, size=1.0, seed=0):
    rng, outcome = (
        np.random.default_rng(seed),
        sheet[sheet.columns.intersection(["relapse", "subtype", "dead", "dose"])[0]],
    )
    outcome = outcome > outcome.median() if outcome.name == "dose" else outcome
    lab = (outcome == outcome.iloc[0]).to_numpy() ^ (rng.random(len(sheet)) > agree)
    return sheet.assign(lab=np.where(lab, "north", "south")), X + size * np.outer(
        lab, rng.normal(size=X.shape[1])
    )


def study(folder, sheet, X, *words, name="train"):
    command(name, *files(folder, sheet, X), *words, "--out", folder / "study")
    return folder / "study"


@pytest.mark.parametrize("kind", KINDS)
def test_no_offset_changes_a_result(kind, tmp_path):
    make, words = KINDS[kind]
    scores = []
    for size in (0, 3):
        out = study(tmp_path / str(size), *in_labs(*make(), size=size), *words, *FOLDS, "--batch", "lab")
        scores.append(record(out, "train")["classifiers"][words[-1]]["out_of_fold"])

    assert np.std(scores[0]) > 0.3
    np.testing.assert_allclose(*scores, atol=1e-2)  # The elastic net's solver has single precision.


def test_a_gap_is_filled_at_its_own_batchs_level(tmp_path):
    sheet, X = in_labs(*small_cohort(120, 60), size=20)
    gappy = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    out = study(
        tmp_path, sheet, gappy, *KINDS["two"][1], *FOLDS, "--batch", "lab", "--impute", "--transform", "none"
    )
    filled, whole = (
        cs.load_model(out / "models").steps.transform_genes(one, np.arange(60), sheet) for one in (gappy, X)
    )

    assert (filled - whole).abs().max().max() < 5


@pytest.mark.parametrize("extra", [[], ["--impute"]])
def test_no_offset_changes_a_plan(extra, tmp_path):
    words = [*RELAPSE, "--batch", "lab", "--n-splits", "6", *extra]
    plans = [
        record(
            study(tmp_path / str(size), *in_labs(*small_cohort(120, 60), size=size), *words, name="plan"),
            "plan",
        )
        for size in (0, 3)
    ]
    curves = [plan["curve"]["squared_bias"][-8:] for plan in plans]
    np.testing.assert_allclose(
        *curves, atol=2e-3
    )  # The smallest sizes have no offsets, and the curve is smoothed.


def test_on_noise_even_the_pooled_figure_is_at_chance(tmp_path):
    sheet, X = in_labs(*small_cohort(200, 500, effect=0), agree=0.9)
    out = study(tmp_path, sheet, X, *RELAPSE, *FOLDS, "--classifier", "ccp,nsc")

    stored = record(out, "train")
    assert "confounded_with_outcome" in codes(stored)
    for model in stored["classifiers"].values():
        assert abs(model["pooled"]["auc"]["estimate"] - 0.5) < 0.15


@pytest.mark.parametrize("kind", ["two", "several"])
def test_an_unequal_mix_keeps_its_signal(kind, tmp_path):
    """Centring each batch would leave their mean scores equal."""
    make, words = KINDS[kind]
    sheet, X = in_labs(*make(), agree=0.8)
    model = cs.load_model(study(tmp_path, sheet, X, *words, *FOLDS, "--batch", "lab") / "models")
    outcome, values = sheet[words[1]], model.steps.transform_genes(X, np.arange(X.shape[1]), sheet)
    gene = values.groupby(outcome).mean().std().idxmax()
    left, whole = (one[gene].groupby(outcome).mean().std() for one in (values, make()[1]))

    assert left == pytest.approx(whole, rel=0.2)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    sheet, X = in_labs(*small_cohort(120, 60))
    words = [*KINDS["two"][1], *FOLDS, "--batch", "lab", "--train", "2/3"]
    return study(tmp_path_factory.mktemp("batches"), sheet, X, *words, name="run"), sheet, X


def predicted(finished, folder, ids, sheet=None):
    out, _, X = finished
    given = files(folder, finished[1] if sheet is None else sheet, X.loc[ids])
    extra = [] if sheet is None else ["--clinical-sheet", given[1]]
    command("predict", "--models", out / "models", *given[2:], *extra, "--out", folder / "new")
    return predictions(folder / "new", "ccp")


def test_a_patient_gets_the_same_alone_and_in_a_batch(finished, tmp_path):
    out, sheet, _ = finished
    test, own = side(out, "test"), predictions(out, "ccp")["probability"]
    for name, ids in {"one": test[:1], "all": test}.items():
        found = predicted(finished, tmp_path / name, ids, sheet[["lab"]])["probability"]
        np.testing.assert_allclose(found, own[found.index], atol=1e-9)
    assert "offset of each level of lab" in (out / "report.html").read_text("utf-8")


@pytest.mark.parametrize("lab", [None, "west"])
def test_a_sample_of_no_known_batch_gets_only_a_score(finished, lab, tmp_path):
    rows = predicted(finished, tmp_path, side(finished[0], "test"), lab and finished[1].assign(lab=lab))

    assert set(rows["withheld"]) == {"unknown_batch"}
    assert rows["probability"].isna().all() and rows["score"].notna().all()


def test_scoring_them_gives_the_batch_as_the_reason(finished, tmp_path):
    out = shutil.copytree(finished[0].parent, tmp_path / "copy") / finished[0].name
    ids = side(out, "test")
    predicted(finished, tmp_path, ids, finished[1].assign(lab="west"))
    command("score", "--predictions", tmp_path / "new/predictions.csv", "--out", out)

    said = {one["code"]: one["message"] for one in record(out, "score")["warnings"]}
    assert f"{len(ids)} samples, of no batch that the model knows" in said["unknown_batch"]
    assert "cohort_shifted" not in said


def test_the_training_matrix_without_its_sheet_gets_only_scores(finished, tmp_path):
    out = finished[0]
    command(
        "predict",
        "--models",
        out / "models",
        "--expression",
        out.parent / "expression.csv",
        "--out",
        tmp_path,
    )
    assert set(predictions(tmp_path, "ccp")["withheld"]) == {"unknown_batch"}


@pytest.fixture
def dated(tmp_path):
    """The audit makes the batch, from a date."""
    (sheet, X), rng = small_cohort(120, 60), np.random.default_rng(0)
    days = 1.5 * (sheet["relapse"] == "yes") + rng.normal(size=120)
    sheet["scan_date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta((100 * days).round(), "D")
    X += 0.5 * np.outer(days, rng.normal(size=60))
    words = [*KINDS["two"][1], *FOLDS, "--train", "2/3", "--clinical", "age"]
    return study(tmp_path, sheet, X, *words, name="run"), sheet, X


def test_a_clinical_sheet_need_not_have_the_batch_that_the_audit_made(dated):
    out = dated[0]
    before = predictions(out, "ccp")["probability"]
    command("predict", "--clinical-sheet", out.parent / "samples.csv", "--force", "--out", out)

    assert record(out, "train")["batch"] == "scan_date (in fifths)"
    np.testing.assert_allclose(predictions(out, "ccp")["probability"], before)
    assert predictions(out, "combined")["probability"].notna().all()


@pytest.mark.extended
def test_another_cohorts_fifths_are_not_taken_for_trainings(dated, tmp_path):
    out, sheet, X = dated
    sheet = sheet.rename(index="new{}".format)
    X = pd.DataFrame(np.random.default_rng(1).normal(size=X.shape), sheet.index, X.columns) + X.mean()
    X += (
        0.5
        * sheet["scan_date"].rank(pct=True).to_numpy()[:, None]
        * np.random.default_rng(2).normal(size=60)
        * 4
    )
    scores = []
    for name, columns in {"dated": list(sheet), "plain": ["relapse", "age"]}.items():
        command("validate", "--name", name, *files(tmp_path / name, sheet[columns], X), "--out", out)
        rows = predictions(out / "validation" / name, "ccp")
        scores.append(rows["score" if "score" in rows else "probability"])

    assert record(out / "validation/dated", "score")["batch"] == "scan_date (in fifths)"
    np.testing.assert_allclose(*scores)


def test_python_warns_of_an_unknown_batch(finished):
    out, _, X = finished
    with pytest.warns(cs.CohortWarning) as caught:
        cs.load_model(out / "models").predict_proba(X.iloc[:1])
    assert any("batch" in str(one.message) for one in caught)


def test_analysts_get_the_brokers_own_predictions(finished, tmp_path, monkeypatch):
    out, sheet, _ = finished
    command("seal", "--out", out)
    monkeypatch.chdir(out / "handoff")
    for line in (out / "handoff/README.md").read_text().splitlines():
        if line.startswith("cohortsplit"):
            words = shlex.split(line.replace("--out analysis", f"--out {tmp_path}"))[1:]
            command(*words)
    theirs, ours = (predictions(folder, "ccp")["probability"] for folder in (tmp_path, out))

    np.testing.assert_allclose(np.sort(theirs), np.sort(ours), atol=1e-9)
    assert roc_auc_score(sheet.loc[ours.index, "relapse"], ours) > 0.8


def test_a_batch_of_few_patients_is_in_no_shared_file(tmp_path):
    sheet, X = in_labs(*small_cohort(120, 60))
    sheet["donor"] = sheet.index
    sheet.iloc[:6, -2:] = ["zzpatient", "zzpatient"]
    sheet.iloc[6, -2] = "zzalone"
    out = study(tmp_path, sheet, X, *KINDS["two"][1], *FOLDS, "--batch", "lab", "--group", "donor")

    assert cs.load_model(out / "models").steps.steps_[-1].levels_ == ["north", "south"]
    assert not any(b"zzpatient" in one or b"zzalone" in one for one in snapshot(out / "models").values())


def test_an_own_estimator_is_refitted_as_it_was_trained(tmp_path):
    own = ["--estimator", "own=sklearn.naive_bayes:GaussianNB"]
    words = [*RELAPSE, *own, "--classifier", "own", *FOLDS, "--batch", "lab", "--train", "2/3"]
    out = study(tmp_path, *in_labs(*small_cohort(120, 60)), *words, name="run")
    assert record(out, "score")["classifiers"]["own"]["auc"]["estimate"] > 0.7


def test_score_tests_and_the_solver_are_stratified():
    rng = np.random.default_rng(0)
    X, batches = rng.normal(size=(90, 3)), np.arange(90) % 3
    X[:, 1] += batches
    times = Times(rng.random(90) < 0.7, rng.exponential(np.exp(-X[:, 0] - batches)).round(2), batches)
    at_zero = Likelihood(risk_sets(times, "breslow", batches), X, np.zeros(90))
    net = elastic_net(X, Cox(times.time, times.event, strata=batches), l1_ratio=0.5, penalty=1e-6, folds=[])

    z = at_zero.schoenfeld.sum(axis=0) / np.sqrt(np.diag(at_zero.information()))
    np.testing.assert_allclose(score_tests(X, times)[0], z)
    np.testing.assert_allclose(
        net.coef[:, 0], fit_cox(times, X, ties="breslow", batches=batches).coef, atol=5e-3
    )


def test_a_study_stratifies_its_cox_models(tmp_path):
    """Follow-up in one lab may then be stretched at will, and the genes' order stays."""
    sheet, X = survival_cohort()
    sheet["lab"] = np.where(np.arange(len(sheet)) < 60, "north", "south")
    sheet["lab"] = sheet["lab"] + pd.Series(np.arange(len(sheet)) % 15, sheet.index).astype(
        str
    )  # too small for offsets
    slower = sheet.assign(months=sheet["months"] * np.where(sheet["lab"].str.startswith("n"), 3, 1))
    words = [*DEATHS, "--classifier", "enet", *FOLDS, "--batch", "lab"]
    weights = [
        pd.read_csv(study(tmp_path / str(k), one, X, *words) / "models/enet/signature.csv")["weight"]
        for k, one in enumerate((sheet, slower))
    ]
    assert len(weights[0]) > 2
    np.testing.assert_allclose(*weights)
