"""What was read, and what endangers the study."""

from cohortsplit.checks.result import describe
from cohortsplit.errors import Notice
from cohortsplit.readers import read_gene_sets
from cohortsplit.records.checking import CheckRecord
from cohortsplit.report.blocks import Lines
from cohortsplit.report.sections.cohort import columns_table, exclusions, what_was_read
from cohortsplit.study.fitting.request import matched_gene_sets
from cohortsplit.study.stages.stage import Product, Stage
from cohortsplit.study.workspace import Workspace


class Check(Stage[CheckRecord]):
    record_type = CheckRecord
    decides_nothing = True

    def make(self, work: Workspace) -> Product[CheckRecord]:
        cohort = work.cohort()
        match = matched_gene_sets(work, cohort) if work.settings.gene_sets and cohort.X.size else None
        if match is None:
            work.read_file("gene_sets", read_gene_sets)
            work.gene_map(cohort.X.columns)
        result = describe(work.case(), work.audit(), work.columns("balance"))
        return Product(
            CheckRecord(
                result=result,
                kind=cohort.kind,
                outcome=cohort.outcome,
                positive=cohort.positive,
                notes=(*result.notes, *(match.notes if match else ())),
                warnings=result.warnings,
            )
        )

    def answered(self, work: Workspace) -> list[Notice]:
        """It lists the stops, and goes on."""
        return []

    def is_draft(self, record: CheckRecord) -> bool:
        """Without an outcome it only lists the columns to choose one from."""
        return not record.result.classes

    def summary(self, record: CheckRecord) -> Lines:
        yield what_was_read(record)
        yield from exclusions(record.result.excluded)
        if self.is_draft(record) and (columns := columns_table(record)):
            yield columns
            yield (
                "Choose the outcome from these columns with --outcome, and its positive level with "
                "--positive."
            )
