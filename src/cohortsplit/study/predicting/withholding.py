"""Which samples' predictions a model cannot stand behind, and how a file leaves them out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cohortsplit.arrays import Flags, Floats
from cohortsplit.errors import Notice
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.study.models.needed_genes import MOSTLY_MISSING, gap_notices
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
    risking, emptying = _consequences(kind)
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


def for_gaps(
    withheld: Mapping[str, Withholding],
    mostly_missing: Mapping[str, Flags],
    accept: Collection[str],
    kind: OutcomeKind,
    *,
    is_own: bool,
) -> tuple[dict[str, Withholding], list[Notice]]:
    """Each model also withholds the samples whose values for it would be mostly imputed."""
    (risking, emptying), ids = _consequences(kind), next(iter(withheld.values())).reasons.index
    if is_own or MOSTLY_MISSING in accept:
        answer = None if is_own else "accepted"
        return dict(withheld), [
            replace(one, answer=answer) for one in gap_notices(mostly_missing, ids, risking)
        ]
    return {
        name: replace(one, reasons=one.reasons.mask(mostly_missing[name], MOSTLY_MISSING))
        for name, one in withheld.items()
    }, [replace(one, answer="mend") for one in gap_notices(mostly_missing, ids, emptying)]


def _consequences(kind: OutcomeKind) -> tuple[str, str]:
    return f"These {kind.answers} may be far off.", f"These {kind.answers} are withheld from predictions.csv."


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
