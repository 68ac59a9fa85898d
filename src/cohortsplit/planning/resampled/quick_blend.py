"""A small blend of ridge regressions, fitted to many nested training sets at once.

It stands in for ``blend``, whose inner folds a plan cannot afford. One member uses all genes, through a Gram
matrix that every set shares, and the others use a few top genes. They are weighted and scaled on honest
scores that cost nothing: each training sample was held out at the size before it joined.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from cohortsplit.arrays import Flags, Floats, Ints

# These were chosen so that its learning curves follow the blend's, as benchmarks/planning.py shows.
_PANELS, _PANEL_PENALTY, _PENALTY, _TEMPERATURE, _N_STEPS = (5, 20, 80), 16.0, 1.0, 0.1, 8
# Only a cohort of over ten times as many samples gains from a wider panel than this.
_WIDE = 40
_BLOCK, _ROUNDING, _TINY = 4096, 1e-4, 1e-20
_USUAL_SLOPE, _LEAST_SLOPE = 0.5, 0.05


@dataclass(frozen=True, eq=False)
class _Sets:
    """Training sets, as ones and zeros of shape (n_sets, 1, n_samples), and the samples' batches."""

    train: Floats
    batches: Ints

    @cached_property
    def members(self) -> Floats:
        return np.asarray(np.eye(self.batches.max() + 1, dtype=np.float32)[self.batches])

    @cached_property
    def counts(self) -> Floats:
        return np.maximum(self.train @ self.members, 1)

    def centred(self, values: Floats) -> Floats:
        """Less the mean of the training samples of each sample's batch."""
        means = values @ (self.train.mT * self.members) / self.counts
        return np.asarray(values - (means if means.shape[-1] == 1 else means[..., self.batches]))

    def mean(self, values: Floats) -> Floats:
        return np.asarray(values @ self.train.mT / self.train.sum(axis=2, keepdims=True))

    def standardised(self, values: Floats) -> Floats:
        centred = self.centred(values)
        return np.asarray(centred / np.sqrt(self.mean(centred**2) + _TINY))


