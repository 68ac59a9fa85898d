"""The cubic smoothing spline, with its smoothness given as degrees of freedom.

The spline is the posterior mean of an integrated Wiener process with a flat prior on its value and slope.
Two information filters, one from each end, give that mean and the smoother's trace in linear time. Unlike
the usual banded equations they never divide by the gap between two points, so near-ties cost no precision.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicHermiteSpline

from cohortsplit.arrays import Floats
from cohortsplit.errors import InputError
from cohortsplit.jit import compiled

# On x scaled to [0, 1], these logs of the penalty give a straight line and an interpolant.
_STIFFEST, _LOOSEST = 40.0, -70.0
_DF_TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False)
class Spline:
    """A fitted spline: cubic between its knots, and straight beyond them."""

    knots: Floats
    values: Floats
    slopes: Floats
    df: float

    def __call__(self, x: ArrayLike) -> Floats:
        x = np.asarray(x, dtype=float)
        inside = np.clip(x, self.knots[0], self.knots[-1])
        cubic = CubicHermiteSpline(self.knots, self.values, self.slopes)
        return cubic(inside) + (x - inside) * cubic(inside, 1)


def smoothing_spline(x: ArrayLike, y: ArrayLike, *, weights: ArrayLike | None = None, df: float) -> Spline:
    """Fit what R's ``smooth.spline(x, y, w, df=df, all.knots=TRUE)`` fits.

    ``df`` runs from 2, a straight line, to the number of distinct ``x``, which interpolates.
    """
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    weights = np.ones_like(x) if weights is None else np.asarray(weights, dtype=float)
    if x.ndim != 1 or not x.shape == y.shape == weights.shape:
        raise InputError("A spline needs x, y and weights of one length.")
    if not np.isfinite([x, y, weights]).all() or (weights <= 0).any():
        raise InputError("A spline needs finite x and y, and weights above 0.")
    knots, knot_of = np.unique(x, return_inverse=True)
    if not 2 <= df <= len(knots):
        raise InputError(
            f"A spline through {len(knots)} distinct points cannot have {df:g} degrees of freedom. "
            "Give at least 2, and no more than there are points."
        )
    totals = np.bincount(knot_of, weights)
    means = (np.bincount(knot_of, weights * y) / totals)[:, None].copy()
    span = knots[-1] - knots[0]
    gaps, totals = np.diff(knots) / span, totals / totals.mean()
    log_penalty = find_penalty(gaps, totals, float(df), 0.0)
    values, slopes = smooth(gaps, totals, means, log_penalty)
    return Spline(knots, values[:, 0], slopes[:, 0] / span, _trace(gaps, totals, log_penalty))


@compiled
def _sweep(gaps: Floats, weights: Floats, log_penalty: float, direction: float) -> Floats:
    """What the points on one side tell about the value and slope at each point.

    A row holds that information matrix (a, b, c) and its determinant, with the slope taken in the
    direction of travel, and then the 2 x 2 matrix that carried the information vector there.
    """
    n, backward = len(weights), direction < 0  # Numba would compile once for True and once for False.
    rows = np.zeros((n, 8))
    noise = np.exp(-log_penalty)
    a = b = c = det = 0.0
    for step in range(n - 1):
        i = n - 1 - step if backward else step
        to = i - 1 if backward else i + 1
        h = gaps[min(i, to)]
        # b is never positive, so every sum below has terms of one sign and nothing cancels.
        a += weights[i]
        det += weights[i] * c
        q2 = noise * h
        q1 = q2 * h / 2
        q0 = q2 * h * h / 3
        shrink = 1 / (1 + a * q0 - 2 * b * q1 + c * q2 + det * q0 * q2 / 4)
        m00, m01 = (1 - b * q1 + c * q2) * shrink, (a * q1 - b * q2) * shrink
        m10, m11 = (c * q1 - b * q0) * shrink, (1 + a * q0 - b * q1) * shrink
        a, b, c = (
            (a + det * q2) * shrink,
            (b - a * h - det * q1) * shrink,
            (c - 2 * b * h + a * h * h + det * q0) * shrink,
        )
        det *= shrink
        rows[to, 0], rows[to, 1], rows[to, 2], rows[to, 3] = a, b, c, det
        rows[to, 4], rows[to, 5], rows[to, 6], rows[to, 7] = m00, m01, m10 - h * m00, m11 - h * m01
    return rows


@compiled
def _covariance(left: Floats, right: Floats, weights: Floats, i: int) -> tuple[float, float, float]:
    """The posterior covariance of value and slope at point i, from both sweeps and the point itself."""
    a, b, c = left[i, 0] + right[i, 0] + weights[i], left[i, 1] - right[i, 1], left[i, 2] + right[i, 2]
    cross = left[i, 0] * right[i, 2] + left[i, 2] * right[i, 0] + 2 * left[i, 1] * right[i, 1]
    inverse = 1 / (left[i, 3] + right[i, 3] + cross + weights[i] * c)
    return c * inverse, -b * inverse, a * inverse


@compiled
def _trace(gaps: Floats, weights: Floats, log_penalty: float) -> float:
    left, right = _sweep(gaps, weights, log_penalty, 1.0), _sweep(gaps, weights, log_penalty, -1.0)
    total = 0.0
    for i in range(len(weights)):
        total += weights[i] * _covariance(left, right, weights, i)[0]
    return total


@compiled
def find_penalty(gaps: Floats, weights: Floats, df: float, guess: float) -> float:
    """The log penalty that gives ``df`` degrees of freedom: secant steps, kept inside a bracket."""
    low, high, at = _LOOSEST, _STIFFEST, guess
    before = missed_before = 0.0
    for step in range(100):
        # df - 1 falls about as the penalty's fourth root, so this miss is nearly linear in its log.
        missed = np.log((_trace(gaps, weights, at) - 1) / (df - 1))
        if abs(missed) < _DF_TOLERANCE:
            break
        low, high = (at, high) if missed > 0 else (low, at)
        slope = (missed - missed_before) / (at - before) if step else -0.25
        before, missed_before = at, missed
        at -= missed / slope
        if not low < at < high:
            at = (low + high) / 2
    return at


@compiled
def smooth(gaps: Floats, weights: Floats, y: Floats, log_penalty: float) -> tuple[Floats, Floats]:
    """Smooth each column of ``y``, whose rows lie ``gaps`` apart on [0, 1]. Gives values and slopes."""
    n, n_columns = y.shape
    left, right = _sweep(gaps, weights, log_penalty, 1.0), _sweep(gaps, weights, log_penalty, -1.0)
    values, slopes = np.zeros((n, n_columns)), np.zeros((n, n_columns))
    for side in range(2):
        rows, sign, own = (right, -1.0, 0.0) if side else (left, 1.0, 1.0)
        level, trend = np.zeros(n_columns), np.zeros(n_columns)
        for step in range(n):
            i = n - 1 - step if side else step
            p00, p01, p11 = _covariance(left, right, weights, i)
            g00, g01, g10, g11, weight = rows[i, 4], rows[i, 5], rows[i, 6], rows[i, 7], weights[i]
            for j in range(n_columns):
                first, second = g00 * level[j] + g01 * trend[j], g10 * level[j] + g11 * trend[j]
                level[j], trend[j] = first + weight * y[i, j], second
                first += own * weight * y[i, j]
                values[i, j] += p00 * first + p01 * sign * second
                slopes[i, j] += p01 * first + p11 * sign * second
    return values, slopes
