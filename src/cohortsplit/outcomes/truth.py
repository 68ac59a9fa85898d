"""What predictions are judged against, within batches if there are any."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import Notice
from cohortsplit.outcomes.intervals import without_limits
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.metric import Difference, Metric, Precision, Repeats
from cohortsplit.outcomes.scored import Scored
from cohortsplit.outcomes.target import HeldOut, Predicted, Target
from cohortsplit.outcomes.wald import Wald
from cohortsplit.results import Estimate


@dataclass(frozen=True, eq=False)
class Truth:
    """What predictions are judged against: the outcomes, and each sample's patient and batch if given.

    Every figure is asked of it, so that with ``batches`` none compares samples of two batches.
    """

    kind: OutcomeKind
    target: Target
    groups: Ints | None = None
    batches: Ints | None = None

    @property
    def patients(self) -> Ints:
        """Each sample's patient, numbered from 0. Without groups, each sample is a patient."""
        return np.arange(len(self.target)) if self.groups is None else pd.factorize(self.groups)[0]

    @property
    def pooled(self) -> "Truth":
        """The same samples, whatever their batches."""
        return replace(self, batches=None)

    def within(self, batches: pd.Series | None) -> "Truth":
        """The same samples in these batches, which are in the samples' order."""
        return replace(self, batches=None if batches is None else pd.factorize(batches, sort=True)[0])

    def take(self, rows: Ints) -> "Truth":
        groups, batches = (None if own is None else own[rows] for own in (self.groups, self.batches))
        return Truth(self.kind, self.target.take(rows), groups, batches)

    def tested(self, metric: Metric, predicted: Predicted) -> Estimate:
        """The metric on these samples as a test set. One patient gives no interval."""
        if (batches := self._batches_for(metric)) is None:
            found = metric.tested(self.target, predicted, self.patients)
        else:
            found = metric.within(self.target, predicted, self.patients, batches).interval
        return found if self.patients.any() else without_limits(found.estimate)

    def value(self, predicted: Predicted) -> float:
        """The headline figure of `tested`, without the cost of its interval."""
        headline = self.kind.headline
        if (batches := self._batches_for(headline)) is None:
            return headline.value(self.target, predicted)
        return headline.within(self.target, predicted, self.patients, batches).value

    def estimates(self, predicted: Predicted, metrics: Iterable[Metric] | None = None) -> dict[str, Estimate]:
        """`tested`, for each metric by key."""
        metrics = self.kind.metrics if metrics is None else metrics
        return {metric.key: self.tested(metric, predicted) for metric in metrics}

    def precision(self, metric: Metric, predicted: Predicted) -> Precision:
        """What pooling over sites or cohorts needs of `tested`."""
        batches = np.zeros(len(self.target), dtype=np.intp) if self.batches is None else self.batches
        if (figure := metric.within(self.target, predicted, self.patients, batches)).size:
            return Precision(float(np.sum(figure.jackknife(self.patients) ** 2)), figure.size)
        return Precision.read(self.tested(metric, predicted), int(self.patients.max()) + 1)

    def trials(self, metric: Metric) -> float | None:
        """The effective sample size of a figure within batches, where the outcomes alone decide it."""
        batches = self._batches_for(metric)
        return None if batches is None else metric.trials_within(self.target, self.patients, batches)

    def cross_validated(self, metric: Metric, repeats: Repeats) -> Estimate:
        if (batches := self._batches_for(metric)) is None:
            return metric.cross_validated(self.target, repeats, self.patients)
        return metric.cross_validated_within(self.target, repeats, self.patients, batches)

    def by_fold(self, folds: Sequence[HeldOut]) -> Floats:
        """Each fold's own headline figure."""
        headline = self.kind.headline
        if self._batches_for(headline) is None:
            return headline.by_fold(self.target, folds)
        return np.array([self.take(fold.rows).tested(headline, fold.predicted).estimate for fold in folds])

    def over_folds(self, folds: Sequence[HeldOut]) -> float:
        """The headline figure of one repeat."""
        headline = self.kind.headline
        if self._batches_for(headline) is None:
            return headline.over_folds(self.target, folds)
        return self.cross_validated(headline, [folds]).estimate

    def compared(self, first: Predicted, second: Predicted, metric: Metric | None = None) -> Difference:
        """The first model's figure minus the second's, by default in the headline metric."""
        metric, patients = metric or self.kind.headline, self.patients
        if (batches := self._batches_for(metric)) is None:
            return metric.compared(self.target, first, second, patients)
        ours, theirs = (metric.within(self.target, one, patients, batches) for one in (first, second))
        return Difference.of(*ours.minus(theirs, patients))

    def added_value_p(self, clinical: Floats, link: Floats) -> float:
        if (batches := self._batches_for(self.kind.headline)) is None:
            return self.kind.added_value_p(self.target, clinical, link, self.patients)
        return self.kind.added_value_p_within(self.target, clinical, link, self.patients, batches)

    def coefficient(self, columns: Floats) -> Wald:
        """The last column's, in the regression of the outcome on all of them."""
        return self.kind.coefficient(self.target, columns, self.patients, self.batches)

    def score(self, predicted: Predicted, *, prevalence: float | None = None) -> Scored:
        kind, target, patients, headline = self.kind, self.target, self.patients, self.kind.headline
        if self.batches is None:
            score = kind.score(target, predicted, patients, prevalence=prevalence)
            return replace(score, precision=self.precision(headline, predicted))
        pooled = self.pooled.score(predicted, prevalence=prevalence)
        if (batches := self._batches_for(headline)) is None:
            return replace(pooled, pooled=pooled)
        figure = headline.within(target, predicted, patients, batches)
        own: dict[str, Any] = {
            **self.estimates(predicted),
            "p_value": figure.p_value(headline.chance or 0.0),
            "precision": self.precision(headline, predicted),
            "warnings": (*pooled.warnings, *self.cautions(figure.value, pooled[headline.key], "scored")),
            **kind.score_within(pooled, target, predicted, patients, batches),
        }
        return replace(pooled, pooled=pooled, **own)

    def cautions(self, figure: float, pooled: Estimate, samples: str) -> list[Notice]:
        """What the batches keep from the headline ``figure``. ``samples`` says which were compared."""
        if self.batches is None or math.isnan(pooled.estimate):
            return []
        if not math.isnan(figure):
            return self.kind.batch_cautions(self.target, self.batches)
        message = (
            f"No batch has two {samples} samples whose outcomes can be compared, so there is no "
            f"{self.kind.headline.noun} within batches. The pooled one may only tell batches apart."
        )
        return [Notice("not_comparable", message)]

    def _batches_for(self, metric: Metric) -> Ints | None:
        """One batch is the same as none."""
        return None if self.batches is None or metric.is_loss or not np.ptp(self.batches) else self.batches
