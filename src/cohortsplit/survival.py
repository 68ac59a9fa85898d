"""Models of time to an event. Each selects its genes and tunes itself inside ``fit``."""

from cohortsplit.models.survival.blend import CoxBlend, CoxRidge
from cohortsplit.models.survival.compound_covariate import CoxCompoundCovariate
from cohortsplit.models.survival.gene_pairs import CoxGenePairs
from cohortsplit.models.survival.penalized_cox import PenalizedCox
from cohortsplit.models.survival.supervised_components import SupervisedComponents

__all__ = [
    "CoxBlend",
    "CoxCompoundCovariate",
    "CoxGenePairs",
    "CoxRidge",
    "PenalizedCox",
    "SupervisedComponents",
]
