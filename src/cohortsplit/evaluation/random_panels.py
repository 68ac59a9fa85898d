"""A model's recipe on panels of random genes (Venet, Dumont and Detours 2011)."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cohortsplit.evaluation.fitting import Table, Work, predict, train
from cohortsplit.outcomes.target import Predicted
from cohortsplit.parallel import Seed, child_seeds, run_tasks
from cohortsplit.resampling.estimators import seeded


def predict_from_random_panels(
    work: Work, new: pd.DataFrame, *, n_panels: int, n_genes: int, rng: Seed, n_jobs: int | None
) -> list[Predicted]:
    """Fit the one estimator of ``work`` to each panel, and predict the ``new`` samples.

    Both matrices have been through the study's steps, and have the same columns.
    """
    shared = replace(work, cutoff=None), Table.of(new), n_genes
    return run_tasks(
        _one_panel, shared, child_seeds(rng, n_panels), label="Training random signatures", n_jobs=n_jobs
    )


def _one_panel(shared: tuple[Work, Table, int], seed: np.random.SeedSequence) -> Predicted:
    (work, new, n_genes), rng = shared, np.random.default_rng(seed)
    genes = np.sort(rng.choice(new.values.shape[1], n_genes, replace=False))
    (estimator,) = work.estimators.values()
    panel, new = replace(work, X=_of_genes(work.X.alone, genes)), _of_genes(new, genes)
    model = train(seeded(estimator, int(rng.integers(2**31))), panel, np.arange(len(work.truth.target)))
    return predict(model, work, new.rows(np.arange(len(new.values))))


def _of_genes(X: Table, genes: np.ndarray) -> Table:
    return Table(X.values[:, genes], X.index, None if X.columns is None else X.columns[genes])
