"""``--batch``: subtract each batch's offset, which is estimated beside the outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.data.expression import Expression
from cohortsplit.preprocess.step import Cite, Sheet, Step
from cohortsplit.saved_state import Layout, Numbers, require

# The mean of fewer patients is mostly noise, and says too much of each of them to be shared.
FEWEST_PATIENTS, _FEWEST_VALUES = 5, 3
# The variances that a gene's effect may have, as multiples of its sampling variance, plus that variance.
_VARIANCES = 2.0 ** np.arange(12)
_TINY = 1e-8
_NULL_GENES, _N_ROUNDS, _BIN = 10.0, 100, 0.05


@dataclass
class BatchOffsets(Step):
    """A gene's offset in a batch is its mean there, less what the batch's mix of outcomes explains.

    A sample of any other batch, or of none, is left as it is. ``group`` names the patients, for fitting.
    The training samples keep a little more than `transform` would leave them: see `_explained_by_mix`.
    """

    column: str
    group: str | None = None

    tag = "batch_offsets"
    noun = "batch correction"
    learns = of_own_lab = True
    _saved: ClassVar[Layout] = {"levels_": list, "offsets_": Numbers(("levels", "features"))}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self | None:
        """The batch is the cohort's, which the audit may have chosen, and so no setting says it."""
        return cls(*settings["batch_columns"]) if settings.get("batch_columns") else None

    @property
    def columns(self) -> Sequence[str]:
        return list(dict.fromkeys(filter(None, (self.column, self.group))))

    def fit_beside(self, X: Expression, samples: Sheet, outcome: Floats | None) -> Floats:
        assert samples is not None
        codes, levels = pd.factorize(level_names(samples[self.column]), sort=True)
        kept = levels.isin(large_levels(samples[self.column], samples[self.group] if self.group else None))
        self.levels_, self.offsets_ = list(levels[kept]), np.empty((0, X.values.shape[1]))
        if not kept.any():
            return X.values
        members = (codes == np.arange(len(levels))[:, None]).astype(float)
        means, counts = _batch_means(X.values, members)
        centred = X.values - means[codes]
        by_outcome, by_chance = _explained_by_mix(np.nan_to_num(centred, copy=False), outcome, members)
        self.offsets_, own = _around_zero((means - by_outcome)[kept], counts[kept]), np.zeros_like(means)
        own[kept] = self.offsets_ - _around_zero(by_chance[kept], counts[kept])
        return X.values - own[codes]

    def transform(self, X: Expression, samples: Sheet) -> Floats:
        if not self.levels_:
            return X.values
        offsets = self.offsets_[:, X.places]
        return X.values - np.vstack([offsets, np.zeros(offsets.shape[1])])[self._places(samples)]

    def unplaced(self, samples: pd.DataFrame) -> Flags:
        return (self._places(samples) < 0) & bool(self.levels_)

    def _places(self, samples: Sheet) -> Ints:
        assert samples is not None
        return pd.Index(self.levels_, dtype=object).get_indexer(level_names(samples[self.column]))

    def clause(self, cite: Cite) -> str:
        return f"corrected for the offset of each level of {self.column}"

    def sentence(self, cite: Cite) -> str:
        return (
            "The offsets were estimated from training samples alone, beside the outcome, whose effect on "
            "each gene was shrunk by empirical Bayes, and were frozen for held-out samples. A batch with "
            f"fewer than {FEWEST_PATIENTS} training patients was not corrected."
        )

    def _check_loaded(self) -> None:
        require(len(set(self.levels_)) == len(self.offsets_), "levels_", "does not match the offsets")


def level_names(batches: pd.Series) -> pd.Index:
    """Batches as text, which is empty for a gap. A gap elsewhere in a sheet does not turn 1 into 1.0."""
    codes, levels = pd.factorize(batches)
    return pd.Index(np.array([*(str(level).removesuffix(".0") for level in levels), ""], dtype=object)[codes])


