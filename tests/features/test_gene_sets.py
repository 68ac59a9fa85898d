import pytest

from cohortsplit.errors import InputError
from cohortsplit.models.pathways.gene_sets import match_gene_sets


def test_whole_names_match_and_are_counted():
    match = match_gene_sets({"b": ["TP53", "HLA", "ESR1", "TP53"], "a": ["MYC"]}, ["ESR1", "HLA-A", "TP53"])

    assert match.sets == {"b": ("ESR1", "TP53")}
    assert match.columns == {"b": (0, 2)}
    assert match.to_dict() == {"n_sets": 2, "n_sets_matched": 1, "n_genes": 4, "n_genes_matched": 2}


def test_a_gene_map_brings_in_every_probe_of_a_gene():
    probes = ["1_at", "2_at", "3_at", "MYC"]
    gene_map = {"1_at": ("ESR1",), "2_at": "TP53", "3_at": ("ESR1", "ESR2")}

    match = match_gene_sets({"s": {"ESR1", "ESR2", "MYC"}}, probes, gene_map)

    assert match.sets == {"s": ("1_at", "3_at", "MYC")}
    assert match_gene_sets(match.sets, probes).sets == match.sets


def test_numbers_match_their_text():
    assert match_gene_sets({"s": ["7157", 2]}, [2, 7157]).sets == {"s": (2, 7157)}


@pytest.mark.parametrize(
    ("features", "gene_map", "advice"),
    [
        (
            ["g1"],
            None,
            "Give a probe-to-symbol table with --gene-map, or gene sets that use the matrix's ids.",
        ),
        (
            ["Tp53"],
            None,
            "Some differ only in case. Use gene sets for this species, or translate with --gene-map.",
        ),
        (
            ["g1"],
            {"1_at": ("TP53",)},
            "The gene map has: 1_at -> TP53.\n"
            "Give a --gene-map that leads from the matrix's ids to the gene sets' ids.",
        ),
    ],
)
def test_no_match_shows_ids_from_both_sides(features, gene_map, advice):
    with pytest.raises(InputError) as error:
        match_gene_sets({"s": ["TP53", "ESR1"]}, features, gene_map)

    assert str(error.value) == (
        "No gene of the gene sets is in the expression matrix.\n"
        f"The gene sets have: TP53, ESR1.\nThe matrix has: {features[0]}.\n{advice}"
    )
