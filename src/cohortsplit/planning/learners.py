"""A cohort and a model, ready to be trained on any subset: by shared sums, or by the model's own ``fit``."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Protocol, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import logit

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.errors import CohortWarning, InputError, counted
from cohortsplit.models.classification.compound_covariate import CompoundCovariate
from cohortsplit.models.classification.shrunken_centroids import ShrunkenCentroids
from cohortsplit.models.classification.tuning import probabilities
from cohortsplit.models.survival.compound_covariate import CoxCompoundCovariate
from cohortsplit.models.survival.foreign import risk_scores
from cohortsplit.planning.centroid_path import CentroidPath
from cohortsplit.planning.cox_sums import cox_scores
from cohortsplit.planning.measures import Predictions
from cohortsplit.planning.outcome import Outcome
from cohortsplit.planning.running_sums import compound_scores
from cohortsplit.resampling.estimators import fit_with_groups, positive_scores, seeded

# Some samples' called classes, scores and margins; and how to get them from a fitted model.
Answer: TypeAlias = tuple[Any, Floats, Floats]
Reader: TypeAlias = Callable[[Any, Any, Outcome], Answer]
# A vote of 0 or 1 has no log-odds.
_LEAST_PROBABILITY = 1e-3


class Learner(Protocol):
    """``batch`` splits are fitted at once, and ``least_splits`` are drawn before a plan may stop."""

    is_compiled: ClassVar[bool]
    batch: ClassVar[int]
    least_splits: ClassVar[int]

    def predict(self, train: Flags, copies: Ints | None, seeds: list[int]) -> Predictions:
        """``train`` and a bootstrap's ``copies`` have shape (n_splits, n_sizes, n_samples)."""


@dataclass(frozen=True, eq=False)
class RunningSums:
    """The compound covariate predictor at a fixed alpha, in compiled loops."""

    X: Floats
    outcome: Outcome
    alpha: float
    is_compiled: ClassVar[bool] = True
    batch: ClassVar[int] = 25
    least_splits: ClassVar[int] = 200

    def predict(self, train: Flags, copies: Ints | None, seeds: list[int]) -> Predictions:
        used = train.astype(np.int8) if copies is None else copies * train
        return Predictions.of(
            compound_scores(self.X, self.outcome.strata, used, self.alpha, nested=copies is None)
        )


class RiskSums(RunningSums):
    """The same for the Cox compound covariate."""

    def predict(self, train: Flags, copies: Ints | None, seeds: list[int]) -> Predictions:
        return Predictions.of(cox_scores(self.X, self.outcome.times, train, self.alpha))


@dataclass(frozen=True, eq=False)
class Refits:
    """Any estimator, cloned and fitted for each training set.

    If the user gave a data frame, ``axes`` holds its ids and genes, and the estimator gets them too.
    """

    X: Floats
    outcome: Outcome
    estimator: Any
    read: Reader
    axes: tuple[pd.Index, pd.Index] | None = None
    is_compiled: ClassVar[bool] = False
    batch: ClassVar[int] = 1
    least_splits: ClassVar[int] = 50

    def predict(self, train: Flags, copies: Ints | None, seeds: list[int]) -> Predictions:
        """Only held-out samples are predicted."""
        n_strata = len(self.outcome.names)
        called, scores = np.zeros(train.shape, dtype=np.intp), np.zeros(train.shape)
        margins = np.zeros((*train.shape, n_strata if n_strata > 2 else 1))
        for cell in np.ndindex(train.shape[:2]):
            rows, test = np.flatnonzero(train[cell]), np.flatnonzero(~train[cell])
            groups = self.outcome.groups
            if copies is not None:
                rows, groups = np.repeat(rows, copies[cell][rows]), self.outcome.patients
            try:
                answer = self._answer(rows, None if groups is None else groups[rows], test, seeds[cell[0]])
            except ValueError as error:
                raise InputError(
                    f"The classifier failed on a training set of {counted(len(rows), 'sample')}: {error}"
                ) from error
            called[cell][test], scores[cell][test] = answer[:2]
            margins[cell][test] = answer[2].reshape(len(test), -1)
        return Predictions(called, scores, margins)

    def _answer(self, rows: Ints, groups: Ints | None, test: Ints, seed: int) -> Answer:
        X, y = self._take(rows), self.outcome.for_fit(rows)
        # A plan tries training sets that are too small on purpose, and no study will use them.
        with warnings.catch_warnings(action="ignore", category=CohortWarning):
            model = fit_with_groups(seeded(self.estimator, seed), X, y, groups)
        return self.read(model, self._take(test), self.outcome)

    def _take(self, rows: Ints) -> Any:
        if self.axes is None:
            return self.X[rows]
        return pd.DataFrame(self.X[rows], self.axes[0][rows], self.axes[1], copy=False)


