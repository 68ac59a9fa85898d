"""The steps that prepare a matrix for a model."""
