"""The solver's compiled loops: the losses, and coordinate descent on a working set.

They share one file because Numba renews a cached loop only when that loop's own file changes.

A *point* is one vector: the working set's coefficients, the intercepts, then the linear predictors. Those are
linear in the coefficients, so moving along a line through two points needs no pass over the genes.
"""

import math

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.jit import compiled, vectorized

CLASSES, COX, SQUARES = range(3)
MAX_SWEEPS = 5000
# A fit whose loss is this near to a perfect fit's has separated the samples, and has no finite optimum.
_SEPARATED = 1e-7
_TAYLOR = tuple(1 / math.factorial(power) for power in range(11, -1, -1))


@vectorized
def _exponentiate(values: Floats) -> None:
    """exp in place, as the 1024th power of a series. Unlike calls to the C library, this runs in vectors."""
    for i in range(len(values)):
        small, result = min(max(values[i], -600.0), 30.0) / 1024, 0.0
        for term in _TAYLOR:
            result = result * small + term
        for _ in range(10):
            result *= result
        values[i] = result


@vectorized
def _class_loss(targets: Floats, weights: Floats, eta: Floats, fitted: Floats) -> float:
    n_outputs, n = targets.shape
    top, odds = fitted[n_outputs], fitted[n_outputs + 1]
    # Two classes have one predictor, and the other class's is 0.
    for i in range(n):
        top[i] = 0.0 if n_outputs == 1 else -np.inf
    for k in range(n_outputs):
        for i in range(n):
            top[i] = max(top[i], eta[k, i])
    total = 0.0
    for i in range(n):
        odds[i] = -top[i] if n_outputs == 1 else 0.0
        total += weights[i] * top[i]
    if n_outputs == 1:
        _exponentiate(odds)
    for k in range(n_outputs):
        for i in range(n):
            fitted[k, i] = eta[k, i] - top[i]
            total -= weights[i] * targets[k, i] * eta[k, i]
        _exponentiate(fitted[k])
        for i in range(n):
            odds[i] += fitted[k, i]
    for k in range(n_outputs):
        for i in range(n):
            fitted[k, i] /= odds[i]
    # A run of samples with one weight shares one logarithm.
    product, weight = 1.0, 0.0
    for i in range(n):
        if weights[i] > 0:
            if weights[i] != weight or product > 1e200:
                total += weight * np.log(product)
                product, weight = 1.0, weights[i]
            product *= odds[i]
    return total + weight * np.log(product)


@compiled
def _cox_loss(events: Floats, risk_sets: Ints, weights: Floats, eta: Floats, fitted: Floats) -> float:
    n = len(events)
    risk, hazard = fitted[0], fitted[1]
    top = -np.inf
    for i in range(n):
        if weights[i] > 0:
            top = max(top, eta[i])
    for i in range(n):
        risk[i], hazard[i] = eta[i] - top, 0.0
    _exponentiate(risk)
    total, start = 0.0, 0
    for end in risk_sets[n:]:
        at_risk, tied, cumulative = 0.0, 0.0, 0.0
        for i in range(end - 1, start - 1, -1):
            at_risk += weights[i] * risk[i]
            tied += weights[i] * events[i]
            total -= weights[i] * events[i] * max(eta[i] - top, -600.0)
            if risk_sets[i] == i and tied > 0:
                total += tied * np.log(at_risk)
                hazard[i], tied = tied / at_risk, 0.0
        for i in range(start, end):
            cumulative += hazard[i]
            risk[i] *= cumulative
        start = end
    return total


