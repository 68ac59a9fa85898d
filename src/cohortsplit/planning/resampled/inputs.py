"""A caller's cohort, model and metric, checked, and the experiment that a plan or a forecast runs on them."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from cohortsplit.arrays import Floats, Ints
from cohortsplit.data.expression import as_expression
from cohortsplit.errors import InputError, Notice, counted
from cohortsplit.models.catalogue import FAMILIES, TWO_CLASSES, family, make_classifier, resolve_classifier
from cohortsplit.models.classification.base import Classifier
from cohortsplit.models.estimator import GeneEstimator
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.truth import Truth
from cohortsplit.parallel import observer, one_blas_thread, remote_runner
from cohortsplit.planning.advice import TOO_SMALL, training_sizes
from cohortsplit.planning.resampled.experiment import Experiment
from cohortsplit.planning.resampled.learner import Learner
from cohortsplit.planning.resampled.learners import BLENDS, Refits, behind, fixed_alpha
from cohortsplit.planning.resampled.nested_splits import NestedSplit, Patients, n_rare
from cohortsplit.resampling.alignment import first_index, per_sample
from cohortsplit.resampling.estimators import accepts_groups

PLANNING_ALPHA = 0.001


def planning_classifier(
    name: str,
    kind: OutcomeKind = TWO_CLASSES,
    *,
    seed: int = 0,
    gene_sets: Mapping[str, Sequence[str]] | None = None,
) -> Any:
    """A built-in model as a plan uses it: ``ccp`` has a fixed alpha; the others tune themselves."""
    classifier = make_classifier(name, kind, seed=seed, gene_sets=gene_sets)
    return classifier.set_params(alpha=PLANNING_ALPHA) if name == "ccp" else classifier


def nearest_fast(names: Sequence[str], kind: OutcomeKind, *, is_capped: bool = False) -> str:
    """Of these models, the first whose plan takes seconds, with any cap on its genes. Else the blend."""
    fast = BLENDS if is_capped else (*BLENDS, "ccp", "nsc")
    known = [name for name in fast if name in family(kind).models]
    return next(iter([name for name in known if name in names] or known), family(kind).planned)


def describe(estimator: Any, *, by_stand_in: bool = False) -> str:
    """A name for the model that is the same in every process."""
    if by_stand_in:
        return f"a quicker form of the {describe(estimator)}"
    alpha = fixed_alpha(estimator)
    for entry in (entry for one in FAMILIES.values() for entry in one.models.values()):
        if type(estimator) is entry.estimator:
            return entry.title + (f" (alpha = {alpha:g})" if alpha else "")
    return type(estimator).__name__


@dataclass(frozen=True, eq=False)
class Inputs:
    """``X`` is a data frame if the caller's was. Any ``preprocess`` is yet to be fitted to it."""

    X: Any
    truth: Truth
    classifier: Any
    preprocess: Any = None

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        groups: Any,
        classifier: Any,
        batches: Any = None,
        kind: OutcomeKind | None = None,
        preprocess: Any = None,
    ) -> "Inputs":
        expression = as_expression(X)
        matrix = (
            pd.DataFrame(expression.values, X.index, X.columns, copy=False)
            if isinstance(X, pd.DataFrame)
            else expression.values
        )
        truth = truth_of(matrix, y, groups, kind and kind.as_planned(y))
        if classifier is None or isinstance(classifier, str):
            classifier = planning_classifier(
                family(truth.kind).planned if classifier is None else classifier, truth.kind
            )
        classifier = resolve_classifier(classifier, truth.kind)
        # Another library's pipeline may fill in missing values itself.
        expression.require_finite(
            allow_missing=preprocess is not None or not isinstance(classifier, GeneEstimator)
        )
        _require_two_sides(truth)
        if batches is not None:
            numbers = pd.factorize(per_sample(batches, "batches", len(matrix), first_index(X, y)))[0]
            truth = replace(truth, batches=numbers if numbers.any() else None)
        if truth.trials(truth.kind.headline) == 0:
            raise InputError(
                "No batch has two samples whose outcomes can be compared, so there is nothing to plan "
                "for.\nThe outcome cannot be told from the batch. Check the batch column (--batch)."
            )
        return cls(matrix, truth, classifier, preprocess)

    def metric(self, key: str | None, default: Metric) -> Metric:
        kind = self.truth.kind
        if key is not None and key not in kind.offered:
            raise InputError(
                f"There is no metric {key!r} for {kind.title}. Choose from {', '.join(kind.offered)}."
            )
        return default if key is None else kind.offered[key]

    @property
    def sizes(self) -> Ints:
        """The usual sizes, less those at which a rare class could not keep its share of both sides."""
        n_samples, rare = len(self.X), n_rare(self.truth)
        sizes = training_sizes(n_samples)
        rare_train = rare * sizes / n_samples
        fair = sizes[(rare_train >= 1.5) & (rare - rare_train >= 0.5)]
        return fair if len(fair) >= 4 else sizes

    @property
    def pictured(self) -> Floats:
        """All samples on one scale, for a picture. No model is trained on them."""
        return np.asarray(self.X if self.preprocess is None else clone(self.preprocess).fit_transform(self.X))

    def experiment(
        self,
        metrics: Sequence[Metric],
        seeds: list[np.random.SeedSequence],
        n_workers: int,
        n_passes: int | None = None,
        *,
        bootstrap: bool = False,
    ) -> tuple[Experiment, list[Notice]]:
        """What to run. A learner that is not compiled is first tried, and timed for ``n_passes`` splits."""
        truth, sizes = self.truth, self.sizes
        patients = Patients.of(truth.target.stratification.codes, truth.groups)
        notices = _patient_warnings(patients, self.classifier)
        learner = self._learner(any(metric.needs_probability for metric in metrics), bootstrap)
        if not learner.is_compiled:
            sizes, skipped = _try_out(learner, patients, sizes, seeds[1], n_passes, n_workers)
            notices += skipped
        by_key = {metric.key: metric for metric in (*metrics, truth.kind.headline)}
        return Experiment(
            learner, truth, patients, sizes, by_key, seeds[0].generate_state(4).tolist(), bootstrap
        ), notices

    def _learner(self, with_probability: bool, bootstrap: bool = False) -> Learner:
        estimator = self.classifier
        if with_probability:
            estimator = family(self.truth.kind).adapt(estimator)
        elif isinstance(estimator, Classifier) and "probability" in estimator.get_params():
            # The map from score to probability changes neither the class nor the AUC.
            estimator = clone(estimator).set_params(probability=False)
        plain = Refits(self.X, self.truth, estimator, with_probability, allows_stand_in=not bootstrap)
        return behind(plain, self.preprocess)


