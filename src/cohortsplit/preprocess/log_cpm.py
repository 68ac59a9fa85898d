"""``--transform logcpm``: log counts per million, scaled by TMM (Robinson and Oshlack 2010)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from cohortsplit.arrays import Flags, Floats
from cohortsplit.data.expression import Expression
from cohortsplit.errors import InputError, counted
from cohortsplit.preprocess.step import Cite, Sheet, Step
from cohortsplit.saved_state import ABOVE_ZERO, Layout, Numbers

_RATIO_TRIM = 0.3
_ABUNDANCE_TRIM = 0.05
PRIOR_COUNT = 2.0
_TMM = (
    "Robinson MD, Oshlack A (2010). A scaling normalization method for differential expression analysis of "
    "RNA-seq data. Genome Biol 11:R25."
)


@dataclass
class LogCPM(Step):
    """A study's models are made to be shared, so their ``reference`` is pooled, and no one sample."""

    tag, noun = "logcpm", "log-CPM"
    learns, needs_all_genes, most_absent, keeps_order = True, True, 0.1, True
    _saved: ClassVar[Layout] = {
        "reference_counts_": Numbers(("features",), least=0),
        "mean_factor_": Numbers(least=ABOVE_ZERO),
        "mean_library_size_": Numbers(least=ABOVE_ZERO),
    }

    reference: str = "pooled"

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self | None:
        return cls() if settings["transform"] == "logcpm" and not settings.get("housekeeping") else None

    def fit_transform(self, X: Expression, samples: Sheet) -> Floats:
        counts = checked_counts(X)
        self.reference_counts_ = REFERENCES[self.reference](counts)
        factors = np.array([tmm_factor(row, self.reference_counts_) for row in counts])
        self.mean_factor_ = float(np.exp(np.log(factors).mean()))
        sizes = np.array([np.nansum(row) for row in counts]) * factors / self.mean_factor_
        self.mean_library_size_ = float(sizes.mean())
        return log_cpm(counts, sizes, self.mean_library_size_)

    def transform(self, X: Expression, samples: Sheet) -> Floats:
        counts, reference = checked_counts(X), self.reference_counts_[X.places]
        sizes = np.array([np.nansum(row) * tmm_factor(row, reference) for row in counts]) / self.mean_factor_
        # TMM sizes a library by its typical ratio to the reference, and the genes at hand show that ratio.
        sizes *= self.reference_counts_.sum() / reference.sum()
        return log_cpm(counts, sizes, self.mean_library_size_)

    def clause(self, cite: Cite) -> str:
        return (
            f"converted to log2 counts per million with TMM normalisation {cite(_TMM)} fixed on the "
            "training samples"
        )


def checked_counts(X: Expression) -> Floats:
    if (bad := X.values < 0).any():
        raise InputError(
            f"logcpm needs counts, but the matrix has {counted(int(bad.sum()), 'negative value')}: "
            f"{X.locate(bad)}.\nIf the data are already logs, use --transform none."
        )
    if (empty := ~(X.values > 0).any(axis=1)).any():
        raise InputError(f"Every count is 0 in {X.name_samples(empty)}.\nRemove such empty libraries.")
    return X.values


def choose_reference(counts: Floats) -> Floats:
    """The counts of the sample whose upper quartile, as a share of its library, is nearest the mean."""
    expressed = (counts > 0).any(axis=0)
    quartiles = np.array([np.nanquantile(row[expressed], 0.75) / np.nansum(row) for row in counts])
    if np.median(quartiles) == 0:  # Mostly zeros: the quartile says nothing, so take a rich sample.
        chosen = np.argmax([np.nansum(np.sqrt(row)) for row in counts])
    else:
        chosen = np.argmin(np.abs(quartiles - quartiles.mean()))
    return np.nan_to_num(counts[chosen])


def pooled_reference(counts: Floats) -> Floats:
    """Each gene's mean share of a library, as counts in one of the mean size. Every sample weighs alike."""
    sizes = np.array([np.nansum(row) for row in counts])
    shares, n_observed = np.zeros((2, counts.shape[1]))
    for row, size in zip(counts, sizes, strict=True):
        shares += np.nan_to_num(row) / size
        n_observed += ~np.isnan(row)
    return shares / np.maximum(n_observed, 1) * sizes.mean()


REFERENCES = {"sample": choose_reference, "pooled": pooled_reference}


def tmm_factor(counts: Floats, reference: Floats) -> float:
    """One sample's scaling factor against the reference, or 1 if the two give nothing to compare."""
    shared = (counts > 0) & (reference > 0)
    if shared.sum() < 2:
        return 1.0
    own, other = counts[shared], reference[shared]
    own_share, other_share = own / np.nansum(counts), other / reference.sum()
    ratio = np.log2(own_share / other_share)
    abundance = np.log2(own_share) + np.log2(other_share)
    kept = _within_trim(ratio, _RATIO_TRIM) & _within_trim(abundance, _ABUNDANCE_TRIM)
    if not kept.any():
        return 1.0
    weights = 1 / ((1 - own_share[kept]) / own[kept] + (1 - other_share[kept]) / other[kept])
    return float(2 ** np.average(ratio[kept], weights=weights))


def _within_trim(values: Floats, share: float) -> Flags:
    """Mark values whose average rank is not in either trimmed end. Only the two edges need a rank."""
    first = int(share * len(values)) + 1
    last = len(values) + 1 - first
    low, high = np.partition(values, [first - 1, last - 1])[[first - 1, last - 1]]
    kept = (values > low) & (values < high)
    for edge in (low, high):
        tied = values == edge
        if first <= np.count_nonzero(values < edge) + (np.count_nonzero(tied) + 1) / 2 <= last:
            kept |= tied
    return kept


def log_cpm(counts: Floats, library_sizes: Floats, mean_library_size: float) -> Floats:
    """log2 counts per million, with a prior count in proportion to each library's size."""
    # As a share of the library the prior is one number, so every zero count gets one value, to the last bit.
    prior = PRIOR_COUNT / mean_library_size
    values = counts / library_sizes[:, None]
    values += prior
    values *= 1e6 / (1 + 2 * prior)
    return np.log2(values, out=values)
