"""The outer folds of repeated, stratified cross-validation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cohortsplit.arrays import Ints
from cohortsplit.errors import Notice, counted, require_count
from cohortsplit.evaluation.fitting import Fit
from cohortsplit.outcomes.truth import Truth
from cohortsplit.resampling.folds import most_folds, stratified_folds

DEFAULT_FOLDS, DEFAULT_REPEATS = 5, 3


@dataclass(frozen=True, eq=False)
class OuterFolds:
    """Training rows, held-out rows and a seed for each fold, one repeat after another."""

    folds: list[tuple[Ints, Ints, int]]
    n_folds: int
    n_repeats: int
    warnings: tuple[Notice, ...]

    def fits(self, name: str, within: str = "") -> Iterator[Fit]:
        """One classifier's fits. ``within`` goes on to say where they belong, if one fails."""
        for index, (train, test, seed) in enumerate(self.folds):
            repeat, fold = divmod(index, self.n_folds)
            place = f"fold {fold + 1} of {self.n_folds}" + (f", repeat {repeat + 1}" * (self.n_repeats > 1))
            yield Fit(name, train, test, seed, place + within)


def draw_outer_folds(
    truth: Truth, n_folds: int, n_repeats: int, seed: np.random.SeedSequence, rows: Ints | None = None
) -> OuterFolds:
    """Folds of ``rows``, or of all samples. The first repeats are the same whatever ``n_repeats`` is."""
    n_folds = require_count(n_folds, "The number of folds", 2)
    n_repeats = require_count(n_repeats, "The number of repeats", 1)
    rows = np.arange(len(truth.target)) if rows is None else rows
    part = truth.take(rows)
    y, groups = part.target.strata, part.groups
    possible, warnings = most_folds(y, groups), []
    if 2 <= possible < n_folds:
        fewest = counted(possible, "sample" if groups is None else "patient")
        least, every = truth.kind.rarest_stratum(part.target)
        message = (
            f"{least} has {fewest}, so cross-validation used {possible} folds, not {n_folds}: each fold must "
            f"hold out {every}."
        )
        warnings.append(Notice("fewer_folds", message))
        n_folds = possible
    rng = np.random.default_rng(seed)
    folds = [
        (rows[train], rows[test], int(rng.integers(2**31)))
        for _ in range(n_repeats)
        for train, test in stratified_folds(y, groups, n_folds, rng)
    ]
    return OuterFolds(folds, n_folds, n_repeats, tuple(warnings))
