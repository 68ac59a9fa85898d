"""What was read."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from cohortsplit.checks.characteristics import FEWEST_TO_A_LEVEL
from cohortsplit.checks.patients import names_patients
from cohortsplit.data.labels import Labels
from cohortsplit.errors import counted, name_some
from cohortsplit.report.blocks import Block, Cell, Lines, Number, Section, Table
from cohortsplit.report.contents import Contents
from cohortsplit.report.outcomes import wording
from cohortsplit.report.wording import listed

if TYPE_CHECKING:
    from cohortsplit.checks.columns import ColumnSummary
    from cohortsplit.checks.result import CheckResult
    from cohortsplit.records.checking import CheckRecord


def cohort(contents: Contents) -> Section | None:
    check, excluded = contents.check, contents.excluded
    blocks: list[Block] = []
    if check:
        blocks += [
            what_was_read(check),
            *filter(None, [columns_table(check, shared=True)]),
        ]
    elif contents.train and not contents.train.provenance.audited:
        blocks.append(
            "The inputs have not been checked for duplicates, outliers or confounding: run cohortsplit check."
        )
    if excluded:
        caption = f"{counted(len(excluded), 'sample')} left out, and why."
        blocks.append(Table("excluded", caption, ("Reason", "Samples"), by_reason(excluded)))
    return Section("cohort", "Cohort", blocks) if blocks else None


def amount_read(check: "CheckResult") -> str:
    """``240 samples and 7,399 features``."""
    features = counted(check.n_features, "feature") if check.n_features else "no expression matrix"
    return f"{counted(check.n_samples, 'sample')} and {features}"


def what_was_read(check: "CheckRecord") -> str:
    """The cohort's size and outcomes, in a sentence or two."""
    text = f"Read {amount_read(check.result)}."
    if check.result.classes and (check.kind is None or wording(check.kind).counts_strata):
        labels = wording(check.kind, check.labels).table_labels if check.kind else check.labels
        counts = (f"{count:,} ‘{labels.of_class(level)}’" for level, count in check.result.classes.items())
        text += f" By {labels.outcome}: {listed(counts)}."
    return f"{text} {wording(check.kind, check.labels).cohort_facts(check)}".strip() if check.kind else text


def by_reason(excluded: Mapping[str, str]) -> list[tuple[str, int]]:
    """The number of samples for each reason. A rare level is not quoted, since it may be anything."""
    counts = Counter(excluded.values())
    return Counter(
        reason if counts[reason] >= FEWEST_TO_A_LEVEL else re.sub(r"(?<= is )'.*'", "a rare level", reason)
        for reason in excluded.values()
    ).most_common()


def exclusions(excluded: Mapping[str, str]) -> Lines:
    """A line for each reason."""
    by_reason: dict[str, list[str]] = {}
    for sample, reason in excluded.items():
        by_reason.setdefault(reason, []).append(sample)
    for reason, samples in by_reason.items():
        yield f"Excluded {counted(len(samples), 'sample')} ({reason}): {name_some(samples)}."


def columns_table(check: "CheckRecord", *, shared: bool = False) -> Table | None:
    """The sheet's columns with their types and levels. A ``shared`` table has no id and no extreme value."""
    labels, describe = check.labels, _common_values if shared else _values
    rows: list[list[Cell]] = [
        [_with_name(column.name, labels), column.kind, column.n_missing, describe(column, labels)]
        for column in check.result.columns
    ]
    header = ("Column", "Type", "Missing", "Values")
    folded = shared and bool(check.result.classes)
    return Table("columns", "The sample sheet’s columns.", header, rows, folded=folded) if rows else None


def _with_name(name: str, labels: Labels) -> str:
    """Here the reader finds which column a label stands for."""
    return name if (label := labels.column(name)) == name else f"{label} ({name})"


def _common_values(column: "ColumnSummary", labels: Labels) -> str:
    if not column.levels:
        return ""
    listed_all = column.n_levels == len(column.levels) and not names_patients(column.name)
    common = sum(column.levels.values()) >= FEWEST_TO_A_LEVEL * column.n_levels
    return _values(column, labels) if listed_all and common else counted(column.n_levels, "level")


def _values(column: "ColumnSummary", labels: Labels) -> str:
    if not column.levels:
        low, high = (end if isinstance(end, str) else Number(end, ".6g") for end in (column.low, column.high))
        return "" if column.low is None else f"{low} to {high}"
    shown = ", ".join(
        f"{_clipped(labels.level(column.name, level))} ({count:,})" for level, count in column.levels.items()
    )
    more = column.n_levels - len(column.levels)
    return f"{shown} and {more:,} more" if more > 0 else shown


def _clipped(text: str, limit: int = 60) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