def large_levels(batches: pd.Series, patients: pd.Series | None) -> list[str]:
    """The batches that get an offset, as `level_names` spells them. One batch alone needs none."""
    codes, levels = pd.factorize(level_names(batches))
    people = pd.factorize(batches.index if patients is None else patients, use_na_sentinel=False)[0]
    counts = np.bincount(np.unique(codes * len(codes) + people) // len(codes))
    large = [level for level in levels[counts >= FEWEST_PATIENTS] if level]
    return large if len(large) > 1 else []


def _batch_means(X: Floats, members: Floats) -> tuple[Floats, Floats]:
    """Each gene's mean in each batch, and how many values that has."""
    if (gaps := np.isnan(X)).any():
        counts, X = members @ ~gaps, np.where(gaps, 0.0, X)
    else:
        counts = np.broadcast_to(members.sum(axis=1, keepdims=True), (len(members), X.shape[1]))
    return members @ X / np.maximum(counts, 1), counts


def _around_zero(means: Floats, counts: Floats) -> Floats:
    """Offsets from the average batch. A gene that a batch all but lacks gets that batch's median offset."""
    weights = np.where(counts >= _FEWEST_VALUES, counts, 0)
    offsets = means - np.sum(weights * means, axis=0) / np.maximum(weights.sum(axis=0), 1)
    for own, known in zip(offsets, weights > 0, strict=True):
        if not known.all():
            own[~known] = np.median(own[known]) if known.any() else 0.0
    return np.where(weights.any(axis=0), offsets, 0.0)


def _explained_by_mix(X: Floats, outcome: Floats | None, members: Floats) -> tuple[Floats, Floats]:
    """Two parts of each batch's means, from genes that are centred within batches.

    The first is its mix of outcomes times the posterior mean of each gene's effect. Least squares would put
    sampling error there, and on noise held-out samples would score higher in the batches with more cases.

    The second is left in the training samples alone. Centring takes some of their noise with it, so that a
    model's inner folds would find less than chance, and choose too few genes. This share of the sampling
    error gives a gene of no effect the variance between outcomes that independent samples would have.
    """
    nothing, n_free = np.zeros((len(members), X.shape[1])), len(X) - len(members)
    if outcome is None:
        return nothing, nothing
    basis, sizes, _ = np.linalg.svd(outcome - outcome.mean(axis=0), full_matrices=False)
    basis = basis[:, sizes > _TINY]
    mixes = members @ basis / members.sum(axis=1, keepdims=True)
    within, sizes, turn = np.linalg.svd(basis - members.T @ mixes, full_matrices=False)
    if not 0 < (rank := int(np.sum(sizes > _TINY))) < n_free - 1:
        return nothing, nothing
    sizes, along, total = sizes[:rank], within[:, :rank].T @ X, np.einsum("ij,ij->j", X, X)
    explained = np.sum(along[:, (varies := total > _TINY**2)] ** 2, axis=0) / total[varies]
    # Bartlett's approximation makes this a chi-square of `rank` degrees of freedom for a gene of no effect.
    chi_square = -(n_free - rank / 2 - 1) * np.log1p(-np.minimum(explained, 1 - _TINY))
    kept = np.zeros(X.shape[1])
    kept[varies] = _share_kept(chi_square, rank)
    mixes = mixes @ turn[:rank].T
    return (mixes / sizes) @ (along * kept), (mixes / (1 + sizes)) @ (along * (1 - kept))


def _share_kept(chi_square: Floats, df: int) -> Floats:
    """Empirical Bayes, under a mixture of normal priors around zero, whose weights are fitted by EM."""

    def likelihoods(values: Floats) -> Floats:
        logs = -(df * np.log(_VARIANCES) + values[:, None] / _VARIANCES) / 2
        return np.exp(logs - logs.max(axis=1, keepdims=True, initial=-np.inf))

    bins, of_gene, counts = np.unique(
        np.round(np.sqrt(chi_square) / _BIN), return_inverse=True, return_counts=True
    )
    table, prior = likelihoods((bins * _BIN) ** 2), _NULL_GENES * (_VARIANCES == 1)
    weights = np.where(_VARIANCES == 1, 1.0, 1e-3)  # EM is slow to empty a part, so it starts near no effect.
    for _ in range(_N_ROUNDS):
        weights = weights * ((counts / (table @ weights)) @ table) + prior + 1e-12
    return np.asarray((table @ (weights * (1 - 1 / _VARIANCES))) / (table @ weights))[of_gene]
