"""Ridge regression, with every penalty's fit from one Gram matrix."""

from typing import Any

import numpy as np
from scipy.linalg import eigh

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.regression.base import LinearRegressor, Training
from cohortsplit.models.regression.screening import best_genes, choose

# The penalties to try, for each gene in the model. The first leaves next to nothing of the genes.
_PENALTIES = np.geomspace(1e2, 1e-6, 33)


class RidgeRegression(LinearRegressor):
    """Linear regression on all genes with a ridge penalty, for a signal that is spread over many.

    Parameters
    ----------
    penalty : float, optional
        It minimises the mean squared error plus this times the sum of the standardised genes' squared
        weights. By default it is chosen by leaving out each patient in turn.
    n_folds : int
        At most this many inner folds, which take the place of single patients under ``max_genes``.
    max_genes : int, optional
        Use only so many genes, those that correlate best with the outcome. Each inner fold ranks them anew.
    random_state : int, Generator or None
        Seeds the inner folds.

    Attributes
    ----------
    selected_features_ : list of str
        The genes used, by falling effect per standard deviation.
    coef_, intercept_ : ndarray of shape (n_genes,), float
        ``predict`` is ``X @ coef_ + intercept_``.
    margins_ : ndarray of shape (2,)
        What ``predict_interval`` adds to a prediction.
    tuning_ : dict
        ``penalty`` and ``n_genes``.

    Notes
    -----
    Leaving a patient out is exact, but for the genes' standard deviations, which are all training samples'.

    References
    ----------
    Hoerl and Kennard (1970), Technometrics 12:55-67.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> RidgeRegression().fit(X, 3 * X[:, 2] + 10).predict([[0, 0, 1, 0, 0]]).round(2)
    array([13.])
    """

    def __init__(
        self,
        penalty: float | None = None,
        *,
        n_folds: int = 10,
        max_genes: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.penalty = penalty
        self.n_folds = n_folds
        self.max_genes = max_genes
        self.random_state = random_state

    def _check_parameters(self) -> None:
        self._require_number("penalty", optional=True)
        self._require_max_genes()

    def _fit(self, X: Floats, training: Training) -> Floats | None:
        y, n_genes = training.y, min(X.shape[1], self.max_genes or X.shape[1])
        penalties = n_genes * _PENALTIES if self.penalty is None else np.array([float(self.penalty)])
        if n_genes == X.shape[1]:
            fit = _Ridge(X, y)
            best, held_out = fit.best_left_out(penalties, training.patients)
            coef = fit.weights(penalties[[best]])[:, 0]
        else:

            def depart(values: Floats, train: Ints, held_out: Ints) -> Floats:
                weights = _Ridge(values[train], y[train]).weights(penalties)
                return (values[held_out] - values[train].mean(axis=0)) @ weights

            genes, *panels = best_genes(X, training, n_genes)
            choice, coef = choose(X, training, panels, depart), np.zeros(X.shape[1])
            best, held_out = choice.candidate, choice.held_out
            coef[genes] = choice.slope * _Ridge(X.take(genes, axis=1), y).weights(penalties[[best]])[:, 0]
        self._set_coef(X, coef, float(y.mean()))
        self.tuning_ = {"penalty": float(penalties[best]), "n_genes": len(self.support_)}
        return held_out


class LinearRegression(LinearRegressor):
    """For a few columns, such as clinical ones. A mild ridge allows rare levels and repeated columns."""

    n_folds = 2  # Patients are left out singly.

    def __init__(self, random_state: Any = 0) -> None:
        self.random_state = random_state

    def _fit(self, X: Floats, training: Training) -> Floats | None:
        fit, penalty = _Ridge(X, training.y), np.array([0.5 / len(X)])
        self._set_weights(X, np.arange(X.shape[1]), fit.weights(penalty)[:, 0], mean=float(training.y.mean()))
        self.tuning_ = {}
        return fit.best_left_out(penalty, training.patients)[1]


class _Ridge:
    """The standardised genes' principal components, from the smaller of their two Gram matrices."""

    def __init__(self, X: Floats, y: Floats) -> None:
        self.y, self.Z = y, X - X[0]  # From one sample's values, so that a constant is exactly 0.
        self.Z -= self.Z.mean(axis=0)
        lengths = np.sqrt(np.einsum("ij,ij->j", self.Z, self.Z))
        self.scale = np.divide(1, lengths, out=np.zeros(len(lengths)), where=lengths > 0)
        self.Z *= self.scale
        wide = X.shape[1] > len(X)
        variances, vectors = eigh(self.Z @ self.Z.T if wide else self.Z.T @ self.Z, driver="evd")
        real = variances > 1e-10 * variances.max(initial=0)
        self.variances, vectors = variances[real, None], vectors[:, real]
        self.components = vectors if wide else self.Z @ vectors / np.sqrt(variances[real])
        self.products = self.components.T @ (y - y[0] - np.mean(y - y[0]))[:, None]

    def weights(self, penalties: Floats) -> Floats:
        """On the genes' own scale, with a column for each penalty."""
        duals = self.components @ (self.products / (self.variances + penalties))
        return self.scale[:, None] * (self.Z.T @ duals)

    def best_left_out(self, penalties: Floats, patients: Ints) -> tuple[int, Floats | None]:
        """The penalty that best predicts each patient from the others, and those predictions."""
        if not patients.any():
            return 0, None
        kept = self.variances / (self.variances + penalties)
        errors = (self.y - self.y.mean())[:, None] - self.components @ (kept * self.products)
        sizes = np.bincount(patients)
        alone = sizes[patients] == 1
        errors[alone] /= 1 - 1 / len(patients) - self.components[alone] ** 2 @ kept
        for patient in np.flatnonzero(sizes > 1):
            own = self.components[rows := patients == patient]
            hats = (own * kept.T[:, None]) @ own.T + 1 / len(patients)
            errors[rows] = np.linalg.solve(np.eye(len(own)) - hats, errors[rows].T[..., None])[..., 0].T
        best = int(np.argmin(np.sum(errors**2, axis=0)))
        return best, self.y - errors[:, best]
