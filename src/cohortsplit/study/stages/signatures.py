"""Published signatures alone, on a whole cohort. Nothing is trained."""

from cohortsplit.errors import InputError
from cohortsplit.options.option import flag
from cohortsplit.outcomes.kinds import truth_of
from cohortsplit.outcomes.target import Predicted
from cohortsplit.records.looks import Look
from cohortsplit.records.rivals import SignaturesRecord
from cohortsplit.report.blocks import Lines
from cohortsplit.report.sections.cohort import exclusions
from cohortsplit.report.sections.rivals import alone_lines
from cohortsplit.report.sections.treatment import verdict
from cohortsplit.study.scoring.arms import read_arms
from cohortsplit.study.scoring.rivals import against_rivals
from cohortsplit.study.scoring.signatures import apply_signatures, check_signatures
from cohortsplit.study.scoring.treatment import who_benefits
from cohortsplit.study.stages.stage import Product, Stage
from cohortsplit.study.store.formats import csv_file
from cohortsplit.study.store.looks import fingerprint
from cohortsplit.study.workspace import Workspace

_SCORES = "signature-scores.csv"
_NEED_A_MODEL = (
    "clinical",
    "cutoff",
    "prevalence",
    "estimator",
    "split",
    "hold_out",
    "train",
    "random_signatures",
)


class Signatures(Stage[SignaturesRecord]):
    record_type = SignaturesRecord
    products = (_SCORES,)

    def make(self, work: Workspace) -> Product[SignaturesRecord]:
        self.rehearse(work)
        cohort, declared = work.modelled_cohort()
        truth = truth_of(cohort.samples, cohort.y, cohort.groups, declared.without_training())
        truth, signatures = truth.within(cohort.batches), check_signatures(work)
        published, warnings = apply_signatures(work, signatures, truth.kind, None, cohort)
        (primary, lead), *others = published.items()
        ours = truth, Predicted(lead.score), lead.score
        found = against_rivals(*ours, {primary: lead}) | against_rivals(*ours, dict(others))
        arms = read_arms(work.settings.treatment, cohort)
        record = SignaturesRecord(
            kind=truth.kind,
            primary=primary,
            n_samples=len(cohort.X),
            n_positive=truth.target.n_positive,
            n_patients=None if cohort.groups is None else cohort.groups.nunique(),
            batch=cohort.batch,
            comparisons=found,
            interaction=who_benefits(arms, cohort.X.index, truth, lead.score, {}) if arms else None,
            excluded=dict(cohort.excluded),
            notes=(*cohort.notes, *(note for one in signatures.values() for note in one.notes)),
            warnings=(*cohort.warnings, *warnings, *(arms.warnings(cohort.X.index) if arms else ())),
        )
        look = Look(
            command=self.name,
            test_set=fingerprint(cohort.X.index),
            n_samples=record.n_samples,
            classifiers={name: {one.metric: one.figure} for name, one in found.items()},
        )
        rows = zip(cohort.X.index, *(one.score.tolist() for one in published.values()), strict=True)
        return Product(record, {_SCORES: csv_file(["sample_id", *published], rows)}, looks=[look])

    def rehearse(self, work: Workspace) -> None:
        if not check_signatures(work):
            raise InputError(
                "--classifier none trains nothing, and there is no signature to score.\n"
                "Give one with --signature NAME=FILE."
            )
        read_arms(work.settings.treatment, work.cohort())
        if given := [name for name in _NEED_A_MODEL if getattr(work.settings, name)]:
            raise InputError(
                f"{flag(given[0])} is for a study that trains a model, and signatures alone are scored on "
                f"all samples.\nLeave it out, or give {flag(given[0])} ''. To train a model, use "
                "`cohortsplit run` with another --classifier."
            )

    def summary(self, record: SignaturesRecord) -> Lines:
        yield from exclusions(record.excluded)
        yield from alone_lines(record)
        yield from verdict(record, "the whole cohort")
