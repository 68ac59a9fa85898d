"""Fit the members in every inner fold, and weigh them by how well they predict the samples held out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.blend.members import centroids, elastic_net, ridge
from cohortsplit.models.blend.panel import Panel, panels
from cohortsplit.models.estimator import LinearModel
from cohortsplit.resampling.folds import Folds

# A member whose share is under this is left out, and with it the genes that only it uses.
_LEAST_SHARE = 0.01


@dataclass(frozen=True)
class Method:
    """A way to fit, and the prior weight of each of its settings."""

    name: str
    fit: Callable[[Panel, Any], Floats]
    priors: dict[float, float]


@dataclass(frozen=True, eq=False)
class Blended:
    """Each output's weights on the genes' own scale, and its out-of-fold scores, which have an sd of 1.

    The two are on one scale, once the genes are centred. Without folds the scores are the fit's own.
    """

    coef: Floats
    held_out: Floats


class BlendModel(LinearModel):
    """A subclass describes the parameters, calls `_blend`, and calibrates the result."""

    _methods: ClassVar[tuple[Method, ...]] = (
        Method("ridge", ridge, {1: 2, 0.1: 0.3}),
        Method("centroids", centroids, {500: 1, 50: 1}),
        Method("elastic_net", elastic_net, {0.8: 0.4, 0.5: 1, 0.25: 0.2, 0.1: 0.1}),
    )
    _most_genes: ClassVar[int | None] = 1000

    def __init__(self, *, n_folds: int = 10, max_genes: int | None = None, random_state: Any = 0) -> None:
        self.n_folds = n_folds
        self.max_genes = max_genes
        self.random_state = random_state

    def _check_parameters(self) -> None:
        self._require_max_genes()

    def _blend(
        self, X: Floats, residuals: Callable[[Ints], Floats], folds: Folds, patients: Ints | None
    ) -> Blended:
        """``residuals(rows)`` is what a model without genes leaves of these rows' outcome, by output."""
        everyone, n_patients = np.arange(len(X)), len(X if patients is None else np.unique(patients))
        parts = [(train, residuals(train)) for train in [*(train for train, _ in folds), everyone]]
        priors = np.concatenate([list(method.priors.values()) for method in self._methods])
        coef = np.zeros((X.shape[1], parts[0][1].shape[1]))
        scores, panel = np.zeros((len(priors), len(X), coef.shape[1])), None
        shown = [*(rows for _, rows in folds), everyone[:0] if folds else everyone]
        size = min(filter(None, (self.max_genes, self._most_genes)), default=None)
        for panel, rows in zip(panels(X, parts, size, n_patients), shown, strict=False):
            weights, own = self._fit_members(panel)
            scores[:, rows] = own[:, rows]
        self.tuning_ = {}
        if panel is None:  # No gene varies.
            return Blended(coef, scores[0])
        # A fit's scores spread further on its own samples, and some fits' much further than others'.
        scales = _inverse_sd(scores)
        correlations = (scales * scores * panel.residuals).mean(axis=(1, 2))
        evidence = np.sqrt(n_patients * coef.shape[1]) * np.arctanh(correlations.clip(-0.999999, 0.999999))
        is_empty = ~(weights * scales).any(axis=(1, 2))
        shares = self._shares(np.log(priors) + evidence * bool(folds) - 1e3 * is_empty)
        mix = shares[:, None, None] * scales
        mix *= _inverse_sd((mix * scores).sum(axis=0))
        coef[panel.genes] = (mix * weights).sum(axis=0) / panel.sd[:, None]
        return Blended(coef, (mix * scores).sum(axis=0))

    def _fit_members(self, panel: Panel) -> tuple[Floats, Floats]:
        """Every member's weights, and all rows' scores, which have an sd of 1 in those that it trained on."""
        weights = np.concatenate([method.fit(panel, list(method.priors)) for method in self._methods])
        scores = np.tensordot(panel.values, weights, (1, 1)).transpose(1, 0, 2)
        scales = _inverse_sd(scores[:, panel.train])
        return weights * scales, scores * scales

    def _shares(self, log_weights: Floats) -> Floats:
        """Each member's share. ``tuning_`` gets each method's."""
        shares = softmax(log_weights)
        shares[shares < _LEAST_SHARE] = 0
        shares /= shares.sum()
        names = np.array([method.name for method in self._methods for _ in method.priors])
        self.tuning_ = {f"{one.name}_share": float(shares[names == one.name].sum()) for one in self._methods}
        return np.asarray(shares)


class RidgeModel(BlendModel):
    """The one ridge fit, on all genes, that predicts best."""

    _methods = (Method("ridge", ridge, dict.fromkeys((30, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.001), 1)),)
    _most_genes = None

    def _shares(self, log_weights: Floats) -> Floats:
        best = int(np.argmax(np.round(log_weights, 8)))
        self.tuning_ = {"penalty": float(list(self._methods[0].priors)[best])}
        return np.eye(len(log_weights))[best]


def _inverse_sd(scores: Floats) -> Floats:
    """About 0, over the samples, which are the last axis but one. It is 0 for scores that are."""
    sd = np.sqrt(np.mean(scores**2, axis=-2, keepdims=True))
    return np.divide(1, sd, out=np.zeros_like(sd), where=sd > 1e-12)
