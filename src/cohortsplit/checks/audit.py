"""Find every danger in a cohort, and answer it: by a mend where one thing is right, and else by a stop."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from cohortsplit.checks.batches import confounded_batches
from cohortsplit.checks.clinical import unfit_clinical_columns
from cohortsplit.checks.danger import Case, Danger, Mend
from cohortsplit.checks.leaks import clinical_features, outcome_among_features
from cohortsplit.checks.patients import copied_specimens, repeated_patients
from cohortsplit.checks.values import wrong_scale
from cohortsplit.data.cohort import Cohort
from cohortsplit.errors import Notice


def _from_reading(case: Case) -> Iterator[Notice]:
    """The stops that the readers and the kind of outcome raise."""
    cohort = case.cohort
    notices = (*cohort.warnings, *(cohort.kind.check(cohort) if cohort.kind else ()))
    return (notice for notice in notices if notice.answer)


# In order, since each sees the mends before it, with the stages that it is no danger to. A frozen model
# reads only its own genes, and has its own check of their scale.
DANGERS: dict[Danger, tuple[str, ...]] = {
    clinical_features: ("validate", "adapt"),
    outcome_among_features: ("validate", "adapt"),
    _from_reading: (),
    repeated_patients: (),
    copied_specimens: (),
    wrong_scale: ("score", "validate", "adapt"),
    confounded_batches: (),
    unfit_clinical_columns: (),
}


@dataclass(frozen=True, eq=False)
class Audit:
    """The cohort as mended, and each danger with its answer. The cohort's own warnings are all the others."""

    cohort: Cohort
    dangers: tuple[Notice, ...]


def dangers_to(stage: str) -> tuple[Danger, ...]:
    return tuple(danger for danger, spared in DANGERS.items() if stage not in spared)


def audit(case: Case, dangers: tuple[Danger, ...] = tuple(DANGERS)) -> Audit:
    """Nothing is raised here, so that all stops can be listed at once."""
    answered, accepted = [], case.stated.accept
    for danger in dangers:
        for found in danger(case):
            if not isinstance(found, Mend):
                answered.append(replace(found, answer="accepted") if found.code in accepted else found)
            elif found.code in accepted:
                answered.append(found.declined())
            else:
                answered.append(found.made())
                case = replace(case, cohort=found.cohort)
    codes = {notice.code for notice in answered}
    others = tuple(notice for notice in case.cohort.warnings if notice.code not in codes)
    return Audit(replace(case.cohort, warnings=others), tuple(answered))
