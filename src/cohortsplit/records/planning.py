"""``plan.json``, ``recruit.json`` and ``simulation.json``."""

from dataclasses import dataclass

from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.planning.recruitment import Recruitment
from cohortsplit.planning.results import Plan, Simulation, SimulationGrid
from cohortsplit.records.base import Record, inline


@dataclass(frozen=True, eq=False, kw_only=True)
class _OnCohort(Record):
    result: Plan | Recruitment = inline()
    model: str
    in_place_of: str | None = None  # the primary if it is another model, or "best" if it was yet to be chosen
    batch: str | None = None  # the column within whose levels samples were compared

    @property
    def form(self) -> str:
        """What goes before the model's name."""
        return "a quicker form of " * self.result.by_stand_in

    @property
    def on_model(self) -> str:
        """Says so if the figures are not the primary model's own."""
        text = f"The plan’s figures are for {self.form}{self.model}"
        if self.in_place_of == "best":
            return f"{text}, since the primary model is chosen later."
        if self.in_place_of:
            return f"{text}, since planning for {self.in_place_of} is slow."
        return f"{text}." if self.form else ""

    @property
    def caveats(self) -> str:
        within = f"These figures compare samples only within batches ({self.batch})." if self.batch else ""
        return f"{self.on_model} {within}".strip()


@dataclass(frozen=True, eq=False, kw_only=True)
class PlanRecord(_OnCohort):
    result: Plan = inline()
    kind: OutcomeKind = inline()
    legend: tuple[str, ...] = ()  # The sheet's names for the strata. Format 1 has none.

    @property
    def advice(self) -> str:
        return f"{self.result.advice} {self.caveats}".strip()


@dataclass(frozen=True, eq=False, kw_only=True)
class RecruitRecord(_OnCohort):
    result: Recruitment = inline()
    kind: OutcomeKind = inline()

    @property
    def advice(self) -> str:
        return f"{self.result.verdict} {self.caveats}".strip()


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
