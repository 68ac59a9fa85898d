"""Cross-validate named models behind the declared transforms, and fit their final models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from cohortsplit.errors import InputError
from cohortsplit.evaluation.cross_validation import CVResult, summarise_folds
from cohortsplit.evaluation.cutoffs import cutoff_from, hold_out_with_cutoff
from cohortsplit.evaluation.fitting import Fit, Table, Work, hold_out, train
from cohortsplit.evaluation.outer_folds import draw_outer_folds
from cohortsplit.evaluation.own import OwnModel
from cohortsplit.models.catalogue import TWO_CLASSES, family, make_classifier
from cohortsplit.outcomes.cutoffs import CutoffRule
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import training_truth
from cohortsplit.outcomes.target import HeldOut
from cohortsplit.parallel import Seed, child_seeds, run_tasks
from cohortsplit.preprocess.transformer import ExpressionTransformer

GeneSets: TypeAlias = Mapping[str, Sequence[str]]

DEFAULT_FOLDS = 5
DEFAULT_REPEATS = 3


@dataclass(frozen=True, eq=False)
class Trained:
    """A model's nested cross-validation, and its pipeline and cut-off from all the training samples."""

    cv: CVResult
    model: Pipeline
    folds: Sequence[HeldOut]
    cutoff: float | None = None


@dataclass(frozen=True)
class _FinalFit:
    name: str
    seed: int


def train_classifiers(
    X: Any,
    y: Any,
    names: str | Sequence[str],
    *,
    protocol: str = "default",
    n_folds: int | None = None,
    n_repeats: int | None = None,
    rng: Seed = 0,
    n_jobs: int | None = 1,
    **recipe: Any,
) -> dict[str, Trained]:
    """Cross-validate each named model, refitting the transforms in every fold, and fit it on all of X.

    ``recipe`` goes to `prepare_work`. The figures are those of `nested_cv` with the same ``rng`` and counts,
    so models with equal counts share their folds. A whole-number ``rng`` is also the final models'
    ``random_state``.
    """
    work = prepare_work(X, y, names, protocol=protocol, **recipe)
    truth, seed = work.truth, child_seeds(rng, 1)[0]
    folds = {
        name: draw_outer_folds(
            truth, *outer_counts(name, protocol, n_folds, n_repeats, kind=truth.kind), seed
        )
        for name in work.estimators
    }
    finals = [_FinalFit(name, _model_seed(rng, seed)) for name in folds]
    tasks: list[Fit | _FinalFit] = [*finals, *(fit for name in folds for fit in folds[name].fits(name))]
    results = iter(run_tasks(_run, work, tasks, label="Training", n_jobs=n_jobs))
    models = {name: next(results) for name in folds}
    held = {name: list(islice(results, len(outer.folds))) for name, outer in folds.items()}
    return {
        name: Trained(
            summarise_folds(truth, outer, held[name]), models[name], held[name], cutoff_from(work, held[name])
        )
        for name, outer in folds.items()
    }


def fit_model(X: Any, y: Any, name: str, *, rng: Seed = 0, n_jobs: int | None = 1, **recipe: Any) -> Pipeline:
    """The final model of `train_classifiers`, without the cross-validation."""
    task = _FinalFit(name, _model_seed(rng, child_seeds(rng, 1)[0]))
    return run_tasks(_run, prepare_work(X, y, name, **recipe), [task], label="Fitting", n_jobs=n_jobs)[0]


def choose_cutoff(
    X: Any, y: Any, name: str, *, rng: Seed = 0, n_jobs: int | None = 1, **recipe: Any
) -> float | None:
    """The cut-off of `train_classifiers` with its default folds, without the cost of judging it."""
    work = prepare_work(X, y, name, **recipe)
    if work.cutoff is None or work.cutoff.kind == "fixed":
        return cutoff_from(work, [])
    fits = draw_outer_folds(work.truth, DEFAULT_FOLDS, DEFAULT_REPEATS, child_seeds(rng, 1)[0]).fits(name)
    return cutoff_from(
        work, run_tasks(hold_out, work, list(fits), label="Locking the cut-off", n_jobs=n_jobs)
    )


def prepare_work(
    X: Any,
    y: Any,
    names: str | Sequence[str],
    *,
    kind: OutcomeKind | None = None,
    groups: Any = None,
    batches: pd.Series | None = None,
    transformer: ExpressionTransformer | None = None,
    gene_sets: GeneSets | None = None,
    protocol: str = "default",
    max_genes: int | None = None,
    cutoff: CutoffRule | None = None,
    own: Mapping[str, Any] | None = None,
) -> Work:
    """Check the inputs, and put each named model behind the transformer. ``own`` holds the user's."""
    transformer = ExpressionTransformer() if transformer is None else transformer
    truth = training_truth(X, y, groups, kind).within(batches)

    def pipeline(name: str) -> Pipeline:
        if own and name in own:
            model = OwnModel(family(truth.kind).adapt(capped(own[name], max_genes)))
        else:
            model = capped(
                make_classifier(name, truth.kind, protocol=protocol, gene_sets=gene_sets), max_genes
            )
        return Pipeline([("transform", clone(transformer)), ("classify", model)])

    pipelines = {name: pipeline(name) for name in ([names] if isinstance(names, str) else names)}
    if not pipelines:
        raise InputError("No classifier was named. Give at least one with --classifier.")
    # A trial that is thrown away, so that bad values are counted over the whole matrix and not over one fold.
    clone(transformer).fit(X)
    return Work(Table.of(X), truth, pipelines, cutoff)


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


def _model_seed(rng: Seed, drawn: np.random.SeedSequence) -> int:
    return int(rng) if isinstance(rng, Integral) else int(drawn.generate_state(1)[0])


def _run(work: Work, task: Fit | _FinalFit) -> Any:
    if isinstance(task, Fit):
        return hold_out_with_cutoff(work, task)
    model = clone(work.estimators[task.name]).set_params(classify__random_state=task.seed)
    return train(model, work, np.arange(len(work.truth.target)))
