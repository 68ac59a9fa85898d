"""The best training size for a cohort, from training and testing a model on many splits of it."""
