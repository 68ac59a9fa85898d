"""Votes of rules "A above B": how they are found, counted and written down, for any kind of outcome.

An outcome comes as ``targets``, with a column for each score: numbers that should be high where it is high.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.estimator import INTERCEPT, GeneEstimator, row_sums
from cohortsplit.preprocess.rank import ranks
from cohortsplit.resampling.folds import Folds
from cohortsplit.saved_state import Integers, Layout, Numbers

SIZES = (1, 2, 3, 5, 9, 15, 25)
_UNTUNED_SIZE = 9
_PENALTIES = (0.5, 2.0)  # on a rule that leans one way
_FEWEST_TO_JUDGE, _LEAST_SPREAD = 10, 2 / 3
_N_MARKERS = 75  # each way
_N_WITH_PIVOTS, _PIVOTS = 20, (0.1, 0.3, 0.5, 0.7, 0.9)
_FIRM_LEAD = (
    0.2  # of the ranks: about how far two genes move apart between platforms whose ranks correlate 0.85
)


@dataclass(frozen=True, eq=False)
class Rules:
    """``pairs`` has the columns A and B of each rule, best first, and ``weights`` a column for each score.

    ``centres`` are taken from the sums. A lone score then has the means -1 and 1 on its two sides.
    """

    pairs: Ints
    weights: Floats
    centres: Floats

    @classmethod
    def weighed(cls, X: Floats, targets: Floats, pairs: Ints) -> "Rules":
        """A score is the nearness to its high side's mean votes, so a rule weighs as much as it divides."""
        high, low = (side.T @ votes(X, pairs) for side in _sides(targets))
        other = low if len(high) == 1 else high.mean(axis=0)
        weights = (high - other) / (np.sum((high - other) ** 2) / 2 or 1.0)
        return cls(pairs, weights.T, np.sum(weights * (high + other) / 2, axis=1))

    def scores(self, X: Floats) -> Floats:
        return votes(X, self.pairs) @ self.weights - self.centres


class PairVotes(GeneEstimator):
    """An estimator whose score is a weighted sum of votes. It reads only the order of a sample's genes."""

    _saved: ClassVar[Layout] = {
        **GeneEstimator._saved,
        "pairs_": Integers(("rules", 2), into="genes"),
        "weights_": Numbers(("rules",), per_class=True),
        "intercept_": Numbers(per_class=True),
        "spread_": Numbers(least=0),
    }

    reads_order = _takes_gaps = True

    n_pairs: int | None
    pairs_: Ints  # places in ``support_``
    weights_: Floats
    intercept_: Any
    spread_: float  # of the training samples' scores

    @property
    def rules_(self) -> list[tuple[str, str]]:
        """The genes A and B of each rule "A above B", best first."""
        first, second = (self._gene_names(self.support_[side]) for side in self.pairs_.T)
        return list(zip(first, second, strict=True))

    @property
    def coef_(self) -> Floats:
        raise AttributeError("Rules have weights, and their genes have none: see signature().")

    def signature(self) -> pd.DataFrame:
        """The model as a formula.

        Returns
        -------
        DataFrame
            As a linear model's, but each term is a rule such as ``ESR1 above KRT5``. Its value is 1 where it
            holds, 0 where the order is the reverse, and 1/2 where the two genes are equal or one is missing.
        """
        check_is_fitted(self, "support_")
        terms = pd.Index([*(f"{a} above {b}" for a, b in self.rules_), INTERCEPT], name="term")
        rows = np.concatenate([self.weights_, np.reshape(self.intercept_, (1, *self.weights_.shape[1:]))])
        return pd.DataFrame(rows, terms, ["weight"] if rows.ndim == 1 else self.classes_.tolist())

    def _check_parameters(self) -> None:
        self._require_count("n_pairs", optional=True)
        self._require_max_genes()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _score(self, X: Floats) -> Floats:
        return row_sums(votes(X, self.pairs_), self.weights_) + self.intercept_

    def _still_divides(self, X: Any) -> bool:
        """Whether these samples' scores vary nearly as the training samples' did.

        A platform harms a rule by making it hold in every sample, or in none, and such a rule adds no spread.
        """
        return len(X) >= _FEWEST_TO_JUDGE and spread(self._scores(X)) > _LEAST_SPREAD * self.spread_

    def _find_rules(self, X: Floats, targets: Floats, folds: Folds) -> tuple[Rules, Floats | None]:
        """The rules from all samples, and the held-out scores of as many in the folds, if there are any."""
        ranked, most = ranks(X), (self.max_genes or X.shape[1]) // 2
        grid = [self.n_pairs] if self.n_pairs else SIZES if folds else [_UNTUNED_SIZE]
        sizes = sorted({min(size * (1 if self.n_pairs else targets.shape[1]), most) for size in grid})
        candidates = list(product(sizes, range(len(_PENALTIES))))  # The later one travels better.
        scores = np.zeros((len(candidates), *targets.shape))
        for train, held_out in folds:
            found = best_pairs(ranked[train], targets[train], _varying(X[train]), sizes[-1])
            for own, (size, penalty) in zip(scores, candidates, strict=True):
                genes = found[penalty][:size].ravel()
                values, places = ranked.take(genes, axis=1), np.arange(len(genes)).reshape(-1, 2)
                own[held_out] = Rules.weighed(values[train], targets[train], places).scores(values[held_out])
        size, penalty = candidates[chosen := _last_that_fits(scores, targets)]
        pairs = best_pairs(ranked, targets, _varying(X), size)[penalty]
        return Rules.weighed(ranked, targets, pairs), scores[chosen] if folds and len(pairs) else None

    def _set_rules(self, X: Floats, rules: Rules, slope: float, offset: Any = 0.0) -> Floats:
        """Keep ``offset + slope * rules.scores``, and return the training samples' scores."""
        self._select_genes(rules.pairs.ravel())
        self.pairs_ = np.searchsorted(self.support_, rules.pairs)
        weights, intercept = slope * rules.weights, offset - slope * rules.centres
        is_one = weights.shape[1] == 1
        self.weights_, self.intercept_ = (
            (weights[:, 0], float(intercept[0])) if is_one else (weights, intercept)
        )
        scores = self._score(X.take(self.support_, axis=1))
        self.spread_ = spread(scores)
        self.tuning_ = {"rules": len(self.pairs_), "n_genes": len(self.support_)}
        return scores