def _require_two_sides(truth: Truth) -> None:
    truth.target.require_variation()
    if n_rare(truth) < 2:
        strata, unit = truth.target.stratification, "sample" if truth.groups is None else "patient"
        name = strata.names[min(strata.needed, key=strata.patient_counts(truth.patients).__getitem__)]
        raise InputError(
            f"The class '{name}' has 1 {unit}, so it cannot be on both sides of "
            f"a split.\nAdd {unit}s of that class, or choose another outcome."
        )


def _patient_warnings(patients: Patients, estimator: Any) -> list[Notice]:
    n_patients, notices = len(patients.n_samples), []
    if n_patients <= TOO_SMALL < len(patients.of_sample):
        message = (
            f"The {len(patients.of_sample):,} samples come from only {n_patients} patients. If a "
            "patient's samples are alike, nested cross-validation on all of them will say more than a split."
        )
        notices.append(Notice("few_patients", message))
    if n_patients < len(patients.of_sample) and not accepts_groups(estimator):
        message = (
            f"{describe(estimator)} takes no groups in fit. The plan's splits keep patients whole, but any "
            "cross-validation inside the classifier does not."
        )
        notices.append(Notice("groups_not_passed", message))
    return notices


def _try_out(
    learner: Learner,
    patients: Patients,
    sizes: Ints,
    seed: np.random.SeedSequence,
    n_passes: int | None,
    n_workers: int,
) -> tuple[Ints, list[Notice]]:
    """Drop the smallest sizes if the classifier refuses them, and announce how long the rest will take."""
    train = NestedSplit(patients, sizes, np.random.default_rng(seed)).train

    def timed(positions: Sequence[int]) -> float:
        start = time.perf_counter()
        with one_blas_thread:
            learner.predict(train[None, positions], None, [0])
        return time.perf_counter() - start

    notices = []
    for first in range(len(sizes)):
        try:
            timed([first])
            break
        except InputError as refusal:
            if 2 * sizes[first] >= len(patients.of_sample) or first == len(sizes) - 1:
                raise
            notices = [Notice("sizes_skipped", f"Sizes up to {sizes[first]} were left out. {refusal}")]
    kept = sizes[first:]
    n_fits = (n_passes or learner.least_splits) * len(kept)
    some = (
        list(range(first, len(sizes)))
        if learner.shares_work
        else [first, (first + len(sizes)) // 2, len(sizes) - 1]
    )
    seconds = n_fits * timed(some) / len(some)
    if remote_runner.get() is not None:
        wait = f"{_duration(seconds)}, shared among the cluster's workers"
    else:
        wait = f"{_duration(seconds / n_workers)} on {counted(n_workers, 'core')}"
    least, hint = (
        ("", " Fewer splits (--n-splits) are quicker and noisier.") if n_passes else ("at least ", "")
    )
    observer.get().announce(
        f"Planning fits the classifier {least}{n_fits:,} times, which will take about {wait}.{hint}"
    )
    return kept, notices


def _duration(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(max(round(seconds), 1), "second")
