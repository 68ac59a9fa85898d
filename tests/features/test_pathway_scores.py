import numpy as np
import pandas as pd
import pytest

from cohortsplit.models.pathways.gene_sets import match_gene_sets
from cohortsplit.models.pathways.pathway_scores import fit_pathway, fit_pathway_curves, score_pathways
from cohortsplit.models.pathways.principal_curve import fit_principal_curve
from tests.support import REFERENCE, reference

PATHIFIER = reference("pathifier")
TABLE = pd.read_csv(REFERENCE / "pathway_expr.csv", index_col="sample")
GENES = TABLE.columns[2:]
X, NORMAL = TABLE[GENES].to_numpy(), (TABLE["class"] == "normal").to_numpy()
COLUMNS = match_gene_sets(PATHIFIER["sets"], GENES).columns


@pytest.fixture(scope="module")
def curves():
    return fit_pathway_curves(X, list(COLUMNS.values()), NORMAL, min_exp=4)


@pytest.mark.parametrize("name", PATHIFIER["no_stability"])
def test_scores_match_pathifier(name):
    expected, columns = PATHIFIER["no_stability"][name], np.array(COLUMNS[name])

    fit = fit_pathway(np.maximum(X[:, columns], 4), NORMAL)

    assert GENES[columns[fit.genes]].tolist() == expected["genes"]
    assert fit.loadings.shape[1] == expected["n_pcs"]
    scores = fit.curve.positions / fit.curve.positions.max()
    assert scores == pytest.approx(expected["score"], abs=1e-2 if "noise" in name else 2e-3)


@pytest.mark.parametrize("name", PATHIFIER["no_stability"])
def test_curves_of_subsamples_vary_as_pathifiers_do(name):
    values = np.maximum(X[:, COLUMNS[name]], 4)
    fit = fit_pathway(values, NORMAL)
    points = (values[:, fit.genes] - fit.centres) @ fit.loadings
    scores = pd.DataFrame(np.nan, range(len(X)), range(len(PATHIFIER["samplings_0based"])))

    for k, rows in enumerate(PATHIFIER["samplings_0based"]):
        start = [points[rows][side].mean(axis=0) for side in (NORMAL[rows], ~NORMAL[rows])]
        along = fit_principal_curve(points[rows], start=start, tolerance=5e-4, max_iterations=200).positions
        scores.iloc[rows, k] = along / along.max()

    expected = PATHIFIER["no_stability"][name]["instability_before"]
    assert scores.std(axis=1).mean() == pytest.approx(expected, abs=5e-3)


def test_stored_curves_give_training_samples_nearly_pathifiers_scores(curves):
    names = [list(COLUMNS)[i] for i in curves.sets]

    scores = score_pathways(X, curves, min_exp=4)

    assert set(COLUMNS) - set(names) == {"too_small"}
    for name, column in zip(names, scores.T, strict=True):
        assert column == pytest.approx(PATHIFIER["no_stability"][name]["score"], abs=1e-2)


def test_a_new_samples_scores_do_not_depend_on_its_batch(curves):
    new = X + np.random.default_rng(0).normal(scale=2, size=X.shape)

    together = score_pathways(new, curves)

    assert np.array_equal(together, np.vstack([score_pathways(row[None], curves) for row in new]))
    assert together.min() >= 0 and together.max() <= 1


def test_chosen_curves_score_alike_from_their_own_genes_alone(curves):
    chosen = curves.take([3, 0])
    only_theirs = np.full_like(X, np.nan)
    only_theirs[:, chosen.columns] = X[:, chosen.columns]

    assert np.array_equal(score_pathways(only_theirs, chosen), score_pathways(X, curves)[:, [3, 0]])


def test_a_set_wider_than_the_cohort_puts_references_first():
    rng = np.random.default_rng(0)
    cases = np.arange(20) >= 10
    values = rng.normal(size=(20, 60)) + 3 * cases[:, None]

    scores = score_pathways(values, fit_pathway_curves(values, [range(60)], ~cases))[:, 0]

    assert scores[~cases].max() < scores[cases].min()


def test_no_usable_set_gives_no_scores():
    curves = fit_pathway_curves(np.ones((9, 5)), [range(5), [0]], np.arange(9) < 4)

    assert score_pathways(np.ones((2, 5)), curves).shape == (2, 0)
