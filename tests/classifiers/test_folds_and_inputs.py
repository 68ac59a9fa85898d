import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

from cohortsplit.classifiers import CompoundCovariate, ShrunkenCentroids
from cohortsplit.data.expression import as_expression
from cohortsplit.errors import InputError
from cohortsplit.models.classification.base import check_labels
from cohortsplit.preprocess.transformer import ExpressionTransformer
from cohortsplit.resampling.estimators import accepts_groups, fit_with_groups, positive_scores
from cohortsplit.resampling.folds import most_folds, stratified_folds
from tests.support import simulate

X = pd.DataFrame({"ESR1": [1.0, 2, 3, 4], "PGR": [2.0, 1, 4, 3]}, index=["a", "b", "c", "d"])
Y = pd.Series([0, 0, 1, 1], X.index)


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 11)), min_size=4, max_size=40), st.integers(2, 7))
def test_folds_keep_patients_whole_and_both_classes_wherever_possible(samples, n_folds):
    y, patients = np.array(samples).T
    assume(most_folds(y, patients) >= 2)
    folds = stratified_folds(y, patients, n_folds, 0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(y)))
    for train, test in folds:
        assert len(train) + len(test) == len(y)
        assert not set(patients[train]) & set(patients[test])
        assert set(y[train]) == {0, 1}
        assert len(set(y[test])) >= (2 if n_folds <= most_folds(y, patients) else 1)


def test_folds_are_even_and_follow_the_seed():
    y = (np.arange(53) < 17).astype(int)
    folds = stratified_folds(y, None, 5, 0)
    assert {len(test) for _, test in folds} == {10, 11}
    assert {y[test].sum() for _, test in folds} == {3, 4}
    assert np.array_equal(folds[0][1], stratified_folds(y, np.arange(53)[::-1], 5, 0)[0][1])
    assert not np.array_equal(folds[0][1], stratified_folds(y, None, 5, 1)[0][1])


def test_a_class_of_one_patient_cannot_be_cross_validated():
    with pytest.raises(InputError) as error:
        stratified_folds([1, 1, 0, 0], ["p", "p", "q", "r"], 2, 0)
    assert str(error.value) == (
        "The smaller class has 1 patient, and cross-validation needs at least 2.\n"
        "Add patients of that class, or train on more of the cohort."
    )


