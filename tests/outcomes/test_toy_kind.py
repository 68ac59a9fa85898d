"""A kind of outcome that the package does not know goes through every command: a dose, by regression."""

import shlex
from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.base import RegressorMixin

import cohortsplit as cs
from cohortsplit.data.expression import as_expression, remember_genes, take_genes
from cohortsplit.models.catalogue import FAMILIES, Entry, Family
from cohortsplit.models.estimator import GeneEstimator
from cohortsplit.outcomes.declaration import Reading
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import KINDS
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.scored import Scored
from cohortsplit.outcomes.target import Predicted, Stratification, Target
from cohortsplit.results import Estimate
from cohortsplit.saved_state import Numbers
from tests.claims.reading import Report, says
from tests.studies import command, files, predictions, record, refusal, side, small_cohort, table

pytestmark = pytest.mark.usefixtures("without_figures")


@dataclass(frozen=True, eq=False)
class Doses(Target):
    values: np.ndarray

    @property
    def strata(self):
        return (self.values > np.median(self.values)).astype(np.intp)

    @property
    def stratification(self):
        return Stratification(self.strata, ("low", "high"), {"": self.values})

    def take(self, rows):
        return Doses(self.values[rows])

    def for_fit(self):
        return self.values


@dataclass(frozen=True)
class Correlation(Metric):
    def value(self, target, predicted):
        x, y = (one - one.sum() / len(one) for one in (target.values, predicted.score))
        return float(x @ y / np.sqrt((x @ x) * (y @ y)))


@dataclass(frozen=True)
class Miss(Metric):
    is_loss = True

    def value(self, target, predicted):
        return float(np.abs(target.values - predicted.score).mean())


@dataclass(frozen=True, eq=False, repr=False)
class DoseScore(Scored):
    TITLES = {"r": "Correlation", "miss": "Mean miss"}  # noqa: RUF012

    r: Estimate
    miss: Estimate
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
        return (
            Correlation("r", "Correlation", chance=0.0, bounds=(-1, 1)),
            Miss("miss", "Mean miss", spec=".3g", bounds=(0, np.inf)),
        )

    def score(self, target, predicted, patients, *, prevalence=None):
        return DoseScore(*(one.tested(target, predicted, patients) for one in self.metrics), len(target))


class BestGene(RegressorMixin, GeneEstimator):
    _saved = {**GeneEstimator._saved, "line_": Numbers((2,))}  # noqa: RUF012

    def __init__(self, random_state=None):
        self.random_state = random_state

    def _check_parameters(self):
        pass

    def fit(self, X, y):
        remember_genes(self, expression := as_expression(X))
        with np.errstate(invalid="ignore"):  # A clinical column may be constant.
            best = np.nanargmax(np.abs(np.corrcoef(expression.values.T, y)[-1, :-1]))
        self._select_genes([best])
        self.line_, self.tuning_ = np.polyfit(expression.values[:, best], y, 1), {}
        return self

    def predict(self, X):
        return np.polyval(self.line_, take_genes(self, X, self.support_).values[:, 0])


def plug_in(monkeypatch):
    """Two entries, and no other change."""
    entry = Entry(f"{__name__}:BestGene", "best gene", "a line on the best gene", "A textbook.")
    monkeypatch.setitem(KINDS, Dose.name, Dose)
    monkeypatch.setitem(FAMILIES, Dose.name, Family({"line": entry}, entry, planned="line"))


@pytest.fixture(autouse=True)
def _plugged_in(monkeypatch):
    plug_in(monkeypatch)


def cohort(n_samples=60, *, slope=2, seed=0):
    """With the slope of 2, the best model has a correlation of 0.89 and misses by 0.80."""
    sheet, X = small_cohort(n_samples, 12, effect=0, seed=seed)
    noise = np.random.default_rng(seed + 5).normal(size=n_samples)
    sheet["dose"] = (slope * X["g0007"] / X["g0007"].std() + noise).round(2)
    return sheet, X


def declared(folder, sheet, X):
    return [*files(folder, sheet, X), "--outcome", "dose"]


def correlation(out, sheet):
    predicted = predictions(out, "line")["dose"]
    return np.corrcoef(predicted, sheet["dose"][predicted.index])[0, 1]


@pytest.mark.extended
def test_it_goes_through_each_command_in_turn(tmp_path):
    (sheet, X), out = cohort(), tmp_path / "study"
    command("check", *declared(tmp_path, sheet, X), "--out", out)
    command("plan", "--n-splits", 10, "--out", out)
    command("recruit", "--out", out)
    command("split", "--balance", "er", "--out", out)
    for stage in ("seal", "train", "predict", "score"):
        command(stage, "--out", out)

    plan, recruit, r = record(out, "plan"), record(out, "recruit"), correlation(out, sheet)
    assert (plan["metric"], plan["verdict"], list(plan["test_counts"])) == ("r", "split", ["low", "high"])
    assert plan["performance"]["r"]["full"] == pytest.approx(0.89, abs=0.07)
    assert recruit["expected_range"][0] < 0.89 < recruit["expected_range"][1] and recruit["n_events"] is None
    assert len(side(out, "train")) == plan["recommended_n_train"]
    assert list(predictions(out, "line").index) == side(out, "test")
    assert record(out, "train")["classifiers"]["line"]["selected_features"] == ["g0007"]
    assert record(out, "score")["classifiers"]["line"]["r"]["estimate"] == pytest.approx(r)
    assert says(Report(out).classed("headline"), "held-out samples", "correlation", f"{r:.2f}")


