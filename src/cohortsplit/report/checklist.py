"""Where a report answers each item of TRIPOD+AI (Collins et al., 2024, BMJ 385:e078378), in our own words."""

import tomllib
from functools import cache
from importlib.resources import files

from cohortsplit.report.blocks import Cell, Table
from cohortsplit.report.contents import Contents
from cohortsplit.report.outcomes import wording
from cohortsplit.report.sections.balance import labelled_split
from cohortsplit.report.sections.cross_validation import locked_cutoff

AUTHORS = "Only the authors can say."


def checklist(contents: Contents) -> Table:
    """Every item, with the part of this very report that answers it."""
    has, words = _what_it_has(contents), _own_words(contents)
    items = {number: dict(item) for number, item in _items().items()}
    rows: list[list[Cell]] = [
        [number, item.pop("asks"), _answer(item, has).format_map(words)] for number, item in items.items()
    ]
    caption = (
        "TRIPOD+AI (Collins et al., 2024, BMJ 385:e078378) by item, in short. Check the wording against the "
        "statement itself."
    )
    return Table("tripod-ai", caption, ("Item", "It asks for", "Where it is answered"), rows)


@cache
def _items() -> dict[str, dict[str, str]]:
    return tomllib.loads((files(__package__) / "templates" / "checklist.toml").read_text("utf-8"))


def _answer(answers: dict[str, str], has: dict[str, object]) -> str:
    true = {needs: text for needs, text in answers.items() if has[needs.removeprefix("+")]}
    first = [text for needs, text in true.items() if not needs.startswith("+")][:1]
    return (
        " ".join([*first, *(text for needs, text in true.items() if needs.startswith("+"))]).strip()
        or AUTHORS
    )


def _what_it_has(contents: Contents) -> dict[str, object]:
    train, score, split = contents.train, contents.score, contents.split
    drawing = contents.settings("split") if split else {}
    transfers = [one.transfer for one in (score, *contents.validations) if one and one.transfer]
    return {
        "always": True,
        **vars(contents),
        "several_cohorts": len({one.test_set for one in contents.validations}) > 1,
        "sites": train and train.lead.sites,
        "batch": _batch(contents),
        "formula": train and train.lead.is_linear,
        "private": train and train.primary in ("gp", "pathifier"),
        "stored": train and not train.lead.own,
        "own": train and any(one.own for one in train.classifiers.values()),
        "imputed": train and contents.settings("train").get("impute"),
        "genes_in": train and "genes_in" in train.provenance.inputs,
        "planned": contents.plan
        and split
        and split.planned_n_train == contents.plan.result.recommended_n_train,
        "undersampled": drawing.get("undersample") or drawing.get("per_class"),
        "held_out": split and split.result.held_out,
        "drawn": split and not (split.nothing_was_drawn or split.some_were_fixed),
        "test_set": split or score or (train and train.on == "training_set"),
        "outside": score and not contents.scored_own_models,
        "adapted": any(one.adapted for one in transfers),
        "aligned": any(one.aligned for one in transfers),
        "genes_missing": any(one.missing for one in transfers),
        "characteristics": score and score.characteristics,
        "treatment": any(one and one.interaction for one in (score, *contents.validations)),
        "rivals": any(one and one.comparisons for one in (score, *contents.validations)),
        "subgroups": score and score.subgroups,
    }


def _own_words(contents: Contents) -> dict[str, str]:
    train, record = contents.train, contents.train or contents.score
    assert record
    words = wording(record.kind, record.labels)
    found = {
        "outcome": f"The column ‘{record.labels.outcome}’: {words.definition}.",
        "predictions": words.predictions,
        "batch": record.labels.column(_batch(contents) or ""),
    }
    if contents.split and (held_out := labelled_split(contents).held_out):
        found |= {"column": held_out.column, "levels": " or ".join(held_out.levels)}
    if train:
        call = next(locked_cutoff(train), words.default_call)
        found |= {"call": str(call), "unequal_classes": words.unequal_classes(train)}
    return found


def _batch(contents: Contents) -> str | None:
    return next((one.batch for one in (contents.train, contents.score) if one and one.batch), None)
