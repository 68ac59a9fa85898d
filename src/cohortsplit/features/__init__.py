"""Transforms, gene rankings and pathway scores."""
