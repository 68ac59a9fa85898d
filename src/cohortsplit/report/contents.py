"""What a report is drawn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

Record: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class InputFile:
    title: str
    name: str
    sha256: str


@dataclass(frozen=True)
class Contents:
    """A study as it stands. ``records`` holds only results that are up to date, by stage."""

    records: Mapping[str, Record]
    alarms: Sequence[Record]  # notices that undermine the answer, and so stand above it
    looks: Sequence[Record]
    inputs: Sequence[InputFile]
    simulated: bool

    def get(self, stage: str) -> Record:
        """A stage's record, which is empty if the study has none."""
        return self.records.get(stage, {})

    def settings(self, stage: str) -> Record:
        """The settings that a stage was really run with."""
        return dict(self.records[stage]["provenance"]["settings"])

    @property
    def scored_own_models(self) -> bool:
        """Whether the test figures are those of the models that were cross-validated here."""
        stages = ("score", "predict")
        return "train" in self.records and all(
            self.get(s) and self.get(s)["provenance"]["follows"] for s in stages
        )

    @property
    def warnings(self) -> list[Record]:
        """Every stage's warnings, each once."""
        found = [notice for record in self.records.values() for notice in record.get("warnings", ())]
        return list({notice["message"]: notice for notice in found}.values())

    def notes(self, *stages: str) -> list[str]:
        """The notes that these stages were the first to make."""
        first_by: dict[str, str] = {}
        for stage, record in self.records.items():
            for note in record.get("notes", ()):
                first_by.setdefault(note["message"], stage)
        return [message for message, stage in first_by.items() if stage in stages]
