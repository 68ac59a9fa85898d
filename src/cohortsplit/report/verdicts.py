"""What one scoring shows, in sentences that the summary and the sections share."""

import math
from typing import TYPE_CHECKING

from cohortsplit.errors import counted
from cohortsplit.outcomes.cutoffs import parse_cutoff
from cohortsplit.outcomes.scored import Measured
from cohortsplit.report.outcomes import wording
from cohortsplit.report.wording import aim_of, p_value, with_interval, within_batches

if TYPE_CHECKING:
    from cohortsplit.records.scoring import ScoreRecord
    from cohortsplit.records.training import TrainRecord


def verdict_of(record: "ScoreRecord | TrainRecord", lead: Measured, p: float) -> str:
    """The end of the headline's sentence, and with batches the pooled figure."""
    metric = record.kind.headline
    verdict = wording(record.kind).verdict(lead[metric.key], p)
    if not lead.pooled or math.isnan((pooled := lead.pooled[metric.key]).estimate):
        return verdict
    if math.isnan(lead[metric.key].estimate):
        verdict = f"the {metric.noun} is undefined, because no batch has two samples to compare."
    return (
        f"compared{within_batches(record.batch, record.labels)}, {verdict} The pooled {metric.noun}, which "
        f"also counts what tells batches apart, is {with_interval(pooled, metric.spec)}."
    )


def headline_of(score: "ScoreRecord", held_out: bool, where: str = "") -> str:
    """What a scoring shows. Samples are called held-out only if they are known to be."""
    words, lead, key = wording(score.kind, score.labels), score.lead, score.kind.headline.key
    samples = counted(score.n_samples, "held-out sample" if held_out and not where else "sample")
    text = f"On {samples}{where}, {verdict_of(score, lead, lead.p_value)}"
    if not held_out:
        text += " It could not be checked that the model had never seen them."
    shifted = _is_shifted(score)
    if words.against_chance(lead[key], lead.p_value) < 1:
        return text
    if failure := _cutoff_fails(score):
        text += f" The ranking holds, but the cut-off does not: {failure}"
        origin = "reference" if score.transfer and score.transfer.adapted else "training"
        return text + f" The cohort’s genes are shifted from the {origin} set’s." * shifted
    return (
        text
        + f" The cohort’s genes are shifted, so the ranking is surer than {words.after_ranking}." * shifted
    )


def is_weak(score: "ScoreRecord") -> bool:
    return wording(score.kind).is_weak(score.lead[score.kind.headline.key], score.lead.p_value)


def in_brief(score: "ScoreRecord", cohort: str, primary: str) -> str:
    """Another cohort's result and what qualifies it, for a headline that is about the model ``primary``."""
    words, lead, metric = wording(score.kind, score.labels), score.lead, score.kind.headline
    side = words.against_chance(lead[metric.key], lead.p_value)
    whose = f", for {score.primary}," * (score.primary != primary)
    text = (
        f"In {cohort} ({counted(score.n_samples, 'sample')}){whose} the {metric.noun} was "
        f"{words.beside_chance(lead[metric.key])}{' within batches' * bool(lead.pooled)}"
    )
    if side < 0:
        text += ", which is worse than chance"
    elif side == 0 and not math.isnan(lead[metric.key].estimate):
        text += ", which was not shown to beat chance"
    elif side and _cutoff_fails(score):
        text += ", but the cut-off does not hold there"
    elif side and _is_shifted(score):
        text += f", but its genes are shifted, which puts {words.after_ranking} in doubt"
    return f"{text}." + " It could not be checked that they were new to the model." * (not score.is_held_out)


def _is_shifted(score: "ScoreRecord") -> bool:
    transfer = score.transfer
    return bool(transfer and transfer.shift and transfer.shift.shifted and not transfer.aligned)


def _cutoff_fails(score: "ScoreRecord") -> str:
    if score.cutoff:
        return _misses_its_aim(score)
    return wording(score.kind, score.labels).cutoff_fails(score.lead.pooled or score.lead)


