"""The parameters and the fit of an estimator that is an elastic net with one linear predictor."""

import warnings
from collections.abc import Sequence
from typing import Any

from cohortsplit.arrays import Floats, Ints
from cohortsplit.errors import CohortWarning
from cohortsplit.models.estimator import LinearModel
from cohortsplit.models.linear.likelihoods import Likelihood
from cohortsplit.models.linear.tuning import column_numbers, elastic_net


class PenalizedModel(LinearModel):
    """A subclass describes the parameters, and calls `_fit_net`."""

    def __init__(
        self,
        penalty: float | None = None,
        l1_ratio: float = 0.5,
        *,
        n_folds: int = 10,
        rule: str = "min",
        max_genes: int | None = None,
        unpenalized: Any = (),
        random_state: Any = None,
    ) -> None:
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.n_folds = n_folds
        self.rule = rule
        self.max_genes = max_genes
        self.unpenalized = unpenalized
        self.random_state = random_state

    def _check_parameters(self) -> None:
        self._require_number("penalty", zero=True, optional=True)
        self._require_number("l1_ratio", most=1, zero=True)
        self._require_max_genes()
        if self.rule not in ("min", "1se"):
            self._refuse("rule", "'min' or '1se'", False)

    def _fit_net(
        self, X: Floats, likelihood: Likelihood, folds: Sequence[tuple[Ints, Ints]]
    ) -> tuple[Floats, Floats | None]:
        """Set the weights and ``tuning_``. Returns the training samples' own and held-out predictors."""
        net = elastic_net(
            X,
            likelihood,
            l1_ratio=self.l1_ratio,
            penalty=self.penalty,
            folds=folds,
            rule=self.rule,
            unpenalized=column_numbers(self.unpenalized, getattr(self, "feature_names_in_", ())),
            max_selected=self.max_genes,
        )
        if not net.converged:
            name = type(self).__name__
            message = f"{name} did not converge at a penalty of {net.penalty:.3g}. Give a higher one."
            warnings.warn(message, CohortWarning, stacklevel=4)
        own = self._set_coef(X, net.coef[:, 0], likelihood.origin)
        self.tuning_ = {
            "penalty": float(net.penalty),
            "n_genes": len(self.support_),
            "converged": bool(net.converged),
        }
        return own, None if net.held_out is None else net.held_out[:, 0]
