"""The best training size before any data exist, from simulated cohorts."""
