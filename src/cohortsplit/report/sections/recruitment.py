"""How many to recruit, from a pilot."""

from cohortsplit.data.labels import Labels
from cohortsplit.planning.recruitment import Recruitment
from cohortsplit.report.blocks import Block, Cell, Heading, Number, Picture, Section, Table
from cohortsplit.report.contents import Contents
from cohortsplit.report.wording import titled

# With these stages alone, the verdict is the page's headline.
_BEHIND_THE_HEADLINE = {"check", "simulate", "recruit"}


def recruitment(contents: Contents) -> Section | None:
    if not (record := contents.recruit):
        return None
    result = record.result
    blocks: list[Block] = [
        *([record.advice] if set(contents.records) - _BEHIND_THE_HEADLINE else []),
        f"The forecast is for {record.form}{titled(record.model, record.kind)}, whose {result.noun} on "
        f"samples left out of the pilot was {result.pilot:{result.spec}}. A pilot’s luck is often as large "
        "as what more patients add, so quote the interval, and not the estimate alone.",
        Picture(
            "recruit-forecast",
            f"The {result.noun} to expect from training on more patients like the pilot’s.",
            result.plot,
        ),
        forecast_table(result),
        _test_set(result, record.labels),
        Heading("A paragraph for the application"),
        result.paragraph,
    ]
    return Section("recruit", "How many to recruit", blocks)


def forecast_table(result: Recruitment) -> Table:
    curve = result.curve
    rows: list[list[Cell]] = [
        [size, *(Number(curve[name][i], result.spec) for name in ("estimate", "low", "high"))]
        for i, size in enumerate(curve.n_train.tolist())
    ]
    return Table(
        "recruit-forecast",
        f"The {result.noun} to expect at each training size, with its 90% interval.",
        ("Training samples", f"Expected {result.noun}", "From", "To"),
        rows,
    )


def _test_set(result: Recruitment, labels: Labels) -> str:
    counts = "; ".join(f"{labels.of_class(name)}: {count:,}" for name, count in result.test_counts.items())
    return (
        f"A 95% interval of ±{result.half_width:g} takes {result.n_test:,} test samples (on average, "
        f"{counts}), if the {result.noun} is {result.expected:{result.spec}}. Half that width takes about "
        "four times as many."
    )
