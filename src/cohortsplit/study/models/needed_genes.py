"""The genes that a saved model reads, found by name in new data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cohortsplit.arrays import Flags, Ints
from cohortsplit.data.expression import Expression
from cohortsplit.data.gene_spellings import near_spellings
from cohortsplit.data.gene_versions import under_names
from cohortsplit.errors import InputError, Notice, counted, name_some, naming
from cohortsplit.preprocess.transformer import Preprocessor

MOSTLY_MISSING = "mostly_missing"


@dataclass(frozen=True, eq=False)
class NeededGenes:
    """Genes are given as places among ``features``, the training genes.

    ``idle`` are those of the panel that an adapted model's reference lacked, and that it has no use for.
    """

    model: str
    features: pd.Index
    steps: Preprocessor
    panel: Ints
    idle: Ints

    @cached_property
    def places(self) -> Ints:
        """The panel, and whatever the steps read."""
        return self.steps.genes_for(self.panel)

    def find(self, X: pd.DataFrame, *, may_lack: bool) -> tuple[pd.DataFrame, Ints, Ints]:
        """``X`` under the training set's columns, and the needed genes that it has and lacks."""
        if not isinstance(X, pd.DataFrame):
            raise InputError(
                "Genes are matched by name, and an array has none.\nGive a data frame of samples by genes."
            )
        features, needed = self.features, self.places
        if X.columns.equals(features) and X.to_numpy().dtype == np.float64:  # Each step below makes a copy.
            return X, needed, needed[:0]
        X = under_names(X.set_axis(X.columns.astype(str), axis=1), features)[0]
        given, X = X.columns, X.loc[:, X.columns.isin(features)]
        if len(repeated := X.columns[X.columns.duplicated()].unique()):
            raise InputError(
                f"The data hold {name_some(repeated)} more than once.\nKeep one column for each gene."
            )
        if X.columns.empty and len(needed) and features[needed].isin(X.index).all():
            raise InputError(
                "The genes are in the rows.\nGive a data frame of samples by genes, such as X.T."
            )
        has = features[needed].isin(X.columns)
        if len(absent := needed[~has]):
            self._allow_absent(absent, given, may_lack=may_lack, shares_none=X.columns.empty)
        try:
            return X.reindex(columns=features).astype(np.float64), needed[has], absent
        except ValueError as error:
            raise InputError(f"Expression must be numbers ({error}).\nMend that value.") from None

    def refuse_gaps(self, known: pd.DataFrame, present: Ints) -> None:
        """``--impute`` is part of a model, so it is too late to give it here."""
        if self.steps.fills_gaps:
            return
        values = known.to_numpy()
        if (gaps := np.isnan(values) & np.isin(np.arange(values.shape[1]), present)).any():
            where = Expression(values, known.index, known.columns.to_numpy()).locate(gaps)
            raise InputError(
                f"The data have {counted(int(gaps.sum()), 'missing value')} among the genes that the "
                f"{self.model} model needs, and it was made without --impute: {where}.\nRemove those "
                "samples, or remove those genes and give --missing-genes mean. For a model that fills gaps, "
                "give --impute to `train`, `run` or `adapt`."
            )

    def _allow_absent(self, absent: Ints, given: pd.Index, *, may_lack: bool, shares_none: bool) -> None:
        stopped = self.steps.stopped_without(absent)
        possible = not stopped and not (len(self.panel) and np.isin(self.panel, absent).all())
        wanted = np.setdiff1d(absent, self.idle)
        is_spared = not len(wanted) or (self.steps.expects_absent and not np.isin(self.panel, wanted).any())
        if possible and (may_lack or is_spared):
            return
        why = f" Its {stopped.noun} cannot do without so many." if stopped else ""
        why += near_spellings(self.features[absent], given)
        hint = " --missing-genes mean does without them." if possible else ""
        if shares_none:
            hint = " If one side holds probes, `validate` takes a --gene-map."
        raise InputError(
            f"The data lack {len(absent):,} of the {counted(len(self.places), 'gene')} that the {self.model} "
            f"model needs: {name_some(self.features[absent])}.{why}\n"
            f"Give a matrix that has them under the same names, or train with --genes-in.{hint}"
        )


def gap_notices(mostly_missing: Mapping[str, Flags], ids: pd.Index, consequence: str) -> Iterator[Notice]:
    """One notice for the samples that each of these models could only guess at."""
    if found := {name: rows for name, rows in mostly_missing.items() if rows.any()}:
        counts = ", ".join(
            f"{counted(int(rows.sum()), 'sample')} under {name}" for name, rows in found.items()
        )
        message = (
            f"Genes that make up over half of the model have no value in {counts}, so the result says "
            f"little of those patients. {consequence}"
        )
        yield Notice("mostly_missing", message + naming(ids[np.any(list(found.values()), axis=0)]))
