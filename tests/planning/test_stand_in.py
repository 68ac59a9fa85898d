"""The quick form of the blend: it follows the model, and learns nothing from held-out samples."""

from dataclasses import replace

import numpy as np
import pytest

import cohortsplit as cs
from cohortsplit.parallel import child_seeds
from cohortsplit.planning.resampled.inputs import Inputs
from cohortsplit.planning.resampled.learners import Refits, quickest
from cohortsplit.planning.resampled.nested_splits import NestedSplit, Patients
from cohortsplit.preprocess.impute import Impute
from cohortsplit.preprocess.transformer import Preprocessor
from tests.planning.cohorts import several_classes, survival
from tests.support import simulate


def continuous():
    X = np.random.default_rng(0).normal(size=(100, 80))
    return X[:, 1:], X[:, 0] + X[:, 1:5].sum(axis=1)


COHORTS = {
    "two": simulate(100, 150, effect=0.8),
    "several": several_classes(),
    "survival": survival(),
    "continuous": continuous(),
}
SIZES = np.array([20, 40, 60])


def training_sets(truth, n_splits=2):
    patients, rng = Patients.of(truth.target.stratification.codes, None), np.random.default_rng(0)
    return np.array([NestedSplit(patients, SIZES, rng).train for _ in range(n_splits)])


@pytest.mark.parametrize("model", ["blend", "ridge"])
@pytest.mark.parametrize("case", COHORTS)
def test_its_figure_is_near_the_models_on_the_same_splits(case, model):
    inputs = Inputs.of(*COHORTS[case], None, model)
    quick = inputs.experiment([], child_seeds(0, 2), 1)[0]
    real = replace(quick, learner=Refits(inputs.X, inputs.truth, inputs.classifier), sizes=quick.sizes[[-4]])
    key = inputs.truth.kind.headline.key
    found, wanted = (one.run(range(10), 1).values[key] for one in (quick, real))
    # The mean of ten test sets of 25 to 40. An R² has twice the range of the others.
    assert quick.learner.stands_in
    assert found[:, -4].mean() == pytest.approx(wanted.mean(), abs=0.1 if case == "continuous" else 0.05)


@pytest.mark.parametrize("removes_offsets", [False, True])
@pytest.mark.parametrize("case", COHORTS)
def test_no_held_out_outcome_reaches_a_score(case, removes_offsets):
    inputs = Inputs.of(*COHORTS[case], None, "blend", np.arange(len(COHORTS[case][0])) // 35)
    truth, train = inputs.truth, training_sets(inputs.truth, 1)
    order = np.arange(len(truth.target))
    order[~train[0, 1]] = np.roll(order[~train[0, 1]], 1)
    plain = Refits(inputs.X, truth, inputs.classifier, removes_offsets=removes_offsets)
    before, after = (
        quickest(replace(plain, truth=one)).predict(train, None, [0])[1][0]
        for one in (truth, replace(truth, target=truth.target.take(order)))
    )
    assert after[:2] == pytest.approx(before[:2], abs=1e-5)
    assert after[2] != pytest.approx(before[2], abs=1e-2)


def test_it_removes_the_offsets_of_batches():
    X, y = COHORTS["two"]
    batches = np.arange(100) // 25
    shifted = X + 3 * np.random.default_rng(0).normal(size=(4, 150))[batches]
    scores = []
    for matrix in (X, shifted):
        inputs = Inputs.of(matrix, y, None, "blend", batches)
        learner = quickest(Refits(inputs.X, inputs.truth, inputs.classifier, removes_offsets=True))
        scores.append(learner.predict(training_sets(inputs.truth), None, [0, 1])[1])
    assert scores[1] == pytest.approx(scores[0], abs=5e-3)


def test_a_cap_on_the_genes_lowers_the_curve_of_a_diffuse_signal():
    X, y = simulate(100, 60, n_informative=40, effect=0.5)
    free, capped = (
        cs.plan_split(X, y, classifier=cs.classifiers.Blend(max_genes=cap), metric="auc", n_splits=10)
        for cap in (None, 2)
    )
    assert free.auc > 0.85 and capped.auc < 0.75


@pytest.mark.parametrize("change", [lambda X: 1e6 + X, lambda X: 1e-9 * X, lambda X: X.assign(flat=3.0)])
def test_units_and_constant_genes_change_no_plan(change):
    X, y = COHORTS["two"]
    one, other = (cs.plan_split(data, y, classifier="blend", n_splits=10) for data in (X, change(X)))
    assert other.curve.raw_auc == pytest.approx(one.curve.raw_auc, abs=1e-3)


@pytest.mark.parametrize("X", [np.zeros((100, 5)), np.random.default_rng(0).normal(size=(100, 300))])
def test_there_is_no_signal_in_noise(X):
    assert cs.plan_split(X, np.arange(100) % 2, classifier="blend", n_splits=20).verdict == "no_signal"


def test_a_wild_first_sample_costs_no_gene_its_precision():
    X, y = COHORTS["two"]
    scores = []
    for shift in (0, 3000):
        inputs = Inputs.of(X.to_numpy() + shift * (np.arange(100) == 0)[:, None], y, None, "blend")
        train = training_sets(inputs.truth, 1) & (np.arange(100) > 0)
        scores.append(
            quickest(Refits(inputs.X, inputs.truth, inputs.classifier)).predict(train, None, [0])[1]
        )
    assert scores[1][..., 1:] == pytest.approx(scores[0][..., 1:], abs=1e-3)


def test_a_bad_cap_is_refused_as_by_the_model():
    with pytest.raises(cs.InputError, match="max_genes"):
        cs.plan_split(*COHORTS["two"], classifier=cs.classifiers.Blend(max_genes=-1))


def test_a_bootstrap_refits_the_model_itself():
    X, y = simulate(24, 10)
    assert not cs.plan_split(X, y, classifier="blend", variance="bootstrap", n_splits=2).by_stand_in


def test_shared_steps_see_no_held_out_sample_and_workers_change_nothing(monkeypatch):
    X, y = COHORTS["two"]
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    steps = Preprocessor([Impute()])
    one, two = (
        cs.plan_split(X, y, classifier="blend", preprocess=steps, n_splits=20, n_jobs=n) for n in (1, 2)
    )
    assert one.to_dict() == two.to_dict()
    experiment = Inputs.of(X, y, None, "blend", preprocess=steps).experiment([], child_seeds(0, 2), 1)[0]
    fitted_on, fit = [], Preprocessor.fit
    monkeypatch.setattr(Preprocessor, "fit", lambda self, X: fitted_on.append(X.index) or fit(self, X))
    residuals = experiment.run(range(10), 1).details["residuals"]
    (rows,) = fitted_on
    assert len(rows) == experiment.sizes[0]
    assert np.isnan(residuals[:, :, X.index.get_indexer(rows)]).all()  # as are those of training samples