@vectorized
def _squared_loss(values: Floats, weights: Floats, eta: Floats, fitted: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        fitted[i] = eta[i]
        total += weights[i] * (values[i] - eta[i]) ** 2
    return total / 2


@compiled
def loss(
    family: int, targets: Floats, risk_sets: Ints, weights: Floats, eta: Floats, fitted: Floats
) -> float:
    """The negative log-likelihood. ``fitted`` receives each target's expected value, and has 2 spare rows."""
    if family == SQUARES:
        return _squared_loss(targets[0], weights, eta[0], fitted[0])
    if family == COX:
        return _cox_loss(targets[0], risk_sets, weights, eta[0], fitted)
    return _class_loss(targets, weights, eta, fitted)


@vectorized
def _sweep(
    Z: np.ndarray, genes: Ints, l1: Floats, l2: Floats, point: Floats, turns: Ints, work: np.ndarray
) -> tuple[float, float]:
    """Update the coefficients ``turns`` once each, on a quadratic model of the loss.

    ``work`` holds the residuals and the curvatures, and receives the predictor's change. Each gene moves with
    the intercept that suits it. Returns the intercept's change, and twice the least fall of the model.
    """
    n = work.shape[1]
    total, pull = np.float32(1e-30), np.float32(0)
    for i in range(n):
        pull += work[0, i]
        total += work[1, i]
    level = pull / total
    residual, curvature, change = work[0], work[1], work[2]
    for i in range(n):
        residual[i] -= level * curvature[i]
        change[i] = 0
    shift, fall = np.float64(level), np.float64(level * pull)
    for turn in range(len(turns)):
        e = turns[turn]
        j = np.uintp(genes[e])
        slope, moment, square = np.float32(0), np.float32(0), np.float32(0)
        for i in range(n):
            weighted = curvature[i] * Z[j, i]
            slope += Z[j, i] * residual[i] - weighted * change[i]
            moment += weighted
            square += weighted * Z[j, i]
        if point[e] == 0 and abs(slope) <= l1[e]:
            continue
        mean = moment / total
        bend = max(square - moment * mean, 1e-6 * square) + 1e-30
        pulled = slope + bend * point[e]
        new = (max(pulled - l1[e], 0.0) + min(pulled + l1[e], 0.0)) / (bend + l2[e])
        step = new - point[e]
        point[e] = new
        fall += (bend + l2[e]) * step * step
        shift -= step * mean
        single = np.float32(step)
        for i in range(n):
            change[i] += single * (Z[j, i] - mean)
    for i in range(n):
        change[i] += level
    return shift, fall


@compiled
def _shuffle(turns: Ints, state: int) -> int:
    """Fisher and Yates's shuffle, on a generator of its own so that a fit depends on no seed."""
    for i in range(1, len(turns)):
        state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
        other = (state * (i + 1)) >> 32
        turns[i], turns[other] = turns[other], turns[i]
    return state


@vectorized
def _add_gene(Z: np.ndarray, gene: int, weight: float, out: Floats) -> None:
    for i in range(len(out)):
        out[i] += weight * Z[gene, i]


@vectorized
def _penalty(point: Floats, l1: Floats, l2: Floats) -> float:
    total = 0.0
    for e in range(len(l1)):
        total += l1[e] * abs(point[e]) + l2[e] * point[e] * point[e] / 2
    return total


@compiled
def _copy(source: Floats, target: Floats) -> None:
    """Slice assignment takes Numba seconds to compile."""
    for i in range(len(source)):
        target[i] = source[i]


@vectorized
def _sweep_outputs(
    Z: np.ndarray,
    targets: Floats,
    weights: Floats,
    fitted: Floats,
    bounded: float,
    damping: float,
    genes: Ints,
    l1: Floats,
    l2: Floats,
    turns: Ints,
    bounds: Ints,
    point: Floats,
    work: np.ndarray,
) -> float:
    """Sweep each output in turn, each seeing the probabilities that the earlier ones left."""
    n_outputs, n = targets.shape
    factor, fall = fitted[n_outputs], 0.0
    for k in range(n_outputs):
        for i in range(n):
            variance = fitted[k, i] * (1 - bounded * fitted[k, i])
            work[0, i] = weights[i] * (targets[k, i] - fitted[k, i])
            work[1, i] = weights[i] * (variance + damping * (variance + 0.01) + 1e-10)
        shift, gain = _sweep(Z, genes, l1, l2, point, turns[bounds[k] : bounds[k + 1]], work)
        point[len(genes) + k] += shift
        fall += gain
        eta = point[len(genes) + n_outputs + k * n :]
        for i in range(n):
            factor[i] = work[2, i]
            eta[i] += factor[i]
        if k + 1 < n_outputs:
            _exponentiate(factor)
            for i in range(n):
                factor[i] = 1 / (1 + fitted[k, i] * (factor[i] - 1) + 1e-15)
            for later in range(k + 1, n_outputs):
                row = fitted[later]
                for i in range(n):
                    row[i] = min(row[i] * factor[i], 1.0)
    return fall


@vectorized
def _moments(Z: np.ndarray, weights: Floats, genes: Ints, l2: Floats, work: np.ndarray) -> Floats:
    """Each gene's mean, and 1 over the objective's curvature along it. ``work[1]`` gets the weights."""
    moments = np.zeros((len(genes), 2))
    for i in range(len(weights)):
        work[1, i] = weights[i]
    for e in range(len(genes)):
        j, mean, square = np.uintp(genes[e]), np.float32(0), np.float32(0)
        for i in range(work.shape[1]):
            mean += work[1, i] * Z[j, i]
            square += work[1, i] * Z[j, i] * Z[j, i]
        moments[e, 0], moments[e, 1] = mean, 1 / (max(square - mean * mean, 1e-6 * square) + l2[e] + 1e-30)
    return moments


@vectorized
def _sweep_squares(
    Z: np.ndarray,
    outcome: Floats,
    genes: Ints,
    l1: Floats,
    l2: Floats,
    moments: Floats,
    turns: Ints,
    point: Floats,
    work: np.ndarray,
) -> float:
    """`_sweep` for least squares, where the quadratic model is the loss itself and needs no renewing."""
    residual, weights, change, eta = work[0], work[1], work[2], point[len(genes) + 1 :]
    level = 0.0
    for i in range(len(eta)):
        level += weights[i] * (outcome[i] - eta[i])
    for i in range(len(eta)):
        residual[i], change[i] = weights[i] * (outcome[i] - eta[i] - level), 0
    shift, fall = level, level * level
    for e in turns:
        j, slope = np.uintp(genes[e]), np.float32(0)
        for i in range(len(residual)):
            slope += Z[j, i] * residual[i]
        if point[e] == 0 and abs(slope) <= l1[e]:
            continue
        pulled, reach = point[e] + (slope - l2[e] * point[e]) * moments[e, 1], l1[e] * moments[e, 1]
        new = max(pulled - reach, 0.0) + min(pulled + reach, 0.0)
        step, point[e] = new - point[e], new
        fall += step * step / moments[e, 1]
        shift -= step * moments[e, 0]
        single, mean = np.float32(step), np.float32(moments[e, 0])
        for i in range(len(residual)):
            moved = single * (Z[j, i] - mean)
            residual[i] -= weights[i] * moved
            change[i] += moved
    point[len(genes)] += shift
    for i in range(len(eta)):
        eta[i] += change[i] + level
    return fall


@compiled
def descend(
    Z: np.ndarray,
    family: int,
    targets: Floats,
    risk_sets: Ints,
    weights: Floats,
    least_loss: float,
    entries: Ints,
    scale: Floats,
    lasso: float,
    ridge: float,
    tolerance: float,
    values: Floats,
    predictors: Floats,
    residuals: np.ndarray,
    work: np.ndarray,
) -> tuple[float, bool]:
    """Minimise over ``entries``, the rising flat indexes (outputs by genes) of coefficients that may move.

    ``values`` has those coefficients, then the intercepts. Updates it, ``predictors`` and ``residuals``.
    Returns the loss above ``least_loss``, and whether a sweep came to gain less than the share
    ``tolerance`` of the objective.
    """
    (n_outputs, n), n_genes, size = targets.shape, len(Z), len(entries)
    length = len(values) + n_outputs * n
    point, start, swept = np.zeros(length), np.zeros(length), np.zeros(length)
    eta = point[len(values) :].reshape((n_outputs, n))
    fitted = np.zeros((n_outputs + 2) * n).reshape((n_outputs + 2, n))
    l1, l2 = np.zeros(size), np.zeros(size)
    genes, turns, bounds = np.zeros(size, np.intp), np.zeros(size, np.intp), np.zeros(n_outputs + 1, np.intp)
    _copy(values, point)
    e = 0
    for k in range(n_outputs):
        row = eta[k]
        for i in range(n):
            row[i] = values[size + k]
        while e < size and entries[e] < (k + 1) * n_genes:
            j = entries[e] - k * n_genes
            genes[e], turns[e], l1[e], l2[e] = j, e, lasso * scale[j], ridge * scale[j] * scale[j]
            if values[e] != 0:
                _add_gene(Z, j, values[e], row)
            e += 1
        bounds[k + 1] = e

    bounded = 1.0 if family == CLASSES else 0.0
    moments = _moments(Z, weights, genes if family == SQUARES else genes[:0], l2, work)
    value, objective, fall, damping, momentum = 0.0, np.inf, np.inf, 0.0, 0.0
    run, state, converged = 0, size, False
    for attempt in range(MAX_SWEEPS):
        value = loss(family, targets, risk_sets, weights, eta, fitted)
        reached = value - least_loss + _penalty(point, l1, l2)
        if not reached <= objective * (1 + 1e-9):
            # Fall back from momentum to the plain sweep, and from that to a more cautious one.
            if momentum:
                _copy(swept, point)
            else:
                _copy(start, point)
                damping, fall, objective = 4 * damping + 0.5, np.inf, np.inf
            run, momentum = 0, 0.0
            continue
        objective = reached
        perfect = objective < _SEPARATED
        converged = fall * (1 + damping) <= tolerance * objective or (perfect and family == SQUARES)
        if converged or perfect or attempt >= MAX_SWEEPS - 3:
            break
        # In a fixed order, descent crawls where genes share a strong factor.
        for k in range(n_outputs):
            state = _shuffle(turns[bounds[k] : bounds[k + 1]], state)
        _copy(point, start)
        damping *= 0.8
        if family == SQUARES:
            fall = _sweep_squares(Z, targets[0], genes, l1, l2, moments, turns, point, work)
        else:
            fall = _sweep_outputs(
                Z, targets, weights, fitted, bounded, damping, genes, l1, l2, turns, bounds, point, work
            )
        # The last step has no momentum, which would blur the zeros.
        last = fall * (1 + damping) <= tolerance * objective or attempt >= MAX_SWEEPS - 6
        momentum = 0.0 if last else run / (run + 3)
        run += 1
        for i in range(length):
            point[i], swept[i] = point[i] + momentum * (point[i] - swept[i]), point[i]

    for e in range(len(values)):
        values[e] = point[e]
    for k in range(n_outputs):
        pull = 0.0
        for i in range(n):
            predictors[k, i] = eta[k, i]
            pull += weights[i] * (targets[k, i] - fitted[k, i])
        for i in range(n):
            residuals[k, i] = weights[i] * (targets[k, i] - fitted[k, i] - pull)
    return value - least_loss, converged
