import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from cohortsplit import ExpressionTransformer, InputError, nested_cv
from cohortsplit.classifiers import ShrunkenCentroids
from cohortsplit.evaluation.clinical import clinical_baseline
from cohortsplit.evaluation.final_models import fit_model, train_models
from cohortsplit.evaluation.permutation import permutation_test
from cohortsplit.evaluation.recipe import Recipe, outer_counts
from cohortsplit.outcomes.binary.kind import Binary
from tests.support import simulate


def test_training_gives_nested_cvs_figures_and_the_model_of_all_samples():
    X, y = simulate(40, 50)
    trained = train_models(Recipe().work(X, y, ["ccp", "nsc"]), n_repeats=2, rng=4)
    alone = ShrunkenCentroids(random_state=4).fit(X, y).predict_proba(X)

    for name, result in trained.items():
        assert result.cv.to_dict() == nested_cv(X, y, classifier=name, n_repeats=2, rng=4).to_dict()
    np.testing.assert_array_equal(trained["nsc"].model.predict_proba(X), alone)
    np.testing.assert_array_equal(
        fit_model(Recipe().work(X, y, "nsc"), "nsc", rng=4).model.predict_proba(X), alone
    )


def test_neither_the_workers_nor_the_other_classifiers_change_a_result():
    X, y = simulate(40, 50)
    alone = train_models(Recipe().work(X, y, "nsc"), n_repeats=1)["nsc"]
    together = train_models(Recipe().work(X, y, ["ccp", "nsc"]), n_repeats=1, n_jobs=2)["nsc"]

    assert alone.cv.to_dict() == together.cv.to_dict()
    np.testing.assert_array_equal(alone.model.predict_proba(X), together.model.predict_proba(X))


def test_the_paper_protocol_has_the_papers_folds_and_repeats():
    paper = {"nsc": (5, 10), "svm": (2, 20), "forest": (5, 100), "gp": (10, 10), "pathifier": (5, 100)}
    trained = train_models(Recipe(protocol="paper").work(*simulate(20, 20), "nsc"), protocol="paper")["nsc"]

    assert {name: outer_counts(name, "paper", None, None) for name in paper} == paper
    assert outer_counts("svm", "paper", None, 1) == (2, 1)
    assert outer_counts("svm", "default", None, None) == (5, 3)
    assert (trained.cv.fold_auc.shape, trained.model[-1].n_inner_folds) == ((10, 5), 50)


