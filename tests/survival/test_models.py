import json

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import PCA
from sklearn.utils import estimator_checks

from cohortsplit.errors import InputError
from cohortsplit.models.survival.absolute_risk import LEAST_SLOPE, cox_slopes
from cohortsplit.models.survival.base import Training
from cohortsplit.models.survival.cox_regression import CoxRegression
from cohortsplit.models.survival.foreign import ForeignRisk
from cohortsplit.models.survival.score_test import score_tests
from cohortsplit.outcomes.survival.cox import fit_cox
from cohortsplit.outcomes.survival.times import Times, as_times
from cohortsplit.saved_state import check_saved
from cohortsplit.survival import CoxCompoundCovariate, PenalizedCox, SupervisedComponents
from tests.survival.cohorts import cohort

X, Y = cohort()
NEW_X, NEW_Y = cohort(400, seed=1)
SELECTING = [PenalizedCox(random_state=0), CoxCompoundCovariate(), SupervisedComponents()]
MODELS = [*SELECTING, SupervisedComponents(n_components=2, n_folds=3), CoxRegression()]


@pytest.fixture(scope="module", params=MODELS, ids=repr)
def model(request):
    return clone(request.param).fit(X, Y)


@pytest.mark.parametrize("estimator", MODELS, ids=repr)
def test_it_finds_the_signal(estimator):
    model = clone(estimator).fit(X.iloc[:, :8] if isinstance(estimator, CoxRegression) else X, Y)
    assert model.score(NEW_X, NEW_Y) > 0.62
    assert model.selected_features_[0] in ("G0", "G1", "G2", "G3", "G4")
    assert 0.35 < np.mean(model.predict_group(NEW_X) == "high") < 0.65


def test_the_signature_and_the_coefficients_give_the_score(model):
    weight, genes = model.signature()["weight"], model.selected_features_
    assert list(weight.index) == [*genes, "(intercept)"]
    assert model.predict(NEW_X) == pytest.approx(NEW_X[genes] @ weight[genes] + weight["(intercept)"])
    assert model.predict(NEW_X) == pytest.approx(NEW_X @ model.coef_ + model.intercept_)


def test_one_patient_with_only_the_selected_genes_scores_the_same(model):
    alone = NEW_X.iloc[[7]][model.selected_features_[::-1]]
    assert model.predict(alone)[0] == model.predict(NEW_X)[7]
    assert model.predict_risk(alone, 1)[0] == model.predict_risk(NEW_X, 1)[7]


def test_curves_fall_with_time_and_risk_and_end_with_follow_up(model):
    survival = model.predict_survival(NEW_X, [0, 0.5, 1, 2, 99])[np.argsort(model.predict(NEW_X))]
    assert (survival[:, 0] == 1).all() and np.isnan(survival[:, 4]).all()
    assert (np.diff(survival[:, :4]) <= 0).all() and (np.diff(survival[:, :4], axis=0) <= 0).all()
    assert model.predict_risk(NEW_X, 1) == pytest.approx(1 - model.predict_survival(NEW_X, 1)[:, 0])
    with pytest.raises(InputError, match="Cannot predict for the time -1"):
        model.predict_risk(NEW_X, -1)


def test_the_saved_attributes_are_all_that_it_needs(model):
    copy = type(model)(**json.loads(json.dumps(model.get_params())))
    for name in (*model._saved, "n_features_in_", "feature_names_in_"):
        value = getattr(model, name)
        setattr(copy, name, value if isinstance(value, np.ndarray) else json.loads(json.dumps(value)))
    check_saved(copy)
    assert np.array_equal(copy.predict_survival(NEW_X, [1, 2]), model.predict_survival(NEW_X, [1, 2]))
    assert np.array_equal(copy.predict_group(NEW_X), model.predict_group(NEW_X))
    assert copy.signature().equals(model.signature())
    copy.log_hazard_ = copy.log_hazard_[::-1]
    with pytest.raises(InputError, match="damaged: log_hazard_"):
        check_saved(copy)


def test_outcomes_are_matched_by_id_and_their_unit_does_not_matter(model):
    in_months = clone(model).fit(X, Y.assign(time=12 * Y["time"]).iloc[::-1])
    assert np.array_equal(in_months.predict_risk(NEW_X, 12), model.predict_risk(NEW_X, 1))
    plain = clone(model).fit(X.to_numpy(), as_times(Y).structured())
    assert np.array_equal(plain.coef_, model.coef_)


