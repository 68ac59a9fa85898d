"""The study folder: stages, provenance, sealing and saved models."""

from cohortsplit.study.commands import Study

__all__ = ["Study"]
