import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import stdtr
from scipy.stats import ttest_ind, zscore

from cohortsplit.models.pathways.core_modules import infer_modules
from cohortsplit.models.ranking.moderated_t import moderated_t, rank_genes
from cohortsplit.models.ranking.moments import ClassSums, class_moments
from cohortsplit.models.ranking.relieff import relieff
from tests.support import REFERENCE, reference, simulate


def stored(name):
    table = pd.read_csv(REFERENCE / f"{name}.csv").query("set == 'train'")
    return table.iloc[:, 3:].to_numpy(copy=True), (table["class"] == "B").to_numpy(dtype=int)


def arrays(*args, **kwargs):
    return (data.to_numpy(copy=True) for data in simulate(*args, **kwargs))


def test_fold_moments_equal_those_of_the_remaining_samples_even_far_from_zero():
    X, y = arrays(90, 20, share=0.3)
    X += 1e6
    fold = ClassSums(X, y).without(np.arange(20))
    X, y = X[20:], y[20:]
    assert_allclose(fold.t, ttest_ind(X[y == 1], X[y == 0]).statistic, atol=1e-7)
    assert_allclose(fold.total_sd, X.std(axis=0, ddof=1))
    assert_allclose(fold.mean - 1e6, (X - 1e6).mean(axis=0), atol=1e-8)


def test_a_gene_that_varies_only_in_held_out_samples_is_constant_in_the_fold():
    X, y = arrays(30, 50)
    X[7:] = 0.1
    assert not ClassSums(X, y).without(np.arange(7)).varies.any()


def test_a_gene_that_varies_only_by_rounding_is_constant():
    _, y = arrays(30, 1)
    sizes = np.random.default_rng(0).uniform(1e6, 1e7, size=(30, 1))
    zero_count = np.log2(1e6 * (2 * sizes / sizes.mean()) / (sizes + 4 * sizes / sizes.mean()))
    assert np.ptp(zero_count) > 0
    assert not class_moments(zero_count, y).varies.any()


@pytest.mark.parametrize("case", ["two_class", "equal_var", "two_class_g200_constant"])
def test_moderated_t_matches_limma(case):
    X, y = stored(case.removesuffix("_g200_constant"))
    if case.endswith("constant"):
        X[:, 199] = 7
    test, expected = moderated_t(class_moments(X, y), np.arange(X.shape[1])), reference("limma")[case]
    ours = {"d0": test.prior_df, "s0_sq": test.prior_variance, "df_total": test.df, "t": test.t}
    if "p" in expected:
        ours["p"] = 2 * stdtr(test.df, -np.abs(test.t))
    for key in ours:
        assert_allclose(ours[key], np.array(expected[key], dtype=float), atol=1e-7, rtol=0)


def test_ranking_leaves_constant_genes_out_of_the_prior():
    X, y = stored("two_class")
    moments = class_moments(np.column_stack([X, np.full(len(y), 0.1)]), y)
    p = np.array(reference("limma")["two_class"]["p"])
    assert np.array_equal(rank_genes(moments), np.argsort(p))
    cuts = [len(rank_genes(moments, alpha=np.sort(p)[10] + nudge)) for nudge in (-1e-7, 1e-7)]
    assert cuts == [10, 11]
    assert list(rank_genes(moments, alpha=1e-30)) == [np.argmin(p)]


def test_a_lone_gene_gets_the_ordinary_t_test():
    X, y = arrays(20, 1)
    test = moderated_t(class_moments(X, y), np.arange(1))
    assert_allclose(test.t, ttest_ind(X[y == 1], X[y == 0]).statistic)
    assert test.df == 18


@pytest.mark.parametrize("fit", reference("relieff")["two_class"])
def test_relieff_matches_corelearn(fit):
    weights = relieff(*stored("two_class"), n_neighbors=fit["k"], sigma=fit["sigma"], first_rank=0)
    assert_allclose(weights, fit["weight"], atol=1e-9, rtol=0)


def test_relieff_defaults_follow_matlabs_description():
    expected = reference("relieff_matlab_spec")["two_class"]["weight"]
    assert_allclose(relieff(*stored("two_class")), expected, atol=1e-9, rtol=0)


def test_relieff_copes_with_a_constant_gene_and_a_class_of_one():
    assert_allclose(relieff(np.array([[0.0, 3], [0, 3], [2, 3]]), np.array([0, 0, 1])), [1, np.nan])


def test_core_module_is_the_best_prefix_of_the_significant_genes():
    X, y = arrays(50, 90, n_informative=40, effect=0.9)
    X[:, ::3] *= -2
    pathways = [np.arange(45), np.arange(35, 60), np.arange(10, 13), np.arange(10, 13), np.array([70])]
    modules = infer_modules(X, y, pathways)
    t, p = ttest_ind(X[y == 1], X[y == 0])
    for k, members in enumerate(pathways[:3]):
        genes = sorted(members[p[members] <= 0.05], key=lambda gene: p[gene])[:20]
        prefixes = np.cumsum(zscore(X, ddof=1)[:, genes] * np.sign(t[genes]), axis=1)
        prefixes /= np.sqrt(np.arange(1, len(genes) + 1))
        best = np.argmax(ttest_ind(prefixes[y == 1], prefixes[y == 0]).statistic)
        assert_allclose(modules.activities(X, np.array([k]))[:, 0], prefixes[:, best])
    assert sorted(modules.strongest(100)) == [0, 1, 2]