@pytest.mark.parametrize("estimator", MODELS, ids=repr)
def test_scikit_learns_conventions_and_awkward_cohorts(estimator):
    for check in ("no_attributes_set_in_init", "get_params_invariance", "set_params", "estimator_cloneable"):
        getattr(estimator_checks, f"check_{check}")(type(estimator).__name__, clone(estimator))
    genes, y = X.iloc[:30, :8], Y.iloc[:30]
    one_event, no_censoring, all_tied = (
        y.assign(event=np.arange(30) == 3),
        y.assign(event=True),
        y.assign(time=1),
    )
    for values, outcome in (
        (genes, one_event),
        (genes, no_censoring),
        (genes, all_tied),
        (0 * genes + 0.1, y),
    ):
        fitted = clone(estimator).fit(values, outcome)
        check_saved(fitted)
        assert np.isfinite(fitted.predict_risk(values, 1)).all()
    assert np.ptp(fitted.predict(genes)) == 0 and set(fitted.predict_group(genes)) == {"low"}
    with pytest.raises(InputError, match="No training sample had the event"):
        clone(estimator).fit(genes, y.assign(event=False))


@pytest.mark.parametrize("estimator", SELECTING, ids=repr)
def test_max_genes_caps_the_panel(estimator):
    assert len(clone(estimator).fit(NEW_X, NEW_Y).selected_features_) > 2
    assert 0 < len(clone(estimator).set_params(max_genes=2).fit(NEW_X, NEW_Y).selected_features_) <= 2


def test_a_penalty_may_select_nothing_or_only_the_unpenalized():
    empty = PenalizedCox(penalty=9.0, random_state=0).fit(X, Y)
    assert list(empty.signature().index) == ["(intercept)"]
    assert empty.score(NEW_X[[]], NEW_Y) == 0.5
    forced = PenalizedCox(penalty=9.0, unpenalized=["G9", 1], random_state=0).fit(X, Y)
    plain = fit_cox(as_times(Y), X[["G1", "G9"]].to_numpy(), ties="breslow")
    assert forced.coef_[forced.support_] == pytest.approx(plain.coef, abs=1e-3)


def test_the_screened_models_follow_their_definitions():
    z = score_tests(X.to_numpy().copy(), as_times(Y))[0]
    ccp = CoxCompoundCovariate(alpha=0.05).fit(X, Y)
    assert ccp.coef_ / ccp.coef_.max() == pytest.approx(z * (np.abs(z) > 1.96) / z.max())
    for n_samples in (120, 20):  # More samples than genes, and fewer.
        fitted = SupervisedComponents(30).fit(X[:n_samples], Y[:n_samples])
        component = PCA(1).fit_transform(X[:n_samples][fitted.selected_features_])[:, 0]
        assert abs(np.corrcoef(component, fitted.predict(X[:n_samples]))[0, 1]) == pytest.approx(1)


def test_score_tests_of_subsets_match_those_of_their_rows_alone():
    values, times = np.tile(X, 5) + 1e6, Times(Y["event"].to_numpy(), Y["time"].round(1).to_numpy())
    values[:, 299], rows = 0.1, np.arange(0, 120, 3)
    z = score_tests(values, times, [np.arange(120), rows])
    assert z[1] == pytest.approx(score_tests(values[rows] - 1e6, times.take(rows))[0], abs=1e-7)
    assert not z[:, 299].any()


def test_slopes_are_coxs_but_never_fall():
    times, gene = as_times(Y), (X["G0"] / X["G0"].std(ddof=0)).to_numpy()
    slopes = cox_slopes(times, np.column_stack([5 * gene, -gene]))[0]
    assert slopes == pytest.approx(
        [fit_cox(times, gene, ties="breslow", ridge=0.25).coef[0] / 5, LEAST_SLOPE]
    )


@pytest.mark.parametrize("n_censored", [0, 2, 60])
def test_inner_folds_keep_patients_whole_and_all_have_events(n_censored):
    y, groups = Y.assign(event=np.arange(120) >= n_censored), np.arange(120) // 2
    training = Training.of(X, y, groups, 10, np.random.default_rng(0))
    assert len(training.folds) == 10
    for train, held_out in training.folds:
        assert not set(groups[train]) & set(groups[held_out]) and training.times.event[held_out].any()


class Memoriser(BaseEstimator):
    """Perfect on its training samples, and on others as good as the nearest of them."""

    def __init__(self, scale=1.0):
        self.scale = scale

    def fit(self, X, y):
        self.X_, self.risk_ = np.asarray(X), -self.scale * np.asarray(y["time"])
        return self

    def predict(self, X):
        return self.risk_[((np.asarray(X)[:, None] - self.X_) ** 2).sum(axis=2).argmin(axis=1)]


def test_a_foreign_models_risks_come_from_held_out_scores():
    noise, y = cohort(200, 10, effect=0)
    wrapped = ForeignRisk(Memoriser()).fit(noise, y.iloc[::-1])
    assert np.array_equal(wrapped.predict(noise), -y["time"])
    assert wrapped.predict_risk(noise, 1).std() < 0.08
    rescaled = ForeignRisk(Memoriser(1e6)).fit(noise, as_times(y).structured())
    assert rescaled.predict_risk(noise, 1) == pytest.approx(wrapped.predict_risk(noise, 1))


def test_a_foreign_model_without_finite_scores_is_refused():
    with pytest.raises(InputError, match="Memoriser predicted no finite score for P0, P1"):
        ForeignRisk(Memoriser(np.nan)).fit(X, Y)
