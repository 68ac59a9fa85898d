"""Small cohorts built in memory, and a check's warnings by code."""

import numpy as np
import pandas as pd

from cohortsplit import Cohort, check_cohort
from tests.support import simulate


def arrays(n_samples=40, n_genes=300, seed=0):
    """Log intensities. As on real arrays, genes differ far more in level than samples do."""
    X, _ = simulate(n_samples, n_genes, seed=seed)
    return 0.5 * X + np.random.default_rng(seed + 1000).uniform(4, 14, n_genes)


def cohort_of(X=None, *, outcome=None, group=None, **columns):
    """A cohort of this matrix, these columns, or both."""
    if X is None:
        X = arrays(len(next(iter(columns.values())))).iloc[:, :0]
    sheet = pd.DataFrame({name: list(values) for name, values in columns.items()}, X.index)
    return Cohort(X, sheet, outcome=outcome, group=group)


def warned(cohort, **options):
    warnings = check_cohort(cohort, **options).warnings
    assert len({warning.code for warning in warnings}) == len(warnings)
    return {warning.code: warning.message for warning in warnings}


def pairs_in(X):
    return {(pair.first, pair.second) for pair in check_cohort(cohort_of(X)).near_duplicates}