@dataclass(frozen=True, eq=False)
class QuickBlend:
    """``genes`` has a row for each gene, in single precision. Each batch has an intercept of its own."""

    genes: Floats
    gram: Floats | None
    batches: Ints
    selects: bool
    max_genes: int | None

    @classmethod
    def of(cls, X: Floats, batches: Ints, selects: bool, max_genes: int | None) -> "QuickBlend":
        genes: Any = np.empty(X.shape[::-1], np.float32)
        # Departures from a typical value keep their precision. Which value it is changes no fit.
        np.subtract(X.T, np.median(X[:5], axis=0)[:, None], out=genes)
        genes /= max(genes.max(), -genes.min()) or 1
        return cls(genes, genes.T @ genes if 2 * len(genes) > len(X) else None, batches, selects, max_genes)

    def fitted(self, train: Flags, responses: Floats) -> Floats:
        """Everyone's predicted responses, of shape (n_splits, n_sizes, n_responses, n_samples) as given.

        ``train`` lacks the third axis. Responses must be 0 for the samples that do not train.
        """
        shape = responses.shape
        sets = _Sets(train.reshape(-1, 1, shape[3]).astype(np.float32), self.batches)
        given = responses.reshape(-1, *shape[2:])
        centred = sets.centred(given) * sets.train
        sd = np.sqrt(sets.mean(centred**2))
        wanted: Any = (centred / np.where(sd > 0, sd, 1)).astype(np.float32)
        members = np.array([sets.standardised(one) for one in self._members(sets, wanted)])
        blended, explained = _weighted(members.reshape(-1, *shape), wanted.reshape(shape), train)
        # Centring also took away what the genes tell of each batch's mix of outcomes.
        mean = sets.mean(given)
        mix = explained.reshape(-1, 1, 1) * (given - sets.centred(given) - mean)
        return np.asarray((mean + mix + sd * blended.reshape(given.shape)).reshape(shape))

    def _members(self, sets: _Sets, wanted: Floats) -> list[Floats]:
        most = min(self.max_genes or len(self.genes), len(self.genes))
        if most == len(self.genes) and not self.selects:
            return self._dense(sets, wanted)
        each = most if most == len(self.genes) else -(-most // wanted.shape[1])  # Responses share a cap.
        each = min(each, max(_WIDE, wanted.shape[2] // 10))
        sizes = sorted({min(size, each) for size in (_PANELS if self.selects else _PANELS[-1:])})
        top, products, squares = self._screen(sets, wanted, sizes[-1] + 1)
        panels = np.empty((len(sizes), *wanted.shape), np.float32)
        step = max(2**19 // top[0].size // wanted.shape[2], 1)  # what stays in the processor's cache
        for part in (slice(start, start + step) for start in range(0, len(top), step)):
            own = _Sets(sets.train[part], self.batches)
            panels[:, part] = self._panels(own, top[part], products[part], squares[part], sizes)
        return [*panels, *(self._dense(sets, wanted)[-1:] if most == len(self.genes) else [])]

    def _screen(self, sets: _Sets, wanted: Floats, count: int) -> Any:
        """The genes that go best with each response, best first; their cross-products; their squares."""
        train, found = sets.train[:, 0], []
        for first in range(0, len(self.genes), _BLOCK):
            block = self.genes[first : first + _BLOCK]
            squares = train @ np.square(block).T
            floor = _ROUNDING * squares + _TINY
            for batch, counts in enumerate(sets.counts[:, 0].T):
                rows: Any = self.batches == batch if self.batches.any() else slice(None)
                squares -= np.square((train[:, rows] / np.sqrt(counts)[:, None]) @ block[:, rows].T)
            squares[squares <= floor] = np.inf
            products = (wanted.reshape(-1, train.shape[1]) @ block.T).reshape(*wanted.shape[:2], -1)
            places = np.arange(first, first + len(block))[None, None]
            found.append(_best((places, products, squares[:, None]), count))
        return _best([np.concatenate(parts, axis=2) for parts in zip(*found, strict=True)], count)

    def _panels(
        self, sets: _Sets, top: Ints, products: Floats, squares: Floats, sizes: list[int]
    ) -> list[Floats]:
        """Ridge regressions on the first genes. A gene that barely got in is shrunk most."""
        values = sets.centred(self.genes[top.reshape(len(top), -1)]).reshape(*top.shape, -1)
        scale = 1 / np.sqrt(squares)
        correlations = (values * sets.train[:, None]) @ values.mT * scale[..., None] * scale[..., None, :]
        slopes, scores = products * scale, []
        penalty = _PANEL_PENALTY / sets.train.sum(axis=2)[..., None, None]
        for size in sizes:
            own, bar = slopes[..., :size, None], np.abs(slopes[..., size : size + 1]).sum(axis=2)
            trust = np.maximum(1 - bar[..., None, None] / (np.abs(own) + _TINY), _ROUNDING)
            penalised = correlations[..., :size, :size] + penalty * size**0.5 * np.eye(size) / trust
            weights = np.linalg.solve(penalised, own).mT
            weights = (weights * scale[..., None, :size]).astype(np.float32)
            scores.append((weights @ values[..., :size, :])[..., 0, :])
        return scores

    def _dense(self, sets: _Sets, wanted: Floats) -> list[Floats]:
        """Kernel ridge regression by conjugate gradients, so that each step is one product for all sets.

        It gives the first step, which is the fit under an endless penalty, and the last.
        """
        own = np.einsum("ij,ij->j", self.genes, self.genes) if self.gram is None else self.gram.diagonal()
        between = sum(
            _dot(self._times_gram(part), part) / count[..., None]
            for part, count in zip(
                sets.members.T[:, None, None] * sets.train, np.moveaxis(sets.counts, 2, 0), strict=True
            )
        )
        penalty = _PENALTY * (sets.mean(own[None]) - between / sets.train.sum(axis=2, keepdims=True))
        scores, residual, direction = np.zeros_like(wanted), wanted.copy(), wanted.copy()
        left, first = _dot(residual, residual), self._times_gram(wanted)
        for step in range(_N_STEPS):
            moved = self._times_gram(direction) if step else first
            change = sets.centred(moved) * sets.train + penalty * direction
            curvature = _dot(direction, change)
            length = np.divide(left, curvature, out=np.zeros_like(left), where=curvature > _TINY)
            scores += length * moved
            residual -= length * change
            left, before = _dot(residual, residual), left
            direction = sets.centred(residual + left / (before + _TINY) * direction) * sets.train
        return [first, scores]

    def _times_gram(self, values: Floats) -> Floats:
        rows = values.reshape(-1, values.shape[-1])
        return (rows @ self.genes.T @ self.genes if self.gram is None else rows @ self.gram).reshape(
            values.shape
        )


def _dot(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.vecdot(one, other))[..., None]


def _best(parts: Any, count: int) -> list[Any]:
    """Of the genes' places, products and squares, those with the strongest correlations."""
    weakness = np.square(parts[1]) / -parts[2]
    count = min(count, weakness.shape[2])
    some = np.argpartition(weakness, count - 1, axis=2)[..., :count]
    order = np.take_along_axis(some, np.argsort(np.take_along_axis(weakness, some, 2), axis=2), 2)
    return [np.take_along_axis(part, order, 2) for part in parts]


def _weighted(members: Floats, wanted: Floats, train: Flags) -> tuple[Floats, Floats]:
    """The members' calibrated sum, and the share of the responses' variance that it explains.

    A sample's honest scores are those of the last set without it, and count by the size of that set.
    """
    last = np.maximum((~train).sum(axis=1) - 1, 0)
    honest = np.take_along_axis(members, last[None, :, None, None], axis=2)[:, :, 0]
    counted = train * (np.take_along_axis(train.sum(axis=2), last, axis=1) * ~train[:, 0])[:, None]
    counted = counted / np.maximum(counted.sum(axis=2, keepdims=True), 1) / wanted.shape[2]
    covariances = np.einsum("askn,stkn->sta", honest, wanted * counted[:, :, None])
    among = np.einsum("sabn,stn->stab", np.einsum("askn,bskn->sabn", honest, honest), counted)
    weights = softmax(covariances / np.sqrt(np.einsum("staa->sta", among) + _TINY) / _TEMPERATURE, axis=2)
    covariance, variance = (
        np.vecdot(weights, covariances),
        np.einsum("sta,stab,stb->st", weights, among, weights),
    )
    slope = np.divide(covariance, variance, out=np.full(variance.shape, _USUAL_SLOPE), where=variance > _TINY)
    slope = np.maximum(slope, _LEAST_SLOPE)
    return np.einsum("sta,astkn->stkn", weights * slope[..., None], members), np.clip(
        slope * covariance, 0, 1
    )
