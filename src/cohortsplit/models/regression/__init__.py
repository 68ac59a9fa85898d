"""Models of a continuous outcome."""
