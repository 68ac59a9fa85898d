"""The one elastic-net solver, for logistic, multinomial and Cox models."""

from cohortsplit.models.linear.likelihoods import Binomial, Cox, Likelihood, Multinomial
from cohortsplit.models.linear.tuning import Net, column_numbers, elastic_net

__all__ = ["Binomial", "Cox", "Likelihood", "Multinomial", "Net", "column_numbers", "elastic_net"]
