"""Models that keep the genes with the best score tests, and choose how many by inner cross-validation."""

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.survival.absolute_risk import LEAST_SLOPE, cox_slopes
from cohortsplit.models.survival.base import SurvivalModel, Training
from cohortsplit.models.survival.score_test import score_tests
from cohortsplit.outcomes.survival.times import Times


class ScreenedModel(SurvivalModel):
    """A subclass lists its candidate settings, and weighs the best genes under each."""

    def _candidates(self, n_genes: int, *, tuned: bool) -> Floats:
        """The settings to try, the sparsest first. Just one unless they can be ``tuned``."""
        raise NotImplementedError

    def _n_needed(self, z: Floats, candidates: Floats) -> int:
        """How many of the best genes the candidates use between them."""
        raise NotImplementedError

    def _weigh(self, values: Floats, times: Times, z: Floats, candidates: Floats) -> Floats:
        """Weights of shape (n_genes, n_candidates), from training samples' genes, the best first."""
        raise NotImplementedError

    def _describe(self, candidate: float) -> dict[str, float]:
        """What ``tuning_`` says of the chosen setting."""
        return {}

    def _fit(self, X: Floats, training: Training) -> None:
        times, folds, everyone = training.times, training.folds, np.arange(len(X))
        z = score_tests(X, times, [everyone, *(train for train, _ in folds)])
        candidates = self._candidates(min(X.shape[1], self.max_genes or X.shape[1]), tuned=bool(folds))
        scores, chosen, slope = np.zeros((len(X), len(candidates))), 0, LEAST_SLOPE
        for (train, held_out), fold_z in zip(folds, z[1:], strict=True):
            scores[held_out] = self._fit_part(X, times, train, fold_z, candidates)[2][held_out]
        if folds:
            slopes, fits = cox_slopes(times, scores)
            chosen = int(np.argmax(np.round(fits, 8)))
            slope = float(slopes[chosen])
        genes, weights, _ = self._fit_part(X, times, everyone, z[0], candidates[[chosen]])
        used = weights[:, 0] != 0
        own = self._set_weights(X, genes[used], slope * weights[used, 0])
        self._fit_risk(times, slope * scores[:, chosen] if folds and used.any() else own)
        self.tuning_ = {**self._describe(float(candidates[chosen])), "n_genes": int(used.sum())}

    def _fit_part(
        self, X: Floats, times: Times, train: Ints, z: Floats, candidates: Floats
    ) -> tuple[Ints, Floats, Floats]:
        """Genes, weights, and every row's scores, which have mean 0 and sd 1 in the rows of ``train``."""
        count = min(self._n_needed(z, candidates), self.max_genes or len(z), int(np.count_nonzero(z)))
        if not count:
            return np.empty(0, np.intp), np.empty((0, len(candidates))), np.zeros((len(X), len(candidates)))
        size = np.abs(z)
        genes = np.flatnonzero(size >= np.partition(size, -count)[-count])
        genes = genes[np.argsort(-size[genes], kind="stable")[:count]]
        values = X.take(genes, axis=1)
        weights = self._weigh(values[train], times.take(train), z[genes], candidates)
        scores = values @ weights
        spread = scores[train].std(axis=0)
        spread[spread == 0] = np.inf
        return genes, weights / spread, (scores - scores[train].mean(axis=0)) / spread
