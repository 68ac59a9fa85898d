"""Arrays that lie far from all the others."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cohortsplit.errors import Notice, counted, name_some
from cohortsplit.evaluation.checks.values import Survey, looks_unlogged
from cohortsplit.features.transforms import ExpressionTransformer

FEWEST_SAMPLES, FEWEST_GENES, MOST_GENES = 8, 30, 500
FARTHER = 2.0
ROBUST_SDS = 4.0


def outlier_warning(matrix: Survey, transformer: ExpressionTransformer) -> Iterator[Notice]:
    """Name the samples that are both twice as far from the median profile as is usual, and exceptional."""
    if len(matrix.panel) < FEWEST_SAMPLES or matrix.panel.shape[1] < FEWEST_GENES:
        return
    distance = _distances(matrix, transformer)
    usual = distance.median()
    if not usual > 0:
        return
    limit = max(FARTHER * usual, usual + ROBUST_SDS * 1.4826 * (distance - usual).abs().median())
    far = (distance[distance > limit] / usual).sort_values(ascending=False, kind="stable")
    if len(far):
        yield Notice(
            "outlying_samples",
            f"The median profile is unusually far from {counted(len(far), 'sample')}: "
            f"{name_some(f'{name} ({ratio:.1f} times the usual distance)' for name, ratio in far.items())}. "
            "Check for a failed array, another tissue or other units. Remove a sample only for such a cause, "
            "and before the split.",
        )


def _distances(matrix: Survey, transformer: ExpressionTransformer) -> pd.Series:
    """Each sample's median absolute difference from the genes' medians, on a log scale."""
    panel = matrix.panel.iloc[:, :: -(-matrix.panel.shape[1] // MOST_GENES)]
    unlogged = looks_unlogged(matrix)
    if unlogged:
        panel = pd.DataFrame(np.arcsinh(panel), panel.index)  # A logarithm that takes zeros and negatives.
    residuals = panel - panel.median()
    if transformer.needs_all_genes or (unlogged and transformer.method == "none"):
        residuals = residuals.sub(
            residuals.median(axis=1), axis=0
        )  # The transform removes the overall level.
    return residuals.abs().median(axis=1)
