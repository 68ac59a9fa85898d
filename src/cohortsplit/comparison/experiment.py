"""Thakur et al.'s experiment: every classifier on a random and a balanced split of the same samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats
from cohortsplit.comparison.paired import contrast, signed_rank
from cohortsplit.comparison.result import (
    METHODS,
    Comparison,
    Counts,
    OverPairs,
    Performance,
    TableRow,
)
from cohortsplit.data.cohort import Cohort, labelled_sheet
from cohortsplit.errors import InputError, Notice, require_count
from cohortsplit.evaluation.cross_validation import summarise_folds
from cohortsplit.evaluation.fitting import Fit, Work, hold_out
from cohortsplit.evaluation.outer_folds import OuterFolds, draw_outer_folds
from cohortsplit.evaluation.recipe import Recipe, outer_counts
from cohortsplit.outcomes.binary.kind import TwoClasses
from cohortsplit.outcomes.target import HeldOut
from cohortsplit.parallel import Seed, child_seeds, run_tasks
from cohortsplit.results import METRICS
from cohortsplit.splitting import Split, balanced_split, draw_equal_classes
from cohortsplit.splitting.quotas import Size

_KINDS = ("predicted", "actual")
_DESCRIPTIVE = Notice(
    "descriptive_test",
    "The Wilcoxon tests are descriptive: the classifiers share one test set, so a lucky split moves them "
    "all.",
)
_CONDITIONAL = Notice(
    "conditional_intervals",
    "The intervals over pairs cover the luck of splitting these samples, not that of sampling other "
    "patients.",
)
_NOTHING_TO_BALANCE = Notice(
    "nothing_to_balance",
    "No covariate was named, so both kinds of split are stratified on the outcome alone. Name some with "
    "--balance.",
)


@dataclass(frozen=True, eq=False)
class _Run:
    """One classifier on one split."""

    name: str
    split: Split
    folds: OuterFolds
    where: str

    def fits(self) -> list[Fit]:
        final = Fit(self.name, self.split.train, self.split.test, 0, f"the final fit{self.where}")
        return [final, *self.folds.fits(self.name, self.where)]


def compare_splits(
    cohort: Cohort,
    names: str | Sequence[str],
    *,
    balance: Sequence[str] = (),
    categorical: Sequence[str] = (),
    continuous: Sequence[str] = (),
    train_size: Size = 2 / 3,
    undersample: bool = False,
    per_class: int | None = None,
    recipe: Recipe | None = None,
    n_pairs: int = 1,
    n_folds: int | None = None,
    n_repeats: int | None = None,
    rng: Seed = 0,
    n_jobs: int | None = 1,
) -> Comparison:
    """Undersample once, then draw ``n_pairs`` pairs of a random and a balanced split of those samples.

    On each split, a classifier's predicted performance is its nested cross-validation on the training side
    (one repeat of 5 folds by default), and its actual performance is its final model's on the test side.
    The first pairs are the same whatever ``n_pairs`` is.
    """
    n_pairs = require_count(n_pairs, "The number of pairs of splits (--repeats)", 1)
    if cohort.y is None or not isinstance(cohort.kind, TwoClasses | None):
        raise InputError("A comparison needs two classes.\nName them with --outcome and --positive.")
    design: dict[str, Any] = {"outcome": cohort.outcome, "group": cohort.group}
    excluded = {}
    if undersample or per_class is not None:
        kept = cohort.samples.index[
            draw_equal_classes(labelled_sheet(cohort), per_class=per_class, rng=rng, **design)
        ]
        excluded = dict.fromkeys(cohort.samples.index.drop(kept), "left over after undersampling")
        cohort = cohort.subset(kept)
    recipe = recipe or Recipe()
    work = recipe.work(cohort.X, cohort.y, names, groups=cohort.groups, batches=cohort.batches)
    design |= {
        "balance": balance,
        "categorical": categorical,
        "continuous": continuous,
        "train_size": train_size,
    }

    # The first two children of a seed belong to the undersampling and to the split command.
    seeds = [pair.spawn(3) for pair in child_seeds(rng, 3)[2].spawn(n_pairs)]
    draws = [draw for pair in seeds for draw in zip(METHODS, pair[:2], strict=True)]
    splits = run_tasks(_draw, (labelled_sheet(cohort), design), draws, label="Splitting", n_jobs=n_jobs)
    runs = []
    for (index, split), name in product(enumerate(splits), work.estimators):
        counts = outer_counts(name, recipe.protocol, n_folds, n_repeats, repeats=1)
        folds = draw_outer_folds(work.truth, *counts, seeds[index // 2][2], split.train)
        runs.append(_Run(name, split, folds, f" of {split.method} split {index // 2 + 1}"))
    fits = [fit for run in runs for fit in run.fits()]
    held = iter(run_tasks(_predict, work, fits, label="Comparing splits", n_jobs=n_jobs))
    results = [_perform(work, run, held) for run in runs]
    return replace(_summarise(tuple(work.estimators), runs, results, excluded), batch=cohort.batch)


def _draw(shared: tuple[pd.DataFrame, dict[str, Any]], draw: tuple[str, np.random.SeedSequence]) -> Split:
    return balanced_split(shared[0], method=draw[0], rng=draw[1], **shared[1])


def _predict(work: Work, fit: Fit) -> HeldOut:
    return replace(hold_out(work, fit), selected=None)


def _perform(work: Work, run: _Run, held: Iterator[HeldOut]) -> Performance:
    """Take this run's fits from the front of ``held``."""
    test = next(held)
    cv = summarise_folds(work.truth, run.folds, [next(held) for _ in run.folds.folds])
    actual = work.truth.take(test.rows).estimates(test.predicted)
    return Performance({metric: cv[metric] for metric in METRICS}, actual, cv.n_folds, cv.n_repeats)


