"""Whether two cohorts share specimens, from genes too few to tell which specimens those are."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from cohortsplit.arrays import Floats
from cohortsplit.checks.fingerprints.sketch import Levels, from_levels, normal_scores, to_levels

FEWEST_GENES = 5
FEWEST_SAMPLES, _MOST_NEW = 20, 400
_NEIGHBOURS = 6
_N_SCREENING, _N_DRAWS = 8, 100
_BEYOND_NORMAL, _BEYOND_SHUFFLED = 5.0, 3.0  # In standard deviations.


def cohorts_overlap(levels: Levels, new: Floats) -> bool:
    """Whether the samples pair off, one to one, more closely than those of two separate cohorts can.

    The pairing must beat two kinds of stand-in. Normal data with the same correlations hold no copies, so
    they show clearly what copies add. The pooled samples dealt out afresh keep every cluster and tie.
    """
    rng = np.random.default_rng(0)
    new = new[np.lexsort(new.T)]  # The order of the rows must not matter.
    new = new[rng.permutation(len(new))[:_MOST_NEW]]
    n_old = len(levels)
    pool = np.vstack([from_levels(levels), normal_scores(new, axis=0)])
    observed = _closeness(pool[:n_old], pool[n_old:])
    variances, axes = np.linalg.eigh(np.cov(pool.T))
    root = (axes * np.sqrt(np.maximum(variances, 0))).T

    def excess(draw: Callable[[], Floats], n_draws: int) -> float:
        null = [
            _closeness(from_levels(to_levels(rows[:n_old])), normal_scores(rows[n_old:], axis=0))
            for rows in (draw() for _ in range(n_draws))
        ]
        return (observed - float(np.mean(null))) / max(float(np.std(null, ddof=1)), 1e-9)

    def normal() -> Floats:
        return rng.normal(size=pool.shape) @ root

    return (
        excess(normal, _N_SCREENING) > _BEYOND_NORMAL / 2
        and excess(normal, _N_DRAWS) > _BEYOND_NORMAL
        and excess(lambda: rng.permutation(pool), _N_DRAWS) > _BEYOND_SHUFFLED
    )


def _closeness(old: Floats, new: Floats) -> float:
    """How close the best one-to-one pairing is, with each distance set against those within a cohort."""
    usual = np.sqrt(np.outer(_neighbourhood(old), _neighbourhood(new)))
    gains = np.exp(-2 * (cdist(old, new, "sqeuclidean") + 0.01) / usual)
    return float(gains[linear_sum_assignment(gains, maximize=True)].mean())


def _neighbourhood(rows: Floats) -> Floats:
    distances = np.partition(cdist(rows, rows, "sqeuclidean"), _NEIGHBOURS, axis=1)
    return distances[:, :_NEIGHBOURS].mean(axis=1) + 0.01
