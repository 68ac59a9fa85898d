"""The study's answer in words that a clinician can read."""

import math
from dataclasses import dataclass

import numpy as np

from cohortsplit.errors import counted
from cohortsplit.report.blocks import Interval, Number
from cohortsplit.report.contents import Contents, Record
from cohortsplit.report.wording import amount_read, listed, p_value, times, titled, with_interval
from cohortsplit.results import METRICS

_GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "moderately well"), (0.0, "only weakly"))


@dataclass(frozen=True)
class Tile:
    label: str
    value: Interval
    meaning: str


@dataclass(frozen=True)
class Answer:
    title: str
    headline: str
    weak: bool
    tiles: list[Tile]
    paragraphs: list[tuple[str, str]]


def summarise(contents: Contents) -> Answer:
    """The headline from the furthest stage that the study has reached, then a paragraph for each question."""
    score, train = contents.get("score"), contents.get("train")
    named = score or train or contents.get("predict")
    outcome = next(
        (s["outcome"] for stage in contents.records if (s := contents.settings(stage)).get("outcome")), None
    )
    title = f"{named['positive']} against {named['negative']}" if named else "Study design"
    if outcome:
        title = f"{outcome}: {title}" if named else f"{title} for {outcome}"
    lead = None
    if score:
        lead = score["classifiers"][score["primary"]]
        headline = f"On {counted(score['n_samples'], 'held-out sample')}, {verdict(lead['auc'])}"
    elif train:
        lead = train["classifiers"][train["primary"]]["cv"]
        headline = f"In cross-validation, with no test set scored, {verdict(lead['auc'])}"
    else:
        headline = _early_headline(contents)
    questions = (
        ("How many were held out", _how_many),
        ("Which ones", _which),
        ("How good the classifier is", _how_good),
        ("Against the baselines", _baselines),
        ("The model to take forward", _final_model),
        ("Looks at the test set", looks),
    )
    paragraphs = [(question, text) for question, reply in questions if (text := reply(contents))]
    return Answer(
        title, headline, bool(lead and _is_weak(lead["auc"])), _tiles(lead, named) if lead else [], paragraphs
    )


def verdict(auc: Record) -> str:
    """What an AUC and its interval show, as the end of a sentence."""
    if auc["estimate"] is None:
        return "the AUC is undefined, because only one class is present."
    figure = f"AUC {with_interval(auc)}"
    if auc["high"] is not None and auc["high"] < 0.5:
        return f"the classifier did worse than chance: {figure}."
    if auc["low"] is None or auc["low"] <= 0.5:
        return f"the evidence is weak, and the classifier was not shown to beat chance: {figure}."
    grade = next(words for least, words in _GRADES if auc["estimate"] >= least)
    doubt = (
        ", though a weak classifier cannot be ruled out"
        if auc["low"] < 0.65 and auc["estimate"] >= 0.7
        else ""
    )
    return f"the classifier told the two classes apart {grade}{doubt}: {figure}."


def compared(comparison: Record) -> str:
    """What a comparison of random and balanced splitting shows about the AUC."""
    if not comparison["over_pairs"]:
        difference = Number(comparison["wilcoxon"]["auc"]["mean_difference"], "+.3f")
        return (
            f"In one pair of splits, balancing changed the mean test AUC by {difference}. "
            "One pair cannot tell the method from luck: repeat it with --repeats 30."
        )
    actual, gap = (comparison["over_pairs"]["auc"][key]["difference"] for key in ("actual", "gap"))
    level = ("lowered", "did not clearly change", "raised")[_sign(actual) + 1]
    distance = ("narrowed", "did not clearly change", "widened")[_sign(gap) + 1]
    return (
        f"Over {comparison['n_pairs']:,} pairs of splits, balancing {level} the test AUC: "
        f"{with_interval(actual, '+.3f')}. It {distance} the gap between cross-validated and test AUC: "
        f"{with_interval(gap, '+.3f')}."
    )


