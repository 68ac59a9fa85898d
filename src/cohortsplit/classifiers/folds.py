"""Folds that keep patients whole, and how to fit and score any estimator on one."""

from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from cohortsplit.errors import InputError, counted
from cohortsplit.features.matrix import Floats, Ints
from cohortsplit.parallel import Seed

Folds: TypeAlias = list[tuple[Ints, Ints]]


def most_folds(y: Any, groups: Any = None) -> int:
    """The most folds that can each hold out both classes: the patients who have the rarer class."""
    return int(np.count_nonzero(_class_counts(y, groups)[1], axis=0).min())


def stratified_folds(y: Any, groups: Any, n_folds: int, rng: Seed) -> Folds:
    """Rows to train on and rows to hold out, for each fold. ``y`` is 0 or 1.

    A patient's samples stay together, also if they are of both classes. Every training part has both classes,
    and so has every held-out part up to ``most_folds``. There are never more folds than patients.
    """
    if not isinstance(n_folds, Integral) or n_folds < 2:
        raise InputError(f"The number of folds is {n_folds!r}. Give a whole number from 2 up.")
    patients, counts = _class_counts(y, groups)
    if (fewest := int(np.count_nonzero(counts, axis=0).min())) < 2:
        unit = "sample" if groups is None else "patient"
        raise InputError(
            f"The smaller class has {counted(fewest, unit)}, and cross-validation needs at least 2.\n"
            f"Add {unit}s of that class, or train on more of the cohort."
        )
    n_folds = min(n_folds, len(counts))
    order = np.random.default_rng(rng).permutation(len(counts))
    fold_of = np.empty(len(counts), dtype=np.intp)
    if len(counts) == len(patients):
        fold_of[order[np.argsort(counts[order, 1], kind="stable")]] = np.arange(len(counts)) % n_folds
    else:
        # Patients of both classes first, then large before small, but by size class only, to stay random.
        size_class = np.log2(counts[order].sum(axis=1)).astype(int)
        order = order[np.lexsort((-size_class, ~counts[order].all(axis=1)))]
        fold_of[order] = _fill_evenly(counts[order], n_folds)
    fold = fold_of[patients]
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(n_folds)]


def inner_folds(y: Ints, groups: Ints | None, n_folds: int, rng: Seed) -> Folds:
    """Folds for tuning, each with both classes on both sides. None at all if a class has one patient."""
    possible = min(n_folds, most_folds(y, groups))
    return stratified_folds(y, groups, possible, rng) if possible >= 2 else []


def _class_counts(y: Any, groups: Any) -> tuple[Ints, Ints]:
    """Each sample's patient number, and each patient's samples in the two classes."""
    labels = np.asarray(y, dtype=np.intp)
    patients = np.arange(len(labels)) if groups is None else pd.factorize(np.asarray(groups))[0]
    return patients, np.bincount(2 * patients + labels, minlength=2 * (patients.max() + 1)).reshape(-1, 2)


def _fill_evenly(counts: Ints, n_folds: int) -> list[int]:
    """Give each patient in turn to the fold that has least of their class, and then least in all."""
    held = [(0, 0)] * n_folds
    chosen = []
    for negatives, positives in counts.tolist():
        loads = [(negatives * n + positives * p, n + p) for n, p in held]
        fold = loads.index(min(loads))
        held[fold] = (held[fold][0] + negatives, held[fold][1] + positives)
        chosen.append(fold)
    return chosen


def _groups_keyword(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        keyword = _groups_keyword(last)
        return keyword and f"{name}__{keyword}"
    if hasattr(estimator, "cv") and not has_fit_parameter(estimator, "groups"):
        # A search takes groups through **params, and only a splitter made for groups heeds them.
        return "groups" if "groups" in _split_requests(estimator.cv) else None
    return "groups" if has_fit_parameter(estimator, "groups") else None


def _split_requests(splitter: Any) -> set[str]:
    if not hasattr(splitter, "get_metadata_routing"):
        return set()
    return set(splitter.get_metadata_routing().consumes("split", ["groups"]))


def accepts_groups(estimator: Any) -> bool:
    """Whether the estimator, or a pipeline's last step, can keep patients whole in its own folds."""
    return _groups_keyword(estimator) is not None


def fit_with_groups(estimator: Any, X: Any, y: Any, groups: Any) -> Any:
    """Fit the estimator, with the patients if there are any and it accepts them, and return it."""
    keyword = None if groups is None else _groups_keyword(estimator)
    estimator.fit(X, y, **({keyword: groups} if keyword else {}))
    return estimator


def positive_scores(fitted: Any, X: Any) -> Floats:
    """What ranks samples: the positive class's probability, else the decision function, else the class."""
    if hasattr(fitted, "predict_proba"):
        return np.asarray(fitted.predict_proba(X), dtype=float)[:, 1]
    if hasattr(fitted, "decision_function"):
        return np.asarray(fitted.decision_function(X), dtype=float)
    return (np.asarray(fitted.predict(X)) == getattr(fitted, "classes_", (0, 1))[1]).astype(float)
