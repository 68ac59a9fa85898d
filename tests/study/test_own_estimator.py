import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import cohortsplit as cs
from cohortsplit.evaluation.fitting import selected_features
from tests.claims.reading import Report, says
from tests.outcomes.test_survival import FirstGene
from tests.studies import (
    DEATHS,
    codes,
    command,
    files,
    predictions,
    record,
    refusal,
    side,
    small_cohort,
    subtype_cohort,
    survival_cohort,
    write_inputs,
)

FOLDS = ["--cv-folds", 3, "--cv-repeats", 1]
SOURCE = """
from pathlib import Path
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

Path(__file__).with_suffix(".ran").touch()

def make():
    return make_pipeline(SelectKBest(k=8), GradientBoostingClassifier(n_estimators=15, subsample=0.6))
"""


@pytest.fixture(scope="module")
def _whole(tmp_path_factory):
    project, (sheet, X) = tmp_path_factory.mktemp("own"), small_cohort(72, 40, effect=1.3)
    (project / "mine.py").write_text(SOURCE)
    given = ["--estimator", f"gb={project / 'mine.py'}:make"]
    options = ["--classifier", "ccp", "--primary", "gb", "--train", 48, *FOLDS]
    command("run", *write_inputs(project / "in", sheet, X), *given, *options, "--out", project / "study")
    return project, given, sheet, X


@pytest.fixture
def own(_whole, tmp_path):
    project, given, sheet, X = _whole
    (project / "mine.ran").unlink(missing_ok=True)
    out = shutil.copytree(project, tmp_path / "copy") / "study"
    return SimpleNamespace(out=out, given=given, ran=project / "mine.ran", sheet=sheet, X=X)


def test_it_stands_beside_ours_and_nothing_is_pickled(own):
    scores, report = record(own.out, "score")["classifiers"], Report(own.out)

    assert list(scores) == ["ccp", "gb"]
    assert scores["gb"]["auc"]["estimate"] > 0.85
    assert sorted(path.name for path in (own.out / "models" / "gb").iterdir()) == ["arrays.npz", "model.json"]
    assert len(record(own.out, "train")["classifiers"]["gb"]["selected_features"]) == 8
    assert says(
        report.section("methods"), "‘gb’", "GradientBoostingClassifier(n_estimators=15, subsample=0.6"
    )
    assert says(report.section("cross-validation"), "new patients", "refit", "--estimator")
    assert says(report.section("signature"), "gb, has no formula")


def test_a_study_that_names_it_runs_no_code(own, tmp_path):
    command("run", "--out", own.out)
    assert f"add --estimator {own.given[1]}" in refusal(
        "run", "--config", own.out / "study.toml", "--out", tmp_path / "b"
    )
    assert "--estimator" in refusal("predict", "--force", "--out", own.out)
    with pytest.raises(cs.InputError, match="never stored"):
        cs.load_model(own.out / "models").predict(own.X)
    assert not own.ran.exists()


@pytest.mark.extended
def test_it_is_refitted_for_new_patients_in_any_folder(own, tmp_path):
    own.X.loc[side(own.out, "test")].to_csv(tmp_path / "new.csv")
    command(
        "predict",
        "--models",
        own.out / "models",
        "--expression",
        tmp_path / "new.csv",
        *own.given,
        "--out",
        tmp_path,
    )
    assert predictions(tmp_path, "gb").equals(predictions(own.out, "gb"))

    other = files(
        tmp_path / "o", *(frame.rename(lambda name: f"o{name}") for frame in small_cohort(40, 40, seed=5))
    )
    command("validate", "--name", "o", *other, "--align", "genes", *own.given, "--out", own.out)
    assert record(own.out / "validation" / "o", "score")["classifiers"]["gb"]["auc"]["estimate"] > 0.7


def test_the_refit_on_all_samples_predicts(own, tmp_path):
    command("train", "--all-samples", *own.given, "--out", own.out)
    asked = ["--models", own.out / "final-models", "--expression", own.out.parent / "in" / "expression.csv"]
    command("predict", *asked, *own.given, "--out", tmp_path)
    assert len(record(tmp_path, "predictions")["training_check"]["seen"]) == 72


def test_another_estimator_under_its_name_is_not_taken_for_it(own):
    study = cs.Study(own.out)
    with pytest.raises(cs.InputError, match="is now LogisticRegression"):
        study.predict(estimator={"gb": LogisticRegression()}, force=True)
    with pytest.raises(cs.InputError, match="made another way"):
        study.train(estimator={"gb": LogisticRegression()})


