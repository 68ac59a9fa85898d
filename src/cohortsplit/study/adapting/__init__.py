"""Carry a fitted model to another lab. Nothing here reads a file, or knows how a model is saved."""
