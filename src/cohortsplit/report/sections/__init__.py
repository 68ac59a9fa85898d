"""One module for each section. Each takes the study's contents, and gives None if it has nothing to show."""

from collections.abc import Iterator
from dataclasses import replace
from pkgutil import resolve_name

from cohortsplit.report.blocks import Bullets, Heading, Section
from cohortsplit.report.contents import Contents

# In the page's order: the function, the stages without which it has nothing to show, the stages whose notes
# it ends with, and the stages that fold it away, since they say more. A module is imported only if it is
# needed, so a split's report loads no model.
_RESULT, _TESTED = "train score validations compare signatures", "score validations"
_SECTIONS: dict[str, tuple[str, str, str]] = {
    # The evidence.
    "scoring:scored": ("score", "score", ""),
    "rivals:rivals": ("scorings", "", ""),
    "random_signatures:random_signatures": ("score", "", ""),
    "rivals:alone": ("signatures", "signatures", "train score validations"),
    "treatment:treatment": ("kind", "", ""),
    "validation:validation": ("validations", "", ""),
    "validation:sites": ("train", "", ""),
    "adaptation:adaptation": ("adapt", "adapt", ""),
    "comparison:comparison": ("compare", "compare", _TESTED),
    "cross_validation:cross_validation": ("train", "train", _TESTED),
    "scoring:predictions": ("predict", "predict", _RESULT),
    # The model.
    "genes:genes": ("train", "", _RESULT),
    "signature:signature": ("train", "", _RESULT),
    # The design.
    "recruitment:recruitment": ("recruit", "recruit", _RESULT),
    "planning:simulation": ("simulate", "simulate", _RESULT),
    "planning:plan": ("plan", "plan", _RESULT),
    "balance:balance": ("split", "split seal", _RESULT),
    "cohort:cohort": ("", "check", _RESULT),
    "looks:looks_section": ("", "", _RESULT),
    "methods:methods": ("", "", _RESULT),
    "manuscript:manuscript": ("kind", "", _RESULT),
    "provenance:provenance": ("", "", "records validations"),
}


def sections(contents: Contents) -> Iterator[Section]:
    """Those that have something to show."""
    for home, (needed, noted, folded_by) in _SECTIONS.items():
        if needed and not getattr(contents, needed):
            continue
        if section := resolve_name(f"{__name__}.{home}")(contents):
            notes = contents.notes(*noted.split())
            yield replace(
                section,
                blocks=[*section.blocks, *([Heading("Notes"), Bullets(notes)] if notes else [])],
                folded=any(getattr(contents, stage) for stage in folded_by.split()),
            )
