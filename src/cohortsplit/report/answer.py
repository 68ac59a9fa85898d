"""The study's answer in words that a clinician can read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cohortsplit.errors import Notice, counted
from cohortsplit.outcomes.scored import Measured
from cohortsplit.report.blocks import Interval, Picture
from cohortsplit.report.caveats import Caveat, after_the_headline, before_the_headline, condition
from cohortsplit.report.contents import Contents
from cohortsplit.report.design import how_many, which_ones
from cohortsplit.report.outcomes import wording
from cohortsplit.report.sections import random_signatures, rivals, treatment
from cohortsplit.report.sections.cohort import amount_read
from cohortsplit.report.sections.comparison import compared
from cohortsplit.report.sections.looks import looked_again, looks
from cohortsplit.report.sections.signature import final_model
from cohortsplit.report.verdicts import (
    cutoff_reached,
    further_within_batches,
    genes_add,
    headline_of,
    in_brief,
    is_weak,
    risk_level,
    verdict_of,
)
from cohortsplit.report.wording import figure, listed, p_value, titled, with_interval, within_batches
from cohortsplit.results import Estimate

if TYPE_CHECKING:
    from cohortsplit.records.training import TrainRecord
    from cohortsplit.records.validating import ValidationRecord


@dataclass(frozen=True)
class Tile:
    label: str
    value: Interval
    meaning: str


@dataclass(frozen=True)
class Answer:
    """``picture`` is the result's own, which `outline` adds."""

    title: str
    headline: str
    weak: bool
    tiles: list[Tile]
    paragraphs: list[tuple[str, str]]
    picture: Picture | None = None
    before: Sequence[Caveat] = ()  # the headline
    after: Sequence[Caveat] = ()
    warnings: Sequence[Notice] = ()


def summarise(contents: Contents) -> Answer:
    """The furthest result and every validation, then a paragraph for each question."""
    kind, (headline, weak, tiles) = contents.kind, _result(contents)
    leading = None if contents.score or not contents.validations else largest_validation(contents)
    primary = next((one.primary for one in (contents.score, leading) if one), "")
    others = [in_brief(one, one.name, primary) for one in contents.validations if one is not leading]
    questions = (
        (f"How good the {wording(kind).model if kind else 'model'} is", _how_good),
        ("Against the baselines", _baselines),
        ("Against published signatures", rivals.summary),
        ("Against random signatures", random_signatures.summary),
        ("Who benefits from the treatment", treatment.summary),
        ("In other cohorts and sites", _elsewhere),
        ("The model to take forward", final_model),
        ("How many were held out", how_many),
        ("Which ones", which_ones),
        ("Looks at the test set", _single_look),
    )
    return Answer(
        _title(contents),
        " ".join(filter(None, [headline, *others, condition(contents)])),
        weak or any(map(is_weak, contents.validations)),
        tiles,
        [(question, text) for question, reply in questions if (text := reply(contents))],
        before=list(before_the_headline(contents)),
        after=list(after_the_headline(contents)),
        warnings=[notice for notice in contents.warnings if notice.answer in (None, "unanswered")],
    )


def _title(contents: Contents) -> str:
    kind, labels = contents.kind, contents.labels
    if contents.adapt and kind is None:
        return f"Adapted models: {wording(contents.adapt.kind, labels).title}"
    if kind is None:
        return f"Study design for {labels.outcome}" if labels.outcome else "Study design"
    return ": ".join(filter(None, [labels.outcome, wording(kind, labels).title]))


def _single_look(contents: Contents) -> str:
    """Further looks stand beside the headline instead."""
    return "" if looked_again(contents) else looks(contents)


def _result(contents: Contents) -> tuple[str, bool, list[Tile]]:
    """The headline of the furthest stage that the study has reached, whether it is weak, and the tiles."""
    score, train, kind = contents.score, contents.train, contents.kind
    lead: Measured
    if score:
        # A format-1 result states no check, but the study's own split may still vouch for it.
        held_out = score.is_held_out or (score.training_check is None and _from_own_test_set(contents))
        lead, p, headline = score.lead, score.lead.p_value, headline_of(score, held_out)
    elif contents.validations:
        other = largest_validation(contents)
        lead, p = other.lead, other.lead.p_value
        kind, headline = other.kind, headline_of(other, other.is_held_out, f" of {other.name}")
    elif train and (across := train.across_cohorts):
        return _across_cohorts(train, across)
    elif train:
        lead, p = train.lead.cv, math.nan
        verdict = verdict_of(train, lead, p)
        headline = f"In cross-validation, with no test set scored, {verdict}"
    elif alone := contents.signatures:
        headline, weak, metric = rivals.headline(alone)
        tile = Tile(metric.title, Interval(alone.comparisons[alone.primary].figure), metric.meaning)
        return headline, weak, [tile]
    else:
        return _early_headline(contents), False, []
    assert kind is not None
    within = ", within batches" if lead.pooled else ""
    tiles = [
        Tile(
            metric.title + within * (not metric.is_loss),
            Interval(lead[metric.key], metric.spec),
            metric.meaning,
        )
        for metric in wording(kind, contents.labels).leading
    ]
    return headline, wording(kind).is_weak(lead[kind.headline.key], p), tiles


