"""Predictions from a fixed score, by a regression on training samples that never reverses it."""

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats
from cohortsplit.evaluation.cutoffs import fit_with_cutoff
from cohortsplit.models.catalogue import family
from cohortsplit.outcomes.cutoffs import CutoffRule
from cohortsplit.outcomes.target import Predicted
from cohortsplit.outcomes.truth import Truth

# All that is left of a slope that points the wrong way: enough to keep the samples in the score's order.
_NEARLY_FLAT = 1e-4


def calibrated(
    known: Floats, training: Truth, new: Floats, rule: CutoffRule | None, seed: int
) -> tuple[Predicted, bool]:
    """The predictions for ``new`` scores, and whether the ``known`` ones point the wrong way."""
    kind, mean, sd = training.kind, known.mean(), known.std() or 1.0

    def column(scores: Floats) -> pd.DataFrame:
        return pd.DataFrame({"score": scores})

    regression = family(kind).baseline.estimator()
    fitted, cutoff = fit_with_cutoff(regression, column((known - mean) / sd), training, rule, seed)
    low, high = kind.predict(fitted, column(np.array([-1.0, 1.0]))).score
    slope = -_NEARLY_FLAT if high < low else 1.0
    return kind.with_cutoff(kind.predict(fitted, column(slope * (new - mean) / sd)), cutoff), slope < 0
