"""A kind of outcome that the package does not know goes through a whole study: a dose, by regression."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.base import RegressorMixin

from cohortsplit.data.expression import as_expression, remember_genes, take_genes
from cohortsplit.models.catalogue import FAMILIES, Entry, Family
from cohortsplit.models.estimator import GeneEstimator
from cohortsplit.outcomes.declaration import Reading
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import KINDS
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.scored import Scored
from cohortsplit.outcomes.target import Predicted, Target
from cohortsplit.results import Estimate
from cohortsplit.saved_state import Numbers
from tests.claims.reading import Report, says
from tests.studies import command, files, predictions, record, side, small_cohort


@dataclass(frozen=True, eq=False)
class Doses(Target):
    values: np.ndarray

    @property
    def strata(self):
        return (self.values > np.median(self.values)).astype(np.intp)

    def take(self, rows):
        return Doses(self.values[rows])

    def for_fit(self):
        return self.values


@dataclass(frozen=True)
class Correlation(Metric):
    def value(self, target, predicted):
        return float(np.corrcoef(target.values, predicted.score)[0, 1])


@dataclass(frozen=True, eq=False, repr=False)
class DoseScore(Scored):
    TITLES = {"r": "Correlation"}  # noqa: RUF012

    r: Estimate
    n_samples: int
    p_value: float = np.nan
    warnings: tuple = ()


@dataclass(frozen=True)
class Dose(OutcomeKind):
    name = title = "dose"
    score_type = DoseScore

    @classmethod
    def is_declared(cls, declaration):
        return declaration.outcome == "dose"

    @classmethod
    def read(cls, sheet, declaration):
        return Reading(cls(), sheet.typed("dose", "--outcome"))

    def label(self, y):
        return pd.Series(np.where(y > y.median(), "high", "low"), y.index)

    @classmethod
    def recognise(cls, y, scores=None):
        return None

    def target(self, y, n_samples, ids):
        return Doses(np.asarray(y, float))

    def predict(self, model, X):
        return Predicted(model.predict(X))

    def tabulate(self, predicted, primary):
        return {"dose": predicted.score, "primary": primary}

    def read_predictions(self, rows):
        return Predicted(rows.numbers("dose"))

    @property
    def metrics(self):
        return (Correlation("r", "Correlation", chance=0.0, bounds=(-1, 1)),)

    def score(self, target, predicted, patients, *, prevalence=None):
        return DoseScore(self.headline.tested(target, predicted, patients), len(target))


class BestGene(RegressorMixin, GeneEstimator):
    _saved = {**GeneEstimator._saved, "line_": Numbers((2,))}  # noqa: RUF012

    def __init__(self, random_state=None):
        self.random_state = random_state

    def _check_parameters(self):
        pass

    def fit(self, X, y):
        remember_genes(self, expression := as_expression(X))
        best = np.abs(np.corrcoef(expression.values.T, y)[-1, :-1]).argmax()
        self._select_genes([best])
        self.line_, self.tuning_ = np.polyfit(expression.values[:, best], y, 1), {}
        return self

    def predict(self, X):
        return np.polyval(self.line_, take_genes(self, X, self.support_).values[:, 0])


def test_a_new_kind_needs_two_entries_and_no_other_change(tmp_path, monkeypatch):
    entry = Entry(f"{__name__}:BestGene", "best gene", "a line on the best gene", "A textbook.")
    monkeypatch.setitem(KINDS, Dose.name, Dose)
    monkeypatch.setitem(FAMILIES, Dose.name, Family({"line": entry}, entry, planned="line"))
    sheet, X = small_cohort(90, 30, effect=0)
    sheet["dose"] = (2 * X["g0007"] + np.random.default_rng(5).normal(size=90)).round(2)
    out = tmp_path / "study"

    command("split", *files(tmp_path, sheet, X), "--outcome", "dose", "--balance", "er", "--out", out)
    for stage in ("train", "predict", "score"):
        command(stage, "--out", out)

    predicted = predictions(out, "line")["dose"]
    r = np.corrcoef(predicted, sheet["dose"][predicted.index])[0, 1]
    assert list(predicted.index) == side(out, "test")
    assert record(out, "train")["classifiers"]["line"]["selected_features"] == ["g0007"]
    assert record(out, "score")["classifiers"]["line"]["r"]["estimate"] == pytest.approx(r)
    assert says(
        Report(out).classed("headline"), "30 held-out samples", "very well", "correlation", f"{r:.2f}"
    )
