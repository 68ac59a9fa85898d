"""Find the members of gene sets among a matrix's features."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

from cohortsplit.data.gene_versions import Genes, align_gene_sets
from cohortsplit.errors import InputError, Notice, counted, name_some


@dataclass(frozen=True, eq=False, repr=False)
class GeneSetMatch:
    """The gene sets that have members in a matrix.

    Attributes
    ----------
    sets : dict of str to tuple
        Each such set's features, in the matrix's order. Sets are sorted by name.
    columns : dict of str to tuple of int
        The same features as column positions.
    n_sets, n_sets_matched, n_genes, n_genes_matched : int
        How many sets and distinct genes were given, and how many of them were found.
    notes : tuple of Notice
        Says so if Ensembl ids were matched under another version.
    """

    sets: dict[str, tuple[Any, ...]]
    columns: dict[str, tuple[int, ...]]
    n_sets: int
    n_sets_matched: int
    n_genes: int
    n_genes_matched: int
    notes: tuple[Notice, ...] = ()

    def to_dict(self) -> dict[str, int]:
        """The four counts."""
        return {key: getattr(self, key) for key in ("n_sets", "n_sets_matched", "n_genes", "n_genes_matched")}

    def __repr__(self) -> str:
        return (
            f"GeneSetMatch({self.n_sets_matched:,} of {counted(self.n_sets, 'set')}, "
            f"{self.n_genes_matched:,} of {counted(self.n_genes, 'gene')})"
        )


def match_gene_sets(
    gene_sets: Mapping[str, Iterable[Any]],
    features: Iterable[Any],
    gene_map: Mapping[Any, str | Iterable[str]] | None = None,
) -> GeneSetMatch:
    """Match whole names exactly, so ``HLA`` does not find ``HLA-A``. An Ensembl id's version is ignored.

    A feature stands for its own name and for the symbols that ``gene_map`` gives it. Every probe of a gene
    joins the gene's sets. Matching ``.sets`` again, with no map, finds the same features.
    """
    if not isinstance(gene_sets, Mapping) or not gene_sets:
        raise InputError(
            "There are no gene sets. Give a GMT file with --gene-sets; in Python, gene_sets is a dictionary "
            "from each set's name to its genes, such as read_gene_sets returns."
        )
    features = list(features)
    members: Genes = {name: _names(gene_sets[name]) for name in sorted(gene_sets, key=str)}
    symbols: Genes | None = None
    if gene_map is not None:
        symbols = {str(probe): _names(genes) for probe, genes in gene_map.items()}
    known, notes = set(map(str, features)), list[Notice]()
    if any(name.startswith("ENS") and name not in known for name in chain(symbols or (), *members.values())):
        members, symbols, notes = align_gene_sets(members, symbols, known)
    columns_of = _columns_by_name(features, symbols or {})
    genes = dict.fromkeys(gene for names in members.values() for gene in names)
    columns = {
        name: tuple(sorted(found))
        for name, names in members.items()
        if (found := {column for gene in names for column in columns_of.get(gene, ())})
    }
    if not columns:
        raise InputError(_no_match(list(genes), [str(feature) for feature in features], gene_map))
    return GeneSetMatch(
        sets={name: tuple(features[column] for column in found) for name, found in columns.items()},
        columns=columns,
        n_sets=len(members),
        n_sets_matched=len(columns),
        n_genes=len(genes),
        n_genes_matched=sum(gene in columns_of for gene in genes),
        notes=tuple(notes),
    )


def _names(genes: Any) -> list[str]:
    several = isinstance(genes, Iterable) and not isinstance(genes, str)
    return list(map(str, genes)) if several else [str(genes)]


def _columns_by_name(features: list[Any], symbols: Genes) -> dict[str, list[int]]:
    columns: dict[str, list[int]] = {}
    for column, feature in enumerate(map(str, features)):
        for name in (feature, *symbols.get(feature, ())):
            columns.setdefault(name, []).append(column)
    return columns


def _no_match(genes: list[str], features: list[str], gene_map: Mapping[Any, Any] | None) -> str:
    lines = [
        "No gene of the gene sets is in the expression matrix.",
        f"The gene sets have: {name_some(genes)}.",
        f"The matrix has: {name_some(features)}.",
    ]
    if gene_map is not None:
        pairs = (f"{probe} -> {'/'.join(_names(symbols))}" for probe, symbols in gene_map.items())
        lines += [f"The gene map has: {name_some(pairs)}."]
        lines += ["Give a --gene-map that leads from the matrix's ids to the gene sets' ids."]
    elif {gene.casefold() for gene in genes} & {feature.casefold() for feature in features}:
        lines += ["Some differ only in case. Use gene sets for this species, or translate with --gene-map."]
    else:
        lines += ["Give a probe-to-symbol table with --gene-map, or gene sets that use the matrix's ids."]
    return "\n".join(lines)
