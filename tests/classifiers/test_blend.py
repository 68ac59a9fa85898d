"""The blend's weights and slope rest on samples that chose neither the genes nor their weights."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from cohortsplit.classifiers import Blend, RidgeDiscriminant
from cohortsplit.models.blend import estimator
from cohortsplit.regression import BlendRegression
from cohortsplit.resampling.folds import stratified_folds
from cohortsplit.survival import CoxBlend, CoxRidge

KINDS = {"two": Blend, "several": Blend, "survival": CoxBlend, "continuous": BlendRegression}


def cohort(kind, n_samples, n_genes, strength, seed=0):
    """Three genes carry the signal, whose sd is ``strength`` in log odds, log hazard or the noise's sd."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_samples, n_genes))
    signal = strength * X[:, :3].sum(axis=1) / 3**0.5
    times = rng.exponential(np.exp(-signal))
    outcomes = {
        "two": pd.Series(signal > rng.logistic(size=n_samples)),
        "several": pd.Series((strength * X[:, :3] + rng.gumbel(size=(n_samples, 3))).argmax(axis=1)),
        "survival": pd.DataFrame({"event": times < 1.5, "time": np.minimum(times, 1.5)}),
        "continuous": pd.Series(signal + rng.normal(size=n_samples)),
    }
    return X, outcomes[kind], signal


def scores(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@pytest.mark.parametrize("cap", [None, 5])
def test_a_folds_outcomes_do_not_reach_its_own_scores(cap, monkeypatch):
    X, y, _ = cohort("continuous", 60, 1500, 1.0)
    folds, seen = stratified_folds(np.arange(60) % 2, None, 5, 0), []
    fit, held = Blend._fit_members, folds[0][1]
    monkeypatch.setattr(Blend, "_fit_members", lambda *given: seen.append(fit(*given)) or seen[-1])
    for outcome in (y.to_numpy(), np.where(np.isin(np.arange(60), held), -y, y)):
        Blend(max_genes=cap)._blend(X, outcome[:, None].__getitem__, folds, None)
    assert_allclose(seen[0][1], seen[6][1], atol=1e-10)
    assert not np.allclose(seen[1][1], seen[7][1], atol=0.01)


@pytest.mark.parametrize("kind", KINDS)
def test_on_noise_the_out_of_fold_scores_say_nothing_unless_patients_are_parted(kind, monkeypatch):
    found, blend = [], estimator.BlendModel._blend

    def watched(self, X, residuals, *rest):
        result = blend(self, X, residuals, *rest)
        found.append(np.corrcoef(result.held_out[:, 0], residuals(np.arange(len(X)))[:, 0])[0, 1])
        return result

    monkeypatch.setattr(estimator.BlendModel, "_blend", watched)
    once, twice = np.arange(60), np.arange(60).repeat(2)
    for seed in range(5):
        X, y, _ = cohort(kind, 60, 1200, 0.0, seed)
        for rows, groups in [(once, None), (twice, twice), (twice, None)]:
            KINDS[kind](n_folds=5).fit(X[rows], y.iloc[rows], groups=groups)
    plain, grouped, parted = np.reshape(found, (5, 3)).mean(axis=0)
    assert max(plain, grouped) < 0.25 < 0.6 < parted  # A mean of five has a standard error of 0.08.


@pytest.mark.parametrize("kind", ["two", "survival", "continuous"])
def test_the_score_is_on_the_scale_of_the_truth(kind):
    slopes = []
    for seed in range(5):
        X, y, signal = cohort(kind, 700, 100, 1.5, seed)
        model = KINDS[kind]().fit(X[:200], y[:200])
        slopes.append(np.polyfit(scores(model, X[200:]), signal[200:], 1)[0])
    assert 0.8 < np.median(slopes) < 1.25


@pytest.mark.parametrize(
    ("kind", "model"), [*KINDS.items(), ("several", RidgeDiscriminant), ("survival", CoxRidge)]
)
@pytest.mark.parametrize("cap", [1, 4])
def test_the_cap_holds_in_every_fold_and_the_formula_gives_the_scores(kind, model, cap, monkeypatch):
    sizes, panels = [], estimator.panels
    monkeypatch.setattr(
        estimator, "panels", lambda *given: (sizes.append(len(p.genes)) or p for p in panels(*given))
    )
    X, y, _ = cohort(kind, 90, 50, 2.0)
    X = pd.DataFrame(5 + X * np.arange(1, 51) ** 0.1).add_prefix("g")
    fitted = model(max_genes=cap).fit(X, y)
    formula, genes = fitted.signature(), fitted.selected_features_
    assert sizes == [cap] * 11
    assert 1 <= len(genes) <= cap
    by_hand = X[genes] @ formula.loc[genes] + formula.loc["(intercept)"]
    assert_allclose(scores(fitted, X[genes]), by_hand.squeeze(), atol=1e-10)


def test_copies_of_each_patient_add_no_evidence():
    X, y, _ = cohort("continuous", 60, 300, 1.0)
    rows, folds = np.arange(60).repeat(3), stratified_folds(np.arange(60) % 2, None, 5, 0)
    tripled = [tuple(np.flatnonzero(np.isin(rows, side)) for side in fold) for fold in folds]
    once, thrice = Blend(), Blend()
    once._methods = thrice._methods = Blend._methods[1:]  # Ridge's unit is a mean over samples.
    expected = once._blend(X, y.to_numpy()[:, None].__getitem__, folds, None)
    found = thrice._blend(X[rows], y.to_numpy()[rows, None].__getitem__, tripled, rows)
    assert_allclose(found.coef, expected.coef, atol=1e-8)


def test_a_gene_that_only_brings_on_the_competing_event_lowers_the_risk():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 20))
    own, other = rng.exponential(np.exp(-X[:, 0])), rng.exponential(np.exp(-2 * X[:, 1]))
    y = pd.DataFrame({"event": own < other, "time": np.minimum(own, other)})
    censored, competing = CoxBlend().fit(X, y), CoxBlend().fit(X, y.assign(competing=own >= other))
    assert abs(censored.coef_[1]) < 0.2
    assert competing.coef_[1] < -0.5
    assert competing.predict_risk(X, 2.0).mean() == pytest.approx((y.event & (y.time <= 2)).mean(), abs=0.03)
