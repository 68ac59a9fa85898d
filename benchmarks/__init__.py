"""Measurements of speed, memory and statistical quality. Run them with `make bench`."""
