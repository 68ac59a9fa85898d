"""Lock a cut-off on out-of-fold predictions, so that no sample helps to set the one that it is judged by."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cohortsplit.arrays import Ints
from cohortsplit.errors import InputError
from cohortsplit.evaluation.fitting import Fit, Table, Work, hold_out, train
from cohortsplit.evaluation.outer_folds import draw_outer_folds
from cohortsplit.outcomes.cutoffs import CutoffRule
from cohortsplit.outcomes.target import HeldOut
from cohortsplit.outcomes.truth import Truth
from cohortsplit.resampling.folds import most_folds

_N_FOLDS = 5


def hold_out_with_cutoff(work: Work, fit: Fit) -> HeldOut:
    """`hold_out`, called by a cut-off that is chosen afresh within the fit's own training rows."""
    held = hold_out(work, fit)
    cutoff = lock_cutoff(work, fit.name, fit.train, fit.seed, f", for the cut-off of {fit.place}")
    return replace(held, predicted=work.truth.kind.with_cutoff(held.predicted, cutoff))


def lock_cutoff(work: Work, name: str, rows: Ints, seed: int, within: str = "") -> float | None:
    """The cut-off from a cross-validation of these rows, if the work has a rule."""
    if work.cutoff is None or work.cutoff.kind == "fixed":
        return cutoff_from(work, [])
    if most_folds((part := work.truth.take(rows)).target.strata, part.groups) < 2:
        raise InputError(
            f"--cutoff {work.cutoff} is chosen in folds within each fold, and "
            f"{part.kind.rarest_stratum(part.target)[0].lower()} is too small for that.\n"
            "Give a fixed probability, such as --cutoff 0.3."
        )
    folds = draw_outer_folds(work.truth, _N_FOLDS, 1, np.random.SeedSequence(seed), rows)
    return cutoff_from(work, [hold_out(work, fit) for fit in folds.fits(name, within)])


def cutoff_from(work: Work, folds: Sequence[HeldOut]) -> float | None:
    """The cut-off from folds that are at hand, of any number of repeats."""
    if (rule := work.cutoff) is None or rule.kind == "fixed":
        return rule.value if rule else None
    held = HeldOut.pooled(folds)
    truth = work.truth.take(held.rows)
    patients = np.unique(work.truth.patients[held.rows], return_inverse=True)[1]
    if math.isnan(cutoff := truth.kind.choose_cutoff(rule, truth.target, held.predicted, patients)):
        raise InputError(
            f"--cutoff {rule} cannot be chosen, because a fold's training samples are all on one side.\n"
            "Give a fixed probability, such as --cutoff 0.3."
        )
    return cutoff


def fit_with_cutoff(
    estimator: Any, X: Any, truth: Truth, rule: CutoffRule | None, seed: int
) -> tuple[Any, float | None]:
    """A quick model fitted on all of ``X``, and its cut-off."""
    work, rows = Work(Table.of(X), truth, {"baseline": estimator}, rule), np.arange(len(truth.target))
    cutoff = lock_cutoff(work, "baseline", rows, seed)
    return train(estimator, work, rows), cutoff
