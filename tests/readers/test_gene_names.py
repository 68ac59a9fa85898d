"""Lists of genes, and Ensembl ids with and without their versions."""

import pytest

from cohortsplit.data.gene_versions import align_gene_sets, match_genes
from cohortsplit.readers import read_gene_names
from tests.readers import examples as ex
from tests.readers.examples import refusal, said, workbook

ONE, TWO = "ENSG00000000001", "ENSG00000000002"


@pytest.mark.parametrize(
    "content",
    ["ESR1\nPGR\n", "gene\nESR1\n\nPGR\nESR1\n", "My panel, 2024\n\nGene symbol\nESR1\nPGR\n", "ESR1, PGR\n",
     '"x"\n"ESR1"\n"PGR"\n', '"","x"\n"1","ESR1"\n"2","PGR"\n', "symbol,title\nESR1,one\nPGR,two\n",
     workbook(panel=[["Gene"], ["ESR1"], ["PGR"]]), "ESR1\t0.5\nPGR\t-1.5\n", "ESR1\tup\nPGR\tdown\n",
     ex.MATRIX.replace("2.5", "n.d."), "sample_id,ESR1,PGR\nA,1,2\n",
     ex.GCT, ex.RES, ex.SERIES, ex.GDS, ex.BROAD],
    ids=range(17),
)  # fmt: skip
def test_the_genes_of_a_list_or_a_matrix(write, content):
    assert read_gene_names(write("genes", content)) == ["ESR1", "PGR"]


@pytest.mark.parametrize(("model", "matrix"), [("", ".4"), (".4", ""), (".4", ".15")])
def test_a_models_gene_is_found_under_any_version(model, matrix):
    pairs, notes = match_genes(
        [ONE + model, "AC1.1", "PGR"], [ONE + matrix, f"{ONE}.4_PAR_Y", "AC1.2", "PGR"]
    )
    assert pairs == {ONE + model: ONE + matrix, "PGR": "PGR"}
    assert said(notes) == {
        "gene_versions": f"1 Ensembl id matched without regard to the version, such as {ONE + model} and "
        f"{ONE + matrix}."
    }


def test_versions_that_would_have_to_be_chosen_between_are_refused():
    versions = [f"{ONE}.1", f"{ONE}.2"]
    assert match_genes(versions, versions) == ({name: name for name in versions}, [])
    assert "could be any of" in refusal(match_genes, [ONE], versions)
    assert "would all be" in refusal(match_genes, versions, [ONE])


def test_gene_sets_and_maps_take_the_matrixs_versions():
    features = [f"{ONE}.4", f"{TWO}.1"]
    sets, gene_map, notes = align_gene_sets({"set": [ONE, "PGR", "MYC"]}, {TWO: ["PGR"]}, features)
    assert (sets, gene_map) == ({"set": (f"{ONE}.4", "PGR", "MYC")}, {f"{TWO}.1": ("PGR",)})
    assert said(notes)["gene_versions"].startswith("2 Ensembl ids")
    assert align_gene_sets({"set": [ONE]}, {"1_at": [f"{ONE}.3"]}, ["1_at"])[0] == {"set": (f"{ONE}.3",)}