@pytest.mark.extended
@pytest.mark.usefixtures("with_figures")
def test_a_run_is_validated_in_another_cohort(tmp_path):
    out, (sheet, X) = tmp_path / "study", cohort(110)
    command("run", *declared(tmp_path, sheet[:60], X[:60]), "--n-splits", 10, "--out", out)
    sheet, X = sheet[60:], X[60:]
    (tmp_path / "other").mkdir()
    command(
        "validate",
        *declared(tmp_path / "other", sheet, X),
        "--name",
        "other",
        "--models",
        out / "models",
        "--out",
        tmp_path / "v",
    )

    expected = np.corrcoef(X["g0007"], sheet["dose"])[0, 1]
    assert says(Report(tmp_path / "v").classed("headline"), "correlation", f"{expected:.2f}")


def test_analysts_are_handed_the_doses_and_can_follow_the_readme(tmp_path, monkeypatch):
    (sheet, X), out = cohort(), tmp_path / "study"
    command("split", *declared(tmp_path, sheet, X), "--out", out)
    command("seal", "--out", out)
    monkeypatch.chdir(out / "handoff")
    for line in (out / "handoff" / "README.md").read_text().splitlines():
        if line.startswith("cohortsplit "):
            command(*shlex.split(line)[1:])
    command("score", "--predictions", "analysis/predictions.csv", "--out", out)

    handed = table(out / "handoff" / "train_samples.csv").set_index("sample_id")["dose"].astype(float)
    assert handed.to_dict() == sheet["dose"][side(out, "train")].to_dict()
    assert record(out, "score")["classifiers"]["line"]["r"]["estimate"] > 0.7


def test_the_split_balances_the_whole_distribution(tmp_path):
    sheet, X = cohort(90)
    doses = sheet["dose"].to_numpy()
    splits = [cs.balanced_split(sheet, outcome="dose", target=Doses(doses), rng=seed) for seed in range(10)]

    # Within two strata alone, the difference in means would have an sd of 0.13 sds.
    assert max(abs(doses[one.train].mean() - doses[one.test].mean()) for one in splits) < 0.06 * doses.std()
    assert [row.column for row in splits[0].continuous] == ["dose"] and not splits[0].warnings
    refused = refusal("split", *declared(tmp_path, sheet, X), "--undersample", "--out", tmp_path / "s")
    assert refused == "'dose' has no classes to make equal.\nLeave out --undersample and --per-class."


@pytest.mark.extended
def test_a_plan_finds_no_signal_in_noise():
    plans = [
        cs.plan_split(X, sheet["dose"], kind=Dose(), n_splits=4)
        for sheet, X in (cohort(slope=0, seed=seed) for seed in range(10))
    ]
    assert [plan.verdict for plan in plans].count("no_signal") >= 8


def test_a_loss_is_planned_for_alike_in_any_unit():
    sheet, X = cohort()
    one, tiny = (
        cs.plan_split(X, sheet["dose"] * unit, kind=Dose(), metric="miss", n_splits=10) for unit in (1, 1e-6)
    )

    assert one.full == pytest.approx(0.8, abs=0.2) and one.curve.raw_error[0] > one.curve.raw_error[-1]
    assert (tiny.recommended_n_train, tiny.near_optimal) == (one.recommended_n_train, one.near_optimal)
    assert (tiny.full, tiny.rmse) == pytest.approx((one.full * 1e-6, one.rmse * 1e-6), rel=1e-5)
    assert tiny.plot("learning_curve").axes[0].get_ylabel() == "Mean miss"
    assert tiny.plot().axes[0].get_ylim()[1] < 1e-9
    assert f"near {tiny.performance['miss'].expected.estimate:.3g}" in tiny.advice


@pytest.mark.extended
def test_recruiting_for_a_loss_expects_it_to_fall():
    sheet, X = cohort()
    advice = cs.plan_recruitment(X, sheet["dose"], kind=Dose(), metric="miss", half_width=0.1)

    assert (np.diff(advice.curve.estimate) <= 0).all() and advice.plateau < advice.pilot
    assert advice.expected_range[0] < 0.8 < advice.expected_range[1]
    # An absolute normal error has an sd of 0.756 times its mean.
    assert advice.n_test == pytest.approx((1.96 * 0.756 * advice.expected / 0.1) ** 2, rel=0.35)
