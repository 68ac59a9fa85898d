"""What the report says and shows for each kind of outcome."""

from pkgutil import resolve_name
from typing import Any

from cohortsplit.data.labels import Labels
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.report.outcomes.base import Wording

# By the kind's name. One that is not listed gets the words that suit any.
WORDINGS = {
    "two_classes": f"{__name__}.binary:TwoClassWording",
    "several_classes": f"{__name__}.multiclass:SeveralClassWording",
    "survival": f"{__name__}.survival:SurvivalWording",
    "continuous": f"{__name__}.continuous:ContinuousWording",
}


def wording(kind: OutcomeKind, labels: Labels | None = None) -> Wording[Any, Any]:
    """The words and figures for this outcome. Give a record's ``labels`` if they name a column or a level."""
    return (resolve_name(WORDINGS[kind.name]) if kind.name in WORDINGS else Wording)(kind, labels or Labels())
