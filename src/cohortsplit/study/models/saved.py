"""A fitted model, applied to new samples whose genes are found by name."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from cohortsplit.arrays import Floats
from cohortsplit.checks.fingerprints.record import Fingerprints
from cohortsplit.checks.shift import GeneSummary, align_genes, measure_shift
from cohortsplit.data.gene_versions import under_names
from cohortsplit.errors import CohortWarning, InputError, counted, name_some
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.target import Predicted
from cohortsplit.records.scoring import LockedCutoff, Transfer
from cohortsplit.study.fitting.estimators import how_to_give
from cohortsplit.study.models.scale import Mismatch, TrainingScale
from cohortsplit.study.models.transfer import mismatch_notices, share_lost


@dataclass(frozen=True, eq=False)
class OwnSource:
    """How to make a user's estimator again, and its `OutcomeKind.link` for the first training samples.

    ``training`` is the digest of all of them. A model without its study has only the source's file name.
    """

    source: str
    code: str
    seed: int
    max_genes: int | None
    first_links: Floats
    training: str | None = None


@dataclass(frozen=True, eq=False)
class Application:
    predicted: Predicted
    transfer: Transfer
    ranking: Floats


@dataclass(frozen=True, eq=False, repr=False)
class SavedModel:
    """A fitted model with its transforms. It takes expression as it was read, and finds genes by name.

    Attributes
    ----------
    name : str
        The classifier, such as ``"nsc"``.
    classes : tuple of str
        What the columns of `predict_proba` stand for.
    positive, negative : str
        The names of two classes.
    primary : bool
        Whether it is its study's primary classifier.
    n_train : int
        How many samples it was fitted on.
    cutoff : float or None
        The probability above which a sample is called positive, if ``--cutoff`` locked one.
    """

    name: str
    primary: bool
    n_train: int
    _kind: OutcomeKind
    _pipeline: Pipeline
    _features: pd.Index
    _scale: TrainingScale
    _summary: GeneSummary | None = None  # of the panel, after the transforms
    _fingerprints: Fingerprints | None = None
    _training: str | None = None  # equal for models of one training set
    _outcome: str | None = None
    _group: str | None = None
    _folder: Path | None = None
    _cutoff: LockedCutoff | None = None
    _own: OwnSource | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self._kind.calls)

    @property
    def positive(self) -> str | None:
        return getattr(self._kind, "positive", None)

    @property
    def negative(self) -> str | None:
        return getattr(self._kind, "negative", None)

    @property
    def cutoff(self) -> float | None:
        return self._cutoff.value if self._cutoff else None

    @property
    def _lacks(self) -> str | None:
        """Why it cannot predict, and what to do, if it cannot."""
        estimator = self._pipeline[-1]
        if self._own and not hasattr(estimator, "estimator_"):
            return (
                f"The model '{self.name}' is the user's own estimator, which is never stored. It is refitted "
                f"from the study's training samples when it is to predict.\nTo `cohortsplit predict` or "
                f"`validate`, {how_to_give(self.name, self._own.source)}."
            )
        if not all(hasattr(estimator, name) for name in getattr(estimator, "_private", ())):
            return (
                f"The {self.name} model is made of its training samples, which stay in its study's private/ "
                "folder, and that is not at hand.\nUse it inside its study, or name another model's folder. "
                "Those who may see the patients can be sent private/ too, to lie beside the models' folder."
            )
        return None

    @property
    def genes(self) -> list[str]:
        """The genes that new data must have: all of them after median-centring or log-CPM, else the panel."""
        return list(self._features) if self._pipeline[0].needs_all_genes else self._panel

    @property
    def _panel(self) -> list[str]:
        return list(self._features[self._pipeline[-1].support_])

    def predict_proba(self, X: pd.DataFrame | pd.Series) -> Floats:
        """Each sample's probability of each class: of two, the negative and then the positive one.

        For survival the second column is the risk of the event by the horizon. ``X`` is a frame of samples
        by genes, or one sample as a series. Data that are shifted, or on another scale than the training
        set, raise a `CohortWarning`. ``cohortsplit predict`` would withhold what this then returns.
        """
        return by_class(self._warned(X))

    def predict(self, X: pd.DataFrame | pd.Series) -> Any:
        """Each sample's class by name or, for survival, its risk score."""
        return self._kind.present(self._warned(X))

    def __repr__(self) -> str:
        return (
            f"SavedModel({self.name}: {self._kind.description}, fitted on {counted(self.n_train, 'sample')}, "
            f"needs {counted(len(self.genes), 'gene')})"
        )

    def _warned(self, X: pd.DataFrame | pd.Series) -> Predicted:
        X = X.to_frame().T if isinstance(X, pd.Series) else X
        predicted = self._apply(X).predicted
        for notice in mismatch_notices(
            self._mismatch(X), X.index, "Do not use these probabilities or calls."
        ):
            warnings.warn(notice.message, CohortWarning, stacklevel=3)
        return predicted

    def _mismatch(self, X: pd.DataFrame) -> Mismatch:
        """How these samples, which `_apply` has accepted, differ from the training set."""
        known = self._known_genes(X, may_lack=True)[0]
        return self._scale.mismatch(known, self._pipeline[0], self._pipeline[-1].support_)

    def _apply(self, X: pd.DataFrame, align: str = "none", missing: str = "refuse") -> Application:
        (_, transformer), (_, estimator) = self._pipeline.steps
        if self._lacks:
            raise InputError(self._lacks)
        if self._summary is None and (align, missing) != ("none", "refuse"):
            raise InputError(
                f"The {self.name} model was saved without the means and sds of its transformed genes, which "
                "--align and --missing-genes need.\nTrain it again, with `cohortsplit train --force`."
            )
        known, absent = self._known_genes(X, may_lack=missing == "mean")
        # Predictions do not depend on the other genes, which get a value that every transform accepts.
        given = self._features.isin(self.genes) & ~self._features.isin(absent)
        filled = pd.DataFrame(np.where(given, known.to_numpy(), 1.0), known.index, self._features, copy=False)
        values = np.array(transformer.transform(filled), dtype=np.float64)
        panel, lacking = values[:, estimator.support_], pd.Index(self._panel).isin(absent)
        shift, lost = None, 0.0
        if summary := self._summary:
            panel[:, lacking] = np.nan
            shift = measure_shift(summary, panel)
            panel = align_genes(summary, panel) if align == "genes" else panel
            values[:, estimator.support_] = np.where(lacking, summary.mean, panel)
            lost = share_lost(estimator, self._panel, lacking, summary)
        frame = pd.DataFrame(values, known.index, self._features, copy=False)
        predicted = self._kind.predict(estimator, frame)
        # Under a shift probabilities can all round to 1, and the log odds behind them keep the order.
        log_odds = getattr(estimator, "_log_odds", None)
        return Application(
            self._kind.with_cutoff(predicted, self.cutoff),
            Transfer(len(self._panel), list(absent), lost, shift, align == "genes"),
            log_odds(estimator.decision_function(frame)) if log_odds else ranking_of(self._kind, predicted),
        )

    def _known_genes(self, X: pd.DataFrame, *, may_lack: bool) -> tuple[pd.DataFrame, pd.Index]:
        """``X`` with the training set's columns, NaN where it has none, and the needed ones it lacks."""
        if not isinstance(X, pd.DataFrame):
            raise InputError(
                "Genes are matched by name, and an array has none.\nGive a data frame of samples by genes."
            )
        X = under_names(X.set_axis(X.columns.astype(str), axis=1), self._features)[0]
        X = X.loc[:, X.columns.isin(self._features)]
        if len(repeated := X.columns[X.columns.duplicated()].unique()):
            raise InputError(
                f"The data hold {name_some(repeated)} more than once.\nKeep one column for each gene."
            )
        genes, needs_all = pd.Index(self.genes), self._pipeline[0].needs_all_genes
        absent = genes.difference(X.columns, sort=False)
        if len(absent) and (needs_all or not may_lack or len(absent) == len(genes)):
            why = " Its median-centring or log-CPM depends on all genes." if needs_all else ""
            fill = "" if needs_all or may_lack else " --missing-genes mean does without them."
            if X.columns.empty:
                fill = " If one side holds probes, `validate` takes a --gene-map."
            raise InputError(
                f"The data lack {len(absent):,} of the {counted(len(genes), 'gene')} that the {self.name} "
                f"model needs: {name_some(absent)}.{why}\n"
                f"Give a matrix that has them under the same names, or train with --genes-in.{fill}"
            )
        try:
            return X.reindex(columns=self._features).astype(np.float64), absent
        except ValueError as error:
            raise InputError(f"Expression must be numbers ({error}).\nMend that value.") from None


def by_training(models: Iterable[SavedModel]) -> list[list[SavedModel]]:
    """The models of each training set, the primary first."""
    sets: dict[str | bytes, list[SavedModel]] = {}
    for model in sorted(models, key=lambda model: not model.primary):
        sets.setdefault(model._training or model._scale.genes.mean.tobytes(), []).append(model)
    return list(sets.values())


def ranking_of(kind: OutcomeKind, predicted: Predicted) -> Floats:
    """The score, or where that is itself the probability, its log odds."""
    if predicted.score is not predicted.probability:
        return predicted.score
    return kind.link(predicted).reshape(predicted.score.shape)


def by_class(predicted: Predicted) -> Floats:
    """The probabilities with a column for each class, also if there are two."""
    probability = np.asarray(predicted.probability)
    return np.column_stack([1 - probability, probability]) if probability.ndim == 1 else probability
