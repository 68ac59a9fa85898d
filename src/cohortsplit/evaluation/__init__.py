"""Nested cross-validation, metrics and intervals, the comparison of splits, and cohort checks."""
