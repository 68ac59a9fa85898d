"""``predictions.json`` and ``score.json``."""

from dataclasses import dataclass, field
from typing import Any, Literal

from cohortsplit.checks.characteristics import Characteristic
from cohortsplit.checks.shift import Shift
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.metric import Difference
from cohortsplit.outcomes.scored import Scored
from cohortsplit.records.base import Flat, Record, inline
from cohortsplit.records.rivals import RandomSignatures, Rival
from cohortsplit.records.treatment import Interaction
from cohortsplit.results import Estimate

Covers = Literal["test_set", "new_matrix", "own_matrix", "training_set"]
# The codes in the column `withheld` of predictions.csv, and what each says of its samples.
WHY_WITHHELD = {
    "cohort_shifted": "not measured as the training set was",
    "other_scale": "on another scale than the training set",
    "unknown_batch": "of no batch that the model knows",
    "mostly_missing": "with no value for most of the model",
}


@dataclass(frozen=True, eq=False)
class TrainingCheck:
    """The samples that trained the models, each with what gave it away, and why there may be more."""

    seen: dict[str, str] = field(default_factory=dict)
    doubt: str | None = None


@dataclass(frozen=True, eq=False)
class Adaptation:
    """What a model learned from a lab's reference, whose size is in patients.

    ``error`` is the mean change of a probability, or of a score in its sds, when those patients are
    resampled. The mixes are shares of the training outcome's strata.
    """

    n_reference: int
    labelled: bool
    error: float
    error_of: Literal["probability", "score"]
    calls_changed: float | None
    n_enough: int
    mix_is_known: bool
    training_mix: list[float]
    mix: list[float]
    mix_sd: list[float]
    intercept: list[float]
    slope: float | None
    share_lost: float = 0.0  # of the model, with the genes that the reference could not place


@dataclass(frozen=True, eq=False)
class Transfer:
    """How one model's genes carried over to new samples. ``shift`` is as found before any alignment."""

    n_genes: int
    missing: list[str]
    share_lost: float
    shift: Shift | None
    aligned: bool
    adapted: Adaptation | None = None


@dataclass(frozen=True)
class LockedCutoff:
    """The text of ``--cutoff``, and the probability that it came to: NaN if only the analysts know it."""

    rule: str
    value: float


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictRecord(Record):
    """``outcome`` is the column that the models were trained on. A withheld call is not counted."""

    kind: OutcomeKind = inline()
    outcome: str | None = None
    n_samples: int
    covers: Covers
    classifiers: list[str]
    primary: str | None
    n_called_positive: int | None
    n_withheld: int = 0
    training_check: TrainingCheck | None = None
    transfer: dict[str, Transfer] = field(default_factory=dict)
    cutoffs: dict[str, LockedCutoff] = field(default_factory=dict)
    signatures: list[str] = field(default_factory=list)  # those that have rows beside the classifiers'


@dataclass(frozen=True, eq=False, kw_only=True)
class Subgroup(Flat):
    """The primary model's leading metrics within one level of a clinical column."""

    column: str
    level: str
    n_samples: int
    n_positive: int | None
    estimates: dict[str, Estimate] = inline()

    @classmethod
    def _unpack(cls, stored: Any, kind: Any) -> dict[str, Any]:
        return {**stored, "estimates": {metric.key: stored[metric.key] for metric in kind.leading}}


@dataclass(frozen=True, eq=False)
class AgainstClinical:
    """The clinical baseline's own score, and the primary model's headline figure minus the baseline's."""

    columns: list[str]
    test: Scored
    comparison: Difference


@dataclass(frozen=True, eq=False)
class AddedValue:
    """The combined model's headline figure, its gain on the clinical baseline's, and the genes' own test.

    ``p_value`` is the likelihood-ratio test's. There is no ``test`` if no out-of-fold scores were at hand
    to fit a combined model on: ``combined`` is then of the two models' scores with equal weights.
    """

    combined: Estimate
    difference: Estimate
    p_value: float
    test: Scored | None


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoreRecord(Record):
    kind: OutcomeKind = inline()
    primary: str
    n_samples: int
    n_positive: int | None
    n_patients: int | None
    n_train: int | None
    test_set: str
    look: int
    classifiers: dict[str, Scored]
    subgroups: list[Subgroup]
    batch: str | None = None  # the column within whose levels samples were compared
    clinical: AgainstClinical | None = None
    training_check: TrainingCheck | None = None
    transfer: Transfer | None = None
    excluded: dict[str, str] = field(default_factory=dict)
    added_value: AddedValue | None = None
    cutoff: LockedCutoff | None = None
    characteristics: list[Characteristic] = field(default_factory=list)
    training_characteristics: list[Characteristic] = field(default_factory=list)
    comparisons: dict[str, Rival] = field(default_factory=dict)
    random_signatures: RandomSignatures | None = None
    interaction: Interaction | None = None

    @property
    def is_held_out(self) -> bool:
        """Whether the scored samples are known to have trained no model."""
        return self.training_check is not None and self.training_check.doubt is None

    @property
    def lead(self) -> Scored:
        return self.classifiers[self.primary]

    @property
    def has_repeated_patients(self) -> bool:
        return self.n_patients not in (None, self.n_samples)