def test_groups_reach_the_last_step_of_a_pipeline():
    X, y = simulate(20, 200, effect=0)
    X, y, patients = X.iloc[np.arange(40) // 2], y.iloc[np.arange(40) // 2], np.arange(40) // 2
    pipeline = fit_with_groups(make_pipeline(ExpressionTransformer(), ShrunkenCentroids()), X, y, patients)
    assert pipeline[-1].tuning_ == ShrunkenCentroids().fit(X, y, patients).tuning_
    assert pipeline[-1].tuning_ != ShrunkenCentroids().fit(X, y).tuning_


def test_a_search_accepts_groups_only_with_a_splitter_that_heeds_them():
    search = GridSearchCV(LogisticRegression(), {"fit_intercept": [True]}, cv=GroupKFold(2))
    assert fit_with_groups(search, X, Y, [0, 1, 0, 1]).n_splits_ == 2
    assert not accepts_groups(search.set_params(cv=2))
    assert not accepts_groups(LogisticRegression())


def test_scores_are_probabilities_or_else_the_decision_function():
    logistic, ridge = LogisticRegression().fit(X, Y), RidgeClassifier().fit(X, Y)
    assert np.array_equal(positive_scores(logistic, X), logistic.predict_proba(X)[:, 1])
    assert np.array_equal(positive_scores(ridge, X), ridge.decision_function(X))


@pytest.mark.parametrize(
    "y",
    [
        [True, False],
        ["yes", "no"],
        [1.0, -1.0],
        np.array([1, 0], dtype=object),
        pd.Series([1, 0], dtype="Int64"),
        pd.Series([True, False], dtype="boolean"),
        pd.Series(["b", "a"], dtype="category"),
        pd.Series(["b", "a"], dtype="string"),
    ],
)
def test_the_label_that_sorts_last_is_positive(y):
    assert list(check_labels(y, y).y) == [1, 0]


def test_labels_and_patients_are_matched_to_samples_by_id():
    labels = check_labels(X, Y[::-1], pd.Series(["p", "q", "p", "r"], ["d", "a", "c", "b"]))
    assert (list(labels.y), list(labels.groups)) == ([0, 0, 1, 1], [0, 1, 2, 2])


def test_nullable_columns_are_numbers():
    assert np.array_equal(as_expression(X.astype({"ESR1": "Int64", "PGR": "Float64"})).values, X)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            (X, Y.reset_index(drop=True)),
            "The index of y lacks 4 samples: a, b, c, d.\n"
            "Index both by the same sample ids, or pass y.to_numpy() if the rows are already in order.",
        ),
        ((X, [0, 1]), "y has shape (2,), for 4 samples.\nGive one value for each sample."),
        (
            (X, ["no", np.nan, "no", "no"]),
            "y is missing (NaN) for 1 of 4 samples: b.\nFill it in, or leave those samples out.",
        ),
        (
            (X, Y, ["p", "p", None, "q"]),
            "groups is missing (NaN) for 1 of 4 samples: c.\nFill it in, or leave those samples out.",
        ),
        ((X, [1, 1, 1, 1]), "y has only one class: 1.\nA classifier needs samples of two."),
        (
            (X, list("uvwu")),
            "Only binary classification is supported. CompoundCovariate takes two classes, and y has 3: u, "
            "v, w.\nName the positive one (--positive, or y == level in Python), or choose a classifier for "
            "several classes.",
        ),
        (
            (X.assign(site="Lund"), Y),
            "X has 1 column of something other than numbers: site.\n"
            "Keep only the expression values, with the sample ids as the index.",
        ),
        (
            (X.replace(4, np.nan).astype("Float64"), Y),
            "The expression matrix has 2 missing values (NaN): PGR in c, ESR1 in d.\nRemove those genes or "
            "samples, or fill the gaps with training medians: --impute, or "
            "ExpressionTransformer(impute=True) in Python.",
        ),
        (
            (X.replace(3, 9.97e36), Y),
            "The expression matrix has 2 values beyond 1e+30: ESR1 in c, PGR in d.\n"
            "If that is a code for a missing value, leave those cells empty.",
        ),
        (
            ([[1, 2], [-np.inf, 3]], [0, 1]),
            "The expression matrix has 1 infinite value: column 0 in row 1.\nIf they are logs of zero, give "
            "the values before the log, with --transform log2 and --floor.",
        ),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(InputError) as error:
        CompoundCovariate().fit(*arguments)
    assert str(error.value) == message


def test_a_gene_twice_matters_only_if_the_model_uses_it():
    model = ShrunkenCentroids(0).fit(X, Y)
    extra = pd.concat([X.add_prefix("other_")] * 2 + [X], axis=1)
    assert np.array_equal(model.predict_proba(extra), model.predict_proba(X))
    with pytest.raises(InputError) as error:
        model.predict(X[["PGR", "ESR1", "PGR"]])
    assert str(error.value) == (
        "Genes cannot be matched by name, because some occur twice: PGR.\nKeep one column for each gene."
    )


def test_numeric_gene_ids_are_matched_by_name():
    entrez = X.set_axis([2099, 5241], axis=1)
    model = ShrunkenCentroids(0).fit(entrez, Y)
    assert np.array_equal(model.predict_proba(entrez[[5241, 2099]]), model.predict_proba(entrez))


def test_reordered_default_columns_are_not_taken_by_position():
    plain = pd.DataFrame(X.to_numpy(), X.index)
    model = ShrunkenCentroids(0).fit(plain, Y)
    assert np.array_equal(model.predict_proba(plain[[1, 0]]), model.predict_proba(plain))
