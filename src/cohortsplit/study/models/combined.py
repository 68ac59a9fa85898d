"""The regression on the clinical columns and the primary model's score together."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from cohortsplit.arrays import Floats
from cohortsplit.errors import InputError, name_some
from cohortsplit.evaluation.clinical import ClinicalDesign, with_gene_score
from cohortsplit.models.catalogue import family
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.target import Predicted
from cohortsplit.readers import find_column
from cohortsplit.study.fitting.estimators import COMBINED
from cohortsplit.study.models.saved import SavedModel, by_class
from cohortsplit.study.models.storage import as_damage, packed_files, put_together, take_apart, unpacked

COMBINED_RECORD = "combined.json"


@dataclass(frozen=True, eq=False)
class Regression:
    """A fitted regression on some ``columns`` of a sheet, and perhaps a gene score."""

    columns: list[str]
    pipeline: Pipeline
    cutoff: float | None

    def apply(self, kind: OutcomeKind, sheet: pd.DataFrame, genes: Predicted | None = None) -> Predicted:
        """``sheet`` has a row for each of the gene model's predictions, in their order."""
        table = sheet[[find_column(sheet, name, option="--clinical") for name in self.columns]]
        table = table.set_axis(self.columns, axis=1)
        table = table if genes is None else with_gene_score(table, kind.link(genes))
        return kind.with_cutoff(kind.predict(self.pipeline, table), self.cutoff)


@dataclass(frozen=True, eq=False, repr=False)
class CombinedModel:
    """A saved model of genes and clinical columns. ``samples`` is a sheet, indexed by id like ``X``."""

    _genes: SavedModel
    _regression: Regression

    @property
    def genes(self) -> list[str]:
        return self._genes.genes

    @property
    def columns(self) -> list[str]:
        return list(self._regression.columns)

    def predict_proba(self, X: pd.DataFrame, samples: pd.DataFrame) -> Floats:
        """As `SavedModel.predict_proba`."""
        return by_class(self._apply(self._genes._warned(X), X.index, samples))

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Any:
        """As `SavedModel.predict`."""
        return self._genes._kind.present(self._apply(self._genes._warned(X), X.index, samples))

    def __repr__(self) -> str:
        return f"CombinedModel({self._genes.name} and {', '.join(self.columns)})"

    def _apply(self, genes: Predicted, ids: pd.Index, samples: pd.DataFrame) -> Predicted:
        if len(absent := ids.difference(samples.index, sort=False)) or samples.index.has_duplicates:
            raise InputError(
                f"The clinical sheet does not have one row for each sample: "
                f"{name_some([*absent, *samples.index[samples.index.duplicated()]])}.\n"
                "Give a row for every sample of the matrix, under the same id."
            )
        return self._regression.apply(self._genes._kind, samples.loc[ids], genes)


def combined_files(regression: Regression, genes: SavedModel, folder: str) -> dict[str, bytes]:
    """Its files, to lie beside the gene model's folder."""
    (_, design), (_, estimator) = regression.pipeline.steps
    arrays: dict[str, Any] = {}
    record = {
        "genes": genes.name,
        "training": genes._training,
        "columns": regression.columns,
        "cutoff": regression.cutoff,
        "design": design.stored(),
        "n_terms": estimator.n_features_in_,
        "fitted_classes": getattr(estimator, "classes_", None),
        "regress": take_apart(
            estimator._for_sharing(getattr(genes._kind, "horizon", None)), "regress", arrays
        ),
    }
    return packed_files(record, arrays, f"{folder}/{COMBINED}", COMBINED_RECORD)


def load_combined(folder: Path, load: Callable[[Path], SavedModel]) -> CombinedModel | None:
    """The combined model, if that is what the folder holds. ``load`` opens the gene model beside it."""
    if not (folder / COMBINED_RECORD).is_file():
        return None
    record, arrays = unpacked(folder, COMBINED_RECORD)
    genes = load(folder.parent / Path(record["genes"]).name)
    with as_damage(folder):
        if genes._training != record["training"]:
            raise ValueError(f"the model {genes.name} beside it is of another training set")
        terms = [f"x{j}" for j in range(record["n_terms"])]
        estimator = put_together(family(genes._kind).baseline.estimator, "regress", record, arrays, terms)
        del estimator.feature_names_in_
        pipeline = Pipeline([("design", ClinicalDesign.restored(record["design"])), ("regress", estimator)])
        return CombinedModel(genes, Regression(record["columns"], pipeline, record["cutoff"]))
