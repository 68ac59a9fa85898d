"""The ROC curve, of all samples or within batches."""

from dataclasses import dataclass

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.outcomes.stratified import each_batch


@dataclass(frozen=True, eq=False)
class Roc:
    """The corners of the ROC curve. There are none without both classes."""

    false_positive_rate: Floats
    true_positive_rate: Floats


def mean_roc(y: Ints, scores: Floats, batches: Ints) -> Roc:
    """The batches' curves averaged vertically by their pairs, so that its area is the AUC within batches."""
    from sklearn.metrics import roc_curve

    mixed = [rows for rows in each_batch(batches) if np.ptp(y[rows])]
    if not mixed:
        return Roc(*np.empty((2, 0)))
    curves = [roc_curve(y[rows], scores[rows])[:2] for rows in mixed]
    # A curve jumps at its corners, so it is read just before and just after each.
    corners = np.unique(np.concatenate([rates for rates, _ in curves]).round(9)).repeat(2)
    beside = corners + np.resize([-1e-8, 1e-8], len(corners))
    heights = [np.interp(beside, rates, found, left=0) for rates, found in curves]
    return Roc(corners, np.average(heights, axis=0, weights=[np.bincount(y[rows]).prod() for rows in mixed]))
