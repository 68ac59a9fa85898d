"""A step and a predictor that the package does not know go through every command, saving and loading."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import cohortsplit as cs
from cohortsplit.classifiers import CompoundCovariate, GaussianProcess
from cohortsplit.models.catalogue import CLASSIFIERS, FAMILIES, Entry, Family
from cohortsplit.models.classification.base import Classifier
from cohortsplit.models.estimator import LinearModel
from cohortsplit.models.predictor import BuiltIn, Predictor
from cohortsplit.outcomes.kinds import KINDS
from cohortsplit.outcomes.target import Predicted
from cohortsplit.preprocess.registry import STEPS
from cohortsplit.preprocess.step import Step
from cohortsplit.saved_state import Numbers
from cohortsplit.study.models.files import PREDICTORS
from tests.outcomes.test_toy_kind import Dose
from tests.studies import (
    codes,
    command,
    files,
    predictions,
    record,
    refusal,
    side,
    small_cohort,
    write_inputs,
)
from tests.support import quick_only

FITTED_ON = []


class Offsets(Step):
    """Takes away each lab's training mean, and then the last gene, a housekeeper."""

    tag, noun, learns = "offsets", "lab correction", True
    columns = ("lab",)
    _saved = {"offsets_": Numbers((2, "features"))}  # noqa: RUF012

    @classmethod
    def from_settings(cls, settings):
        return cls()

    def needs(self, panel, n_genes):
        return np.array([n_genes - 1])

    def fit(self, X, samples):
        assert list(samples.columns) == ["lab"]
        FITTED_ON.append(set(samples.index))
        labs = [samples["lab"] == lab for lab in "ab"]
        self.offsets_ = np.array([(X.values[rows] if rows.any() else X.values).mean(axis=0) for rows in labs])

    def transform(self, X, samples):
        values = X.values - self.offsets_[(samples["lab"] == "b").to_numpy(int)][:, X.places]
        return values - values[:, -1:] / 4

    def clause(self, cite):
        return f"corrected for the lab {cite('A manual of labs.')}"


@dataclass(frozen=True, eq=False)
class Mean(Predictor):
    tag = "mean"

    members: list
    shares: np.ndarray

    def predict(self, X, samples, kind):
        links = np.hstack([kind.link(member.predict(X, samples, kind)) for member in self.members])
        probability = expit(links @ self.shares)
        return Predicted(probability, (probability > 0.5).astype(int), probability)


class Pair(Classifier):
    n_inner_folds = 2

    def __init__(self, random_state=0):
        self.random_state = random_state

    def fit(self, X, y, groups=None):
        self.members_ = {"ccp": CompoundCovariate(0.01).fit(X, y), "gp": GaussianProcess(3).fit(X, y)}
        self.classes_, self.selected_features_, self.tuning_ = np.unique(y), [], {}
        return self

    def decision_function(self, X):
        return sum(one._log_odds(one.decision_function(X)) for one in self.members_.values()) / 2

    def as_predictor(self):
        return Mean([BuiltIn(*member) for member in self.members_.items()], np.array([0.5, 0.5]))


@pytest.fixture
def cohort(monkeypatch):
    monkeypatch.setitem(STEPS, Offsets.tag, Offsets)
    monkeypatch.setitem(PREDICTORS, Mean.tag, Mean)
    monkeypatch.setitem(CLASSIFIERS, "pair", Entry(f"{__name__}:Pair", "pair", "a mean of two", "A book."))
    FITTED_ON.clear()
    return two_labs(seed=0)


def two_labs(seed):
    sheet, X = small_cohort(72, 40, effect=1.2, seed=seed)
    sheet["lab"] = np.resize(["a", "b"], len(X))
    X = X - X.mean() + 8 + np.outer(sheet["lab"] == "b", np.linspace(-1, 1, 40))
    return sheet.rename(lambda name: f"{name}{seed}"), X.round(3).rename(lambda name: f"{name}{seed}")


