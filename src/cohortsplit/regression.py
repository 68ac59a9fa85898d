"""Models of a continuous outcome. Each selects its genes and tunes itself inside ``fit``."""

from cohortsplit.models.regression.blend import BlendRegression
from cohortsplit.models.regression.forest import RegressionForest
from cohortsplit.models.regression.gene_pairs import GenePairRegression
from cohortsplit.models.regression.penalized_linear import PenalizedLinear
from cohortsplit.models.regression.ridge import RidgeRegression
from cohortsplit.models.regression.supervised_components import ComponentRegression

__all__ = [
    "BlendRegression",
    "ComponentRegression",
    "GenePairRegression",
    "PenalizedLinear",
    "RegressionForest",
    "RidgeRegression",
]
