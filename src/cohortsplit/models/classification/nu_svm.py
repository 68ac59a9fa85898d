"""Linear nu-SVMs that always give a boundary: between two classes, or between each class and the rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.svm import NuSVC

from cohortsplit.arrays import Floats, Ints

# A margin this small in libsvm's own units, on z-scores, is within reach of its stopping tolerance.
_LEAST_MARGIN = 0.1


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
    the solution w = 0, and libsvm then returns its rounding error, scaled up, as if it were a direction.
    The samples' ``weights`` average 1.
    """
    limit = 2 * np.bincount(y, weights).min() / len(y)
    for tried in np.linspace(min(nu, 0.9 * limit), 0.99 * limit, 4) if Z.shape[1] else ():
        svm = NuSVC(nu=tried, kernel="linear", gamma=1.0, tol=tolerance, random_state=0)
        try:
            svm.fit(Z, y, sample_weight=weights)
        except ValueError as error:
            if "not finite" not in str(error):  # scikit-learn's report of a margin of exactly 0.
                raise
            continue
        # The dual variables sum to nu * n before libsvm divides them by the margin.
        if np.abs(svm.dual_coef_).sum() < tried * len(y) / _LEAST_MARGIN:
            return Plane(svm.dual_coef_[0] @ svm.support_vectors_, float(svm.intercept_[0]), float(tried))
    # For equal classes, the SVM's direction tends to the difference of their means as nu reaches its limit.
    negative, positive = (
        np.average(Z[side], axis=0, weights=None if weights is None else weights[side])
        if Z.shape[1]
        else np.empty(0)
        for side in (y == 0, y == 1)
    )
    return Plane(positive - negative, float((negative - positive) @ (negative + positive)) / 2, None)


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
