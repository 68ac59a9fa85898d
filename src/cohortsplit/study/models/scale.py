"""Find new samples that are not measured as the ones that a model was fitted on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from cohortsplit.arrays import Flags, Floats, Ints, column_blocks
from cohortsplit.checks.shift import ENOUGH_GENES, GeneSummary, find_shift
from cohortsplit.errors import Notice, counted, naming
from cohortsplit.preprocess.rank import fitted_ranks, ranks
from cohortsplit.saved_state import State

_NEXT = "For another lab or platform, run `cohortsplit adapt` on 20 or more of its samples."
_NEXT_IF_ADAPTED = "If they are not measured as that reference was, adapt the original model to their lab."
_MARGIN = 1.25
# The share of training samples within each set of limits, and the least distance and ratio of sizes.
_LIMITS = {"": (0.99, 2.0, 2.2), "lone_": (1.0, 2.5, 3.0)}
_FEWEST_IN_FORMAT_2 = 100  # Its means and sds are of 100 to 200 of the training samples.


class _Measures(NamedTuple):
    """Of each sample, across its genes. ``size`` and ``spread`` are multiples of the training set's."""

    distance: Floats  # the median absolute z-score, which shows a missing log
    size: Floats  # the root mean square, which shows other units on centred data
    spread: Floats  # the sd, which a mere shift leaves as it is
    n_genes: Floats


@dataclass(frozen=True, eq=False)
class Mismatch:
    """How a batch differs from the training set. ``odd`` marks samples on another scale than the rest."""

    other_scale: bool
    moved: bool
    rescaled: bool
    odd: Flags
    distance: float
    size: float
    adapted: bool = False  # The samples were then set against the model's reference samples.

    @property
    def shifted(self) -> bool:
        return self.moved or self.rescaled


@dataclass(frozen=True, eq=False)
class TrainingScale:
    """A summary of every training gene, and how far from it a sample may lie.

    One set of ``limits`` holds 99% of the training samples, and judges a batch. Those named ``lone_`` hold
    them all, and judge single samples. ``on_ranks``, it is of ranks within samples, whatever their units.
    """

    genes: GeneSummary
    limits: dict[str, float]
    on_ranks: bool = False

    @classmethod
    def measure(cls, values: Floats, classes: Ints, *, on_ranks: bool = False) -> Self:
        values = fitted_ranks(values) if on_ranks else values
        frames = (pd.DataFrame(values[:, part]) for part in column_blocks(values))
        mean, sd = np.hstack([(frame.mean(), frame.std(ddof=0)) for frame in frames]).astype(np.float32)
        genes = _summary(mean, sd, len(values)).with_classes(values, classes)
        return cls(genes, _limits(genes, values), on_ranks)

    def in_lab(self, genes: GeneSummary, values: Floats) -> Self:
        """The check against a lab's ``genes``. Its reference, ``values``, can only widen the limits."""
        genes = replace(_summary(genes.mean, genes.sd, genes.n), contrasts=genes.contrasts)
        varies = genes.sd > 0
        levels = genes.take(varies).residuals(values[:, varies]).sum(axis=1) / max(varies.sum(), 1)
        genes = replace(genes, level_sd=float(np.fmax(levels.std(ddof=1), self.genes.level_sd)))
        limits = {
            name: (min if "min_" in name else max)(limit, self.limits.get(name, limit))
            for name, limit in _limits(genes, values).items()
        }
        return type(self)(genes, limits)

    def state(self) -> State:
        arrays = {name: getattr(self.genes, name) for name in ("mean", "sd", "contrasts", "level_sd")}
        arrays = {name: value for name, value in arrays.items() if value is not None}
        state = self.limits | {name: np.asarray(value, np.float32) for name, value in arrays.items()}
        return state | {"on_ranks": True} if self.on_ranks else state

    @classmethod
    def restored(cls, state: State, n_train: int) -> Self:
        """The reverse of `state`. Formats 1 and 2 know nothing of the classes."""
        genes = _summary(state["mean"], state["sd"], n_train)
        limits = {name: value for name, value in state.items() if not isinstance(value, np.ndarray)}
        on_ranks = bool(limits.pop("on_ranks", False))
        if "contrasts" not in state:
            return cls(replace(genes, n=min(n_train, _FEWEST_IN_FORMAT_2)), limits)
        contrasts, level_sd = state["contrasts"].astype(float), float(state["level_sd"])
        return cls(replace(genes, contrasts=contrasts, level_sd=level_sd), limits, on_ranks)

    def mismatch(self, values: Floats, panel: Ints) -> Mismatch:
        """``values`` has NaN for absent genes, and ``panel`` holds the positions of the model's own."""
        values = ranks(values, self.genes.mean) if self.on_ranks else values
        own = np.isin(np.arange(values.shape[1]), panel)
        read = own | self.genes.spaced()
        genes = replace(self.genes.take(read), level_sd=self.genes.level_sd)
        values = values.compress(read, axis=1)
        found = _measures(genes, values)
        limits = "" if len(values) > 2 else "lone_"
        far, odd = self._beyond(found, limits), self._beyond(found, "lone_")
        if (rows := np.flatnonzero(far)).size:  # A rare class lies far from the mean too.
            classless = _measures(
                genes, values[rows] - genes.sd * genes.class_part(genes.z_scores(values[rows]))
            )
            far[rows] = self._beyond(classless, limits)
        distance, size, spread = (float(np.median(measure)) for measure in found[:3])
        odd &= far & ((found.distance > 1.5 * distance) | (found.size > 2 * size) | (2 * found.size < size))
        moved, rescaled = find_shift(genes, values[~odd], own[read])
        mostly_far = bool(2 * far.sum() > len(values))
        only_moved = 1 / _MARGIN < spread < _MARGIN
        return Mismatch(mostly_far and not only_moved, moved or mostly_far, rescaled, odd, distance, size)

    def _beyond(self, found: _Measures, prefix: str) -> Flags:
        distance, least, most = (
            self.limits.get(prefix + name, self.limits[name])
            for name in ("max_distance", "min_size", "max_size")
        )
        return np.where(
            found.n_genes >= ENOUGH_GENES,
            (found.distance > distance) | (found.size < least) | (found.size > most),
            found.distance > 2.5 * distance,
        )


