"""From a risk score to survival curves and risk groups, by way of out-of-fold scores.

A model's scores on its own training samples are too extreme, so they would give risks that are too.
"""

import copy
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from cohortsplit.arrays import Floats
from cohortsplit.errors import InputError
from cohortsplit.outcomes.survival.concordance import harrell_c
from cohortsplit.outcomes.survival.cox import baseline_hazard, risk_sets
from cohortsplit.outcomes.survival.times import Times, as_times, round_time
from cohortsplit.resampling.alignment import as_paired, first_index
from cohortsplit.saved_state import ABOVE_ZERO, Layout, Numbers

# Log hazard ratios per sd of the scores. Risk rises with the score even if held-out scores say nothing, so
# that their order is kept, and a slight ridge keeps it finite if they say everything.
LEAST_SLOPE, _MOST_SLOPE, _RIDGE = 0.01, 20.0, 0.25


def cox_slopes(times: Times, scores: Floats) -> tuple[Floats, Floats]:
    """For each column of scores: the rising slope that fits best, and the partial log-likelihood there."""
    sets, varies = risk_sets(times, "breslow", times.batches), np.ptp(scores, axis=0) > 0
    spread = np.where(varies, scores.std(axis=0), 1.0)
    unit = varies * (scores - scores.mean(axis=0)) / spread
    low, high = np.full(len(spread), LEAST_SLOPE), np.full(len(spread), _MOST_SLOPE)
    slopes, observed, below_top = low, unit[sets.events].sum(axis=0), unit - unit.max(axis=0)
    for _ in range(60):
        hazard = np.exp(np.maximum(slopes * below_top, -300))
        total = sets.over_risk_set(hazard)
        mean = sets.over_risk_set(hazard * unit) / total
        variance = sets.over_risk_set(hazard * unit**2) / total - mean**2
        gradient = observed - mean.sum(axis=0) - _RIDGE * slopes
        low, high = np.where(gradient > 0, slopes, low), np.where(gradient > 0, high, slopes)
        newton = slopes + gradient / (variance.sum(axis=0) + _RIDGE)
        previous, slopes = slopes, np.where((low <= newton) & (newton <= high), newton, (low + high) / 2)
        if np.abs(slopes - previous).max() < 1e-8:
            break
    return slopes / spread, sets.log_likelihood(slopes * unit)


class AbsoluteRisk:
    """What a model with a risk score can also predict, once ``_fit_risk`` has seen out-of-fold scores.

    The chance of no event by time t is ``exp(-exp(log_hazard_[k] + slope_ * score))``, where
    ``event_times_[k]`` is the last that is not after t. A score above ``cut_`` is of high risk.
    If ``pooled_``, those are round times instead, between which the hazard is constant.
    After training with competing events, one less that chance is the event's cumulative incidence.
    """

    _saved_risk: ClassVar[Layout] = {
        "slope_": Numbers(least=ABOVE_ZERO),
        "cut_": Numbers(),
        "event_times_": Numbers(("event times",), least=0),
        "log_hazard_": Numbers(("event times",)),
        "follow_up_": Numbers(least=0),
        "pooled_": bool,
    }

    slope_: float
    cut_: float
    event_times_: Floats
    log_hazard_: Floats
    follow_up_: float
    pooled_: bool = False

    def predict(self, X: Any) -> Floats:
        raise NotImplementedError

    def predict_survival(self, X: Any, times: Any) -> Floats:
        """The chance of no event by each time, of shape (n_samples, n_times). NaN past training follow-up."""
        return np.exp(-self._cumulative_hazard(self.predict(X), times))

    def predict_risk(self, X: Any, horizon: float) -> Floats:
        """The chance of the event by the horizon. NaN if no training sample was followed that long."""
        return self.risk_of(self.predict(X), horizon)

    def predict_group(self, X: Any) -> NDArray[np.str_]:
        """``"high"`` above the median of the training samples' out-of-fold scores, and else ``"low"``."""
        return np.where(self.predict(X) > self.cut_, "high", "low")

    def risk_of(self, scores: Any, horizon: float) -> Floats:
        """The chance of the event by the horizon, for scores that ``predict`` gave."""
        if np.ndim(horizon):
            raise InputError(
                f"The horizon is {horizon!r}.\nGive one time, or use predict_survival for several."
            )
        return -np.expm1(-self._cumulative_hazard(np.asarray(scores, dtype=float), horizon)[..., 0])

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C on these samples."""
        risk = self.predict(X)
        return harrell_c(as_times(as_paired(y, X), len(risk), first_index(X, y)), risk)

    def _for_sharing(self, kind: Any) -> Self:
        """A copy whose baseline hazard is this one's at the horizon and at ten round times."""
        horizon = kind.horizon
        shared, end = copy.copy(self), round_time(self.follow_up_, horizon)
        times = np.unique([horizon, end, *(round_time(end * tenths / 10) for tenths in range(1, 10))])
        steps = np.searchsorted(self.event_times_, times, "right")
        shared.event_times_, shared.log_hazard_ = times[steps > 0], self.log_hazard_[steps[steps > 0] - 1]
        shared.follow_up_, shared.pooled_ = float(end), True
        return shared

    def _fit_risk(self, times: Times, held_out: Floats, slope: float = 1.0) -> None:
        """``slope * held_out`` is each training sample's out-of-fold log relative hazard."""
        self.slope_, self.cut_ = float(slope), float(np.median(held_out))
        self.event_times_, self.log_hazard_ = baseline_hazard(times, slope * held_out)
        self.follow_up_ = float(times.time.max())

    def _fit_risk_and_slope(self, times: Times, held_out: Floats | None, own: Floats) -> None:
        """For scores that keep their own scale. ``own`` are the fitted model's, of its training samples."""
        if np.ptp(own) == 0:
            self._fit_risk(times, own)
        elif held_out is None or np.ptp(held_out) == 0:
            self._fit_risk(times, own, LEAST_SLOPE / own.std())
        else:
            # The folds' models may be shrunk further than this one, so its own slope sets a limit.
            self._fit_risk(times, held_out, cox_slopes(times, np.column_stack([held_out, own]))[0].min())

    def _cumulative_hazard(self, scores: Floats, times: Any) -> Floats:
        check_is_fitted(self, "slope_")
        at = np.atleast_1d(times)
        if at.ndim != 1 or at.dtype.kind not in "iuf" or not (at >= 0).all():
            raise InputError(
                f"Cannot predict for the time {times!r}.\nGive numbers from 0 up, in the training unit."
            )
        steps = np.r_[-np.inf, self.log_hazard_]
        if self.pooled_:
            with np.errstate(divide="ignore"):
                baseline = np.log(np.interp(at, np.r_[0, self.event_times_], np.exp(steps)))
        else:
            baseline = steps[np.searchsorted(self.event_times_, at, "right")]
        baseline[at > self.follow_up_] = np.nan
        return np.exp(np.minimum(self.slope_ * scores[..., None] + baseline, 700))
