"""Which samples' predictions a model cannot stand behind, and how a file leaves them out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.arrays import Floats
from cohortsplit.errors import Notice
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.study.models.scale import Mismatch, mismatch_notices

WITHHELD, SCORE, CUTOFF, PROBABILITY = "withheld", "score", "cutoff", "probability"


@dataclass(frozen=True, eq=False)
class Withholding:
    """``reasons`` has a notice's code for each withheld sample, and an empty text for the others."""

    reasons: pd.Series
    notices: Sequence[Notice] = ()
    stops: Sequence[Notice] = ()


def withholding(
    found: Mismatch, ids: pd.Index, accept: Collection[str], kind: OutcomeKind, *, is_own: bool
) -> Withholding:
    """The answer to a mismatch. A study's own samples are predicted to be scored, so none is withheld."""
    risking, emptying = (
        f"These {kind.answers} {fate}." for fate in ("may be far off", "are withheld from predictions.csv")
    )
    reasons = pd.Series("", ids, dtype=object)
    whole = replace(found, odd=np.zeros(len(ids), dtype=bool))
    if is_own:
        return Withholding(reasons, list(mismatch_notices(whole, ids, risking)))
    of_batch = [notice.code for notice in mismatch_notices(whole, ids, "")]
    for code, rows in [*((code, ~whole.odd) for code in of_batch), ("other_scale", found.odd)]:
        if code not in accept:
            reasons[rows] = code
    notices = [
        replace(risked, answer="accepted") if risked.code in accept else replace(withheld, answer="mend")
        for risked, withheld in zip(
            mismatch_notices(found, ids, risking), mismatch_notices(found, ids, emptying), strict=True
        )
    ]
    stops = list(mismatch_notices(whole, ids, "The predictions would be wrong.")) if found.other_scale else []
    return Withholding(reasons, notices, stops)


def without_withheld(
    kind: OutcomeKind, columns: dict[str, Any], reasons: pd.Series, ranking: Floats, cutoff: float | None
) -> dict[str, Any]:
    """One model's columns with those cells empty, and with what `score` needs to do without them."""
    is_withheld = (reasons != "").to_numpy()
    emptied = {
        name: np.where(is_withheld, "", np.asarray(cells, dtype=object))
        for name, cells in columns.items()
        if name in kind.answer_columns or name.startswith(PROBABILITY)
    }
    scores = [name.replace(PROBABILITY, SCORE, 1) for name in columns if name.startswith(PROBABILITY)]
    return {
        **columns,
        **emptied,
        **dict(zip(scores or [SCORE], ranking.reshape(len(reasons), -1).T, strict=True)),
        **({} if cutoff is None else {CUTOFF: cutoff}),
        WITHHELD: reasons.to_numpy(),
    }
