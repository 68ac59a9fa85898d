"""Ensembl ids name the same gene with or without their version: ``ENSG00000141510.17``."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import pandas as pd

from cohortsplit.data.gene_spellings import respelled
from cohortsplit.errors import InputError, Notice, counted, name_some

Genes = Mapping[str, Sequence[str]]

# GENCODE's copy of a gene on the Y chromosome, ENSG00000182378.14_PAR_Y, stays a gene of its own.
_VERSION = re.compile(r"(ENS[A-Z]*[GTP]\d+)\.\d+(?:_\d+)?(_PAR_Y)?")


def match_genes(wanted: Iterable[str], available: Iterable[str]) -> tuple[dict[str, str], list[Notice]]:
    """The matrix's own name for each of a model's genes that it has, and a note if any version differs.

    Examples
    --------
    >>> match_genes(["ENSG00000141510", "ESR1", "PGR"], ["ESR1", "ENSG00000141510.17"])[0]
    {'ENSG00000141510': 'ENSG00000141510.17', 'ESR1': 'ESR1'}
    """
    speller, pairs = _Speller(available), {}
    for gene in wanted:
        found = speller.spellings(gene)
        if len(found) > 1:
            raise InputError(
                f"The gene {gene} could be any of {name_some(map(repr, found))} in the matrix.\n"
                "Keep one version of it."
            )
        if found:
            pairs[gene] = found[0]
    if len(set(pairs.values())) < len(pairs):
        shared = next(name for name in pairs.values() if list(pairs.values()).count(name) > 1)
        raise InputError(
            f"{name_some(repr(gene) for gene in pairs if pairs[gene] == shared)} would all be "
            f"'{shared}' of the matrix.\nUse a matrix that keeps the versions of this gene apart."
        )
    return pairs, speller.notes()


def under_names(X: pd.DataFrame, wanted: Collection[str]) -> tuple[pd.DataFrame, list[Notice]]:
    """``X`` with the wanted names for the genes that it has under another version or spelling."""
    absent, spare = [gene for gene in wanted if gene not in X.columns], X.columns.difference(list(wanted))
    if not absent or spare.empty:
        return X, []
    pairs, notes = match_genes([gene for gene in absent if gene.startswith("ENS")], spare)
    others, more = respelled(wanted, X.columns, matched=pairs)
    return X.rename(columns={theirs: ours for ours, theirs in (pairs | others).items()}), notes + more


def align_gene_sets(
    gene_sets: Genes, gene_map: Genes | None, features: Iterable[str]
) -> tuple[dict[str, tuple[str, ...]], dict[str, tuple[str, ...]] | None, list[Notice]]:
    """The sets and the map with their Ensembl ids written as the matrix writes them."""
    features = list(features)
    probes = _Speller(features)
    aligned: dict[str, tuple[str, ...]] | None = None
    if gene_map is not None:
        aligned, exact = {}, set(features).intersection(gene_map)
        for probe, symbols in gene_map.items():
            for name in [n for n in probes.spellings(probe) if n == probe or n not in exact] or [probe]:
                aligned[name] = tuple(dict.fromkeys([*aligned.get(name, ()), *symbols]))
    genes = _Speller([*features, *(gene for name in features for gene in (aligned or {}).get(name, ()))])
    sets = {
        name: tuple(dict.fromkeys(own for gene in members for own in genes.spellings(gene) or [gene]))
        for name, members in gene_sets.items()
    }
    genes.respelled |= probes.respelled
    return sets, aligned, genes.notes()


class _Speller:
    """Finds names among those of a matrix, and remembers the ones that it found under another version."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = set(names)
        self.by_stem = defaultdict(list)
        for name in sorted(self.names, key=str):
            self.by_stem[_stem(name)].append(name)
        self.respelled: dict[str, str] = {}

    def spellings(self, gene: str) -> list[str]:
        if gene in self.names:
            return [gene]
        if found := self.by_stem.get(_stem(gene), []):
            self.respelled[gene] = found[0]
        return found

    def notes(self) -> list[Notice]:
        if not self.respelled:
            return []
        gene = min(self.respelled)
        message = (
            f"{counted(len(self.respelled), 'Ensembl id')} matched without regard to the version, such as "
            f"{gene} and {self.respelled[gene]}."
        )
        return [Notice("gene_versions", message)]


def _stem(name: str) -> str:
    match = _VERSION.fullmatch(str(name))
    return match[1] + (match[2] or "") if match else name
