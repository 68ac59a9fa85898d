"""The words in which a survival report differs by what it does about competing events."""

from collections.abc import Iterator
from dataclasses import dataclass

from cohortsplit.outcomes.survival.kind import Survival
from cohortsplit.report.outcomes.base import Cite

_AALEN = (
    "Aalen OO, Johansen S (1978). An empirical transition matrix for non-homogeneous Markov chains based on "
    "censored observations. Scand J Stat 5:141-150."
)
_FINE = (
    "Fine JP, Gray RJ (1999). A proportional hazards model for the subdistribution of a competing risk. J Am "
    "Stat Assoc 94:496-509."
)
_GRAY = (
    "Gray RJ (1988). A class of K-sample tests for comparing the cumulative incidence of a competing risk. "
    "Ann Stat 16:1141-1154."
)
_RUAN = (
    "Ruan PK, Gray RJ (2008). Analyses of cumulative incidence functions via non-parametric multiple "
    "imputation. Stat Med 27:5709-5724."
)
_WOLBERS = (
    "Wolbers M, Blanche P, Koller MT, Witteman JCM, Gerds TA (2014). Concordance for prognostic models with "
    "competing risks. Biostatistics 15:526-539."
)


@dataclass(frozen=True)
class Terms:
    """For death from any cause, with which nothing competes."""

    kind: Survival

    picture = "kaplan-meier"
    curves = "Kaplan-Meier curves"
    test = "log-rank"
    regression = "Cox regression"
    risk = "risk"
    reading_curves = reading_figures = ""

    def outcome_methods(self, cite: Cite) -> Iterator[str]:
        return iter(())

    def group_methods(self, cite: Cite) -> str:
        return f"{self.regression} and the log-rank test"


class _Censored(Terms):
    """For an event that others may rule out, when none was named."""

    reading_figures = (
        " Competing events, such as death from another cause, are treated as censoring, which overstates the "
        "absolute risk if they are common."
    )

    def outcome_methods(self, cite: Cite) -> Iterator[str]:
        yield "Competing events were treated as censoring."


class _Competing(Terms):
    picture = "cumulative-incidence"
    curves = "Aalen-Johansen curves of cumulative incidence"
    test = "Gray’s test"
    regression = "Fine-Gray regression"
    risk = "cumulative incidence"
    reading_curves = " Dotted curves are of the competing events."
    reading_figures = (
        " Risks are cumulative incidences: a patient with a competing event counts as one who never has the "
        "event."
    )

    def outcome_methods(self, cite: Cite) -> Iterator[str]:
        yield (
            f"Competing events (‘{self.kind.competing_label}’ in the sheet) were not censored. Risks were "
            f"cumulative incidences, observed by the Aalen-Johansen estimator {cite(_AALEN)}, and each Cox "
            f"model was fitted to the subdistribution hazard {cite(_FINE)}. Score tests, the elastic net and "
            "any other library’s estimator used one imputation of the censoring times after competing events "
            f"{cite(_RUAN)}. In the C-index, the AUC and the Brier score, patients with a competing event "
            f"remained controls {cite(_WOLBERS)}."
        )

    def group_methods(self, cite: Cite) -> str:
        return f"{self.regression} and Gray’s test {cite(_GRAY)}"


def terms(kind: Survival) -> Terms:
    if kind.competing is not None:
        return _Competing(kind)
    return Terms(kind) if kind.is_any_death else _Censored(kind)
