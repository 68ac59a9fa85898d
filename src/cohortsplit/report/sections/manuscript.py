"""What a journal asks for: the flow of samples, the patients of each set, and a checklist."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from cohortsplit.errors import counted
from cohortsplit.plots.flow import Box, plot_flow
from cohortsplit.records.validating import ValidationRecord
from cohortsplit.report.blocks import Block, Details, Picture, Section
from cohortsplit.report.checklist import checklist
from cohortsplit.report.contents import Contents
from cohortsplit.report.outcomes import wording
from cohortsplit.report.patients import characteristics_table


def manuscript(contents: Contents) -> Section | None:
    if not (contents.train or contents.score):
        return None
    caption = "The flow of samples. The reasons for leaving any out are under Cohort and Test set."
    flow = Picture("flow", caption, partial(plot_flow, flow_of_samples(contents)))
    blocks: list[Block] = [Details("Flow diagram", [flow])]
    if score := contents.score:
        words = wording(score.kind, score.labels)
        sets = {
            f"Training set (n = {score.n_train or 0:,})": score.training_characteristics,
            f"Test set (n = {score.n_samples:,})": score.characteristics,
        }
        if table := characteristics_table(
            "characteristics", "Characteristics of the samples, by set.", sets, words.table_labels
        ):
            blocks.append(Details("Patient characteristics", [table]))
    blocks.append(Details("TRIPOD+AI checklist", [checklist(contents)]))
    return Section("manuscript", "For the manuscript", blocks)


def flow_of_samples(contents: Contents) -> list[Box]:
    """From the sheet's rows to the samples behind each figure."""
    train, score, split = contents.train, contents.score, contents.split and contents.split.result
    source = split or (contents.check and contents.check.result)
    left_out: Mapping[str, str] = {}
    if score:
        left_out = {**(score.training_check.seen if score.training_check else {}), **score.excluded}
    n_train = train.n_samples if train else (score and score.n_train) or 0
    n_test = score.n_samples + len(left_out) if score else split.n_test if split else 0
    n_excluded = (
        len(source.excluded) + source.n_samples - n_train - n_test if source else len(contents.excluded)
    )

    boxes = [Box([f"{counted(n_train + n_test + max(n_excluded, 0), 'sample')} in all"], 0, 0.5)]
    if n_excluded > 0:
        boxes.append(Box([f"{n_excluded:,} excluded"], 0.5, 0.8, 0, is_aside=True))
        boxes.append(Box([f"{counted(n_train + n_test, 'sample')} analysed"], 1, 0.5, 0))
    top, apart = len(boxes) - 1, 0.24 * bool(n_train and n_test)
    row = boxes[top].row + 1
    if n_train:
        counts = _counted(contents, train.n_positive) if train else ()
        boxes.append(Box([f"Training set: {n_train:,}", *counts], row, 0.5 - apart, top))
        if train:
            lines = ["Nested cross-validation", f"of {counted(len(train.classifiers), 'model')}"]
            boxes.append(Box(lines, row + 1, 0.5 - apart, len(boxes) - 1))
        first_fit = [one for one in contents.validations if not (one.final_model and contents.refit)]
        boxes += _other_cohorts(contents, first_fit, boxes)
    if n_test:
        boxes.append(Box([f"Test set: {n_test:,}"], row, 0.5 + apart, top))
        lines = (
            [f"{score.n_samples:,} scored", *_counted(contents, score.n_positive)]
            if score
            else ["Not scored"]
        )
        lines += [f"{len(left_out):,} left out"] * bool(left_out)
        boxes.append(Box(lines, row + 1, 0.5 + apart, len(boxes) - 1))
    if refit := contents.refit:
        lines = ["Final model,", f"refitted on all {refit.n_samples:,}"]
        boxes.append(Box(lines, row + 2, 0.5 + apart, len(boxes) - 1))
        boxes += _other_cohorts(contents, [one for one in contents.validations if one.final_model], boxes)
    return boxes


def _other_cohorts(
    contents: Contents, cohorts: Sequence[ValidationRecord], boxes: Sequence[Box]
) -> list[Box]:
    """Under the last box, whose model they tested."""
    lines = [
        line
        for one in cohorts
        for line in (f"{one.name}: {one.n_samples:,}", *_counted(contents, one.n_positive))
    ]
    row = boxes[-1].row + 0.9 + len(lines) / 12
    return [Box(["Other cohorts", *lines], row, boxes[-1].across, len(boxes) - 1)] if cohorts else []


def _counted(contents: Contents, n_positive: int | None) -> Iterator[str]:
    if contents.kind and n_positive is not None:
        yield f"{wording(contents.kind, contents.labels).counted_in_subgroups}: {n_positive:,}"
