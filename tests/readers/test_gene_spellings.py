"""Another cohort's spellings of a model's genes, and text that a spreadsheet would run."""

import gzip
from pathlib import Path

import pandas as pd
import pytest

import cohortsplit as cs
from cohortsplit.data.gene_matching import under_training_names
from cohortsplit.data.gene_versions import under_names
from tests.studies import QUICK, command, record, refusal, small_cohort, table, write_inputs

pytestmark = pytest.mark.usefixtures("without_figures", "write")
CCP = [*QUICK[2:], "--classifier", "ccp"]


@pytest.mark.parametrize(
    ("ours", "theirs", "matched"),
    [
        (["HLA-A", "1007_s_at"], ["HLA.A", "X1007_s_at"], {"HLA-A": 0, "1007_s_at": 1}),
        (["HLA.A", "ESR1|2099"], ["HLA-A", "ESR1"], {"HLA.A": 0, "ESR1|2099": 1}),
        (["ESR1", "7157"], ["ESR1|2099", "TP53|7157"], {"ESR1": 0, "7157": 1}),
        (["DDR1", "PGR"], ["DDR1 /// MIR4640", "PGR"], {"DDR1": 0, "PGR": 1}),
        (["A", "B"], ["A /// B", "C"], {}),
        (["A", "B"], ["A /// B", "A"], {"A": 1}),
        (["A"], ["A /// B", "A /// C"], {}),
        (["A /// B"], ["A /// C", "D"], {}),
        (["CD4+", "NKX2-1"], ["CD4-", "NKX21"], {}),
    ],
)
def test_a_spelling_is_matched_only_where_one_gene_fits(ours, theirs, matched):
    X = pd.DataFrame([[0, 1]], columns=theirs)
    for found, notes in (under_names(X, ours), under_training_names(X, pd.Index(ours), None)):
        assert {gene: found[gene][0] for gene in ours if gene in found} == matched
        assert bool(notes) == bool(set(matched) - set(theirs))


def test_predict_matches_spellings_or_shows_the_near_one():
    sheet, X = small_cohort(40, 12, effect=2)
    X.columns = [f"HLA-{j}" for j in range(12)]
    command("train", *write_inputs(Path(), sheet, X), *CCP)
    X.rename(columns=lambda gene: gene.replace("-", ".")).to_csv("r.csv")
    X.rename(columns=lambda gene: gene.replace("-", "")).to_csv("other.csv")
    command("predict", "--expression", "r.csv")
    expected = cs.load_model("study/models/ccp").predict_proba(X)[:, 1]
    assert list(table("study/predictions.csv")["probability"].astype(float)) == pytest.approx(expected)
    assert "Near spellings: 'HLA" in refusal("predict", "--expression", "other.csv", "--force")


def test_lists_of_genes_may_have_commas_between_them():
    sheet, X = small_cohort(40, 12)
    Path("a.csv").write_text("\n".join(X.columns[:8])), Path("b.csv").write_text("\n".join(X.columns[3:]))
    Path("c,a.csv").write_text("\n".join(X.columns[:4]))
    inputs = [*write_inputs(Path(), sheet, X), *CCP]
    for lists, n_genes in (("a.csv,b.csv", 5), ("c,a.csv", 4)):
        command("train", *inputs, "--genes-in", lists, "--out", n_genes)
        assert record(str(n_genes), "train")["n_features"] == n_genes


def test_no_stored_text_is_a_formula_and_all_of_it_is_read_back():
    sheet, X = small_cohort(48, 6, effect=3)
    ids = [f"{'=@+-'[i % 4]}{i}+4" for i in range(48)]
    sheet = sheet.set_axis(ids).replace({"yes": "=4+4", "no": "-", "pos": "ER+", "neg": "-1"})
    X = X.set_axis(ids).set_axis([f"={j}+2" for j in range(6)], axis=1)
    inputs = write_inputs(Path(), sheet.rename_axis("id"), X.rename_axis("id"), positive="=4+4")
    command("run", *inputs, *CCP, "--train", "2/3", "--balance", "er")
    command("seal")

    for path in Path("study").rglob("*.csv*"):
        text = (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode()
        cells = [cell for line in text.splitlines() for cell in line.split(",")]
        assert not [cell for cell in cells if cell.startswith(("=", "@")) or cell in ids], path
    handed = table("study/handoff/train_samples.csv")
    assert (set(handed["relapse"]), set(handed["er"])) == ({"'=4+4", "-"}, {"ER+", "-1"})
    back = cs.read_cohort("study/handoff/train_samples.csv", "study/handoff/train_expression.csv.gz")
    assert back.X.equals(X.loc[back.X.index])
    assert set(back.samples["relapse"]) == {"=4+4", "-"}
    assert record("study", "score")["n_train"] == 32