def test_patients_reach_the_classifier_in_every_fold_and_in_the_final_fit(monkeypatch):
    (X, y), seen, fit = simulate(40, 20), [], ShrunkenCentroids.fit

    def recording(self, X, y, groups=None):
        seen.append(np.unique(groups, return_counts=True)[1].tolist())
        return fit(self, X, y, groups)

    monkeypatch.setattr(ShrunkenCentroids, "fit", recording)
    train_models(Recipe().work(X, y.sort_values().to_numpy(), "nsc", groups=np.arange(40) // 2), n_repeats=1)

    assert seen == [[2] * 20] + [[2] * 16] * 5


def test_gaps_are_refused_or_else_filled_from_each_folds_own_training_samples(monkeypatch):
    (X, y), sizes, fit_transform = simulate(40, 20), [], ExpressionTransformer.fit_transform
    X.loc["S0007", "g0003"] = np.nan
    with pytest.raises(InputError, match=r"(?s)^(?!.*fold)(?=.*g0003)(?=.*S0007)"):
        train_models(Recipe().work(X, y, "ccp"))

    def recording(self, X, y=None):
        sizes.append(len(X))
        return fit_transform(self, X)

    monkeypatch.setattr(ExpressionTransformer, "fit_transform", recording)
    train_models(Recipe(ExpressionTransformer(impute=True)).work(X, y, "ccp"), n_repeats=1)

    assert sizes[-5:] == [32] * 5


@pytest.mark.slow
def test_perfect_signal_in_twenty_patients_gives_a_small_p_value():
    X, y = (np.repeat(data.to_numpy(), 2, axis=0) for data in simulate(20, 20, effect=5))
    result = permutation_test(
        Recipe().work(X, y, "nsc", groups=np.arange(40) // 2), n_permutations=99, n_folds=3
    )

    assert (result.observed, result.permuted) == (1, "between_patients")
    assert result.p_value == (np.sum(result.null == 1) + 1) / 100 < 0.05
    assert result.null.mean() == pytest.approx(0.5, abs=0.12)


def test_the_p_value_allows_for_picking_the_best_classifier_on_any_number_of_workers():
    X, y = simulate(24, 20, effect=0)
    both, ccp, nsc = (
        permutation_test(Recipe().work(X, y, names), n_permutations=5, n_folds=2, n_jobs=n_jobs)
        for names, n_jobs in [(["ccp", "nsc"], 2), ("ccp", 1), ("nsc", 1)]
    )

    np.testing.assert_array_equal(both.null, np.maximum(ccp.null, nsc.null))
    assert both.p_value == (np.sum(both.null >= max(ccp.observed, nsc.observed) - 1e-12) + 1) / 6
    assert [one.p_value for one in both.classifiers.values()] == [ccp.p_value, nsc.p_value]
    assert [warning.code for warning in both.warnings] == ["few_permutations"]


def test_ties_count_against_the_classifier():
    assert (
        permutation_test(Recipe().work(np.ones((12, 3)), np.arange(12) % 2, "ccp"), n_permutations=3).p_value
        == 1
    )


def test_whole_patients_trade_labels_and_patients_of_both_classes_shuffle_their_own():
    patients, y = np.array([0, 1, 2, 3, 0, 1, 2, 3, 3]), np.array([1, 0, 0, 1, 1, 0, 1, 0, 0])
    rng = np.random.default_rng(0)
    drawn = {tuple(Binary.of(y).permuted(patients, rng).codes) for _ in range(200)}

    assert len(drawn) == 2 * 2 * 3
    assert {tuple(np.bincount(patients, labels)) for labels in drawn} == {(2, 0, 1, 1), (0, 2, 1, 1)}


def test_the_clinical_baseline_is_logistic_regression_on_the_training_scale():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    sheet = pd.DataFrame({"er": rng.choice(["+", "-", None], 60), "age": rng.normal(50 + 8 * y, 10)})
    sheet.loc[[3, 50], "age"] = np.nan
    age = sheet["age"][:40]
    z = (sheet["age"] - age.median()) / age.std()
    design = np.column_stack([pd.get_dummies(sheet["er"].fillna("?")), z.fillna(0), z.isna()])
    expected = LogisticRegression(tol=1e-8).fit(design[:40], y[:40]).predict_proba(design[40:])
    model = clinical_baseline(sheet[:40]).fit(sheet[:40], y[:40])

    np.testing.assert_allclose(model.predict_proba(sheet[40:]), expected, atol=1e-6)


def test_a_level_that_training_lacks_scores_between_the_known_ones():
    sheet, y = pd.DataFrame({"stage": ["I", "II"] * 10}), np.arange(20) % 2
    model = clinical_baseline(sheet)
    first, new, second = model.fit(sheet, y).predict_proba(pd.DataFrame({"stage": ["I", "IV", "II"]}))[:, 1]

    assert first < new < second
    assert nested_cv(sheet, y, classifier=model, groups=np.arange(20)).auc.estimate == 1


def test_a_clinical_measures_unit_does_not_change_the_baseline():
    rng = np.random.default_rng(0)
    size = rng.uniform(5, 50, 80)
    y = size + rng.normal(0, 10, 80) > 28
    millimetres, metres = (
        clinical_baseline(sheet).fit(sheet, y).predict_proba(sheet)[:, 1]
        for sheet in (pd.DataFrame({"size": size / per_unit}) for per_unit in (1, 1000))
    )

    assert np.ptp(millimetres) > 0.5
    np.testing.assert_allclose(metres, millimetres, atol=1e-6)
