"""``--label``: check what it names, keep it, and hand it to the records that a report is drawn from."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from cohortsplit.data.cohort import Cohort, natural_key
from cohortsplit.data.labels import Labels
from cohortsplit.errors import InputError, name_some
from cohortsplit.options.settings import OUTCOME, Settings
from cohortsplit.readers.text.cells import fold
from cohortsplit.records.base import Provenance, Record
from cohortsplit.splitting.columns import column_kind, read_factor
from cohortsplit.study.store.settings_file import NAME, read_settings
from cohortsplit.study.workspace import Workspace, column_like

Labelled = TypeVar("Labelled", bound=Record)

_LONGEST = 200
_FORMS = "Give --label COLUMN=TEXT, or --label COLUMN.LEVEL=TEXT for one of its levels."


def with_labels(work: Workspace, given: Any, *others: Workspace) -> Workspace:
    """The study with these labels too, in the spelling of its sheet or of one of the ``others``.

    ``COLUMN=`` takes one label away, and an empty text all of them.
    """
    if given is None:
        return work
    entries = list(work.settings.label) if given not in ("", [""]) else []
    for entry in Settings().updated({"label": given}).label:
        if entry.endswith("=") and (known := [one for one in entries if fold(one).startswith(fold(entry))]):
            entries = [one for one in entries if one not in known]
            continue
        cohort, column, level, text = _parsed(entry, (*others, work))
        key = column if level is None else f"{column}.{level}"
        entries = [one for one in entries if not one.startswith(f"{key}=")] + [f"{key}={text}"] * bool(text)
        _require_distinct(entry, text, Labels(tuple(entries)), cohort, None if level is None else column)
    return replace(work, settings=replace(work.settings, label=tuple(entries)))


def is_relabelled(work: Workspace) -> bool:
    """Whether the labels differ from those that the folder has stored."""
    if not (path := work.folder / NAME).is_file():
        return False
    return Settings().updated({"label": read_settings(path).latest.get("label")}).label != work.settings.label


def with_the_sheets(provenance: Provenance, work: Workspace) -> Provenance:
    """The provenance with the labels that the sheet carries, if the stage reads one."""
    with suppress(InputError):
        if "outcome" in provenance.settings:
            cohort = work.as_read()
            return replace(provenance, labels=cohort.column_labels, outcome_column=cohort.outcome or "")
    return provenance


def labels_of(work: Workspace, records: Sequence[Record]) -> Labels:
    """Those of ``--label`` over those of the sheets. Of the records, the first has the last word."""
    carried = dict.fromkeys(entry for record in records for entry in record.labels.entries)
    outcome = next(filter(None, (record.labels.outcome_column for record in records)), "")
    outcome = outcome or work.settings.outcome or ""
    return Labels((*reversed(carried), *work.settings.label), outcome)


def labelled(record: Labelled, labels: Labels) -> Labelled:
    """The record as it is to be shown. Nothing is stored."""
    shown = replace(record.provenance, labels=labels.entries, outcome_column=labels.outcome_column)
    return replace(record, provenance=shown)


def _parsed(entry: str, sources: Iterable[Workspace]) -> tuple[Cohort, str, str | None, str]:
    """The sheet, column, level and text. Names may hold dots and equals signs, so each reading is tried."""
    if "=" not in entry:
        raise InputError(f"--label '{entry}' has no '='.\n{_FORMS}")
    cuts = [(entry[:i].strip(), " ".join(entry[i + 1 :].split())) for i, c in enumerate(entry) if c == "="]
    problem = ""
    for cohort in _sheets(sources):
        for key, text in cuts:
            for column, level in _readings(cohort, key):
                if level is None or (level := _level_like(cohort, column, level)):
                    return cohort, column, level, text
                problem = f"a level that '{column}' does not have.\n{_what_it_has(cohort, column)}"
        columns = name_some(map(repr, cohort.samples.columns), 40)
        problem = problem or f"no column of the sheet.\nIts columns are: {columns}."
    raise InputError(f"--label '{entry}' names {problem}")


def _sheets(sources: Iterable[Workspace]) -> Iterator[Cohort]:
    """Each as it is analysed, and then with the rows of the levels that its outcome leaves out."""
    for number, work in enumerate(sources):
        if number and not (work.paths("samples") or work.paths("expression")):
            continue
        yield (cohort := work.as_read())
        if cohort.excluded:
            yield work.changed(**dict.fromkeys(OUTCOME, "")).as_read()


def _readings(cohort: Cohort, key: str) -> list[tuple[str, str | None]]:
    """A column of that very name comes first, and one that is only like it last: ``grade.3``, ``grade_3``."""
    parts = [(column_like(cohort, key[:i]), key[i + 1 :].strip()) for i, c in enumerate(key) if c == "."]
    found: list[tuple[str, str | None]] = [(column, level) for column, level in parts if column]
    if whole := column_like(cohort, key):
        found.insert(0 if fold(whole) == fold(key) else len(found), (whole, None))
    return found


def _levels(cohort: Cohort, column: str) -> list[str]:
    """The outcome's include the classes that pool several."""
    pooled = cohort.labels.unique() if column == cohort.outcome and cohort.labels is not None else ()
    return sorted({*read_factor(column, cohort.samples[column]).labels, *map(str, pooled)}, key=natural_key)


def _level_like(cohort: Cohort, column: str, level: str) -> str | None:
    levels = _levels(cohort, column)
    return level if level in levels else next((one for one in levels if fold(one) == fold(level)), None)


def _what_it_has(cohort: Cohort, column: str) -> str:
    if column_kind(cohort.samples[column]) == "continuous":
        return f"It holds measurements. Label the column itself, as --label '{column}=TEXT'."
    return f"Its levels are: {name_some(map(repr, _levels(cohort, column)), 20)}."


def _require_distinct(entry: str, text: str, labels: Labels, cohort: Cohort, column: str | None) -> None:
    """Of the levels of ``column``, or else of the columns."""
    if len(text) > _LONGEST:
        raise InputError(f"--label '{entry[:40]}…' has {len(text):,} characters.\nGive at most {_LONGEST}.")
    if column is None:
        same = [name for name in cohort.samples.columns if labels.column(name) == text]
    else:
        same = [name for name in _levels(cohort, column) if labels.level(column, name) == text]
    if len(same) > 1:
        raise InputError(
            f"--label '{entry}' gives {name_some(map(repr, same))} the same name, so the report could not "
            "tell them apart.\nGive each a label of its own."
        )
