"""``adapt.json``."""

from dataclasses import dataclass

from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.records.base import Record, inline
from cohortsplit.records.formula import Formula
from cohortsplit.records.scoring import Adaptation, LockedCutoff


@dataclass(frozen=True, eq=False, kw_only=True)
class AdaptRecord(Record):
    """``cutoff`` and ``formula`` are the primary model's, in the lab's units."""

    kind: OutcomeKind = inline()
    primary: str
    classifiers: dict[str, Adaptation]
    cutoff: LockedCutoff | None
    formula: Formula | None
    excluded: dict[str, str]

    @property
    def lead(self) -> Adaptation:
        return self.classifiers[self.primary]
