"""One module for each section. Each takes the study's contents, and gives None if it has nothing to show."""

from collections.abc import Iterator
from dataclasses import replace
from pkgutil import resolve_name

from cohortsplit.report.blocks import Bullets, Heading, Section
from cohortsplit.report.contents import Contents

# In the page's order: the function, the stages without which it has nothing to show, and the stages whose
# notes it ends with. A module is imported only if it is needed, so a split's report loads no model.
_SECTIONS: dict[str, tuple[str, str]] = {
    "cohort:cohort": ("", "check"),
    "planning:simulation": ("simulate", "simulate"),
    "recruitment:recruitment": ("recruit", "recruit"),
    "planning:plan": ("plan", "plan"),
    "balance:balance": ("split", "split seal"),
    "cross_validation:cross_validation": ("train", "train"),
    "validation:sites": ("train", ""),
    "adaptation:adaptation": ("adapt", "adapt"),
    "scoring:predictions": ("predict", "predict"),
    "scoring:scored": ("score", "score"),
    "validation:validation": ("validations", ""),
    "looks:looks_section": ("", ""),
    "genes:genes": ("train", ""),
    "signature:signature": ("train", ""),
    "comparison:comparison": ("compare", "compare"),
    "methods:methods": ("", ""),
    "manuscript:manuscript": ("kind", ""),
    "provenance:provenance": ("", ""),
}


def sections(contents: Contents) -> Iterator[Section]:
    """Those that have something to show."""
    for home, (needed, noted) in _SECTIONS.items():
        if needed and not getattr(contents, needed):
            continue
        if section := resolve_name(f"{__name__}.{home}")(contents):
            notes = contents.notes(*noted.split())
            yield (
                replace(section, blocks=[*section.blocks, Heading("Notes"), Bullets(notes)])
                if notes
                else section
            )