def _sign(difference: Record) -> int:
    """1 or -1 if the whole interval lies on that side of zero, else 0."""
    return 0 if difference["low"] is None else (difference["low"] > 0) - (difference["high"] < 0)


def looks(contents: Contents) -> str:
    """How often test labels have been scored."""
    if not (count := len(contents.looks)):
        return "The test set has not been looked at." if contents.get("split") else ""
    text = f"The test set has been looked at {times(count)}."
    if count == 1 and contents.get("score"):
        return text
    details = []
    if n_compared := sum(look.get("command") == "compare" for look in contents.looks):
        details.append(
            f"The comparison of splitting methods, which reads every label, ran {times(n_compared)}."
        )
    if len(test_sets := {look["test_set"] for look in contents.looks if "test_set" in look}) > 1:
        details.append(f"The scorings used {len(test_sets)} different test sets.")
    return " ".join([text, *details, "Any choice made after a look makes a later test result optimistic."])


def _is_weak(auc: Record) -> bool:
    return auc["low"] is None or auc["low"] <= 0.5 or auc["estimate"] < 0.7


def _tiles(lead: Record, named: Record) -> list[Tile]:
    meanings = {
        "auc": "0.5 is chance, 1 is perfect",
        "sensitivity": f"of ‘{named['positive']}’ samples called right",
        "specificity": f"of ‘{named['negative']}’ samples called right",
    }
    return [
        Tile(METRICS[m], Interval(lead[m], ".2f" if m == "auc" else ".0%"), text)
        for m, text in meanings.items()
    ]


def _early_headline(contents: Contents) -> str:
    if split := contents.get("split"):
        return (
            f"{counted(split['n_train'], 'sample')} were assigned to training, and {split['n_test']:,} held "
            "out for testing."
        )
    if predicted := contents.get("predict"):
        return (
            f"Predictions were made for {counted(predicted['n_samples'], 'sample')}. They are in "
            "predictions.csv."
        )
    if comparison := contents.get("compare"):
        return compared(comparison)
    if planned := contents.get("plan") or contents.get("simulate"):
        if "scenarios" not in planned:
            return str(planned["advice"])
        shares = [s["recommended_n_train"] / s["n_samples"] for s in planned["scenarios"]]
        return (
            f"Across {len(shares)} simulated scenarios, the advice is to train on {min(shares):.0%} to "
            f"{max(shares):.0%} of the samples."
        )
    if check := contents.get("check"):
        return f"Read {amount_read(check)}."
    return "This folder holds no result that is up to date."


def _how_many(contents: Contents) -> str:
    if not (split := contents.get("split")):
        return ""
    plan, n_train = contents.get("plan"), split["n_train"]
    text = (
        f"{split['n_test']:,} of {split['n_samples']:,} samples were held out, and {n_train:,} kept for "
        "training."
    )
    if split["excluded"]:
        text += f" Another {len(split['excluded']):,} were excluded."
    if split["size_from"] == "option":
        why = "That size was set by the analyst."
    elif split["size_from"] == "default":
        why = "Two thirds for training is Dobbin and Simon’s rule of thumb."
    elif plan.get("recommended_n_train") != split["planned_n_train"]:
        why = "That size came from an earlier plan."
    elif plan["verdict"] == "split":
        return (
            f"{text} Resampling showed that this size estimates the accuracy of a classifier trained on the "
            "whole cohort with about the least error: more training samples would leave the test too "
            "noisy, and fewer would understate the classifier."
        )
    else:
        cause = "too few samples to split well" if plan["verdict"] == "too_small" else "no signal to plan for"
        return f"{text} The plan found {cause}, so the usual two thirds went to training."
    if plan:
        why += f" The plan shown below recommends {plan['recommended_n_train']:,} for training."
    return f"{text} {why}"


