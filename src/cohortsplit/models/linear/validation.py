"""Judge each penalty of a path by cross-validation."""

from collections.abc import Sequence

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import InputError
from cohortsplit.models.linear.likelihoods import Likelihood
from cohortsplit.models.linear.path import Fit

# The deviance has clearly turned when, some penalties after its least, its sum is this much higher.
_CLEAR_RISE = 10.0


class Validation:
    """The folds' held-out deviance along the path.

    It is the deviance of training and held-out rows together, less that of the training rows: for Cox models
    that of Verweij and van Houwelingen (1993), and for the others simply the held-out rows' own.
    """

    def __init__(self, likelihood: Likelihood, folds: Sequence[tuple[Ints, Ints]]) -> None:
        self.likelihood = likelihood
        place = np.argsort(likelihood.order)
        self.places = [place[held_out] for _, held_out in folds]
        training, together = np.zeros((2, len(folds), len(place)))
        for k, (train, _) in enumerate(folds):
            training[k, place[train]] = together[k, place[train]] = likelihood.weights[place[train]]
            together[k, self.places[k]] = likelihood.weights[self.places[k]]
        self.totals, self.sizes = training.sum(axis=1), (together - training).sum(axis=1)
        if len(folds) and not (self.totals.all() and self.sizes.any()):
            raise InputError("A fold has no weight to train on, or none is held out.\nUse other folds.")
        self.training, self.together = training / self.totals[:, None], together
        self.floors = np.array([likelihood.least_loss(both) for both in together])
        self.sums: list[Floats] = []
        self.deviance: list[float] = []
        self.converged: list[bool] = []
        self.predictors: list[Floats] = []

    def record(self, fits: Sequence[Fit]) -> None:
        if not fits:
            return
        gaps = [
            fit.loss_under(both) - total * fit.excess_loss
            for fit, both, total in zip(fits, self.together, self.totals, strict=True)
        ]
        self.sums.append(2 * (np.array(gaps) - self.floors))
        self.deviance.append(float(self.sums[-1].sum() / self.sizes.sum()))
        self.converged.append(all(fit.converged for fit in fits))
        self.predictors.append(np.array([fit.predictors for fit in fits]))

    def forget_after(self, step: int) -> None:
        for recorded in (self.sums, self.deviance, self.converged, self.predictors):
            del recorded[step + 1 :]

    def has_turned(self, patience: int) -> bool:
        least = int(np.argmin(self.deviance))
        rise = (self.deviance[-1] - self.deviance[least]) * self.sizes.sum()
        waited = len(self.deviance) - least > patience
        clear = rise > _CLEAR_RISE * self.likelihood.dispersion(self.deviance[least])
        return bool(waited and clear and self.deviance[-1] == max(self.deviance[least:]))

    def standard_errors(self) -> Floats:
        used = self.sizes > 0
        means = np.array(self.sums)[:, used] / self.sizes[used]
        variance = np.average((means - np.array(self.deviance)[:, None]) ** 2, 1, self.sizes[used])
        return np.sqrt(variance / max(1, used.sum() - 1))

    def choose(self, rule: str) -> int:
        least = int(np.argmin(self.deviance))
        margin = self.standard_errors()[least] if rule == "1se" else 0.0
        return int(np.argmax(np.array(self.deviance) <= self.deviance[least] + margin))

    def held_out(self, step: int) -> Floats:
        result = np.full(self.likelihood.targets.T.shape, np.nan)
        for predictors, places, weights in zip(
            self.predictors[step], self.places, self.training, strict=True
        ):
            own = self.likelihood.without_shift(predictors.T[places], predictors @ weights)
            result[self.likelihood.order[places]] = own
        return result
