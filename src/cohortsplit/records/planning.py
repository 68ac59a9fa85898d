"""``plan.json``, ``recruit.json`` and ``simulation.json``."""

from dataclasses import dataclass

from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.planning.recruitment import Recruitment
from cohortsplit.planning.results import Plan, Simulation, SimulationGrid
from cohortsplit.records.base import Record, inline


@dataclass(frozen=True, eq=False, kw_only=True)
class _OnCohort(Record):
    batch: str | None = None  # the column within whose levels samples were compared

    @property
    def on_batches(self) -> str:
        return f"These figures compare samples only within batches ({self.batch})." if self.batch else ""


@dataclass(frozen=True, eq=False, kw_only=True)
class PlanRecord(_OnCohort):
    result: Plan = inline()
    kind: OutcomeKind = inline()
    model: str
    legend: tuple[str, ...] = ()  # The sheet's names for the strata. Format 1 has none.

    @property
    def advice(self) -> str:
        return f"{self.result.advice} {self.on_batches}".strip()


@dataclass(frozen=True, eq=False, kw_only=True)
class RecruitRecord(_OnCohort):
    result: Recruitment = inline()
    kind: OutcomeKind = inline()
    model: str

    @property
    def advice(self) -> str:
        return f"{self.result.verdict} {self.on_batches}".strip()


@dataclass(frozen=True, eq=False, kw_only=True)
class SimulationRecord(Record):
    result: Simulation | SimulationGrid = inline()

    @property
    def advice(self) -> str:
        if isinstance(self.result, Simulation):
            return self.result.advice
        shares = [one.recommended_n_train / one.n_samples for one in self.result.scenarios]
        return (
            f"Across {len(shares)} simulated scenarios, the advice is to train on {min(shares):.0%} to "
            f"{max(shares):.0%} of the samples."
        )