def by_hand(sheet, X, train):
    values = X - X.loc[train].groupby(sheet["lab"]).mean().loc[sheet["lab"]].to_numpy()
    values = values.sub(values.iloc[:, -1] / 4, axis=0)
    model = Pair().fit(values.loc[train], sheet["relapse"][train] == "yes")
    return pd.Series(model.predict_proba(values)[:, 1], X.index)


def test_they_need_an_entry_each_and_no_other_change(cohort, tmp_path, monkeypatch):
    (sheet, X), out, new = cohort, tmp_path / "study", tmp_path / "new"
    quick = ["--classifier", "pair", "--cv-folds", 2, "--cv-repeats", 1]
    inputs = write_inputs(tmp_path, sheet, X)
    command("check", *inputs, "--out", out)
    command("split", "--out", out)
    command("train", *quick, "--clinical", "age", "--site", "er", "--permutations", 2, "--out", out)
    for words in ["predict"], ["score"], ["train", "--all-samples"]:
        command(*words, "--out", out)
    other = write_inputs(new, *two_labs(seed=1))
    command("validate", "--name", "new", *other, "--out", out)
    command("seal", *inputs, "--split", out / "split.csv", "--out", tmp_path / "sealed")
    command("compare", *inputs, *quick, "--out", tmp_path / "compared")

    test, expected = side(out, "test"), by_hand(sheet, X, side(out, "train"))
    model, final = cs.load_model(out / "models"), cs.load_model(out / "final-models")
    assert "g0039" in model.genes and len(model.genes) < 40
    np.testing.assert_allclose(predictions(out, "pair")["probability"], expected[test], atol=1e-7)
    np.testing.assert_allclose(model.predict_proba(X[model.genes], sheet[::-1])[:, 1], expected, atol=1e-7)
    np.testing.assert_allclose(final.predict_proba(X, sheet)[:, 1], by_hand(sheet, X, X.index), atol=1e-7)
    assert cs.load_model(out / "models" / "combined").predict(X, sheet).shape == (72,)
    assert "were corrected for the lab [" in (out / "report.html").read_text()

    predict = [
        "predict",
        "--models",
        out / "final-models",
        "--expression",
        new / "expression.csv",
        "--out",
        new / "out",
    ]
    assert "lab correction needs lab for every sample" in refusal(*predict)
    command(*predict, "--clinical-sheet", new / "samples.csv")
    assert predictions(new / "out", "pair").equals(predictions(out / "validation" / "new", "pair"))
    with pytest.raises(cs.InputError, match=r"g0039\. Its lab correction cannot do without"):
        model.predict(X.drop(columns="g0039"), sheet)

    (out / "private").rename(tmp_path / "elsewhere")
    with pytest.raises(cs.InputError, match="The gp model is made of its training samples"):
        cs.load_model(out / "models").predict(X, sheet)
    monkeypatch.delitem(PREDICTORS, Mean.tag)
    with pytest.raises(cs.InputError, match="is a 'mean', which this release does not know"):
        cs.load_model(out / "models")


def test_a_step_is_fitted_inside_each_fold(cohort, tmp_path):
    command("split", *write_inputs(tmp_path, *cohort), "--out", tmp_path / "study")
    command("train", "--classifier", "ccp", "--cv-folds", 3, "--cv-repeats", 1, "--out", tmp_path / "study")

    train = set(side(tmp_path / "study", "train"))
    held_out = [train - ids for ids in FITTED_ON if ids != train]
    assert all(ids <= train for ids in FITTED_ON)
    assert len(held_out) == 3 and sorted(sample for ids in held_out for sample in ids) == sorted(train)


