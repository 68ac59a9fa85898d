"""The primary model against published signatures, and a study of signatures alone."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cohortsplit.errors import counted
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.outcomes.metric import Metric
from cohortsplit.plots.rivals import plot_rivals
from cohortsplit.records.rivals import Rival, SignaturesRecord
from cohortsplit.report.blocks import Block, Cell, Details, Interval, Lines, Number, Picture, Section, Table
from cohortsplit.report.contents import Contents
from cohortsplit.report.outcomes import wording
from cohortsplit.report.outcomes.base import Cite
from cohortsplit.report.wording import listed, p_value, side_of_zero, with_interval, within_batches
from cohortsplit.results import Estimate

if TYPE_CHECKING:
    from cohortsplit.records.scoring import ScoreRecord

_HOLM = "Holm S (1979). A simple sequentially rejective multiple test procedure. Scand J Stat 6:65-70."
_IF_UNSEEN = "A signature that was built on any of these patients is flattered."


def rivals(contents: Contents) -> Section | None:
    if not (scorings := {where: one for where, one in contents.scorings.items() if one.comparisons}):
        return None
    blocks: list[Block] = []
    if others := [where for where in contents.scorings if where not in scorings]:
        blocks.append(f"No signature was scored in {listed(others)}.")
    nouns = list(dict.fromkeys(_metric(one.kind, one.comparisons).noun for one in scorings.values()))
    differences = {
        _capitalised(where): {name: rival.difference for name, rival in one.comparisons.items()}
        for where, one in scorings.items()
    }
    picture = Picture(
        "rivals-forest",
        f"The primary model’s {' or '.join(nouns)} less each signature’s, on the same samples, with 95% "
        "intervals. To the right of zero, the primary model did better.",
        partial(
            plot_rivals,
            differences,
            label=f"Difference in {' or '.join(nouns)}",
            null=0.0,
            text=partial(_text, "+.2f"),
        ),
    )
    rows = [
        [_capitalised(where), *_row(name, rival)]
        for where, one in scorings.items()
        for name, rival in one.comparisons.items()
    ]
    header = ("Samples", *_header(_capitalised(" or ".join(nouns)), "Primary"))
    table = Table("rivals", f"{_how_to_read('the primary model')} {_IF_UNSEEN}", header, rows)
    said = [" ".join(verdicts(one, where)) for where, one in scorings.items()]
    details = Details("Each signature: its genes, its own figure and the tests", [*said, table])
    return Section("rivals", "Against published signatures", [*blocks, picture, details])


def alone(contents: Contents) -> Section:
    record = contents.signatures
    assert record
    metric = _metric(record.kind, record.comparisons)
    blocks: list[Block] = [
        "Nothing was trained. A signature’s score is on its authors’ scale, so only its order of the "
        f"patients was judged, and it was given no risk or cut-off. {_IF_UNSEEN}"
    ]
    if len(record.comparisons) > 1:
        figures = {"": {name: one.figure for name, one in record.comparisons.items()}}
        blocks += [
            " ".join(_against_the_first(record)),
            Picture(
                "signatures-forest",
                f"Each signature’s {metric.noun}{within_batches(record.batch, record.labels)}, with its 95% "
                "interval. The dotted line is chance.",
                partial(
                    plot_rivals, figures, label=metric.title, null=metric.chance, text=partial(_text, ".2f")
                ),
            ),
        ]
    return Section("signatures", "Published signatures", [*blocks, _alone_table(record)])


def headline(record: SignaturesRecord) -> tuple[str, bool, Metric]:
    """The sentence on the first signature, whether it is weak, and the metric that it is by."""
    metric, lead = _metric(record.kind, record.comparisons), record.comparisons[record.primary]
    chance, figure = metric.chance or 0.0, lead.figure
    if figure.low > chance:
        verdict = "ranked the patients better than chance"
    elif figure.high < chance:
        verdict = "ranked the patients the wrong way round"
    else:
        verdict = "was not shown to rank the patients better than chance"
    text = (
        f"On {counted(record.n_samples, 'sample')}, the signature "
        f"{_named(record.primary, replace(lead, is_reversed=False))} {verdict}: {metric.noun} "
        f"{with_interval(figure)}{within_batches(record.batch, record.labels)}."
    )
    return text, not figure.low > chance, metric


def alone_lines(record: SignaturesRecord) -> Lines:
    yield _alone_table(record)
    yield headline(record)[0]
    yield from _against_the_first(record)


def verdicts(score: "ScoreRecord", where: str) -> Iterator[str]:
    """A sentence for each rival. The adjusted tests decide."""
    subject = f"In {where}, the primary {wording(score.kind).model}"
    for number, name in enumerate(score.comparisons):
        yield _verdict("It" if number else subject, name, score.comparisons, score)


def summary(contents: Contents) -> str:
    """For the top of the report: each set of samples in a sentence."""
    sentences = []
    for where, score in contents.scorings.items():
        by_verdict: dict[str, list[str]] = {}
        for name, rival in score.comparisons.items():
            by_verdict.setdefault(_how(rival), []).append(_named(name, rival))
        if by_verdict:
            said = "; it ".join(f"{how} {listed(names)}" for how, names in by_verdict.items())
            metric = _metric(score.kind, score.comparisons)
            sentences.append(f"By {metric.noun} in {where}, the primary {wording(score.kind).model} {said}.")
        if added := [name for name, one in score.comparisons.items() if one.added_value.p_value <= 0.05]:
            sentences.append(f"It adds information to {listed(added)}.")
    return " ".join(sentences)


def methods(contents: Contents, cite: Cite) -> Iterator[str]:
    records = [one for one in (contents.signatures, *contents.scorings.values()) if one and one.comparisons]
    if not records:
        return
    names = list(dict.fromkeys(name for one in records for name in one.comparisons))
    yield (
        f"Each published signature ({listed(names)}) was the weighted sum of those of its genes that were "
        "measured or, without weights, the mean of its up genes less that of its down genes. Its sign was "
        "not changed."
    )
    if any(name in one.classifiers for one in contents.scorings.values() for name in one.comparisons):
        yield f"Its predictions came from a {wording(records[0].kind).regression} on the training samples."
    if len(names) > 1 or not contents.signatures:
        yield (
            "Differences were tested in pairs on the same samples, and added value by a "
            f"{wording(records[0].kind).added_value_test} given the signature’s score"
        ) + (
            f", both with Holm’s adjustment {cite(_HOLM)}."
            if len(names) > 1 + bool(contents.signatures)
            else "."
        )


def _metric(kind: OutcomeKind, found: Mapping[str, Rival]) -> Metric:
    key = next(iter(found.values())).metric
    return next(metric for metric in kind.metrics if metric.key == key)


def _text(spec: str, estimate: Estimate) -> str:
    return str(Interval(estimate, spec))


def _capitalised(text: str) -> str:
    return "Test set" if text == "the test set" else text.replace("correlation", "Correlation", 1)


def _named(name: str, rival: Rival) -> str:
    """The name with whatever makes it easy to beat."""
    handicaps = [f"with {rival.n_found:,} of its {rival.n_genes:,} genes"] * bool(rival.missing)
    handicaps += ["whose score points the wrong way"] * rival.is_reversed
    return f"{name} ({'; '.join(handicaps)})" if handicaps else name


def _how(rival: Rival) -> str:
    if math.isnan(rival.p_value):
        return "could not be tested against"
    side = side_of_zero(rival.difference) * (rival.p_value <= 0.05)
    return {1: "beat", 0: "was not shown to differ from", -1: "did worse than"}[side]


def _verdict(
    subject: str, name: str, found: Mapping[str, Rival], record: "ScoreRecord | SignaturesRecord"
) -> str:
    rival, adjusted = found[name], "adjusted " * (len(found) > 1)
    text = f"{subject} {_how(rival)} {_named(name, rival)}"
    if not math.isnan(rival.p_value):
        text += (
            ": the difference in "
            f"{_metric(record.kind, found).noun}{within_batches(record.batch, record.labels)} was "
            f"{with_interval(rival.difference, '+.2f')}, {adjusted}{p_value(rival.p_value)}"
        )
    if math.isnan(p := rival.added_value.p_value):
        return f"{text}."
    return f"{text}. It {'adds' if p <= 0.05 else 'was not shown to add'} to {name} ({adjusted}{p_value(p)})."


def _against_the_first(record: SignaturesRecord) -> Iterator[str]:
    others = {name: one for name, one in record.comparisons.items() if name != record.primary}
    for name in others:
        yield _verdict(f"The signature {record.primary}", name, others, record)


def _header(metric: str, ours: str) -> tuple[str, ...]:
    return "Signature", "Genes found", "Weight found", metric, f"{ours} less this", "p", "Added value, p"


def _row(name: str, rival: Rival) -> list[Cell]:
    return [
        *(name, f"{rival.n_found:,} of {rival.n_genes:,}", Number(rival.share_found, ".0%")),
        *(Interval(rival.figure), Interval(rival.difference, "+.2f")),
        *(Number(p, ".2g") for p in (rival.p_value, rival.added_value.p_value)),
    ]


def _how_to_read(ours: str) -> str:
    return (
        f"Added value tests whether {ours} tells anything that the signature does not. The p-values are "
        "adjusted for the number of rivals, and the 95% intervals are not."
    )


def _alone_table(record: SignaturesRecord) -> Table:
    metric, rows = (
        _metric(record.kind, record.comparisons),
        [*map(_row, *zip(*record.comparisons.items(), strict=True))],
    )
    header, caption = (
        _header(metric.title, record.primary),
        f"The signatures{within_batches(record.batch, record.labels)}.",
    )
    if len(rows) == 1:
        return Table("signatures", caption, header[:4], [rows[0][:4]])
    rows[0][4:] = Interval(None), Number(None), Number(None)
    return Table("signatures", f"{caption} {_how_to_read(record.primary)}", header, rows, lead=0)
