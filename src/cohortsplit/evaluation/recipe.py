"""How a study's models are made: each named estimator behind the declared steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from cohortsplit.errors import InputError
from cohortsplit.evaluation.fitting import Table, Work, selected_features
from cohortsplit.evaluation.outer_folds import DEFAULT_FOLDS, DEFAULT_REPEATS
from cohortsplit.models.catalogue import TWO_CLASSES, family, make_classifier
from cohortsplit.outcomes.cutoffs import CutoffRule
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import training_truth
from cohortsplit.preprocess.transformer import Preprocessor
from cohortsplit.resampling.estimators import fit_with_groups, seeded


@dataclass(frozen=True, eq=False)
class Recipe:
    """All that decides a model, besides its name and its samples. ``own`` holds the user's estimators."""

    transformer: Preprocessor = field(default_factory=Preprocessor)
    gene_sets: Mapping[str, Sequence[str]] | None = None
    protocol: str = "default"
    max_genes: int | None = None
    cutoff: CutoffRule | None = None
    own: Mapping[str, Any] = field(default_factory=dict)

    def estimator(self, name: str, kind: OutcomeKind) -> Any:
        """The unfitted estimator of that name, under the cap if it takes one."""
        if name in self.own:
            return OwnModel(family(kind).adapt(capped(self.own[name], self.max_genes)))
        return capped(
            make_classifier(name, kind, protocol=self.protocol, gene_sets=self.gene_sets), self.max_genes
        )

    def pipeline(self, name: str, kind: OutcomeKind) -> Pipeline:
        """That estimator behind the steps that it needs."""
        estimator = self.estimator(name, kind)
        reads_order = getattr(estimator, "reads_order", False)
        steps = self.transformer.for_order_alone() if reads_order else clone(self.transformer)
        return Pipeline([("transform", steps), ("classify", estimator)])

    def work(
        self,
        X: Any,
        y: Any,
        names: str | Sequence[str],
        *,
        kind: OutcomeKind | None = None,
        groups: Any = None,
        batches: pd.Series | None = None,
    ) -> Work:
        """Check the inputs, and put each named estimator behind the steps."""
        truth = training_truth(X, y, groups, kind).within(batches)
        pipelines = {
            name: self.pipeline(name, truth.kind) for name in ([names] if isinstance(names, str) else names)
        }
        if not pipelines:
            raise InputError("No classifier was named. Give at least one with --classifier.")
        # A trial that is thrown away, so that bad values are counted over the whole matrix and not one fold.
        clone(self.transformer).fit(X)
        return Work(Table.of(X), truth, pipelines, self.cutoff)


class OwnModel(BaseEstimator):
    """The user's estimator in the shape of a built-in one: seeded, and handed the patients.

    Whatever else the fitted estimator has, such as ``predict_proba``, this has too.
    """

    __metadata_request__fit = {"groups": True}  # noqa: RUF012 (scikit-learn's own convention)

    def __init__(self, estimator: Any = None, random_state: int | None = None) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self.estimator_ = fit_with_groups(seeded(self.estimator, self.random_state or 0), X, y, groups)
        self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        self.selected_features_ = selected_features(self.estimator_)
        self.tuning_: dict[str, Any] = {}
        return self

    def predict(self, X: Any) -> Any:
        return self.estimator_.predict(X)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or "estimator_" not in vars(self):
            raise AttributeError(name)
        return getattr(self.estimator_, name)


def cap_parameters(estimator: Any) -> list[str]:
    """The names under which the estimator, or a step of it, takes ``max_genes``."""
    names = estimator.get_params() if hasattr(estimator, "get_params") else ()
    return [name for name in names if name.rpartition("__")[2] == "max_genes"]


def capped(estimator: Any, max_genes: int | None) -> Any:
    """The estimator with this cap on its panel, if it takes one."""
    names = cap_parameters(estimator) if max_genes else []
    return clone(estimator).set_params(**dict.fromkeys(names, max_genes)) if names else estimator


def outer_counts(
    name: str,
    protocol: str,
    n_folds: int | None,
    n_repeats: int | None,
    repeats: int = DEFAULT_REPEATS,
    kind: OutcomeKind = TWO_CLASSES,
) -> tuple[int, int]:
    """The outer folds and repeats: those given, else the paper's under its protocol, else the defaults."""
    entry = family(kind).models.get(name)
    paper = entry.paper if entry and protocol == "paper" else None
    usual = (paper.n_folds, paper.n_repeats) if paper else (DEFAULT_FOLDS, repeats)
    return usual[0] if n_folds is None else n_folds, usual[1] if n_repeats is None else n_repeats
