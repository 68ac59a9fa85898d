"""Ranks, housekeeping genes and the limit on gaps, as steps and in a study."""

import numpy as np
import pandas as pd
import pytest

import cohortsplit as cs
from cohortsplit.errors import InputError
from cohortsplit.preprocess.housekeeping import Housekeeping, HousekeepingCounts
from cohortsplit.preprocess.impute import Impute
from cohortsplit.preprocess.max_missing import MaxMissing
from cohortsplit.preprocess.rank import Rank
from cohortsplit.preprocess.transformer import Preprocessor
from tests.studies import codes, command, predictions, record, refusal, small_cohort, write_inputs

pytestmark = pytest.mark.usefixtures("without_figures")
ONE_MODEL = ["--classifier", "ccp", "--cv-folds", "3", "--cv-repeats", "1"]
KEPT = ("g0100", "g0101", "g0102")


def predicted(folder, X, *options):
    """The rows that the study in ``folder`` gives this matrix, and the codes of its warnings."""
    X.to_csv(path := folder / "new.csv")
    out = folder / f"new{len(list(folder.iterdir()))}"
    command("predict", "--models", folder / "study/models", "--expression", path, "--out", out, *options)
    return predictions(out, "ccp"), codes(record(out, "predictions"))


def counts_of(X, seed=0):
    rng = np.random.default_rng(seed)
    depth = rng.uniform(0.2, 5, (len(X), 1))
    means = depth * 2.0 ** (X - 7 + 6 * X.columns.isin(KEPT))
    return pd.DataFrame(rng.poisson(means), X.index, X.columns)


def test_ranks_are_those_of_pandas_with_ties():
    X = small_cohort()[1].round(0)
    steps = Preprocessor([Rank()])

    pd.testing.assert_frame_equal(steps.fit_transform(X), X.rank(axis=1, pct=True))
    pd.testing.assert_frame_equal(steps.transform(2.0**X), X.rank(axis=1, pct=True))


def test_losing_the_lowest_genes_does_not_lower_the_others():
    X = small_cohort(40, 500)[1] + np.linspace(0, 10, 500)
    steps, kept = Preprocessor([Rank()]).fit(X), np.sort(np.argsort(X.mean().to_numpy())[50:])
    whole = steps.transform(X).iloc[:, kept]
    absent = steps.transform_genes(X, kept, None)
    gaps = Preprocessor([Rank(), Impute()]).fit(X).transform(X.iloc[:, kept].reindex(columns=X.columns))

    assert (X.iloc[:, kept].rank(axis=1, pct=True) - whole).mean(axis=None) < -0.04
    assert (absent - whole).abs().mean(axis=None) < 0.003
    pd.testing.assert_frame_equal(gaps.iloc[:, kept], absent)


@pytest.mark.extended
def test_a_rank_model_reads_any_units_and_only_its_list(tmp_path):
    sheet, X = small_cohort(120, effect=1.5)
    (tmp_path / "genes.txt").write_text("\n".join(X.columns[:100]))
    inputs = write_inputs(tmp_path, sheet[:80], 2 ** X[:80])
    ranked = ["--transform", "rank", "--genes-in", tmp_path / "genes.txt", "--max-genes", 5]
    command("train", *inputs, *ranked, *ONE_MODEL, "--out", tmp_path / "study")
    model, new = cs.load_model(tmp_path / "study/models"), X[80:]
    usual, warned = predicted(tmp_path, 2**new)

    assert model.genes == list(X.columns[:100])
    assert not warned
    for other in (new, 3 * new.iloc[:, :100] - 40, new[:1]):
        rows, warned = predicted(tmp_path, other)
        assert not warned
        np.testing.assert_allclose(rows["probability"], usual["probability"][: len(other)], atol=1e-12)

    spare = X.columns[:100].difference(model.panel)
    rows, warned = predicted(tmp_path, new.drop(columns=spare[:5]))
    assert warned == ["genes_missing"]
    assert (rows["probability"] - usual["probability"]).abs().mean() < 0.02
    with pytest.raises(InputError, match="ranking cannot do without so many"):
        model.predict(new.drop(columns=spare[:11]))
    with pytest.raises(InputError, match="--missing-genes mean"):
        model.predict(new.drop(columns=model.panel[0]))

    platform = np.random.default_rng(0).normal(0, 2, X.shape[1])
    assert set(predicted(tmp_path, new + platform)[0]["withheld"]) == {"cohort_shifted"}