class PathRefits(Refits):
    """Nearest shrunken centroids in compiled loops, wherever there are inner folds to tune on."""

    def _answer(self, rows: Ints, groups: Ints | None, test: Ints, seed: int) -> Answer:
        scores = CentroidPath(self.X, self.outcome.strata, self.estimator).scores(rows, groups, test)
        if scores is None:
            return super()._answer(rows, groups, test, seed)
        if scores.shape[1] > 2:
            return scores.argmax(axis=1), scores[:, 0], scores - scores.mean(axis=1, keepdims=True)
        log_odds = scores[:, 1] - scores[:, 0]
        return log_odds > 0, probabilities(log_odds)[:, 1], log_odds


def read_two_classes(fitted: Any, X: Any, outcome: Outcome) -> Answer:
    scores = margins = positive_scores(fitted, X)
    if hasattr(fitted, "predict_proba"):
        if hasattr(fitted, "decision_function"):
            margins = np.asarray(fitted.decision_function(X), dtype=float)
        else:
            margins = logit(np.clip(scores, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
    return np.ravel(fitted.predict(X)) == outcome.levels[1], scores, _finite(margins)


def read_several_classes(fitted: Any, X: Any, outcome: Outcome) -> Answer:
    levels = pd.Index(outcome.levels)
    called = levels.get_indexer(pd.Index(np.ravel(fitted.predict(X))))
    margins = (called[:, None] == np.arange(len(levels))).astype(float)
    # A class that only patients with several samples have can be missing from a training set.
    if np.array_equal(getattr(fitted, "classes_", ()), outcome.levels):
        by_class = fitted.decision_function(X) if hasattr(fitted, "decision_function") else None
        # A one-against-one model has a column for each pair of classes.
        if by_class is not None and np.shape(by_class) == margins.shape:
            margins = _finite(np.asarray(by_class, dtype=float))
        elif hasattr(fitted, "predict_proba"):
            margins = _finite(np.log(np.maximum(fitted.predict_proba(X), _LEAST_PROBABILITY)))
    return called, margins[:, 0], margins - margins.mean(axis=1, keepdims=True)


def read_risk(fitted: Any, X: Any, outcome: Outcome) -> Answer:
    risk = risk_scores(fitted, X)
    return 0, risk, risk


def _finite(margins: Floats) -> Floats:
    return np.nan_to_num(margins, posinf=1e100, neginf=-1e100)


def fixed_alpha(estimator: Any) -> float | None:
    """The alpha of a compound covariate itself, if it is valid and nothing else limits the genes."""
    if (
        type(estimator) not in (CompoundCovariate, CoxCompoundCovariate)
        or getattr(estimator, "max_genes", None) is not None
    ):
        return None
    alpha = estimator.alpha
    return float(alpha) if isinstance(alpha, Real) and 0 < float(alpha) <= 1 else None


def _summed(kind: type[RunningSums]) -> Callable[[Refits], Learner]:
    def quicker(plain: Refits) -> Learner:
        alpha = fixed_alpha(plain.estimator)
        return plain if alpha is None else kind(plain.X, plain.outcome, alpha)

    return quicker


def _along_path(plain: Refits) -> Learner:
    return PathRefits(**vars(plain)) if CentroidPath.serves(plain.estimator) else plain


# A subclass may fit in its own way, so these go by the exact type.
QUICKER: dict[tuple[type, Reader], Callable[[Refits], Learner]] = {
    (CompoundCovariate, read_two_classes): _summed(RunningSums),
    (CoxCompoundCovariate, read_risk): _summed(RiskSums),
    (ShrunkenCentroids, read_two_classes): _along_path,
    (ShrunkenCentroids, read_several_classes): _along_path,
}


def quickest(plain: Refits) -> Learner:
    """A learner that gives the same predictions sooner, if there is one."""
    quicker = QUICKER.get((type(plain.estimator), plain.read))
    return plain if quicker is None else quicker(plain)
