"""The regression on the clinical columns and the primary model's score together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from cohortsplit.errors import InputError, name_some
from cohortsplit.evaluation.clinical import ClinicalDesign, with_gene_score
from cohortsplit.models.catalogue import family
from cohortsplit.models.predictor import Predictor
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.target import Predicted
from cohortsplit.preprocess.step import Sheet
from cohortsplit.readers import find_column
from cohortsplit.results import Part
from cohortsplit.saved_state import State, restored, state_of
from cohortsplit.study.fitting.estimators import COMBINED
from cohortsplit.study.models.saved import SavedModel


@dataclass(frozen=True, eq=False)
class Regression:
    """A fitted regression on some ``columns`` of a sheet, and perhaps a gene score."""

    columns: list[str]
    design: ClinicalDesign
    estimator: Any
    cutoff: float | None

    def apply(self, kind: OutcomeKind, sheet: pd.DataFrame, genes: Predicted | None = None) -> Predicted:
        """``sheet`` has a row for each of the gene model's predictions, in their order."""
        table = sheet[[find_column(sheet, name, option="--clinical") for name in self.columns]]
        table = table.set_axis(self.columns, axis=1)
        table = table if genes is None else with_gene_score(table, kind.link(genes))
        return kind.with_cutoff(kind.predict(self.estimator, self.design.transform(table)), self.cutoff)


@dataclass(frozen=True, eq=False)
class Combined(Predictor):
    tag = "combined"
    not_adaptable = "The combined model cannot be adapted.\nAdapt the gene model that it builds on."

    gene_model: Predictor
    regression: Regression

    def predict(self, X: pd.DataFrame, samples: Sheet, kind: OutcomeKind) -> Predicted:
        samples = pd.DataFrame() if samples is None else samples
        if len(absent := X.index.difference(samples.index, sort=False)) or samples.index.has_duplicates:
            raise InputError(
                f"The clinical sheet does not have one row for each sample: "
                f"{name_some([*absent, *samples.index[samples.index.duplicated()]])}.\n"
                "Give a row for every sample of the matrix, under the same id."
            )
        return self.regression.apply(kind, samples.loc[X.index], self.gene_model.predict(X, samples, kind))

    def for_sharing(self, kind: OutcomeKind) -> Self:
        regression = replace(self.regression, estimator=self.regression.estimator._for_sharing(kind))
        return replace(super().for_sharing(kind), regression=regression)

    def state(self) -> State:
        own = self.regression
        state = {"design": own.design.stored(), "estimator": state_of(own.estimator)}
        return {"gene_model": self.gene_model, **vars(own), **state, "n_terms": own.estimator.n_features_in_}

    @classmethod
    def restore(cls, state: State, kind: OutcomeKind, features: Sequence[str]) -> Self:
        terms = [f"x{j}" for j in range(state["n_terms"])]
        estimator = restored(family(kind).baseline.estimator, state["estimator"], terms)
        del estimator.feature_names_in_
        design = ClinicalDesign.restored(state["design"])
        return cls(state["gene_model"], Regression(state["columns"], design, estimator, state["cutoff"]))


@dataclass(frozen=True, eq=False, repr=False)
class CombinedModel(SavedModel):
    """A saved model of genes and clinical ``columns``. It needs ``samples``, a sheet indexed by id."""

    builds_on: str
    columns: list[str]

    @classmethod
    def of(cls, genes: SavedModel, combined: Combined) -> Self:
        regression = combined.regression
        locked = None
        if genes.locked and regression.cutoff is not None:
            locked = replace(genes.locked, value=regression.cutoff)
        parts = genes.kind, genes.steps, combined, locked, genes.trained_on
        return cls(COMBINED, False, *parts, genes.name, regression.columns)

    def _parts(self) -> Iterator[Part]:
        yield from super()._parts()
        yield f"It adds to {self.builds_on} these columns of a sheet: {name_some(self.columns, 10)}."

    def __repr__(self) -> str:
        return f"CombinedModel({self.builds_on} and {', '.join(self.columns)})"
