"""The share of pairs that a risk score puts in the right order, and its interval.

Harrell's C, Uno's C and the AUCs differ only in which pairs count, and how much.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, expit, logit, stdtr, stdtrit

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.jit import compiled
from cohortsplit.outcomes.intervals import (
    TAIL,
    UNDEFINED,
    auc_limits,
    clopper_pearson,
    patient_equivalents,
    without_limits,
)
from cohortsplit.results import Estimate


@dataclass(frozen=True, eq=False)
class Pairs:
    """Sample i should outrank j if its ``stage`` is lower. That pair weighs ``early[i] * late[j]``."""

    stage: Ints
    early: Floats
    late: Floats

    def totals(self, power: int = 1) -> tuple[Floats, Floats]:
        """The weight of each sample's pairs in which it is the earlier, and in which it is the later."""
        early, late = self.early**power, self.late**power
        before = np.r_[0.0, np.cumsum(np.bincount(self.stage, early))]
        after = np.r_[np.cumsum(np.bincount(self.stage, late)[::-1])[::-1], 0.0]
        return early * after[self.stage + 1], late * before[self.stage]

    def ranked_by(self, risk: Floats) -> "Ranking":
        """How this score orders the pairs. A tie in the score is half right."""
        rank = np.unique(risk, return_inverse=True)[1]
        order = np.argsort(self.stage, kind="stable")
        outranked = _weight_below(order, self.stage, rank.max(initial=0) - rank, self.early)
        outranks = _weight_below(order[::-1].copy(), self.stage, rank, self.late)
        as_early, as_late = self.totals()
        right = self.early * outranks + self.late * outranked
        return Ranking(right, as_early + as_late, as_early > 0, as_late > 0)

    def size(self, patients: Ints, n_folds: int = 1) -> float:
        """How many coin tosses vary as much as the share does for a useless score, with pairs within folds.

        A patient's samples are taken to be copies of one another.
        """
        as_early, as_late = self.totals()
        if not as_early.sum() > 0:
            return math.nan
        copies = len(patients) / patient_equivalents(patients)
        alone = self.totals(power=2)[0].sum() * copies**2
        shared = max(np.sum(np.bincount(patients, as_early - as_late) ** 2) - 2 * alone, 0.0) / 3
        return float(as_early.sum() ** 2 / (shared + n_folds * alone))


@dataclass(frozen=True, eq=False)
class Ranking:
    """For each sample: the weight of its rightly ordered pairs, that of all its pairs, and its roles."""

    right: Floats
    compared: Floats
    is_early: Flags
    is_late: Flags

    @property
    def share(self) -> float:
        """NaN without a pair to compare. Rounding lets sums of weights come to exactly 0, 0.5 or 1."""
        total = self.compared.sum()
        return round(float(self.right.sum() / total), 13) if total > 0 else math.nan

    def standard_error(self, patients: Ints) -> float:
        """The infinitesimal jackknife's, as in R's ``concordance``. It is a little small for few events."""
        if math.isnan(self.share):
            return math.nan
        return float(np.linalg.norm(self._excess(patients)) / (self.compared.sum() / 2))

    def interval(self, patients: Ints) -> Estimate:
        """The jackknife over patients on the logit scale, with Student's t."""
        share = self.share
        if self._fewest(patients) < 2:
            return without_limits(share)
        if not (error := self._logit_error(patients)) > 0:
            return clopper_pearson(share, self._independent_pairs(patients))
        reach = stdtrit(self._fewest(patients) - 1, 1 - TAIL) * error
        return Estimate(share, float(expit(logit(share) - reach)), float(expit(logit(share) + reach)))

    def auc_interval(self, patients: Ints) -> Estimate:
        """For pairs of a case and a control, whose share can be near 1: `auc_limits` with the jackknife."""
        if self._fewest(patients) < 2:
            return without_limits(self.share)
        m, n = (patient_equivalents(patients, self.compared * role) for role in (self.is_early, self.is_late))
        return auc_limits(self.share, float(np.sum(self._jackknife(patients) ** 2)), m, n)

    def p_above_chance(self, patients: Ints) -> float:
        """One-sided. It is under 0.025 just when the interval lies above one half."""
        share = self.share
        if math.isnan(share):
            return math.nan
        if (error := self._logit_error(patients)) > 0:
            return float(stdtr(self._fewest(patients) - 1, -logit(share) / error))
        size = self._independent_pairs(patients)
        return float(betainc(share * size, (1 - share) * size + 1, 0.5)) if share > 0 else 1.0

    def minus(self, other: "Ranking", patients: Ints) -> tuple[Estimate, float]:
        """This share less another score's on the same pairs, and the two-sided p-value."""
        difference = self.share - other.share
        if math.isnan(difference):
            return UNDEFINED, math.nan
        freedom = self._fewest(patients) - 1
        error = np.linalg.norm(self._jackknife(patients) - other._jackknife(patients)) if freedom else 0.0
        if not error > 1e-12:  # No variance shows that the sample is too small, not that it is exact.
            return Estimate(difference, math.nan, math.nan), 1.0 if difference == 0 else math.nan
        reach = float(stdtrit(freedom, 1 - TAIL) * error)
        interval = Estimate(difference, max(difference - reach, -1.0), min(difference + reach, 1.0))
        return interval, float(2 * stdtr(freedom, -abs(difference) / error))

    def _excess(self, patients: Ints) -> Floats:
        return np.bincount(patients, self.right - self.share * self.compared).astype(float)

    def _jackknife(self, patients: Ints) -> Floats:
        """How far the share falls without each patient."""
        total = self.compared.sum() / 2
        # Pairs within a patient are subtracted twice, so what is left needs a floor.
        return self._excess(patients) / np.maximum(total - np.bincount(patients, self.compared), total / 4)

    def _logit_error(self, patients: Ints) -> float:
        """0 where the data show no variance: perfect or constant scores, or one patient in a role."""
        share = self.share
        if share in (0, 1) or self._fewest(patients) < 2:
            return 0.0
        error = float(np.linalg.norm(self._jackknife(patients)))
        return error / (share * (1 - share)) if error > 1e-12 else 0.0

    def _fewest(self, patients: Ints) -> int:
        return min(len(np.unique(patients[role])) for role in (self.is_early, self.is_late))

    def _independent_pairs(self, patients: Ints) -> int:
        return max(min(self._fewest(patients), len(np.unique(patients[self.compared > 0])) // 2), 1)


@compiled
def _weight_below(order: Ints, stage: Ints, rank: Ints, weight: Floats) -> Floats:
    """For each sample, the weight of those of a lower rank, and half of its own, in the stages before it.

    A Fenwick tree over the ranks makes this n log n.
    """
    n = len(order)
    tree, level, below = np.zeros(n + 1), np.zeros(n), np.zeros(n)
    entered = 0
    for row in order:
        while stage[order[entered]] != stage[row]:
            other = order[entered]
            level[rank[other]] += weight[other]
            node = rank[other] + 1
            while node <= n:
                tree[node] += weight[other]
                node += node & -node
            entered += 1
        below[row] = level[rank[row]] / 2
        node = rank[row]
        while node > 0:
            below[row] += tree[node]
            node -= node & -node
    return below
