"""What all seven classifiers promise."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from cohortsplit import classifiers
from cohortsplit.errors import InputError
from cohortsplit.models.catalogue import CLASSIFIERS, make_classifier, resolve_classifier
from cohortsplit.resampling import folds
from tests.support import simulate

CHEAP = {
    "forest": {"n_trees": 25, "n_tuning_trees": 3},
    "combiner": {"n_partitions": 3, "n_inner_repeats": 1},
}

every_classifier = pytest.mark.parametrize("name", CLASSIFIERS)


def sets_of(genes, size=10):
    return {f"set{start // size}": list(genes[start : start + size]) for start in range(0, len(genes), size)}


def cheap(name, genes):
    model = make_classifier(name, gene_sets=sets_of(genes))
    return model.set_params(**{model._folds_parameter: 2}, **CHEAP.get(name, {}))


def fit(name, X, y, groups=None):
    return cheap(name, X.columns).fit(X, y, groups)


@pytest.fixture(scope="module", params=CLASSIFIERS)
def fitted(request):
    X, y = simulate(160, 40, effect=1.2)
    return fit(request.param, X[:60], y[:60]), X[60:], y[60:]


@parametrize_with_checks([cheap(name, range(10)) for name in CLASSIFIERS])
def test_scikit_learn_check_passes(estimator, check):
    check(estimator)


def test_catalogue_lists_the_public_classifiers_in_order():
    assert list(CLASSIFIERS) == [
        "blend",
        "ccp",
        "nsc",
        "svm",
        "forest",
        "gp",
        "combiner",
        "pathifier",
        "enet",
        "ridge",
        "pairs",
    ]
    assert sorted(entry.estimator.__name__ for entry in CLASSIFIERS.values()) == sorted(classifiers.__all__)


def test_paper_protocol_sets_the_inner_folds():
    assert make_classifier("nsc", protocol="paper", seed=3).get_params() == {
        "max_genes": None,
        "n_inner_folds": 50,
        "random_state": 3,
        "threshold": None,
    }


def test_signal_is_learned(fitted):
    model, X, y = fitted
    assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.9
    assert model.score(X, y) > 0.8
    assert model.selected_features_[0] in {"set0", *X.columns[:10]}


def test_class_probability_and_score_agree(fitted):
    model, X, _ = fitted
    probability = model.predict_proba(X)[:, 1]
    assert np.array_equal(model.predict(X), probability > 0.5)
    assert (np.diff(probability[np.argsort(model.decision_function(X))]) >= 0).all()


def test_a_sample_scores_the_same_to_the_bit_in_any_batch_and_gene_order(fitted):
    model, X, _ = fitted
    alone = np.vstack([model.predict_proba(X.iloc[[row], ::-1]) for row in range(15)])
    assert np.array_equal(alone, model.predict_proba(X)[:15])
    assert np.array_equal(alone, model.predict_proba(np.asfortranarray(X))[:15])


def test_only_the_support_is_needed(fitted):
    model, X, _ = fitted
    assert (np.diff(model.support_) > 0).all()
    needed = X.iloc[:, model.support_].assign(site="Lund")
    assert np.array_equal(model.predict_proba(needed), model.predict_proba(X))


def test_an_absent_gene_is_refused_by_name(fitted):
    model, X, _ = fitted
    gene = X.columns[model.support_[0]]
    with pytest.raises(InputError) as error:
        model.predict(X.drop(columns=gene))
    assert str(error.value) == (
        f"The new data lack 1 of the {len(model.support_)} genes that the model needs: {gene}.\n"
        "Add them, or train a model on the genes that both data sets have."
    )


@every_classifier
def test_order_of_the_training_genes_changes_nothing(name):
    X, y = simulate(80, 30, effect=0.7)
    model = cheap(name, X.columns)
    if name == "enet":
        pytest.skip("coordinate descent agrees only to its tolerance, as the next test shows")
    first, second = (
        model.fit(data[:40], y[:40]).predict_proba(X) for data in (X, X.sample(30, axis=1, random_state=0))
    )
    assert_allclose(first, second, atol=1e-9, rtol=0)


def test_order_of_the_genes_leaves_the_elastic_net_within_its_tolerance():
    X, y = simulate(80, 30, effect=0.7)
    model = cheap("enet", X.columns).set_params(penalty=0.03)
    first, second = (model.fit(data[:40], y[:40]).predict_proba(X) for data in (X, X.iloc[:, ::-1]))
    assert_allclose(first, second, atol=1e-3, rtol=0)


@every_classifier
@pytest.mark.parametrize("kind", ["uint16", "int64", "float32"])
def test_number_type_changes_nothing(name, kind):
    X, y = simulate(30, 20)
    X = (X * 1000 + 9000).round()
    assert np.array_equal(
        fit(name, X.astype(kind), y).predict_proba(X.astype(kind)), fit(name, X, y).predict_proba(X)
    )


@pytest.mark.parametrize("name", [name for name in CLASSIFIERS if name != "pairs"])  # All these genes rise.
@pytest.mark.parametrize("n_genes", [1, 3])
def test_fewer_genes_than_a_panel_suffice(name, n_genes):
    X, y = simulate(140, n_genes, effect=2.5)
    assert roc_auc_score(y[40:], fit(name, X[:40], y[:40]).decision_function(X[40:])) > 0.9


def test_a_missing_value_in_a_new_sample_is_refused_with_its_place(fitted):
    model, X, _ = fitted
    if model._takes_gaps:
        pytest.skip("A rule with a gap abstains.")
    X, gene = X.copy(), X.columns[model.support_[0]]
    X.loc["S0077", gene] = np.nan
    with pytest.raises(InputError) as error:
        model.predict(X)
    assert str(error.value) == (
        f"The expression matrix has 1 missing value (NaN): {gene} in S0077.\nRemove those genes or samples, "
        "or fill the gaps with training medians: --impute, or ExpressionTransformer(impute=True) in Python."
    )


@every_classifier
def test_label_spelling_and_memory_layout_change_nothing(name):
    X, y = simulate(30, 20)
    by_column = pd.DataFrame(np.asfortranarray(X), X.index, X.columns, copy=False)
    first, second = fit(name, X, y), fit(name, by_column, y.map({0: "no", 1: "yes"})[::-1])
    assert np.array_equal(first.predict_proba(X), second.predict_proba(X))
    assert np.array_equal(second.predict(X) == "yes", first.predict(X))


@every_classifier
@pytest.mark.parametrize(("n_samples", "n_cases"), [(10, 2), (10, 5), (9, 1), (3, 1), (2, 1)])
def test_tiny_training_sets_give_probabilities(name, n_samples, n_cases):
    X, y = simulate(n_samples, 20, share=n_cases / n_samples, effect=4)
    probability = fit(name, X, y).predict_proba(X)[:, 1]
    assert ((probability > 0) & (probability < 1)).all()
    assert roc_auc_score(y, probability) > 0.9


@every_classifier
def test_constant_gene_is_dropped_and_perfect_separator_kept(name):
    X, y = simulate(40, 20, effect=0)
    # A principal curve follows variance, not labels, so its separator must stand out from the noise.
    X["g0000"], X["g0001"] = 0.1, 0.1 + (3.0 if name == "pathifier" else 0.7) * y
    if name == "pairs":  # Its separator must cross another gene.
        X["g0001"] = 6.0 * y - 3
    model = fit(name, X, y)
    assert 0 not in model.support_
    assert 1 in model.support_
    assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.95


@every_classifier
def test_constant_matrix_gives_everyone_one_probability(name):
    X, y = simulate(24, 20)
    model = fit(name, X * 0 + 0.1, y)
    probability = model.predict_proba(X)[:, 1]
    assert len(model.support_) == 0
    assert np.ptp(probability) == 0
    assert probability[0] == pytest.approx(0.5, abs=0.1)


@every_classifier
def test_genes_that_are_zero_in_all_but_one_sample_do_no_harm(name):
    _, y = simulate(24, 24)
    X = pd.DataFrame(np.eye(24) * 0.3, y.index).add_prefix("g")
    assert np.isfinite(fit(name, X, y).predict_proba(X)).all()


@every_classifier
def test_a_gene_is_kept_when_none_passes(name):
    X, y = simulate(40, 20, effect=0)
    X = X - X.groupby(y).transform("mean") * 0.99
    assert (len(fit(name, X, y).support_) >= 1) == (name != "enet")  # Its answer may well be no gene.


@every_classifier
def test_class_and_probability_agree_on_noise_with_unequal_classes(name):
    X, y = simulate(240, 60, effect=0, share=0.3)
    model = fit(name, X[:40], y[:40])
    probability, score = model.predict_proba(X)[:, 1], model.decision_function(X)
    assert np.array_equal(model.predict(X), probability > 0.5)
    assert (np.diff(probability[np.argsort(score)]) >= 0).all()
    assert roc_auc_score(y, probability) == pytest.approx(roc_auc_score(y, score))


@pytest.mark.parametrize(
    "model",
    [classifiers.ReliefSVM(20, alpha=1, n_inner_folds=2), classifiers.GaussianProcess(20, length_scale=5)],
)
def test_top_twenty_of_two_thousand_noise_genes_cross_validate_at_chance(model):
    areas = []
    for seed in range(10):
        X, y = (data.to_numpy() for data in simulate(40, 2000, effect=0, seed=seed))
        areas += list(cross_val_score(model, X, y, cv=4, scoring="roc_auc"))
    # Choosing the genes before the folds gives about 1. The mean of ten cohorts has an sd near 0.04.
    assert np.mean(areas) == pytest.approx(0.5, abs=0.12)


@every_classifier
def test_inner_folds_keep_patients_whole(name, monkeypatch):
    X, y = simulate(20, 20)
    X, y, patients = X.iloc[np.arange(40) // 2], y.iloc[np.arange(40) // 2], np.arange(40) // 2
    original, seen = folds._stratum_counts, []

    def spy(y, groups):
        seen.append(groups is not None and set(np.unique(groups, return_counts=True)[1]) == {2})
        return original(y, groups)

    monkeypatch.setattr(folds, "_stratum_counts", spy)
    fit(name, X, y, patients)
    assert seen
    assert all(seen)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: classifiers.CompoundCovariate(5),
            "CompoundCovariate's alpha is 5. Give a number above 0 and at most 1, or None to tune it.",
        ),
        (
            lambda: classifiers.ShrunkenCentroids(-1),
            "ShrunkenCentroids's threshold is -1. Give a number from 0 up, or None to tune it.",
        ),
        (
            lambda: classifiers.RandomForest(n_inner_folds=1),
            "RandomForest's n_inner_folds is 1. Give a whole number from 2 up.",
        ),
        (
            lambda: classifiers.GaussianProcess(random_state=-1),
            "GaussianProcess's random_state is -1. Give a whole number from 0 up, a Generator or None.",
        ),
        (
            lambda: make_classifier("knn"),
            "There is no classifier 'knn'. Choose from blend, ccp, nsc, svm, forest, gp, combiner, "
            "pathifier, enet, ridge, pairs.",
        ),
        (
            lambda: make_classifier("ccp", protocol="quick"),
            "There is no protocol 'quick'. Choose from default, paper.",
        ),
        (
            lambda: resolve_classifier("combiner"),
            "The classifier 'combiner' works on pathways, and none were given.\n"
            "Pass --gene-sets FILE.gmt, or Combiner(gene_sets=...) in Python.",
        ),
        (
            lambda: resolve_classifier(classifiers.ReliefSVM),
            "The classifier is the class ReliefSVM itself. Pass an instance: ReliefSVM().",
        ),
    ],
)
def test_bad_settings_are_refused(make, message):
    with pytest.raises(InputError) as error:
        make().fit(*simulate(20, 5))
    assert str(error.value) == message


@pytest.mark.slow
@every_classifier
@pytest.mark.parametrize("copies", [1, 2])
def test_nested_auc_is_at_chance_on_noise(name, copies):
    areas = []
    for seed in range(8):
        X, y = simulate(80 // copies, 1000, effect=0, seed=seed)
        patients = np.arange(80) // copies
        X, y = X.iloc[patients], y.to_numpy()[patients]
        X = X + np.random.default_rng(100 + seed).normal(scale=0.05, size=X.shape)
        model = make_classifier(name, gene_sets=sets_of(X.columns, 50))
        for train, test in folds.stratified_folds(y, patients, 5, seed):
            scores = clone(model).fit(X.iloc[train], y[train], patients[train]).predict_proba(X.iloc[test])
            areas.append(roc_auc_score(y[test], scores[:, 1]))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.08)
