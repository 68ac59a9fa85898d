"""What keeps a model's cost in proportion to the cohort."""

import numpy as np

from cohortsplit.classifiers import GaussianProcess
from cohortsplit.models.classification import gaussian_process
from tests.support import simulate


def test_a_gaussian_process_is_tuned_on_a_sample_and_fitted_to_all(monkeypatch):
    X, y = simulate(900, 2, share=0.1)
    fitted, solve = [], gaussian_process.laplace_mode

    def watched(K, labels, **options):
        fitted.append(np.bincount(labels).tolist())
        return solve(K, labels, **options)

    monkeypatch.setattr(gaussian_process, "laplace_mode", watched)
    GaussianProcess(n_genes=2, n_inner_folds=2).fit(X, y)
    assert fitted == [[360, 40]] * 6 + [[810, 90]]
