import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import rankdata
from sklearn.utils.estimator_checks import parametrize_with_checks

from cohortsplit.errors import InputError
from cohortsplit.preprocess import log_cpm as tmm
from cohortsplit.preprocess.transformer import ExpressionTransformer, Preprocessor
from cohortsplit.saved_state import restored, state_of
from tests.support import REFERENCE, reference

COUNTS = pd.read_csv(REFERENCE / "counts.csv", index_col="sample")
SMALL = pd.DataFrame({"A": [-3.0, 4, 16], "B": [8.0, 2, 4], "C": [64.0, 32, 2]}, index=["p", "q", "r"])
SETTINGS = [{}, {"method": "log2", "floor": 1, "median_center": True}, {"method": "logcpm", "impute": True}]


@parametrize_with_checks([ExpressionTransformer(), ExpressionTransformer("log2", floor=1, impute=True)])
def test_scikit_learn_check_passes(estimator, check):
    check(estimator)


def test_floor_comes_before_the_log_and_centring_after():
    result = ExpressionTransformer("log2", floor=2, median_center=True).fit_transform(SMALL)
    expected = pd.DataFrame([[-2.0, 0, 3], [0, -1, 3], [2, 0, -1]], SMALL.index, SMALL.columns, dtype=float)
    pd.testing.assert_frame_equal(result, expected)


def test_log_cpm_matches_edger():
    expected, counts = reference("edger"), COUNTS.to_numpy(dtype=float)
    model = ExpressionTransformer("logcpm").fit(COUNTS)
    factors = [tmm.tmm_factor(row, model.reference_counts_) / model.mean_factor_ for row in counts]
    assert_allclose(factors, expected["tmm_factors"], atol=1e-9, rtol=0)
    assert_allclose(model.transform(COUNTS)[expected["genes"]], expected["logcpm_tmm"], atol=1e-9, rtol=0)
    sizes = counts.sum(axis=1)
    unscaled = pd.DataFrame(tmm.log_cpm(counts, sizes, sizes.mean()), columns=COUNTS.columns)
    assert_allclose(unscaled[expected["genes"]], expected["logcpm"], atol=1e-9, rtol=0)


@given(st.lists(st.integers(0, 6), min_size=2, max_size=40), st.sampled_from([0.05, 0.3]))
def test_trimming_goes_by_average_rank(values, share):
    ranks, cut = rankdata(values), int(share * len(values))
    expected = (ranks >= cut + 1) & (ranks <= len(values) - cut)
    assert np.array_equal(tmm._within_trim(np.array(values, dtype=float), share), expected)


def test_every_zero_count_gets_one_value_whatever_the_library_size():
    assert ExpressionTransformer("logcpm").fit_transform(COUNTS)["g300"].nunique() == 1


def test_log_cpm_of_mostly_zero_counts_is_finite():
    counts = np.random.default_rng(0).poisson(0.1, size=(12, 200))
    assert np.isfinite(ExpressionTransformer("logcpm").fit_transform(counts)).all()


@pytest.mark.parametrize("settings", SETTINGS)
def test_one_sample_with_reversed_genes_gets_the_batchs_values_from_the_saved_attributes(settings):
    model, genes = ExpressionTransformer(**settings).fit(COUNTS[:4]), list(COUNTS.columns)
    copy = Preprocessor.of_fitted(
        [restored(type(step), state_of(step), genes) for step in model.steps_], genes
    )
    alone = copy.transform(COUNTS.iloc[[5], ::-1].copy().assign(unknown=10**9))
    pd.testing.assert_frame_equal(alone, model.transform(COUNTS).iloc[[5]], check_exact=True)


@pytest.mark.parametrize("settings", [*SETTINGS, {"method": "log2"}, {"median_center": True}])
def test_input_is_left_as_it_was(settings):
    values = np.ascontiguousarray(COUNTS + 1.0)
    ExpressionTransformer(**settings).fit(values).transform(values)
    assert np.array_equal(values, COUNTS + 1.0)


def test_centring_skips_gaps_and_learns_each_genes_mean_from_the_rest():
    train = pd.DataFrame({"A": [1, 2], "B": [3, np.nan], "C": [9, 8], "never": np.nan})
    assert ExpressionTransformer(median_center=True, impute=True).fit(train).steps_[0].means_.tolist() == [
        -2.5,
        0,
        4.5,
        0,
    ]


def test_gaps_get_the_training_median():
    train = pd.DataFrame({"A": [2, 8, np.nan], "B": [2, 4, 64], "never": np.nan})
    model = ExpressionTransformer("log2", impute=True).fit(train)
    new = pd.DataFrame({"never": np.nan, "B": [np.nan, 1024], "A": [1024, np.nan]})
    assert model.transform(new).to_numpy().tolist() == [[10, 2, 0], [2, 10, 0]]
    assert model.transform(new[["B", "A"]]).to_dict("list") == {"A": [10, 2], "B": [2, 10]}


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (
            lambda: ExpressionTransformer("log2").fit(SMALL),
            "log2 needs positive numbers, but the matrix has 1 value of 0 or less: A in p.\n"
            "Give a positive --floor to raise them to. If the data are already logs, use --transform none.",
        ),
        (
            lambda: ExpressionTransformer("logcpm").fit(SMALL),
            "logcpm needs counts, but the matrix has 1 negative value: A in p.\n"
            "If the data are already logs, use --transform none.",
        ),
        (
            lambda: ExpressionTransformer("logcpm").fit(SMALL.mul([0, 1, 1], axis=0)),
            "Every count is 0 in p.\nRemove such empty libraries.",
        ),
        (
            lambda: ExpressionTransformer(impute=True).fit(SMALL.mul([1, np.nan, 1], axis=0)),
            "There are no expression values at all for q.\nA whole sample cannot be imputed: remove it.",
        ),
        (
            lambda: ExpressionTransformer().fit(SMALL).transform(SMALL.mul([1, np.nan, np.nan], axis=0)),
            "The expression matrix has 6 missing values (NaN): A in q, B in q, C in q, A in r, B in r and 1 "
            "more.\nRemove those genes or samples, or fill the gaps with training medians: --impute, or "
            "ExpressionTransformer(impute=True) in Python.",
        ),
        (
            lambda: ExpressionTransformer(median_center=True).fit(SMALL).transform(SMALL[["C", "A"]]),
            "The new data lack 1 of the 3 genes that the model needs: B.\nIt needs every gene, because "
            "median-centring depends on all of them. Add them, or train a model on the genes that both data "
            "sets have.",
        ),
        (
            lambda: ExpressionTransformer("ln").fit(SMALL),
            "There is no transform 'ln'. Choose from none, log2, logcpm, rank.",
        ),
        (
            lambda: ExpressionTransformer(floor=np.nan).fit(SMALL),
            "The floor is nan. Give --floor a finite number.",
        ),
    ],
)
def test_bad_input_is_refused(work, message):
    with pytest.raises(InputError) as error:
        work()
    assert str(error.value) == message
