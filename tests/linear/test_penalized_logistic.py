"""The classifier on the elastic-net solver."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.utils.estimator_checks import parametrize_with_checks

from cohortsplit.errors import CohortWarning, InputError
from cohortsplit.models.classification.penalized_logistic import PenalizedLogistic
from cohortsplit.models.linear import Multinomial, elastic_net
from cohortsplit.saved_state import check_saved

either = pytest.mark.parametrize("sizes", [(40, 20), (40, 20, 10)], ids=["two", "several"])


def cohort(sizes, effect=2.0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(0).normal(size=(len(y), 40))
    X[np.arange(len(y)), y] += effect
    return pd.DataFrame(X * np.linspace(0.5, 4, 40) + 7).add_prefix("g"), y


def reloaded(model, **changes):
    fitted = {name: getattr(model, name) for name in (*model._saved, "classes_", "n_features_in_")}
    arrays = {name: value for name, value in fitted.items() if isinstance(value, np.ndarray)}
    np.savez(file := io.BytesIO(), **arrays)
    plain = [model.get_params(), {name: fitted[name] for name in fitted.keys() - arrays}]
    parameters, fitted = json.loads(json.dumps(plain, allow_nan=False))
    copy = PenalizedLogistic(**parameters)
    with np.load(io.BytesIO(file.getvalue()), allow_pickle=False) as stored:
        vars(copy).update(fitted | dict(stored) | changes, feature_names_in_=model.feature_names_in_)
    check_saved(copy)
    return copy


@parametrize_with_checks([PenalizedLogistic(n_folds=2)])
def test_scikit_learn_check_passes(estimator, check):
    check(estimator)


@either
def test_coefficients_and_signature_give_the_probabilities(sizes):
    X, y = cohort(sizes)
    model = PenalizedLogistic(random_state=0).fit(X, y)

    scores = X.to_numpy() @ model.coef_.T + model.intercept_
    expected = softmax(scores, axis=1) if len(sizes) > 2 else expit(scores * [-1, 1])
    terms = model.signature()
    assert model.predict_proba(X) == pytest.approx(expected, abs=1e-8)
    assert X.assign(**{"(intercept)": 1})[terms.index].dot(terms).to_numpy() == pytest.approx(scores)
    assert np.array_equal(model.predict(X), expected.argmax(axis=1))
    assert model.selected_features_[0] in {"g0", "g1", "g2"}


@either
@pytest.mark.parametrize("penalty", [0.1, 10])
def test_a_saved_model_scores_one_patient_from_its_genes_alone(sizes, penalty):
    X, y = cohort(sizes)
    model = PenalizedLogistic(penalty).fit(X, y)
    copy = reloaded(model)

    alone = [copy.predict_proba(X.loc[[row], model.selected_features_ or ["g9"]]) for row in range(5)]
    assert np.array_equal(np.vstack(alone), model.predict_proba(X)[:5])
    assert np.array_equal(copy.coef_, model.coef_)
    assert bool(model.selected_features_) == (penalty < 10)
    with pytest.raises(InputError, match="intercept_ has the wrong shape"):
        reloaded(model, intercept_=np.zeros(2))


def test_a_given_penalty_keeps_the_training_priors_and_a_tuned_one_makes_them_equal():
    X, y = cohort((40, 20, 10))
    tuned = PenalizedLogistic(random_state=0).fit(X, y)
    given = PenalizedLogistic(tuned.tuning_["penalty"]).fit(X, y)

    net = elastic_net(X, Multinomial(y), l1_ratio=0.5, penalty=given.penalty)
    plain = softmax(X.to_numpy() @ net.coef + net.intercept, axis=1)
    assert given.predict_proba(X) == pytest.approx(plain, abs=1e-8)
    assert tuned.predict_proba(X) == pytest.approx(softmax(np.log(plain / [40, 20, 10]), axis=1), abs=1e-4)
    assert (given.tuning_["priors"], tuned.tuning_["priors"]) == ("training", "equal")


@either
def test_with_no_gene_the_probabilities_are_the_priors(sizes):
    X, y = cohort(sizes)

    assert PenalizedLogistic(10).fit(X, y).predict_proba(X)[0] == pytest.approx(np.bincount(y) / len(y), 1e-5)
    assert PenalizedLogistic(10, priors="equal").fit(X, y).predict_proba(X) == pytest.approx(
        1 / len(sizes), 1e-5
    )


def test_patients_stay_whole_so_copies_do_not_lower_the_penalty():
    X, y = cohort((20, 20), effect=0)
    patients = np.repeat(np.arange(40), 4)
    X, y = X.to_numpy()[patients], y[patients]

    whole = PenalizedLogistic(random_state=0).fit(X, y, patients)
    leaking = PenalizedLogistic(random_state=0).fit(X, y)

    assert whole.tuning_["penalty"] > 20 * leaking.tuning_["penalty"]


@either
def test_unpenalized_columns_are_named_and_stand_outside_the_cap(sizes):
    X, y = cohort(sizes)
    model = PenalizedLogistic(max_genes=2, unpenalized=["g30", 31], random_state=0).fit(X, y)

    assert {"g30", "g31"} < set(model.selected_features_)
    assert len(model.selected_features_) == 4


def test_separated_classes_with_no_penalty_are_warned_of():
    X, y = cohort((15, 15))
    with pytest.warns(CohortWarning, match="did not converge at a penalty of 0,"):
        model = PenalizedLogistic(0).fit(X, y)

    assert model.tuning_["converged"] is False
    assert model.score(X, y) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "2se"}, "PenalizedLogistic's rule is '2se'. Give 'min' or '1se'."),
        ({"priors": None}, "PenalizedLogistic's priors is None. Give 'auto', 'training' or 'equal'."),
        ({"unpenalized": "age"}, "unpenalized names age, which X lacks.\nGive columns' names or positions."),
        ({"unpenalized": [40]}, "unpenalized is [40]. Give column numbers from 0 to 39."),
        ({"penalty": np.inf}, "penalty is inf. Give a finite number from 0 up, or None to tune it."),
        (
            {"l1_ratio": 0, "max_genes": 5},
            "An l1_ratio of 0 keeps every gene, so it cannot keep to 5.\nRaise l1_ratio, or lift the cap.",
        ),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError) as refusal:
        PenalizedLogistic(**options).fit(*cohort((10, 10)))

    assert str(refusal.value) == message
