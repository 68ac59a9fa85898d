"""Match one cohort's genes with another's, by name or through a map from probes to symbols."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from cohortsplit.data.gene_spellings import respelled
from cohortsplit.errors import Notice, counted

GeneMap = Mapping[str, Sequence[str]]


def under_training_names(
    X: pd.DataFrame, features: pd.Index, gene_map: GeneMap | None
) -> tuple[pd.DataFrame, list[Notice]]:
    """``X`` with a column for each training feature that it has under another name, as their mean.

    The map may translate either side's probes. The mean is taken within each sample, so needs no batch.
    """
    sources = _same_gene(features.difference(X.columns, sort=False), X.columns, gene_map or {})
    pairs, notes = respelled(features, X.columns, matched=sources)
    if pairs:
        X = pd.concat([X, X[list(pairs.values())].set_axis(list(pairs), axis=1)], axis=1)
    if not sources:
        return X, notes
    added = pd.DataFrame({feature: X[columns].mean(axis=1) for feature, columns in sources.items()})
    several = sum(len(columns) > 1 for columns in sources.values())
    message = (
        f"{counted(len(sources), 'training gene')} matched under another name, by "
        f"{'the gene map' if gene_map else 'letter case or Ensembl version'}"
        + (f"; {several:,} of them as the mean of several probes." if several else ".")
    )
    return pd.concat([X, added], axis=1), [Notice("genes_mapped", message), *notes]


def genes_among(features: pd.Index, others: Iterable[str], gene_map: GeneMap | None) -> pd.Index:
    """Those of the features that the other cohort has too."""
    same = _same_gene(features, others := list(others), gene_map or {})
    return features[features.isin([*same, *respelled(features, others, matched=same)[0]])]


def _same_gene(wanted: Iterable[str], given: Iterable[str], gene_map: GeneMap) -> dict[str, list[str]]:
    def symbols(name: str) -> list[str]:
        return [_plain(symbol) for symbol in (name, *gene_map.get(name, ()))]

    by_symbol: dict[str, list[str]] = {}
    for name in given:
        for symbol in symbols(name):
            by_symbol.setdefault(symbol, []).append(name)
    found = {name: [one for s in symbols(name) for one in by_symbol.get(s, ())] for name in wanted}
    return {name: list(dict.fromkeys(columns)) for name, columns in found.items() if columns}


def _plain(name: str) -> str:
    stem, dot, version = name.upper().rpartition(".")
    return stem if dot and stem.startswith("ENS") and version.isdecimal() else name.upper()
