"""How good the models are on the test set."""

import math
from collections import Counter
from collections.abc import Iterator

from cohortsplit.errors import counted
from cohortsplit.outcomes.scored import Scored
from cohortsplit.records.scoring import AddedValue, AgainstClinical, PredictRecord, ScoreRecord
from cohortsplit.report.blocks import Block, Cell, Details, Heading, Interval, Lines, Section, Table
from cohortsplit.report.contents import Contents
from cohortsplit.report.outcomes import wording
from cohortsplit.report.tables import CLINICAL, COMBINED, as_pooled, metrics_table
from cohortsplit.report.verdicts import (
    cutoff_reached,
    further_within_batches,
    genes_add,
    headline_of,
    risk_level,
)
from cohortsplit.report.wording import listed, p_value, with_interval, within_batches


def predictions(contents: Contents) -> Section | None:
    record, is_scored = contents.predict, contents.score is not None
    if not record or (is_scored and not contents.notes("predict")):
        return None
    text = predicted(record) + ("" if is_scored else " They have not been scored.")
    return Section("predictions", "Predictions", [text])


def scored(contents: Contents) -> Section | None:
    return (
        Section("test", "Test set", list(score_blocks(contents.score, "The test set")))
        if contents.score
        else None
    )


def scored_models(score: ScoreRecord) -> dict[str, Scored]:
    """Each model's test metrics, then the clinical baseline's and the combined model's."""
    others = {CLINICAL: score.clinical, COMBINED: score.added_value}
    return score.classifiers | {name: one.test for name, one in others.items() if one and one.test}


def predicted(record: PredictRecord) -> str:
    """What `predict` wrote."""
    samples = counted(record.n_samples, "test sample" if record.covers == "test_set" else "sample")
    return (
        f"predictions.csv holds {wording(record.kind, record.labels).predictions} for {samples}, by "
        f"{listed(record.classifiers)}."
    )


def score_lines(score: ScoreRecord, where: str = "") -> Lines:
    """The terminal's summary of a scoring."""
    yield metrics_table("", "", scored_models(score), score, score.kind.leading)
    if score.batch:
        yield further_within_batches(score)
    else:
        yield from wording(score.kind, score.labels).test_lines(score, score.lead)
    yield headline_of(score, score.is_held_out, where)
    yield from filter(None, [cutoff_reached(score), risk_level(score)])
    if score.clinical:
        yield from filter(None, [_against_clinical(score, score.clinical), genes_add(score)])


def score_blocks(score: ScoreRecord, samples: str) -> Iterator[Block]:
    """All that there is to show of one scoring. ``samples`` names what was scored."""
    words, results = wording(score.kind, score.labels), scored_models(score)
    sentences = [words.test_intro(score, samples)]
    if score.has_repeated_patients:
        sentences.append(f"They come from {score.n_patients:,} patients, and the intervals allow for that.")
    if score.batch:
        sentences.append(further_within_batches(score))
    sentences.append(words.reading_the_table(score))
    if len(score.classifiers) > 1:
        sentences.append(
            f"Only the primary {words.model}’s row is the study’s answer: the best row, picked afterwards, "
            "would flatter."
        )
    yield " ".join(filter(None, sentences))
    yield metrics_table("test", "Test performance, with 95% intervals.", results, score, score.kind.metrics)
    yield from filter(None, [cutoff_reached(score)])
    yield from as_pooled(words.test_blocks(score, score.lead.pooled or score.lead, results), score.batch)
    if score.clinical:
        yield from (Heading("Against the clinic"), _against_clinical(score, score.clinical))
        if score.added_value:
            yield from (genes_add(score), _added_value_table(score, score.clinical, score.added_value))
    if left_out := {**_seen(score), **score.excluded}:
        caption = f"{counted(len(left_out), 'sample')} not scored, and why."
        yield Table(
            "not-scored",
            caption,
            ("Reason", "Samples"),
            Counter(left_out.values()).most_common(),
            folded=True,
        )
    if score.subgroups:
        yield Details("Does it hold for everyone? By clinical subgroup", [_subgroups_table(score)])


def paired_test(score: ScoreRecord) -> str:
    """The name of the test of one model against another."""
    return "paired jackknife test" if score.batch else wording(score.kind).paired_test


def _seen(score: ScoreRecord) -> dict[str, str]:
    seen = score.training_check.seen if score.training_check else {}
    return {sample: f"seen in training, by its {why}" for sample, why in seen.items()}


def _against_clinical(score: ScoreRecord, clinical: AgainstClinical) -> str:
    words, metric, comparison = wording(score.kind, score.labels), score.kind.headline, clinical.comparison
    columns = listed(map(score.labels.column, clinical.columns))
    if math.isnan(comparison.difference.estimate):
        return f"The {metric.noun} is undefined, so there is no comparison with {columns}."
    return (
        f"A {words.regression} on {listed(map(score.labels.column, clinical.columns))} has "
        f"a test {metric.noun} of "
        f"{with_interval(clinical.test[metric.key])}{within_batches(score.batch, score.labels)}. The primary "
        f"{words.model}’s differs from it by {with_interval(comparison.difference, '+.2f')} "
        f"({paired_test(score)}, {p_value(comparison.p_value)})."
    )


def _added_value_table(score: ScoreRecord, clinical: AgainstClinical, added: AddedValue) -> Table:
    metric = score.kind.headline
    rows: list[list[Cell]] = [
        ["Clinical alone", Interval(clinical.test[metric.key]), Interval(None)],
        [
            f"Genes alone ({score.primary})",
            Interval(score.lead[metric.key]),
            Interval(clinical.comparison.difference, "+.2f"),
        ],
        ["Combined", Interval(added.combined), Interval(added.difference, "+.2f")],
    ]
    caption = (
        "The combined model was fitted on the training set, to the clinical columns and out-of-fold gene "
        "scores."
        if added.test
        else "No out-of-fold gene scores were at hand, so the combination gives the two models equal weight."
    )
    header = ("Model", metric.title, "Gain on clinical")
    return Table(
        "added-value",
        f"What the genes add{within_batches(score.batch, score.labels)}, with 95% intervals. {caption}",
        header,
        rows,
    )


def _subgroups_table(score: ScoreRecord) -> Table:
    words, metrics = wording(score.kind, score.labels), score.kind.leading
    counted_title = [words.counted_in_subgroups] if words.counted_in_subgroups else []
    rows: list[list[Cell]] = [
        [
            *(score.labels.column(row.column), score.labels.level(row.column, row.level), row.n_samples),
            *(row.n_positive or 0 for _ in counted_title),
            *(Interval(row.estimates[metric.key]) for metric in metrics),
        ]
        for row in score.subgroups
    ]
    header = ("Variable", "Subgroup", "Samples", *counted_title, *(metric.title for metric in metrics))
    caption = (
        f"The primary {words.model} by clinical subgroup{within_batches(score.batch, score.labels)}. "
        "Subgroups are small, so most differences between them are noise."
    )
    return Table("subgroups", caption, header, rows)
