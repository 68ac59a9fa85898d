"""How good the models are in cross-validation."""

from functools import partial

from cohortsplit.errors import counted
from cohortsplit.evaluation.permutation import PermutationResult
from cohortsplit.outcomes.cutoffs import parse_cutoff
from cohortsplit.outcomes.scored import Measured
from cohortsplit.records.training import TrainRecord
from cohortsplit.report.blocks import Block, Heading, Lines, Picture, Section, Table
from cohortsplit.report.contents import Contents
from cohortsplit.report.figures import plot_cv_and_test
from cohortsplit.report.outcomes import wording
from cohortsplit.report.sections.scoring import scored_models
from cohortsplit.report.tables import CLINICAL, as_pooled, metrics_table
from cohortsplit.report.wording import aim_of, listed, p_value, titled, with_interval, within_batches


def cross_validation(contents: Contents) -> Section | None:
    if not (train := contents.train):
        return None
    kind, where = train.kind, "training samples" if train.on == "training_set" else "samples"
    text = (
        f"Nested cross-validation on the {train.n_samples:,} {where}. Gene selection and tuning were "
        f"redone inside every fold, for {listed(titled(name, kind) for name in train.classifiers)}."
    )
    if train.across_cohorts:
        text += (
            " These folds mix the cohorts, so the figures with a whole cohort left out say more of a new one."
        )
    if train.picked_the_best:
        text += (
            f" The figure for {train.primary} is the best of {len(train.classifiers)}, so it is a little "
            "optimistic."
        )
    test = scored_models(contents.score) if contents.score and contents.scored_own_models else None
    caption = "Cross-validated against test performance" if test else "Cross-validated performance"
    blocks: list[Block] = [
        text,
        cv_table(train),
        *(
            marked
            for block in wording(kind, train.labels).cv_blocks(train)
            for marked in as_pooled([block], None if isinstance(block, str) else train.batch)
        ),
        Picture(
            "cross-validation-and-test" if test else "cross-validation",
            f"{caption}{within_batches(train.batch, train.labels)}, with 95% intervals. The dotted line is "
            "chance.",
            partial(plot_cv_and_test, cv_results(train), test, kind.leading, primary=train.primary),
        ),
        *locked_cutoff(train),
        *(
            f"{name} is the analysts’ own estimator: {entry.own}. It is not stored. For new patients, "
            "predict and validate refit it from this study’s training samples with the same seed, when they "
            "are given --estimator again, and refuse unless it repeats its stored predictions."
            for name, entry in train.classifiers.items()
            if entry.own
        ),
    ]
    if permutation := train.permutation:
        caption = f"Cross-validated {kind.headline.noun} with the true labels, and with shuffled ones."
        blocks += [
            Heading("Against chance"),
            against_chance(permutation, train),
            Picture("permutations", caption, partial(permutation.plot, kind.headline.noun)),
        ]
    return Section("cross-validation", "Cross-validation", blocks)


def cv_results(train: TrainRecord) -> dict[str, Measured]:
    """Each model's cross-validation, then the clinical baseline's."""
    results: dict[str, Measured] = {name: entry.cv for name, entry in train.classifiers.items()}
    return results | ({CLINICAL: train.clinical.cv} if train.clinical else {})


def cv_table(train: TrainRecord, *, brief: bool = False) -> Table:
    """A ``brief`` one has only the leading metrics."""
    caption, metrics = "Cross-validated performance, with 95% intervals.", train.kind.metrics
    shown = train.kind.leading if brief else metrics
    return metrics_table("cross-validation", caption, cv_results(train), train, shown)


def locked_cutoff(train: TrainRecord) -> Lines:
    """Where the primary model's cut-off came to lie, if ``--cutoff`` was given."""
    if (text := train.provenance.settings.get("cutoff")) is None:
        return
    words, rule = wording(train.kind, train.labels), parse_cutoff(text)
    sentence = (
        f"{train.primary} calls a sample {words.positive_call} above a probability of {train.lead.cutoff:.3g}"
    )
    if rule.kind == "fixed":
        yield f"{sentence}, as the analyst chose."
        return
    reached = (train.lead.pooled or words.reached(train.lead.cv)).get(rule.kind)
    pooled = ", with the batches pooled" if train.batch else ""
    yield f"{sentence}, locked on out-of-fold predictions for {aim_of(rule)}." + (
        f" Chosen afresh within each fold, such a cut-off reached {with_interval(reached, '.0%')}{pooled}."
        if reached
        else ""
    )


def against_chance(permutation: PermutationResult, train: TrainRecord) -> str:
    """The permutation test's result."""
    count = len(permutation.classifiers)
    allowing = f", allowing for the choice among {count} classifiers" if count > 1 else ""
    return (
        f"Against {counted(permutation.n_permutations, 'permutation')} of the labels"
        f"{within_batches(train.batch, train.labels)}, the cross-validated {train.kind.headline.noun} "
        f"({permutation.observed:.2f} in this test’s own folds) has {p_value(permutation.p_value)}{allowing}."
    )
