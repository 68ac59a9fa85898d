"""Random against balanced splitting."""

from cohortsplit.report.blocks import Section
from cohortsplit.report.contents import Contents


def comparison(contents: Contents) -> Section | None:
    return None