def test_edited_code_is_not_taken_for_what_was_scored(tmp_path):
    source = "from sklearn.naive_bayes import GaussianNB\nclass Mine(GaussianNB):\n"
    source += "    def fit(self, X, y):\n        return super().fit({}, y)\n"
    given = ["--estimator", f"mine={tmp_path / 'mine.py'}:Mine", "--out", tmp_path / "study"]
    (tmp_path / "mine.py").write_text(source.format("X"))
    command(
        "run",
        *write_inputs(tmp_path, *small_cohort(60, 20)),
        "--classifier",
        "mine",
        "--train",
        40,
        *FOLDS,
        "--jobs",
        2,
        *given,
    )
    (tmp_path / "mine.py").write_text(source.format("X + 1"))

    assert "made another way" in refusal("run", *given)
    assert "is not the model that was trained" in refusal("train", "--all-samples", "--force", *given)


def test_it_goes_through_the_hand_off(own, monkeypatch):
    before = record(own.out, "score")["classifiers"]["gb"]["auc"]
    command("seal", "--out", own.out)
    words = next(
        line for line in (own.out / "handoff" / "README.md").read_text().splitlines() if " train " in line
    )
    monkeypatch.chdir(own.out / "handoff")
    command(*words.split()[1:], *own.given)
    command("predict", "--expression", "test_expression.csv.gz", *own.given, "--out", "analysis")
    command("score", "--predictions", "analysis/predictions.csv", "--out", own.out)
    assert record(own.out, "score")["classifiers"]["gb"]["auc"] == before


@pytest.mark.extended
def test_an_object_is_planned_for_and_predicts_as_it_does_alone(tmp_path):
    sheet, X = subtype_cohort()
    _, samples, _, matrix = files(tmp_path / "in", sheet, X)
    model = make_pipeline(SelectKBest(k=10), StandardScaler(), LogisticRegression())
    options = {"outcome": "subtype", "classes": "all", "classifier": "nsc", "cv_folds": 3, "cv_repeats": 1}
    stored = cs.Study(tmp_path).run(
        samples=samples,
        expression=matrix,
        estimator=model,
        plan_classifier="own",
        n_splits=4,
        primary="nsc",
        **options,
    )
    train, rows = side(tmp_path, "train"), predictions(tmp_path, "own")

    assert stored["plan"]["model"] == "own"
    assert not hasattr(model[-1], "coef_")
    alone = model.fit(X.loc[train], sheet["subtype"][train]).predict_proba(X.loc[rows.index])
    np.testing.assert_allclose(rows.filter(like="probability_"), alone, atol=1e-6)
    assert "estimator_not_given" in codes(cs.Study(tmp_path).predict(force=True))
    assert list(pd.read_csv(tmp_path / "predictions.csv")["classifier"].unique()) == ["nsc"]


@pytest.mark.parametrize(
    ("folds", "samples_each", "warned"),
    [(KFold(2), 2, True), (GroupKFold(2), 2, False), (KFold(2), 1, False)],
)
def test_tuning_that_can_part_a_patients_samples_is_warned_of(tmp_path, folds, samples_each, warned):
    sheet, X = small_cohort(48, 10)
    sheet["patient"] = [f"p{number // samples_each}" for number in range(len(sheet))]
    command("check", *write_inputs(tmp_path / "in", sheet, X), "--group", "patient", "--out", tmp_path)
    tuned = {"tuned": GridSearchCV(GaussianNB(), {"var_smoothing": [0.01, 1]}, cv=folds)}
    trained = cs.Study(tmp_path).train(estimator=tuned, classifier="tuned", cv_folds=2, cv_repeats=1)

    assert ("groups_not_passed" in codes(trained)) == warned
    assert says(Report(tmp_path).text, "tuning inside tuned is not given the groups") == warned


def test_a_risk_score_gets_absolute_risks(tmp_path):
    given = ["--estimator", f"first={FirstGene.__module__}:FirstGene", "--classifier", "first"]
    command(
        "run",
        *files(tmp_path / "in", *survival_cohort()),
        *DEATHS,
        *given,
        "--train",
        60,
        *FOLDS,
        "--out",
        tmp_path,
    )
    assert record(tmp_path, "score")["classifiers"]["first"]["hazard_ratio"]["estimate"] > 1.5


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        ("gb", "--estimator is 'gb'"),
        ("gb=absent.py:make", "no such file"),
        ("gb=no_such_module:make", "ModuleNotFoundError"),
        ("gb=builtins:dict", "cannot be fitted"),
        ("nsc=sklearn.svm:SVC", "cannot be called 'nsc'"),
        ("../x=sklearn.svm:SVC", "cannot be called"),
        (SVC(), "has no predict_proba"),
    ],
)
def test_a_bad_estimator_is_refused(own, estimator, message):
    with pytest.raises(cs.InputError, match=message):
        cs.Study(own.out).train(estimator=estimator, force=True)


def test_a_pipeline_names_the_genes_of_its_last_step():
    sheet, X = small_cohort(60, 30, effect=1.5)
    last = cs.classifiers.CompoundCovariate(alpha=0.001)
    model = make_pipeline(StandardScaler().set_output(transform="pandas"), last).fit(X, sheet["relapse"])

    assert selected_features(model) == list(last.selected_features_)
    assert "g0000" in selected_features(model)
