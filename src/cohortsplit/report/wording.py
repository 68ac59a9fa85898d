"""Phrases that the report and the terminal share."""

import math
from collections.abc import Iterable

from cohortsplit.data.labels import Labels
from cohortsplit.models.catalogue import family
from cohortsplit.outcomes.cutoffs import CutoffRule
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.scored import Measured
from cohortsplit.report.blocks import Interval
from cohortsplit.results import Estimate


def listed(items: Iterable[str]) -> str:
    """``a, b and c``."""
    *others, last = list(items) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def titled(name: str, kind: OutcomeKind) -> str:
    """``the random forest (forest)``, or just the name of a model that is not built in."""
    entry = family(kind).models.get(name)
    return f"the {entry.title} ({name})" if entry else name


def with_interval(estimate: Estimate, spec: str = ".2f") -> str:
    """``0.91 (95% CI 0.84 to 0.95)``."""
    interval = Interval(estimate, spec)
    if math.isnan(estimate.estimate):
        return "undefined"
    return f"{interval.numbers[0]} (95% CI {interval.span})" if interval.span else str(interval)


def figure(metric: Metric, result: Measured) -> str:
    """``AUC 0.91 (95% CI 0.84 to 0.95)``, and then ``within batches`` if it is."""
    within = " within batches" if result.pooled and not metric.is_loss else ""
    return f"{metric.noun} {with_interval(result[metric.key], metric.spec)}{within}"


def within_batches(batch: str | None, labels: Labels | None = None) -> str:
    """`` within batches (plate)``, or nothing without a batch column."""
    return f" within batches ({(labels or Labels()).column(batch)})" if batch else ""


def p_value(value: float) -> str:
    """``p = 0.031``."""
    if math.isnan(value):
        return "no p-value"
    if value < 0.001:
        return "p < 0.001"
    return f"p = {value:{apart('.2g', [value], 0.05)}}"


def apart(spec: str, values: Iterable[float], mark: float) -> str:
    """The format, with as many more digits as keep the values from rounding to a mark that decides."""
    others, digits = [value for value in values if value != mark], int(spec[-2])
    finer = (f"{spec[:-2]}{n}{spec[-1]}" for n in range(digits, min(digits + 5, 10)))
    return next((one for one in finer if all(float(format(v, one)) != mark for v in others)), spec)


def times(count: int) -> str:
    """``once``, ``twice`` or ``3 times``."""
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def side_of_zero(difference: Estimate) -> int:
    """1 or -1 if the whole interval lies on that side of zero, else 0."""
    return int(difference.low > 0) - int(difference.high < 0)


def aim_of(rule: CutoffRule) -> str:
    """``a sensitivity of 90%``."""
    if rule.value is None:
        return "the highest sum of sensitivity and specificity"
    return f"a {rule.kind} of {100 * rule.value:.4g}%"