def votes(X: Floats, pairs: Ints) -> Floats:
    """Samples by rules: 1 where A is above B, 0 where it is below, and 1/2 for a tie or a gap."""
    return (np.nan_to_num(np.sign(X[:, pairs[:, 0]] - X[:, pairs[:, 1]])) + 1) / 2


def spread(scores: Floats) -> float:
    """The scores' standard deviation. Of several columns, that of the one that varies least."""
    return float(np.min(scores.std(axis=0)))


def best_pairs(ranked: Floats, targets: Floats, allowed: Ints, count: int) -> list[Ints]:
    """Under each penalty, up to so many rules of these genes, with none twice."""
    (high, low), gaps = _sides(targets), np.isnan(ranked)
    centred = np.where(gaps, 0.0, ranked)
    level = centred.sum(axis=0) / np.maximum(len(ranked) - gaps.sum(axis=0), 1)
    centred -= level
    centred[gaps] = 0
    sd = np.sqrt(np.einsum("ij,ij->j", centred, centred)) + 1e-9
    by_score = []
    for sides in zip(high.T, low.T, strict=True):
        genes = _candidates(level + np.array(sides) @ centred, level, sd, allowed)
        by_score.append([genes[pairs] for pairs in _by_merit(ranked.take(genes, axis=1), np.array(sides))])
    return [_in_turn(lists, ranked.shape[1], count) for lists in zip(*by_score, strict=True)]


def _in_turn(lists: Sequence[Ints], n_genes: int, count: int) -> Ints:
    """The scores take turns to name their best pair of genes that are still free."""
    queues = [iter(own) for own in lists]
    pairs: list[Ints] = []
    is_free = np.ones(n_genes, dtype=bool)
    while queues and len(pairs) < count:
        queue = queues.pop(0)
        if (pair := next((one for one in queue if is_free[one[0]] and is_free[one[1]]), None)) is not None:
            is_free[pair] = False
            pairs.append(pair)
            queues.append(queue)
    return np.array(pairs, dtype=np.intp).reshape(-1, 2)


def _varying(X: Floats) -> Ints:
    return np.flatnonzero(np.fmax.reduce(X) > np.fmin.reduce(X))


def _sides(targets: Floats) -> tuple[Floats, Floats]:
    """Weights of the samples above and below each column's mean. For a class: its members, and the rest."""
    centred = targets - targets.mean(axis=0)
    total = np.abs(centred).sum(axis=0) / 2
    centred /= np.where(total > 0, total, np.inf)
    return np.maximum(centred, 0), np.maximum(-centred, 0)


def _candidates(means: Floats, level: Floats, sd: Floats, genes: Ints) -> Ints:
    """The genes whose mean ranks differ most between the sides, and others for the best of them to cross."""
    (high, low), effect = means, (means[0] - means[1]) / sd
    rising, by_level, by_size = (
        genes[np.argsort(key[genes], kind="stable")] for key in (effect, level, -abs(effect))
    )
    best = by_size[:_N_WITH_PIVOTS]
    wanted = low[best] + np.outer(_PIVOTS, (high - low)[best])
    pivots = by_level[np.searchsorted(level[by_level][:-1], wanted.ravel())]
    return np.unique(np.r_[rising[:_N_MARKERS], rising[-_N_MARKERS:], pivots])


def _by_merit(values: Floats, sides: Floats) -> list[Ints]:
    """Under each penalty, the pairs of columns whose order goes with the target, best first.

    Geman's score is how much more often A is above B on the high side. Another platform overturns narrow
    leads, so the same score of votes that count those in part is added. So is a penalty if these lean one way
    on both sides, for such a rule would come to hold in everyone or in no one.
    """
    plain, firm = np.zeros((2, 2, values.shape[1], values.shape[1]))
    for gene in range(values.shape[1]):
        lead = values[:, [gene]] - values
        lead[np.isnan(lead)] = 0
        plain[:, gene] = sides @ np.sign(lead)
        firm[:, gene] = sides @ lead.clip(-_FIRM_LEAD, _FIRM_LEAD) / _FIRM_LEAD
    goes_with = plain[0] - plain[1] > 1e-9
    (high, low), lean = (plain + firm)[:, goes_with], np.abs(firm.sum(axis=0))[goes_with]
    merits = (np.round(high - low - penalty * lean, 9) for penalty in _PENALTIES)
    return [np.argwhere(goes_with)[np.argsort(-merit, kind="stable")] for merit in merits]


def _last_that_fits(scores: Floats, targets: Floats) -> int:
    """The last candidate within a standard error of the least squared error."""
    scores, targets = scores - scores.mean(axis=1, keepdims=True), targets - targets.mean(axis=0)
    squares = np.sum(scores**2, axis=(1, 2))
    slopes = np.maximum(np.sum(scores * targets, axis=(1, 2)), 0) / np.where(squares > 0, squares, np.inf)
    errors = np.sum((targets - slopes[:, None, None] * scores) ** 2, axis=2)
    best = errors[np.argmin(errors.mean(axis=1))]
    return int(np.flatnonzero(errors.mean(axis=1) <= best.mean() + best.std() / np.sqrt(len(best)))[-1])
