"""The model that a study hands over: what to expect of it, and its formula worked for the training mean."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cohortsplit.errors import counted
from cohortsplit.preprocess.registry import for_order_alone
from cohortsplit.records.formula import Formula
from cohortsplit.report.blocks import UNDEFINED, Block, Cell, Number, Section, Table
from cohortsplit.report.contents import Contents
from cohortsplit.report.outcomes import wording
from cohortsplit.report.sections.methods import done_to_values, steps_of
from cohortsplit.report.wording import figure, listed, with_interval

if TYPE_CHECKING:
    from cohortsplit.records.training import Fitted, RefitRecord

_MOST_UNFOLDED = 11


@dataclass(frozen=True)
class HandedOver:
    """A formula, with the stage that fitted it and that stage's record."""

    formula: Formula
    cutoff: float | None
    stage: str
    record: "Fitted"

    @property
    def file(self) -> str:
        return f"{'final-' * (self.stage == 'refit')}models/{self.formula.model}/signature.csv"


def handed_over(contents: Contents) -> HandedOver | None:
    """The final model's formula or, failing that, the best one from the training set."""
    if (refit := contents.refit) and refit.formula:
        return HandedOver(refit.formula, refit.cutoff, "refit", refit)
    if (train := contents.train) and train.formula:
        return HandedOver(train.formula, train.classifiers[train.formula.model].cutoff, "train", train)
    return None


def final_model(contents: Contents) -> str:
    """For the summary: which fit is to be used, and which one was tested."""
    if not (refit := contents.refit):
        return ""
    n_train = contents.score and contents.score.n_train
    tested = f"the fit on the {n_train:,} training samples" if n_train else "an earlier fit"
    return (
        f"The test result is of {tested}. The primary {wording(refit.kind).model} was then refitted on all "
        f"{refit.n_samples:,} samples, which gives the final model (final-models/). {what_to_expect(refit)}"
    )


def what_to_expect(refit: "RefitRecord") -> str:
    """The final model's headline figure, and what it rests on."""
    metric = refit.kind.headline
    outside = any(warning.code == "refit_of_outside_predictions" for warning in refit.warnings)
    text = "It has no test set of its own. " + (
        "If the scored model was made in the same way, its" if outside else "Its"
    )
    if refit.expected is None or refit.cv is None:
        text += f" estimate is the test result: {figure(metric, refit.test)}."
        if refit.expected:
            text += " Cross-validation would mix the groups that were held out with the others."
    else:
        within = " within batches" * bool(refit.test.pooled and not metric.is_loss)
        text += (
            f" expected {metric.noun}{within}, in patients like these, is "
            f"{with_interval(refit.expected, metric.spec)}: the test result joined with a cross-validation "
            "on all samples."
        )
        if refit.was_picked:
            text += " The primary was picked on some of these samples, so that is a little optimistic."
    if not refit.is_frozen:
        text += " The model was settled after a look at the test set, so that figure may be optimistic."
    return text


