"""What a check is given, and what it answers with."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

from cohortsplit.checks.survey import Survey, survey
from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import Notice


@dataclass(frozen=True)
class Stated:
    """What the user has said of a cohort, beyond how to read it. Columns have the sheet's own names."""

    transform: str = "none"
    floor: float | None = None
    median_center: bool = False
    impute: bool = False
    housekeeping: tuple[str, ...] = ()
    max_missing: float | None = None
    clinical: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    no_batch: bool = False
    accept: tuple[str, ...] = ()

    @property
    def removes_level(self) -> bool:
        """Whether the transforms take out each sample's overall level."""
        return self.median_center or bool(self.housekeeping) or self.transform in ("logcpm", "rank")


@dataclass(frozen=True, eq=False)
class Case:
    """A cohort with the mends so far. ``surveys`` may be shared by all cases of one matrix."""

    cohort: Cohort
    stated: Stated
    surveys: dict[int, Survey] = field(default_factory=dict)

    @property
    def matrix(self) -> Survey | None:
        X = self.cohort.X
        if X.size and X.shape[1] not in self.surveys:
            self.surveys[X.shape[1]] = survey(X)
        return self.surveys.get(X.shape[1])


@dataclass(frozen=True, eq=False)
class Mend:
    """A danger, the ``cohort`` without it, and a sentence on what was done. ``named`` is from `naming`."""

    code: str
    problem: str
    remedy: str
    cohort: Cohort
    named: str = ""

    def made(self) -> Notice:
        return Notice(self.code, f"{self.problem} {self.remedy}{self.named}", "mend")

    def declined(self) -> Notice:
        return Notice(self.code, f"{self.problem} Nothing was done about it.{self.named}", "accepted")


# A check yields mends, and notices whose answer is "stop".
Danger: TypeAlias = Callable[[Case], Iterable[Mend | Notice]]
