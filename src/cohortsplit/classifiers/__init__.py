"""Two-class scikit-learn estimators that select their genes and tune themselves inside ``fit``."""

from cohortsplit.classifiers.compound_covariate import CompoundCovariate
from cohortsplit.classifiers.shrunken_centroids import ShrunkenCentroids

__all__ = ["CompoundCovariate", "ShrunkenCentroids"]
