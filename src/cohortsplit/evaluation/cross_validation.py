"""Nested cross-validation: a plain outer loop around classifiers that tune themselves."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.pipeline import Pipeline

from cohortsplit.arrays import Floats
from cohortsplit.data.expression import as_expression
from cohortsplit.errors import CohortWarning, Notice, counted
from cohortsplit.evaluation.cutoffs import hold_out_with_cutoff
from cohortsplit.evaluation.fitting import Table, Work
from cohortsplit.evaluation.outer_folds import OuterFolds, draw_outer_folds
from cohortsplit.models.catalogue import family, resolve_classifier
from cohortsplit.models.estimator import GeneEstimator
from cohortsplit.outcomes.cutoffs import CutoffRule
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import training_truth
from cohortsplit.outcomes.scored import Measured
from cohortsplit.outcomes.target import HeldOut
from cohortsplit.outcomes.truth import Truth
from cohortsplit.parallel import Seed, child_seeds, run_tasks
from cohortsplit.resampling.estimators import accepts_groups
from cohortsplit.results import Estimate, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class CVResult(Measured):
    """A model's cross-validated performance, with an attribute for each metric. An undefined number is NaN.

    Attributes
    ----------
    auc, sensitivity, specificity, accuracy, ppv, npv : Estimate
        For two classes. The AUC is the mean of the folds' own, and the others come from the confusion matrix
        summed over all folds and repeats.
    balanced_accuracy, accuracy, auc, log_loss : Estimate
        For several classes.
    c_index, uno_c, auc, brier : Estimate
        For survival.
    n_samples, n_folds, n_repeats : int
        ``n_folds`` is the number used, which a small class may have lowered.
    fold_auc, fold_balanced_accuracy or fold_c_index : array of shape (n_repeats, n_folds)
        Each fold's figure for the first metric.
    selection_frequency : dict of str to float
        The share of folds that chose each gene or pathway, the most frequent first and then the best ranked.
        Empty for an estimator that does not select.
    median_n_selected : float
        The median number of genes or pathways that a fold chose.
    warnings : tuple of Notice
    """

    _kind: OutcomeKind
    _estimates: dict[str, Estimate]
    _by_fold: Floats
    n_samples: int
    n_folds: int
    n_repeats: int
    selection_frequency: dict[str, float]
    median_n_selected: float
    warnings: tuple[Notice, ...]
    pooled: dict[str, Estimate] | None = None

    @property
    def titles(self) -> Mapping[str, str]:
        return {metric.key: metric.title for metric in self._kind.metrics}

    @property
    def _figures(self) -> dict[str, Any]:
        return {**self._estimates, f"fold_{self._kind.headline.key}": self._by_fold}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._figures:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return self._figures[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._figures]

    def to_dict(self) -> dict[str, Any]:
        """The attributes as strict JSON holds them."""
        return plain(self._figures) | super().to_dict()

    @staticmethod
    def _unpack(stored: Mapping[str, Any], kind: OutcomeKind) -> dict[str, Any]:
        """The reverse of `to_dict`, up to the types of the fields."""
        estimates = {metric.key: stored[metric.key] for metric in kind.metrics}
        by_fold = stored[f"fold_{kind.headline.key}"]
        return {**stored, "_kind": kind, "_estimates": estimates, "_by_fold": by_fold}

    def plot(self) -> "Figure":
        """The metrics with their intervals."""
        from cohortsplit.plots.performance import plot_metrics

        estimates = {metric.title: self[metric.key] for metric in self._kind.metrics}
        return plot_metrics(estimates, label="Cross-validated estimate and 95% interval")

    def plot_selection(self, n_shown: int = 20) -> "Figure":
        """The features that were chosen most often."""
        from cohortsplit.plots.performance import plot_selection_frequency

        return plot_selection_frequency(self.selection_frequency, n_shown=n_shown)

    def _heading(self) -> str:
        repeats = counted(self.n_repeats, "repeat")
        return f"Cross-validation on {counted(self.n_samples, 'sample')}, {repeats} of {self.n_folds} folds"


def nested_cv(
    X: Any,
    y: Any,
    *,
    classifier: Any,
    groups: Any = None,
    n_folds: int = 5,
    n_repeats: int = 1,
    rng: Seed = 0,
    n_jobs: int | None = 1,
) -> CVResult:
    """Estimate a classifier's performance, redoing its gene selection and tuning in every fold.

    Parameters
    ----------
    X : array or DataFrame of shape (n_samples, n_features)
    y : array or Series of shape (n_samples,)
        Each sample's class. Of two, the one that sorts last (1, True, "yes") is positive. For survival, a
        data frame with the columns ``event`` and ``time``, or a structured array of the two.
    classifier : estimator or str
        A built-in classifier or its name, or any scikit-learn classifier or pipeline; for survival, any
        estimator whose ``predict`` gives a risk score. Put every step that learns from data inside it.
        A ``random_state`` left at None gets a seed from ``rng``.
    groups : array or Series of shape (n_samples,), optional
        Each sample's patient. Folds keep patients whole, and a classifier whose ``fit`` takes ``groups``
        gets them for its inner folds. Any other draws a `CohortWarning`.
    n_folds, n_repeats : int
        The stratified outer folds, and how many times they are drawn. A class with fewer patients than
        ``n_folds`` lowers it, and the result's warnings say so.
    rng : int, Generator or None
    n_jobs : int
        The number of worker processes. The result does not depend on it.

    Returns
    -------
    CVResult

    Notes
    -----
    The 95% intervals are approximate. They take twice the variance of a test set of these patients, because
    folds share training samples. Repeats steady the estimate, but add no patients and do not narrow them.
    A fold that fails raises its error, with the classifier and the fold named.

    Examples
    --------
    >>> y = np.arange(40) % 2
    >>> X = np.random.default_rng(0).normal(size=(40, 100))
    >>> X[:, 7] += 9 * y
    >>> result = nested_cv(X, y, classifier="nsc")
    >>> result.auc.estimate, result.selection_frequency["x7"]
    (1.0, 1.0)
    """
    return cross_validate(
        X, training_truth(X, y, groups), classifier, n_folds, n_repeats, rng=rng, n_jobs=n_jobs
    )


def cross_validate(
    X: Any,
    truth: Truth,
    classifier: Any,
    n_folds: int,
    n_repeats: int,
    *,
    rng: Seed,
    n_jobs: int | None = 1,
    cutoff: CutoffRule | None = None,
) -> CVResult:
    """`nested_cv`, for outcomes that have been checked."""
    estimator = resolve_classifier(classifier, truth.kind)
    last = estimator.steps[-1][1] if isinstance(estimator, Pipeline) else estimator
    name = classifier if isinstance(classifier, str) else type(last).__name__
    if isinstance(estimator, GeneEstimator):
        as_expression(X).require_finite()
    folds = draw_outer_folds(truth, n_folds, n_repeats, child_seeds(rng, 1)[0])
    if truth.groups is not None and not accepts_groups(estimator):
        message = (
            f"{name}'s fit takes no groups. The outer folds keep patients whole, but any tuning inside it "
            "may put one patient's samples on both sides."
        )
        warnings.warn(message, CohortWarning, stacklevel=3)
    work = Work(Table.of(X), truth, {name: family(truth.kind).adapt(estimator)}, cutoff)
    held = run_tasks(
        hold_out_with_cutoff, work, list(folds.fits(name)), label="Cross-validating", n_jobs=n_jobs
    )
    return summarise_folds(truth, folds, held)


def summarise_folds(truth: Truth, folds: OuterFolds, held: Sequence[HeldOut]) -> CVResult:
    """The result of one model's fits, given in the folds' order."""
    kind = truth.kind
    repeats = [held[start : start + folds.n_folds] for start in range(0, len(held), folds.n_folds)]
    panels = [fold.selected for fold in held if fold.selected is not None]
    panels = panels if len(panels) == len(held) else []

    def estimates(truth: Truth) -> dict[str, Estimate]:
        return {metric.key: truth.cross_validated(metric, repeats) for metric in kind.metrics}

    own, pooled, key = (
        estimates(truth),
        None if truth.batches is None else estimates(truth.pooled),
        kind.headline.key,
    )
    cautions = truth.cautions(own[key].estimate, pooled[key], "held-out") if pooled else []
    return CVResult(
        kind,
        own,
        truth.by_fold(held).reshape(folds.n_repeats, folds.n_folds),
        n_samples=sum(len(fold.rows) for fold in repeats[0]),
        n_folds=folds.n_folds,
        n_repeats=folds.n_repeats,
        selection_frequency=_frequencies(panels),
        median_n_selected=float(np.median([len(panel) for panel in panels])) if panels else np.nan,
        warnings=(*folds.warnings, *cautions),
        pooled=pooled,
    )


def _frequencies(panels: Sequence[Sequence[str]]) -> dict[str, float]:
    counts: Counter[str] = Counter()
    ranks: Counter[str] = Counter()
    for panel in panels:
        rank_of = {name: rank for rank, name in enumerate(dict.fromkeys(panel))}
        counts.update(rank_of.keys())
        ranks.update(rank_of)
    order = sorted(counts, key=lambda name: (-counts[name], ranks[name], name))
    return {name: counts[name] / len(panels) for name in order}
