"""What `adapt` learned from a lab's reference samples, and how sure that is."""

from collections.abc import Iterator

from cohortsplit.errors import counted
from cohortsplit.outcomes.cutoffs import parse_cutoff
from cohortsplit.records.adapting import AdaptRecord
from cohortsplit.report.blocks import Block, Section
from cohortsplit.report.contents import Contents
from cohortsplit.report.outcomes import wording
from cohortsplit.report.wording import aim_of, listed


def adaptation(contents: Contents) -> Section | None:
    if not (record := contents.adapt):
        return None
    blocks: list[Block] = list(adaptation_lines(record))
    if record.excluded:
        blocks.append(
            f"The reference does not include {counted(len(record.excluded), 'other sample')}: see adapt.json."
        )
    if (formula := record.formula) and formula.genes:
        cutoff = record.cutoff.value if record.cutoff else record.kind.usual_cutoff
        blocks.append(
            f"models/{record.primary}/signature.csv has the weights and the intercept of the sum, in this "
            "lab’s units after the model’s transforms. "
            f"{wording(record.kind, record.labels).formula(formula, cutoff)}"
        )
    return Section("adaptation", "Adapted to this lab", blocks)


def adaptation_lines(record: AdaptRecord) -> Iterator[str]:
    own = record.lead
    yield (
        f"Each gene’s shift and scale were learned for {listed(record.classifiers)} from "
        f"{counted(own.n_reference, 'reference patient')}, and frozen. A patient’s result now depends on "
        "that patient alone. That does not show that the model works in this lab: only a validation on other "
        "patients can."
    )
    yield from filter(None, [_recalibrated(record) if own.labelled else _mix(record)])
    moved = (
        f"a probability by {100 * own.error:.1f} percentage points"
        if own.error_of == "probability"
        else f"a prediction by {own.error:.2f} of the predictions’ standard deviation"
    )
    calls = "" if own.calls_changed is None else f", and changes {own.calls_changed:.0%} of the calls"
    enough = (
        "More reference patients would change little."
        if own.n_enough <= own.n_reference
        else f"About {own.n_enough:,} reference patients would be enough to make that small."
    )
    yield (
        f"For {record.primary}, chance in the choice of the reference moves {moved} on average{calls}. "
        f"{enough}"
    )


def _mix(record: AdaptRecord) -> str:
    own, names = record.lead, record.kind.mixed_classes
    if not (own.mix_is_known and names):
        return ""
    shares = [
        f"{share:.0%} ‘{record.labels.of_class(name)}’ ({trained:.0%} in training)"
        for name, share, trained in zip(names, own.mix, own.training_mix, strict=True)
    ]
    shown = listed(shares[1:] if len(shares) == 2 else shares)
    return f"Without labels, the reference seems to be about {shown}, which was allowed for."


def _recalibrated(record: AdaptRecord) -> str:
    slope = record.lead.slope
    text = (
        f"Their outcomes set {record.primary}’s intercept, but were too few to change its slope."
        if slope == 1
        else f"Their outcomes set {record.primary}’s intercept, and multiplied its slope by {slope:.2f}."
    )
    if record.cutoff and (rule := parse_cutoff(record.cutoff.rule)).kind != "fixed":
        text += f" Its cut-off is now {record.cutoff.value:.3g}, which aims at {aim_of(rule)}."
    return (
        f"{text} It is calibrated to patients who are chosen as the reference was. Its samples now "
        "count as training samples."
    )
