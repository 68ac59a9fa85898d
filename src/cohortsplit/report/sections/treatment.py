"""Whether the score tells who benefits from a treatment."""

import math
from collections.abc import Iterator
from dataclasses import astuple
from functools import partial

from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.plots.treatment import plot_effect
from cohortsplit.records.rivals import SignaturesRecord
from cohortsplit.records.scoring import ScoreRecord
from cohortsplit.records.treatment import Effect, Interaction
from cohortsplit.report.blocks import Block, Cell, Details, Interval, Number, Picture, Section, Table
from cohortsplit.report.contents import Contents
from cohortsplit.report.outcomes import wording
from cohortsplit.report.outcomes.base import Cite
from cohortsplit.report.wording import p_value, with_interval, within_batches
from cohortsplit.results import Estimate

Tested = ScoreRecord | SignaturesRecord

_SMALL_ARM = 100  # Under it, an odds ratio that doubles with each sd is often missed.
_IF_RANDOMISED = "The test tells who benefits only if the arms were randomised."


def treatment(contents: Contents) -> Section | None:
    blocks: list[Block] = []
    for number, (where, record, found) in enumerate(_tested(contents)):
        own: list[Block] = [*_picture(where, record, found, number), _table(where, record, found, number)]
        blocks += [Details(f"The treatment’s effect in {where}", own)] if number else own
    return Section("treatment", "Who benefits from the treatment", blocks) if blocks else None


def summary(contents: Contents) -> str:
    said = [_verdict(where, record, found) for where, record, found in _tested(contents)]
    return " ".join([*said, _IF_RANDOMISED]) if said else ""


def verdict(record: Tested, where: str) -> Iterator[str]:
    """For the terminal."""
    if record.interaction:
        yield f"{_verdict(where, record, record.interaction)} {_IF_RANDOMISED}"


def methods(contents: Contents, cite: Cite) -> Iterator[str]:
    for _, record, _ in _tested(contents)[:1]:
        yield (
            "The interaction of the score with the treatment was tested by Wald’s test, in "
            f"{wording(record.kind).effect[1]}, with both main effects."
        )


def _tested(contents: Contents) -> list[tuple[str, Tested, Interaction]]:
    records: dict[str, Tested | None] = {**contents.scorings, "the whole cohort": contents.signatures}
    return [(where, one, one.interaction) for where, one in records.items() if one and one.interaction]


def _verdict(where: str, record: Tested, found: Interaction) -> str:
    """Only the test of interaction earns the word "predictive"."""
    kind, (control, treated) = record.kind, _arms(record, found)
    sizes = f"{found.overall.n_samples[1]:,} treated and {found.overall.n_samples[0]:,} control samples"
    if math.isnan(found.p_value):
        return (
            f"In {where}, who benefits could not be tested: its {sizes} are too few, or too alike in outcome "
            "or score."
        )
    words, spec = wording(kind, record.labels), _spec(kind, found)
    verb, noun = ("was multiplied by", "factor") if words.effect_is_ratio else ("changed by", "change")
    change = with_interval(_shown(kind, Estimate(found.estimate, found.low, found.high)), spec)
    _, low, high = Interval(_shown(kind, Estimate(0.0, -found.detectable, found.detectable)), spec).numbers
    if low.value and not float(low.rounded):  # No ratio is below 0.00.
        low = Number(low.value, ".1g")
    claim, power = "was not shown to tell who benefits", "give 80% power"
    if found.p_value <= 0.05:
        claim = "was predictive"
    elif min(found.overall.n_samples) < _SMALL_ARM:
        power = "are too few to rule one out: so small a set has 80% power only"
    return (
        f"In {where}, the score of {record.primary} {claim}: for each SD of it, the {words.effect[0]}, "
        f"{treated} against {control}{within_batches(record.batch, record.labels)}, {verb} {change}, "
        f"{p_value(found.p_value)} for the interaction. Its {sizes} {power} for a {noun} below {low} or "
        f"above {high}."
    )


def _arms(record: Tested, found: Interaction) -> tuple[str, str]:
    """A code such as 0 or yes says nothing without its column."""
    labels, column = record.labels, found.column

    def named(levels: list[str]) -> str:
        if len(levels) > 3:
            return f"{len(levels)} pooled arms"
        text = " or ".join(labels.level(column, one) for one in levels)
        return f"{labels.column(column)} = {text}" if len(text) <= 5 else text

    return named(found.control), named(found.treated)


def _shown(kind: OutcomeKind, estimate: Estimate) -> Estimate:
    if not wording(kind).effect_is_ratio:
        return estimate
    return Estimate(*(math.exp(min(value, 700)) for value in astuple(estimate)))


def _spec(kind: OutcomeKind, found: Interaction) -> str:
    """A difference is in the outcome's unit, and gets the digits that its interval has."""
    if wording(kind).effect_is_ratio:
        return ".2f"
    size = next(
        (x for x in (found.detectable, found.overall.effect.high - found.overall.effect.low) if x > 0), 1.0
    )
    return f"+,.{max(1 - math.floor(math.log10(size)), 0)}f"


def _title(text: str) -> str:
    return text[0].upper() + text[1:]


def _picture(where: str, record: Tested, found: Interaction, number: int) -> Iterator[Picture]:
    if len(found.scores) < 2:
        return
    words, (control, treated) = wording(record.kind, record.labels), _arms(record, found)
    yield Picture(
        f"treatment-along-{number + 1}",
        f"The {words.effect[0]}, {treated} against {control}, along the score in {where}, as the regression "
        "fits it, with its 95% band. The dotted line is no effect, and a slope is an interaction.",
        partial(
            plot_effect,
            found.scores,
            [_shown(record.kind, one) for one in found.along],
            label=_title(words.effect[0]),
            is_ratio=words.effect_is_ratio,
        ),
    )


def _table(where: str, record: Tested, found: Interaction, number: int) -> Table:
    words, (control, treated) = wording(record.kind, record.labels), _arms(record, found)

    def row(name: str, one: Effect) -> list[Cell]:
        counts = (
            f"{n:,}" if k is None else f"{k:,} of {n:,}"
            for n, k in zip(one.n_samples, one.n_positive, strict=True)
        )
        return [name, *counts, Interval(_shown(record.kind, one.effect), _spec(record.kind, found))]

    rows = [
        row("All", found.overall),
        *(row(f"{name.capitalize()} score", one) for name, one in found.groups.items()),
    ]
    counted = " Each arm gives how many had the outcome." * (found.overall.n_positive[0] is not None)
    caution = " The groups’ cut was fixed in training. Their two intervals are no test of interaction."
    return Table(
        f"treatment-effect-{number + 1}",
        f"The treatment’s effect in {where}{within_batches(record.batch, record.labels)}, with 95% "
        f"intervals.{counted}{caution * bool(found.groups)}",
        ("Group", control, treated, _title(words.effect[0])),
        rows,
    )
