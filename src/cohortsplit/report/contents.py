"""What a report is drawn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from cohortsplit.data.labels import Labels
from cohortsplit.errors import Notice
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.records.base import Record
from cohortsplit.records.looks import Look

if TYPE_CHECKING:
    from cohortsplit.records.adapting import AdaptRecord
    from cohortsplit.records.checking import CheckRecord
    from cohortsplit.records.comparing import ComparisonRecord
    from cohortsplit.records.planning import PlanRecord, RecruitRecord, SimulationRecord
    from cohortsplit.records.rivals import SignaturesRecord
    from cohortsplit.records.scoring import PredictRecord, ScoreRecord
    from cohortsplit.records.splitting import SealRecord, SplitRecord
    from cohortsplit.records.training import RefitRecord, TrainRecord
    from cohortsplit.records.validating import ValidationRecord

# Codes that say one thing, the most telling first. Of one code, the latest stage has the last word.
_SAME_THING = (
    ("small_test_class", "few_test_samples", "test_too_small", "classes_too_small"),
    ("class_on_one_side", "class_not_tested"),
    ("few_events",),
    ("one_class",),
    ("seen_in_training",),
)


@dataclass(frozen=True)
class InputFile:
    title: str
    name: str
    sha256: str


@dataclass(kw_only=True)
class Contents:
    """A study as it stands. A stage is None unless its result is up to date."""

    simulate: "SimulationRecord | None" = None
    check: "CheckRecord | None" = None
    recruit: "RecruitRecord | None" = None
    plan: "PlanRecord | None" = None
    split: "SplitRecord | None" = None
    seal: "SealRecord | None" = None
    train: "TrainRecord | None" = None
    adapt: "AdaptRecord | None" = None
    predict: "PredictRecord | None" = None
    score: "ScoreRecord | None" = None
    refit: "RefitRecord | None" = None
    signatures: "SignaturesRecord | None" = None
    compare: "ComparisonRecord | None" = None
    validations: "Sequence[ValidationRecord]" = ()

    looks: Sequence[Look] = ()
    labels: Labels = field(default_factory=Labels)  # Each record has them too.
    private: frozenset[str] = frozenset()  # the columns whose levels are patients, and so are not shown
    simulated: bool = False
    alarms: Sequence[Notice] = ()  # They undermine the answer, and so stand above it.
    inputs: list[InputFile] = field(default_factory=list)

    @property
    def records(self) -> dict[str, Record]:
        return {stage: record for stage, record in vars(self).items() if isinstance(record, Record)}

    @property
    def kind(self) -> OutcomeKind | None:
        """The kind of outcome of the furthest result that has predictions or models."""
        return next(
            (
                record.kind
                for record in (self.score, self.train, self.predict, *self.validations, self.signatures)
                if record
            ),
            None,
        )

    @property
    def scorings(self) -> "dict[str, ScoreRecord]":
        """The test set's and every other cohort's, by what a sentence calls those samples."""
        own = {"the test set": self.score} if self.score else {}
        return own | {one.name: one for one in self.validations}

    def settings(self, stage: str) -> Mapping[str, Any]:
        """The settings that a stage was really run with."""
        return self.records[stage].provenance.settings

    @property
    def scored_own_models(self) -> bool:
        """Whether the test figures are those of the models that were cross-validated here."""
        return bool(self.train) and all(one and one.provenance.follows for one in (self.score, self.predict))

    @property
    def excluded(self) -> dict[str, str]:
        """The reason for each row of the sheet that no stage used."""
        found = [*(one.result for one in (self.check, self.split) if one), *filter(None, [self.train])]
        return {sample: reason for one in found for sample, reason in one.excluded.items()}

    @property
    def test_looks(self) -> list[Look]:
        """The looks at this cohort's own labels."""
        return [look for look in self.looks if look.cohort is None]

    @property
    def warnings(self) -> list[Notice]:
        """Every stage's dangers and warnings, with each thing said once. An alarm is not said again."""
        own = _said_once([notice for record in self.records.values() for notice in record.warnings])
        theirs = [
            replace(w, message=f"{one.name}: {w.message}")
            for one in self.validations
            for w in _said_once(one.warnings)
        ]
        alarmed = {alarm.code for alarm in self.alarms}
        return [notice for notice in (*own, *theirs) if notice.code not in alarmed]

    def notes(self, *stages: str) -> list[str]:
        """The notes that these stages were the first to make."""
        first_by: dict[str, str] = {}
        for stage, record in self.records.items():
            for note in record.notes:
                first_by.setdefault(note.shared, stage)
        return [message for message, stage in first_by.items() if stage in stages]


def _said_once(notices: Sequence[Notice]) -> list[Notice]:
    last = {notice.code: notice for notice in notices}
    kept = {
        code: next(last[c] for c in codes if c in last)
        for codes in _SAME_THING
        for code in codes
        if code in last
    }
    return list({(one := kept.get(notice.code, notice)).shared: one for notice in notices}.values())
