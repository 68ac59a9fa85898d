from dataclasses import replace

import numpy as np

from cohortsplit.evaluation.cutoffs import hold_out_with_cutoff, lock_cutoff
from cohortsplit.evaluation.fitting import Fit
from cohortsplit.evaluation.recipe import Recipe
from cohortsplit.outcomes.cutoffs import parse_cutoff
from tests.support import simulate


def test_a_folds_cut_off_comes_from_its_training_rows_alone():
    X, y = simulate(90, 20, effect=0.5)
    work, fit = (
        Recipe(cutoff=parse_cutoff("sensitivity=0.95")).work(X, y, "ccp"),
        Fit("ccp", *np.split(np.arange(90), [60]), 3, ""),
    )
    flipped = Recipe(cutoff=work.cutoff).work(X, y.where(np.arange(90) < 60, 1 - y), "ccp")
    held, cutoff = hold_out_with_cutoff(work, fit).predicted, lock_cutoff(work, "ccp", fit.train, fit.seed)

    assert np.array_equal(held.called, held.score > cutoff)
    assert np.array_equal(held.called, hold_out_with_cutoff(flipped, fit).predicted.called)
    assert held.called.sum() > hold_out_with_cutoff(replace(work, cutoff=None), fit).predicted.called.sum()
