"""A linear model's formula, worked through for the training mean."""

import numpy as np

from cohortsplit.errors import counted
from cohortsplit.preprocess.registry import for_order_alone
from cohortsplit.records.formula import Formula
from cohortsplit.report.blocks import UNDEFINED, Block, Cell, Number, Section, Table
from cohortsplit.report.contents import Contents
from cohortsplit.report.outcomes import wording
from cohortsplit.report.sections.methods import done_to_values, steps_of
from cohortsplit.report.wording import listed

_MOST_UNFOLDED = 11


def signature(contents: Contents) -> Section | None:
    if not (train := contents.train) or not (formula := train.formula):
        return None
    words, name = wording(train.kind), formula.model
    steps = steps_of(contents, "train")
    values = done_to_values(steps, lambda _: "") or "as supplied"
    instead = (
        "" if name == train.primary else f"The primary model, {train.primary}, has no formula. {name} has. "
    )
    if not formula.genes:
        return Section(
            "signature", "The formula", [f"{instead}{name} selected no gene: all samples get one prediction."]
        )
    if formula.of_rules:
        said = words.formula(formula, train.classifiers[name].cutoff)
        compared = values if for_order_alone(steps) is None else ""
        return Section("signature", "The formula", _votes(formula, instead, said, compared))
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
    others = [other for other, entry in train.classifiers.items() if entry.is_linear and other != name]
    blocks: list[Block] = [
        f"{instead}{name} weighs {counted(len(formula.genes), 'gene')}, with values "
        f"{' '.join(values.split())}. Multiply each by its weight, and add them to the intercept. "
        f"{words.formula(formula, train.classifiers[name].cutoff)} The weights hold only for data on the "
        "training matrix’s scale: on another assay they must be validated anew.",
        *([worked] if formula.sample is None else []),
        _terms_table(formula),
        f"Every digit is in models/{name}/signature.csv."
        + (f" The folders of {listed(others)} have such a file too." * (len(others) > 1))
        + (f" The folder of {listed(others)} has such a file too." * (len(others) == 1)),
    ]
    return Section("signature", "The formula", blocks)


def _votes(formula: Formula, instead: str, said: str, values: str) -> list[Block]:
    """``values`` says what is done to the genes before they are compared, if anything is."""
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
        f"Every digit is in models/{name}/signature.csv.",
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
