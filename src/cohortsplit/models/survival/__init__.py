"""Models of time to an event. `cohortsplit.survival` lists the public ones."""