def _limits(genes: GeneSummary, values: Floats) -> dict[str, float]:
    found = _measures(genes.take(read := genes.spaced()), values.compress(read, axis=1))
    limits: dict[str, Any] = {}
    for prefix, (share, distance, ratio) in _LIMITS.items():
        limits |= {
            f"{prefix}max_distance": max(distance, _MARGIN * np.quantile(found.distance, share)),
            f"{prefix}min_size": min(1 / ratio, np.quantile(found.size, 1 - share) / _MARGIN),
            f"{prefix}max_size": max(ratio, _MARGIN * np.quantile(found.size, share)),
        }
    return {name: float(f"{limit:.2g}") for name, limit in limits.items()}


def _summary(mean: Any, sd: Any, n: int) -> GeneSummary:
    mean, sd = mean.astype(float), sd.astype(float)
    return GeneSummary(mean, np.where(sd > 1e-6 * np.abs(mean), sd, 0.0), n)


def _measures(genes: GeneSummary, values: Floats) -> _Measures:
    measures = np.tile([[0.0], [1.0], [1.0], [0.0]], len(values))
    for i, row in enumerate(values):
        if (used := (genes.sd > 0) & np.isfinite(row)).any():
            own, mean, sd = row[used], genes.mean[used], genes.sd[used]
            size = np.sqrt(np.sum(own**2) / np.sum(mean**2 + sd**2))
            spread = np.sqrt(own.var() / (mean.var() + np.mean(sd**2)))
            measures[:, i] = np.median(np.abs(own - mean) / sd), size, spread, used.sum()
    return _Measures(*measures)


def mismatch_notices(found: Mismatch, ids: pd.Index, consequence: str) -> Iterator[Notice]:
    """What is wrong with the batch as a whole, and with single samples of it."""
    data, kept, next_step = (
        ("reference", "reference", _NEXT_IF_ADAPTED)
        if found.adapted
        else ("training data", "training", _NEXT)
    )
    if found.other_scale:
        yield Notice(
            "other_scale",
            f"The expression is on another scale than the {data}: its genes typically lie "
            f"{found.distance:,.1f} standard deviations from the {kept} mean, at {found.size:,.2f} times "
            f"the magnitude. {consequence} Give the data in the {kept} matrix's units, logarithm and "
            f"normalisation. {next_step}",
        )
    elif found.shifted:
        yield Notice(
            "cohort_shifted",
            f"The whole cohort is shifted: its genes' {'means' if found.moved else 'spreads'} differ from "
            f"the {kept} set's by more than another mix of patients explains. The ranking of its samples "
            f"may survive that. {consequence} {next_step}",
        )
    if found.odd.any():
        yield Notice(
            "other_scale",
            f"The expression of {found.odd.sum():,} of {counted(len(ids), 'sample')} is on another scale "
            f"than the {data} and the other samples. {consequence}{naming(ids[found.odd])}",
        )