def signature(contents: Contents) -> Section | None:
    if not (shown := handed_over(contents)):
        return None
    formula, fitted = shown.formula, shown.record
    words, name = wording(fitted.kind, fitted.labels), formula.model
    steps = steps_of(contents, shown.stage)
    values = done_to_values(steps, lambda _: "") or "as supplied"
    instead = (
        "" if name == fitted.primary else f"The primary model, {fitted.primary}, has no formula. {name} has. "
    )
    if shown.stage == "refit":
        instead += f"This is the final model, fitted on all {fitted.n_samples:,} samples. "
    elif contents.refit:
        instead += f"This is the fit on the {fitted.n_samples:,} training samples, not the final model. "
    if not formula.genes:
        return Section(
            "signature", "The formula", [f"{instead}{name} selected no gene: all samples get one prediction."]
        )
    if formula.of_rules:
        said = words.formula(formula, shown.cutoff)
        compared = values if for_order_alone(steps) is None else ""
        return Section("signature", "The formula", _votes(shown, instead, said, compared))
    if any(step.needs_all_genes for step in steps):
        values += ", which takes all of the matrix’s genes"
    values += "".join(
        f", and the {key} is {value:g}" for key, value in (formula.step_constants or {}).items()
    )
    sums = formula.weights[-1] + formula.values @ formula.weights[:-1]
    if len(sums) == 1:
        totals = f"the sum is {sums[0]:z.4f}"
    else:
        totals = "the sums are " + listed(
            f"{total:.4f} for {own}" for own, total in zip(formula.sums, sums, strict=True)
        )
    worked = f"For a sample with every gene at its training mean, {totals}."
    if formula.called:
        worked += f" {words.worked(formula)}"
    beside = contents.train.classifiers if contents.train and shown.stage == "train" else {}
    others = [other for other, entry in beside.items() if entry.is_linear and other != name]
    blocks: list[Block] = [
        f"{instead}{name} weighs {counted(len(formula.genes), 'gene')}, with values "
        f"{' '.join(values.split())}. Multiply each by its weight, and add them to the intercept. "
        f"{words.formula(formula, shown.cutoff)} The weights hold only for data on the "
        "training matrix’s scale: on another assay they must be validated anew.",
        *([worked] if formula.sample is None else []),
        _terms_table(formula),
        f"Every digit is in {shown.file}."
        + (f" The folders of {listed(others)} have such a file too." * (len(others) > 1))
        + (f" The folder of {listed(others)} has such a file too." * (len(others) == 1)),
    ]
    return Section("signature", "The formula", blocks)


def _votes(shown: HandedOver, instead: str, said: str, values: str) -> list[Block]:
    """``values`` says what is done to the genes before they are compared, if anything is."""
    formula = shown.formula
    name, alone = formula.model, len(formula.sums) == 1
    rows: list[list[Cell]] = [
        [term, *(Number(weight, "+.5g") for weight in weights)]
        for term, weights in zip([*formula.genes, "(intercept)"], formula.weights, strict=True)
    ]
    compared = (
        f"The values are first {' '.join(values.split())}."
        if values
        else "A rule reads the values as supplied, in any unit, logged or not, and a gap counts as a tie."
    )
    return [
        f"{instead}{name} counts {counted(len(formula.genes), 'rule')}. Add to the intercept the weight of "
        f"each that holds in the sample, and half of it for a tie. {said} {compared} Another assay may "
        "favour one gene of a pair, so the rules must be validated there anew.",
        Table(
            "signature",
            f"The rules of {name}, best first.",
            ["Rule", *(["Weight"] if alone else formula.sums)],
            rows,
            folded=len(rows) > _MOST_UNFOLDED,
        ),
        f"Every digit is in {shown.file}.",
    ]


def _terms_table(formula: Formula) -> Table:
    values, alone = np.r_[formula.values, np.nan], len(formula.sums) == 1
    n_worked = 0 if formula.sample is not None else 2 if alone else 1
    rows: list[list[Cell]] = []
    for term, weights, value in zip([*formula.genes, "(intercept)"], formula.weights, values, strict=True):
        is_gene = not np.isnan(value)
        row: list[Cell] = [term, *(Number(weight, "+.5g") for weight in weights)]
        if alone:
            row.append(("up" if weights[0] > 0 else "down") if is_gene else UNDEFINED)
        worked = [Number(value, ".5g"), Number(weights[0] * (value if is_gene else 1), "+.4f")]
        rows.append([*row, *worked[:n_worked]])
    header = ["Term", *(["Weight", "Direction"] if alone else formula.sums)]
    return Table(
        "signature",
        f"The weights of {formula.model}, best gene first.",
        [*header, *["Training mean", "Weight × value"][:n_worked]],
        rows,
        folded=len(rows) > _MOST_UNFOLDED,
    )
