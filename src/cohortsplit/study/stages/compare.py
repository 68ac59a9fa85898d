"""Random against balanced splitting."""

from cohortsplit.comparison.experiment import compare_splits
from cohortsplit.errors import InputError
from cohortsplit.outcomes.binary.kind import TwoClasses
from cohortsplit.records.comparing import ComparisonRecord
from cohortsplit.records.looks import Look
from cohortsplit.report.blocks import Lines
from cohortsplit.report.sections.comparison import compared, experiment, over_pairs_table, wilcoxon_table
from cohortsplit.study.fitting.request import read_training
from cohortsplit.study.stages.split import parse_size
from cohortsplit.study.stages.stage import Product, Stage
from cohortsplit.study.store.formats import digest, json_file
from cohortsplit.study.workspace import Workspace


class Compare(Stage[ComparisonRecord]):
    record_type = ComparisonRecord

    def make(self, work: Workspace) -> Product[ComparisonRecord]:
        settings, training = work.settings, read_training(work.changed(estimator="", max_genes="", cutoff=""))
        if not isinstance(training.declared, TwoClasses):
            raise InputError(
                "`compare` repeats an experiment on two classes, and this outcome is "
                f"{training.declared.title}.\n"
                "Declare two with --positive alone, in another --out."
            )
        size = parse_size(settings.train)
        result = compare_splits(
            training.cohort,
            training.names,
            train_size="2/3" if size is None else size,
            n_pairs=settings.repeats,
            n_folds=settings.cv_folds,
            n_repeats=settings.cv_repeats,
            **settings.pick(("undersample", "per_class")),
            **work.covariates(),
            recipe=training.recipe,
            rng=settings.seed,
            n_jobs=work.n_jobs,
        )
        record = ComparisonRecord(
            result=result, notes=(*result.notes, *training.notes), warnings=result.warnings
        )
        hashed = digest(json_file(result.to_dict()))
        return Product(
            record, looks=[Look(command=self.name, sha256=hashed, n_samples=len(training.cohort.X))]
        )

    def summary(self, record: ComparisonRecord) -> Lines:
        result = record.result
        yield experiment(result)
        yield over_pairs_table(result.over_pairs) if result.over_pairs else wilcoxon_table(result)
        yield compared(result)
