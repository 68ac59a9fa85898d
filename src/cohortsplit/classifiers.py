"""scikit-learn classifiers that select their genes and tune themselves inside ``fit``."""

from cohortsplit.models.classification.blend import Blend, RidgeDiscriminant
from cohortsplit.models.classification.combiner import Combiner
from cohortsplit.models.classification.compound_covariate import CompoundCovariate
from cohortsplit.models.classification.gaussian_process import GaussianProcess
from cohortsplit.models.classification.gene_pairs import GenePairs
from cohortsplit.models.classification.pathifier import Pathifier
from cohortsplit.models.classification.penalized_logistic import PenalizedLogistic
from cohortsplit.models.classification.random_forest import RandomForest
from cohortsplit.models.classification.relief_svm import ReliefSVM
from cohortsplit.models.classification.shrunken_centroids import ShrunkenCentroids

__all__ = [
    "Blend",
    "Combiner",
    "CompoundCovariate",
    "GaussianProcess",
    "GenePairs",
    "Pathifier",
    "PenalizedLogistic",
    "RandomForest",
    "ReliefSVM",
    "RidgeDiscriminant",
    "ShrunkenCentroids",
]
