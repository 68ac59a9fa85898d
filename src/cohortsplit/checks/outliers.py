"""Arrays that lie far from all the others."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy

from cohortsplit.checks.danger import Stated
from cohortsplit.checks.survey import Survey
from cohortsplit.errors import Notice, counted, naming

FEWEST_SAMPLES, FEWEST_GENES, MOST_GENES = 8, 30, 500
FARTHER = 1.75
ROBUST_SDS = 4.0
A_GROUP, MOST_SHARE = 5, 0.05


def outlier_warning(matrix: Survey, sheet: pd.DataFrame, stated: Stated) -> Iterator[Notice]:
    """Name the samples that are much farther from the median profile than is usual in this cohort."""
    if len(matrix.panel) < FEWEST_SAMPLES or matrix.panel.shape[1] < FEWEST_GENES:
        return
    distance = _distances(matrix, stated)
    if not distance.median() > 0:
        return
    ratio = distance / distance.median()
    # Distances are skewed, so their spread is taken on the log scale.
    spread = scipy.stats.median_abs_deviation(np.log(ratio[ratio > 0]), scale="normal")
    far = ratio[ratio > max(FARTHER, np.exp(ROBUST_SDS * spread))].sort_values(ascending=False, kind="stable")
    far = far.drop(_whole_levels(far.index, sheet))
    if 0 < len(far) <= max(A_GROUP, MOST_SHARE * len(ratio)):
        named = naming(f"{name} ({times:.1f} times the usual distance)" for name, times in far.items())
        yield Notice(
            "outlying_samples",
            f"The median profile is unusually far from {counted(len(far), 'sample')}. Check for a failed "
            "array, another tissue or other units. Remove a sample only for such a cause, and before the "
            f"split.{named}",
        )


def _whole_levels(far: pd.Index, sheet: pd.DataFrame) -> pd.Index:
    """Those that a batch, a site or a class explains, since most of its samples are as far."""
    is_far, explained = pd.Series(sheet.index.isin(far), sheet.index), np.zeros(len(sheet), bool)
    for _, column in sheet.items() if len(far) >= A_GROUP else ():
        levels = is_far.groupby(pd.factorize(column)[0])
        explained |= (
            is_far & (levels.transform("mean") > 0.5) & (levels.transform("sum") >= A_GROUP)
        ).to_numpy()
    return sheet.index[explained]


def _distances(matrix: Survey, stated: Stated) -> pd.Series:
    """Each sample's median absolute difference from the genes' medians, on a log scale."""
    panel = matrix.panel.iloc[:, :: -(-matrix.panel.shape[1] // MOST_GENES)]
    unlogged = matrix.looks_unlogged
    if unlogged:
        panel = pd.DataFrame(np.arcsinh(panel), panel.index)  # A logarithm that takes zeros and negatives.
    residuals = panel - panel.median()
    if stated.removes_level or (unlogged and stated.transform == "none"):
        residuals = residuals.sub(residuals.median(axis=1), axis=0)  # The transform removes the level.
    return residuals.abs().median(axis=1)