def _which(contents: Contents) -> str:
    if not (split := contents.get("split")):
        return ""
    columns = listed([split["outcome"], *split["types"]])
    text = {
        "balanced": f"They were drawn at random, balanced on {columns}.",
        "strata": f"They were drawn at random within the crossed strata of {columns}.",
        "random": f"They were drawn at random, stratified on {split['outcome']} alone.",
    }[split["method"]]
    if split["max_deviation"] < 1:
        text += " Every level is within one sample of its share."
    else:
        text += f" The least balanced level is {split['max_deviation']:.1f} samples from its share."
    if split["group"]:
        text += " Each patient’s samples are all on one side."
    if {"keep_train", "keep_test"} & set(split["provenance"]["inputs"]):
        text += " Some samples’ side was fixed beforehand."
    return text


def _how_good(contents: Contents) -> str:
    score, train = contents.get("score"), contents.get("train")
    if not score:
        if not train:
            return ""
        return (
            f"{_primary(train, contents)} The figures above are from nested cross-validation on "
            f"{counted(train['n_samples'], 'sample')}."
        )
    lead, n_samples = score["classifiers"][score["primary"]], score["n_samples"]
    right = lead["confusion"]["tp"] + lead["confusion"]["tn"]
    commoner = max(score["n_positive"], n_samples - score["n_positive"])
    own = contents.scored_own_models and train["primary"] == score["primary"]
    intro = _primary(train, contents) if own else f"The primary classifier is {titled(score['primary'])}."
    guess = "would do no worse, with" if commoner >= right else "would get"
    return (
        f"{intro} It called {right:,} of the {n_samples:,} test samples correctly, an accuracy of "
        f"{with_interval(lead['accuracy'], '.0%')}. Always naming the commoner class {guess} "
        f"{commoner:,} ({commoner / n_samples:.0%})."
    )


def _primary(train: Record, contents: Contents) -> str:
    how = {
        "only": "",
        "option": ", as the analyst chose",
        "cv_auc": (
            f". Among the {len(train['classifiers'])} classifiers tried, it had the best cross-validated "
            "AUC, which makes its cross-validated figures a little optimistic"
        ),
    }[train["primary_by"]]
    unseen = train["on"] == "training_set" and len(contents.looks) == int("score" in contents.records)
    fixed = " The test set had no part in that choice." if unseen and train["primary_by"] == "cv_auc" else ""
    return f"The primary classifier is {titled(train['primary'])}{how}.{fixed}"


def _baselines(contents: Contents) -> str:
    sentences = []
    if permutation := contents.get("train").get("permutation"):
        beats = "beat" if permutation["p_value"] <= 0.05 else "did not clearly beat"
        sentences.append(
            f"In cross-validation it {beats} shuffled labels ({p_value(permutation['p_value'])})."
        )
    if clinical := contents.get("score").get("clinical"):
        difference, p = clinical["comparison"]["difference"], clinical["comparison"]["p_value"]
        clear = p is not None and p <= 0.05
        how = (
            "was not shown to differ from"
            if not clear
            else "beat"
            if difference["estimate"] > 0
            else "did worse than"
        )
        sentences.append(
            f"On the test set, expression {how} a model of {listed(clinical['columns'])} alone: the "
            f"difference in AUC was {with_interval(difference, '+.2f')}, {p_value(p)}."
        )
    return " ".join(sentences)


def _final_model(contents: Contents) -> str:
    if not (refit := contents.get("refit")):
        return ""
    test, plan, n_train = refit["test"], contents.get("plan"), contents.get("score").get("n_train")
    text = (
        f"The primary classifier was refitted on all {refit['n_samples']:,} training and test samples "
        "(final-models/). It has no test set of its own, so the test result is its estimate: AUC "
        f"{with_interval(test['auc'])}, accuracy {with_interval(test['accuracy'], '.0%')}."
    )
    if not (plan and n_train):
        return (
            f"{text} That estimate is probably a little low, since more samples usually help; no plan "
            "measured the bias."
        )
    bias = math.sqrt(np.interp(n_train, plan["curve"]["n_train"], plan["curve"]["squared_bias"]))
    return (
        f"{text} The planned bias is {100 * bias:.1f} percentage points: about that much accuracy is "
        "expected from the added samples, going by the learning curve of "
        f"{titled(contents.settings('plan')['plan_classifier'])}."
    )
