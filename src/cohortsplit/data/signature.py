"""A published signature: a fixed sum over some genes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats
from cohortsplit.errors import Notice


@dataclass(frozen=True, eq=False)
class Signature:
    """``weights`` is by gene, and none is 0. If ``by_direction``, they are 1 for up and -1 for down."""

    weights: pd.Series
    intercept: float | None = None
    by_direction: bool = False
    notes: tuple[Notice, ...] = ()

    def score(self, X: pd.DataFrame) -> Floats:
        """The weighted sum over the genes that ``X`` has, or the mean of those up less that of those down."""
        weights = self.weights[self.weights.index.isin(X.columns)]
        if self.by_direction:
            weights = weights / weights.groupby(weights).transform("size")
        # Row by row, so that equal samples tie exactly.
        return np.sum(X[weights.index].to_numpy(float) * weights.to_numpy(), axis=1) + (self.intercept or 0.0)
