"""What qualifies the headline. It stands beside it, and is never folded away."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from cohortsplit.records.scoring import WHY_WITHHELD
from cohortsplit.report.contents import Contents
from cohortsplit.report.sections.looks import looked_again, looks

_SIMULATED = "This cohort was made up to show the program, and describes no real patient or gene."
_LEADS = {
    "stop": "A study would stop here.",
    "accepted": "Accepted by the analyst.",
    "unanswered": "These figures were made without allowing for this, and may be wrong.",
}


@dataclass(frozen=True)
class Caveat:
    """``lead`` is its first words, in bold. An ``alarm`` may undo the answer, and an ``aside`` does not."""

    weight: Literal["alarm", "banner", "aside"]
    lead: str
    text: str
    code: str = ""


def before_the_headline(contents: Contents) -> Iterator[Caveat]:
    """That the data are made up, or that results are out of date."""
    if contents.simulated:
        yield Caveat("banner", "Simulated data.", _SIMULATED)
    yield from (Caveat("alarm", "", one.shared, one.code) for one in contents.alarms if not one.answer)


def after_the_headline(contents: Contents) -> Iterator[Caveat]:
    """Dangers, further looks at the test labels, and mends."""
    dangers = [one for one in contents.warnings if one.answer in ("stop", "accepted")]
    for one in (*contents.alarms, *dangers):
        if one.answer:
            yield Caveat("alarm", _LEADS[one.answer], one.shared, one.code)
    if looked_again(contents):
        yield Caveat("banner", "Looks at the test set.", looks(contents))
    for one in contents.warnings:
        if one.answer == "mend":
            # "Mended" would read as if the cause had been removed.
            lead = "Withheld." if one.code in WHY_WITHHELD else "Mended."
            yield Caveat("aside", lead, one.shared, one.code)


def condition(contents: Contents) -> str:
    """The headline's last sentence, if a stop was accepted."""
    codes = dict.fromkeys(one.code for one in contents.warnings if one.answer == "accepted")
    return f"This holds only if what was accepted does no harm: {', '.join(codes)}." if codes else ""
