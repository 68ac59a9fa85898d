"""Votes of gene pairs, for every kind of outcome, and in another lab."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.utils.estimator_checks import parametrize_with_checks

import cohortsplit as cs
from cohortsplit.classifiers import GenePairs
from cohortsplit.regression import GenePairRegression
from cohortsplit.survival import CoxGenePairs
from tests.studies import (
    DEATHS,
    SUBTYPES,
    command,
    files,
    predictions,
    record,
    small_cohort,
    subtype_cohort,
    survival_cohort,
)
from tests.support import quick_only

pytestmark = pytest.mark.usefixtures("without_figures")
FOLDS = ["--cv-folds", "3", "--cv-repeats", "1"]
RELAPSE = ["--outcome", "relapse", "--positive", "yes"]
KINDS = {
    "two classes": (lambda: small_cohort(120, effect=1.5), RELAPSE),
    "several": (lambda: subtype_cohort((50, 40, 30), effect=2.5), SUBTYPES),
    "survival": (lambda: survival_cohort(120), DEATHS),
    "continuous": (lambda: with_a_number(*survival_cohort(120)), ["--outcome", "level", "--numeric"]),
}


def with_a_number(sheet, X):
    return sheet.assign(level=X.iloc[:, :5].mean(axis=1) + sheet["age"] / 10), X


def crossing(n, n_genes=200, *, effect=1.5, seed=0):
    """Ten genes rise with the class, and ten fall. Every seed has the same levels."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    change = effect * np.r_[np.ones(10), -np.ones(10), np.zeros(n_genes - 20)]
    levels = np.random.default_rng(99).normal(8, 1.5, n_genes)
    values = levels + np.outer(y - 0.5, change) + rng.normal(size=(n, n_genes))
    ids = pd.Index([f"s{seed}n{i}" for i in range(n)], name="sample_id")
    return pd.DataFrame(values, ids, [f"g{j}" for j in range(n_genes)]), y


def predicted(study, X, *options):
    X.to_csv(path := study.parent / "new.csv")
    out = study.parent / f"new{len(list(study.parent.iterdir()))}"
    command("predict", "--models", study / "models/pairs", "--expression", path, "--out", out, *options)
    return predictions(out, "pairs")


def summed(study, X):
    """Each sum of signature.csv, worked by hand."""
    rows = pd.read_csv(study / "models/pairs/signature.csv")
    sums = {}
    for name, own in rows.groupby("class" if "class" in rows else lambda _: "sum"):
        total = own["weight"].iloc[-1]
        for term, weight in zip(own["term"][:-1], own["weight"], strict=False):
            a, b = (X[gene] for gene in term.split(" above "))
            total = total + weight * np.select([a > b, a < b], [1, 0], 0.5)
        sums[name] = total
    return pd.DataFrame(sums, X.index)


def test_the_rules_pair_a_rising_gene_with_a_falling_one():
    model = GenePairs(3).fit(*crossing(200))

    assert all(int(a[1:]) < 10 <= int(b[1:]) < 20 for a, b in model.rules_)
    assert len(set(model.selected_features_)) == 6


@pytest.mark.slow
def test_one_marker_finds_a_gene_of_its_own_level_to_cross():
    accuracies = []
    for seed in range(8):
        X, y = crossing(400, 3000, effect=0, seed=seed)
        X["g7"] += 6 * y
        model = GenePairs().fit(X[:100], y[:100])
        assert model.rules_[0][0] == "g7"
        accuracies.append(model.score(X[100:], y[100:]))

    assert np.mean(accuracies) > 0.95  # The best rule that there can be gets 0.98.


def test_fit_and_predictions_are_the_same_on_any_scale_of_each_sample():
    X, y = crossing(60)
    other = (2**X).mul(np.arange(1, 61), axis=0)

    np.testing.assert_array_equal(
        GenePairs().fit(X, y).predict_proba(other), GenePairs().fit(other, y).predict_proba(X)
    )


@pytest.mark.parametrize(("cap", "n_genes"), [(1, 0), (2, 2), (7, 6)])
def test_a_rule_takes_two_of_the_genes_allowed(cap, n_genes):
    X, y = crossing(100)
    model = GenePairs(max_genes=cap).fit(X, y)

    assert len(model.selected_features_) == n_genes
    assert model.predict_proba(X[model.selected_features_]).shape == (100, 2)


@parametrize_with_checks([GenePairRegression(n_folds=2)])
def test_scikit_learn_check_passes(estimator, check):
    check(estimator)


@pytest.mark.parametrize("effect", [0, 1])
def test_a_number_and_a_time_are_predicted_as_far_as_there_is_signal(effect):
    (X, y), rng = crossing(1150), np.random.default_rng(1)
    number = 50 + 3 * effect * y + rng.normal(size=len(y))
    time = rng.exponential(np.exp(-2 * effect * y))
    times = pd.DataFrame({"event": time < 1.5, "time": np.minimum(time, 1.5)}, X.index)
    line, cox = GenePairRegression().fit(X[:150], number[:150]), CoxGenePairs().fit(X[:150], times[:150])
    low, high = line.predict_interval(X[150:]).T

    # The class itself gives an R² of 0.69, and a C of about 0.70.
    assert line.score(X[150:], number[150:]) == pytest.approx(0.62 * effect, abs=0.08)
    assert cox.score(X[150:], times[150:]) == pytest.approx(0.5 + 0.19 * effect, abs=0.04)
    assert np.mean((low < number[150:]) & (number[150:] < high)) == pytest.approx(0.9, abs=0.06)
    assert cox.predict_risk(X[150:], 0.5).mean() == pytest.approx(np.mean(time[150:] < 0.5), abs=0.08)