def carried_over(score: "ScoreRecord", where: str) -> str:
    """Which was shown in another cohort: that it ranks there, or calls there, adapted or not."""
    words, transfer, whole = (
        wording(score.kind, score.labels),
        score.transfer,
        score.lead.pooled or score.lead,
    )
    adapted, aligned = bool(transfer and transfer.adapted), bool(transfer and transfer.aligned)
    if not words.ranks(score.lead):
        return f"The model was not shown to rank patients in {where}."
    only = f"The model ranks patients in {where}, but was not shown to"
    only += f" give the right {score.kind.answers} there"
    if aligned:
        return f"{only} one patient at a time. `cohortsplit adapt` makes a model that can be tested so."
    if transfer and transfer.shift and transfer.shift.shifted:
        return (
            f"{only}, since the cohort is shifted{' from the reference' * adapted}. Next, run `cohortsplit "
            f"adapt` {'with the original model ' * adapted}on reference samples of that lab, and validate "
            "its models on others."
        )
    if _cutoff_fails(score) or not words.calls_hold(whole):
        return f"{only}{', even after adapting' * adapted}."
    how = "without adapting"
    if transfer and (own := transfer.adapted):
        how = (
            f"after adapting to {own.n_reference:,} {'' if own.labelled else 'un'}labelled reference patients"
        )
    if any(one.code == "unknown_batch" for one in score.warnings):
        how += ", with no batch’s offset. To use it so, give `predict` --accept unknown_batch"
    return f"The model {words.calls_verb} better than chance in {where} {how}."


def _misses_its_aim(score: "ScoreRecord") -> str:
    """A locked cut-off gives up one class for the other on purpose, so only its aim counts."""
    assert score.cutoff
    rule, words = parse_cutoff(score.cutoff.rule), wording(score.kind, score.labels)
    lead = score.lead.pooled or score.lead
    if rule.kind == "youden":
        return words.cutoff_fails(lead)
    reached = words.reached(lead).get(rule.kind)
    if reached and rule.value and reached.high < rule.value:
        return f"it aimed at {aim_of(rule)}, and reached {reached.estimate:.0%}."
    return ""


def risk_level(score: "ScoreRecord") -> str:
    """That the probabilities are too high or too low, if they seem so. That is judged on all samples."""
    return wording(score.kind, score.labels).risk_level(score.lead.pooled or score.lead)


def further_within_batches(score: "ScoreRecord") -> str:
    """What the batches mean for the figures, and those figures that no table of metrics shows."""
    lead, in_tables = score.lead, [metric.key for metric in score.kind.metrics]
    further = (
        f" The {title.lower()}, stratified on the batch, is {with_interval(lead[key])}."
        for key, title in lead.titles.items()
        if key not in in_tables and not math.isnan(lead[key].estimate)
    )
    return (
        f"Samples were compared only with others of the same {score.labels.column(str(score.batch))}, so "
        f"knowing the batch earns nothing.{''.join(further)}"
    )


def genes_add(score: "ScoreRecord") -> str:
    """Whether the genes add to the clinical columns. The test of added value decides."""
    if (added := score.added_value) is None or math.isnan(added.difference.estimate):
        return ""
    if math.isnan(added.p_value):
        verdict = "There are too few samples to test whether the genes add to those columns"
    else:
        adds = "do add" if added.p_value <= 0.05 else "were not shown to add"
        test = wording(score.kind).added_value_test
        verdict = f"The genes {adds} to those columns ({test}, {p_value(added.p_value)})"
    gain = with_interval(added.difference, "+.2f")
    text = f"{verdict}; adding them changed the clinical model’s {score.kind.headline.noun} by {gain}."
    at_odds = added.p_value <= 0.05 and added.difference.high < 0
    return text + " The test refits both to these samples, which a saved model cannot do." * at_odds


def cutoff_reached(score: "ScoreRecord") -> str:
    """What the locked cut-off aimed at, beside what it reached."""
    if score.cutoff is None:
        return ""
    rule = parse_cutoff(score.cutoff.rule)
    reached = wording(score.kind).reached(score.lead.pooled or score.lead)
    aimed = "was fixed by the analyst" if rule.kind == "fixed" else f"aimed at {aim_of(rule)}"
    keys = sorted(reached, key=lambda key: key != rule.kind)
    figures = ", at a ".join(f"{key} of {with_interval(reached[key], '.0%')}" for key in keys)
    which = (
        "that the hand-off asked for" if math.isnan(score.cutoff.value) else f"of {score.cutoff.value:.3g}"
    )
    pooled = " with the batches pooled" if score.batch else ""
    return f"The cut-off {which} {aimed}, and{pooled} reached a {figures}."