def _summarise(
    names: tuple[str, ...], runs: Sequence[_Run], results: Sequence[Performance], excluded: dict[Any, str]
) -> Comparison:
    """Runs and results go by pair, then by method, then by classifier."""
    random, balanced = runs[0].split, runs[len(names)].split
    values = {
        metric: np.reshape(
            [[getattr(result, kind)[metric].estimate for result in results] for kind in _KINDS],
            (len(_KINDS), -1, len(METHODS), len(names)),
        ).swapaxes(1, 2)
        for metric in METRICS
    }  # Each array goes by kind, method, pair and classifier.
    n_pairs, first = len(runs) // (len(METHODS) * len(names)), iter(results)
    warnings = [
        *random.warnings,
        *balanced.warnings,
        *(notice for run in runs for notice in run.folds.warnings),
    ]
    return Comparison(
        classifiers=names,
        n_samples=balanced.n_samples,
        n_train=balanced.n_train,
        n_test=balanced.n_test,
        n_pairs=n_pairs,
        excluded=excluded,
        table=tuple(_table(random, balanced)),
        performance={method: {name: next(first) for name in names} for method in METHODS},
        wilcoxon={metric: signed_rank(actual[1, 0] - actual[0, 0]) for metric, (_, actual) in values.items()},
        over_pairs={metric: _over_pairs(*both) for metric, both in values.items()} if n_pairs > 1 else None,
        pairs={
            method: {
                name: {
                    metric: dict(zip(_KINDS, values[metric][:, i, :, j].tolist(), strict=True))
                    for metric in METRICS
                }
                for j, name in enumerate(names)
            }
            for i, method in enumerate(METHODS)
        },
        warnings=tuple(dict.fromkeys(warnings if balanced.types else [_NOTHING_TO_BALANCE, *warnings])),
        notes=(_DESCRIPTIVE, _CONDITIONAL) if n_pairs > 1 else (_DESCRIPTIVE,),
    )


def _over_pairs(predicted: Floats, actual: Floats) -> OverPairs:
    return OverPairs(contrast(*actual), contrast(*predicted), contrast(*np.abs(predicted - actual)))


def _table(random: Split, balanced: Split) -> Iterator[TableRow]:
    """Both splits are of the same samples, so their tables have the same rows."""
    for rows in zip(random.balance_table().itertuples(), balanced.balance_table().itertuples(), strict=True):
        counts = [Counts(*map(_whole, (row.train, row.test, row.difference))) for row in rows]
        yield TableRow(rows[0].column, rows[0].level, *counts)


def _whole(value: float) -> float:
    return int(value) if float(value).is_integer() else float(value)
