"""A few lines on each finished stage, in the report's own words and tables."""

from collections.abc import Callable, Iterator

from cohortsplit.errors import counted, name_some
from cohortsplit.report.answer import compared, verdict
from cohortsplit.report.blocks import Table
from cohortsplit.report.contents import Record
from cohortsplit.report.sections import performance as words
from cohortsplit.report.sections.balance import balance_tables, handoff, sizes
from cohortsplit.report.sections.cohort import columns_table, what_was_read
from cohortsplit.report.sections.comparison import experiment, over_pairs_table, wilcoxon_table
from cohortsplit.report.sections.genes import matched
from cohortsplit.report.sections.planning import choice, scenarios_table
from cohortsplit.report.wording import times, titled, with_interval

Lines = Iterator[str | Table]


def _check(record: Record) -> Lines:
    yield what_was_read(record)
    yield from _excluded(record)
    if not record["classes"] and (columns := columns_table(record)):
        yield columns
        yield "Choose the outcome from these columns with --outcome, and its positive level with --positive."


def _excluded(record: Record) -> Lines:
    by_reason: dict[str, list[str]] = {}
    for sample, reason in record["excluded"].items():
        by_reason.setdefault(reason, []).append(sample)
    for reason, samples in by_reason.items():
        yield f"Excluded {counted(len(samples), 'sample')} ({reason}): {name_some(samples)}."


def _plan(record: Record) -> Lines:
    if "scenarios" in record:
        yield scenarios_table(record)
        return
    if record["verdict"] == "split":  # Any other verdict comes as a warning.
        yield record["advice"]
    yield choice(record)


def _split(record: Record) -> Lines:
    yield sizes(record)
    yield from _excluded(record)
    if record["types"]:
        yield "Types: " + ", ".join(f"{name} is {kind}" for name, kind in record["types"].items()) + "."
    yield from balance_tables(record)


def _seal(record: Record) -> Lines:
    yield handoff(record)


def _train(record: Record) -> Lines:
    if record["gene_sets"]:
        yield matched(record["gene_sets"])
    yield f"Nested cross-validation on {counted(record['n_samples'], 'sample')}, with 95% intervals:"
    yield words.metrics_table("", "", words.cv_results(record), record["primary"], brief=True)
    if record["primary_by"] == "cv_auc":
        yield (
            f"The primary's figure is the best of {len(record['classifiers'])}, so it is a little optimistic."
        )
    if record["permutation"]:
        yield words.against_chance(record["permutation"])


def _predict(record: Record) -> Lines:
    yield words.predicted(record)


def _score(record: Record) -> Lines:
    lead = record["classifiers"][record["primary"]]
    yield words.metrics_table("", "", words.test_results(record), record["primary"], brief=True)
    yield words.confusion_table(record)
    yield f"On {counted(record['n_samples'], 'held-out sample')}, {verdict(lead['auc'])}"
    if lead["at_prevalence"]:
        yield words.at_prevalence(lead["at_prevalence"])
    if record["clinical"]:
        yield words.against_clinical(record["clinical"])
    if record["look"] > 1:
        yield f"The test set has now been looked at {times(record['look'])}."


def _refit(record: Record) -> Lines:
    yield (
        f"final-models/ holds {titled(record['primary'])}, refitted on all {record['n_samples']:,} samples. "
        f"Its estimate is the test result: AUC {with_interval(record['test']['auc'])}."
    )


def _compare(record: Record) -> Lines:
    yield experiment(record)
    yield over_pairs_table(record) if record["over_pairs"] else wilcoxon_table(record)
    yield compared(record)


SUMMARIES: dict[str, Callable[[Record], Lines]] = {
    "check": _check,
    "simulate": _plan,
    "plan": _plan,
    "split": _split,
    "seal": _seal,
    "train": _train,
    "predict": _predict,
    "score": _score,
    "refit": _refit,
    "compare": _compare,
}
