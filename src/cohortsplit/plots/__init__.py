"""Matplotlib figures from plain arrays, for results' ``plot()`` and for the report."""
