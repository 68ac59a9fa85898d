"""What a stage is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic

from cohortsplit.errors import Notice, past_stops
from cohortsplit.options.settings import OPTIONS, Settings
from cohortsplit.records import RECORDS
from cohortsplit.records.looks import Look
from cohortsplit.report.blocks import Lines
from cohortsplit.study.workspace import Result, Workspace


@dataclass(frozen=True)
class Product(Generic[Result]):
    """What a stage made: its record, its other files by relative name, and the looks that it took."""

    record: Result
    files: Mapping[str, bytes] = field(default_factory=dict)
    follows: tuple[str, ...] = ()  # It goes out of date with these stages.
    looks: Sequence[Look] = ()


class Stage(ABC, Generic[Result]):
    """One step of a study. The options that it rests on say so in their own declarations."""

    record_type: type[Result]
    products: ClassVar[tuple[str, ...]] = ()
    decides_nothing: ClassVar[bool] = False  # `run` replaces it without --force.
    outlasts: ClassVar[tuple[str, ...]] = ()  # Choices whose later change does not ask for another result.
    beside: ClassVar[str] = "--out"  # What puts a second result beside the first.
    if_stale: ClassVar[str] = ""  # What still holds when it is out of date.

    @property
    def name(self) -> str:
        return type(self).__name__.lower()

    @property
    def file(self) -> str:
        return RECORDS[self.name]

    @property
    def command(self) -> str:
        return self.name

    @abstractmethod
    def make(self, work: Workspace) -> Product[Result]:
        """Do the work. Nothing is written here."""

    @abstractmethod
    def summary(self, record: Result) -> Lines:
        """A few lines for the terminal, in the report's own words and tables."""

    def view(self, work: Workspace) -> Workspace:
        """The study under the settings that this stage sees."""
        return replace(work, stage=self.name)

    def dangers(self, work: Workspace) -> Sequence[Notice]:
        """Those of the cohort, if the stage reads its labels."""
        return work.audit().dangers if "outcome" in self.basis else ()

    def answered(self, work: Workspace) -> list[Notice]:
        """The mends and accepted stops that its result rests on. Any other stop is raised."""
        dangers = self.dangers(work)
        accepted = past_stops((one for one in dangers if one.answer == "stop"), work.settings.accept)
        return [*(one for one in dangers if one.answer != "stop"), *accepted]

    def needs_no_force(self, work: Workspace) -> bool:
        """Whether asking again just makes it anew, and logs another look."""
        return False

    def still_serves(self, work: Workspace) -> bool:
        """Whether a result that was made another way is kept all the same."""
        return False

    def is_wanted(self, settings: Settings) -> bool:
        """Whether `run` has to do it."""
        return True

    def overtaken(self, work: Workspace, record: Result) -> str | None:
        """Why the result is out of date, where no input or setting shows it."""
        return None

    def rehearse(self, work: Workspace) -> None:
        """Raise what `make` would raise about its options, before minutes go into earlier stages."""

    def is_draft(self, record: Result) -> bool:
        """Whether the result is a step towards the real one, and so neither protected nor missed."""
        return False

    def implied(self, record: Result) -> dict[str, Any]:
        """What the settings that were left open came to. Asking for just that is asking for the same."""
        return {}

    def unused(self, settings: Settings) -> Iterable[str]:
        """The input files that it does not read under these settings."""
        return ()

    def outlives(self, inputs: Mapping[str, str | None]) -> Iterable[str]:
        """Those of the files that a result was made from whose later change leaves it valid."""
        return ()

    def inputs(self, settings: Settings) -> list[str]:
        unused = set(self.unused(settings))
        return [name for name in self._resting_on("basis") if OPTIONS[name].is_file and name not in unused]

    @property
    def basis(self) -> list[str]:
        return [name for name in self._resting_on("basis") if not OPTIONS[name].is_file]

    @property
    def choices(self) -> list[str]:
        return self._resting_on("choice")

    def _resting_on(self, how: str) -> list[str]:
        own = self.name
        return [name for name, option in OPTIONS.items() if own in getattr(option, how).split()]
