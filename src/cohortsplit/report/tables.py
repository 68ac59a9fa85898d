"""Tables that several sections share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from cohortsplit.outcomes.metric import Metric
from cohortsplit.outcomes.scored import Measured
from cohortsplit.report.blocks import Block, Cell, Details, Interval, Picture, Table
from cohortsplit.report.outcomes import wording

if TYPE_CHECKING:
    from cohortsplit.records.scoring import ScoreRecord
    from cohortsplit.records.training import TrainRecord

CLINICAL, COMBINED = "clinical baseline", "combined"
POOLED = "Batches pooled, so this also counts what tells batches apart."

Shown = TypeVar("Shown", bound=Block)


def metrics_table(
    name: str,
    caption: str,
    results: Mapping[str, Measured],
    record: "ScoreRecord | TrainRecord",
    metrics: Sequence[Metric],
) -> Table:
    """A row for each model. Figures within batches have the pooled headline figure beside them."""
    primary = record.primary
    rows: list[list[Cell]] = [
        [
            f"{key} (primary)" if key == primary else key,
            *(
                Interval(result[metric.key], metric.spec if "f" in metric.spec else ".2f")
                for metric in metrics
            ),
        ]
        for key, result in results.items()
    ]
    header = [wording(record.kind).model.capitalize(), *(metric.title for metric in metrics)]
    if results[primary].pooled:
        header[1:] = [f"{metric.title}, pooled" if metric.is_loss else metric.title for metric in metrics]
        header.append(f"{metrics[0].title}, pooled")
        for row, result in zip(rows, results.values(), strict=True):
            row.append(Interval(result.pooled[metrics[0].key]))
        caption = f"{caption} Figures are within batches, unless marked as pooled.".strip()
    return Table(name, caption, header, rows, lead=list(results).index(primary))


def as_pooled(blocks: Iterable[Shown], batch: str | None) -> Iterator[Shown]:
    """The blocks, each marked as taking all batches together, if there are batches. A ROC curve does not."""
    for block in blocks:
        marked: Any = block
        if batch and isinstance(block, str):
            marked = f"{POOLED} {block}"
        elif batch and isinstance(block, Details):
            marked = replace(block, blocks=list(as_pooled(block.blocks, batch)))
        elif batch and isinstance(block, Table | Picture):
            label = (
                "Each is the mean of the batches’ own curves, weighted by their pairs."
                if block.name == "roc"
                else POOLED
            )
            title, stop, rest = block.caption.partition(". ")
            marked = replace(block, caption=f"{title}{stop.strip()} {label} {rest}".strip())
        yield marked
