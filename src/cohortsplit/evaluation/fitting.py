"""Fit an estimator on some samples and predict others: the unit of work that goes to a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline

from cohortsplit.arrays import Ints
from cohortsplit.errors import InputError
from cohortsplit.outcomes.cutoffs import CutoffRule
from cohortsplit.outcomes.target import HeldOut, Predicted
from cohortsplit.outcomes.truth import Truth
from cohortsplit.resampling.estimators import fit_with_groups, seeded


@dataclass(frozen=True, eq=False)
class Table:
    """A caller's X. A frame of one number type is held as an array, which workers share without copying."""

    values: Any
    index: pd.Index | None = None
    columns: pd.Index | None = None

    @classmethod
    def of(cls, X: Any) -> "Table":
        if sparse.issparse(X):
            return cls(X.tocsr())
        if not isinstance(X, pd.DataFrame | pd.Series):
            return cls(np.asarray(X))
        kinds = set(X.dtypes) if X.ndim == 2 else set()
        if len(kinds) == 1 and isinstance(kind := kinds.pop(), np.dtype) and kind.kind in "iuf":
            return cls(np.ascontiguousarray(X.to_numpy()), X.index, X.columns)
        return cls(X)

    def rows(self, rows: Ints) -> Any:
        """A copy of these rows, of the kind that the caller gave."""
        if self.index is not None:
            return pd.DataFrame(self.values[rows], self.index[rows], self.columns, copy=False)
        return getattr(self.values, "iloc", self.values)[rows]

    @property
    def alone(self) -> "Table":
        return self


@dataclass(frozen=True, eq=False)
class Part:
    """The rows of a table at ``places``, with no copy. Neither a fit nor a worker gets any other."""

    whole: Table
    places: Ints

    def rows(self, rows: Ints) -> Any:
        return self.whole.rows(self.places[rows])

    @cached_property
    def alone(self) -> Table:
        """A table of its own, which is a copy."""
        return Table.of(self.whole.rows(self.places))

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self.alone.values, self.alone.index, self.alone.columns)


@dataclass(frozen=True, eq=False)
class Work:
    """What all fits share: the data, the unfitted estimators by name, and the rule for their cut-off."""

    X: Table | Part
    truth: Truth
    estimators: Mapping[str, Any]
    cutoff: CutoffRule | None = None

    def only(self, names: Sequence[str]) -> "Work":
        return replace(self, estimators={name: self.estimators[name] for name in names})


@dataclass(frozen=True, eq=False)
class Fit:
    """Train on some rows and predict others. ``place`` says which fit this is, if it fails.

    If ``centred``, the rows to predict are a new lab's, whose genes are first moved to the training means.
    """

    name: str
    train: Ints
    test: Ints
    seed: int
    place: str
    centred: bool = False


def hold_out(work: Work, fit: Fit) -> HeldOut:
    """Run one fit. Whatever it raises keeps its type, and gains the classifier's name and the fold."""
    try:
        model = train(seeded(work.estimators[fit.name], fit.seed), work, fit.train)
        predicted = (
            _predict_centred(model, work, fit) if fit.centred else predict(model, work, work.X.rows(fit.test))
        )
    except Exception as error:
        context = f"{fit.name} failed in {fit.place}."
        if len(error.args) == 1 and error.args[0] == str(error):
            error.args = (f"{context}\n{error}",)
        else:
            error.add_note(context)
        raise
    return HeldOut(fit.test, predicted, selected_features(model))


def train(estimator: Any, work: Work, rows: Ints) -> Any:
    """Fit the estimator itself on these rows, with the outcome as the caller gave it."""
    truth = work.truth.take(rows)
    return fit_with_groups(
        estimator, work.X.rows(rows), truth.target.for_fit_within(truth.batches), truth.groups
    )


def predict(model: Any, work: Work, X: Any) -> Predicted:
    """A fitted estimator's predictions for these samples."""
    predicted = work.truth.kind.predict(model, X)
    if np.isnan(predicted.score).any():
        raise InputError("Some of its scores are NaN.\nLook for missing values, or for a fit that diverged.")
    return predicted


def _predict_centred(model: Pipeline, work: Work, fit: Fit) -> Predicted:
    """No label is read. A linear model's ranking stays, and its probabilities do not saturate."""
    known, new = (model[0].transform(work.X.rows(rows)) for rows in (fit.train, fit.test))
    is_measured = pd.notna(work.X.rows(fit.test))  # A gap has been filled in the training set's units.
    shift = known.mean() - new.where(is_measured).mean()
    return predict(model[-1], work, new + is_measured * shift.fillna(0))


def selected_features(model: Any) -> Sequence[str] | None:
    """What a built-in classifier or scikit-learn's selectors chose. None if the model does not tell."""
    model = getattr(model, "best_estimator_", model)
    steps = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    last = getattr(steps[-1], "best_estimator_", steps[-1])
    chosen = getattr(last, "selected_features_", None)
    if chosen is not None and (len(steps) == 1 or hasattr(last, "feature_names_in_")):
        return [str(name) for name in chosen]
    selectors = [i for i, step in enumerate(steps) if hasattr(step, "get_support")]
    if chosen is None and not selectors:
        return None
    end = selectors[-1] + 1 if chosen is None else len(steps) - 1
    try:
        names = [str(name) for name in (model[:end] if len(steps) > 1 else model).get_feature_names_out()]
    except AttributeError:  # A step does not name its output, so features cannot be traced through it.
        return None
    # After a step that returns an array, a classifier knows its inputs only as x0, x1 and so on.
    by_position = {f"x{j}": name for j, name in enumerate(names)}
    return names if chosen is None else [by_position.get(name, name) for name in chosen]
