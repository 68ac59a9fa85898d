"""One module for each section. Each takes the study's contents, and gives None if it has nothing to show."""

from cohortsplit.report.sections.balance import balance
from cohortsplit.report.sections.cohort import cohort
from cohortsplit.report.sections.comparison import comparison
from cohortsplit.report.sections.genes import genes
from cohortsplit.report.sections.methods import methods
from cohortsplit.report.sections.performance import cross_validation, predictions, test_set
from cohortsplit.report.sections.planning import plan, simulation
from cohortsplit.report.sections.provenance import provenance

SECTIONS = (
    *(cohort, simulation, plan, balance, cross_validation, predictions, test_set),
    *(genes, comparison, methods, provenance),
)
