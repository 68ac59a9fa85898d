"""A fitted model, applied to new samples whose genes are found by name."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from cohortsplit.errors import CohortWarning, InputError, Notice, counted, name_some
from cohortsplit.study.scale import TrainingScale


@dataclass(frozen=True, eq=False, repr=False)
class SavedModel:
    """A fitted classifier with its transforms. It takes expression as it was read, and finds genes by name.

    Attributes
    ----------
    name : str
        The classifier, such as ``"nsc"``.
    positive, negative : str
        The two classes' names.
    primary : bool
        Whether it is its study's primary classifier.
    n_train : int
        How many samples it was fitted on.
    """

    name: str
    positive: str
    negative: str
    primary: bool
    n_train: int
    _pipeline: Pipeline
    _features: pd.Index
    _scale: TrainingScale

    @property
    def genes(self) -> list[str]:
        """The genes that new data must have: all of them after median-centring or log-CPM, else the panel."""
        needs_all = self._pipeline[0].needs_all_genes
        return list(self._features if needs_all else self._features[self._pipeline[-1].support_])

    def predict_proba(self, X: pd.DataFrame | pd.Series) -> NDArray[np.float64]:
        """Each sample's probability of the negative and of the positive class, shape (n_samples, 2).

        ``X`` is a frame of samples by genes, or one sample as a series. Data that look to be on another
        scale than the training set raise a `CohortWarning`.
        """
        probability, notice = self._apply(X)
        if notice:
            warnings.warn(notice.message, CohortWarning, stacklevel=2)
        return np.column_stack([1 - probability, probability])

    def predict(self, X: pd.DataFrame | pd.Series) -> NDArray[np.str_]:
        """Each sample's class by name."""
        return np.where(self.predict_proba(X)[:, 1] > 0.5, self.positive, self.negative)

    def __repr__(self) -> str:
        return (
            f"SavedModel({self.name}: {self.positive!r} against {self.negative!r}, "
            f"fitted on {counted(self.n_train, 'sample')}, needs {counted(len(self.genes), 'gene')})"
        )

    def _apply(self, X: pd.DataFrame | pd.Series) -> tuple[NDArray[np.float64], Notice | None]:
        known = self._known_genes(X)
        needed = self._features.isin(self.genes)
        # Predictions do not depend on the other genes, which get a value that every transform accepts.
        filled = pd.DataFrame(
            np.where(needed, known.to_numpy(), 1.0), known.index, self._features, copy=False
        )
        probability = self._pipeline.predict_proba(filled)[:, 1]
        return probability, self._scale.mismatch(known, self._pipeline[0])

    def _known_genes(self, X: pd.DataFrame | pd.Series) -> pd.DataFrame:
        """``X`` with the training set's columns, in their order. Genes that it lacks and may lack are NaN."""
        if isinstance(X, pd.Series):
            X = X.to_frame().T
        if not isinstance(X, pd.DataFrame):
            raise InputError(
                "Genes are matched by name, and an array has none.\nGive a data frame of samples by genes."
            )
        X = X.set_axis(X.columns.astype(str), axis=1)
        X = X.loc[:, X.columns.isin(self._features)]
        if len(repeated := X.columns[X.columns.duplicated()].unique()):
            raise InputError(
                f"The data hold {name_some(repeated)} more than once.\nKeep one column for each gene."
            )
        genes = pd.Index(self.genes)
        if len(absent := genes.difference(X.columns, sort=False)):
            why = (
                " Its median-centring or log-CPM depends on all genes."
                if self._pipeline[0].needs_all_genes
                else ""
            )
            raise InputError(
                f"The data lack {len(absent):,} of the {counted(len(genes), 'gene')} that the {self.name} "
                f"model needs: {name_some(absent)}.{why}\n"
                "Give a matrix that has them, under the same names."
            )
        try:
            return X.reindex(columns=self._features).astype(np.float64)
        except ValueError as error:
            raise InputError(f"Expression must be numbers ({error}).\nMend that value.") from None
