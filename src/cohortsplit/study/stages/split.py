"""The assignment of every row of the sheet."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

from cohortsplit.checks.batches import SMALLEST_LEVELS
from cohortsplit.data.cohort import Cohort, labelled_sheet, natural_key
from cohortsplit.errors import InputError
from cohortsplit.options.settings import Settings
from cohortsplit.options.values import number
from cohortsplit.readers import find_column, read_id_list
from cohortsplit.records.looks import Look
from cohortsplit.records.splitting import SplitRecord
from cohortsplit.report.blocks import Lines
from cohortsplit.report.sections.balance import balance_tables, sizes
from cohortsplit.report.sections.cohort import exclusions
from cohortsplit.splitting import balanced_split, draw_equal_classes
from cohortsplit.splitting.holdout import nearest_size
from cohortsplit.splitting.result import Split as Drawn
from cohortsplit.study.scoring.arms import read_arms
from cohortsplit.study.stages import stage_named
from cohortsplit.study.stages.stage import Product, Stage
from cohortsplit.study.store.formats import csv_file
from cohortsplit.study.store.provenance import require_current, status
from cohortsplit.study.workspace import Workspace

Size = int | str | None


class Split(Stage[SplitRecord]):
    record_type = SplitRecord
    products = ("split.csv",)
    if_stale = "The assignment in split.csv still stands."

    def make(self, work: Workspace) -> Product[SplitRecord]:
        work.require("outcome")
        cohort, (size, size_from) = work.cohort(), _training_size(work)
        planned = size if size_from == "plan" and isinstance(size, int) else None
        drawn = _draw(work, cohort, _within_the_lists(work, cohort, planned) if planned else size)
        sets = {**dict.fromkeys(cohort.excluded, "excluded"), **drawn.assignment.to_dict()}
        record = SplitRecord(
            result=replace(drawn, excluded={**cohort.excluded, **drawn.excluded}),
            size_from="fixed" if drawn.n_fixed == drawn.n_samples else size_from,
            planned_n_train=planned,
            notes=(*cohort.notes, *drawn.notes),
            warnings=(*cohort.warnings, *drawn.warnings),
        )
        rows = [(name, sets[name]) for name in sorted(sets, key=natural_key)]
        return Product(
            record, {"split.csv": csv_file(("sample_id", "set"), rows)}, looks=_trained_on_all(work)
        )

    def is_wanted(self, settings: Settings) -> bool:
        return not settings.split

    def rehearse(self, work: Workspace) -> None:
        settings = work.settings
        if settings.train or not (settings.keep_train or settings.keep_test):
            _draw(work, work.cohort(), parse_size(settings.train))

    def outlives(self, inputs: Mapping[str, str | None]) -> Iterable[str]:
        """A split takes only sample ids from the matrix."""
        return ["expression"] if "samples" in inputs else []

    def summary(self, record: SplitRecord) -> Lines:
        split = record.result
        yield sizes(split)
        yield from exclusions(split.excluded)
        if split.types:
            yield "Types: " + ", ".join(f"{name} is {kind}" for name, kind in split.types.items()) + "."
        yield from balance_tables(split)


def parse_size(text: str | None) -> Size:
    """``--train``: a whole number is a count of samples, and anything else is a share."""
    if text is None:
        return None
    if text.strip().endswith("%") and text.strip(" %").replace(".", "", 1).isdecimal():
        return f"{number(text):.6f}"
    return int(text) if text.strip().isdecimal() else text


def samples_to_split(work: Workspace, cohort: Cohort) -> Cohort:
    """Those that undersampling keeps."""
    if not (work.settings.undersample or work.settings.per_class):
        return cohort
    rows = draw_equal_classes(labelled_sheet(cohort), **_design(work, cohort))
    return cohort.subset(cohort.samples.index[rows])


def _draw(work: Workspace, cohort: Cohort, size: Size) -> Drawn:
    settings, sheet, covariates = work.settings, labelled_sheet(cohort), work.covariates()
    design, batches = _design(work, cohort), None if settings.hold_out else cohort.batches
    if batches is not None and len(batches) >= SMALLEST_LEVELS * batches.nunique():
        # Each side needs the few samples that can be compared within a batch.
        sheet[name := f"{cohort.outcome} within {cohort.batch}"] = batches + ", " + cohort.labels
        covariates["balance"] = [*covariates["balance"], name]
    elif batches is not None and design["group"] is None:  # Matched sets are of use only whole.
        sheet[cohort.batch], design["group"] = batches, cohort.batch
    if arms := read_arms(settings.treatment, cohort):
        # The test of interaction needs each arm's share of each outcome on the test side.
        sheet[name := f"{cohort.outcome} within {arms.column}"] = arms.of + ", " + cohort.labels
        covariates["balance"] = list(dict.fromkeys([*covariates["balance"], arms.column, name]))
        if arms.column not in covariates["continuous"]:
            covariates["categorical"] = [*covariates["categorical"], arms.column]
    return balanced_split(
        sheet,
        train_size=size,
        method=settings.method,
        undersample=settings.undersample,
        hold_out=_held_out(settings.hold_out, cohort),
        **{
            **covariates,
            **_outcome(cohort),
            **design,
        },
    )


def _outcome(cohort: Cohort) -> dict[str, Any]:
    """The arguments that say what there is to balance of the outcome, besides its labels."""
    if (kind := cohort.kind) is None:
        return {}
    target = kind.target(cohort.y, len(cohort.samples), cohort.samples.index)
    return {"target": target, "time": kind.other_columns.get("time")}


def _held_out(text: str | None, cohort: Cohort) -> tuple[str, list[str]] | None:
    if text is None:
        return None
    column, _, levels = text.partition("=")
    if not levels.strip():
        raise InputError(
            f"--hold-out is '{text}'.\nGive a column and its levels to test on, as site=Leeds,Oslo."
        )
    column = find_column(cohort.samples, column.strip(), option="--hold-out")
    is_one_level = levels.strip().casefold() in set(cohort.samples[column].astype(str).str.casefold())
    return column, [levels.strip()] if is_one_level else [level.strip() for level in levels.split(",")]


def _design(work: Workspace, cohort: Cohort) -> dict[str, Any]:
    """The arguments that decide which samples undersampling keeps."""
    fixed = {name: work.read_file(name, read_id_list) or [] for name in ("keep_train", "keep_test")}
    patients = [
        set() if cohort.groups is None else set(cohort.groups.reindex(ids).dropna()) for ids in fixed.values()
    ]
    # The user's sides outrank patients that were only inferred. One whom they part leaves the figures.
    is_parted = work.settings.hold_out or set.intersection(*patients)
    return {
        "outcome": cohort.outcome,
        "group": work.as_read().group if is_parted else cohort.group,
        "per_class": work.settings.per_class,
        "rng": work.settings.seed,
        # A row that reading has already excluded, and reported, has no side to keep.
        **{name: [sample for sample in ids if sample not in cohort.excluded] for name, ids in fixed.items()},
    }


def _training_size(work: Workspace) -> tuple[Size, Literal["option", "plan", "default"]]:
    if work.settings.train:
        return parse_size(work.settings.train), "option"
    if work.settings.hold_out or not work.holds("plan"):
        return None, "default"
    planned = require_current(work, stage_named("plan")).result  # type: ignore[union-attr]
    n_samples = len(samples_to_split(work, work.cohort()).samples)
    if planned.n_samples != n_samples:
        raise InputError(
            f"The plan in {work.folder} is for {planned.n_samples} samples, but {n_samples} are to be "
            "split.\nRun `cohortsplit plan --force` with the same undersampling, or give the size with "
            "--train."
        )
    return planned.recommended_n_train, "plan"


def _within_the_lists(work: Workspace, cohort: Cohort, planned: int) -> int:
    """The keep-lists outrank the plan."""
    design, kept = _design(work, cohort), samples_to_split(work, cohort)
    if not (design["keep_train"] or design["keep_test"]):
        return planned
    arguments = {name: design[name] for name in ("outcome", "group", "keep_train", "keep_test")}
    return nearest_size(labelled_sheet(kept), planned, **arguments, **_outcome(kept))


def _trained_on_all(work: Workspace) -> list[Look]:
    """Cross-validation before the split read the labels of what is now the test set."""
    trained = status(work, stage_named("train")).current if work.holds("train") else None
    return (
        [Look(command="train", n_samples=trained.n_samples)]
        if trained and trained.on == "all_samples"
        else []
    )