def test_housekeeping_subtracts_the_mean_of_its_genes():
    X = small_cohort()[1]
    found = Preprocessor([Housekeeping(KEPT)]).fit_transform(X)

    pd.testing.assert_frame_equal(found, X.sub(X[list(KEPT)].mean(axis=1), axis=0))


def test_depth_cancels_in_ratios_of_counts_even_for_zeros():
    counts = counts_of(small_cohort()[1])
    steps = Preprocessor([HousekeepingCounts(KEPT)]).fit(counts)
    found = steps.transform(counts)

    pd.testing.assert_frame_equal(steps.transform(7 * counts), found)
    assert len(np.unique(found.to_numpy()[counts.to_numpy() == 0])) == 1


@pytest.mark.parametrize(("step", "value"), [(Housekeeping, np.nan), (HousekeepingCounts, 0)])
def test_a_sample_without_a_housekeeping_gene_is_refused(step, value):
    X = small_cohort()[1]
    steps = Preprocessor([step(KEPT), Impute()]).fit(X)
    X.loc["kqz003wv", "g0101"] = value

    with pytest.raises(InputError, match="g0101 in kqz003wv"):
        steps.transform(X)


def test_a_panel_from_counts_needs_only_its_housekeeping_genes_and_its_formula_is_true(tmp_path):
    sheet, X = small_cohort(effect=1.5)
    counts, kept = counts_of(X), list(KEPT)
    options = ["--transform", "logcpm", "--housekeeping", ",".join(KEPT), "--max-genes", 4]
    command(
        "train", *write_inputs(tmp_path, sheet, counts), *options, *ONE_MODEL, "--out", tmp_path / "study"
    )
    weights = pd.read_csv(tmp_path / "study/models/ccp/signature.csv", index_col="term")["weight"]
    genes, trained = list(weights.index[:-1]), record(tmp_path / "study", "train")
    prior, level = trained["formula"]["step_constants"]["prior"], counts[kept].prod(axis=1) ** (1 / 3)
    total = weights.iloc[-1] + np.log2(counts[genes].div(level, axis=0) + prior) @ weights[genes]
    rows, _ = predicted(tmp_path, counts[genes + kept])

    assert "panel_needs_all_genes" not in codes(trained)
    assert f"the prior is {prior:g}." in (tmp_path / "study/report.html").read_text("utf-8")
    np.testing.assert_allclose(rows["probability"], 1 / (1 + np.exp(-total)), atol=1e-9)
    counts[genes + kept[1:]].to_csv(path := tmp_path / "short.csv")
    models = ["--models", tmp_path / "study/models", "--missing-genes", "mean"]
    assert "g0100" in refusal("predict", *models, "--expression", path, "--out", tmp_path / "short")


def test_gaps_are_counted_in_the_training_samples_alone():
    X = small_cohort(20, 4)[1]
    X.iloc[:3, 0] = X.iloc[:4, 1] = X.iloc[10:, 2] = np.nan
    steps = Preprocessor([MaxMissing(0.3), Impute()]).fit(X[:10])

    assert list(steps.transform(X).nunique() > 1) == [True, False, True, True]
    assert (steps.transform_genes(X, np.array([1, 3]), None).iloc[:, 0] == 0).all()
    with pytest.raises(InputError, match="Every feature is missing in more than 0%"):
        Preprocessor([MaxMissing(0), Impute()]).fit(X.iloc[4:, 2:].mask(np.eye(16, 2, dtype=bool)))


def test_no_model_uses_a_feature_with_too_many_gaps(tmp_path):
    sheet, X = small_cohort(effect=0.5)
    X["g0100"] += 5 * (sheet["relapse"] == "yes")
    X.iloc[::2, 100] = np.nan
    inputs = [*write_inputs(tmp_path, sheet, X), "--impute", *ONE_MODEL]
    command("train", *inputs, "--out", tmp_path / "all")
    command("train", *inputs, "--max-missing", "0.3", "--out", tmp_path / "some")

    assert "g0100" in cs.load_model(tmp_path / "all/models").panel
    assert (
        "g0100" not in record(tmp_path / "some", "train")["classifiers"]["ccp"]["cv"]["selection_frequency"]
    )
