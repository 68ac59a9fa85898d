"""The summary's account of the design: how many samples were held out, and which ones."""

from cohortsplit.errors import counted
from cohortsplit.report.contents import Contents
from cohortsplit.report.sections.balance import labelled_split
from cohortsplit.report.wording import listed


def how_many(contents: Contents) -> str:
    if not (record := contents.split):
        return ""
    split, plan = record.result, contents.plan.result if contents.plan else None
    text = (
        f"{split.n_test:,} of {split.n_samples:,} samples were held out, and {split.n_train:,} kept for "
        "training."
    )
    if split.excluded:
        text += f" The split left out {counted(len(split.excluded), 'more sample')}."
    if record.size_from == "option":
        why = "That size was set by the analyst."
    elif record.size_from == "fixed":
        why = "That size follows from the sides that the analyst fixed."
    elif record.size_from == "default":
        why = "Two thirds for training is Dobbin and Simon’s rule of thumb."
    elif plan is None or plan.recommended_n_train != record.planned_n_train:
        why = "That size came from an earlier plan."
    elif plan.verdict == "too_small":
        return (
            f"{text} The plan found too few samples to split well, so the usual two thirds went to training."
        )
    elif split.n_train != plan.recommended_n_train:
        why = "That is the nearest to the plan that fixed sides and whole patients allow."
    elif plan.verdict == "split":
        return (
            f"{text} Resampling showed that this size estimates the {plan.noun} of a model trained on the "
            "whole cohort with about the least error: more training samples would leave the test too "
            f"noisy, and fewer would understate the model. {contents.plan and contents.plan.on_model}"
        ).strip()
    elif plan.variance == "stability":
        return f"{text} The plan found no signal, and so weak a result needs a large test set."
    else:
        return f"{text} The plan found no signal to plan for, so the usual two thirds went to training."
    if plan:
        why += f" The plan recommends {plan.recommended_n_train:,} for training."
    return f"{text} {why}"


def which_ones(contents: Contents) -> str:
    if not (record := contents.split):
        return ""
    split = labelled_split(contents)
    columns = listed([split.outcome, *filter(None, [split.time]), *split.types])
    if split.held_out:
        text = f"They are the samples whose {split.held_out.column} is {' or '.join(split.held_out.levels)}."
    elif record.nothing_was_drawn:
        text = "The analyst fixed every sample’s side beforehand, so none was drawn by lot."
    else:
        text = {
            "balanced": f"They were drawn at random, balanced on {columns}.",
            "strata": f"They were drawn at random within the crossed strata of {columns}.",
            "random": f"They were drawn at random, stratified on {split.outcome} alone.",
        }[split.method]
    if split.max_deviation < 1:
        text += " Every level is within one sample of its share."
    else:
        text += f" The least balanced level is {split.max_deviation:.1f} samples from its share."
    if split.group:
        text += " Each patient’s samples are all on one side."
    if record.some_were_fixed:
        text += " Some samples’ side was fixed beforehand."
    return text
