"""Whether a new sample is one that trained a model."""
