"""What the classifiers share: checked inputs, inner folds, and one score behind every prediction."""

import warnings
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import ClassifierMixin

from cohortsplit.arrays import Floats, Ints, take_columns
from cohortsplit.errors import CohortWarning, InputError, name_some
from cohortsplit.models.classification.tuning import probabilities
from cohortsplit.models.estimator import GeneEstimator, LinearModel
from cohortsplit.models.ranking.moments import ClassSums, Moments
from cohortsplit.outcomes.classes import class_codes
from cohortsplit.parallel import one_blas_thread
from cohortsplit.resampling.alignment import as_paired, first_index, patient_numbers, per_sample
from cohortsplit.resampling.folds import Folds, inner_folds
from cohortsplit.saved_state import ABOVE_ZERO, Layout, Numbers

_FOLD_DRAWS = 20


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Checked training data, with classes numbered from 0. Folds and sums are made when first asked for."""

    X: Floats
    y: Ints
    groups: Ints | None
    n_folds: int
    rng: np.random.Generator
    weights: Floats | None = None

    @cached_property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1

    @cached_property
    def folds(self) -> Folds:
        """The inner folds, each of which trains on every class. None if a class has a single patient."""
        # Patients who have samples of several classes can, rarely, bring all of a small class to one fold.
        for _ in range(_FOLD_DRAWS):
            folds = inner_folds(self.y, self.groups, self.n_folds, self.rng)
            if all(len(np.unique(self.y[train])) == self.n_classes for train, _ in folds):
                return folds
        return []

    @cached_property
    def sums(self) -> ClassSums:
        return ClassSums(self.X, self.y)

    def standardized(self, moments: Moments, genes: Ints) -> Floats:
        """These genes of every sample, as z-scores by the means and sds of ``moments``."""
        return (take_columns(self.X, genes) - moments.mean[genes]) / moments.total_sd[genes]


@dataclass(frozen=True, eq=False)
class Labels:
    """Per row of X: ``y``, a place in ``classes``, and ``groups``, patients numbered from 0.

    Of two classes, ``classes[1]`` is positive.
    """

    y: Ints
    classes: NDArray[Any]
    groups: Ints | None


class Classifier(ClassifierMixin, GeneEstimator):
    """A classifier that selects its genes and tunes itself inside ``fit``.

    A subclass writes ``_fit``, which sets ``support_``, ``selected_features_``, ``tuning_`` and the rest of
    ``_saved``, and ``_score``, which reads only those and treats each row on its own. One that sets
    ``_several_classes`` also takes more than two classes, and then scores with a column for each.
    """

    _several_classes: ClassVar[bool] = False
    _folds_parameter: ClassVar[str] = "n_inner_folds"

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Select, tune and fit on training samples.

        Parameters
        ----------
        X : array or DataFrame of shape (n_samples, n_genes)
            Expression on a log scale, with no missing values.
        y : array or Series of shape (n_samples,)
            Each sample's class. Of two classes, the one that sorts last is positive.
        groups : array or Series of shape (n_samples,), optional
            Each sample's patient. Inner folds keep a patient's samples together.
        """
        return self._check_and_fit(X, y, groups)

    def decision_function(self, X: Any) -> Floats:
        """Each sample's score. A frame's genes are matched by name.

        For two classes it is above 0 for the positive one. For more, each of ``classes_`` has a column.
        """
        return self._scores(X)

    def predict_proba(self, X: Any) -> Floats:
        """The probabilities of ``classes_``, of shape (n_samples, n_classes). They follow the score."""
        return probabilities(self._log_odds(self.decision_function(X)))

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class. A tie goes to the one that sorts first."""
        scores = self.decision_function(X)
        called = (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_)[called]

    def _check_and_fit(self, X: Any, y: Any, groups: Any, sample_weight: Any = None) -> Self:
        """All of ``fit``, for a subclass whose own ``fit`` also takes weights."""
        self._require_count(self._folds_parameter, least=2)
        values, rows = self._start_fit(X)
        y = as_paired(y, rows)
        labels = check_labels(rows, y, groups)
        if len(labels.classes) > 2 and not self._several_classes:
            raise InputError(
                f"Only binary classification is supported. {type(self).__name__} takes two classes, and y "
                f"has {len(labels.classes):,}: {name_some(labels.classes)}.\nName the positive one "
                "(--positive, or y == level in Python), or choose a classifier for several classes."
            )
        weights = check_weights(sample_weight, X, y, labels)
        self.classes_ = labels.classes
        n_folds, rng = getattr(self, self._folds_parameter), self._generator()
        training = TrainingSet(values, labels.y, labels.groups, n_folds, rng, weights)
        with one_blas_thread, _unchecked():
            self._fit(training)
        if training.n_classes > 2 and vars(training).get("folds") == []:
            self._warn_untuned(training)
        return self

    def _warn_untuned(self, training: TrainingSet) -> None:
        patients = np.arange(len(training.y)) if training.groups is None else training.groups
        counts = pd.Series(patients).groupby(training.y).nunique().to_numpy()
        warnings.warn(
            f"{type(self).__name__} was not tuned, because an inner fold would lack a class. Too few "
            f"patients have {name_some(self.classes_[counts == counts.min()])}.\n"
            "Add patients, join that class to another, or leave it out.",
            CohortWarning,
            stacklevel=4,
        )

    def _fit(self, training: TrainingSet) -> None:
        raise NotImplementedError

    def _log_odds(self, scores: Floats) -> Floats:
        return scores

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self._several_classes
        return tags


class LinearClassifier(LinearModel, Classifier):
    """A classifier whose score is a weighted sum of its genes."""


class MappedLinearClassifier(LinearClassifier):
    """A linear classifier whose score is no log-odds until it is multiplied by a slope from inner folds."""

    _saved: ClassVar[Layout] = {**LinearClassifier._saved, "slope_": Numbers(least=ABOVE_ZERO)}

    slope_: float

    def signature(self) -> pd.DataFrame:
        """The formula of the log odds: ``slope_`` times that of the score."""
        return super().signature() * self.slope_

    def _log_odds(self, scores: Floats) -> Floats:
        return self.slope_ * scores


def check_labels(X: Any, y: Any, groups: Any = None) -> Labels:
    """Line ``y`` and ``groups`` up with the rows of ``X``, whose values are not looked at."""
    if y is None:
        raise InputError(
            "A classifier requires y to be passed, but the target y is None.\n"
            "A cohort has labels once it is read with an outcome and its positive level."
        )
    ids, n_samples = first_index(X, y), X.shape[0] if hasattr(X, "shape") else len(X)
    classes, codes = class_codes(per_sample(y, "y", n_samples, ids))
    if len(classes) < 2:
        raise InputError(f"y has only one class: {name_some(classes)}.\nA classifier needs samples of two.")
    return Labels(codes, classes, patient_numbers(groups, n_samples, ids))


def check_weights(sample_weight: Any, X: Any, y: Any, labels: Labels) -> Floats | None:
    """Line the samples' weights up with the rows of ``X``, if there are any."""
    if sample_weight is None:
        return None
    given = per_sample(sample_weight, "sample_weight", len(labels.y), first_index(X, y))
    weights = np.array(pd.to_numeric(given, errors="coerce"), dtype=float)
    if (wrong := ~np.isfinite(weights) | (weights < 0)).any():
        raise InputError(
            f"sample_weight holds {name_some(pd.unique(given[wrong]))}.\nGive finite numbers from 0 up."
        )
    if (empty := np.bincount(labels.y, weights) == 0).any():
        raise InputError(
            f"sample_weight is zero for a whole class: {name_some(labels.classes[empty])}.\n"
            "Give each class some weight, or leave its samples out."
        )
    return weights


def _unchecked() -> AbstractContextManager[None]:
    """Turn off scikit-learn's repeated checks of inputs that we made, which outlast many small fits."""
    return config_context(assume_finite=True, skip_parameter_validation=True)
