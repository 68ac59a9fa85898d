"""What a cap on the number of genes costs, by cross-validation."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from cohortsplit.evaluation.fitting import Work, hold_out
from cohortsplit.evaluation.outer_folds import draw_outer_folds
from cohortsplit.evaluation.recipe import cap_parameters
from cohortsplit.parallel import Seed, child_seeds, run_tasks
from cohortsplit.results import Estimate

_LADDER = (1, 2, 5, 10, 20, 50, 100, 200, 500)
_MOST_BELOW, _MOST_ABOVE = 4, 2


@dataclass(frozen=True)
class PanelSize:
    """The headline metric under one cap, or None for none, and the median number of genes then used."""

    max_genes: int | None
    n_genes: float
    headline: Estimate


def panel_sizes(
    work: Work, name: str, *, max_genes: int, n_folds: int, rng: Seed, n_jobs: int | None
) -> list[PanelSize]:
    """Caps around ``max_genes``, each tuned anew in the folds of the first repeat of cross-validation."""
    below = [size for size in _LADDER if size < max_genes][-_MOST_BELOW:]
    n_genes = np.shape(work.X.alone.values)[1]
    above = [size for size in _LADDER if 1.5 * max_genes < size < n_genes][:_MOST_ABOVE]
    caps = [*below, max_genes, *above, None]
    model, truth = work.estimators[name], work.truth
    models = {
        f"{name} with --max-genes {cap}": clone(model).set_params(**dict.fromkeys(cap_parameters(model), cap))
        for cap in caps
    }
    folds = draw_outer_folds(truth, n_folds, 1, child_seeds(rng, 1)[0])
    fits = [fit for label in models for fit in folds.fits(label)]
    held = run_tasks(
        hold_out, replace(work, estimators=models), fits, label="Sizing the panel", n_jobs=n_jobs
    )
    by_cap = [held[start : start + folds.n_folds] for start in range(0, len(held), folds.n_folds)]
    return [
        PanelSize(
            cap,
            float(np.median([np.nan if fold.selected is None else len(fold.selected) for fold in own])),
            truth.cross_validated(truth.kind.headline, [own]),
        )
        for cap, own in zip(caps, by_cap, strict=True)
    ]
