"""How closely a grouping of the samples goes with the outcome, of whatever kind that is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from cohortsplit.arrays import Floats, Ints
from cohortsplit.data.cohort import Cohort
from cohortsplit.outcomes.how_to_read import indicators

FALSE_ALARMS = 0.01
WEAKEST = 0.1  # Cohen's small effect


@dataclass(frozen=True)
class Association:
    """For classes these are Cramér's V and Pearson's test. For survival the test is close to the log-rank."""

    strength: float = 0.0
    p_value: float = 1.0

    @property
    def is_clear(self) -> bool:
        return self.p_value < FALSE_ALARMS and self.strength >= WEAKEST


@dataclass(frozen=True, eq=False)
class Outcome:
    """The outcome as numbers, for one sample of each patient and class. ``rows`` says which."""

    values: Floats
    rows: Ints

    @classmethod
    def of(cls, cohort: Cohort) -> "Outcome | None":
        """None without an outcome, or if its levels are too many to be classes."""
        labels = cohort.labels
        if labels is None or labels.nunique() > max(2, len(labels) / 4):
            return None
        patients = labels.index.to_series() if cohort.groups is None else cohort.groups
        rows = np.flatnonzero(~pd.DataFrame({"patient": patients, "label": labels}).duplicated())
        values = indicators(labels) if cohort.kind is None else cohort.kind.as_numbers(cohort.y)
        return cls(values[rows], rows)

    def variation(self, within: Any = 0) -> float:
        """The sum of squares that is left within these levels."""
        return float(np.sum(centred(self.values, self._codes(within)) ** 2))

    def association(self, levels: Any, within: Any = 0) -> Association:
        """Pillai's trace of ``levels``, beyond what ``within`` explains."""
        outer = self._codes(within)
        inner = pd.factorize(outer * len(outer) + self._codes(levels))[0]
        basis, sizes, _ = np.linalg.svd(centred(self.values, outer), full_matrices=False)
        basis = basis[:, sizes > 1e-8]
        n_levels, n_free = inner.max() - outer.max(), len(outer) - outer.max() - 1
        if not (n_levels and basis.shape[1]):
            return Association()
        trace, df = np.sum((basis - centred(basis, inner)) ** 2), n_levels * basis.shape[1]
        strength = np.sqrt(max(trace - df / n_free, 0) / min(n_levels, basis.shape[1]))
        return Association(float(strength), float(special.chdtrc(df, n_free * trace)))

    def _codes(self, levels: Any) -> Ints:
        chosen = np.zeros(len(self.rows)) if np.isscalar(levels) else np.asarray(levels)[self.rows]
        return pd.factorize(chosen, use_na_sentinel=False)[0]


def centred(values: Floats, codes: Ints) -> Floats:
    """Each column less its mean within the levels."""
    return values - pd.DataFrame(values).groupby(codes).transform("mean").to_numpy()