def _across_cohorts(train: "TrainRecord", across: dict[str, Estimate]) -> tuple[str, bool, list[Tile]]:
    kind, words = train.kind, wording(train.kind, train.labels)
    mean, n_scored = across[kind.headline.key], train.lead.sites_pooled[kind.headline.key].n_sites
    some = "" if n_scored == len(train.cohorts) else f"{n_scored} of "
    headline = (
        f"Leaving out {some or 'each of '}the {len(train.cohorts)} cohorts in turn, with no test set scored, "
        f"{words.verdict(mean, math.nan)}"
    )
    tiles = [
        Tile(
            f"{metric.title}, in a cohort left out", Interval(across[metric.key], metric.spec), metric.meaning
        )
        for metric in words.leading
    ]
    return headline, words.is_weak(mean, math.nan), tiles


def largest_validation(contents: Contents) -> "ValidationRecord":
    """The cohort that leads. Which is largest is settled before any result is seen, unlike which is best."""
    return max(contents.validations, key=lambda one: one.n_samples)


def _from_own_test_set(contents: Contents) -> bool:
    return contents.scored_own_models and bool(contents.predict and contents.predict.covers == "test_set")


def _early_headline(contents: Contents) -> str:
    if contents.split:
        split = contents.split.result
        return (
            f"{counted(split.n_train, 'sample')} were assigned to training, and {split.n_test:,} held out "
            "for testing."
        )
    if contents.predict:
        samples = counted(contents.predict.n_samples, "sample")
        return f"Predictions were made for {samples}. They are in predictions.csv."
    if contents.adapt:
        patients = counted(contents.adapt.lead.n_reference, "reference patient")
        return f"The models were adapted to this lab, from {patients}. They are in models/."
    if contents.compare:
        return compared(contents.compare.result)
    if planned := contents.plan or contents.recruit or contents.simulate:
        return planned.advice
    if contents.check:
        return f"Read {amount_read(contents.check.result)}."
    return "This folder holds no result that is up to date."


def _how_good(contents: Contents) -> str:
    score, train = contents.score, contents.train
    if score:
        words = wording(score.kind, score.labels)
        if train and contents.scored_own_models and train.primary == score.primary:
            intro = _primary(train, contents)
        else:
            intro = f"The primary {words.model} is {titled(score.primary, score.kind)}."
        parts = (
            intro,
            further_within_batches(score) if score.batch else words.how_good(score, score.lead),
            cutoff_reached(score),
            risk_level(score),
        )
        return " ".join(filter(None, parts))
    if not train:
        return ""
    if contents.validations:
        other = largest_validation(contents)
        risks = risk_level(other)
        return (
            f"{_primary(train, contents)} In nested cross-validation it had "
            f"{figure(train.kind.headline, train.lead.cv)}."
        ) + (f" In {other.name}: {risks}" if risks else "")
    if train.across_cohorts:
        return (
            f"{_primary(train, contents)} The figures above are means over the cohorts, each predicted by a "
            "model of the others. With every cohort among the training samples, nested cross-validation "
            f"gave {figure(train.kind.headline, train.lead.cv)}."
        )
    return (
        f"{_primary(train, contents)} The figures above are from nested cross-validation on "
        f"{counted(train.n_samples, 'sample')}."
    )


def _primary(train: "TrainRecord", contents: Contents) -> str:
    model = wording(train.kind).model
    text = f"The primary {model} is {titled(train.primary, train.kind)}"
    if not train.picked_the_best:
        why = {"option": ", as the analyst chose", "default": ", fixed in advance as the default"}
        return f"{text}{why.get(train.primary_by, '')}."
    unseen = train.on == "training_set" and len(contents.test_looks) == int(contents.score is not None)
    return (
        f"{text}. Among the {len(train.classifiers)} {model}s tried, it had the best cross-validated "
        f"{train.kind.headline.noun}, which makes its cross-validated figures a little optimistic."
        + " The test set had no part in that choice."
        * unseen
    )


def _baselines(contents: Contents) -> str:
    sentences = []
    if contents.train and (permutation := contents.train.permutation):
        beats = "beat" if permutation.p_value <= 0.05 else "did not clearly beat"
        labels = "labels shuffled within batches" if contents.train.batch else "shuffled labels"
        sentences.append(f"In cross-validation it {beats} {labels} ({p_value(permutation.p_value)}).")
    score = contents.score
    if score and (clinical := score.clinical) and not math.isnan(clinical.comparison.difference.estimate):
        difference, p = clinical.comparison.difference, clinical.comparison.p_value
        how = "beat" if difference.estimate > 0 else "did worse than"
        sentences.append(
            f"On the test set, expression {how if p <= 0.05 else 'was not shown to differ from'} a model of "
            f"{listed(map(score.labels.column, clinical.columns))} alone: the difference in "
            f"{score.kind.headline.noun}{within_batches(score.batch, score.labels)} was "
            f"{with_interval(difference, '+.2f')}, {p_value(p)}."
        )
        sentences.append(genes_add(score))
    return " ".join(sentences).strip()


def _elsewhere(contents: Contents) -> str:
    if not (contents.validations or contents.train):
        return ""
    from cohortsplit.report.sections.validation import elsewhere

    return elsewhere(contents)
