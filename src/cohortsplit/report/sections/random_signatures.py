"""The primary model among panels of random genes."""

import math
from collections.abc import Iterator
from functools import partial

from cohortsplit.errors import counted
from cohortsplit.plots.rivals import plot_random_signatures
from cohortsplit.records.scoring import ScoreRecord
from cohortsplit.report.blocks import Picture, Section
from cohortsplit.report.contents import Contents
from cohortsplit.report.outcomes import wording
from cohortsplit.report.outcomes.base import Cite
from cohortsplit.report.wording import p_value, within_batches

_VENET = (
    "Venet D, Dumont JE, Detours V (2011). Most random gene expression signatures are significantly "
    "associated with breast cancer outcome. PLoS Comput Biol 7:e1002240."
)
_FEWEST_TO_TEST = 19


def random_signatures(contents: Contents) -> Section | None:
    if not ((score := contents.score) and (found := score.random_signatures)) or math.isnan(found.p_value):
        return None
    metric = score.kind.headline
    picture = Picture(
        "random-signatures",
        f"The test set’s {metric.noun}{within_batches(score.batch, score.labels)} for each random signature, "
        "trained as the primary model was. The dotted line is chance.",
        partial(
            plot_random_signatures,
            found.figures,
            score.lead[metric.key].estimate,
            label=metric.title,
            chance=metric.chance,
        ),
    )
    return Section("random-signatures", "Against random signatures", [picture])


def summary(contents: Contents) -> str:
    return " ".join(standing(contents.score)) if contents.score else ""


def standing(score: ScoreRecord) -> Iterator[str]:
    """Where the primary model stands, and what keeps the comparison from showing anything."""
    if not (found := score.random_signatures):
        return
    metric, count = score.kind.headline, len(found.figures)
    if math.isnan(found.p_value):
        yield f"With no {metric.noun} in the test set, there is no comparison with random signatures."
        return
    n_beaten = count + 1 - round(found.p_value * (count + 1))
    yield (
        f"The primary {wording(score.kind).model} "
        f"{'stood' if found.p_value <= 0.05 else 'was not shown to stand'} out from random genes: it beat "
        f"{n_beaten:,} of {counted(count, 'random signature')} of {counted(found.n_genes, 'gene')}, whose "
        f"median {metric.noun} was {found.median:{metric.spec}} ({p_value(found.p_value)})."
    )
    if count < _FEWEST_TO_TEST:
        yield f"It takes at least {_FEWEST_TO_TEST} of them to reach p = 0.05."
    if 2 * found.n_genes > found.n_drawn_from:
        yield (
            f"Out of {found.n_drawn_from:,} genes, signatures so large are much alike, so this says little: "
            "--max-genes gives smaller ones."
        )


def methods(contents: Contents, cite: Cite) -> Iterator[str]:
    if contents.score and (found := contents.score.random_signatures):
        yield (
            f"The primary model’s method, with its tuning, was also fitted to the training samples on "
            f"{counted(len(found.figures), 'panel')} of {counted(found.n_genes, 'gene')} drawn at random "
            f"{cite(_VENET)}. The p-value was its rank among them in the test set."
        )