@pytest.mark.parametrize(
    "flags", quick_only([["--median-center"], ["--transform", "logcpm"]], 1), ids=["centred", "logcpm"]
)
def test_a_step_over_all_genes_does_without_a_few_but_not_many(flags, tmp_path):
    sheet, X = small_cohort(72, 1000, effect=0.8)
    depth = np.random.default_rng(0).normal(0, 0.5, (72, 1))
    X[:] = np.random.default_rng(1).poisson(2 ** (X + depth)) if "logcpm" in flags else X + depth
    out, quick = tmp_path / "study", ["--classifier", "ccp", "--cv-folds", 2, "--cv-repeats", 1]
    command("train", *write_inputs(tmp_path, sheet, X), *flags, *quick, "--out", out)
    model = cs.load_model(out / "models")
    highest = X.mean().drop(model.panel).sort_values().index[::-1]

    # Without the highest twentieth, a plain median falls by 0.13, and a plain library by 0.28 in log2.
    known, present, _ = model._needed.find(X.drop(columns=highest[:50]), may_lack=True)
    error = model.steps.transform_genes(known, present, None) - model.steps.transform(X)
    assert error.abs().mean().max() < 0.03

    predict = ["predict", "--models", out / "models", "--missing-genes", "mean", "--expression"]
    for name, absent in ("few", [*highest[:50], model.panel[0]]), ("many", highest[:101]):
        X.drop(columns=absent).to_csv(tmp_path / f"{name}.csv")
    told = command(*predict, tmp_path / "few.csv", "--out", tmp_path / "few").err
    stored = record(tmp_path / "few", "predictions")
    assert "lack 50 genes that only the normalisation reads" in " ".join(told.split())
    assert stored["transfer"]["ccp"]["missing"] == [model.panel[0]] and "cohort_shifted" not in codes(stored)
    assert "cannot do without so many" in refusal(*predict, tmp_path / "many.csv", "--out", tmp_path / "many")


@pytest.mark.extended
def test_a_whole_run_plans_with_them_too(cohort, tmp_path):
    inputs, out = write_inputs(tmp_path, *cohort), tmp_path / "study"
    command("plan", *inputs, "--classifier", "pair", "--n-splits", 4, "--out", out)
    assert len(set(map(len, FITTED_ON)) - {72}) > 2

    command("recruit", *inputs, "--out", tmp_path / "pilot")
    command("run", "--classifier", "pair", "--cv-folds", 2, "--cv-repeats", 1, "--out", out)
    assert record(out, "score")["classifiers"]["pair"]["auc"]["low"] > 0.5


class Line(LinearModel):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y):
        values, _ = self._start_fit(X)
        self._set_weights(values, np.array([7]), np.polyfit(values[:, 7], y, 1)[:1], y.mean())
        self.tuning_ = {}
        return self

    def predict(self, X):
        return self._scores(X)


def test_a_linear_model_has_a_formula_without_classes_calls_or_probabilities(tmp_path, monkeypatch):
    entry = Entry(f"{__name__}:Line", "line", "a line", "A textbook.")
    monkeypatch.setitem(KINDS, Dose.name, Dose)
    monkeypatch.setitem(FAMILIES, Dose.name, Family({"line": entry}, entry, planned="line"))
    (sheet, X), out = small_cohort(60, 30, effect=0), tmp_path / "study"
    sheet["dose"] = (2 * X["g0007"] + np.random.default_rng(5).normal(size=60)).round(2)
    command("train", *files(tmp_path, sheet, X), "--outcome", "dose", "--out", out)
    command("predict", "--out", out)

    line, model = np.polyfit(X["g0007"], sheet["dose"], 1), cs.load_model(out / "models")
    np.testing.assert_allclose(pd.read_csv(out / "models" / "line" / "signature.csv")["weight"], line)
    np.testing.assert_allclose(predictions(out, "line")["dose"], np.polyval(line, X["g0007"]))
    assert f"the sum is {sheet['dose'].mean():.4f}.<" in (out / "report.html").read_text()
    with pytest.raises(cs.InputError, match="gives no probabilities"):
        model.predict_proba(X)
