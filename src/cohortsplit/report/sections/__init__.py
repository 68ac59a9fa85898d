"""One module for each section. Each takes the study's contents, and gives None if it has nothing to show."""

from cohortsplit.report.sections.balance import balance
from cohortsplit.report.sections.cohort import cohort
from cohortsplit.report.sections.comparison import comparison
from cohortsplit.report.sections.genes import genes
from cohortsplit.report.sections.methods import methods
from cohortsplit.report.sections.performance import cross_validation, predictions, test_set
from cohortsplit.report.sections.planning import plan, simulation
from cohortsplit.report.sections.provenance import provenance

# In the page's order, each with the stages whose notes it ends with.
SECTIONS = {
    cohort: ("check",),
    simulation: ("simulate",),
    plan: ("plan",),
    balance: ("split", "seal"),
    cross_validation: ("train",),
    predictions: ("predict",),
    test_set: ("score",),
    genes: (),
    comparison: ("compare",),
    methods: (),
    provenance: (),
}
