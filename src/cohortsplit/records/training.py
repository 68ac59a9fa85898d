"""``train.json`` and ``final-models.json``."""

from dataclasses import dataclass, field
from typing import Any, Literal

from cohortsplit.arrays import Floats
from cohortsplit.data.cohort import COHORT
from cohortsplit.evaluation.cross_validation import CVResult
from cohortsplit.evaluation.panel_sizes import PanelSize
from cohortsplit.evaluation.permutation import PermutationResult
from cohortsplit.outcomes.how_to_score import FoldDetails
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.scored import Scored
from cohortsplit.records.base import Flat, Record, inline
from cohortsplit.records.formula import Formula
from cohortsplit.results import Estimate


@dataclass(frozen=True, eq=False, kw_only=True)
class AtSite(Flat):
    """A model's metrics at a site that it was not trained on."""

    n_samples: int
    estimates: dict[str, Estimate] = inline()

    @classmethod
    def _unpack(cls, stored: Any, kind: Any) -> dict[str, Any]:
        return {**stored, "estimates": {metric.key: stored[metric.key] for metric in kind.metrics}}


@dataclass(frozen=True, eq=False, kw_only=True)
class OverSites(Flat):
    """One metric's mean over the sites, and the range to expect at a new one."""

    mean: Estimate = inline()
    prediction: Estimate
    tau: float
    i_squared: float
    n_sites: int


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """``directions`` says how each selected gene goes with the outcome. ``own`` describes a user's estimator.

    ``out_of_fold`` has a row of `OutcomeKind.link` for each training sample, averaged over the repeats.
    """

    cv: CVResult
    selected_features: list[str]
    tuning: dict[str, Any]
    directions: list[str] | None = None
    cutoff: float | None = None
    is_linear: bool = False
    own: str | None = None
    sites: dict[str, AtSite] = field(default_factory=dict)
    sites_pooled: dict[str, OverSites] = field(default_factory=dict)
    out_of_fold: Floats | None = None
    pooled: dict[str, Estimate] | None = None  # `cv` over all batches together, if that is within them


@dataclass(frozen=True)
class GeneSetCounts:
    n_sets: int
    n_sets_matched: int
    n_genes: int
    n_genes_matched: int


@dataclass(frozen=True, eq=False)
class ClinicalCV:
    columns: list[str]
    cv: CVResult


@dataclass(frozen=True, eq=False, kw_only=True)
class Fitted(Record):
    kind: OutcomeKind = inline()
    primary: str
    n_samples: int
    n_positive: int | None
    n_features: int
    batch: str | None = None  # the column within whose levels samples were compared
    offsets_removed: bool = False  # whether the models subtract each batch's offset


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainRecord(Fitted):
    """``fold_details`` is what the kind of outcome shows of the primary model's out-of-fold predictions."""

    primary_by: str  # "only", "default", "option", or "cv_" and the headline metric's key
    on: Literal["all_samples", "training_set"]
    classifiers: dict[str, TrainedModel]
    gene_sets: GeneSetCounts | None
    permutation: PermutationResult | None
    clinical: ClinicalCV | None
    fold_details: FoldDetails | None = None
    site: str | None = None
    sites_centred: bool = False  # whether a site that was left out was first centred on its own means
    cohorts: list[str] = field(default_factory=list)
    n_patients: int | None = None
    samples: list[str] = field(default_factory=list)
    excluded: dict[str, str] = field(default_factory=dict)
    formula: Formula | None = None
    panel_sizes: list[PanelSize] = field(default_factory=list)

    @property
    def lead(self) -> TrainedModel:
        return self.classifiers[self.primary]

    @property
    def across_cohorts(self) -> dict[str, Estimate] | None:
        """The primary's mean figures with each cohort left out in turn, if those are the headline."""
        over = self.lead.sites_pooled
        if not (self.cohorts and self.site == COHORT and over and over[self.kind.headline.key].n_sites):
            return None
        return {key: one.mean for key, one in over.items()}

    @property
    def picked_the_best(self) -> bool:
        return self.primary_by.startswith("cv_")


@dataclass(frozen=True, eq=False, kw_only=True)
class RefitRecord(Fitted):
    """``test`` is the result of the fit on the training set, and ``expected`` this fit's headline figure.

    ``cv`` is the recipe's headline figure in cross-validation on everyone, if that went into ``expected``.
    ``is_frozen`` says that the recipe was settled before any test result was seen.
    """

    selected_features: list[str]
    test: Scored
    expected: Estimate | None = None
    cv: Estimate | None = None
    is_frozen: bool = True
    was_picked: bool = False  # whether the primary was the best of several in cross-validation
    cutoff: float | None = None
    formula: Formula | None = None
    clinical: list[str] = field(default_factory=list)  # the combined model's columns
    out_of_fold: Floats | None = None
