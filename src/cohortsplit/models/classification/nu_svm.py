"""Linear nu-SVMs that always give a boundary: between two classes, or between each class and the rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.jit import compiled

# A margin this small in the dual's own units, on z-scores, is within reach of its stopping tolerance.
_LEAST_MARGIN = 0.1
_LEAST_CURVATURE = 1e-12
_MOST_STEPS = 10**7


@dataclass(frozen=True, eq=False)
class Plane:
    """A linear boundary, or a column of weights and an intercept for each of several classes.

    ``nu`` is the highest that was needed. It is None where no nu gave a margin.
    """

    weights: Floats
    intercept: Any
    nu: float | None

    def score(self, Z: Floats) -> Floats:
        """Score samples on the leading columns, which are the ones it was fitted on."""
        return np.asarray(Z[:, : len(self.weights)] @ self.weights + self.intercept)


def fit_nu_svm(
    Z: Floats, y: Ints, nu: float, *, tolerance: float = 1e-3, weights: Floats | None = None
) -> Plane:
    """Fit two classes with the feasible nu nearest the wanted one that gives a margin.

    Above twice the smaller class's share there is no solution. Where the classes overlap, too low a nu has
    the solution w = 0, and the solver then returns its rounding error, scaled up, as if it were a direction.
    The samples' ``weights`` average 1.
    """
    limit = 2 * np.bincount(y, weights).min() / len(y)
    order, n_negative = np.argsort(y, kind="stable"), int(np.count_nonzero(y == 0))
    signed, bounds = (
        Z[order] * (2.0 * y[order, None] - 1),
        np.ones(len(y)) if weights is None else weights[order],
    )
    gram = signed @ signed.T
    squares, gram = gram.diagonal().copy(), gram.astype(np.float32)
    for tried in np.linspace(min(nu, 0.9 * limit), 0.99 * limit, 4) if Z.shape[1] else ():
        dual, (below, above) = _solve_dual(gram, squares, bounds, n_negative, tried * len(y) / 2, tolerance)
        if (margin := (below + above) / 2) > _LEAST_MARGIN:
            return Plane(dual @ signed / margin, float((below - above) / 2 / margin), float(tried))
    # For equal classes, the SVM's direction tends to the difference of their means as nu reaches its limit.
    negative, positive = (
        np.average(Z[side], axis=0, weights=None if weights is None else weights[side])
        if Z.shape[1]
        else np.empty(0)
        for side in (y == 0, y == 1)
    )
    return Plane(positive - negative, float((negative - positive) @ (negative + positive)) / 2, None)


@compiled
def _solve_dual(
    gram: np.ndarray, squares: Floats, bounds: Floats, n_negative: int, total: float, tolerance: float
) -> tuple[Floats, Floats]:
    """Minimise ``a @ gram @ a`` for ``0 <= a <= bounds``, with each class's ``a`` adding up to ``total``.

    Also gives the gradient at each class's margin. The steps are LIBSVM's (Chang and Lin 2011, section 4.2),
    without shrinking. Through scikit-learn, a small fit takes several times as long to set up as to solve.
    """
    dual, gradient, edges = np.zeros(len(bounds)), np.zeros(len(bounds)), (0, n_negative, len(bounds))
    for side in range(2):
        rest = total
        for i in range(edges[side], edges[side + 1]):
            dual[i] = min(bounds[i], rest)
            rest -= dual[i]
            for k in range(len(dual) if dual[i] else 0):
                gradient[k] += dual[i] * gram[i, k]

    for _ in range(_MOST_STEPS):
        # In each class, i breaks the conditions most, and j is the partner with which it gains most.
        rising, falling, step, best, worst = -1, -1, 0.0, 0.0, 0.0
        for side in range(2):
            i, most, sign = -1, -np.inf, 2 * side - 1
            for k in range(edges[side], edges[side + 1]):
                if (dual[k] > 0 if side else dual[k] < bounds[k]) and sign * gradient[k] >= most:
                    i, most = k, sign * gradient[k]
            for j in range(edges[side], edges[side + 1]):
                gap = most - sign * gradient[j]
                if gap > 0 and (dual[j] < bounds[j] if side else dual[j] > 0):
                    curvature = max(squares[i] + squares[j] - 2 * gram[i, j], _LEAST_CURVATURE)
                    worst = max(worst, gap)
                    if gap * gap / curvature >= best:
                        best, step = gap * gap / curvature, gap / curvature
                        rising, falling = (j, i) if side else (i, j)
        if worst < tolerance:
            break
        room = bounds[rising] - dual[rising]
        step = min(step, room, dual[falling])
        dual[rising] = bounds[rising] if step == room else dual[rising] + step
        dual[falling] -= step
        for k in range(len(dual)):
            gradient[k] += step * gram[rising, k] - step * gram[falling, k]

    levels = np.empty(2)
    for side in range(2):
        low, high, free, n_free = -np.inf, np.inf, 0.0, 0
        for k in range(edges[side], edges[side + 1]):
            if dual[k] >= bounds[k]:
                low = max(low, gradient[k])
            elif dual[k] <= 0:
                high = min(high, gradient[k])
            else:
                free, n_free = free + gradient[k], n_free + 1
        levels[side] = free / n_free if n_free else (low + high) / 2
    return dual, levels


def fit_one_against_rest(Z: Floats, y: Ints, nu: float) -> Plane:
    """Fit each class against the rest, which weigh alike, and together as much as it does."""
    counts = np.bincount(y)
    planes = []
    for label in range(len(counts)):
        own = y == label
        weights = len(y) / (2 * counts[y] * np.where(own, 1, len(counts) - 1))
        planes.append(fit_nu_svm(Z, own.astype(np.intp), nu, weights=weights))
    found = [plane.nu for plane in planes if plane.nu is not None]
    return Plane(
        np.column_stack([plane.weights for plane in planes]),
        np.array([plane.intercept for plane in planes]),
        max(found) if len(found) == len(planes) else None,
    )
