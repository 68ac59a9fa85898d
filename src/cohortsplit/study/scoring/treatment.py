"""Does the score tell who benefits? The test of score by arm, in a regression with both main effects."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cohortsplit.arrays import Flags, Floats
from cohortsplit.outcomes.continuous.inference import centred
from cohortsplit.outcomes.truth import Truth
from cohortsplit.outcomes.wald import Wald
from cohortsplit.records.treatment import Effect, Interaction
from cohortsplit.splitting.columns import MISSING
from cohortsplit.study.scoring.arms import TREATED, Arms

POWER = 0.8
_FEWEST_IN_ARM = 3
_GRID = np.arange(-2, 2.1, 0.25)


def who_benefits(
    arms: Arms, ids: pd.Index, truth: Truth, score: Floats, groups: Mapping[str, Flags]
) -> Interaction:
    """``score`` is on the scale of the kind's regression. Samples of no known arm are left out."""
    rows = np.flatnonzero(arms.of[ids] != MISSING)
    truth, treated = truth.take(rows), (arms.of[ids] == TREATED).to_numpy()[rows]
    z, test = _standardised(score[rows], truth), interaction_test(truth, treated, score[rows])
    scores = [] if np.isnan(test.value) else _GRID[(z.min() <= _GRID) & (z.max() >= _GRID)].tolist()
    return Interaction(
        **vars(test.interval),
        p_value=test.p_value(0),
        detectable=test.detectable(POWER),
        column=arms.column,
        control=arms.control,
        treated=arms.treated,
        overall=_effect(truth, treated, np.ones_like(treated)),
        groups={name: _effect(truth, treated, members[rows]) for name, members in groups.items()},
        scores=scores,
        along=[_last(truth, treated, z, treated * (z - at), treated).interval for at in scores],
    )


def interaction_test(truth: Truth, treated: Flags, score: Floats) -> Wald:
    """The change in the treatment's effect for each sd of the score."""
    z = _standardised(score, truth)
    return _last(truth, treated, z, treated, treated * z)


def _standardised(score: Floats, truth: Truth) -> Floats:
    """About each batch's mean: a treatment that works better in one batch is no interaction."""
    if not len(score):
        return score
    rest = centred(score, np.zeros(len(score), dtype=np.intp) if truth.batches is None else truth.batches)
    return rest / (rest.std() or 1.0)


def _last(truth: Truth, treated: Flags, *columns: Floats | Flags) -> Wald:
    if min(len(np.unique(truth.patients[arm])) for arm in (treated, ~treated)) < _FEWEST_IN_ARM:
        return Wald()
    return truth.coefficient(np.column_stack(columns).astype(float))


def _effect(truth: Truth, treated: Flags, members: Flags) -> Effect:
    arms = [np.flatnonzero(members & arm) for arm in (~treated, treated)]
    return Effect(
        [len(arm) for arm in arms],
        [truth.target.take(arm).n_positive for arm in arms],
        _last(truth.take(np.flatnonzero(members)), treated[members], treated[members]).interval,
    )
