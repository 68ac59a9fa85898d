"""What a fitted estimator saves is a file format: fixed, sufficient, and checked when it is loaded."""

import io
import json

import numpy as np
import pytest

from cohortsplit.errors import InputError
from cohortsplit.models.catalogue import CLASSIFIERS, make_classifier
from cohortsplit.preprocess.transformer import ExpressionTransformer
from cohortsplit.saved_state import check_saved
from tests.support import simulate

X, Y = simulate(40, 20, effect=1.2)
SETS = {"first": X.columns[:8], "second": X.columns[6:14], "third": X.columns[14:]}
SHARED = "support_ selected_features_ tuning_ "
FORMAT = {
    "blend": SHARED + "weights_ intercept_",
    "ridge": SHARED + "weights_ intercept_",
    "ccp": SHARED + "weights_ intercept_ slope_",
    "nsc": SHARED + "weights_ intercept_",
    "svm": SHARED + "weights_ intercept_ slope_",
    "enet": SHARED + "weights_ intercept_",
    "forest": SHARED + "roots_ children_ split_genes_ split_values_ leaf_votes_",
    "gp": SHARED + "means_ sds_ points_ dual_weights_ length_scale_",
    "combiner": SHARED + "weights_ intercept_",
    "pathifier": SHARED
    + "curve_shapes_ curve_genes_ curve_means_ curve_loadings_ curve_vertices_ weights_ intercept_",
    "pairs": SHARED + "pairs_ weights_ intercept_ spread_",
    "logcpm": "reference_counts_ mean_factor_ mean_library_size_",
    "median_center": "means_",
    "impute": "medians_",
}


def unfitted(name):
    model = make_classifier(name, gene_sets=SETS)
    return model.set_params(n_genes=10, n_trees=20) if name == "forest" else model


@pytest.fixture(scope="module")
def models():
    fitted = {name: unfitted(name).fit(X, Y) for name in CLASSIFIERS}
    steps = ExpressionTransformer("logcpm", median_center=True, impute=True).fit(X.abs()).steps_
    return fitted | {step.tag: step for step in steps}


def reloaded(model, **changes):
    """A copy that went through JSON and an array file with no pickle."""
    fitted = {name: getattr(model, name) for name in model._saved}
    arrays = {name: value for name, value in fitted.items() if isinstance(value, np.ndarray)}
    parameters = {key: value for key, value in model.get_params().items() if not key.startswith("gene_")}
    text = json.dumps([parameters, {name: fitted[name] for name in fitted.keys() - arrays}], allow_nan=False)
    np.savez(file := io.BytesIO(), **arrays)
    parameters, fitted = json.loads(text)
    copy = type(model)(**parameters)
    if hasattr(model, "classes_"):
        copy.classes_ = model.classes_
    with np.load(io.BytesIO(file.getvalue()), allow_pickle=False) as stored:
        vars(copy).update(fitted | dict(stored) | changes)
    copy.feature_names_in_ = getattr(model, "feature_names_in_", X.columns.to_numpy(object))
    copy.n_features_in_ = len(copy.feature_names_in_)
    check_saved(copy)
    return copy


def test_saved_names_are_those_of_existing_files(models):
    assert {name: " ".join(model._saved) for name, model in models.items()} == FORMAT


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_loaded_classifier_gives_the_same_probabilities(models, name):
    assert np.array_equal(reloaded(models[name]).predict_proba(X + 0.1), models[name].predict_proba(X + 0.1))


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_model_with_no_genes_loads(name):
    model = unfitted(name).fit(X * 0, Y)
    assert np.array_equal(reloaded(model).predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("name", FORMAT)
def test_any_attribute_that_is_absent_cut_short_or_not_a_number_is_refused(models, name):
    model = models[name]
    for attribute in model._saved:
        value, damaged = getattr(model, attribute), [None, "text"]
        if isinstance(value, np.ndarray):
            damaged += [value[None], value * np.nan, value[: 0 if attribute == "roots_" else -1]]
        for wrong in damaged:
            with pytest.raises(InputError, match="The saved model is damaged"):
                reloaded(model, **{attribute: wrong})


def with_first(value):
    def change(array):
        array = array.copy()
        array.flat[0] = value
        return array

    return change


@pytest.mark.parametrize(
    ("name", "attribute", "change", "fault"),
    [
        ("nsc", "support_", lambda support: support + 20, "has values out of range"),
        ("ccp", "support_", np.flip, "is not in rising order"),
        ("ccp", "slope_", lambda slope: -slope, "has values out of range"),
        ("svm", "intercept_", lambda _: np.inf, "has values out of range"),
        ("gp", "sds_", with_first(0), "has values out of range"),
        ("forest", "roots_", with_first(-1), "has values out of range"),
        ("forest", "children_", with_first(10**6), "has values out of range"),
        ("forest", "children_", with_first(0), "does not lead from each root to leaves"),
        ("forest", "children_", with_first(-1), "does not lead from each root to leaves"),
        ("forest", "split_genes_", with_first(10), "has values out of range"),
        ("forest", "split_genes_", lambda genes: genes / 1, "does not hold whole numbers"),
        ("forest", "leaf_votes_", with_first(2), "has values out of range"),
        ("pathifier", "curve_genes_", with_first(20), "has values out of range"),
        ("pathifier", "curve_shapes_", with_first(2**62), "does not describe the curves"),
        ("impute", "medians_", lambda medians: medians[1:], f"has the wrong shape, ({X.shape[1] - 1},)"),
    ],
)
def test_damage_is_named(models, name, attribute, change, fault):
    with pytest.raises(InputError) as error:
        reloaded(models[name], **{attribute: change(getattr(models[name], attribute))})
    assert str(error.value) == (
        f"The saved model is damaged: {attribute} {fault}.\nRestore it from a copy, or train the model again."
    )
