import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score, recall_score
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from cohortsplit import CohortWarning, InputError, nested_cv
from cohortsplit.classifiers import CompoundCovariate
from tests.support import simulate


def spy(fits):
    """A classifier that records the samples and patients of each fit, and fails on request."""

    class Spy(ClassifierMixin, BaseEstimator):
        def __init__(self, fail_at=None):
            self.fail_at = fail_at

        def fit(self, X, y, groups=None):
            fits.append((X.index, groups))
            if len(fits) == self.fail_at:
                raise ArithmeticError("It diverged.")
            self.classes_ = np.unique(y)
            return self

        def predict(self, X):
            return self.classes_[(X.iloc[:, 0] > 0).to_numpy(int)]

    return Spy


def test_figures_are_scikit_learns_on_the_same_folds():
    (X, y), fits = simulate(53, 30, share=0.4), []
    nested_cv(X, y, classifier=spy(fits)(), rng=3)
    folds = [(X.index.get_indexer(ids), np.flatnonzero(~X.index.isin(ids))) for ids, _ in fits]
    model = make_pipeline(SelectKBest(k=3), LogisticRegression())
    result = nested_cv(X, y, classifier=model, rng=3)
    aucs = cross_val_score(model, X, y, cv=folds, scoring="roc_auc")
    called = cross_val_predict(model, X, y, cv=folds)

    np.testing.assert_allclose(result.fold_auc, [aucs])
    assert result.to_frame()["estimate"].to_dict() == pytest.approx(
        {
            "auc": aucs.mean(),
            "sensitivity": recall_score(y, called),
            "specificity": recall_score(y, called, pos_label=0),
            "accuracy": (called == y).mean(),
            "ppv": precision_score(y, called),
            "npv": precision_score(y, called, pos_label=0),
        }
    )
    chosen = np.mean([SelectKBest(k=3).fit(X.iloc[rows], y.iloc[rows]).get_support() for rows, _ in folds], 0)
    assert result.selection_frequency == dict(zip(X.columns[chosen > 0], chosen[chosen > 0], strict=True))


def test_the_top_genes_of_noise_predict_nothing_because_each_fold_selects_its_own():
    honest, leaked = [], []
    for seed in range(10):
        X, y = simulate(40, 2000, effect=0, seed=seed)
        X = X.to_numpy()
        honest.append(nested_cv(X, y, classifier=make_pipeline(SelectKBest(k=20), GaussianNB())).auc.estimate)
        leaked.append(
            nested_cv(SelectKBest(k=20).fit_transform(X, y), y, classifier=GaussianNB()).auc.estimate
        )

    assert np.mean(honest) == pytest.approx(0.5, abs=0.12)  # Three standard errors.
    assert np.mean(leaked) > 0.9


def test_signal_is_found_and_is_gone_once_the_labels_are_shuffled():
    (X, y), rng = simulate(effect=1.5), np.random.default_rng(0)
    shuffled = [nested_cv(X, rng.permutation(y), classifier="ccp").auc.estimate for _ in range(10)]

    assert nested_cv(X, y, classifier="ccp").auc.low > 0.75
    assert np.mean(shuffled) == pytest.approx(0.5, abs=0.1)


def test_a_model_that_knows_only_the_prevalence_has_an_auc_of_one_half():
    result = nested_cv(*simulate(23, 20, share=0.3), classifier=DummyClassifier(), n_repeats=2)

    assert result.auc.estimate == 0.5
    assert result.to_dict()["ppv"] == {"estimate": None, "low": None, "high": None}


