"""A cohort and a model, ready to be trained on any subset: by the model's own ``fit``, or by shared sums."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.errors import CohortWarning, InputError, counted
from cohortsplit.models.catalogue import family
from cohortsplit.models.classification.compound_covariate import CompoundCovariate
from cohortsplit.models.classification.shrunken_centroids import ShrunkenCentroids
from cohortsplit.models.classification.tuning import probabilities
from cohortsplit.models.survival.compound_covariate import CoxCompoundCovariate
from cohortsplit.outcomes.binary.kind import Binary
from cohortsplit.outcomes.classes import Classes
from cohortsplit.outcomes.survival.metrics import FollowUp
from cohortsplit.outcomes.target import Predicted
from cohortsplit.outcomes.truth import Truth
from cohortsplit.planning.resampled.centroid_path import CentroidPath
from cohortsplit.planning.resampled.cox_sums import cox_scores
from cohortsplit.planning.resampled.learner import Answer, Learner
from cohortsplit.planning.resampled.running_sums import compound_scores
from cohortsplit.planning.resampled.stand_ins import STAND_INS, StandIn
from cohortsplit.preprocess.transformer import Preprocessor
from cohortsplit.resampling.estimators import fit_with_groups, seeded

# Models that the quick blend stands in for.
BLENDS = ("blend", "ridge")
# From this share of the cohort up, where a plan chooses, the steps are fitted a second time.
_SECOND_FIT = 0.3


@dataclass(frozen=True, eq=False)
class Refits(Learner):
    """Any estimator, cloned and fitted for each training set. If ``X`` is a data frame, it gets one too."""

    X: Any
    truth: Truth
    estimator: Any
    with_probability: bool = False
    allows_stand_in: bool = True
    removes_offsets: bool = False  # whether a stand-in is to correct the batches

    def predict(self, train: Flags, copies: Ints | None, seeds: list[int]) -> Answer:
        tables: dict[str, Any] = {}
        for cell in np.ndindex(train.shape[:2]):
            rows, test = np.flatnonzero(train[cell]), np.flatnonzero(~train[cell])
            groups = self.truth.groups
            if copies is not None:
                rows, groups = np.repeat(rows, copies[cell][rows]), self.truth.patients
            try:
                predicted, margins = self._answer(
                    rows, None if groups is None else groups[rows], test, seeds[cell[0]]
                )
            except ValueError as error:
                raise InputError(
                    f"The classifier failed on a training set of {counted(len(rows), 'sample')}: {error}"
                ) from error
            for name, values in (predicted.arrays | {"margins": margins}).items():
                if name not in tables:
                    tables[name] = np.zeros(train.shape + values.shape[1:], values.dtype)
                tables[name][cell][test] = values
        margins = tables.pop("margins")
        return type(predicted)(**tables), margins

    def _answer(self, rows: Ints, groups: Ints | None, test: Ints, seed: int) -> Answer:
        X, new, kind = _rows(self.X, rows), _rows(self.X, test), self.truth.kind
        y = self.truth.target.take(rows).for_foreign_fit(self.estimator, getattr(X, "index", None))
        # A plan tries training sets that are too small on purpose, and no study will use them.
        with warnings.catch_warnings(action="ignore", category=CohortWarning):
            model = fit_with_groups(seeded(self.estimator, seed), X, y, groups)
        predicted, margins = kind.decide(model, new)
        return kind.predict(model, new) if self.with_probability else predicted, margins


@dataclass(frozen=True, eq=False)
class Preprocessed(Learner):
    """Steps that learn from other samples, and then a learner.

    The steps are fitted twice for each split, on the smallest training set of the sizes that the fit serves.
    That set lies inside the others, so no held-out sample is in it.
    """

    plain: Refits
    steps: Any
    then: Preprocessor | None = None  # what corrects batches

    @property
    def shares_work(self) -> bool:
        return behind(self.plain, None, self.then).shares_work

    def predict(self, train: Flags, copies: Ints | None, seeds: list[int]) -> Answer:
        is_large, raw = train[0].mean(axis=1) >= _SECOND_FIT, self.plain.X
        answers = []
        for sizes in filter(np.any, (~is_large, is_large)):
            with warnings.catch_warnings(action="ignore", category=CohortWarning):
                X = clone(self.steps).fit(_rows(raw, np.flatnonzero(train[0, sizes][0]))).transform(raw)
            learner = behind(replace(self.plain, X=X), None, self.then)
            answers.append(
                learner.predict(train[:, sizes], None if copies is None else copies[:, sizes], seeds)
            )
        return _along_sizes(answers)


@dataclass(frozen=True, eq=False)
class PreprocessedOnce(Learner):
    """Our own steps, which need few samples, and then a stand-in, which takes less time than they do.

    The splits of a batch have the same smallest training set, and the steps are fitted on that.
    """

    plain: Refits
    steps: Preprocessor
    is_compiled, batch, stands_in, needs_common_start = True, StandIn.batch, True, True

    def predict(self, train: Flags, copies: Ints | None, seeds: list[int]) -> Answer:
        common = _rows(self.plain.X, np.flatnonzero(train.all(axis=(0, 1))))
        X = np.asarray(clone(self.steps).fit(common).transform(self.plain.X))
        if (unseen := np.isnan(np.asarray(common)).all(axis=0)).any():
            X = np.where(unseen, 0, X)  # Their gaps were filled with no value of theirs.
        return quickest(replace(self.plain, X=X)).predict(train, copies, seeds)


@dataclass(frozen=True, eq=False)
class Corrected(Learner):
    """Batch correction, and then a learner. A smaller set's offsets would leave their errors in the data."""

    plain: Refits
    steps: Preprocessor

    def predict(self, train: Flags, copies: Ints | None, seeds: list[int]) -> Answer:
        raw, target, answers = self.plain.X, self.plain.truth.target, []
        for size, members in enumerate(train[0]):
            rows = np.flatnonzero(members)
            steps, values = clone(self.steps), np.empty(raw.shape)
            values[rows] = steps.fit_transform(_rows(raw, rows), target.take(rows).for_fit())
            values[~members] = steps.transform(_rows(raw, np.flatnonzero(~members)))
            learner = quickest(
                replace(self.plain, X=pd.DataFrame(values, raw.index, raw.columns, copy=False))
            )
            answers.append(
                learner.predict(train[:, [size]], None if copies is None else copies[:, [size]], seeds)
            )
        return _along_sizes(answers)


