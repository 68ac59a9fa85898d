"""Is a classifier better than chance? Redo its cross-validation on permuted labels."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import Notice, counted, require_count
from cohortsplit.evaluation.fitting import Work, hold_out
from cohortsplit.evaluation.outer_folds import DEFAULT_FOLDS, draw_outer_folds
from cohortsplit.outcomes.target import Target
from cohortsplit.parallel import Seed, child_seeds, run_tasks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Figures that are equal but for rounding are ties, and a tie counts against the classifier.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class PermutedClassifier:
    """A model's headline figure, its own p-value, and the one against the best of all when permuted."""

    observed: float
    p_value: float
    adjusted_p_value: float


@dataclass(frozen=True, eq=False)
class PermutationResult:
    """A permutation test of the best cross-validated headline figure among one or more models.

    Attributes
    ----------
    p_value : float
        (b + 1) / (B + 1), where b of the B permutations reached ``observed``. It allows for picking the best.
    observed : float
        The best figure on the true labels, from a single repeat of ``n_folds`` folds.
    null : array of shape (n_permutations,)
        The same statistic on each permutation.
    classifiers : dict of str to PermutedClassifier
    permuted : {"samples", "between_patients", "within_patients", "between_and_within_patients"}
    n_permutations, n_folds : int
    warnings : tuple of Notice
    """

    p_value: float
    observed: float
    null: Floats
    classifiers: dict[str, PermutedClassifier]
    permuted: str
    n_permutations: int
    n_folds: int
    warnings: tuple[Notice, ...]

    def plot(self, metric: str = "AUC") -> "Figure":
        """The figures on permuted labels, and the one on the true labels."""
        from cohortsplit.plots.performance import plot_permutations

        best = f", best of {len(self.classifiers)} classifiers" if len(self.classifiers) > 1 else ""
        return plot_permutations(self.null, self.observed, self.p_value, f"Cross-validated {metric}{best}")


@dataclass(frozen=True, eq=False)
class _Trial:
    name: str
    target: Target
    n_folds: int
    seed: np.random.SeedSequence
    within: str


def permutation_test(
    work: Work, *, n_permutations: int, n_folds: int | None = None, rng: Seed = 0, n_jobs: int | None = 1
) -> PermutationResult:
    """Test whether the best of the models beats chance.

    Give every model from which the best was picked. The true labels and each permutation go through
    the same steps: new stratified folds, gene selection and tuning.
    """
    n_permutations = require_count(n_permutations, "The number of permutations", 1)
    truth, (fold_seed, shuffle_seed) = work.truth, child_seeds(rng, 2)
    folds = draw_outer_folds(truth, DEFAULT_FOLDS if n_folds is None else n_folds, 1, fold_seed)
    labellings = {"": truth.target} | {
        f" of permutation {number}": truth.target.permuted(
            truth.patients, np.random.default_rng(seed), truth.batches
        )
        for number, seed in enumerate(shuffle_seed.spawn(n_permutations), 1)
    }
    trials = [
        _Trial(name, labelling, folds.n_folds, fold_seed, within)
        for within, labelling in labellings.items()
        for name in work.estimators
    ]
    results = run_tasks(_statistic, work, trials, label="Permuting labels", n_jobs=n_jobs)
    figures = np.reshape(results, (len(labellings), -1))
    best = figures.max(axis=1)
    return PermutationResult(
        p_value=rank_p_value(best[0], best[1:]),
        observed=float(best[0]),
        null=best[1:],
        classifiers={
            name: PermutedClassifier(
                float(own[0]), rank_p_value(own[0], own[1:]), rank_p_value(own[0], best[1:])
            )
            for name, own in zip(work.estimators, figures.T, strict=True)
        },
        permuted=_scheme(truth.target, truth.patients),
        n_permutations=int(n_permutations),
        n_folds=folds.n_folds,
        warnings=(*folds.warnings, *_too_few(n_permutations)),
    )


def _statistic(work: Work, trial: _Trial) -> float:
    work = replace(work, truth=replace(work.truth, target=trial.target))
    folds = draw_outer_folds(work.truth, trial.n_folds, 1, trial.seed)
    held = [hold_out(work, fit) for fit in folds.fits(trial.name, trial.within)]
    # Folds that have nothing to compare within batches show nothing.
    return float(np.nan_to_num(work.truth.over_folds(held), nan=work.truth.kind.headline.chance or 0.0))


def rank_p_value(observed: float, null: Floats) -> float:
    """The share of all figures, the observed one included, that are at least as high."""
    return (int(np.count_nonzero(~(null < observed - _ROUNDING))) + 1) / (len(null) + 1)


def _scheme(target: Target, patients: Ints) -> str:
    if np.bincount(patients).max() == 1:
        return "samples"
    uniform = target.uniform_patients(patients)
    if uniform.all():
        return "between_patients"
    return "between_and_within_patients" if uniform.any() else "within_patients"


def _too_few(n_permutations: int) -> list[Notice]:
    if n_permutations >= 19:
        return []
    message = (
        f"With {counted(n_permutations, 'permutation')} the p-value cannot be below "
        f"{1 / (n_permutations + 1):.2g}. Give --permutations at least 19 to reach 0.05."
    )
    return [Notice("few_permutations", message)]
