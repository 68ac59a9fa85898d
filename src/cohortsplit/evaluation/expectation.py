"""What to expect of a model that was fitted on every sample, and so has no test set of its own."""

import math
from dataclasses import astuple, replace

import numpy as np

from cohortsplit.evaluation.cutoffs import cutoff_from
from cohortsplit.evaluation.final_models import Trained, train_models
from cohortsplit.evaluation.fitting import Work
from cohortsplit.evaluation.outer_folds import DEFAULT_FOLDS, DEFAULT_REPEATS
from cohortsplit.parallel import Seed
from cohortsplit.results import Estimate

_TEST_WEIGHT = 0.25
_ENOUGH_PREDICTIONS = 200  # Beyond this many, another repeat steadies the figure too little for its cost.


def fit_on_everyone(
    work: Work,
    *,
    n_folds: int = DEFAULT_FOLDS,
    n_repeats: int = DEFAULT_REPEATS,
    rng: Seed = 0,
    n_jobs: int | None = 1,
) -> Trained:
    """The work's one model with its cut-off and cross-validation. The counts are the most that are used.

    No headline figure depends on a cut-off, so the folds do not choose their own.
    """
    if work.cutoff is None or work.cutoff.kind == "fixed":
        n_repeats = min(n_repeats, math.ceil(_ENOUGH_PREDICTIONS / len(np.unique(work.truth.patients))))
    (trained,) = train_models(
        replace(work, cutoff=None),
        n_folds=min(n_folds, DEFAULT_FOLDS),
        n_repeats=min(n_repeats, DEFAULT_REPEATS),
        rng=rng,
        n_jobs=n_jobs,
    ).values()
    return replace(trained, cutoff=cutoff_from(work, trained.folds))


def expected(cross_validated: Estimate, tested: Estimate, test_share: float) -> Estimate:
    """The weighted mean of the recipe's cross-validation on everyone and of its test result.

    The test result weighs half of the test set's share, and at most a quarter. The limits are averaged
    likewise, which is what errors that always agree would give: both figures come from the same patients.
    """
    if math.isnan(cross_validated.estimate):
        return tested
    if math.isnan(sum(astuple(tested))):
        return cross_validated
    weight = min(test_share / 2, _TEST_WEIGHT)
    joined = np.average([astuple(cross_validated), astuple(tested)], axis=0, weights=[1 - weight, weight])
    return Estimate(*joined.tolist())