def test_each_repeat_holds_out_every_sample_once_with_patients_whole():
    (X, y), fits = simulate(40, 20), []
    patients = (np.arange(40) // 3).astype(str)
    nested_cv(X, y, classifier=spy(fits)(), groups=patients, n_folds=4, n_repeats=2)
    trained = np.array([X.index.isin(ids) for ids, _ in fits])

    assert (trained.reshape(2, 4, 40).sum(axis=1) == 3).all()
    assert {tuple(row) for row in trained[:4]} != {tuple(row) for row in trained[4:]}
    for rows, (_, given) in zip(trained, fits, strict=True):
        assert not set(patients[rows]) & set(patients[~rows])
        assert (np.equal.outer(given, given) == (patients[rows, None] == patients[rows])).all()


def test_twin_samples_leak_only_without_groups_and_an_estimator_that_ignores_them_warns():
    X, y = (np.repeat(data.to_numpy(), 2, axis=0) for data in simulate(60, 20, effect=0))
    nearest = KNeighborsClassifier(1)
    with pytest.warns(CohortWarning) as caught:
        grouped = nested_cv(X, y, classifier=nearest, groups=np.arange(120) // 2)

    assert nested_cv(X, y, classifier=nearest).auc.estimate > 0.8
    assert grouped.auc.low < 0.5 < grouped.auc.high
    assert [str(warning.message) for warning in caught] == [
        "KNeighborsClassifier's fit takes no groups. The outer folds keep patients whole, but any tuning "
        "inside it may put one patient's samples on both sides."
    ]


def test_repeats_and_copies_add_no_patients_and_so_do_not_narrow_the_intervals():
    X, y = simulate(30, 20, effect=9)
    classifier = CompoundCovariate(alpha=0.001)
    once = nested_cv(X, y, classifier=classifier).to_frame()
    copies = (np.repeat(data.to_numpy(), 2, axis=0) for data in (X, y))
    more = nested_cv(*copies, classifier=classifier, groups=np.arange(60) // 2, n_repeats=3).to_frame()

    assert (once["estimate"] == 1).all() and (once["low"] < 0.8).all()
    np.testing.assert_allclose(more, once)


def test_one_seed_gives_one_result_for_any_number_of_workers():
    X, y = simulate(40, 30)
    one, two, other = (
        nested_cv(X, y, classifier=ExtraTreesClassifier(3), rng=rng, n_jobs=n_jobs).to_dict()
        for rng, n_jobs in [(0, 1), (0, 2), (1, 1)]
    )

    assert one == two != other


def test_three_cases_lower_the_folds_with_a_warning():
    X, y = simulate(12, 30, share=0.25, effect=3)
    result = nested_cv(X, y, classifier="svm")

    assert (result.n_folds, result.fold_auc.shape) == (3, (1, 3))
    assert [warning.message for warning in result.warnings] == [
        "The smaller class has 3 samples, so cross-validation used 3 folds, not 5: each fold must hold out "
        "both classes."
    ]


def test_nu_is_feasible_in_every_fold_of_two_cases_and_eight_controls():
    result = nested_cv(*simulate(10, 30, share=0.2, effect=5), classifier="svm")

    assert result.fold_auc.tolist() == [[1, 1]]


def test_a_constant_gene_is_never_chosen_and_a_perfect_separator_always():
    X, y = simulate(30, 20, effect=0)
    result = nested_cv(X.assign(flat=1.0, perfect=y), y, classifier="ccp")

    assert (result.auc.estimate, result.selection_frequency["perfect"]) == (1, 1)
    assert "flat" not in result.selection_frequency


def test_a_fold_that_fails_is_an_error_that_names_it():
    with pytest.raises(ArithmeticError) as error:
        nested_cv(*simulate(), classifier=spy([])(fail_at=8), n_repeats=2)

    assert str(error.value) == "Spy failed in fold 3 of 5, repeat 2.\nIt diverged."


def test_a_missing_value_is_refused_with_its_location():
    X, y = simulate()
    X.loc["S0007", "g0003"] = np.nan

    with pytest.raises(InputError, match=r"(?s)^(?!.*fold)(?=.*g0003)(?=.*S0007)"):
        nested_cv(X, y, classifier="nsc")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_folds": 1}, "The number of folds is 1. Give a whole number from 2 up."),
        ({"n_repeats": 1.5}, "The number of repeats is 1.5. Give a whole number from 1 up."),
    ],
)
def test_bad_counts_are_refused(options, message):
    with pytest.raises(InputError) as error:
        nested_cv(*simulate(), classifier="ccp", **options)

    assert str(error.value) == message
