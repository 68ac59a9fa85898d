"""The one elastic-net solver, for linear, logistic, multinomial and Cox models."""

from cohortsplit.models.linear.likelihoods import Binomial, Cox, Gaussian, Likelihood, Multinomial
from cohortsplit.models.linear.tuning import Net, column_numbers, elastic_net

__all__ = ["Binomial", "Cox", "Gaussian", "Likelihood", "Multinomial", "Net", "column_numbers", "elastic_net"]