def test_no_rule_names_a_constant_gene():
    X, y = crossing(60, 24)
    X[["g20", "g21", "g22"]] = 8.0

    assert not {"g20", "g21", "g22"} & set(GenePairs(12).fit(X, y).selected_features_)


@pytest.mark.slow
@pytest.mark.parametrize("effect", [0, 0.7])
def test_probabilities_are_calibrated_on_new_samples(effect):
    new, truth = crossing(2000, effect=effect, seed=50)
    found = np.array(
        [
            GenePairs().fit(*crossing(100, effect=effect, seed=seed)).predict_proba(new)[:, 1]
            for seed in range(8)
        ]
    )
    # As often right as it is sure. One fit's gap has an sd of about 0.04, so the mean's is 0.015.
    assert np.maximum(found, 1 - found).mean() == pytest.approx(np.mean((found > 0.5) == truth), abs=0.05)


@pytest.mark.extended
@pytest.mark.parametrize("kind", quick_only(KINDS, 0))
def test_a_study_needs_only_the_rules_genes_in_any_unit_and_its_formula_is_true(kind, tmp_path):
    (sheet, X), study = KINDS[kind][0](), tmp_path / "study"
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.03)
    options = [
        "--transform",
        "logcpm",
        "--impute",
        "--classifier",
        "pairs,enet",
        "--primary",
        "pairs",
        *FOLDS,
    ]
    inputs = files(tmp_path, sheet[:90], (2 ** X[:90]).round(2))
    command("train", *inputs, *KINDS[kind][1], *options, "--max-genes", 12, "--out", study)
    model, new = cs.load_model(study / "models"), X[90:]
    rows, sums = predicted(study, new), summed(study, new)
    numbers = rows.select_dtypes("float")

    assert 0 < len(model.genes) <= 12 < len(cs.load_model(study / "models/enet").genes)
    assert "withheld" not in rows
    assert f"{model.predictor.rules().index[0]}<" in (study / "report.html").read_text("utf-8")
    assert "compared on the values as supplied" in (study / "report.html").read_text("utf-8")
    if kind == "several":
        shares = np.exp(sums).div(np.exp(sums).sum(axis=1), axis=0).add_prefix("probability_")
        np.testing.assert_allclose(rows[shares.columns], shares, atol=1e-9)
    else:
        expected = expit(sums["sum"]) if kind == "two classes" else sums["sum"]
        np.testing.assert_allclose(numbers.iloc[:, 0], expected, atol=1e-9)
    for other in (2**new, new[model.genes] - 20, new[:1]):
        np.testing.assert_allclose(
            predicted(study, other)[numbers.columns], numbers[: len(other)], atol=1e-12
        )


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, (X, y) = tmp_path_factory.mktemp("pairs"), crossing(120, effect=2.5)
    inputs = files(folder, pd.DataFrame({"relapse": np.where(y, "yes", "no")}, X.index), X)
    command("train", *inputs, *RELAPSE, "--classifier", "pairs", *FOLDS, "--out", folder / "study")
    return folder / "study"


def test_it_learns_and_is_trained_only_when_named(trained, tmp_path):
    command("train", *files(tmp_path, *survival_cohort(60, 10)), *DEATHS, *FOLDS, "--out", tmp_path / "all")

    assert "pairs" not in record(tmp_path / "all", "train")["classifiers"]
    assert cs.load_model(trained / "models").name == "pairs"


def test_on_another_platform_it_calls_while_the_rules_still_divide(trained):
    X, y = crossing(60, effect=2.5, seed=1)
    platform = np.random.default_rng(0).normal(size=X.shape[1])
    rows = predicted(trained, X + platform)

    assert np.mean((rows["predicted"] == "yes") == y) > 0.9
    assert set(predicted(trained, (X + platform)[:9])["withheld"]) == {"cohort_shifted"}
    assert set(predicted(trained, X + 6 * platform)["withheld"]) == {"cohort_shifted"}


def test_behind_batch_offsets_it_takes_every_step_and_the_report_says_so(tmp_path):
    X, y = crossing(120, effect=2.5)
    sheet = pd.DataFrame({"relapse": np.where(y, "yes", "no"), "site": ["a"] * 60 + ["b"] * 60}, X.index)
    X[60:] += np.random.default_rng(0).normal(size=X.shape[1])
    options = ["--batch", "site", "--transform", "rank", "--classifier", "pairs", *FOLDS]
    command("train", *files(tmp_path, sheet, X), *RELAPSE, *options, "--out", tmp_path / "study")
    model, report = cs.load_model(tmp_path / "study/models"), tmp_path / "study/report.html"

    assert "as supplied" not in report.read_text("utf-8")
    assert np.mean(model.predict(2**X, sheet) == sheet["relapse"]) > 0.95


def test_a_cohort_of_one_class_is_no_shift(trained):
    X, y = crossing(60, effect=2.5, seed=1)
    genes = cs.load_model(trained / "models").genes

    for new in (X[y == 1], X.loc[y == 0, genes]):
        assert "withheld" not in predicted(trained, new)


def test_the_rule_of_an_absent_gene_abstains(trained):
    X = 2 ** crossing(20, effect=2.5, seed=1)[0]
    gene = cs.load_model(trained / "models").genes[0]
    rows = predicted(trained, X.drop(columns=gene), "--missing-genes", "mean")

    np.testing.assert_allclose(rows["probability"], expit(summed(trained, X.assign(**{gene: np.nan}))["sum"]))