def behind(plain: Refits, steps: Any, correction: Preprocessor | None = None) -> Learner:
    """The quickest learner behind these steps, if there are any."""
    is_ours, quick = isinstance(steps, Preprocessor), quickest(plain)
    if is_ours and steps.corrects_batches:
        if quick.stands_in:
            plain, steps = replace(plain, removes_offsets=True), steps.without_batches()
        else:
            steps, correction = steps.parted()
        if not steps.learns:
            plain, steps = replace(plain, X=steps.fit_transform(plain.X)), None
    if is_ours and steps is not None and quick.stands_in:
        return PreprocessedOnce(plain, steps)
    if steps is not None:
        return Preprocessed(plain, steps, correction)
    return quickest(plain) if correction is None else Corrected(plain, correction)


def _along_sizes(answers: list[Answer]) -> Answer:
    predicted, margins = zip(*answers, strict=True)
    return Predicted.joined(predicted, axis=1), np.concatenate(margins, axis=1)


def _rows(X: Any, rows: Ints) -> Any:
    if isinstance(X, pd.DataFrame):
        return pd.DataFrame(X.to_numpy()[rows], X.index[rows], X.columns, copy=False)
    return X[rows]


@dataclass(frozen=True, eq=False)
class RunningSums(Learner):
    """The compound covariate predictor at a fixed alpha, in compiled loops."""

    X: Floats
    target: Any
    alpha: float
    is_compiled, batch, least_splits = True, 25, 200

    def predict(self, train: Flags, copies: Ints | None, seeds: list[int]) -> Answer:
        used = train.astype(np.int8) if copies is None else copies * train
        margins = compound_scores(self.X, self.target.codes, used, self.alpha, nested=copies is None)
        return Predicted(margins, (margins > 0).view(np.int8)), margins


class RiskSums(RunningSums):
    """The same for the Cox compound covariate."""

    def predict(self, train: Flags, copies: Ints | None, seeds: list[int]) -> Answer:
        risks = cox_scores(self.X, self.target.times, train, self.alpha)
        return Predicted(risks), risks


class PathRefits(Refits):
    """Nearest shrunken centroids in compiled loops, wherever there are inner folds to tune on."""

    def _answer(self, rows: Ints, groups: Ints | None, test: Ints, seed: int) -> Answer:
        scores = CentroidPath(np.asarray(self.X), self.truth.target.strata, self.estimator).scores(
            rows, groups, test
        )
        if scores is None:
            return super()._answer(rows, groups, test, seed)
        if scores.shape[1] > 2:
            return Predicted(scores, scores.argmax(axis=1)), scores - scores.mean(axis=1, keepdims=True)
        log_odds = scores[:, 1] - scores[:, 0]
        return Predicted(probabilities(log_odds)[:, 1], (log_odds > 0).astype(np.intp)), log_odds


def fixed_alpha(estimator: Any) -> float | None:
    """The alpha of a compound covariate itself, if it is valid and nothing else limits the genes."""
    if (
        type(estimator) not in (CompoundCovariate, CoxCompoundCovariate)
        or getattr(estimator, "max_genes", None) is not None
    ):
        return None
    alpha = estimator.alpha
    return float(alpha) if isinstance(alpha, Real) and 0 < float(alpha) <= 1 else None


def _summed(sums: type[RunningSums]) -> Callable[[Refits], Learner]:
    def quicker(plain: Refits) -> Learner:
        alpha = fixed_alpha(plain.estimator)
        return plain if alpha is None else sums(np.ascontiguousarray(plain.X), plain.truth.target, alpha)

    return quicker


def _along_path(plain: Refits) -> Learner:
    return PathRefits(**vars(plain)) if CentroidPath.serves(plain.estimator) else plain


def _stand_in(plain: Refits) -> Learner:
    truth, models = plain.truth, family(plain.truth.kind).models
    for entry in (models[name] for name in BLENDS if name in models and plain.allows_stand_in):
        if type(plain.estimator) is entry.estimator and (made := STAND_INS.get(type(truth.target))):
            plain.estimator._check_parameters()
            batches = truth.batches if plain.removes_offsets else None
            return made(plain.X, truth.target, entry.selects, plain.estimator.max_genes, batches)
    return plain


# A subclass may fit in its own way, so these go by the exact type.
QUICKER: dict[tuple[type, type], Callable[[Refits], Learner]] = {
    (CompoundCovariate, Binary): _summed(RunningSums),
    (CoxCompoundCovariate, FollowUp): _summed(RiskSums),
    (ShrunkenCentroids, Binary): _along_path,
    (ShrunkenCentroids, Classes): _along_path,
}


def quickest(plain: Refits) -> Learner:
    """A learner that gives the same scores and calls sooner, or a blend's stand-in, if there is one."""
    quicker = QUICKER.get((type(plain.estimator), type(plain.truth.target)), _stand_in)
    return plain if plain.with_probability else quicker(plain)
