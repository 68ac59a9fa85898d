"""From a study's records to ``report.html``, with its figures as SVG and its tables as CSV."""

from cohortsplit.report.contents import Contents
from cohortsplit.report.page import draw_report

__all__ = ["Contents", "draw_report"]
