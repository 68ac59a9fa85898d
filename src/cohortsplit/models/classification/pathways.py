"""What the two pathway classifiers share: finding their gene sets among the training columns."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from cohortsplit.arrays import Ints
from cohortsplit.models.classification.base import Classifier
from cohortsplit.models.pathways.gene_sets import match_gene_sets

GeneSets: TypeAlias = Mapping[str, Iterable[Any]]
GeneMap: TypeAlias = Mapping[Any, str | Iterable[str]]


class PathwayClassifier(Classifier):
    """A classifier whose features are gene sets."""

    gene_sets: GeneSets | None
    gene_map: GeneMap | None

    def _match(self) -> tuple[list[str], list[Ints], dict[str, int]]:
        """The sets' names, their columns, and how much matched. Sets with the same columns count once."""
        features, gene_sets = getattr(self, "feature_names_in_", None), self.gene_sets or {}
        if features is None:
            features = [f"x{column}" for column in range(self.n_features_in_)]
            if isinstance(gene_sets, Mapping):
                gene_sets = {name: _positions_as_names(genes) for name, genes in gene_sets.items()}
        match = match_gene_sets(gene_sets, features, self.gene_map)
        names: dict[tuple[int, ...], str] = {}
        for name, columns in match.columns.items():
            names.setdefault(columns, str(name))
        counts = {"n_sets_matched": match.n_sets_matched, "n_genes_matched": match.n_genes_matched}
        return list(names.values()), [np.array(columns, dtype=np.intp) for columns in names], counts


def _positions_as_names(genes: Iterable[Any]) -> list[Any]:
    members = [genes] if isinstance(genes, str | Integral) else genes
    return [f"x{gene}" if isinstance(gene, Integral) else gene for gene in members]
