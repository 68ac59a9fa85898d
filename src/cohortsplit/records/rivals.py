"""What a scoring finds of published and of random signatures, and ``signatures.json``."""

from dataclasses import dataclass, field

from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.records.base import Record, inline
from cohortsplit.records.treatment import Interaction
from cohortsplit.results import Estimate


@dataclass(frozen=True, eq=False)
class Adjusted:
    """A test's p-value after Holm's adjustment for the number of rivals, and before it."""

    p_value: float
    unadjusted_p: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Rival:
    """A published signature's ``figure`` in the ``metric`` of that key, and the primary's less that.

    ``share_found`` is of its absolute weights. ``added_value`` tests whether the primary adds to it.
    """

    n_genes: int
    n_found: int
    share_found: float
    missing: list[str]
    is_reversed: bool  # in the training samples or, plainly, in these
    metric: str
    figure: Estimate
    difference: Estimate
    p_value: float
    unadjusted_p: float
    added_value: Adjusted


@dataclass(frozen=True, eq=False, kw_only=True)
class RandomSignatures:
    """The headline ``figures`` of random panels of ``n_genes``, and the primary's rank among them."""

    median: float
    p_value: float
    n_genes: int
    n_drawn_from: int
    figures: list[float]


@dataclass(frozen=True, eq=False, kw_only=True)
class SignaturesRecord(Record):
    """Signatures alone, on a whole cohort. The first is the primary, and the others are its rivals."""

    kind: OutcomeKind = inline()
    primary: str
    n_samples: int
    n_positive: int | None
    n_patients: int | None
    batch: str | None
    comparisons: dict[str, Rival]
    interaction: Interaction | None = None
    excluded: dict[str, str] = field(default_factory=dict)
