"""A random-effects summary of one metric over cohorts or sites."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy
from scipy.special import expit, logit, ndtr, softmax, stdtrit

from cohortsplit.arrays import Floats
from cohortsplit.outcomes.intervals import TAIL, UNDEFINED, clopper_pearson
from cohortsplit.outcomes.metric import Precision
from cohortsplit.results import Estimate

Scale = Literal["logit", "identity"]
_NO_VARIANCE = 1e-12
# So few members cannot show how far members differ, and the sd between them gets a half-normal prior.
FEW, PRIOR_SD = 3, 0.5


@dataclass(frozen=True)
class Pooled:
    """The mean over cohorts, and how far they differ.

    Attributes
    ----------
    summary
        The mean, with its 95% interval.
    prediction
        The same mean, with the range for a new cohort's true value. Its limits need three cohorts.
    tau
        The sd between the cohorts' true values, on ``scale``.
    i_squared
        The share of the variance that lies between cohorts, from 0 to 1.
    n_pooled, n_left_out
        Members that had an estimate and an interval, and that had not.
    has_prior
        Whether the intervals assume how far cohorts usually differ, for want of enough to show it.
    """

    summary: Estimate
    prediction: Estimate
    tau: float
    i_squared: float
    n_pooled: int
    n_left_out: int
    scale: Scale
    has_prior: bool = False


def pool(members: Iterable[tuple[Estimate, Precision]], bounds: tuple[float, float] = (0, 1)) -> Pooled:
    """Pool by REML, with Hartung and Knapp's interval, which is not let be narrower than the plain t one.

    A high AUC has a small variance, and a large one on the logit scale. So weights from each member's own
    variance would bias the mean, as would averaging logits. Here the figures are averaged as they are, and
    each one's variance is a common unit over its effective size. Only the intervals are formed on the logit
    scale, for a metric whose ``bounds`` are 0 and 1. Any other's are cut off at its bounds.

    Where `takes_prior`, the intervals are the posterior's instead.
    """
    given, scale = list(members), scale_of(bounds)
    usable = [(one, own) for one, own in given if own.size > 0 and math.isfinite(one.low + own.variance)]
    k, left_out = len(usable), len(given) - len(usable)
    if k < 2:
        only = usable[0][0] if k else UNDEFINED
        return Pooled(
            only, Estimate(only.estimate, math.nan, math.nan), math.nan, math.nan, k, left_out, scale
        )

    centres, own, sizes = np.array([(one.estimate, own.variance, own.size) for one, own in usable]).T
    unit = float(np.average(own * sizes, weights=sizes))
    is_exact = not np.ptp(centres) and (centres[0] in (0, 1) or not unit > _NO_VARIANCE)
    if scale == "logit" and is_exact:  # Such as all perfect.
        exact = clopper_pearson(centres[0], sizes.sum())
        new = exact if k > 2 else Estimate(exact.estimate, math.nan, math.nan)
        return Pooled(exact, new, 0.0, 0.0, k, left_out, scale)
    variances = max(unit, _NO_VARIANCE) / sizes
    between = _reml(centres, variances)
    weights = 1 / (variances + between)
    mean = float(np.average(centres, weights=weights))
    variance = max(float(weights @ (centres - mean) ** 2) / (k - 1), 1.0) / weights.sum()
    precisions = 1 / variances
    within = (k - 1) / (precisions.sum() - np.sum(precisions**2) / precisions.sum())
    slope = 1 / (mean * (1 - mean)) if scale == "logit" else 1.0

    def around(reach: float) -> Estimate:
        steps = np.array([-reach, reach]) * slope
        limits = expit(logit(mean) + steps) if scale == "logit" else np.clip(mean + steps, *bounds)
        return Estimate(mean, *limits.tolist())

    if has_prior := takes_prior(k, bounds):
        # The logit's unit at the mean. With one bound, it is that of the log of the distance from it.
        step = 1 / np.sum(1 / np.maximum(np.abs(mean - np.array(bounds)), _NO_VARIANCE))
        of_mean, of_new = _posterior_reaches(centres - mean, variances, PRIOR_SD * step)
    else:
        of_mean, of_new = stdtrit([k - 1, k - 2], 1 - TAIL) * np.sqrt([variance, variance + between])
    return Pooled(
        summary=around(of_mean),
        prediction=around(of_new if k > 2 else math.nan),
        tau=math.sqrt(between) * slope,
        i_squared=float(between / (between + within)),
        n_pooled=k,
        n_left_out=left_out,
        scale=scale,
        has_prior=has_prior,
    )


def scale_of(bounds: tuple[float, float]) -> Scale:
    return "logit" if bounds == (0, 1) else "identity"


def takes_prior(n_pooled: int, bounds: tuple[float, float]) -> bool:
    """Student's t on one or two degrees of freedom spans nearly all values. A bound gives a prior scale."""
    return n_pooled <= FEW and bool(np.isfinite(bounds).any())


def _posterior_reaches(centres: Floats, variances: Floats, prior_sd: float) -> tuple[float, float]:
    """How far from 0 it takes to hold 95% of the posterior of the mean, and of a new member's value.

    Given the sd between members, each is normal. So each is a mixture of normals over a grid of that sd.
    """
    steps = np.linspace(0.0025, 0.9975, 200)
    taus = steps**2 * (5 * prior_sd + np.ptp(centres))  # Finest near 0, where precise members put their mass.
    weights = 1 / (variances + taus[:, None] ** 2)
    total = weights.sum(axis=1)
    means = weights @ centres / total
    deviance = np.sum(weights * (centres - means[:, None]) ** 2 - np.log(weights), axis=1) + np.log(total)
    mass = softmax(np.log(steps) - (deviance + (taus / prior_sd) ** 2) / 2)

    def reach(sds: Floats) -> float:
        def outside(limit: float) -> float:
            return float(mass @ (ndtr((means - limit) / sds) + ndtr((-means - limit) / sds))) - 2 * TAIL

        return float(scipy.optimize.brentq(outside, 0, np.ptp(centres) + 3 * sds.max()))

    return reach(total**-0.5), reach(np.sqrt(1 / total + taus**2))


def _reml(centres: Floats, variances: Floats) -> float:
    """The variance between cohorts. The likelihood can have two peaks, so a grid comes first."""

    def deviance(tau: float) -> float:
        weights = 1 / (variances + tau**2)
        residuals = centres - np.average(centres, weights=weights)
        return float(weights @ residuals**2 - np.log(weights).sum() + np.log(weights.sum()))

    grid = np.linspace(0, 1, 101) ** 2 * np.ptp(centres)
    best = int(np.argmin([deviance(tau) for tau in grid]))
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, 100)]
    found = scipy.optimize.minimize_scalar(
        deviance, bounds=bounds, method="bounded", options={"xatol": 1e-10}
    )
    return float(found.x**2) if found.fun < deviance(0) - 1e-12 else 0.0
